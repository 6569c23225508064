package tenancy

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

// Sessions finds a session by its name, its id or a prefix of that.
type Sessions interface {
	Show(context.Context, api.Target) (api.Session, error)
}

// Board says what belongs to which company.
type Board interface {
	CompanyOfSession(id string) (string, error)
	CompanyFor(caller dispatch.Caller, named string) (string, error)
}

type fence struct {
	table    *dispatch.Table
	sessions Sessions
	board    Board
}

// Share opens the methods to members.
func Share(t *dispatch.Table, sessions Sessions, board Board) {
	f := fence{t, sessions, board}
	dispatch.Share(t, api.CompanyList, api.PermObserve, nil)
	dispatch.Share(t, api.RunOutput, api.PermObserve, nil)
	dispatch.Share(t, api.EventsList, api.PermObserve, f.listEvents)
	dispatch.Share(t, api.EventsRecent, api.PermObserve, f.recentEvents)

	// Watching the company's sessions.
	dispatch.Share(t, api.SessionList, api.PermObserve, f.listSessions)
	dispatch.Share(t, api.SessionPreviews, api.PermObserve, f.previews)
	dispatch.Share(t, api.SessionAttach, api.PermObserve, f.attach)
	dispatch.Share(t, api.WorktreeDiff, api.PermObserve, f.diff)
	onSession(f, api.SessionShow)
	onSession(f, api.SessionProcesses)
	onSession(f, api.SessionWait)
	onSession(f, api.SessionScreen)
	onSession(f, api.SessionLogs)
	onSession(f, api.SessionRead)
	onSession(f, api.SessionOffsets)
	onSession(f, api.SessionExpect)
	onSession(f, api.AgentWait)
	onSession(f, api.AgentHistory)

	// Driving them.
	onSession(f, api.SessionType)
	onSession(f, api.SessionKeys)
	onSession(f, api.SessionResize)
	onSession(f, api.SessionView)
	onSession(f, api.SessionDetach)
	onSession(f, api.SessionSignal)
	onSession(f, api.SessionStop)
	onSession(f, api.AgentPrompt)
	onSession(f, api.AgentAnswer)

	// The plugins that are enabled for the company.
	dispatch.Share(t, api.PluginPages, api.PermObserve, pages)
	dispatch.Share(t, api.PluginRequest, api.PermObserve, request)
	inCompany(f, api.PluginData, api.PermObserve, func(p *api.PluginDataParams) *string { return &p.Company })
	inCompany(f, api.PluginStream, api.PermObserve, func(p *api.PluginStreamParams) *string { return &p.Company })
	inCompany(f, api.PluginAction, api.PermWork, func(p *api.PluginCallParams) *string { return &p.Company })
	inCompany(f, api.PluginTools, api.PermManage, func(p *api.PluginToolsParams) *string { return &p.Company })
	inCompany(f, api.PluginCallTool, api.PermManage, func(p *api.PluginToolParams) *string { return &p.Company })
}

func callerOf(ctx context.Context) dispatch.Caller { return dispatch.From(ctx).Caller }

func forbidden(format string, args ...any) error {
	return wire.Errorf(api.CodeForbidden, format, args...)
}

// inCompany shares a method whose parameters name a company, which is by default the member's.
func inCompany[P, R any](f fence, m api.Method[P, R], need api.Permission, company func(*P) *string) {
	dispatch.Share(f.table, m, need, func(ctx context.Context, p P, handle dispatch.Handler[P, R]) (none R, err error) {
		named := company(&p)
		if *named, err = f.board.CompanyFor(callerOf(ctx), *named); err != nil {
			return none, err
		}
		return handle(ctx, p)
	})
}

func pages(ctx context.Context, p api.Empty, list dispatch.Handler[api.Empty, []api.PluginUI]) ([]api.PluginUI, error) {
	all, err := list(ctx, p)
	for i := range all {
		all[i].Companies = slices.DeleteFunc(all[i].Companies, func(c api.Company) bool { return c.ID != callerOf(ctx).Company })
	}
	return slices.DeleteFunc(all, func(ui api.PluginUI) bool { return len(ui.Companies) == 0 }), err
}

// request leaves the company to the plugin host, since each route has its own place for it.
func request(ctx context.Context, p api.PluginRequestParams, handle dispatch.Handler[api.PluginRequestParams, api.PluginResponse]) (api.PluginResponse, error) {
	if p.Method != "GET" && !callerOf(ctx).May(api.PermWork) {
		return api.PluginResponse{}, forbidden("method: a viewer can only GET a plugin's routes")
	}
	return handle(ctx, p)
}
