package wire

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"sync"
)

// A Reader is the receiving end of a byte stream. It counts against
// [Limits].Streams until it has been read to its end or closed.
type Reader struct {
	peer    *Peer
	id      uint32
	meta    json.RawMessage
	claimed bool // it has been handed out; guarded by Peer.mu

	turn chan struct{} // held for the length of a Read or WriteTo

	mu     sync.Mutex
	ready  sync.Cond // signalled when buf or err changes
	buf    buffer
	credit int   // what the writer may still send
	owed   int   // consumed, and not yet given back as credit
	err    error // what follows buf; nil while the stream is open
	closed bool

	taker   TryWriter // set while PassTo waits
	passing bool      // the read loop is in taker
	passed  int64     // what taker has taken since PassTo last looked
}

// A TryWriter is a writer that can also be asked not to wait.
type TryWriter interface {
	io.Writer
	// TryWrite writes as much of p as it can without blocking, and returns how
	// much that is. It leaves a failure for Write to report.
	TryWrite(p []byte) int
}

// maxPassed is the largest piece that the read loop offers to a TryWriter. Larger
// ones are better gathered, and would hold up the connection's other work.
const maxPassed = 1 << 10

// Inbound returns the stream that the other side opened with that id, or nil.
// A stream that was opened before a call or a response is found by whoever
// receives that, even if it has ended, until it is read to its end or closed.
// A nil Peer has none.
func (p *Peer) Inbound(id uint32) *Reader {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.readers[id]
	if r != nil {
		r.claimed = true
	}
	return r
}

// OnStream calls f with each stream that the other side opens, until remove is
// called. It starts with any that were opened earlier and that nobody has asked
// for. f takes turns with the listeners of [Peer.OnEvent], so it should leave
// the reading to another goroutine.
func (p *Peer) OnStream(f func(*Reader)) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	remove = p.onStream.add(f)
	for _, id := range slices.Sorted(maps.Keys(p.readers)) {
		if r := p.readers[id]; !r.claimed {
			p.announce(r)
		}
	}
	return remove
}

// announce hands r to the present listeners, if any. The caller holds mu.
func (p *Peer) announce(r *Reader) {
	if len(p.onStream.all()) == 0 {
		return
	}
	r.claimed = true
	p.enqueueLocked(len(r.meta), func() {
		for _, f := range p.onStream.all() {
			(*f)(r)
		}
	})
}

func (p *Peer) reader(id uint32) *Reader {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.readers[id]
}

func (p *Peer) receiveOpen(s streamParams) {
	if s.ID <= p.lastInbound {
		p.abort(Errorf(CodeClosed, "protocol error: stream %d was opened out of order", s.ID))
		return
	}
	p.lastInbound = s.ID
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awaitInbox(); p.err != nil {
		return
	}
	if len(p.readers) >= p.limits.Streams {
		p.cancelStream(s.ID, tooManyStreams(p.limits.Streams))
		return
	}
	r := &Reader{peer: p, id: s.ID, meta: unlessNull(s.Meta), credit: p.limits.Window, turn: make(chan struct{}, 1)}
	r.ready.L = &r.mu
	p.readers[r.id] = r
	p.announce(r)
}

func (p *Peer) receiveEnd(s streamParams) {
	switch r := p.reader(s.ID); {
	case r == nil:
	case unlessNull(s.Error) == nil:
		r.finish(io.EOF)
	default:
		r.finish(decodeError(s.Error))
	}
}

// cancelStream tells a writer to stop, and why unless that is nil.
func (p *Peer) cancelStream(id uint32, why error) {
	p.out.post(streamMessage(methodStreamCancel, id, why))
}

// ID returns the number that the writer gave the stream.
func (r *Reader) ID() uint32 { return r.id }

// Meta returns what the writer passed to [Peer.Open], or nil.
func (r *Reader) Meta() json.RawMessage { return r.meta }

// Read blocks until there are bytes or the stream is over. All bytes that
// arrived come first, however it ended. Then the error is [io.EOF] after a clean
// end, and otherwise an [*Error].
func (r *Reader) Read(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	b, _, err := r.peek(nil)
	if err != nil {
		return 0, err
	}
	n = copy(p, b)
	r.consume(n)
	return n, nil
}

