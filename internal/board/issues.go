package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var issues = table[api.Issue]{noun: "issue", alias: "identifier", order: newestFirst}

// issueSchema has an index for each usual filter. issue_links repeats an issue's labels and blockers, to find it by them.
func issueSchema() store.Schema {
	schema := issues.schema("issueNumber", "status", "priority", "projectId", "projectId status", "assigneeAgentId", "assigneeAgentId status",
		"assigneeUserId", "parentId", "goalId", "originKind", "originId")
	schema.Steps[0] += `
	CREATE TABLE issue_links (target TEXT NOT NULL, issue INTEGER NOT NULL, PRIMARY KEY (target, issue)) WITHOUT ROWID;
	CREATE INDEX issue_links_by_issue ON issue_links (issue);
	CREATE TABLE deferrals (issue TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID;
	CREATE INDEX open_issues ON board_issues (company) WHERE ` + isOpen + `;
	CREATE INDEX open_issues_by_project ON board_issues (company, doc->>'projectId') WHERE ` + isOpen + `;
	CREATE INDEX open_issues_by_agent ON board_issues (company, doc->>'assigneeAgentId') WHERE ` + isOpen
	return schema
}

const isOpen = "doc->>'status' NOT IN ('done', 'cancelled')"

func issueKind() kind[api.Issue] {
	return kind[api.Issue]{
		table: issues, required: []string{"title"}, tells: []string{"identifier", "title", "status", "projectId"},
		blank: api.Issue{Priority: "medium", OriginKind: "manual", SurfaceVisibility: "default", LabelIDs: []string{}, BlockedByIssueIDs: []string{}},
		rules: map[string]rule{
			"title":       line(),
			"description": optional(text()),
			"status": oneOf(api.IssueBacklog, api.IssueTodo, api.IssueInProgress, api.IssueInReview, api.IssueBlocked,
				api.IssueDone, api.IssueCancelled),
			"priority":          priority(),
			"projectId":         optional(ref(projects)),
			"goalId":            optional(ref(goals)),
			"parentId":          optional(ref(issues)),
			"assigneeAgentId":   optional(ref(agents)),
			"assigneeUserId":    optional(typed("an id", func(s *scope, user string) (any, error) { return s.person(user) })),
			"labelIds":          setOf(labelOrNew()),
			"blockedByIssueIds": setOf(ref(issues)),

			"originKind":                   line(),
			"originId":                     optional(line()),
			"originRunId":                  optional(line()),
			"surfaceVisibility":            oneOf("default", "plugin_operation"),
			"requestDepth":                 number(0, 1024),
			"billingCode":                  optional(line()),
			"assigneeAdapterOverrides":     optional(object()),
			"executionWorkspaceId":         optional(ref(workspaces)),
			"executionWorkspacePreference": optional(line()),
			"executionWorkspaceSettings":   optional(object()),
		},
		settle: settleIssue,
		saved:  issueSaved,
	}
}

func priority() rule { return oneOf("critical", "high", "medium", "low") }

func bindIssues(b binder) {
	k := issueKind()
	adding(b, api.IssueAdd, k)
	query(b, api.IssueList, listIssues)
	query(b, api.IssueShow, k.show)
	command(b, api.IssueEdit, editIssue)

	dispatch.Admit(b.table, api.IssueAdd, nil)
	dispatch.Admit(b.table, api.IssueList, nil)
	dispatch.Admit(b.table, api.IssueShow, nil)
	dispatch.Admit(b.table, api.IssueEdit, nil)
}

func listIssues(s *scope, p api.IssueListParams) ([]api.Issue, error) {
	k, w := issueKind(), where{}
	if p.Label != "" {
		label, err := labels.get(s, p.Label)
		if err != nil {
			return nil, about("label", err)
		}
		k.via, k.order, w = "issue_links CROSS JOIN ", "issue DESC", w.and("target = ? AND seq = issue", label.ID)
	}
	if p.OriginKindPrefix != "" {
		w = w.and("instr(doc->>'originKind', ?) = 1", p.OriginKindPrefix)
	}
	if p.Search != "" {
		w = w.and("instr(lower(concat(doc->>'identifier', ' ', doc->>'title')), lower(?))", p.Search)
	}
	if p.Open {
		w = w.and(isOpen)
	}
	return k.list(s, p, w)
}

// editIssue takes an issue out of the backlog when it is given to an agent, as adding one does.
func editIssue(s *scope, p api.EditParams) (api.Issue, error) {
	k := issueKind()
	before, err := k.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return before, err
	}
	after, err := k.apply(s, &before, p.Patch)
	if err != nil {
		return before, err
	}
	if after.Status == api.IssueBacklog && p.Patch["status"] == nil && assigned(&before, after) {
		after.Status = api.IssueTodo
	}
	if err := s.checkConfined(&before); err != nil {
		return before, err
	}
	return k.save(s, &before, after)
}

func closed(i *api.Issue) bool { return i.Status == api.IssueDone || i.Status == api.IssueCancelled }

// assigned reports whether a change gives an issue to another agent.
func assigned(before, after *api.Issue) bool {
	return after.AssigneeAgentID != nil && orEmpty(before.AssigneeAgentID) != *after.AssigneeAgentID
}

