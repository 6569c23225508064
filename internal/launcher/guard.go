package launcher

import (
	"context"
	"os"
	"time"

	"github.com/berth/berth/internal/home"
)

// While there is no daemon, a guard looks for one at intervals between these.
const firstLook, slowestLook = 50 * time.Millisecond, 10 * time.Second

// Guard starts a new daemon whenever one is killed, until ctx ends. It leaves
// one that was stopped alone, which it tells by the socket being gone.
func Guard(ctx context.Context, h home.Home) {
	for wait := firstLook; ; wait = min(2*wait, slowestLook) {
		peer, _, err := dial(ctx, h)
		if socket, _ := h.DaemonSocket(); err != nil {
			if _, missing := os.Stat(socket); missing == nil {
				peer, err = Connect(ctx, h)
			}
		}
		if err == nil {
			select {
			case <-peer.Done():
			case <-ctx.Done():
			}
			peer.Close()
			wait = firstLook
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}
