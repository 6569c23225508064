package launcher

import (
	"context"
	"os"
	"time"

	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

// While there is no daemon, a guard looks for one at intervals between these.
const firstLook, slowestLook = 50 * time.Millisecond, 10 * time.Second

// Guard starts a new daemon whenever one is killed, until ctx ends. It leaves
// one that was stopped alone, which it tells by the socket being gone. use gets
// each connection, and must return when that or ctx ends.
func Guard(ctx context.Context, h home.Home, use func(context.Context, *wire.Peer)) {
	again := func(ctx context.Context) (*wire.Peer, error) { return revive(ctx, h) }
	first, connect := firstLook, again
	// A stopping daemon hangs up before it shows a sandbox that it was stopped. It shows only
	// agents that, so any other sandboxed session has just its first connection.
	if Inside() {
		first, connect, again = time.Second, connectScoped, reviveScoped
	}
	for wait := first; ; wait, connect = min(2*wait, slowestLook), again {
		if peer, err := connect(ctx); err == nil {
			use(ctx, peer)
			select {
			case <-peer.Done():
			case <-ctx.Done():
			}
			peer.Close()
			wait = first
		}
		if !nap.For(ctx, wait) {
			return
		}
	}
}

// revive connects if there is a daemon, or was one that was killed.
func revive(ctx context.Context, h home.Home) (*wire.Peer, error) {
	peer, _, err := dial(ctx, h)
	if socket, _ := h.DaemonSocket(); err != nil {
		if _, missing := os.Stat(socket); missing == nil {
			return Connect(ctx, h)
		}
	}
	return peer, err
}
