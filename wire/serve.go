package wire

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Handler serves a method. Each call has a goroutine of its own, whereas
// notifications take turns with the peer's listeners. ctx ends at the caller's
// deadline, when the caller cancels, when the peer ends, and once the handler
// has returned; for calls with an idempotency key, see [Dedup].
//
// The result is encoded as JSON; a [json.RawMessage] loses only its white space.
// An error arrives with all its text, and with the code that [CodeOf] gives it.
// A panic arrives as [CodeInternal].
type Handler func(ctx context.Context, req *Request) (any, error)

// A Request is a call or a notification from the other side. The handler may
// keep any of it.
type Request struct {
	Method         string
	Params         json.RawMessage // nil if absent or null
	IdempotencyKey string
	Peer           *Peer

	object []byte // the whole message
	after  func()
}

// AfterReply has f run once the response to a call is on its way, so that f may
// close the peer without losing it. Only the handler may call AfterReply. It does
// nothing for a notification, or for a call with an idempotency key.
func (r *Request) AfterReply(f func()) {
	if r.IdempotencyKey == "" {
		r.after = f
	}
}

// Handle registers the handler of a method until remove is called. A method has
// one handler at a time, and names that start with "rpc." are reserved.
func (p *Peer) Handle(method string, h Handler) (remove func(), err error) {
	if err := checkMethod(method); err != nil {
		return nil, err
	}
	if h == nil {
		return nil, Errorf(CodeInvalidArgument, "the handler of method %q is nil", method)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.handlers[method] != nil {
		return nil, Errorf(CodeInvalidArgument, "method %q already has a handler", method)
	}
	p.handlers[method] = &h
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.handlers[method] == &h {
			delete(p.handlers, method)
		}
	}, nil
}

func (p *Peer) handler(method string) Handler {
	if strings.HasPrefix(method, reservedPrefix) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := p.handlers[method]; h != nil {
		return *h
	}
	return p.fallback
}

// An inboundCall is a request that is owed a response.
type inboundCall struct {
	Request
	id     json.RawMessage
	batch  *batch // nil if it came alone
	cancel context.CancelFunc
	held   int
}

func (p *Peer) receiveRequest(m *message, b *batch) {
	id, idOK := m.replyID()
	method, methodOK := unquote(m.method)
	version, _ := unquote(m.version)
	key, _ := unquote(m.key)
	invalid := func(why string) { p.refuse(b, id, Errorf(CodeInvalidRequest, "invalid request: %s", why)) }

	switch {
	case version != "2.0":
		invalid(`it must be an object with "jsonrpc": "2.0"`)
	case !methodOK:
		invalid("the method must be a string")
	case !idOK:
		invalid("the id must be a string, a number or null")
	case p.remote == nil && !structured(m.params):
		invalid("the parameters must be an object or an array")
	case m.id == nil:
		p.receiveNotification(method, m.params, m.object)
	case m.key != nil && !validKey(key):
		invalid("an idempotency key must be a string of 1 to " + strconv.Itoa(maxKeyLength) + " characters")
	case m.timeout != nil && strings.IndexByte("-0123456789", m.timeout[0]) < 0:
		invalid("timeoutMs must be a number")
	case method == methodHandshake && b != nil:
		invalid("a handshake cannot be part of a batch")
	case method == methodHandshake && p.dialect == nil:
		p.answerHandshake(id, m.params)
	default:
		c := &inboundCall{Request: Request{Method: method, Params: m.params, IdempotencyKey: key, Peer: p, object: m.object}, id: id, batch: b}
		if err := p.startCall(c, m.timeout); err != nil {
			p.refuse(b, id, err)
		}
	}
}

func (p *Peer) receiveNotification(method string, params json.RawMessage, object []byte) {
	if h := p.handler(method); h != nil {
		p.enqueue(len(object), func() {
			ctx, cancel := context.WithCancel(p.ctx)
			defer cancel()
			if p.dialect != nil {
				ctx = context.WithValue(ctx, inboxTurn{}, p)
			}
			_, _ = invoke(ctx, h, &Request{Method: method, Params: params, Peer: p, object: object}) // there is nobody to tell
		})
	} else if p.remote != nil {
		p.receiveControl(method, params)
	}
}

// refuse answers from the read loop.
func (p *Peer) refuse(b *batch, id json.RawMessage, err error) {
	if b != nil {
		b.add(id, nil, err)
	} else {
		p.out.post(response(id, nil, p.ownError(err)))
	}
}

