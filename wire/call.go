package wire

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxKeyLength = 128

// A CallOption adjusts one call.
type CallOption func(*callOptions)

type callOptions struct {
	key     string
	members []member
}

// WithIdempotencyKey makes a call safe to repeat; see [Dedup]. A key has at most
// 128 characters, and the empty key is none. A call with a key is refused
// before a handshake, since a plain peer might run it twice.
func WithIdempotencyKey(key string) CallOption {
	return func(o *callOptions) { o.key = key }
}

type outcome struct {
	result  json.RawMessage
	err     error
	barrier <-chan struct{} // if set, the caller waits for it
}

type pendingCall struct {
	reply chan outcome
	check func(outcome) error // if set, the read loop has it decide the error
}

type cancelParams struct {
	ID json.RawMessage `json:"id"`
}

// Call invokes a method and decodes its result into result, unless that is nil.
// Before a handshake, params must be nil or encode as an object or an array.
//
// Call returns as soon as ctx ends. After a handshake the handler's context
// then ends too. Every error is an [*Error].
func (p *Peer) Call(ctx context.Context, method string, params, result any, opts ...CallOption) error {
	remote, _ := p.terms()
	m, err := newRequest(method, params, remote)
	if err != nil {
		return err
	}
	var o callOptions
	for _, opt := range opts {
		opt(&o)
	}
	if err := m.addMembers(o.members); err != nil {
		return err
	}
	if o.key != "" {
		if remote == nil {
			return needsHandshake("an idempotency key")
		}
		if !validKey(o.key) {
			return Errorf(CodeInvalidArgument, "an idempotency key must be 1 to %d characters of UTF-8", maxKeyLength)
		}
		m.key = appendString(nil, o.key)
	}
	raw, err := p.roundTrip(ctx, &m, nil)
	if err != nil || result == nil {
		return err
	}
	if dst, ok := result.(*json.RawMessage); ok && dst != nil {
		*dst = raw
	} else if err := json.Unmarshal(raw, result); err != nil {
		return Errorf(CodeInternal, "decode the result of %s: %w", method, err)
	}
	return nil
}

// Notify invokes a method and asks for no answer. The other side handles
// notifications one at a time, in order. Notify blocks only while that side is
// far behind in reading, and until the peer ends at the latest.
func (p *Peer) Notify(method string, params any) error {
	return p.NotifyContext(context.Background(), method, params)
}

// NotifyContext is [Peer.Notify] that gives up, having sent nothing, when ctx
// ends. A notification cannot have an idempotency key.
func (p *Peer) NotifyContext(ctx context.Context, method string, params any, opts ...CallOption) error {
	remote, limit := p.terms()
	m, err := newRequest(method, params, remote)
	if err != nil {
		return err
	}
	var o callOptions
	for _, opt := range opts {
		opt(&o)
	}
	if o.key != "" {
		return Errorf(CodeInvalidArgument, "a notification cannot have an idempotency key")
	}
	if err := m.addMembers(o.members); err != nil {
		return err
	}
	msg := m.encode()
	if len(msg) > limit {
		return tooLarge("the notification", limit)
	}
	p.out.waitRoom(ctx.Done()) // the end of the peer wakes it too
	if err := ctx.Err(); err != nil {
		return asError(err, CodeCanceled)
	}
	return p.out.send(msg)
}

func newRequest(method string, params any, remote *Hello) (message, error) {
	if err := checkMethod(method); err != nil {
		return message{}, err
	}
	raw, err := marshal(params)
	if err != nil {
		return message{}, Errorf(CodeInvalidArgument, "encode the parameters of %s: %w", method, err)
	}
	if raw = unlessNull(raw); remote == nil && !structured(raw) {
		return message{}, Errorf(CodeInvalidArgument, "the parameters of %s must be an object or an array in plain JSON-RPC", method)
	}
	return message{method: appendString(make([]byte, 0, len(method)+2), method), params: raw}, nil
}

func checkMethod(method string) error {
	if strings.HasPrefix(method, reservedPrefix) {
		return Errorf(CodeInvalidArgument, "method %q: names that start with %q are reserved", method, reservedPrefix)
	}
	return nil
}

func validKey(key string) bool {
	return key != "" && utf8.ValidString(key) && utf8.RuneCountInString(key) <= maxKeyLength
}

// roundTrip gives m an id and a timeout, sends it and waits for the response.
func (p *Peer) roundTrip(ctx context.Context, m *message, check func(outcome) error) (json.RawMessage, error) {
	p.out.waitRoom(ctx.Done())
	if err := ctx.Err(); err != nil {
		return nil, asError(err, CodeCanceled)
	}
	call := pendingCall{make(chan outcome, 1), check}
	id, err := p.addCall(call)
	if err != nil {
		return nil, err
	}
	remote, limit := p.terms()
	m.id = strconv.AppendUint(nil, id, 10)
	if deadline, ok := ctx.Deadline(); ok && remote != nil {
		m.timeout = strconv.AppendInt(nil, toMillis(time.Until(deadline)), 10)
	}
	if msg := m.encode(); len(msg) > limit {
		err = tooLarge("the request", limit)
	} else {
		err = p.out.share(msg)
	}
	if err != nil {
		p.takeCall(id)
		return nil, err
	}

	select {
	case o := <-call.reply:
		return p.awaitBarrier(ctx, o)
	case <-ctx.Done():
	}
	e := asError(ctx.Err(), CodeCanceled)
	// At a deadline the other side has its own timer, which tells the handler why.
	if _, waiting := p.takeCall(id); waiting && remote != nil && (e.Code != CodeDeadline || m.timeout == nil) {
		p.out.post(notification(methodCancel, mustMarshal(cancelParams{m.id})))
	}
	return nil, e
}

func (p *Peer) addCall(call pendingCall) (uint64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.callErr != nil {
		return 0, p.callErr
	}
	p.lastCall++
	p.calls[p.lastCall] = call
	return p.lastCall, nil
}

func (p *Peer) takeCall(id uint64) (pendingCall, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	call, ok := p.calls[id]
	delete(p.calls, id)
	return call, ok
}

// failCalls fails all calls, present and future. The caller holds mu.
func (p *Peer) failCalls(err error) {
	p.callErr = err
	for _, call := range p.calls {
		call.reply <- outcome{err: err}
	}
	clear(p.calls)
}

// receiveResponse drops a response that nobody is waiting for.
func (p *Peer) receiveResponse(rawID json.RawMessage, o outcome) {
	id, _ := strconv.ParseUint(string(rawID), 10, 64) // no call has the id 0
	call, ok := p.takeCall(id)
	if !ok {
		return
	}
	if call.check != nil {
		o.err = call.check(o)
	}
	o.barrier = p.barrier()
	call.reply <- o
}
