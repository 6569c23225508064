package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// dialectGrace is how long the handlers of a peer with a [Dialect] outlast EOF.
const dialectGrace = time.Second

// A Dialect makes a peer one end of some other protocol that is built on
// JSON-RPC lines, usually over a program's standard input and output.
//
// Such a peer has no handshake and no batches, and gives no meaning to the
// members timeoutMs and idempotencyKey or to an error's data. It never answers
// a line that is not a request. After EOF its handlers have a second to finish.
type Dialect struct {
	// Noise, if set, is given each line that is not a JSON-RPC message, or the
	// start of one that is too long. Nothing is read while it runs.
	Noise func(line []byte)

	// Ordered makes a call return only once the notifications that came before
	// its response have been handled, or the peer has ended. A notification's
	// handler is exempt if it makes its calls with the context that it was given.
	Ordered bool

	// Awaited names the methods whose incoming calls count as notifications do for
	// Ordered. Their handlers must be brief, and make no calls.
	Awaited []string

	// Lane, if set, sorts incoming calls. Those with the same lane, unless that is
	// "", are served one at a time, in the order of arrival. Nothing is read while
	// it runs.
	Lane func(*Request) string

	// MaxHeld, if set, bounds the memory of the calls being served: their requests,
	// and their results until those are sent. A call beyond it fails with [CodeLimit],
	// as does one whose response alone is. A notification beyond it is noise. A
	// message counts for its bytes, and 32 more for each value in it.
	MaxHeld int
}

func (d *Dialect) noise(line []byte) {
	if d.Noise != nil {
		d.Noise(line)
	}
}

// receiveDialect handles a line that is not empty.
func (p *Peer) receiveDialect(line []byte) {
	var m message
	if line[0] == '{' && valid(line) {
		m = splitMessage(line)
	}
	m.timeout, m.key = nil, nil
	switch {
	case m.isDialectCall():
		p.receiveRequest(&m, nil)
	case m.isDialectNotification() && !p.tooHeavy(line):
		p.receiveRequest(&m, nil)
	case !m.isDialectResponse():
		p.dialect.noise(line)
	case p.tooHeavy(line):
		p.receiveResponse(m.id, outcome{err: p.errHeld("the response")})
	case m.err != nil:
		p.receiveResponse(m.id, outcome{err: decodeForeignError(m.err)})
	default:
		p.receiveResponse(m.id, outcome{result: m.result})
	}
}

func (m *message) hasVersion() bool {
	version, _ := unquote(m.version)
	return version == "2.0"
}

func (m *message) hasMethod() bool { return m.method != nil && m.method[0] == '"' }

func (m *message) hasID() bool {
	id, _ := m.replyID()
	return unlessNull(id) != nil
}

func (m *message) isDialectCall() bool     { return m.hasVersion() && m.hasMethod() && m.hasID() }
func (m *message) isDialectResponse() bool { return m.hasVersion() && m.isResponse() && m.hasID() }

func (m *message) isDialectNotification() bool {
	return m.hasVersion() && m.hasMethod() && m.id == nil && structured(m.params)
}

// decodeForeignError keeps an error's data whole, whatever it looks like.
func decodeForeignError(raw json.RawMessage) *Error {
	var obj errorObject
	if json.Unmarshal(raw, &obj) != nil {
		return decodeError(raw)
	}
	return &Error{Code: codeFor(obj.Number), Message: obj.Message, Number: obj.Number, Details: obj.Data}
}

// ownError prepares one of this package's errors for sending. In a dialect,
// otherNumber may mean something else.
func (p *Peer) ownError(err error) error {
	if p.dialect == nil {
		return err
	}
	e := asError(err, CodeInternal)
	if e.Number = cmp.Or(e.Number, numberFor(e.Code)); e.Number == otherNumber {
		e.Number = numberFor(CodeInternal)
	}
	return e
}

// inboxTurn is the key under which a notification's context holds its peer.
type inboxTurn struct{}

// barrier returns a channel that is closed when all that is now in the inbox has
// been handled, or nil if a call need not wait.
func (p *Peer) barrier() <-chan struct{} {
	if p.dialect == nil || !p.dialect.Ordered {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.inbox.running {
		return nil
	}
	passed := make(chan struct{})
	p.enqueueLocked(0, func() { close(passed) })
	return passed
}

func (p *Peer) awaitBarrier(ctx context.Context, o outcome) (json.RawMessage, error) {
	if o.barrier != nil && ctx.Value(inboxTurn{}) != p {
		select {
		case <-o.barrier:
		case <-p.Done():
		case <-ctx.Done():
			return nil, asError(ctx.Err(), CodeCanceled)
		}
	}
	return o.result, o.err
}

// inInbox returns h, with a place in the inbox that it keeps until it returns. It
// must be called exactly once. The caller holds mu.
func (p *Peer) inInbox(h Handler) Handler {
	done := make(chan struct{})
	p.enqueueLocked(0, func() { <-done })
	return func(ctx context.Context, req *Request) (any, error) {
		defer close(done)
		return h(ctx, req)
	}
}

func (p *Peer) laneOf(req *Request) string {
	if p.dialect == nil || p.dialect.Lane == nil {
		return ""
	}
	return p.dialect.Lane(req)
}

// inLane returns a handler that runs h after the lane's earlier calls. It must be
// called exactly once. The caller holds mu.
func (p *Peer) inLane(lane string, h Handler) Handler {
	if p.lanes == nil {
		p.lanes = map[string]chan struct{}{}
	}
	previous, done := p.lanes[lane], make(chan struct{})
	p.lanes[lane] = done
	return func(ctx context.Context, req *Request) (any, error) {
		defer func() {
			close(done)
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.lanes[lane] == done {
				delete(p.lanes, lane)
			}
		}()
		if previous != nil {
			<-previous
		}
		return h(ctx, req)
	}
}
