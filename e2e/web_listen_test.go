package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func webStatus(b *berthtest.Berth) api.Web { return berthtest.JSON[api.Web](b, "web", "status") }

func TestWebOutlivesTheDaemonUntilStopped(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	if webStatus(b).Running {
		t.Fatal("HTTP is served before it was asked for")
	}
	u := newWebUser(t, b)
	_, signedIn := u.signIn()
	neighbour := newWebUser(t, berthtest.New(t))
	neighbour.wants(401, "", "GET /whoami", "", u.bearer())

	b.KillDaemon()
	b.Run("daemon", "start")
	u.wants(401, "", u.linkRequest(), "")
	peer, _ := u.dial(nil, signedIn)
	u.open("GET /events", "", u.bearer())
	b.Run("daemon", "restart") // which open connections must not hold up
	u.awaitEnd(peer)

	u.wants(200, `"running":false`, "POST /api/web.stop", "", u.bearer())
	b.Run("daemon", "restart")
	if status := webStatus(b); status.Running || len(status.Credentials) > 0 {
		t.Fatalf("after a stop the status is %+v", status)
	}
	if again := newWebUser(t, b); again.Origin != u.Origin {
		t.Errorf("it moved from %s to %s", u.Origin, again.Origin)
	}
	u.wants(401, "", "GET /whoami", "", u.bearer())
}

func TestWebWithItsPortTaken(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	wantRefusal(t, b, "conflict", "web", "--listen", holdPort(t, "0").Addr().String())
	u.wants(200, "", "GET /whoami", "", u.bearer())

	b.Run("daemon", "stop")
	holder := holdPort(t, u.port())
	if status := webStatus(b); status.Running || !strings.Contains(status.Error, "in use") {
		t.Fatalf("the status is %+v", status)
	}
	holder.Close()
	berthtest.Eventually(t, "the listener to come back", func() bool { return webStatus(b).Running })
	u.wants(200, "", "GET /whoami", "", u.bearer())

	b.Run("daemon", "stop")
	holdPort(t, u.port())
	newWebUser(t, b).wants(200, "", "GET /whoami", "", u.bearer())
}

func TestWebRefusesBadSettings(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for _, flags := range []string{
		"--listen 0.0.0.0:0", "--listen :0", "--listen 7070", "--listen 127.0.0.1:70000", "--tls-cert cert.pem",
		"--tls-cert none.pem --tls-key none.pem", "--public berth.example", "--allow-origin *",
	} {
		wantRefusal(t, b, "invalid_argument", append([]string{"web"}, strings.Fields(flags)...)...)
	}
	if status := webStatus(b); status.Running || len(status.Credentials) > 0 {
		t.Errorf("the status is %+v", status)
	}
}

// writeCertificate makes cert.pem and key.pem for 127.0.0.1, and returns what trusts them.
func writeCertificate(t *testing.T, dir string) *tls.Config {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, DNSNames: []string{"berth.example"}}
	certificate, err1 := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, err2 := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	putFile(t, filepath.Join(dir, "cert.pem"), string(text))
	putFile(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	return &tls.Config{RootCAs: roots}
}

func TestWebOverTLS(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	trust := writeCertificate(t, b.Dir)
	u := newWebUser(t, b, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	u.transport.TLSClientConfig = trust
	cookie, signedIn := u.signIn()
	if !strings.HasPrefix(u.Origin, "https://127.0.0.1:") || !cookie.Secure {
		t.Errorf("the origin is %s, and the cookie %s", u.Origin, cookie)
	}
	u.wants(200, "owner", "GET /whoami", "", signedIn, "Host: berth.example:"+u.port())

	u.transport.TLSClientConfig = writeCertificate(t, b.Dir) // a renewal
	u.wants(200, "owner", "GET /whoami", "", signedIn)
	b.KillDaemon()
	b.Run("daemon", "start")
	if _, status := u.dial(nil, signedIn, "Origin: "+u.Origin); status != 101 {
		t.Errorf("the WebSocket gave %d", status)
	}
}

func TestWebOpensABrowser(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	if !newWebUser(t, b).Console {
		t.Skip("this berth has no console to open; run make first")
	}
	browser := filepath.Join(b.Dir, "browser")
	putFile(t, browser, "#!/bin/sh\necho \"$1\" >>opened\n")
	if err := os.Chmod(browser, 0o755); err != nil {
		t.Fatal(err)
	}
	b.Env = append(b.Env, "BROWSER="+browser)
	b.Run("web", "--no-open")
	b.Run("web", "--json")
	link := b.Run("web")
	berthtest.Eventually(t, "the browser to get only the last link", func() bool {
		opened, _ := os.ReadFile(filepath.Join(b.Dir, "opened"))
		return string(opened) == link
	})
}

func TestSandboxesAndTheWeb(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	u.signIn()
	p := newPuppet(t, b, "boxed", "--sandbox")
	for _, command := range []string{"web", "web status", "web stop", "web revoke --all"} {
		if out, ok := p.try("berth --json " + command); ok || !strings.Contains(out, `"forbidden"`) {
			t.Errorf("in a sandbox, berth %s gave %s", command, out)
		}
	}
	box := b.Show("boxed").SandboxID
	u.wants(400, "/wire", "POST /api/sandbox.readFile", `{"sandbox":"`+box+`","path":"obey","stream":true}`, u.bearer())
	if _, stderr, status := b.Try("sandbox", "port", box, "3000"); status != 0 || !strings.Contains(stderr, "cookie") {
		t.Errorf("sandbox port exited %d, and said %q", status, stderr)
	}
}
