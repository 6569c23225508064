package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fakeInside gives each address inside a loopback port of the test's.
type fakeInside struct{ listeners sync.Map }

type insideListener struct {
	net.Listener
	gone func()
}

func (l insideListener) Close() error {
	l.gone()
	return l.Listener.Close()
}

func (f *fakeInside) Listen(at netip.AddrPort) (net.Listener, error) {
	if _, taken := f.listeners.Load(at); taken {
		return nil, syscall.EADDRINUSE
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f.listeners.Store(at, l.Addr().String())
	return insideListener{l, func() { f.listeners.Delete(at) }}, nil
}

func (f *fakeInside) Dial(_ context.Context, to netip.AddrPort) (net.Conn, error) {
	if address, ok := f.listeners.Load(to); ok {
		return net.Dial("tcp", address.(string))
	}
	return nil, syscall.ECONNREFUSED
}

// A rig is a proxy for which every name is loopback.
type rig struct {
	*Proxy
	fakeInside
	t   *testing.T
	dir box.Dir
}

func newRig(t *testing.T, allow ...string) *rig {
	r := &rig{t: t, dir: box.Dir(t.TempDir())}
	var err error
	if r.Proxy, err = New(r.dir, &r.fakeInside, false, box.Network{Name: "web", Allow: allow}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	r.guard.Lookup = func(context.Context, string) ([]netip.Addr, error) { return []netip.Addr{loopback(0).Addr()}, nil }
	return r
}

func (r *rig) put(allow []string, ports ...api.PortMap) ([]api.PortMap, error) {
	return r.set(setParams{Network: box.Network{Allow: allow, Ports: ports}})
}

// A talker is a client that says just what a test tells it to.
type talker struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func talk(t *testing.T, conn net.Conn, err error) *talker {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return &talker{conn, t, bufio.NewReader(conn)}
}

func (r *rig) from(address string) *talker {
	r.t.Helper()
	conn, err := r.Dial(r.t.Context(), netip.MustParseAddrPort(address))
	return talk(r.t, conn, err)
}

func (r *rig) client() *talker { return r.from(box.ProxyAddress) }

func (c *talker) say(format string, args ...any) *talker {
	fmt.Fprintf(c, strings.ReplaceAll(format, "\n", "\r\n"), args...)
	return c
}

func (c *talker) head(status int) *http.Response {
	c.t.Helper()
	resp, err := http.ReadResponse(c.in, nil)
	if err != nil || resp.StatusCode != status {
		c.t.Fatalf("got %+v, %v; want status %d", resp, err, status)
	}
	return resp
}

func (c *talker) gets(status int, text string) {
	c.t.Helper()
	if body, err := io.ReadAll(c.head(status).Body); err != nil || !strings.Contains(string(body), text) {
		c.t.Fatalf("got %.300q, %v; want %.300q", body, err, text)
	}
}

func (c *talker) hears(want string) {
	c.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c.in, got); string(got) != want {
		c.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (c *talker) ends() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.in); len(rest) > 0 || os.IsTimeout(err) {
		c.t.Fatalf("got %q, %v; want the end", rest, err)
	}
}

// site serves HTTP on the host, and returns its address.
func site(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s %v <%s>", r.Method, r.Host, r.RequestURI, r.Header, body)
}

// echo greets each client, repeats what it says, and takes leave after its end.
func echo(t *testing.T, l net.Listener, err error, greeting string) string {
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(greeting), struct{ io.Reader }{conn}, strings.NewReader("bye")))
			}()
		}
	}()
	return l.Addr().String()
}

func hostEcho(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	return echo(t, l, err, "host")
}

func (r *rig) insideEcho(address string) {
	l, err := r.Listen(netip.MustParseAddrPort(address))
	echo(r.t, l, err, "inside")
}

