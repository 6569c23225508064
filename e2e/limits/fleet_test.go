package limits

// Nodes of a fleet, with a real NATS server.

import (
	"os"
	"sync/atomic"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/natslink"
	"github.com/berth/berth/internal/natstest"
	"github.com/berth/berth/wire"
)

// node joins a fleet from this process, and returns its link and the size of the first mail that it is given.
func (t *trial) node(f *natstest.Fleet, name string) (*natslink.Link, *atomic.Int64) {
	delivered := new(atomic.Int64)
	member := natslink.Member{ID: name, URL: f.URL(name), Node: name, Credential: string(must(os.ReadFile(f.Creds(name)))), Control: true}
	link := must(natslink.Open(t.ctx, member, natslink.Hooks{
		Sessions: func() ([]api.Session, error) { return nil, nil },
		Changed:  new(bell.Bell),
		Report:   func(api.Node, []byte) error { return nil },
		Serve:    func(string) wire.Handler { return block },
		Deliver: func(_ string, packets ...[]byte) error {
			size := 0
			for _, p := range packets {
				size += len(p)
			}
			delivered.CompareAndSwap(0, int64(size))
			return nil
		},
	}))
	t.Cleanup(link.Close)
	return link, delivered
}

var _ = heavy("fleet", table{
	"a node's mail stream, which each server reserves": func(t *trial) {
		const packets = 64
		t.between(t.n(0)-packets*128, t.n(0)+packets, func(n int) bool { // the server counts some more for each
			f := natstest.New(t, 1, "a", "b")
			a, _ := t.node(f, "a")
			for range packets {
				t.ok(a.Carry(t.ctx, "b", make([]byte, n/packets)))
			}
			_, delivered := t.node(f, "b")
			t.until("the mail", func() bool { return delivered.Load() > 0 })
			t.equal("at most one is dropped", int(delivered.Load()) >= n-n/packets, true)
			return int(delivered.Load()) == n
		})
	},
	"connections between two nodes": func(t *trial) {
		f := natstest.New(t, 1, "a", "b")
		a, _ := t.node(f, "a")
		t.node(f, "b")
		open := many(t.n(0), func(int) *wire.Peer { return must(a.Dial(t.ctx, "b")) })
		t.fails(errOf(a.Dial(t.ctx, "b")), "offline")
		for _, peer := range open {
			t.ok(peer.Call(t.ctx, "m", nil, nil))
		}
		open[0].Close()
		t.until("room for another", func() bool { return errOf(a.Dial(t.ctx, "b")) == nil })
	},
})
