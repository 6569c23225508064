package board

// What a sandboxed agent may do on the board. It reads its company's issues, but
// must not get another agent, or itself in another folder, to run at its word.

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const whyHeld = "a sandboxed agent that may not wake its assignee changed the issue"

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
		own, failure := workspaces.maybe(s, run.ExecutionWorkspaceID) // and not its issue, which it can move
		return own != nil && orEmpty(own.ProjectID) == orEmpty(i.ProjectID), cmp.Or(err, failure)
	}
	assignee, err := agents.get(s, *i.AssigneeAgentID)
	own, failure := s.launched(s.confined.ID)
	grants, err := own.Sandbox, cmp.Or(err, failure)
	return grants != nil && (slices.Contains(grants.MailTo, assignee.Name) || slices.Contains(grants.MailTo, assignee.ID)), err
}

// settleHeld marks an issue that a sandboxed agent has changed but may not wake, so
// that nothing else wakes it either. Only a person's wake-up clears the mark.
func (s *scope) settleHeld(i *api.Issue) error {
	may, err := s.mayWake(i)
	i.Held = i.Held || !may
	return err
}

// tellHeld says in an issue's thread why it will not start.
func (s *scope) tellHeld(before, i *api.Issue) (err error) {
	if i.Held && !before.Held && !closed(i) {
		_, err = s.asSystem().comment(i, "No run will be queued: "+whyHeld+". Read it first; a person's comment starts one.")
	}
	return err
}

// changeable returns an issue that the actor may add to or take from.
func (s *scope) changeable(ref string) (api.Issue, error) {
	i, err := issues.show(s, api.RowRef{ID: ref})
	if err == nil {
		err = s.checkConfined(&i)
	}
	return i, err
}
