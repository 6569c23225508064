package board

// Where runs work.

import (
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
	theirs, found, _ := b.RunOf(session) // what cannot be read grants nothing
	if own, _, _ := b.RunOf(other); !found || own.CompanyID != theirs.CompanyID {
		return nil
	}
	agent, err := agents.get(b.system(api.Company{ID: theirs.CompanyID}), theirs.AgentID)
	if err != nil || agent.Status == api.AgentTerminated {
		return nil
	}
	return []string{agent.Name, agent.ID}
}
