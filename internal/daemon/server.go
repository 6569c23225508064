package daemon

import (
	"context"
	"net"
	"sync"

	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// A server connects the owner's socket to the table.
type server struct {
	table    *dispatch.Table
	sessions *session.Service
	listener *net.UnixListener
	closing  chan struct{}
	work     sync.WaitGroup
}

// listen listens at path, in place of any earlier socket.
func (s *server) listen(path string) error {
	if s.listener != nil {
		s.listener.Close()
	}
	listener, err := unixsock.Listen(path)
	if err != nil {
		return err
	}
	s.listener = listener
	s.work.Go(func() {
		unixsock.Serve(listener, func(conn *net.UnixConn, pid int) { s.work.Go(func() { s.serve(conn, identify(s.sessions, pid)) }) })
	})
	return nil
}

func (s *server) serve(conn *net.UnixConn, caller dispatch.Caller) {
	peer := wire.NewPeer(conn, &wire.Options{
		Hello: wire.Hello{Name: "berth", Version: version.String()},
		Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			return s.table.Serve(ctx, caller, req)
		},
	})
	select {
	case <-peer.Done():
	case <-s.closing:
		peer.Close()
	}
	peer.Wait()
}

// close ends every connection, and waits for their calls.
func (s *server) close() {
	if s.listener != nil {
		s.listener.Close()
	}
	close(s.closing)
	s.work.Wait()
}
