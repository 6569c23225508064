package board

// What launching a run takes, and the record of its session.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// A Job is all that a run's launch and task are made from.
type Job struct {
	Run     api.Run
	Agent   api.Agent
	Skills  []api.Skill
	Issue   *api.Issue
	Project *api.Project
	// Workspace is where its issue or conversation was last worked on, and Last is its agent's newest run there.
	Workspace *api.ExecutionWorkspace
	Last      *api.Run
	// Thread is the newest of what others have said on its issue, oldest first.
	Thread []Remark
}

// Job returns a claimed run's.
func (b *Board) Job(run api.Run) (j Job, _ error) {
	c, err := b.companies.Find(run.CompanyID)
	if err != nil {
		return j, err
	}
	s := b.system(c)
	j.Run = run
	j.Agent, err = s.launched(run.AgentID)
	for _, id := range j.Agent.SkillIDs {
		skill, failure := skills.get(s, id)
		j.Skills, err = append(j.Skills, skill), cmp.Or(err, failure)
	}
	earlier, workspace := is("conversationId", orEmpty(run.ConversationID)), (*string)(nil)
	if err == nil && run.IssueID != nil {
		if j.Issue, err = issues.maybe(s, run.IssueID); err != nil {
			return j, err
		}
		earlier, workspace = is("issueId", j.Issue.ID).is("agentId", run.AgentID), j.Issue.ExecutionWorkspaceID
		if j.Project, err = projects.maybe(s, j.Issue.ProjectID); err == nil {
			j.Thread, err = s.remarks(&run)
		}
	}
	if err == nil {
		j.Last, err = runs.first(s, earlier.and("id != ? AND doc->>'sessionId' IS NOT NULL AND doc->>'executionWorkspaceId' IS coalesce(?, doc->>'executionWorkspaceId')", run.ID, workspace))
	}
	if j.Last != nil {
		workspace = j.Last.ExecutionWorkspaceID
	}
	if err == nil {
		j.Workspace, err = workspaces.maybe(s, workspace)
	}
	return j, err
}

// A Seat is the session in which a run is about to start.
type Seat struct {
	Session     api.Session // as it is before that
	Source      string      // the folder that it was launched from
	Workspace   *string     // nil for a new one, which the session holds
	OutputStart int64
	// Assign queues the task and returns its id. It commits with the seat, since only that leads to a task that must be withdrawn.
	Assign func(*store.Tx) (string, error)
}

// Seat records a run's session. That comes before its program starts, so that even its first call is the agent's.
func (b *Board) Seat(j Job, seat Seat) error {
	_, err := b.forRun(j.Run, func(s *scope, run *api.Run) error {
		session, workspace, project := seat.Session, seat.Workspace, (*string)(nil)
		if j.Project != nil {
			project = &j.Project.ID
		}
		if workspace == nil {
			w := &api.ExecutionWorkspace{
				Row: s.newRow(), Name: session.Name, Status: "active", SessionID: session.ID, SourceIssueID: run.IssueID, ProviderType: "local_fs",
				Source: seat.Source, Path: cmp.Or(session.Worktree, session.Cwd), Cwd: session.Cwd,
				BranchName: nullable(session.Branch), BaseRef: nullable(session.Base), SandboxID: nullable(session.SandboxID), ProjectID: project,
			}
			if session.SandboxID != "" {
				w.ProviderType = "sandbox"
			} else if session.Worktree != "" {
				w.ProviderType = "git_worktree"
			}
			if _, err := workspaceKind().save(s, nil, w); err != nil {
				return err
			}
			workspace = &w.ID
		} else if _, err := workspaceKind().update(s, *workspace, func(w *api.ExecutionWorkspace) error { w.ProjectID = project; return nil }); err != nil {
			return err
		}
		task, err := seat.Assign(s.tx)
		if err != nil {
			return err
		}
		run.SessionID, run.SessionRun, run.ExecutionWorkspaceID = &session.ID, session.Run+1, workspace
		run.TaskID, run.Output = &task, api.Span{From: seat.OutputStart}
		if err := s.saveRun(run, "agent.run.updated"); err != nil || j.Issue == nil {
			return err
		}
		_, err = issueKind().update(s, j.Issue.ID, func(i *api.Issue) error { i.ExecutionWorkspaceID = workspace; return nil })
		return err
	})
	return err
}
