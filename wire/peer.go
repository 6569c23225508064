package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// closeLinger is how long an ended peer goes on writing what it had queued,
	// and then how long it waits for the connection's Close.
	closeLinger = time.Second
	// writeFailureGrace is how long reading outlasts a failed write. A side that
	// has gone may have left bytes that are still to be read.
	writeFailureGrace = 5 * time.Second
	// halfCloseGrace is how long a plain peer's handlers outlast EOF on a
	// connection that cannot tell a half-close from a hang-up.
	halfCloseGrace = 10 * time.Second
)

// Options configure a [Peer]. A nil *Options means the defaults.
type Options struct {
	// Handler serves the methods that [Peer.Handle] has not registered. If it is
	// nil, they are not found.
	Handler Handler

	// Hello is what this side tells the other in a handshake, whichever side
	// starts it.
	Hello Hello

	// Accept, if set, sees the other side's Hello and may refuse it, which ends
	// the connection. Nothing is read while it runs. It does not make a
	// handshake compulsory: a handler that needs one checks [Peer.Remote].
	Accept func(Hello) error

	// Limits bound what the other side may send.
	Limits Limits

	// Dedup joins calls that have the same idempotency key. Share one between
	// peers so that a retry on a new connection is joined too. If it is nil, the
	// peer has one of its own, which ends with it.
	Dedup *Dedup

	// OnEvent is a listener that is in place before the first message is read.
	OnEvent func(Event)

	// Dialect, if set, keeps the peer to plain JSON-RPC for good.
	Dialect *Dialect
}

// A Peer is one end of a connection. Both ends can do everything.
type Peer struct {
	conn     io.ReadWriteCloser
	fallback Handler
	hello    Hello
	accept   func(Hello) error
	limits   Limits
	dedup    *Dedup
	dialect  *Dialect
	out      outbox

	ctx       context.Context // ends with the peer; the cause is Err
	cancel    context.CancelCauseFunc
	keyedCtx  context.Context // of keyed calls; outlives a lost connection if dedup is shared
	stopKeyed context.CancelFunc
	released  chan struct{}  // closed once conn is
	work      sync.WaitGroup // handlers and listeners; grows from zero only under mu, while err is nil

	lastInbound uint32 // the last stream that the other side opened; the read loop's own

	emitMu    sync.Mutex // keeps events in the order of their ids
	lastEvent uint64

	mu         sync.Mutex
	err        error
	remote     *Hello // set once, by the read loop, which may read it without mu
	grants     []Grant
	handlers   map[string]*Handler
	lastCall   uint64
	calls      map[uint64]pendingCall
	callErr    error // why no response can come any more
	serving    int
	held       int                      // by the calls being served; see Dialect.MaxHeld
	cancels    map[string]*inboundCall  // by request id
	lanes      map[string]chan struct{} // closed when the last call in each has been served
	lastStream uint32
	writers    map[uint32]*Writer
	readers    map[uint32]*Reader
	inbox      inbox
	onEvent    listeners[func(Event)]
	onRevoked  listeners[func(string, int64)]
	onStream   listeners[func(*Reader)]
}

// NewPeer takes over conn and starts reading from it at once. Closing conn must
// interrupt its Read and Write.
//
// A [net.UnixConn] or [net.TCPConn] is fastest when it is not wrapped: a message
// then leaves from the goroutine that sends it, in one system call.
func NewPeer(conn io.ReadWriteCloser, opts *Options) *Peer {
	if opts == nil {
		opts = new(Options)
	}
	p := &Peer{
		conn:     conn,
		fallback: opts.Handler,
		hello:    opts.Hello.clone(),
		accept:   opts.Accept,
		limits:   opts.Limits.withDefaults(),
		dedup:    opts.Dedup,
		dialect:  opts.Dialect,
		released: make(chan struct{}),
		handlers: map[string]*Handler{},
		calls:    map[uint64]pendingCall{},
		cancels:  map[string]*inboundCall{},
		writers:  map[uint32]*Writer{},
		readers:  map[uint32]*Reader{},
	}
	p.hello.Protocol, p.hello.Limits = protocolVersion, p.limits
	p.out = outbox{conn: conn, direct: directWriter(conn), broke: func(err *Error, grace time.Duration) {
		go p.endAfter(grace, err)
	}}
	p.inbox.room.L = &p.mu
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	keyedParent := context.Background()
	if p.dedup == nil {
		p.dedup, keyedParent = NewDedup(0), p.ctx
	}
	p.keyedCtx, p.stopKeyed = context.WithCancel(keyedParent)
	if opts.OnEvent != nil {
		p.OnEvent(opts.OnEvent)
	}
	go p.read()
	return p
}

