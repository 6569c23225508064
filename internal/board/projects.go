package board

// Projects: the registered folders. Nothing here reads or changes what is in one.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var projects = table[api.Project]{noun: "project", alias: "name", order: "doc->>'name', id"}

func projectSchema() store.Schema {
	return store.Schema{Name: "project", Steps: []string{`
	CREATE TABLE projects (
		id      TEXT PRIMARY KEY,
		name    TEXT NOT NULL,
		dir     TEXT NOT NULL,
		created INTEGER NOT NULL
	);
	CREATE UNIQUE INDEX projects_by_dir ON projects (dir);
`, projects.schema("dir").Steps[0] + `
	INSERT INTO board_projects (id, company, doc)
	SELECT p.id, c.id, json_object('id', p.id, 'companyId', c.id, 'name', p.name, 'dir', dir, 'status', 'in_progress', 'createdAt', at, 'updatedAt', at)
	FROM (SELECT *, strftime('%Y-%m-%dT%H:%M:%S', created / 1000, 'unixepoch') || printf('.%03dZ', created % 1000) AS at FROM projects) p, companies c
	WHERE c.seq = 1 ORDER BY p.created;
	DROP TABLE projects;
`}}
}

func projectKind() kind[api.Project] {
	return kind[api.Project]{
		table: projects, blank: api.Project{Status: "in_progress"}, tells: []string{"name"},
		rules: map[string]rule{
			"name":        line(),
			"dir":         needs(api.PermAdmin, typed("a path", func(_ *scope, dir string) (any, error) { return realFolder(dir) })),
			"description": optional(text()),
			"status":      oneOf("backlog", "planned", "in_progress", "completed", "cancelled"),
			"goalId":      optional(ref(goals)),
			"leadAgentId": optional(ref(agents)),
			"color":       optional(colour()),
		},
		settle: settleProject,
		saved:  projectSaved,
	}
}

func bindProjects(b binder) {
	k := projectKind()
	command(b, api.ProjectAdd, addProject)
	listing(b, api.ProjectPage, k)
	query(b, api.ProjectShow, k.show)
	command(b, api.ProjectEdit, k.edit)
	command(b, api.ProjectRemove, k.remove)
}

func realFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return "", wire.Errorf(api.CodeNotFound, "there is no folder %.200q; create it, or choose another", dir)
	}
	return filepath.EvalSymlinks(dir)
}

// addProject returns the folder's project if it has one, unless that has another name.
func addProject(s *scope, p api.ProjectParams) (_ api.Project, err error) {
	if p.Dir, err = realFolder(p.Dir); err != nil {
		return api.Project{}, err
	}
	known, err := projects.first(s, is("dir", p.Dir))
	if err != nil {
		return api.Project{}, err
	} else if known != nil && cmp.Or(p.Name, known.Name) == known.Name {
		return *known, nil
	}
	return projectKind().add(s, p)
}

func settleProject(s *scope, _, p *api.Project) error {
	if p.Dir == "" {
		return nil
	}
	p.Name = cmp.Or(p.Name, filepath.Base(p.Dir))
	other, err := projects.first(s, is("dir", p.Dir).and("id != ?", p.ID))
	if other != nil {
		return wire.Errorf(api.CodeConflict, "%s is registered already, as %s", p.Dir, other.Name)
	}
	return err
}

// projectSaved tells of a project's folder, which Paperclip calls its workspace.
func projectSaved(s *scope, before, p *api.Project) error {
	payload := map[string]any{"workspaceId": p.ID, "name": p.Name, "cwd": p.Dir, "isPrimary": true}
	switch {
	case p.Dir == "", before != nil && before.Dir == p.Dir:
		return nil
	case before != nil && before.Dir != "":
		return s.emit("project.workspace_updated", "project", p.ID, payload)
	}
	return cmp.Or(s.events.Append(s.tx, api.EventProjectAdded, s.now, "", p), s.emit("project.workspace_created", "project", p.ID, payload))
}

// Folders are the projects that have one, whatever their company, as mail sees them.
type Folders struct{ board *Board }

// Folders returns the registered folders.
func (b *Board) Folders() Folders { return Folders{b} }

// List returns them in order of name.
func (f Folders) List() ([]api.Project, error) {
	return store.All(f.board.db, store.JSON[api.Project], "SELECT doc FROM board_projects WHERE doc->>'dir' != '' ORDER BY "+projects.order)
}

// Find returns the one that has an id, or else the only one with that name.
func (f Folders) Find(ref string) (api.Project, error) {
	all, err := f.List()
	if i := slices.IndexFunc(all, func(p api.Project) bool { return p.ID == ref }); i >= 0 {
		return all[i], nil
	}
	switch all = slices.DeleteFunc(all, func(p api.Project) bool { return p.Name != ref }); {
	case err != nil:
		return api.Project{}, err
	case len(all) == 0:
		return api.Project{}, wire.Errorf(api.CodeNotFound, "there is no project %.80q; berth project ls lists them", ref)
	case len(all) > 1:
		return api.Project{}, wire.Errorf(api.CodeAmbiguous, "several projects are named %q; give an id", ref)
	}
	return all[0], nil
}

// Register returns the default company's project for an existing folder, which it adds if need be.
func (f Folders) Register(name, dir string) (project api.Project, err error) {
	first, err := f.board.companies.Find("")
	if err == nil {
		dir, err = realFolder(dir)
	}
	if err != nil {
		return project, err
	}
	s := f.board.system(first)
	err = s.write(func() error {
		known, err := projects.first(s, is("dir", dir))
		if known != nil {
			project = *known
		} else if err == nil {
			project, err = projectKind().add(s, api.ProjectParams{Name: name, Dir: dir})
		}
		return err
	})
	return project, err
}
