package dispatch

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Router serves the requests that are for another machine, and answers for who may make them.
type Router func(context.Context, Caller, *wire.Request) (result any, routed bool, err error)

// Route shows r each request that comes to [Table.Serve], before its handler.
func (t *Table) Route(r Router) { t.router = r }

// Serve answers one request from caller.
func (t *Table) Serve(ctx context.Context, caller Caller, req *wire.Request) (_ any, err error) {
	t.calls.Add(1)
	defer func() {
		if err != nil {
			t.failures.Add(1)
		}
		if caller.Member != nil && wire.CodeOf(err) == api.CodeForbidden {
			caller.Member.Refused(req.Method, err)
		}
	}()
	if _, open := t.admitted[req.Method]; caller.Sandbox != "" && !open && t.handlers[req.Method] != nil {
		return nil, wire.Errorf(api.CodeForbidden, "a sandboxed session has only mail and its own status, so it cannot call %s; ask the owner with berth send owner", req.Method)
	}
	if t.router != nil {
		if result, routed, err := t.router(ctx, caller, req); routed {
			return result, err
		}
	}
	return t.Delegate(ctx, caller, req)
}

// Delegate is Serve for a request that a handler makes up on its caller's
// behalf, and so answers for. The method need not have been admitted.
func (t *Table) Delegate(ctx context.Context, caller Caller, req *wire.Request) (any, error) {
	handle := t.handlers[req.Method]
	if handle == nil {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "there is no method %.80q; berth call --list names them all", req.Method)
	}
	result, err := handle(ctx, caller, req)
	return result, explainFull(err)
}
