package plugin

// The framing, for either end.

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/berth/berth/wire"
)

const (
	memberInvocation   = "paperclipInvocation"
	memberInvocationID = "paperclipInvocationId"

	defaultMaxLine = 128 << 20
	defaultMaxHeld = 256 << 20
)

// An Invocation ties a host's call to a company. The worker repeats the ID on all
// that it sends on behalf of that call.
type Invocation struct {
	ID          string          `json:"id"`
	Scope       InvocationScope `json:"scope"`
	Traceparent string          `json:"traceparent,omitempty"`
}

// An InvocationScope is what an invocation may reach.
type InvocationScope struct {
	CompanyID string `json:"companyId"`
}

// A Request is a call or a notification from a worker.
type Request struct {
	Method       string
	Params       json.RawMessage // nil if absent or null
	Notification bool

	// InvocationID is the worker's claim, unchecked, or "" if it made none. One
	// that is not a string is given as its JSON text.
	InvocationID string
}

// Decode unmarshals the parameters, if there are any. It fails with [CodeInvalidParams].
func (r *Request) Decode(params any) error { return decodeParams(r.Method, r.Params, params) }

func decodeParams(method string, raw json.RawMessage, params any) error {
	if raw == nil {
		return nil
	}
	if err := json.Unmarshal(raw, params); err != nil {
		return Errorf(CodeInvalidParams, "the parameters of %s: %w", method, err)
	}
	return nil
}

// ConnOptions configure a [Conn].
type ConnOptions struct {
	// Handler serves the other side. Each call has a goroutine of its own, whereas
	// notifications take turns, in order. ctx ends with the connection, and when
	// the handler returns. An error that wraps no [Error] is sent as [CodeInternal],
	// or as [CodeTimeout] if it is a context's deadline. If Handler is nil, no
	// method is found.
	Handler func(ctx context.Context, req *Request) (any, error)

	// Noise is given each line that is not a JSON-RPC message; of one that is too
	// long, the first KiB. Such lines get no answer. Nothing is read while it runs.
	Noise func(line []byte)

	// MaxLine is the most bytes in a message, either way; 128 MiB if zero. A longer
	// one fails its call, and the connection carries on.
	MaxLine int

	// MaxCalls is the most calls that are served at once; 1,024 if zero. Further
	// ones are refused.
	MaxCalls int

	// MaxHeld is the most memory, in bytes, for the calls that are being served;
	// 256 MiB if zero. See [wire.Dialect] for what counts.
	MaxHeld int
}

// A Conn is a host's connection to a worker. It is safe for concurrent use.
//
// What a worker can make it hold is bounded. Reading pauses while 16 MiB of
// notifications wait for the handler, and sending pauses while the worker does
// not read.
type Conn struct{ peer *wire.Peer }

// NewConn takes over stream and starts reading from it. Closing stream must
// interrupt its Read and Write.
func NewConn(stream io.ReadWriteCloser, opts ConnOptions) *Conn {
	var handler wire.Handler
	if opts.Handler != nil {
		handler = func(ctx context.Context, r *wire.Request) (any, error) {
			req := &Request{Method: r.Method, Params: r.Params, Notification: r.Member("id") == nil}
			if id := r.Member(memberInvocationID); id != nil && json.Unmarshal(id, &req.InvocationID) != nil {
				req.InvocationID = string(id)
			}
			result, err := opts.Handler(ctx, req)
			if err != nil {
				return nil, toWire(err, CodeInternal)
			}
			return result, nil
		}
	}
	limits := wire.Limits{Message: opts.MaxLine, Calls: opts.MaxCalls}
	// The JavaScript SDK answers a call without waiting for these, which it made meanwhile.
	awaited := []string{EventsSubscribe.Name, SpanRecord.Name}
	return newConn(stream, handler, limits, &wire.Dialect{
		Noise: opts.Noise, Ordered: true, Awaited: awaited, MaxHeld: cmp.Or(max(opts.MaxHeld, 0), defaultMaxHeld),
	})
}

func newConn(stream io.ReadWriteCloser, handler wire.Handler, limits wire.Limits, dialect *wire.Dialect) *Conn {
	limits.Message = cmp.Or(max(limits.Message, 0), defaultMaxLine)
	return &Conn{wire.NewPeer(stream, &wire.Options{Handler: handler, Limits: limits, Dialect: dialect})}
}

// Call invokes a method, as part of inv unless that is nil, and decodes its result
// into result unless that is nil. Every error is an [*Error].
//
// It returns after the notifications, subscriptions and spans that preceded the
// answer have been handled, or as soon as ctx ends; the protocol cannot tell the
// worker to stop. The handler of a notification must make its calls with the
// context it was given.
func (c *Conn) Call(ctx context.Context, inv *Invocation, method string, params, result any) error {
	return c.call(ctx, method, params, result, inv.members())
}

// Notify invokes a method and asks for no answer. It blocks only while the worker
// is far behind in reading.
func (c *Conn) Notify(ctx context.Context, inv *Invocation, method string, params any) error {
	return c.notify(ctx, method, params, inv.members())
}

func (inv *Invocation) members() []wire.CallOption {
	if inv == nil {
		return nil
	}
	return []wire.CallOption{wire.WithMember(memberInvocation, inv)}
}

func (c *Conn) call(ctx context.Context, method string, params, result any, members []wire.CallOption) error {
	return fromWire(method, c.peer.Call(ctx, method, orEmpty(params), result, members...))
}

func (c *Conn) notify(ctx context.Context, method string, params any, members []wire.CallOption) error {
	return fromWire(method, c.peer.NotifyContext(ctx, method, orEmpty(params), members...))
}

// orEmpty supplies parameters, which every message of this protocol has.
func orEmpty(params any) any {
	if params == nil {
		return struct{}{}
	}
	return params
}

// Done is closed when the connection has ended. After EOF calls fail at once, but
// handlers first get up to a second to finish.
func (c *Conn) Done() <-chan struct{} { return c.peer.Done() }

// Err is nil until the connection has ended, and then says why.
func (c *Conn) Err() error { return fromWire("", c.peer.Err()) }

// Close fails all calls, ends the handlers' contexts and closes the stream, in
// bounded time. What was already sent gets a second to leave. It returns nil.
func (c *Conn) Close() error { return c.peer.Close() }

// Wait blocks until the connection has ended and its handlers have returned.
func (c *Conn) Wait() { c.peer.Wait() }
