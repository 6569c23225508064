package paperclip

// The rows of the core tables that a plugin's database has copies of.

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"math"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/plugin"
)

// A source makes a core table's rows out of each stored row of one kind.
type source struct {
	noun   string
	having string // a list without which a stored row makes none
	rows   func(Board, json.RawMessage) ([]object, error)
}

func from[S any](noun string, shape shaper[S]) source {
	return source{noun: noun, rows: func(b Board, stored json.RawMessage) ([]object, error) {
		row, err := shape(b, recast[S](stored))
		if row == nil {
			return nil, err
		}
		return []object{row}, err
	}}
}

// copied is the source for rows that lack only what more gives. The table's columns choose among their fields.
func copied(noun string, more func(object) object) source {
	return from(noun, func(_ Board, row object) (object, error) {
		if more != nil {
			maps.Copy(row, more(row))
		}
		return row, nil
	})
}

// links is the source for a table that has a row for each id in a list.
func links(noun, list string, link func(own, other string) object) source {
	return source{noun, list, func(_ Board, stored json.RawMessage) (all []object, _ error) {
		row := recast[plugin.Row](stored)
		for _, other := range recast[[]string](recast[object](stored)[list]) {
			all = append(all, Shape[plugin.Row](row, "", link(row.ID, other)))
		}
		return all, nil
	}}
}

// sourceOf knows every table but companies, and budget_incidents, which is empty since berth has no budgets.
func sourceOf(table string) source {
	switch table {
	case "projects":
		return copied("project", nil)
	case "goals":
		return copied("goal", nil)
	case "agents":
		return from("agent", Agent)
	case "issues":
		return copied("issue", func(i object) object { return object{"workMode": "standard", "executionRunId": i["checkoutRunId"]} })
	case "issue_comments":
		return copied("comment", nil)
	case "issue_documents":
		return copied("document", func(d object) object { return object{"documentId": d["id"], "body": nil} })
	case "approvals":
		return copied("approval", nil)
	case "heartbeat_runs":
		return copied("run", func(r object) object {
			return object{"usageJson": r["usage"], "contextSnapshot": object{"issueId": r["issueId"]}, "prompt": nil, "answer": nil}
		})
	case "cost_events":
		return from("run", cost)
	case "issue_relations":
		return links("issue", "blockedByIssueIds", func(issue, blocker string) object {
			return object{"id": uuid.NewSHA1(uuid.Nil, []byte(blocker+issue)), "issueId": blocker, "relatedIssueId": issue, "type": "blocks"}
		})
	case "issue_approvals":
		return links("approval", "issueIds", func(approval, issue string) object {
			return object{"id": issue + ":" + approval, "issueId": issue, "approvalId": approval}
		})
	}
	return source{}
}

// cost is a run's one cost event, which has its id.
func cost(b Board, run api.Run) (_ object, err error) {
	if run.Usage == (api.Usage{}) {
		return nil, nil
	}
	var i api.Issue
	if run.IssueID != nil {
		i, err = Do(b, api.IssueShow, api.RowRef{ID: *run.IssueID})
	}
	row := Shape[plugin.Row](run, "", object{
		"agentId": run.AgentID, "issueId": run.IssueID, "projectId": i.ProjectID, "goalId": i.GoalID, "billingCode": i.BillingCode,
		"heartbeatRunId": run.ID, "costCents": math.Round(run.Usage.CostUSD * 100), "occurredAt": run.FinishedAt,
	})
	maps.Copy(row, recast[object](run.Usage))
	return row, err
}

// All implements [plugindb.Source].
func (a *Adapter) All(ctx context.Context, company, table string) iter.Seq2[any, error] {
	return a.rows(ctx, plugindb.Ref{Company: company, Table: table})
}

// One implements [plugindb.Source].
func (a *Adapter) One(ctx context.Context, ref plugindb.Ref) (any, error) {
	for row, err := range a.rows(ctx, ref) {
		return row, err
	}
	return nil, nil
}

func (a *Adapter) rows(ctx context.Context, ref plugindb.Ref) iter.Seq2[any, error] {
	b, s := a.Own(ctx, ref.Company), sourceOf(ref.Table)
	return func(yield func(any, error) bool) {
		if ref.Table == "companies" {
			yield(shaped(b, api.CompanyShow, api.RowRef{}, Company))
		}
		if s.rows == nil {
			return
		}
		for stored, err := range a.Work.Stored(ref.Company, s.noun, ref.ID, s.having) {
			var rows []object
			if err == nil {
				rows, err = s.rows(b, stored)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// Touched implements [plugindb.Source].
func (*Adapter) Touched(e api.Event) (refs []plugindb.Ref) {
	var about api.CompanyEvent
	if e.Type == api.EventActivityLogged || json.Unmarshal(e.Data, &about) != nil { // a plugin chooses an activity's entity
		return nil
	}
	touch := func(table string, id any) {
		if id, _ := id.(string); uuid.Validate(id) == nil {
			refs = append(refs, plugindb.Ref{Company: about.CompanyID, Table: table, ID: id})
		}
	}
	switch about.EntityType {
	case "project", "goal", "agent", "issue", "approval", "heartbeat_run", "cost_event":
		touch(about.EntityType+"s", about.EntityID)
	}
	switch {
	case about.EntityType == "company", e.Type == "issue.created", e.Type == "cost_event.created":
		touch("companies", about.CompanyID)
	case e.Type == "issue.comment.created":
		touch("issue_comments", about.Payload["commentId"])
	case strings.HasPrefix(e.Type, "issue.document."):
		touch("issue_documents", about.Payload["documentId"])
	case e.Type == "issue.relations.updated":
		refs = append(refs, plugindb.Ref{Company: about.CompanyID, Table: "issue_relations"})
	case e.Type == "approval.created":
		refs = append(refs, plugindb.Ref{Company: about.CompanyID, Table: "issue_approvals"})
	}
	return refs
}
