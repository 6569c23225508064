package pluginhost

// Which of the log's events plugins can get, and in what shape.

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/plugin"
)

// companyEvents are Paperclip's. In the log, each has an [api.CompanyEvent] as its data.
var companyEvents = strings.Fields(`
	activity.logged cost_event.created budget.incident.opened budget.incident.resolved
	company.created company.updated goal.created goal.updated approval.created approval.decided
	project.created project.updated project.workspace_created project.workspace_updated project.workspace_deleted
	issue.created issue.updated issue.checked_out issue.released issue.assignment_wakeup_requested issue.relations.updated
	issue.comment.created issue.document.created issue.document.updated issue.document.deleted
	agent.created agent.updated agent.status_changed agent.error_cleared
	agent.run.started agent.run.finished agent.run.failed agent.run.cancelled`)

// ownEvents are berth's, with the fields that a plugin sees: no command line, path or
// text is among them. They belong to the default company, or to that of their session's run.
var ownEvents = map[string]struct{ name, entityType, fields string }{
	api.EventSessionStarted: {entityType: "session", fields: sessionFields},
	api.EventSessionEnded:   {entityType: "session", fields: sessionFields},
	api.EventSessionLost:    {entityType: "session", fields: sessionFields},
	api.EventSessionRemoved: {entityType: "session", fields: sessionFields},
	api.EventAgentActivity:  {name: "session.activity", entityType: "session", fields: "activity"}, // agent.* is Paperclip's
	api.EventMailSent:       {entityType: "mail", fields: mailFields},
	api.EventMailChanged:    {entityType: "mail", fields: mailFields},
	api.EventMailRemoved:    {entityType: "mail", fields: mailFields},
}

const (
	sessionFields = "id name status activity mode agent sandbox run startedAt stoppedAt exitCode signal"
	mailFields    = "id chainId from to kind status receipt replyStatus"
)

// deliverable passes all the events that shapeEvent accepts.
var deliverable = api.EventFilter{Types: slices.Concat(companyEvents, slices.Collect(maps.Keys(ownEvents)), []string{api.EventPluginEmitted})}

// shapeEvent returns an event of the log as a plugin gets it, if it does. home is the default company.
func shapeEvent(e api.Event, home string) (_ plugin.Event, ok bool) {
	out := plugin.Event{
		EventID:   uuid.NewSHA1(uuid.Nil, strconv.AppendInt([]byte(home), e.Cursor, 10)).String(), // a repeat has the same
		EventType: e.Type, OccurredAt: isoTime(e.Time),
	}
	switch own, isOwn := ownEvents[e.Type]; {
	case isOwn:
		var data plugin.Object
		ok = json.Unmarshal(e.Data, &data) == nil
		shown := strings.Fields(own.fields)
		maps.DeleteFunc(data, func(field string, _ any) bool { return !slices.Contains(shown, field) })
		id, _ := data["id"].(string)
		out.EventType, out.CompanyID, out.Payload = cmp.Or(own.name, e.Type), home, plugin.JSON(data)
		out.ActorType, out.EntityType, out.EntityID = "system", own.entityType, cmp.Or(id, e.SessionID)
	case e.Type == api.EventPluginEmitted:
		var data api.PluginEmission
		ok = json.Unmarshal(e.Data, &data) == nil
		out.EventType, out.CompanyID, out.Payload = "plugin."+data.Plugin+"."+data.Name, data.CompanyID, data.Payload
		out.ActorType, out.ActorID = "plugin", data.Plugin
	case slices.Contains(companyEvents, e.Type):
		ok = json.Unmarshal(e.Data, &out) == nil // a CompanyEvent's fields have the same names
		if e.Type == "agent.updated" {
			out.Payload = paperclip.AgentChange(out.Payload)
		}
	}
	return out, ok && out.CompanyID != ""
}
