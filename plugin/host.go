package plugin

// The host, as a worker sees it.

import (
	"context"
	"time"

	"github.com/berth/berth/wire"
)

const hostTimeout = 30 * time.Second

// A Host is a worker's way to its host; see [HostMethod.Call]. It is safe for
// concurrent use.
type Host struct {
	conn     *Conn
	lifetime context.Context
	session  *session
}

// Info returns what the host sent with [Initialize].
func (h *Host) Info() InitializeParams {
	if info := h.session.info.Load(); info != nil {
		return *info
	}
	return InitializeParams{}
}

// Context lasts until the worker stops, and belongs to no invocation. It is for
// work that outlives a handler.
func (h *Host) Context() context.Context { return h.lifetime }

// Call invokes any method of the host, on behalf of the invocation in ctx, and
// decodes its result into result unless that is nil. If ctx has no deadline it
// waits for 30 seconds. Every error is an [*Error].
func (h *Host) Call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return h.conn.call(ctx, method, params, result, echo(ctx))
}

// Notify is [Host.Call] that asks for no answer.
func (h *Host) Notify(ctx context.Context, method string, params any) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return h.conn.notify(ctx, method, params, echo(ctx))
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, hostTimeout)
}

type invocationKey struct{}

// InvocationFrom returns the invocation that a worker's handler is part of, if the
// host's call had one.
func InvocationFrom(ctx context.Context) (Invocation, bool) {
	inv, ok := ctx.Value(invocationKey{}).(Invocation)
	return inv, ok
}

func echo(ctx context.Context) []wire.CallOption {
	if inv, ok := InvocationFrom(ctx); ok {
		return []wire.CallOption{wire.WithMember(memberInvocationID, inv.ID)}
	}
	return nil
}