// Done is closed when the peer has ended: the other side went away, or Close
// was called. Listeners may still be catching up; [Peer.Wait] waits for them.
func (p *Peer) Done() <-chan struct{} { return p.ctx.Done() }

// Err is nil until the peer has ended, and then says why. Its code is
// [CodeClosed], or [CodeHandshake] after a refused handshake.
func (p *Peer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close disposes of the peer. Calls and streams fail, handlers' contexts end,
// and events not yet delivered are dropped. What was already sent gets a second
// to leave before the connection is closed.
//
// Close does not wait for handlers or listeners, so they may call it. It does
// nothing more to a peer that has ended, and always returns nil.
func (p *Peer) Close() error {
	if p.end(Errorf(CodeClosed, "the connection was closed"), notification(methodClose, nil)) {
		p.stopKeyed()
		p.mu.Lock()
		p.inbox.clear()
		p.mu.Unlock()
	}
	<-p.released
	return nil
}

// Wait blocks until the peer has ended and its handlers and listeners have
// returned. They must not call it themselves.
func (p *Peer) Wait() {
	<-p.released
	p.work.Wait()
}

type closeParams struct {
	Error json.RawMessage `json:"error"`
}

func closeMessage(why error) []byte {
	return notification(methodClose, withMember([]byte("{}"), "error", EncodeError(why)))
}

// abort ends the peer and tells the other side why.
func (p *Peer) abort(err *Error) { p.end(err, closeMessage(err)) }

// end is the one way in which a peer ends, and reports whether this call did it.
// A farewell, if there is one, is the last message after a handshake.
func (p *Peer) end(err *Error, farewell []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return false
	}
	p.err = err
	if farewell != nil && p.remote != nil {
		p.out.post(farewell)
	}
	p.out.shut(err)
	p.cancel(err)
	p.failCalls(err)
	for _, r := range p.readers {
		r.finish(err)
	}
	clear(p.writers)
	p.inbox.room.Broadcast()
	go p.release()
	return true
}

func (p *Peer) endAfter(grace time.Duration, err *Error) {
	select {
	case <-time.After(grace):
		p.end(err, nil)
	case <-p.Done():
	}
}

func (p *Peer) release() {
	defer close(p.released)
	linger, stop := context.WithTimeout(context.Background(), closeLinger)
	defer stop()
	p.out.waitFlushed(linger.Done())

	closed := make(chan struct{})
	go func() {
		defer close(closed)
		p.conn.Close()
	}()
	select {
	case <-closed:
	case <-time.After(closeLinger):
	}
}

// answerThenEnd handles EOF from a plain peer, which may only have half-closed
// and be waiting for its replies.
func (p *Peer) answerThenEnd(err *Error) {
	p.mu.Lock()
	p.failCalls(err)
	p.mu.Unlock()
	go func() {
		p.work.Wait()
		p.out.waitFlushed(p.Done())
		p.end(err, nil)
	}()
	if p.dialect != nil {
		p.endAfter(dialectGrace, err)
	} else if awaitHangUp(p.conn) {
		p.end(err, nil)
	} else {
		p.endAfter(halfCloseGrace, err)
	}
}

// lost describes a broken connection. It does not wrap err, or a stream that
// was cut off could be taken for one that reached io.EOF.
func lost(err error) *Error {
	if errors.Is(err, io.EOF) {
		return retryable(Errorf(CodeClosed, "the peer closed the connection"))
	}
	return retryable(Errorf(CodeClosed, "the connection was lost: %s", err.Error()))
}