func TestEveryRequestOnAConnectionIsChecked(t *testing.T) {
	at := site(t, describe)
	named := strings.Replace(at, "127.0.0.1", "site.test", 1)
	r := newRig(t, at, "site.test")
	c := r.client()
	c.say("GET http://%s/a%%2Fb?x=;y HTTP/1.1\nHost: other.test\nProxy-Authorization: x\n\n", named).gets(200, "GET "+named+" /a%2Fb?x=;y map[] <>")
	c.say("POST http://%s HTTP/1.1\nTransfer-Encoding: chunked\nContent-Length: 1\n\n2\nab\n1\nc\n0\n\n", at).gets(200, " / map[] <abc>")
	big := strings.Repeat("x", 3*maxHead)
	c.say("PUT http://%s/ HTTP/1.1\nExpect: 100-continue\nContent-Length: %d\n\n", at, len(big)).head(100)
	c.say("%s", big).gets(200, "<"+big+">")
	c.say("GET http://%s/ HTTP/1.1\n\nGET http://other.test/ HTTP/1.1\nHost: %[1]s\n\n", at).gets(200, "GET")
	c.gets(403, "berth sandbox allow web other.test:80 (or start it with --allow other.test:80)")
	c.ends()

	c = r.client()
	c.say("GET http://%s/ HTTP/1.0\n\n", named).gets(200, "GET")
	c.ends()

	c = r.client()
	c.say("GET http://%s/ HTTP/1.1\n\n", named).gets(200, "GET")
	if _, err := r.put([]string{"site.test"}); err != nil {
		t.Fatal(err)
	}
	c.say("GET http://%s/ HTTP/1.1\n\n", named).gets(403, "not a public address. Outside the sandbox, run: berth sandbox allow web "+at)
}

func TestResponsesStreamAndUpgrade(t *testing.T) {
	left := make(chan struct{})
	at := site(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/stream":
			fmt.Fprint(w, "first")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			close(left)
		case "/early":
			http.Error(w, "too large", http.StatusRequestEntityTooLarge)
		default:
			conn, in, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			if r.Header.Get("Upgrade") == "echo" {
				fmt.Fprint(conn, "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\nhello")
				_, _ = io.Copy(conn, in)
			}
		}
	})
	r := newRig(t, at)
	c := r.client()
	c.say("GET http://%s/stream HTTP/1.1\n\n", at).head(200)
	c.hears("5\r\nfirst")
	c.Close()
	<-left

	c = r.client()
	c.say("GET http://%s/ HTTP/1.1\nConnection: Upgrade\nUpgrade: echo\n\nearly", at).head(101)
	c.hears("helloearly")
	c.say("late").hears("late")
	closeWrite(c.Conn)
	c.ends()

	r.client().say("PUT http://%s/early HTTP/1.1\nContent-Length: 99999999\n\nx", at).gets(413, "too large")
	r.client().say("GET http://%s/silent HTTP/1.1\n\n", at).gets(502, "no answer")
}

func TestTunnels(t *testing.T) {
	one, two := hostEcho(t), hostEcho(t)
	r := newRig(t, one, two)
	lost, kept, direct := r.client(), r.client(), r.from(one)
	lost.say("CONNECT %s HTTP/1.1\n\n", one).head(200)
	kept.say("CONNECT %s HTTP/1.1\n\nearly", two).head(200)
	lost.hears("host")
	direct.hears("host")
	kept.hears("hostearly")

	if _, err := r.put([]string{two}); err != nil {
		t.Fatal(err)
	}
	lost.ends()
	direct.ends()
	if _, listens := r.listeners.Load(netip.MustParseAddrPort(one)); listens {
		t.Error("a listener outlived its rule")
	}
	r.client().say("CONNECT %s HTTP/1.1\n\n", one).gets(403, "--allow "+one)
	closeWrite(kept.say("late").Conn)
	kept.hears("latebye")
	kept.ends()
}

func TestALoopbackRuleWithNoPortPrefersTheSandbox(t *testing.T) {
	at := hostEcho(t)
	r := newRig(t, "127.0.0.1")
	for _, want := range []string{"host", "inside"} {
		if want == "inside" {
			r.insideEcho(at)
		}
		c := r.client()
		c.say("CONNECT %s HTTP/1.1\n\n", at).head(200)
		c.hears(want)
	}
	if got := Env([]string{"127.0.0.1", "localhost", "[::1]:80"})["no_proxy"]; got != "localhost,::1,0.0.0.0" {
		t.Errorf("no_proxy is %s", got)
	}

	other := hostEcho(t)
	if _, err := r.put([]string{other, at}); err == nil || !strings.Contains(err.Error(), "stop it first") {
		t.Fatalf("a rule for a port that is taken inside: %v", err)
	}
	if _, listens := r.listeners.Load(netip.MustParseAddrPort(other)); listens || !slices.Equal(r.guard.Rules(), rules(t, "127.0.0.1")) {
		t.Error("half of a failed change is in force")
	}
}

