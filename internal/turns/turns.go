// Package turns makes work on the same thing take turns, while work on
// different things goes on side by side.
package turns

import (
	"context"
	"sync"
)

// Locks is one lock per key. The zero value is ready, and a free key costs nothing.
type Locks[K comparable] struct {
	mu   sync.Mutex
	held map[K]chan struct{} // closed on release
}

// Lock waits until key is free, or ctx ends, and takes it.
func (l *Locks[K]) Lock(ctx context.Context, key K) (release func(), err error) {
	for {
		l.mu.Lock()
		freed, taken := l.held[key]
		if !taken {
			break
		}
		l.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[K]chan struct{}{}
	}
	freed := make(chan struct{})
	l.held[key] = freed
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, key)
		close(freed)
	}, nil
}
