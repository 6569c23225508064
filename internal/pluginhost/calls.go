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
	"github.com/berth/berth/internal/paperclip"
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
	ofBoard          bool   // id and runID are the board's
}

// actorOf says who makes a call. company is the one that the call names, if any. A member, a
// run's session and a sandboxed session may name only their own. Any other session is an agent of the default one.
func (h *Service) actorOf(ctx context.Context, company string) (a actor, err error) {
	caller := dispatch.From(ctx).Caller
	a = actor{kind: "user", id: caller.ID, companyID: caller.Company}
	if caller.Actor != nil {
		a.kind, a.id = caller.Actor.Type, caller.Actor.ID
	} else if caller.ID != dispatch.Owner.ID {
		if session, err := h.Sessions.Peek(caller.ID); err == nil && session.ID == caller.ID {
			if a, err = h.actorOfSession(ctx, session); err != nil {
				return a, err
			}
		}
	}
	bound := a.companyID != "" || caller.Sandbox != ""
	own, err := h.Companies.Find(a.companyID)
	if a.companyID = own.ID; err != nil || company == "" || company == own.ID || company == own.Name {
		return a, err
	} else if caller.Sandbox != "" {
		return a, wire.Errorf(api.CodeForbidden, "a sandboxed session acts only for the company %q", own.Name)
	} else if bound {
		return a, wire.Errorf(api.CodeForbidden, "company: the caller acts only for %q", own.Name)
	}
	named, err := h.Companies.Find(company)
	a.companyID = named.ID
	return a, err
}

// actorOfSession is the agent of the session's run, if the board started it, or else the session itself.
func (h *Service) actorOfSession(ctx context.Context, session api.Session) (actor, error) {
	run, found, err := h.Board.RunOf(session.ID)
	if !found {
		return actor{kind: "agent", id: session.ID, runID: uuid.NewSHA1(uuid.Nil, fmt.Append(nil, session.ID, "/", session.Run)).String()}, err
	}
	a := actor{kind: "agent", id: run.AgentID, companyID: run.CompanyID, runID: run.ID, ofBoard: true}
	if run.IssueID != nil {
		var i api.Issue
		if i, err = paperclip.Do(h.adapter.Own(ctx, run.CompanyID), api.IssueShow, api.RowRef{ID: *run.IssueID}); i.ProjectID != nil {
			a.projectID = *i.ProjectID
		}
	}
	return a, err
}

// ids returns the actor's ids as the protocol has them, where those of the other kind are null.
func (a actor) ids() (user, agent, run *string) {
	if a.kind == "agent" {
		if a.runID == "" { // an outside agent has none
			return nil, &a.id, nil
		}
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
