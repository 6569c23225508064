package web

// This file is one listener: its socket, its bounds and its end.

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

const (
	headerWait = 10 * time.Second
	// patience is how long a request's body, a write or an idle connection may take.
	patience = time.Minute
	// lastWords is how long answers have to leave once the listener is shut.
	lastWords = time.Second
)

// A server is one listener and its connections.
type server struct {
	site     site
	table    *dispatch.Table
	keys     *access.Keyring
	members  Members
	failures attempts
	files    sync.Map // of *file, by path
	listener *boundedListener
	sockets  atomic.Int64 // WebSockets
	feeds    atomic.Int64 // streams of events
	requests sync.RWMutex // each request holds it for reading
	hangUp   context.CancelFunc
}

// listen starts a server.
func (s *Service) listen(settings api.WebSettings) (*server, error) {
	secure, certificate, err := loadTLS(settings)
	if err != nil {
		return nil, err
	}
	// The probes find a browser that went away without a word within a minute.
	config := net.ListenConfig{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 10 * time.Second, Count: 3}}
	tcp, err := config.Listen(context.Background(), "tcp", settings.Listen)
	if err != nil {
		return nil, wire.Errorf(api.CodeConflict, "cannot serve HTTP: %w; choose another address with berth web --listen", err)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	srv := &server{
		site: newSite(settings, tcp.Addr(), certificate), table: s.table, keys: s.keys, members: s.members,
		listener: &boundedListener{Listener: tcp}, hangUp: hangUp,
	}
	var listener net.Listener = srv.listener
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	h := &http.Server{
		Handler: srv.routes(), BaseContext: func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: api.MaxHTTPHeader, ReadHeaderTimeout: headerWait, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience,
		ErrorLog: log.New(io.Discard, "", 0), // or strangers could fill the log
	}
	s.work.Go(func() {
		_ = h.Serve(listener) // it returns when the listener is shut
		grace, cancel := context.WithTimeout(context.Background(), lastWords)
		defer cancel()
		_ = h.Shutdown(grace) // Close does the rest
		h.Close()
		srv.requests.Lock() // which waits for WebSockets too
		defer srv.requests.Unlock()
	})
	return srv, nil
}

// shut frees the port, and has the connections end.
func (s *server) shut() {
	s.listener.Close()
	s.hangUp()
}

// loadTLS returns nils for plain HTTP. Each handshake reads the files again, so a renewal needs no restart.
func loadTLS(s api.WebSettings) (*tls.Config, *x509.Certificate, error) {
	if s.TLSCert == "" {
		return nil, nil, nil
	}
	first, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, nil, invalid("cannot use the certificate: %v; --tls-cert and --tls-key each name a PEM file", err)
	}
	var good atomic.Pointer[tls.Certificate]
	good.Store(&first)
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if renewed, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey); err == nil {
			good.Store(&renewed)
		}
		return good.Load(), nil
	}}, first.Leaf, nil
}

// A boundedListener closes the connections beyond its limit.
type boundedListener struct {
	net.Listener
	open atomic.Int64
}

func (l *boundedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.open.Load() < api.MaxHTTPConns {
			l.open.Add(1)
			return &countedConn{conn.(*net.TCPConn), sync.OnceFunc(func() { l.open.Add(-1) })}, nil
		}
		conn.Close()
	}
}

type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
