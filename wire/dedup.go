package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"hash/maphash"
	"sync"
)

const (
	defaultDedupEntries = 1024
	maxDedupBytes       = 32 << 20 // of stored results
	maxDedupLoad        = 8192     // running handlers plus the calls that wait for them
)

// A Dedup makes calls with the same idempotency key run their handler once.
//
// A repeat with the same method and parameters joins the call in progress, or
// gets its stored result. With other content it fails as
// [CodeConflictOperation]. Parameters are compared as text, apart from white
// space. A failure goes to the calls that had joined, and is then forgotten.
//
// The handler's context ends only when every one of its calls has been
// cancelled or has passed its deadline. Losing a connection does neither, so
// that a retry finds the result, but [Peer.Close] on a live peer cancels the
// calls that it is serving.
//
// Keys are not scoped to a caller: peers that share a Dedup can see each
// other's results.
type Dedup struct {
	entries int
	seed    maphash.Seed

	mu     sync.Mutex
	byKey  map[string]*operation
	stored []string // keys of finished operations, oldest first
	bytes  int
	load   int
}

// An operation is one run of a handler.
type operation struct {
	content uint64 // a hash of the method and parameters
	cancel  context.CancelCauseFunc
	done    chan struct{}

	// Guarded by Dedup.mu, and constant once done is closed.
	outcome
	callers   int
	abandoned bool // all callers left before it finished
}

// NewDedup returns a Dedup that stores the latest results: that many, or 1024
// if entries is not positive, and 32 MiB of them at most.
func NewDedup(entries int) *Dedup {
	if entries <= 0 {
		entries = defaultDedupEntries
	}
	return &Dedup{entries: entries, seed: maphash.MakeSeed(), byKey: map[string]*operation{}}
}

func (d *Dedup) do(ctx context.Context, h Handler, req *Request) (json.RawMessage, error) {
	var text bytes.Buffer
	text.Write(appendString(nil, req.Method))
	_ = json.Compact(&text, req.Params) // fails only if there are none
	content := maphash.Bytes(d.seed, text.Bytes())
	for ctx.Err() == nil {
		op, err := d.join(h, req, content)
		if err != nil {
			return nil, err
		}
		select {
		case <-op.done:
		case <-ctx.Done():
		}
		// A run that was cancelled before this call joined it is no answer to it.
		if d.leave(op, ctx.Err()) && (op.err == nil || !op.abandoned) {
			return op.result, op.err
		}
	}
	return nil, ctx.Err()
}

// join returns the operation with req's key, which it starts if need be.
func (d *Dedup) join(h Handler, req *Request, content uint64) (*operation, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := req.IdempotencyKey
	op := d.byKey[key]
	switch {
	case op != nil && op.content != content:
		return nil, Errorf(CodeConflictOperation, "idempotency key %q was already used for a different call", key)
	case d.load >= maxDedupLoad:
		return nil, retryable(Errorf(CodeLimit, "the limit of %d keyed calls and handlers in progress was reached", maxDedupLoad))
	case op == nil:
		ctx, cancel := context.WithCancelCause(context.Background())
		op = &operation{content: content, cancel: cancel, done: make(chan struct{})}
		d.byKey[key] = op
		d.load++
		own := *req
		req.Peer.work.Go(func() {
			growStack(1) // a call that changes something goes deeper, as into a database
			result, err := invoke(ctx, h, &own)
			d.finish(key, op, outcome{result: result, err: err})
		})
	}
	op.callers++
	d.load++
	return op, nil
}

// leave reports whether op has finished. If not, the last to leave cancels it.
func (d *Dedup) leave(op *operation, why error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.load--
	select {
	case <-op.done:
		return true
	default:
	}
	if op.callers--; op.callers == 0 {
		op.abandoned = true
		op.cancel(why)
	}
	return false
}

func (d *Dedup) finish(key string, op *operation, o outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.load--
	op.outcome = o
	op.cancel(nil)
	close(op.done)
	if o.err != nil {
		delete(d.byKey, key)
		return
	}
	d.stored = append(d.stored, key)
	d.bytes += len(o.result)
	for len(d.stored) > d.entries || d.bytes > maxDedupBytes {
		d.bytes -= len(d.byKey[d.stored[0]].result)
		delete(d.byKey, d.stored[0])
		d.stored = d.stored[1:]
	}
}
