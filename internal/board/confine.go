package board

// What a sandboxed agent may do on the board. It reads its company's issues, but
// must not get another agent, or itself in another folder, to run at its word.

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// checkConfined lets a sandboxed agent change only the issues that it has or made.
func (s *scope) checkConfined(i *api.Issue) error {
	if s.confined == nil || slices.Contains([]string{orEmpty(i.AssigneeAgentID), orEmpty(i.CreatedByAgentID)}, s.confined.ID) {
		return nil
	}
	return wire.Errorf(api.CodeForbidden, "a sandboxed agent changes only the issues that it has or made; comment on %s instead", i.Identifier)
}

// mayWake reports whether the actor may have an issue's assignee run. A sandboxed agent may
// wake those that it may mail, and itself within the project that it is working in.
func (s *scope) mayWake(i *api.Issue) (bool, error) {
	if s.confined == nil || i.AssigneeAgentID == nil {
		return true, nil
	}
	if *i.AssigneeAgentID == s.confined.ID {
		run, err := runs.get(s, s.actor.RunID)
		if err != nil || run.IssueID == nil {
			return i.ProjectID == nil, err
		}
		own, err := issues.get(s, *run.IssueID) // as it is stored, so not yet moved
		return !own.Held && orEmpty(own.ProjectID) == orEmpty(i.ProjectID), err
	}
	assignee, err := agents.get(s, *i.AssigneeAgentID)
	own, failure := s.launched(s.confined.ID)
	grants, err := own.Sandbox, cmp.Or(err, failure)
	return grants != nil && (slices.Contains(grants.MailTo, assignee.Name) || slices.Contains(grants.MailTo, assignee.ID)), err
}

// settleHeld marks an issue that a sandboxed agent has changed but may not wake, so
// that a blocker's end does not wake it either. A wake-up by anyone who may clears the mark.
func (s *scope) settleHeld(i *api.Issue) error {
	may, err := s.mayWake(i)
	i.Held = i.Held || !may
	return err
}
