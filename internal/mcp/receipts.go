package mcp

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"time"
)

// ackWait bounds a receipt's way to the daemon, and a result's way to the agent.
const ackWait = 10 * time.Second

// receipts is the server's output. It tells when a result has been written.
type receipts struct {
	w    io.Writer
	work sync.WaitGroup

	mu      sync.Mutex
	waiting []*receipt
}

type receipt struct {
	token   []byte
	written chan bool
}

// after calls then once token has been written, or clearly will not be.
func (r *receipts) after(token string, then func(ctx context.Context, written bool)) {
	waiter := &receipt{[]byte(token), make(chan bool, 1)}
	r.mu.Lock()
	r.waiting = append(r.waiting, waiter)
	r.mu.Unlock()
	r.work.Go(func() {
		written := false
		select {
		case written = <-waiter.written:
		case <-time.After(ackWait):
			r.settle(func(other *receipt) bool { return other == waiter }, false)
		}
		ctx, cancel := context.WithTimeout(context.Background(), ackWait)
		defer cancel()
		then(ctx, written)
	})
}

func (r *receipts) settle(which func(*receipt) bool, written bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = slices.DeleteFunc(r.waiting, func(waiter *receipt) bool {
		if !which(waiter) {
			return false
		}
		waiter.written <- written
		return true
	})
}

// Write takes one whole message.
func (r *receipts) Write(p []byte) (int, error) {
	n, err := r.w.Write(p)
	r.settle(func(waiter *receipt) bool { return bytes.Contains(p, waiter.token) }, err == nil)
	return n, err
}

// Close waits for the receipts that are on their way.
func (r *receipts) Close() error {
	r.settle(func(*receipt) bool { return true }, false)
	r.work.Wait()
	return nil
}
