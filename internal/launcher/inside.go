package launcher

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// Inside reports whether this process is in a sandbox, where berth starts no daemon.
func Inside() bool {
	return os.Getenv(box.SocketVariable) != "" || os.Getenv(box.SandboxVariable) != ""
}

// Outside refuses, in a sandbox, what has to do with the daemon's process.
func Outside() error {
	if Inside() {
		return wire.Errorf(api.CodeForbidden, "the daemon cannot be managed from inside a sandbox; do that outside")
	}
	return nil
}

// connectScoped reaches the daemon through the session's holder, which starts one if need be.
func connectScoped(ctx context.Context) (*wire.Peer, error) {
	socket := os.Getenv(box.SocketVariable)
	if socket == "" {
		return nil, wire.Errorf(api.CodeUnavailable,
			"berth has no connection here: in a sandbox only a session has one; start this from outside, with berth run --in %s", os.Getenv(box.SandboxVariable))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, wire.Errorf(api.CodeUnavailable,
		"the daemon does not answer this session; outside the sandbox, berth doctor tells why"))
	defer cancel()
	for wait := pollEvery; ; wait = min(2*wait, time.Second) {
		conn, err := unixsock.Dial(ctx, socket)
		if err != nil && ctx.Err() == nil {
			return nil, wire.Errorf(api.CodeUnavailable, "berth has no connection here, since the session that %s names has ended: %v", box.SocketVariable, err)
		} else if err == nil {
			peer := wire.NewPeer(conn, &wire.Options{Hello: wire.Hello{Name: "berth", Version: version.String()}})
			if _, err := peer.Handshake(ctx); err == nil {
				return peer, nil
			}
			peer.Close()
		}
		if !nap.For(ctx, wait) {
			return nil, context.Cause(ctx)
		}
	}
}

// reviveScoped connects if there is a daemon, or was one that was killed.
func reviveScoped(ctx context.Context) (*wire.Peer, error) {
	if _, err := os.Stat(filepath.Join(filepath.Dir(os.Getenv(box.SocketVariable)), box.FollowedName)); err != nil {
		return nil, err
	}
	return connectScoped(ctx)
}
