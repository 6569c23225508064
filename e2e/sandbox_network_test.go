//go:build linux

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// A netBox is a sandbox named web, around a folder of the test's.
type netBox struct {
	*berthtest.Berth
	t    *testing.T
	work string
}

func newNetBox(t *testing.T, options ...string) netBox {
	t.Parallel()
	need.Program(t, "curl")
	b := netBox{Berth: berthtest.New(t), t: t}
	b.work = b.Work("work")
	b.Run(append([]string{"sandbox", "create", "web", "--dir", b.work}, options...)...)
	return b
}

// shows runs a script inside, which must print want and succeed, or else fail.
func (b netBox) shows(succeeds bool, want, script string) {
	b.t.Helper()
	out, errs, status := b.Try("sandbox", "exec", "web", "--", "sh", "-ec", script)
	if (status == 0) != succeeds || !strings.Contains(out+errs, want) {
		b.t.Fatalf("%s\nexited %d, and should show %q:\n%s%s", script, status, want, out, errs)
	}
}

func (b netBox) outside(script string) {
	b.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = b.work, b.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%s\n%v: %s", script, err, out)
	}
}

func (b netBox) refuses(want string, args ...string) {
	b.t.Helper()
	if _, errs, status := b.Try(append([]string{"sandbox"}, args...)...); status == 0 || !strings.Contains(errs, want) {
		b.t.Fatalf("%v exited %d, and should say %q: %s", args, status, want, errs)
	}
}

// refusedEvents returns the refusals in the log, and the session of each.
func (b netBox) refusedEvents() (refusals []api.Refusal, sessions []string) {
	for line := range strings.Lines(b.Run("events", "--json")) {
		var e struct {
			Type, SessionID string
			Data            api.Refusal
		}
		if json.Unmarshal([]byte(line), &e) == nil && e.Type == api.EventSandboxRefused {
			refusals, sessions = append(refusals, e.Data), append(sessions, e.SessionID)
		}
	}
	return refusals, sessions
}

// serve serves the folder site on a loopback address, and returns that with its port.
func (b netBox) serve(ip string, config *tls.Config) string {
	site := filepath.Join(b.work, "site")
	b.outside("mkdir -p site; echo from the host > site/hello")
	l, err := net.Listen("tcp", ip+":0")
	if err != nil {
		b.t.Fatal(err)
	}
	server := &httptest.Server{Listener: l, TLS: config, Config: &http.Server{Handler: http.FileServer(http.Dir(site))}}
	if config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	b.t.Cleanup(server.Close)
	return l.Addr().String()
}

