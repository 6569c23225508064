package session

import (
	"context"
	"os/exec"
	"sync"
	"time"

	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/wire"
)

const (
	// spawnWait bounds a holder's start on an overloaded machine.
	spawnWait = 30 * time.Second
	// spareWait is how long the spare has to show that it is alive.
	spareWait = time.Second
	// refillDelay lets a launch's caller and program go first, before the next spare starts.
	refillDelay = 3 * time.Millisecond
	// sandboxRefillDelay is that after a launch in a sandbox, which has more processes to get going.
	sandboxRefillDelay = 25 * time.Millisecond
)

// A child is a holder that this daemon started.
type child struct {
	cmd  *exec.Cmd
	peer *wire.Peer
}

// kill ends a holder that has no session.
func (c *child) kill() {
	c.peer.Close()
	_ = c.cmd.Process.Kill() // it may have exited on the close
	_ = c.cmd.Wait()         // its status says nothing
}

// A spare is a holder started ahead of time, which saves a launch one process start.
type spare struct {
	mu      sync.Mutex
	ready   *child
	filling bool
}

func spawn(ctx context.Context) (*child, error) {
	ctx, cancel := context.WithTimeout(ctx, spawnWait)
	defer cancel()
	cmd, peer, err := holder.Spawn(ctx)
	if err != nil {
		return nil, err
	}
	return &child{cmd, peer}, nil
}

func (p *spare) swap() *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.ready
	p.ready = nil
	return c
}

// take returns a holder with no session: the spare, if it answers, or a new one.
func (p *spare) take(ctx context.Context) (*child, error) {
	if c := p.swap(); c != nil {
		soon, cancel := context.WithTimeout(ctx, spareWait)
		defer cancel()
		if c.peer.Call(soon, holder.MethodWatch, nil, nil) == nil {
			return c, nil
		}
		c.kill()
	}
	return spawn(ctx)
}

// refill starts a spare, unless there is one.
func (p *spare) refill(ctx context.Context, sandboxed bool) {
	p.mu.Lock()
	needed := p.ready == nil && !p.filling
	p.filling = p.filling || needed
	p.mu.Unlock()
	if !needed {
		return
	}
	if sandboxed {
		time.Sleep(sandboxRefillDelay)
	} else {
		time.Sleep(refillDelay)
	}
	c, _ := spawn(ctx) // the next launch reports what is wrong
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ready, p.filling = c, false
}

func (p *spare) discard() {
	if c := p.swap(); c != nil {
		c.kill()
	}
}