// WriteTo copies the stream to w straight from its buffer, and returns nil after
// a clean end. The writer gets credit only for what w has taken.
func (r *Reader) WriteTo(w io.Writer) (total int64, err error) { return r.copy(w, nil) }

// PassTo is WriteTo for a stream whose latency counts. A small piece with
// nothing ahead of it goes to TryWrite as it arrives, and wakes no goroutine.
// Calls to w never overlap, and none outlasts PassTo.
func (r *Reader) PassTo(w TryWriter) (total int64, err error) { return r.copy(w, w) }

func (r *Reader) copy(w io.Writer, taker TryWriter) (total int64, err error) {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	for {
		b, passed, err := r.peek(taker)
		if total += passed; err == io.EOF { //nolint:errorlint // only the bare value is a clean end
			return total, nil
		} else if err != nil {
			return total, err
		}
		n, err := w.Write(b)
		r.consume(n)
		if total += int64(n); err != nil {
			return total, err
		} else if n < len(b) {
			return total, io.ErrShortWrite
		}
	}
}

// Close cancels the stream if it is still open, and drops what was not read. A
// blocked Read returns with [CodeCanceled]. Close always returns nil.
func (r *Reader) Close() error {
	r.mu.Lock()
	open := r.err == nil
	// The chunks are not pooled, since a WriteTo may still be using one.
	r.buf, r.closed, r.err = buffer{}, true, Errorf(CodeCanceled, "the stream was closed")
	r.ready.Signal()
	r.mu.Unlock()
	r.forget()
	if open {
		r.peer.cancelStream(r.id, nil)
	}
	return nil
}

// peek waits for bytes, which stay valid until they are consumed. Meanwhile
// taker, unless it is nil, may be passed some.
func (r *Reader) peek(taker TryWriter) (_ []byte, passed int64, _ error) {
	r.mu.Lock()
	r.taker = taker
	for r.buf.size == 0 && r.err == nil || r.passing {
		r.ready.Wait()
	}
	passed, r.passed, r.taker = r.passed, 0, nil
	if r.buf.size > 0 {
		defer r.mu.Unlock()
		return r.buf.front(), passed, nil
	}
	err := r.err
	r.mu.Unlock()
	r.forget()
	return nil, passed, err
}

// consume drops n peeked bytes.
func (r *Reader) consume(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.buf.discard(n)
		r.repay(n)
	}
}

// repay gives credit back, a quarter of a window at a time. The caller holds mu.
func (r *Reader) repay(n int) {
	if r.owed += n; r.err != nil || r.owed < max(r.peer.limits.Window/4, 1) {
		return
	}
	h := header(frameCredit, r.id, r.owed)
	r.credit, r.owed = r.credit+r.owed, 0
	_ = r.peer.out.push(h[:], nil, urgent) // if it fails, the peer is ending
}

func (r *Reader) forget() {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	delete(r.peer.readers, r.id)
}

// admit charges a frame to the writer's credit, and fails the stream if there
// is not enough.
func (r *Reader) admit(n uint32) {
	r.mu.Lock()
	ok := n <= uint32(r.credit)
	if ok {
		r.credit -= int(n)
	}
	r.mu.Unlock()
	if ok {
		return
	}
	if err := Errorf(CodeLimit, "the writer overran the stream window of %d bytes", r.peer.limits.Window); r.finish(err) {
		r.peer.cancelStream(r.id, err)
	}
}

func (r *Reader) deliver(b []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if taker := r.taker; taker != nil && r.err == nil && r.buf.size == 0 && len(b) <= maxPassed {
		r.passing = true
		r.mu.Unlock()
		n := taker.TryWrite(b)
		r.mu.Lock()
		r.passing, r.passed = false, r.passed+int64(n)
		r.repay(n)
		if b = b[n:]; len(b) == 0 && r.err == nil {
			return
		}
	}
	if r.err == nil {
		r.buf.write(b)
	}
	r.ready.Signal()
}

// finish sets what follows the buffered bytes, and reports whether the stream
// was still open.
func (r *Reader) finish(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return false
	}
	r.err = err
	r.ready.Signal()
	return true
}
