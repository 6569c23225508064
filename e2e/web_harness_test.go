package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/wire"
)

// A webUser has the link and token of one berth web.
type webUser struct {
	api.WebLink
	t         *testing.T
	b         *berthtest.Berth
	transport *http.Transport
}

func newWebUser(t *testing.T, b *berthtest.Berth, flags ...string) webUser {
	t.Helper()
	link := berthtest.JSON[api.WebLink](b, append([]string{"web"}, flags...)...)
	return webUser{link, t, b, &http.Transport{DisableKeepAlives: true}}
}

func (u webUser) bearer() string { return "Authorization: Bearer " + u.Token }

func (u webUser) port() string { return u.Origin[strings.LastIndexByte(u.Origin, ':')+1:] }

func (u webUser) context() context.Context {
	ctx, cancel := context.WithTimeout(u.t.Context(), berthtest.Patience)
	u.t.Cleanup(cancel)
	return ctx
}

func headerOf(lines []string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}

// A webAnswer is a response whose body has not been read.
type webAnswer struct {
	http.Header
	status int
	body   *bufio.Reader
}

// open sends a request like "GET /healthz", and follows no redirect.
func (u webUser) open(request, body string, headers ...string) webAnswer {
	u.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(u.context(), method, u.Origin+path, strings.NewReader(body))
	if err != nil {
		u.t.Fatal(err)
	}
	req.Header = headerOf(headers)
	req.Host = req.Header.Get("Host")
	res, err := u.transport.RoundTrip(req)
	if err != nil {
		u.t.Fatalf("%s: %v", request, err)
	}
	u.t.Cleanup(func() { res.Body.Close() })
	return webAnswer{res.Header, res.StatusCode, bufio.NewReader(res.Body)}
}

// wants checks a request's status, and that its answer has some text. It returns the whole answer.
func (u webUser) wants(status int, text, request, body string, headers ...string) (string, http.Header) {
	u.t.Helper()
	res := u.open(request, body, headers...)
	got, err := io.ReadAll(res.body)
	if err != nil || res.status != status || !strings.Contains(string(got), text) {
		u.t.Fatalf("%s %q gave %d %.500s (%v); want %d with %s", request, headers, res.status, got, err, status, text)
	}
	return string(got), res.Header
}

func (u webUser) linkRequest() string { return "GET /signin" + u.URL[strings.IndexByte(u.URL, '?'):] }

// signIn spends the link, and returns its cookie, also as a request's header.
func (u webUser) signIn(headers ...string) (*http.Cookie, string) {
	u.t.Helper()
	_, header := u.wants(http.StatusSeeOther, "", u.linkRequest(), "", headers...)
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || header.Get("Location") != "/" {
		u.t.Fatalf("signing in gave %v (%v)", header, err)
	}
	return cookie, "Cookie: " + cookie.Name + "=" + cookie.Value
}

// dial opens /wire, or returns the status with which it was refused.
func (u webUser) dial(protocols []string, headers ...string) (*wire.Peer, int) {
	u.t.Helper()
	ctx := u.context()
	conn, res, err := websocket.Dial(ctx, u.Origin+"/wire", &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: u.transport}, HTTPHeader: headerOf(headers), Subprotocols: protocols,
	})
	if res == nil {
		u.t.Fatal(err)
	} else if err != nil {
		return nil, res.StatusCode
	} else if len(protocols) > 0 && conn.Subprotocol() != "berth" {
		u.t.Fatalf("the subprotocol is %q", conn.Subprotocol())
	}
	peer := wire.NewPeer(websocket.NetConn(context.WithoutCancel(ctx), conn, websocket.MessageBinary), nil)
	u.t.Cleanup(func() { peer.Close() })
	if _, err := peer.Handshake(ctx); err != nil {
		u.t.Fatal(err)
	}
	return peer, res.StatusCode
}

func (u webUser) awaitEnd(peer *wire.Peer) {
	u.t.Helper()
	select {
	case <-peer.Done():
	case <-u.context().Done():
		u.t.Fatal("the WebSocket stayed open")
	}
}

// nextMessage returns the id of the next server-sent message, and its event if it has one.
func (u webUser) nextMessage(feed webAnswer) (id string, e api.Event) {
	u.t.Helper()
	for {
		line, err := feed.body.ReadString('\n')
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case err != nil:
			u.t.Fatalf("the events ended: %v", err)
		case name == "id":
			id = value
		case name == "data":
			if err := json.Unmarshal([]byte(value), &e); err != nil {
				u.t.Fatal(err)
			}
		case name == "" && id != "":
			return id, e
		}
	}
}

// holdPort listens on a loopback port until it is closed, or the test ends.
func holdPort(t *testing.T, port string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}
