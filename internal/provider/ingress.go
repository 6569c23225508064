package provider

// Runner ingress. A forwarded port would be open to every user of the machine, so
// each connection that has the token goes through a relay inside the sandbox.

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	tokenHeader  = "X-Berth-Ingress-Token"
	maxIngresses = 1024
	headerWait   = 10 * time.Second
)

type ingressKey struct {
	lease, path string
	port        int
}

// ingresses are the endpoints that listen. Each lasts until its lease is released.
type ingresses struct {
	mu   sync.Mutex
	open map[ingressKey]plugin.IngressEndpoint
}

func (p *provider) openIngress(_ context.Context, host *plugin.Host, in plugin.IngressParams) (endpoint plugin.IngressEndpoint, err error) {
	address, err := url.Parse(in.Path)
	if err != nil || !strings.HasPrefix(in.Path, "/") || address.EscapedPath() != in.Path {
		return endpoint, invalid("path must be a URL's path, like /connect, with no query, not %.200q", in.Path)
	} else if in.Port < 1 || in.Port > 65535 {
		return endpoint, invalid("a port is from 1 to 65535, not %d", in.Port)
	}
	s, err := parse(in.Config)
	if err != nil {
		return endpoint, err
	}
	secure, err := s.tls()
	if err != nil {
		return endpoint, err
	}
	u, err := p.use(host.Context(), in.CompanyID, text(in.Lease.ProviderLeaseID), standing)
	if err != nil {
		return endpoint, err
	}

	key := ingressKey{u.box.Name, in.Path, in.Port}
	p.ingress.mu.Lock()
	defer p.ingress.mu.Unlock()
	if endpoint, ok := p.ingress.open[key]; ok {
		u.done()
		return endpoint, nil
	}
	l, err := p.ingress.listen()
	if err != nil {
		u.done()
		return endpoint, err
	}
	address.Scheme, address.Host = "ws", l.Addr().String()
	if secure != nil {
		address.Scheme, l = "wss", tls.NewListener(l, secure)
	}
	token := rand.Text()
	endpoint = plugin.IngressEndpoint{
		Kind: "authenticated_websocket", WebsocketURL: address.String(), Generation: unique(),
		SecretHeaders: []plugin.SecretHeader{{Name: tokenHeader, Value: token}},
	}
	p.ingress.open[key] = endpoint
	server := &http.Server{Handler: p.admit(u, key, token), ReadHeaderTimeout: headerWait, IdleTimeout: headerWait}
	go server.Serve(l) //nolint:errcheck // it ends when it is closed
	context.AfterFunc(u.ctx, func() {
		defer u.done()
		server.Close()
		p.ingress.mu.Lock()
		defer p.ingress.mu.Unlock()
		delete(p.ingress.open, key)
	})
	return endpoint, nil
}

// listen needs the lock.
func (in *ingresses) listen() (net.Listener, error) {
	if in.open == nil {
		in.open = map[ingressKey]plugin.IngressEndpoint{}
	} else if len(in.open) >= maxIngresses {
		return nil, wire.Errorf(wire.CodeLimit, "%d ingress endpoints are open, which is the limit; release some leases", maxIngresses)
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

// admit passes on the WebSocket requests that have the token and the path. The sandbox does not see the token.
func (p *provider) admit(u use, key ingressKey, token string) http.HandlerFunc {
	port := strconv.Itoa(key.port)
	inside := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
			r.Out.Header.Del(tokenHeader)
		},
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			return p.dialInside(u, port), nil
		}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "berth: nothing answers on port "+port+" of the sandbox", http.StatusBadGateway)
		},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get(tokenHeader)), []byte(token)) != 1:
			http.Error(w, "berth: send the endpoint's secret headers", http.StatusUnauthorized)
		case r.URL.EscapedPath() != key.path:
			http.NotFound(w, r)
		case !strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
			http.Error(w, "berth: this endpoint takes only WebSockets", http.StatusUpgradeRequired)
		default:
			inside.ServeHTTP(w, r)
		}
	}
}

// dialInside returns a connection to a port in a sandbox, which ends at once if nothing listens there.
func (p *provider) dialInside(u use, port string) net.Conn {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		_, _ = p.run(u.ctx, u.box, runner.Command{Argv: []string{box.Berth, "paperclip", "relay", port}, Cwd: "/", Stdin: theirs, Stdout: theirs})
	}()
	return ours
}

// Relay joins standard input and output to a port on the loopback, until either side ends. It runs inside a sandbox.
func Relay(port string) error {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		if conn, err = net.Dial("tcp", "[::1]:"+port); err != nil {
			return err
		}
	}
	defer conn.Close()
	ended := make(chan error, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go relay(conn, os.Stdin)
	go relay(os.Stdout, conn)
	return <-ended
}