func TestBadRequests(t *testing.T) {
	r := newRig(t)
	for _, request := range []string{
		"\x16\x03\x01\n\n", "GET / HTTP/1.1\nHost: a.test\n\n", "GET https://a.test/ HTTP/1.1\n\n", "CONNECT a.test HTTP/1.1\n\n",
		"CONNECT *.a.test:1 HTTP/1.1\n\n", "GET http://0x7f.1/ HTTP/1.1\n\n", "GET http://a.test/ HTTP/2.0\n\n",
	} {
		r.client().say("%s", request).gets(400, "berth: ")
	}
	r.client().say("GET http://a.test/ HTTP/1.1\nX: %s\n\n", strings.Repeat("x", maxHead)).gets(431, "65536")

	r.outward.Add(maxConnections)
	r.client().gets(503, "1024 connections")
}

func TestPorts(t *testing.T) {
	r := newRig(t)
	taken := int(netip.MustParseAddrPort(hostEcho(t)).Port())
	r.insideEcho(fmt.Sprintf("[::1]:%d", taken))
	if _, err := r.put(nil, api.PortMap{Port: taken, HostPort: taken}); err == nil {
		t.Fatal("a port that is taken was chosen")
	}
	ports, err := r.set(setParams{box.Network{Ports: []api.PortMap{{Port: taken, HostPort: taken}}}, true})
	if err != nil || ports[0].HostPort == taken {
		t.Fatal(ports, err)
	}
	conn, err := net.Dial("tcp", HostAddress(ports[0]))
	c := talk(t, conn, err)
	c.hears("inside")
	if again, err := r.put([]string{"a.test"}, ports...); err != nil || !slices.Equal(again, ports) {
		t.Fatal(again, err)
	}
	c.say("still").hears("still")
	if _, err := r.put(nil); err != nil {
		t.Fatal(err)
	}
	c.ends()
}

func TestJournal(t *testing.T) {
	j, now, offset := &journal{dir: box.Dir(t.TempDir())}, time.Now(), int64(0)
	defer func() { j.close() }()
	refuse := func(n int) {
		target := Rule{name: fmt.Sprintf("h%d.test", n), port: 80}
		j.add(&Refusal{target, api.RefusedNoRule, target}, now)
	}
	news := func(want int) (refusals []api.Refusal) {
		t.Helper()
		var err error
		if refusals, offset, _, err = ReadJournal(j.dir, offset); len(refusals) != want || err != nil {
			t.Fatalf("%d refusals, %v; want %d", len(refusals), err, want)
		}
		return refusals
	}
	news(0)
	refuse(0)
	refuse(0)
	news(1)
	j.forget(rules(t, "other.test"))
	refuse(0)
	news(0)
	j.forget(rules(t, "*.test"))
	for n := range 1000 {
		refuse(n)
	}
	news(perWindow - 1)
	now = now.Add(window)
	refuse(0)
	if r := news(1)[0]; r.Missed != 1001-perWindow || r.Rule != "h0.test:80" {
		t.Errorf("after a flood: %+v", r)
	}

	_, _ = j.log.Write([]byte(`{"host":"cut sh`))
	news(0)
	j.close()
	j = &journal{dir: j.dir}
	refuse(0)
	if err := j.wait(t.Context(), offset); err != nil {
		t.Fatal(err)
	}
	news(1)
}

// FuzzClient has a client send anything to a proxy in a made-up network.
func FuzzClient(f *testing.F) {
	f.Add("GET http://a.example.com/ HTTP/1.1\r\nHost: b.test\r\n\r\n")
	f.Add("CONNECT a.example.com:80 HTTP/1.1\r\n\r\nhello")
	f.Add("POST http://u@[::1]:80/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n")
	dir := box.Dir(f.TempDir())
	j := &journal{dir: dir}
	defer j.close()
	f.Fuzz(func(t *testing.T, input string) {
		w := newWorld(t, "10.0.0.1 93.184.216.34", "*.example.com:80")
		p := &Proxy{guard: &w.Guard, journal: j}
		p.serveHTTP(t.Context(), scripted{r: strings.NewReader(input)})
		for _, name := range w.looked {
			if !strings.HasSuffix(name, ".example.com") {
				t.Errorf("looked up %q", name)
			}
		}
		for _, to := range w.dialled {
			if to != "93.184.216.34:80" {
				t.Errorf("dialled %s", to)
			}
		}
	})
}

// A scripted connection says its piece, and hears nothing.
type scripted struct {
	net.Conn
	r io.Reader
}

func (s scripted) Read(p []byte) (int, error)    { return s.r.Read(p) }
func (scripted) Write(p []byte) (int, error)     { return len(p), nil }
func (scripted) Close() error                    { return nil }
func (scripted) SetReadDeadline(time.Time) error { return nil }
