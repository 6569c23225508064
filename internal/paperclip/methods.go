package paperclip

// The table of methods, and the few ways in which one becomes a method of the board.

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// maxRows is the most in one list.
const maxRows = 10_000

// A Worker is the plugin that calls.
type Worker struct {
	Companies []string
	Has       func(capability string) bool
	// Follow has what a conversation's run says sent to the worker.
	Follow func(run api.Run)
}

// A Method is one of the protocol's.
type Method struct {
	Name, Capability string
	Serve            func(Board, *plugin.Request) (any, error)
}

// Methods returns all those of the board, except the ones for managed resources.
func Methods() []Method {
	return slices.Concat(companyMethods(), issueMethods(), threadMethods(), agentMethods(), accessMethods())
}

// custom serves m with handle, whose board has the actor that the parameters name.
func custom[P, R any](m plugin.HostMethod[P, R], handle func(Board, P) (any, error)) Method {
	return Method{m.Name, m.Capability, func(b Board, req *plugin.Request) (any, error) {
		var p P
		if err := req.Decode(&p); err != nil {
			return nil, err
		}
		return handle(b.acting(p), p)
	}}
}

func (b Board) acting(params any) Board {
	who := recast[struct {
		plugin.Acting
		AuthorAgentID, GrantedByUserID string
	}](params)
	b.Actor.AgentID, b.Actor.UserID, b.Actor.RunID = cmp.Or(who.ActorAgentID, who.AuthorAgentID), cmp.Or(who.ActorUserID, who.GrantedByUserID), who.ActorRunID
	return b
}

// fields returns the parameters as the board takes them: without the company and the
// actor, which are the caller's, and with the one that is named id, if any, as id.
func fields(params any, id string) object {
	o := recast[object](params)
	if id != "" {
		o["id"] = o[id]
	}
	for _, name := range []string{id, "companyId", "actorAgentId", "actorUserId", "actorRunId", "authorAgentId", "grantedByUserId"} {
		delete(o, name)
	}
	return o
}

// shaped makes one call, and shapes its result.
func shaped[Q, S any](b Board, to api.Method[Q, S], params any, shape shaper[S]) (any, error) {
	row, err := do(b, to, params)
	if err != nil {
		return nil, err
	}
	return shape(b, row)
}

// relay serves m with a method that takes the same parameters. See fields for id.
func relay[P, R, Q, S any](m plugin.HostMethod[P, R], to api.Method[Q, S], id string, shape shaper[S]) Method {
	return custom(m, func(b Board, p P) (any, error) { return shaped(b, to, fields(p, id), shape) })
}

// lookup is relay for a method that gives null where there is no such row.
func lookup[P, R, Q, S any](m plugin.HostMethod[P, *R], to api.Method[Q, S], id string, shape shaper[S]) Method {
	return custom(m, func(b Board, p P) (any, error) { return orNull(shaped(b, to, fields(p, id), shape)) })
}

func orNull(result any, err error) (any, error) {
	if wire.CodeOf(err) == api.CodeNotFound {
		return nil, nil
	}
	return result, err
}

// listing is relay for a list.
func listing[P, R, Q, S any](m plugin.HostMethod[P, plugin.List[R]], to api.Method[Q, []S], shape shaper[S]) Method {
	return custom(m, func(b Board, p P) (any, error) { return gather(b, to, fields(p, ""), shape) })
}

// gather joins as many of the board's pages as the filter's limit asks for, or all.
func gather[Q, S any](b Board, to api.Method[Q, []S], filter object, shape shaper[S]) ([]object, error) {
	want := recast[plugin.Page](filter)
	if want.Limit < 0 || want.Limit > maxRows {
		return nil, invalid("limit: it goes from 0 to %d, not %d", maxRows, want.Limit)
	}
	var rows []S
	for {
		size := min(api.MaxBoardPage, cmp.Or(want.Limit, maxRows+1)-len(rows))
		filter["limit"], filter["offset"] = size, want.Offset+len(rows)
		page, err := do(b, to, filter)
		switch rows = append(rows, page...); {
		case err != nil:
			return nil, err
		case len(rows) > maxRows:
			return nil, invalid("limit: there are more than %d rows; ask for a part with limit and offset", maxRows)
		case len(page) < size, len(rows) == want.Limit:
			return each(b, rows, shape)
		}
	}
}

// whole is listing for a list that the board does not divide into pages.
func whole[P, R, Q, S any](m plugin.HostMethod[P, plugin.List[R]], to api.Method[Q, []S], shape shaper[S]) Method {
	return custom(m, func(b Board, p P) (any, error) {
		rows, err := do(b, to, fields(p, ""))
		if err != nil {
			return nil, err
		}
		return each(b, rows, shape)
	})
}
