package wire

import (
	"context"
	"encoding/json"
	"sync"
)

// maxPayload makes a full frame fill one chunk, and so one write.
const maxPayload = chunkSize - headerSize

// streamParams are the parameters of the notifications about a stream.
type streamParams struct {
	ID    uint32          `json:"id"`
	Meta  json.RawMessage `json:"meta,omitempty"`
	Error json.RawMessage `json:"error,omitempty"`
}

// streamMessage encodes the end or the cancellation of a stream, with the reason
// unless that is nil.
func streamMessage(method string, id uint32, why error) []byte {
	params := mustMarshal(streamParams{ID: id})
	if why != nil {
		params = withMember(params, "error", EncodeError(why))
	}
	return notification(method, params)
}

// A Writer is the sending end of a byte stream. It must be ended with Close or
// Fail, unless the reader or the peer ends it first.
type Writer struct {
	peer   *Peer
	id     uint32
	terms  Limits          // the reader's
	ctx    context.Context // its cause is what Write returns from then on
	cancel context.CancelCauseFunc
	turn   chan struct{} // held for the length of a Write
	topUp  chan struct{} // signalled when credit arrives

	mu     sync.Mutex // also held to send, so that no data follows the end
	credit int
	clean  bool // Close ended it
}

// Open starts a byte stream to the other side, and needs a handshake. It does
// not block, and a window of bytes may be written at once. The other side finds
// the stream through [Peer.OnStream], or by its id through [Peer.Inbound].
//
// If that side has no room for it, either Open or the stream fails with
// [CodeLimit]. A nil Peer, as of a [Request] that came by no connection, fails
// as one with no handshake does.
func (p *Peer) Open(meta any) (*Writer, error) {
	if p == nil {
		return nil, needsHandshake("a stream")
	}
	raw, err := marshal(meta)
	if err != nil {
		return nil, Errorf(CodeInvalidArgument, "encode the stream's meta: %w", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.err != nil:
		return nil, p.err
	case p.remote == nil:
		return nil, needsHandshake("a stream")
	case len(p.writers) >= p.remote.Limits.Streams:
		return nil, tooManyStreams(p.remote.Limits.Streams)
	}
	id, terms := p.lastStream+1, p.remote.Limits
	if id == 0 {
		return nil, Errorf(CodeLimit, "the limit of %d streams in the life of a connection was reached", p.lastStream)
	}
	msg := notification(methodStreamOpen, withMember(mustMarshal(streamParams{ID: id}), "meta", raw))
	if len(msg) > terms.Message {
		return nil, tooLarge("the stream's meta", terms.Message)
	}
	if err := p.out.send(msg); err != nil {
		return nil, err
	}
	w := &Writer{peer: p, id: id, terms: terms, credit: terms.Window, turn: make(chan struct{}, 1), topUp: make(chan struct{}, 1)}
	w.ctx, w.cancel = context.WithCancelCause(p.ctx)
	p.lastStream, p.writers[id] = id, w
	return w, nil
}

func tooManyStreams(limit int) *Error {
	return retryable(Errorf(CodeLimit, "the limit of %d open streams was reached", limit))
}

// ID returns the number by which the other side knows the stream. It is never 0.
func (w *Writer) ID() uint32 { return w.id }

// Context ends when the stream does: by Close or Fail, because the reader
// cancelled, or with the peer. [context.Cause] tells which.
func (w *Writer) Context() context.Context { return w.ctx }

// Write sends p, and blocks while the reader is a whole window behind. It does
// not retain p, and concurrent Writes do not interleave. Once the reader has
// cancelled, it fails with [CodeCanceled].
func (w *Writer) Write(p []byte) (n int, err error) {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	for {
		w.peer.out.waitRoom(w.ctx.Done())
		sent, err := w.send(p[n:], 1)
		if n += sent; err != nil || n == len(p) {
			return n, err
		}
		if sent == 0 {
			select {
			case <-w.topUp:
			case <-w.ctx.Done():
			}
		}
	}
}

// TryWrite sends all of p, or nothing if that would mean waiting: for credit,
// the connection or another Write. It returns how much it sent.
func (w *Writer) TryWrite(p []byte) int {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	default:
		return 0
	}
	if w.peer.out.full() {
		return 0
	}
	n, _ := w.send(p, len(p)) // Write reports it
	return n
}

// send sends as much of p as one frame and the credit allow, unless that is less than least.
func (w *Writer) send(p []byte, least int) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	n := min(len(p), w.credit, maxPayload)
	if n == 0 || n < least {
		return 0, nil
	}
	h := header(frameData, w.id, n)
	if err := w.peer.out.push(h[:], p[:n], prompt); err != nil {
		return 0, err
	}
	w.credit -= n
	return n, nil
}

// Close ends the stream cleanly: the reader gets what was written, then
// [io.EOF]. It does not wait for that. If the stream had already ended in
// another way, Close returns why.
func (w *Writer) Close() error {
	return w.finish(Errorf(CodeStreamFailed, "the stream has ended"), streamMessage(methodStreamEnd, w.id, nil), true)
}

// Fail ends the stream: the reader gets what was written, then err, whose code
// is [CodeStreamFailed] unless it has one. A blocked Write returns. Fail does
// nothing to a stream that has ended.
func (w *Writer) Fail(err error) {
	e := Errorf(CodeStreamFailed, "the stream failed")
	if err != nil {
		e = asError(err, CodeStreamFailed)
	}
	msg := streamMessage(methodStreamEnd, w.id, e)
	if len(msg) > w.terms.Message {
		msg = streamMessage(methodStreamEnd, w.id, tooLarge("the error", w.terms.Message))
	}
	_ = w.finish(e, msg, false)
}

// finish ends the stream if it is still open, and sends msg if there is one.
// It returns nil if the stream's end, whenever it came, was clean.
func (w *Writer) finish(cause error, msg []byte, clean bool) error {
	p := w.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx.Err() == nil {
		delete(p.writers, w.id)
		if msg != nil {
			if err := p.out.send(msg); err != nil {
				cause, clean = err, false
			}
		}
		w.clean = clean
		w.cancel(cause)
	}
	if w.clean {
		return nil
	}
	return context.Cause(w.ctx)
}

// grant adds credit. A reader cannot give back more than it was sent.
func (w *Writer) grant(n uint32) {
	w.mu.Lock()
	ok := n <= uint32(w.terms.Window-w.credit)
	if ok {
		w.credit += int(n)
	}
	w.mu.Unlock()
	if !ok {
		w.Fail(Errorf(CodeLimit, "the reader gave credit beyond its window of %d bytes", w.terms.Window))
		return
	}
	select {
	case w.topUp <- struct{}{}:
	default:
	}
}

func (p *Peer) writer(id uint32) *Writer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writers[id]
}

func (p *Peer) receiveStreamCancel(s streamParams) {
	w := p.writer(s.ID)
	if w == nil {
		return
	}
	cause := Errorf(CodeCanceled, "the reader cancelled the stream")
	if unlessNull(s.Error) != nil {
		cause = decodeError(s.Error)
	}
	_ = w.finish(cause, nil, false)
}
