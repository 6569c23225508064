package box

import (
	"context"
	"net"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/wire"
)

// The first byte on a connection to the keeper's socket says who is to serve it.
const (
	ForKeeper byte = 'k' // the keeper, as a wire peer
	ForRunner byte = 'r' // a new runner, which gets the connection as its descriptor 3
)

// Connect opens a connection for the keeper or for a new runner.
func Connect(ctx context.Context, socket string, kind byte) (*net.UnixConn, error) {
	conn, err := unixsock.Dial(ctx, socket)
	if err != nil {
		return nil, errStopped(err)
	}
	if _, err := conn.Write([]byte{kind}); err != nil {
		conn.Close()
		return nil, errStopped(err)
	}
	return conn, nil
}

// DialKeeper returns a connection to a keeper, after its handshake. While
// that is open, a transient sandbox keeps running.
func DialKeeper(ctx context.Context, socket string) (*wire.Peer, error) {
	conn, err := Connect(ctx, socket, ForKeeper)
	if err != nil {
		return nil, err
	}
	return greet(ctx, conn)
}

// DialWarden returns a connection to a warden, after its handshake. It ends when the sandbox has stopped.
func DialWarden(ctx context.Context, socket string) (*wire.Peer, error) {
	conn, err := unixsock.Dial(ctx, socket)
	if err != nil {
		return nil, errStopped(err)
	}
	return greet(ctx, conn)
}

func greet(ctx context.Context, conn net.Conn) (*wire.Peer, error) {
	peer := wire.NewPeer(conn, nil)
	if _, err := peer.Handshake(ctx); err != nil {
		peer.Close()
		return nil, errStopped(err)
	}
	return peer, nil
}

func errStopped(err error) error {
	return wire.Errorf(api.CodeUnavailable, "the sandbox does not answer: %w", err)
}
