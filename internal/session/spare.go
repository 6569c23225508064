package session

import (
	"context"
	"os/exec"
	"sync"
	"sync/atomic"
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
	refillDelay = 2 * time.Millisecond
	// sandboxRefillDelay is that after a launch in a sandbox, which has more processes to get going.
	sandboxRefillDelay = 25 * time.Millisecond
)

// A child is a holder that this daemon started.
type child struct {
	cmd  *exec.Cmd
	peer *wire.Peer
}

// kill ends a holder that has no session, or has failed. It may be called again.
func (c *child) kill() {
	c.peer.Close()
	_ = c.cmd.Process.Kill() // it may have exited on the close
	_ = c.cmd.Wait()         // its status says nothing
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

// A spare is a holder started ahead of time, which saves a launch one process start.
type spare struct{ next atomic.Pointer[order] }

// An order is for one holder, which may still be on its way.
type order struct {
	wanted chan struct{} // closed to have it start without delay
	cancel func()        // gives up on one that is still starting
	result chan *child   // nil if it did not start
}

// take returns a holder with no session: the spare, if it answers, or a new one.
func (p *spare) take(ctx context.Context) (*child, error) {
	if o := p.next.Swap(nil); o != nil {
		soon, cancel := context.WithTimeout(ctx, spareWait)
		defer cancel()
		context.AfterFunc(soon, o.cancel)
		close(o.wanted)
		if c := <-o.result; c != nil {
			if c.peer.Call(soon, holder.MethodWatch, nil, nil) == nil {
				return c, nil
			}
			c.kill()
		}
	}
	return spawn(ctx)
}

// refill orders a spare, unless there is one.
func (p *spare) refill(ctx context.Context, work *sync.WaitGroup, sandboxed bool) {
	ctx, cancel := context.WithCancel(ctx)
	o := &order{wanted: make(chan struct{}), cancel: cancel, result: make(chan *child, 1)}
	if !p.next.CompareAndSwap(nil, o) {
		cancel()
		return
	}
	delay := refillDelay
	if sandboxed {
		delay = sandboxRefillDelay
	}
	work.Go(func() {
		select {
		case <-time.After(delay):
		case <-o.wanted:
		}
		c, _ := spawn(ctx) // the next launch reports what is wrong
		o.result <- c
	})
}

func (p *spare) discard() {
	if o := p.next.Swap(nil); o != nil {
		if c := <-o.result; c != nil {
			c.kill()
		}
	}
}
