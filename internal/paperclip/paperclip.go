package paperclip

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// An Adapter joins plugins to one home's board.
type Adapter struct {
	Table *dispatch.Table
	Work  *board.Board
}

// A Board is one company's, as one plugin reaches it during one call.
type Board struct {
	*Adapter
	ctx     context.Context
	Company string
	Actor   api.Actor
	Worker  Worker // which only the table of methods needs
}

// Board returns a company's board for a plugin, which acts in its own name.
func (a *Adapter) Board(ctx context.Context, company, pluginID string) Board {
	return Board{Adapter: a, ctx: ctx, Company: company, Actor: api.Actor{Type: api.ActorPlugin, ID: pluginID}}
}

// Own returns a company's board for what the host reads on its own account.
func (a *Adapter) Own(ctx context.Context, company string) Board {
	return a.Board(ctx, company, "berth")
}

// Do calls a method of the board. Its error has the protocol's code, and wraps berth's.
func Do[P, R any](b Board, m api.Method[P, R], params P) (R, error) { return do(b, m, params) }

// do takes any parameters that encode as a P.
func do[P, R any](b Board, m api.Method[P, R], params any) (R, error) {
	caller := dispatch.Caller{
		ID: "plugin:" + b.Actor.ID, Company: b.Company, Actor: &b.Actor,
		May: func(p api.Permission) bool { return p != api.PermAdmin && p != api.PermControl },
	}
	answer, err := b.Table.Delegate(b.ctx, caller, &wire.Request{Method: m.Name, Params: plugin.JSON(params)})
	result, _ := answer.(R) // only a replayed operation has another type, and these have no id
	return result, translate(err)
}

// translate gives an error of berth's the protocol's nearest code, and its own as data.
func translate(err error) error {
	e, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	out := plugin.Errorf(plugin.CodeInternal, "%w", err)
	if rest, ok := strings.CutPrefix(out.Message, "conversationId:"); ok {
		out.Message = "sessionId:" + rest
	}
	switch out.Data = plugin.JSON(plugin.Object{"code": e.Code}); e.Code {
	case wire.CodeInvalidArgument, wire.CodeLimit, api.CodeNotFound, api.CodeAmbiguous, api.CodeNameTaken:
		out.Code = plugin.CodeInvalidParams
	case api.CodeConflict:
		out.Code = plugin.CodeInvalidRequest
	case api.CodeForbidden:
		out.Code = plugin.CodeCapabilityDenied
	}
	return out
}

func invalid(format string, args ...any) error {
	return translate(wire.Errorf(wire.CodeInvalidArgument, format, args...))
}

// recast returns a T with those fields of v that it has, by their JSON names.
func recast[T any](v any) (out T) {
	_ = json.Unmarshal(plugin.JSON(v), &out) // fields of one name have one type
	return out
}
