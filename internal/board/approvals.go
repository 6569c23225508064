package board

import (
	"cmp"
	"maps"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
)

var approvals = table[api.Approval]{noun: "approval", order: newestFirst}

func approvalSchema() store.Schema {
	schema := approvals.schema("status")
	schema.Steps[0] += "CREATE TABLE approval_links (issue TEXT NOT NULL, approval INTEGER NOT NULL, PRIMARY KEY (issue, approval)) WITHOUT ROWID;"
	return schema
}

// approvalsOf admits the approvals that are linked to an issue.
func approvalsOf(issue string) where {
	return where{}.and("seq IN (SELECT approval FROM approval_links WHERE issue = ?)", issue)
}

func bindApprovals(b binder) {
	command(b, api.ApprovalAdd, addApproval)
	query(b, api.ApprovalList, listApprovals)
	query(b, api.ApprovalShow, approvals.show)
	command(b, api.ApprovalDecide, decideApproval)
	command(b, api.ApprovalCancel, func(s *scope, p api.RowChange) (api.Decided, error) {
		a, err := approvals.show(s, api.RowRef{ID: p.ID})
		if err = cmp.Or(err, s.checkOwn(a.RequestedByAgentID)); err != nil || a.Status != api.StatusPending {
			return api.Decided{Approval: a}, err
		}
		a.Status = "cancelled"
		err = s.saveApproval(&a, "approval.cancelled")
		return api.Decided{Approval: a, Applied: true}, err
	})
	dispatch.Admit(b.table, api.ApprovalAdd, nil)
	dispatch.Admit(b.table, api.ApprovalList, nil)
	dispatch.Admit(b.table, api.ApprovalShow, nil)
	dispatch.Admit(b.table, api.ApprovalCancel, nil)
}

func listApprovals(s *scope, p api.ApprovalListParams) ([]api.Approval, error) {
	var w where
	if p.IssueID != "" {
		i, err := issues.show(s, api.RowRef{ID: p.IssueID})
		if w = approvalsOf(i.ID); err != nil {
			return nil, err
		}
	}
	status := oneOf(api.StatusPending, "approved", "rejected", "cancelled", "revision_requested")
	return kind[api.Approval]{table: approvals, rules: map[string]rule{"status": status}}.list(s, p, w)
}

func (s *scope) saveApproval(a *api.Approval, event string) error {
	a.UpdatedAt = s.now
	return cmp.Or(approvals.put(s, a), s.emit(event, "approval", a.ID, map[string]any{
		"type": a.Type, "status": a.Status, "title": a.Payload["title"], "issueIds": a.IssueIDs,
		"requestedByAgentId": a.RequestedByAgentID, "decidedByUserId": a.DecidedByUserID,
	}))
}

func addApproval(s *scope, p api.ApprovalParams) (none api.Approval, _ error) {
	a := api.Approval{
		Row: s.newRow(), Type: cmp.Or(p.Type, "request_board_approval"), Status: api.StatusPending, Payload: map[string]any{},
		RequestedByAgentID: nullable(s.actor.AgentID), RequestedByUserID: nullable(s.actor.UserID),
	}
	maps.Copy(a.Payload, p.Payload)
	delete(a.Payload, "summary")
	if a.Payload["title"] = p.Title; p.Summary != "" {
		a.Payload["summary"] = p.Summary
	}
	if p.IssueIDs == nil && s.actor.RunID != "" {
		run, err := runs.get(s, s.actor.RunID)
		if err != nil {
			return none, err
		} else if run.IssueID != nil {
			p.IssueIDs = []string{*run.IssueID}
		}
	}
	linked, err := setOf(typed("an id", func(s *scope, ref string) (any, error) {
		i, err := s.changeable(ref)
		return i.ID, err
	}))(s, encode(p.IssueIDs))
	waiting := is("status", api.StatusPending).and("doc->>'requestedByAgentId' IS ? AND doc->>'requestedByUserId' IS ?", a.RequestedByAgentID, a.RequestedByUserID)
	if err := cmp.Or(
		about("issueIds", err), about("title", checkLine(p.Title)), checkWhole("payload, with summary,", a.Payload),
		s.vet("type", a.Type, oneOf("request_board_approval", "hire_agent", "approve_ceo_strategy", "budget_override_required")),
		room(s, approvals, waiting, api.MaxPending, "the caller has too many pending approvals"),
	); err != nil {
		return none, err
	}
	a.IssueIDs = keysOf(linked.([]any), func(id any) string { return id.(string) })
	if err := s.saveApproval(&a, "approval.created"); err != nil {
		return none, err
	}
	_, err = s.tx.Exec("INSERT INTO approval_links SELECT value, seq FROM json_each(?), board_approvals a WHERE a.id = ?", string(encode(a.IssueIDs)), a.ID)
	return a, err
}

// decideApproval wakes the linked issues: of an agent's request, only those that it has.
func decideApproval(s *scope, p api.DecideParams) (api.Decided, error) {
	a, err := approvals.show(s, api.RowRef{ID: p.ID})
	_, bad := oneOf("approve", "reject")(s, encode(p.Action))
	err = cmp.Or(s.checkPerson("decide an approval"), err, about("action", bad), checkWhole("decisionNote", p.DecisionNote))
	if err != nil || a.Status != api.StatusPending {
		return api.Decided{Approval: a}, err
	}
	a.Status = map[string]string{"approve": "approved", "reject": "rejected"}[p.Action]
	a.DecisionNote, a.DecidedByUserID, a.DecidedAt = nullable(p.DecisionNote), &s.actor.UserID, new(s.now)
	err = s.saveApproval(&a, "approval.decided")
	for _, id := range a.IssueIDs {
		i, failure := issues.get(s, id)
		if err = cmp.Or(err, failure); err == nil && (a.RequestedByAgentID == nil || *a.RequestedByAgentID == orEmpty(i.AssigneeAgentID)) {
			err = s.resume(id, "a request for approval was "+a.Status)
		}
	}
	return api.Decided{Approval: a, Applied: true}, err
}
