package tty

import (
	"bytes"
	"io"
	"sync"
)

const (
	// maxKeystroke is the most input that is taken for a key, and not for part of a paste.
	maxKeystroke = 32
	// maxQueued is how many bytes a Queue holds before it blocks.
	maxQueued = 64 << 20
)

// A Queue holds a paste that the session is slow to take, so that the terminal
// is still read, and a detach key behind the paste is seen. A keystroke with
// nothing ahead of it is written at once, without waking another goroutine.
type Queue struct {
	to io.Writer

	mu      sync.Mutex
	moved   sync.Cond
	waiting []byte
	sending bool
}

// NewQueue returns a queue that writes to w. What w refuses is dropped.
func NewQueue(w io.Writer) *Queue {
	q := &Queue{to: w}
	q.moved.L = &q.mu
	return q
}

// Write passes p on, in order. Calls must not overlap.
func (q *Queue) Write(p []byte) (int, error) {
	q.mu.Lock()
	for len(q.waiting) > maxQueued {
		q.moved.Wait()
	}
	if !q.sending && len(p) <= maxKeystroke {
		q.mu.Unlock()
		return q.to.Write(p)
	}
	defer q.mu.Unlock()
	if q.sending {
		q.waiting = append(q.waiting, p...)
	} else {
		q.sending = true
		go q.send(bytes.Clone(p))
	}
	return len(p), nil
}

func (q *Queue) send(p []byte) {
	for len(p) > 0 {
		_, _ = q.to.Write(p) // the session's end is reported by its output
		q.mu.Lock()
		p, q.waiting, q.sending = q.waiting, nil, len(q.waiting) > 0
		q.moved.Broadcast()
		q.mu.Unlock()
	}
}

// Drain waits until nothing is queued.
func (q *Queue) Drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.sending {
		q.moved.Wait()
	}
}
