package board

// Who may give work to whom. One function decides, for a preview as for the real thing.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const actionAssign = "issue.assign"

func decision(allowed bool, reason, format string, args ...any) api.Decision {
	return api.Decision{Allowed: allowed, Action: actionAssign, Reason: reason, Explanation: fmt.Sprintf(format, args...)}
}

// assigner returns whom an actor's assignments count as. berth itself counts as an owner, and a plugin in its own name as an agent with no grants.
func (s *scope) assigner(a api.Actor) (principal, error) {
	kind, ref := api.ActorAgent, a.AgentID
	switch {
	case a.UserID != "":
		kind, ref = api.ActorUser, a.UserID
	case a.Type == api.ActorSystem:
		return principal{name: a.ID, role: api.RoleOwner, active: true}, nil
	}
	who, err := s.principal(kind, cmp.Or(ref, a.ID))
	if wire.CodeOf(err) == api.CodeNotFound {
		return principal{name: fmt.Sprintf("%.80s", cmp.Or(ref, a.ID)), role: api.RoleAgent, active: ref == ""}, nil
	}
	return who, err
}

// decideAssignment says whether an actor may leave an issue as it is given: with that assignee, project and parent.
func (s *scope) decideAssignment(actor api.Actor, i *api.Issue) (none api.Decision, _ error) {
	who, err := s.assigner(actor)
	switch {
	case err != nil:
		return none, err
	case !who.active:
		return decision(false, "deny_missing_membership", "%s is no active member of the company", who.name), nil
	case who.role == api.RoleViewer:
		return decision(false, "deny_role", "%s is a viewer, who can only read", who.name), nil
	}
	applying, err := store.All(s.q, store.JSON[storedPolicy], "SELECT doc FROM board_restrictions WHERE id IN (?, ?, ?, ?, ?)",
		s.company.ID, i.AssigneeAgentID, i.ProjectID, i.ParentID, i.ID)
	if err != nil {
		return none, err
	}
	protected := ""
	for _, p := range applying {
		r, _ := restrictionsOf(p.Policy.Policy) // it was checked when it was set
		whose := "the " + p.ResourceType + "'s policy"
		if p.ID == orEmpty(i.ParentID) {
			whose = "the parent issue's policy"
		}
		if block := r.ProtectedAgent; block.BlockAssignment || block.RequiresApproval || r.AssignmentPolicy.ProtectedAgentRequiresApproval {
			return decision(false, "deny_policy_restricted", "%s blocks every assignment: %.500s", whose,
				cmp.Or(block.BlockReason, block.ApprovalReason, "an admin can lift that")), nil
		} else if r.AssignmentPolicy.Mode == "protected" {
			protected = whose
		}
	}
	if protected == "" {
		return decision(true, "allow_simple_company_member", "no policy restricts it"), nil
	} else if rank(who.role) >= rank(api.RoleAdmin) {
		return decision(true, "allow_role", "%s protects it, and %s has the role %s", protected, who.name, who.role), nil
	}
	held, err := grants.all(s, is("principalId", who.id).and(field("permissionKey")+" IN (?, ?)", keyAssign, keyAssignScope))
	for _, g := range held {
		if s.covers(g, i) {
			d := decision(true, "allow_explicit_grant", "%s protects it, and %s has the grant %s", protected, who.name, g.PermissionKey)
			d.Grant = &g
			return d, nil
		}
	}
	if len(held) > 0 {
		return decision(false, "deny_scope", "%s protects it, and it is outside the scope of the grants of %s", protected, who.name), nil
	}
	return decision(false, "deny_missing_grant", "%s protects it, and %s is no admin and lacks the grant %s", protected, who.name, keyAssign), err
}

// covers reports whether an assignment meets every field of a grant's scope. It meets none that berth does not know.
func (s *scope) covers(g api.Grant, i *api.Issue) bool {
	for name, value := range g.Scope {
		var resolve rule
		var id *string
		switch name {
		case "projectId", "projectIds":
			resolve, id = ref(projects), i.ProjectID
		case "agentId", "agentIds", "assigneeAgentId", "assigneeAgentIds", "targetAgentId", "targetAgentIds":
			resolve, id = ref(agents), i.AssigneeAgentID
		}
		choices, many := value.([]any)
		if !many {
			choices = []any{value}
		}
		if id == nil || !slices.ContainsFunc(choices, func(choice any) bool {
			named, err := resolve(s, encode(choice))
			return err == nil && named == *id
		}) {
			return false
		}
	}
	return len(g.Scope) > 0 || g.PermissionKey == keyAssign
}

// checkAssignment enforces and records the decision on a change that gives an issue an assignee, or moves one that has one.
func (s *scope) checkAssignment(before, i *api.Issue) error {
	place := func(i *api.Issue) [4]string {
		return [4]string{orEmpty(i.AssigneeAgentID), orEmpty(i.AssigneeUserID), orEmpty(i.ProjectID), orEmpty(i.ParentID)}
	}
	if i.AssigneeAgentID == nil && i.AssigneeUserID == nil || place(before) == place(i) {
		return nil
	} else if i.AssigneeAgentID == nil {
		return about("assigneeUserId", s.enforce(i, "issue", i.ID))
	}
	return about("assigneeAgentId", s.enforce(i, "issue", i.ID))
}

// checkPrompt decides a prompt as it would an issue for that agent, or it would be a way around the agent's policy.
func (s *scope) checkPrompt(agent string) error {
	return about("agentId", s.enforce(&api.Issue{AssigneeAgentID: &agent}, "agent", agent))
}

func (s *scope) enforce(i *api.Issue, entityType, id string) error {
	d, err := s.decideAssignment(s.actor, i)
	if err != nil {
		return err
	}
	details := map[string]any{
		"reason": d.Reason, "explanation": d.Explanation, "identifier": nullable(i.Identifier),
		"assigneeAgentId": i.AssigneeAgentID, "assigneeUserId": i.AssigneeUserID, "projectId": i.ProjectID,
	}
	if !d.Allowed {
		return denial(s.entry(denied, actionAssign, entityType, id, details))
	}
	return s.allow(actionAssign, entityType, id, details)
}

func previewAssignment(s *scope, p api.PreviewAssignmentParams) (none api.Decision, err error) {
	actor := s.actor
	if p.ActorUserID != "" && p.ActorAgentID != "" {
		return none, invalid("actorAgentId: give it or actorUserId, not both")
	} else if p.ActorUserID+p.ActorAgentID != "" {
		actor = api.Actor{UserID: p.ActorUserID, AgentID: p.ActorAgentID}
	}
	var before api.Issue
	if p.IssueID != "" {
		if before, err = issues.show(s, api.RowRef{ID: p.IssueID}); err != nil {
			return none, err
		}
	}
	i, err := issueKind().apply(s, &before, docOf(struct {
		Project string `json:"projectId,omitempty"`
		Parent  string `json:"parentId,omitempty"`
		Agent   string `json:"assigneeAgentId,omitempty"`
		User    string `json:"assigneeUserId,omitempty"`
	}{p.ProjectID, p.ParentIssueID, p.AssigneeAgentID, p.AssigneeUserID}))
	if err == nil && p.IssueID == "" {
		err = s.open(i)
	}
	if err == nil {
		err = s.settleAssignee(&before, i)
	}
	if err != nil {
		return none, err
	}
	return s.decideAssignment(actor, i)
}
