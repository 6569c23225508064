package sandbox

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

// admit lists all that a sandboxed session may call. Every other method is closed to it.
func (s *Service) admit(t *dispatch.Table) {
	// Its mail, which the mail service holds to its grant.
	dispatch.Admit(t, api.MailSend, nil)
	dispatch.Admit(t, api.MailReply, nil)
	dispatch.Admit(t, api.MailInbox, nil)
	dispatch.Admit(t, api.MailAck, nil)
	dispatch.Admit(t, api.MailAwait, nil)
	dispatch.Admit(t, api.MailShow, nil)
	dispatch.Admit(t, api.MailList, nil)
	dispatch.Admit(t, api.MailControl, nil)
	dispatch.Admit(t, api.MailDirectory, nil)
	dispatch.Admit(t, api.MailCreate, nil)

	// Its own agent. A bridge submits the lines of its input as prompts, and waits for their end.
	dispatch.Admit(t, api.AgentFetch, nil)
	dispatch.Admit(t, api.AgentReport, nil)
	dispatch.Admit(t, api.AgentHook, nil)
	dispatch.Admit(t, api.AgentHookDone, nil)
	dispatch.Admit(t, api.AgentPrompt, onlyItself[api.PromptParams, api.Prompt](func(p api.PromptParams) string { return p.Session }))
	dispatch.Admit(t, api.AgentWait, onlyItself[api.AgentWaitParams, api.Turn](func(p api.AgentWaitParams) string { return p.Session }))

	// The plugins' tools, which the plugin host holds to its grant.
	dispatch.Admit(t, api.PluginTools, nil)
	dispatch.Admit(t, api.PluginCallTool, nil)

	// Those that it may write to.
	dispatch.Admit(t, api.SessionList, func(ctx context.Context, p api.ListParams, _ dispatch.Handler[api.ListParams, []api.Session]) ([]api.Session, error) {
		return s.Visible(ctx, p)
	})
	dispatch.Admit(t, api.SessionShow, func(ctx context.Context, p api.Target, _ dispatch.Handler[api.Target, api.Session]) (api.Session, error) {
		return s.Reachable(ctx, p.Session)
	})
	dispatch.Admit(t, api.AgentHistory, func(ctx context.Context, p api.HistoryParams, history dispatch.Handler[api.HistoryParams, api.History]) (api.History, error) {
		session, err := s.Reachable(ctx, p.Session)
		if p.Session = session.ID; err != nil {
			return api.History{}, err
		}
		return history(ctx, p)
	})
}

// onlyItself lets a call through if the session that it names is the caller's id.
func onlyItself[P, R any](session func(P) string) dispatch.Guard[P, R] {
	return func(ctx context.Context, p P, handle dispatch.Handler[P, R]) (none R, err error) {
		if session(p) != dispatch.From(ctx).Caller.ID {
			return none, wire.Errorf(api.CodeForbidden, "a sandboxed session can neither prompt nor wait for another; send it a request with berth ask")
		}
		return handle(ctx, p)
	}
}
