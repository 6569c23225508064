package daemon

import (
	"context"
	"net"
	"os"
	"sync"

	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// maxScoped bounds a sandboxed session's connections, and scopedLimits each of them.
const maxScoped = 128

var scopedLimits = wire.Limits{Message: 8 << 20, Streams: 1, Calls: 64}

// A server connects the owner's socket, and the one for sandboxed sessions, to the table.
type server struct {
	table     *dispatch.Table
	sessions  *session.Service
	listeners map[string]*net.UnixListener // by path
	closing   context.Context
	hangUp    context.CancelFunc
	work      sync.WaitGroup

	mu     sync.Mutex
	scoped map[string]int // connections, by session
}

func newServer(table *dispatch.Table, sessions *session.Service) *server {
	s := &server{table: table, sessions: sessions, listeners: map[string]*net.UnixListener{}, scoped: map[string]int{}}
	s.closing, s.hangUp = context.WithCancel(context.Background())
	return s
}

// listen listens at path, unless its socket from an earlier call is still there.
func (s *server) listen(path string, serve func(conn *net.UnixConn, pid int)) error {
	if old := s.listeners[path]; old != nil {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		old.Close()
	}
	listener, err := unixsock.Listen(path)
	if err != nil {
		return err
	}
	s.listeners[path] = listener
	s.work.Go(func() {
		unixsock.Serve(listener, func(conn *net.UnixConn, pid int) { s.work.Go(func() { serve(conn, pid) }) })
	})
	return nil
}

func (s *server) serveOwner(conn *net.UnixConn, pid int) {
	s.serve(conn, sync.OnceValue(func() dispatch.Caller { return identify(s.sessions, pid) }), wire.Limits{})
}

func (s *server) serveScoped(conn *net.UnixConn, _ int) {
	defer conn.Close()
	stop := context.AfterFunc(s.closing, func() { conn.Close() })
	caller, ok := identifyScoped(s.sessions, conn)
	if stop(); !ok {
		return
	}
	defer s.count(caller.ID, -1)
	if s.count(caller.ID, 1) <= maxScoped {
		s.serve(conn, func() dispatch.Caller { return caller }, scopedLimits)
	}
}

// count changes a session's number of connections, and returns it.
func (s *server) count(id string, by int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scoped[id] += by; s.scoped[id] == 0 {
		delete(s.scoped, id)
	}
	return s.scoped[id]
}

func (s *server) serve(conn *net.UnixConn, caller func() dispatch.Caller, limits wire.Limits) {
	peer := wire.NewPeer(conn, &wire.Options{
		Hello: wire.Hello{Name: "berth", Version: version.String()}, Limits: limits,
		Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			return s.table.Serve(ctx, caller(), req)
		},
	})
	caller() // at once, while its process is there, but beside the handshake
	select {
	case <-peer.Done():
	case <-s.closing.Done():
		peer.Close()
	}
	peer.Wait()
}

// close ends every connection, and waits for their calls.
func (s *server) close() {
	for _, listener := range s.listeners {
		listener.Close()
	}
	s.hangUp()
	s.work.Wait()
}
