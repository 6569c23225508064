package tenancy

// A member's part of the event log.

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
)

func (f fence) listEvents(ctx context.Context, p api.EventsParams, list dispatch.Handler[api.EventsParams, api.EventPage]) (api.EventPage, error) {
	for {
		page, err := list(ctx, p)
		exhausted := len(page.Events) == 0
		if page.Events = f.visible(ctx, page.Events); err != nil || exhausted || len(page.Events) > 0 {
			return page, err
		}
		p.After = page.Cursor
	}
}

// recentEvents looks through one full page.
func (f fence) recentEvents(ctx context.Context, p api.RecentParams, recent dispatch.Handler[api.RecentParams, api.EventPage]) (api.EventPage, error) {
	limit := p.Limit
	if limit > 0 {
		p.Limit = api.MaxEventPage
	}
	page, err := recent(ctx, p)
	own := f.visible(ctx, page.Events)
	page.Events = own[max(0, len(own)-limit):]
	return page, err
}

func (f fence) visible(ctx context.Context, events []api.Event) []api.Event {
	own := []api.Event{}
	for _, e := range events {
		switch e.Type {
		case "plugin.installed", "plugin.changed", "plugin.status", "plugin.removed":
			e.Data = json.RawMessage("{}") // which is enough to have plugin.pages read again
			own = append(own, e)
		default:
			if f.sees(ctx, e) {
				own = append(own, e)
			}
		}
	}
	return own
}

func (f fence) sees(ctx context.Context, e api.Event) bool {
	caller := callerOf(ctx)
	family, _, _ := strings.Cut(e.Type, ".")
	switch {
	case e.SessionID != "":
		return (family == "session" || family == "process" || family == "agent" || family == "worktree") && f.owns(ctx, e.SessionID)
	case family == "plugin",
		family == "invite" && f.table.Permit(caller, api.InviteList.Spec) != nil,
		family == "audit" && f.table.Permit(caller, api.AuditList.Spec) != nil:
		return false
	}
	var of struct{ CompanyID string }
	return json.Unmarshal(e.Data, &of) == nil && of.CompanyID == caller.Company
}