func settleIssue(s *scope, before, i *api.Issue) error {
	if before == nil {
		before = new(api.Issue)
		if err := s.open(i); err != nil {
			return err
		}
	}
	if i.Status != before.Status {
		at := func(status string) *time.Time {
			if i.Status != status {
				return nil
			}
			return new(s.now)
		}
		i.StartedAt, i.CompletedAt, i.CancelledAt = cmp.Or(i.StartedAt, at(api.IssueInProgress)), at(api.IssueDone), at(api.IssueCancelled)
	}
	return cmp.Or(
		s.settleAssignee(before, i),
		s.checkAssignment(before, i),
		s.checkOrigin(before, i),
		s.checkParent(before, i),
		s.checkBlockers(before, i),
		s.settleHeld(i),
	)
}

// checkParent looks only at a new parent. Moving an ancestor can take an issue past the limit
// on depth, and its run must still be able to check it out and release it.
func (s *scope) checkParent(before, i *api.Issue) error {
	if orEmpty(before.ParentID) == orEmpty(i.ParentID) {
		return nil
	}
	return issues.acyclic(s, i.ID, "parentId", i.ParentID)
}

// open fills in what a new issue is not given.
func (s *scope) open(i *api.Issue) error {
	last, _, err := store.One(s.q, store.Value[int], "SELECT doc->>'issueNumber' FROM board_issues WHERE company = ? ORDER BY 1 DESC LIMIT 1", s.company.ID)
	i.IssueNumber = last + 1
	i.Identifier = fmt.Sprintf("%s-%d", s.company.IssuePrefix, i.IssueNumber)
	i.CreatedByAgentID, i.CreatedByUserID = nullable(s.actor.AgentID), nullable(s.actor.UserID)
	if i.AssigneeAgentID != nil || i.AssigneeUserID != nil {
		i.Status = cmp.Or(i.Status, api.IssueTodo)
	}
	i.Status = cmp.Or(i.Status, api.IssueBacklog)
	if i.ParentID == nil || err != nil {
		return err
	}
	parent, err := issues.get(s, *i.ParentID)
	i.ProjectID, i.GoalID = cmp.Or(i.ProjectID, parent.ProjectID), cmp.Or(i.GoalID, parent.GoalID)
	return err
}

// settleAssignee leaves an issue with the one assignee that it was given last.
func (s *scope) settleAssignee(before, i *api.Issue) error {
	toAgent, toUser := assigned(before, i), i.AssigneeUserID != nil && orEmpty(before.AssigneeUserID) != *i.AssigneeUserID
	switch {
	case toAgent && toUser:
		return invalid("assigneeUserId: an issue has one assignee, and assigneeAgentId names another")
	case toUser:
		i.AssigneeAgentID = nil
	case toAgent:
		i.AssigneeUserID = nil
		agent, err := agents.get(s, *i.AssigneeAgentID)
		if agent.Status == api.AgentTerminated {
			return wire.Errorf(api.CodeConflict, "assigneeAgentId: the agent %s is terminated", agent.Name)
		}
		return err
	}
	return nil
}

// checkOrigin keeps each plugin to the origins that have its id.
func (s *scope) checkOrigin(before, i *api.Issue) error {
	own := "plugin:" + s.actor.ID
	switch {
	case i.OriginKind == before.OriginKind, i.OriginKind == "routine_execution":
	case s.actor.Type != api.ActorPlugin:
		if strings.HasPrefix(i.OriginKind, "plugin:") {
			return invalid("originKind: only a plugin can give one that starts with plugin:")
		}
	case before.ID == "" && i.OriginKind == "manual":
		i.OriginKind = own
	case i.OriginKind != own && !strings.HasPrefix(i.OriginKind, own+":"):
		return invalid("originKind: it must be %s, or start with %[1]s:", own)
	}
	return nil
}

func issueSaved(s *scope, before, i *api.Issue) error {
	before = cmp.Or(before, &api.Issue{Status: api.IssueBacklog})
	if links := slices.Concat(i.LabelIDs, i.BlockedByIssueIDs); !slices.Equal(links, slices.Concat(before.LabelIDs, before.BlockedByIssueIDs)) {
		if _, err := s.tx.Exec("DELETE FROM issue_links WHERE issue = (SELECT seq FROM board_issues WHERE id = ?)", i.ID); err != nil {
			return err
		}
		if _, err := s.tx.Exec("INSERT INTO issue_links SELECT value, seq FROM json_each(?), board_issues i WHERE i.id = ?", string(encode(append([]string{}, links...))), i.ID); err != nil {
			return err
		}
	}
	return cmp.Or(
		s.tellBlockers(before, i), s.noteDeferral(i), s.tellHeld(before, i), s.dismissOnClose(before, i), s.stopForChange(before, i),
		s.wakeForChange(before, i), s.settleOperation(before, i), s.unblockOthers(before, i), s.followFiring(before, i), s.followURLs(before, i),
	)
}

// tell logs an event about something that belongs to an issue.
func (s *scope) tell(i *api.Issue, event string, payload map[string]any) error {
	payload["identifier"], payload["projectId"] = i.Identifier, i.ProjectID
	return s.emit(event, "issue", i.ID, payload)
}