func (p *Peer) startCall(c *inboundCall, timeout json.RawMessage) error {
	h := p.handler(c.Method)
	if h == nil {
		return Errorf(CodeMethodNotFound, "method %.200q not found", c.Method)
	}
	lane, weight := p.laneOf(&c.Request), p.weigh(c.object)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return p.err
	}
	if p.serving >= p.limits.Calls {
		return retryable(Errorf(CodeLimit, "the limit of %d calls in progress was reached", p.limits.Calls))
	}
	if !p.charge(c, weight) { // a dialect has no timeouts, so nothing below fails
		return p.errHeld("the request")
	}
	ctx := p.ctx
	if c.IdempotencyKey != "" {
		ctx = p.keyedCtx
	}
	if timeout == nil {
		ctx, c.cancel = context.WithCancel(ctx)
	} else {
		ms, _ := strconv.ParseFloat(string(timeout), 64) // out of range gives an infinity
		if ms <= 0 {
			return asError(context.DeadlineExceeded, CodeDeadline)
		}
		ctx, c.cancel = context.WithTimeout(ctx, fromMillis(ms))
	}
	if lane != "" {
		h = p.inLane(lane, h)
	}
	if p.dialect != nil && slices.Contains(p.dialect.Awaited, c.Method) {
		h = p.inInbox(h)
	}
	p.serving++
	p.cancels[string(c.id)] = c
	if c.batch != nil {
		c.batch.expect()
	}
	p.work.Go(func() {
		if c.IdempotencyKey == "" { // or its handler has a goroutine of its own
			growStack(0)
		}
		p.serve(ctx, h, c)
	})
	return nil
}

// growStack has a new goroutine's stack grow by 4 KiB, and more times that, while there is nothing
// on it to move. Otherwise that happens deep in the JSON decoder, at a third of a call's cost.
//
//go:noinline
func growStack(more int) byte {
	var room [4 << 10]byte
	if more > 0 {
		room[more] = growStack(more - 1)
	}
	return room[len(room)-1-more]
}

func (p *Peer) serve(ctx context.Context, h Handler, c *inboundCall) {
	var result json.RawMessage
	var err error
	if c.IdempotencyKey != "" {
		result, err = p.dedup.do(ctx, h, &c.Request)
	} else {
		result, err = invoke(ctx, h, &c.Request)
	}
	c.cancel()
	if weight := p.weigh(result); weight > smallResult {
		p.mu.Lock()
		if !p.charge(c, weight) {
			result, err = nil, p.ownError(p.errHeld("the result"))
		}
		p.mu.Unlock()
	}

	// The call counts against the limit while its response waits for room, but
	// not once the caller may have seen it.
	p.out.waitRoom(p.Done())
	p.mu.Lock()
	p.serving, p.held = p.serving-1, p.held-c.held
	send := p.out.send
	if p.serving > 0 && c.after == nil {
		send = p.out.share
	}
	if p.cancels[string(c.id)] == c {
		delete(p.cancels, string(c.id))
	}
	p.mu.Unlock()

	var msg []byte
	if c.batch != nil {
		c.batch.add(c.id, result, err)
		msg = c.batch.done()
	} else {
		_, limit := p.terms()
		if msg = response(c.id, result, err); len(msg) > limit {
			msg = response(c.id, nil, p.ownError(tooLarge("the response", limit)))
		}
	}
	if msg != nil {
		_ = send(msg) // fails only if the caller is gone
	}
	if c.after != nil {
		c.after()
	}
}

// invoke runs a handler and encodes its result.
func invoke(ctx context.Context, h Handler, req *Request) (result json.RawMessage, err error) {
	method := req.Method
	defer func() {
		if v := recover(); v != nil {
			result, err = nil, Errorf(CodeInternal, "the handler of %s panicked: %v", method, v)
		}
	}()
	v, err := h(ctx, req)
	if err != nil {
		return nil, asError(err, CodeInternal)
	}
	if result, err = marshal(v); err != nil {
		return nil, Errorf(CodeInternal, "encode the result of %s: %w", method, err)
	}
	return result, nil
}

func (p *Peer) receiveCancel(c cancelParams) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if call := p.cancels[string(c.ID)]; call != nil {
		call.cancel()
	}
}
