package natstest

import (
	"context"
	"io"
	"net"
	"sync"
)

// A gate passes TCP connections on to one server, while it is open.
type gate struct {
	net.Listener
	work sync.WaitGroup

	mu   sync.Mutex
	open context.Context // ends when the gate shuts
	shut context.CancelFunc
}

func newGate(server string) (*gate, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gate{Listener: listener}
	g.open, g.shut = context.WithCancel(context.Background())
	g.work.Go(func() {
		for {
			conn, err := g.Accept()
			if err != nil {
				return
			}
			g.work.Go(func() { g.pass(conn, server) })
		}
	})
	return g, nil
}

func (g *gate) pass(near net.Conn, server string) {
	defer near.Close()
	g.mu.Lock()
	ctx, hangUp := context.WithCancel(g.open)
	g.mu.Unlock()
	defer hangUp()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		g.work.Go(func() {
			_, _ = io.Copy(to, from) // however it ends, both sides hang up
			hangUp()
		})
	}
	<-ctx.Done()
}

func (g *gate) set(shut bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if shut {
		g.shut()
	} else if g.open.Err() != nil {
		g.open, g.shut = context.WithCancel(context.Background())
	}
}

func (g *gate) close() {
	g.Close()
	g.set(true)
	g.work.Wait()
}
