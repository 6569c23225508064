package pluginhost

// A plugin's data and actions, and what all calls on somebody's behalf share.

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func (h *Service) bindCalls(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginData, h.data)
	dispatch.Bind(t, api.PluginAction, h.action)
	dispatch.Bind(t, api.PluginRequest, h.request)
}

// An actor is a caller, as plugins are told of it.
type actor struct {
	kind             string // user or agent
	id               string
	companyID        string // the one that it acts for
	runID, projectID string // an agent's, if it has them
}

// actorOf says who makes a call. A session is an agent of the default company. company
// is the one that the call names, if any; a sandboxed session may name only its own.
func (h *Service) actorOf(ctx context.Context, company string) (actor, error) {
	caller := dispatch.From(ctx).Caller
	own, err := h.Companies.Find("")
	if err != nil {
		return actor{}, err
	}
	a := actor{kind: "user", id: caller.ID, companyID: own.ID}
	if caller.ID != dispatch.Owner.ID {
		if session, err := h.Sessions.Peek(caller.ID); err == nil && session.ID == caller.ID {
			a.kind, a.runID = "agent", uuid.NewSHA1(uuid.Nil, fmt.Append(nil, session.ID, "/", session.Run)).String()
		}
	}
	if company == "" || company == own.ID || company == own.Name {
		return a, nil
	} else if caller.Sandbox != "" {
		return a, wire.Errorf(api.CodeForbidden, "a sandboxed session acts only for the company %q", own.Name)
	}
	named, err := h.Companies.Find(company)
	a.companyID = named.ID
	return a, err
}

// ids returns the actor's ids as the protocol has them, where those of the other kind are null.
func (a actor) ids() (user, agent, run *string) {
	if a.kind == "agent" {
		return nil, &a.id, &a.runID
	}
	return &a.id, nil, nil
}

// idOf returns the id of the plugin that has ref as its UUID, which is how a worker knows itself, or else ref.
func (h *Service) idOf(ref string) string {
	if _, err := h.find(ref); err != nil {
		for _, s := range h.slots() {
			if r := s.Record(); r.UUID == ref {
				return r.ID
			}
		}
	}
	return ref
}

// invokeOnce is Invoke for a call that may change something. If its answer is lost, a retry
// of the operation does not reach the worker again. Errors are berth's.
func invokeOnce[P, R any](ctx context.Context, h *Service, w *Worker, company string, m plugin.WorkerMethod[P, R], params P) (result R, err error) {
	op, id := dispatch.From(ctx).Op, w.Record().ID
	if op.Intent(new(bool)) {
		return result, wire.Errorf(api.CodeOutcomeUnknown, "this call reached %s before, and its answer was lost; see what it did before you repeat it", id)
	} else if op != nil {
		if err := h.DB.Write(func(tx *store.Tx) error { return op.Begin(tx, true) }); err != nil {
			return result, err
		}
	}
	result, err = Invoke(ctx, w, company, m, params, callTimeout)
	if answered := ctx.Err() == nil && w.alive() && plugin.CodeOf(err) != plugin.CodeTimeout; answered && err != nil && op != nil {
		if err := h.DB.Write(op.Abandon); err != nil {
			slog.Warn("cannot free a failed operation's id", "error", err)
		}
	}
	return result, explain(id, err)
}

func (h *Service) data(ctx context.Context, p api.PluginDataParams) (json.RawMessage, error) {
	id := h.idOf(p.Plugin)
	ctx, w, company, done, err := h.reach(ctx, id, p.Company, "")
	if err != nil {
		return nil, err
	}
	defer done()
	result, err := Invoke(ctx, w, company, plugin.GetData, plugin.GetDataParams{
		Key: p.Key, CompanyID: company, Params: withCompany(p.Params, company), RenderEnvironment: (*plugin.RenderEnvironment)(p.RenderEnvironment),
	}, callTimeout)
	return result, explain(id, err)
}

func (h *Service) action(ctx context.Context, p api.PluginCallParams) (json.RawMessage, error) {
	a, err := h.actorOf(ctx, p.Company)
	if err != nil {
		return nil, err
	}
	ctx, w, company, done, err := h.reach(ctx, h.idOf(p.Plugin), a.companyID, "")
	if err != nil {
		return nil, err
	}
	defer done()
	who := &plugin.ActionActor{Type: a.kind, CompanyID: &company}
	who.UserID, who.AgentID, who.RunID = a.ids()
	return invokeOnce(ctx, h, w, company, plugin.PerformAction, plugin.PerformActionParams{
		Key: p.Key, CompanyID: company, Params: withCompany(p.Params, company), ActorContext: who,
		RenderEnvironment: (*plugin.RenderEnvironment)(p.RenderEnvironment),
	})
}

// withCompany adds the company to a handler's parameters, which old SDKs do not do themselves.
func withCompany(params map[string]any, company string) plugin.Object {
	all := plugin.Object{}
	maps.Copy(all, params)
	all["companyId"] = company
	return all
}
