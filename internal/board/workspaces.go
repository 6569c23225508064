package board

// Where runs work, and all else that launching one takes.

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

var workspaces = table[api.ExecutionWorkspace]{noun: "workspace", alias: "name", live: "doc->>'status' = 'active'", order: newestFirst}

func workspaceSchema() store.Schema {
	schema := workspaces.schema("sourceIssueId")
	schema.Steps[0] += "CREATE INDEX board_workspaces_by_session ON board_workspaces (doc->>'sessionId');"
	return schema
}

func workspaceKind() kind[api.ExecutionWorkspace] {
	return kind[api.ExecutionWorkspace]{table: workspaces, tells: []string{"name", "status"}, rules: map[string]rule{
		"status": oneOf("active", "archived"), "projectId": ref(projects), "sourceIssueId": ref(issues),
	}}
}

func bindWorkspaces(b binder) {
	listing(b, api.WorkspaceList, workspaceKind())
	query(b, api.WorkspaceShow, workspaces.show)
}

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

// maybe returns the row that a field refers to, or nil if it is null.
func (t table[T]) maybe(s *scope, id *string) (*T, error) {
	if id == nil {
		return nil, nil
	}
	row, err := t.get(s, *id)
	return &row, err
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

func (b *Board) workspaceOf(session string) (api.ExecutionWorkspace, bool, error) {
	return store.One(b.db, store.JSON[api.ExecutionWorkspace], "SELECT doc FROM board_workspaces WHERE doc->>'sessionId' = ?", session)
}

// InUse reports whether a run is working in the workspace that a session holds.
func (b *Board) InUse(session string) (bool, error) {
	w, found, err := b.workspaceOf(session)
	if !found {
		return false, err
	}
	running, err := b.Running()
	return slices.ContainsFunc(running, func(run api.Run) bool { return orEmpty(run.ExecutionWorkspaceID) == w.ID }), err
}

// Vacate archives the workspace of a session that is being removed, if it has one.
func (b *Board) Vacate(session string) error {
	w, found, err := b.workspaceOf(session)
	if !found {
		return err
	}
	c, err := b.companies.Find(w.CompanyID)
	if err != nil {
		return err
	}
	s := b.system(c)
	return s.write(func() error {
		_, err := workspaceKind().update(s, w.ID, func(w *api.ExecutionWorkspace) error { w.Status = "archived"; return nil })
		return err
	})
}

// Colleague returns the name and id of the agent that a session runs for, if another session runs for the same company.
func (b *Board) Colleague(session, other string) []string {
	theirs, found, _ := b.runOf(session) // what cannot be read grants nothing
	if own, _, _ := b.runOf(other); !found || own.CompanyID != theirs.CompanyID {
		return nil
	}
	agent, err := agents.get(b.system(api.Company{ID: theirs.CompanyID}), theirs.AgentID)
	if err != nil || agent.Status == api.AgentTerminated {
		return nil
	}
	return []string{agent.Name, agent.ID}
}
