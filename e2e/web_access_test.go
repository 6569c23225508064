package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

var privateRequests = []string{"POST /api/session.list", "GET /events", "GET /metrics", "GET /whoami", "GET /wire", "POST /signout"}

func TestWebSignIn(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	_, code, _ := strings.Cut(u.URL, "=")
	for _, request := range privateRequests {
		u.wants(401, `"code":"unauthorized"`, request, "")
		u.wants(401, `"code":"unauthorized"`, request, "", "Authorization: Bearer "+code)
	}
	u.wants(405, "", strings.Replace(u.linkRequest(), "GET", "HEAD", 1), "")
	cookie, signedIn := u.signIn()
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || cookie.Name != "berth-"+u.port() {
		t.Errorf("the cookie is %s", cookie)
	}
	if _, header := u.wants(401, "no longer works", u.linkRequest(), ""); header.Get("Set-Cookie") != "" {
		t.Error("a used link set a cookie")
	}
	u.wants(200, `"id":"owner"`, "GET /whoami", "", signedIn)
	u.wants(200, `"id":"owner"`, "GET /whoami", "", "Cookie: "+cookie.Name+"=stale", signedIn)
	u.wants(401, "token is wrong", "GET /whoami", "", signedIn, "Authorization: Bearer wrong")
	u.wants(401, "token is wrong", "GET /whoami", "", "Authorization: Bearer "+cookie.Value)
	if _, status := u.dial([]string{"berth", "berth.token.wrong"}, signedIn); status != 401 {
		t.Errorf("a wrong token opened a WebSocket with %d", status)
	}

	if err := filepath.WalkDir(u.b.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			stored, _ := os.ReadFile(path)
			for _, secret := range []string{code, cookie.Value, u.Token} {
				if bytes.Contains(stored, []byte(secret)) {
					t.Errorf("%s holds a secret", path)
				}
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}

	peer, _ := u.dial(nil, signedIn, "Origin: "+u.Origin)
	u.wants(200, "{}", "POST /signout", "", signedIn)
	u.awaitEnd(peer)
	u.wants(401, "cookie is wrong", "GET /whoami", "", signedIn)
	u.wants(200, "owner", "GET /whoami", "", u.bearer())
}

func TestWebFailedAttemptsLockNobodyOut(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	for range api.MaxFailedSignIns {
		u.wants(401, "", "GET /signin?code=wrong", "")
	}
	u.wants(429, "Too many", "GET /signin?code=wrong", "")
	if _, header := u.wants(429, "limit_exceeded", "GET /whoami", "", "Authorization: Bearer wrong"); header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	u.wants(200, "owner", "GET /whoami", "", u.bearer())
	u.signIn()
}

func TestWebHostAndOrigin(t *testing.T) {
	t.Parallel()
	const friend, public = "http://localhost:5173", "https://berth.example"
	b := berthtest.New(t)
	u := newWebUser(t, b)
	_, signedIn := u.signIn()
	for _, host := range []string{"stranger.example:" + u.port(), "127.0.0.1.example:" + u.port(), "127.0.0.1:1", "berth.example"} {
		for _, request := range []string{"GET /", "GET /healthz", "GET /whoami"} {
			u.wants(403, "--public", request, "", u.bearer(), "Host: "+host)
		}
	}
	u.wants(200, "owner", "GET /whoami", "", u.bearer(), "Host: localhost:"+u.port(), "Origin: http://localhost:"+u.port())
	for _, credential := range []string{u.bearer(), signedIn} {
		for _, from := range []string{"Origin: " + friend, "Origin: http://127.0.0.1:1", "Origin: null", "Sec-Fetch-Site: same-site"} {
			for _, request := range append([]string{"OPTIONS /api/session.list"}, privateRequests...) {
				u.wants(403, "--allow-origin", request, "", credential, from)
			}
			if _, status := u.dial(nil, credential, from); status != 403 {
				t.Errorf("%s opened a WebSocket with %d", from, status)
			}
		}
	}

	next := newWebUser(t, b, "--allow-origin", friend+"/", "--public", "HTTPS://Berth.Example:443")
	if next.Origin != public || !strings.HasPrefix(next.URL, public+"/signin?") {
		t.Fatalf("the link is %+v", next.WebLink)
	}
	next.Origin = u.Origin // where the proxy would send it
	if cookie, _ := next.signIn("Host: berth.example"); !cookie.Secure {
		t.Error("the cookie of an HTTPS origin is not secure")
	}
	u.wants(200, "[]", "POST /api/session.list", "", u.bearer(), "Host: berth.example", "Origin: "+public)
	u.wants(403, "", "POST /api/session.list", "", u.bearer(), "Host: berth.example", "Origin: http://berth.example")
	_, header := u.wants(204, "", "OPTIONS /api/session.list", "", "Origin: "+friend)
	if header.Get("Access-Control-Allow-Origin") != friend || !strings.Contains(header.Get("Access-Control-Allow-Headers"), "Authorization") {
		t.Errorf("the preflight gave %v", header)
	}
	u.wants(401, "", "GET /whoami", "", "Origin: "+friend)
	peer, _ := u.dial(nil, u.bearer(), "Origin: "+friend)
	newWebUser(t, b, "--listen", "127.0.0.1:0")
	u.awaitEnd(peer)
	u.wants(403, "", "GET /whoami", "", u.bearer(), "Origin: "+friend)
}

func TestWebRevoke(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	peer, _ := u.dial(nil, u.bearer())
	feed := u.open("GET /events", "", u.bearer())
	other := newWebUser(t, b)
	var me struct{ Credential string }
	text, _ := u.wants(200, "", "GET /whoami", "", u.bearer())
	if err := json.Unmarshal([]byte(text), &me); err != nil || !strings.Contains(b.Run("web", "status"), me.Credential+"  token") {
		t.Fatalf("berth web status does not list %s (%v)", text, err)
	}
	wantRefusal(t, b, "invalid_argument", "web", "revoke")
	wantRefusal(t, b, "not_found", "web", "revoke", "nobody")
	if err := peer.Call(u.context(), api.DaemonStatus.Name, nil, nil); err != nil {
		t.Fatalf("a second berth web cut a connection: %v", err)
	}

	b.Run("web", "revoke", me.Credential)
	u.awaitEnd(peer)
	if _, err := io.ReadAll(feed.body); err != nil {
		t.Errorf("the events ended with %v", err)
	}
	b.KillDaemon()
	b.Run("daemon", "start")
	u.wants(401, "", "GET /whoami", "", u.bearer())
	u.wants(200, "", "GET /whoami", "", other.bearer())
	b.Run("web", "revoke", "--all")
	u.wants(401, "", "GET /whoami", "", other.bearer())
	u.wants(401, "", other.linkRequest(), "")
}
