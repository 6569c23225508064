package board

// Agents that are pinned to a node. A run's session is then ID@NODE, which no caller here can be.

import (
	"path/filepath"
	"slices"

	"github.com/berth/berth/api"
)

func checkNodeDir(dir string) error {
	if !filepath.IsAbs(dir) {
		return invalid("it is a folder of the node, so it must start with /")
	}
	return checkText(dir)
}

func checkPin(a *api.Agent) error {
	switch {
	case a.Node == "" && a.NodeDir != "":
		return about("nodeDir", invalid("it goes with a node"))
	case a.Node != "" && (a.Environment != "" || a.RunsAs != nil):
		return about("node", invalid("an agent that has an environment, or that another stands for, cannot be pinned"))
	case a.Node != "" && len(a.Secrets) > 0:
		return about("node", invalid("this machine's secrets are not sent to a node; put them in that machine's config.toml"))
	}
	return nil
}

// SeatOnNode records a run's session on a node, and the prompt that is its task.
func (b *Board) SeatOnNode(run api.Run, session, task string) (api.Run, error) {
	return b.forRun(run, func(s *scope, run *api.Run) error {
		run.SessionID, run.SessionRun, run.TaskID = &session, 1, &task
		return s.saveRun(run, "agent.run.updated")
	})
}

// reportPinned puts the answer of a run on a node on its issue, and that up for review. Neither wakes anyone.
func (s *scope) reportPinned(run *api.Run) error {
	_, node := api.SplitNode(orEmpty(run.SessionID))
	if node == "" || run.IssueID == nil || run.Status != api.RunSucceeded {
		return nil
	}
	next, err := runs.first(s, is("issueId", *run.IssueID).is("status", api.RunQueued))
	if err != nil {
		return err
	}
	i, err := issueKind().update(s, *run.IssueID, func(i *api.Issue) error {
		if next == nil && orEmpty(i.AssigneeAgentID) == run.AgentID && slices.Contains([]string{api.IssueTodo, api.IssueInProgress}, i.Status) {
			i.Status = api.IssueInReview
		}
		return nil
	})
	if err == nil && run.Answer != nil {
		_, err = s.comment(&i, storable("The run on "+node+" answered:\n\n"+*run.Answer, api.MaxBoardText))
	}
	return err
}
