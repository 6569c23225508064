package dispatch

import (
	"context"

	"github.com/berth/berth/api"
)

// Confined returns the caller for a session in a sandbox. Whatever a method's
// permission, it reaches only those that were given to [Admit].
func Confined(session, sandbox string) Caller {
	return Caller{ID: session, Sandbox: sandbox, May: Owner.May}
}

// A Handler implements a method.
type Handler[P, R any] = func(context.Context, P) (R, error)

// A Guard serves a confined caller, or a member, in place of a method's handler, which it may call.
type Guard[P, R any] func(ctx context.Context, p P, handle Handler[P, R]) (R, error)

// Admit opens m to confined callers: through guard, or if that is nil, as it is.
func Admit[P, R any](t *Table, m api.Method[P, R], guard Guard[P, R]) { t.admitted[m.Name] = guard }