// certify makes a certificate for ip, and leaves it in ca.pem.
func (b netBox) certify(ip string) *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err == nil {
		err = os.WriteFile(filepath.Join(b.work, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
}

// A rule with no port has no listener inside, so what gets through has used the proxy.
func TestSandboxToolsUseTheProxy(t *testing.T) {
	need.Program(t, "git")
	need.Program(t, "npm")
	b := newNetBox(t)
	plain, secure := b.serve("127.0.0.2", nil), b.serve("127.0.0.2", b.certify("127.0.0.2"))
	b.outside(`
		git init -q repo; echo cloned > repo/file; git -C repo add .; git -C repo -c user.name=a -c user.email=a@b commit -qm one
		git clone -q --bare repo site/repo.git; git -C site/repo.git update-server-info; rm -rf repo
		mkdir package; echo '{"name":"tiny","version":"1.0.0"}' > package/package.json; echo 'console.log("installed")' > package/index.js
		tar czf site/tiny.tgz package
		echo '{"name":"tiny","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"tiny","version":"1.0.0",
			"dist":{"tarball":"http://` + plain + `/tiny.tgz"}}}}' > site/tiny
		curl -fsS http://` + plain + `/hello`)
	fetch := func(url string) string {
		return `NODE_EXTRA_CA_CERTS=ca.pem node -e 'fetch("` + url + `").then(r => r.text()).then(console.log)'`
	}
	clone := "git clone -q http://" + plain + "/repo.git; cat repo/file"
	install := "echo {} > package.json; npm install --no-audit --no-update-notifier --registry http://" + plain + " tiny; node -r tiny -e 0"

	b.shows(true, "berth sandbox allow web "+plain, "curl -sS http://"+plain+"/hello")
	b.shows(false, "403", "curl -sS https://"+secure+"/hello")
	b.shows(false, "--allow "+plain, clone)
	b.shows(false, "403", fetch("https://"+secure+"/hello"))

	b.Run("sandbox", "allow", "web", "127.0.0.2")
	b.shows(false, "", "curl -sS --noproxy '*' http://"+plain+"/hello")
	b.shows(true, "from the host", "curl -fsS http://"+plain+"/hello")
	b.shows(true, "from the host", "curl -fsS --cacert ca.pem https://"+secure+"/hello")
	b.shows(true, "cloned", clone)
	b.shows(true, "installed", install)
	b.shows(true, "from the host", fetch("http://"+plain+"/hello"))
	b.shows(true, "from the host", fetch("https://"+secure+"/hello"))
	b.shows(false, "SELF_SIGNED", `node -e 'fetch("https://`+secure+`/hello")'`)
	b.shows(true, "its own", `node -e '
		const s = http.createServer((_, r) => r.end("its own")).listen(0, "127.0.0.1", async () => {
			console.log(await (await fetch("http://localhost:" + s.address().port)).text());
			process.exit();
		})'`)
}

func TestSandboxRulesChangeWhileItRuns(t *testing.T) {
	b := newNetBox(t, "--allow", "LocalHost.")
	at := b.serve("127.0.0.1", nil)
	direct := "curl -fsS http://" + at + "/hello"
	byName := "curl -sS --noproxy '' http://" + strings.Replace(at, "127.0.0.1", "localhost", 1) + "/hello"
	b.outside(direct)
	b.shows(false, "", direct)
	b.shows(true, "not a public address", byName)
	refusals := berthtest.JSON[[]api.Refusal](b.Berth, "sandbox", "refusals", "web")
	if len(refusals) != 1 || refusals[0].Reason != api.RefusedAddress || refusals[0].Rule != at || refusals[0].Allowed {
		t.Fatalf("%+v", refusals)
	}
	if out := b.Run("sandbox", "refusals", "web"); !strings.Contains(out, "berth sandbox allow web "+at) {
		t.Fatal(out)
	}

	b.Run("sandbox", "allow", "web", at, "*.example.test")
	b.shows(true, "from the host", direct)
	b.shows(true, "from the host", byName)
	if refusals := berthtest.JSON[[]api.Refusal](b.Berth, "sandbox", "refusals", "web"); !refusals[0].Allowed {
		t.Fatalf("%+v", refusals)
	}
	b.refuses("the rule *.example.test would still allow", "deny", "web", at, "a.example.test")
	b.refuses("no rule allows typo.test", "deny", "web", "typo.test")
	b.refuses("use example.test", "allow", "web", "https://example.test/x")
	b.refuses("both out to the host", "port", "web", at[len("127.0.0.1:"):])
	b.Run("sandbox", "stop", "web")
	b.shows(true, "from the host", direct)

	b.Run("sandbox", "deny", "web", "127.0.0.1", "--op", "once")
	b.Run("sandbox", "deny", "web", "127.0.0.1", "--op", "once")
	b.shows(false, "", direct)
	b.Run("sandbox", "allow", "web", at)
	b.shows(true, "from the host", direct)
	b.Run("sandbox", "deny", "web", at)
	b.Run("sandbox", "stop", "web")
	if box := berthtest.JSON[api.Sandbox](b.Berth, "sandbox", "allow", "web", "::1"); box.Status != api.Stopped ||
		!slices.Equal(box.Allow, []string{"localhost", "*.example.test", "::1"}) {
		t.Fatalf("%+v", box)
	}
}

func TestSandboxProxyOutlivesTheDaemon(t *testing.T) {
	b := newNetBox(t)
	at := b.serve("127.0.0.2", nil)
	ask := func(host string) string { return "curl -sS http://" + host + ".invalid/ >> refused; " }
	var session api.Session
	cmd := b.Command("run", "-d", "--json", "--sandbox", "--allow", "127.0.0.2", "--name", "own", "--", "sh", "-c",
		ask("before")+"until test -e go; do sleep 0.02; done; "+ask("during")+ask("during")+"curl -sS http://"+at+"/hello > got")
	cmd.Dir = b.work
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &session) != nil {
		t.Fatalf("%s: %v", out, err)
	}
	berthtest.Eventually(t, "the first refusal", func() bool {
		refusals, _ := b.refusedEvents()
		return len(refusals) == 1
	})
	b.KillDaemon()
	b.outside("touch go")
	berthtest.Eventually(t, "an answer with no daemon", func() bool {
		got, _ := os.ReadFile(filepath.Join(b.work, "got"))
		return string(got) == "from the host\n"
	})
	berthtest.Eventually(t, "the second refusal", func() bool {
		refusals, _ := b.refusedEvents()
		return len(refusals) > 1
	})
	b.Run("wait", "own")
	b.KillDaemon()
	b.Run("rm", "own")
	refusals, sessions := b.refusedEvents()
	if len(refusals) != 2 || refusals[0].Host != "before.invalid" || refusals[1].Rule != "during.invalid:80" || sessions[1] != session.ID {
		t.Fatalf("%+v of %v", refusals, sessions)
	}
}

func TestSandboxPort(t *testing.T) {
	need.Program(t, "busybox")
	b := newNetBox(t)
	_, port, _ := net.SplitHostPort(b.serve("127.0.0.1", nil)) // so it is taken on the host
	start := "mkdir -p /tmp/site; echo from inside > /tmp/site/hello; busybox httpd -h /tmp/site -p 127.0.0.1:" + port
	b.shows(true, "", start)
	b.refuses("choose another", "port", "web", port, "--host-port", port)
	b.refuses("stop it first", "allow", "web", "127.0.0.1:"+port)
	forwarded := berthtest.JSON[api.ForwardedPort](b.Berth, "sandbox", "port", "web", port)
	if strconv.Itoa(forwarded.Port) != port || forwarded.Address != fmt.Sprint("127.0.0.1:", forwarded.HostPort) {
		t.Fatalf("%+v", forwarded)
	}
	reaches := func(address string) {
		t.Helper()
		b.outside("curl -fsS http://" + address + "/hello | grep 'from inside'")
	}
	reaches(forwarded.Address)
	b.KillDaemon()
	reaches(forwarded.Address)
	if again := b.Run("sandbox", "port", "web", port); again != forwarded.Address+"\n" {
		t.Fatalf("it moved from %s to %s", forwarded.Address, again)
	}

	// Someone takes the host's port while the sandbox is stopped.
	b.Run("sandbox", "stop", "web")
	if l, err := net.Listen("tcp", forwarded.Address); err == nil {
		defer l.Close()
	}
	b.shows(true, "", start)
	var moved string
	berthtest.Eventually(t, "the port to move", func() bool {
		moved = fmt.Sprint("127.0.0.1:", berthtest.JSON[api.Sandbox](b.Berth, "sandbox", "show", "web").Ports[0].HostPort)
		return moved != forwarded.Address
	})
	reaches(moved)

	conn, err := net.Dial("tcp", moved)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	b.Run("sandbox", "port", "web", port, "--close")
	_ = conn.SetDeadline(time.Now().Add(berthtest.Patience))
	if _, err := io.ReadAll(conn); os.IsTimeout(err) {
		t.Fatal("a connection outlived its port")
	}
	b.refuses("is not forwarded", "port", "web", port, "--close")
}

func TestSandboxOnTheHostsNetwork(t *testing.T) {
	b := newNetBox(t, "--net", "host")
	b.shows(true, "from the host", `test -z "$http_proxy"; curl -fsS http://`+b.serve("127.0.0.2", nil)+"/hello")
	b.refuses("shares the machine's network", "deny", "web", "example.test")
	if out := b.Run("sandbox", "port", "web", "3000"); out != "127.0.0.1:3000\n" {
		t.Fatal(out)
	}
}

func TestSandboxSecretIsAskedForWithoutEcho(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := b.Terminal(berthtest.Window{}, "secret", "set", "TOKEN")
	u.Expect("TOKEN:")
	u.Type("half\x03")
	u.Exits(1)
	u = b.Terminal(berthtest.Window{}, "secret", "set", "TOKEN")
	u.Expect("TOKEN:")
	u.Type("hunter3\x7f2\r")
	u.Exits(0)
	b.Run("sandbox", "create", "web", "--secret", "TOKEN")
	if got := b.Run("sandbox", "exec", "web", "--", "printenv", "TOKEN"); got != "hunter2\n" || strings.Contains(u.Received(), "hunter") {
		t.Fatalf("the value is %q, and the terminal got %q", got, u.Received())
	}
}
