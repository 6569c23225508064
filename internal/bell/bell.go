// Package bell wakes everyone who waits for a change, in a way that fits a select.
package bell

import (
	"context"
	"sync"
)

// A Bell is rung after each change. The zero value is ready, and ringing costs
// next to nothing while nobody listens.
type Bell struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next Ring closes. Call it before looking at
// the state, so that no change falls between the look and the wait.
func (b *Bell) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Ring wakes all listeners.
func (b *Bell) Ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Until calls done now and after each ring, until it reports true or fails, or
// ctx ends.
func (b *Bell) Until(ctx context.Context, done func() (bool, error)) error {
	for {
		next := b.Next()
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
