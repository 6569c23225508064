// Package project keeps the registered project folders. It never reads or
// changes what is in them.
package project

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables.
var Schema = store.Schema{Name: "project", Steps: []string{`
	CREATE TABLE projects (
		id      TEXT PRIMARY KEY,
		name    TEXT NOT NULL,
		dir     TEXT NOT NULL,
		created INTEGER NOT NULL
	);
	CREATE UNIQUE INDEX projects_by_dir ON projects (dir);
`}}

// A Service has the projects of one home.
type Service struct {
	db     *store.DB
	events *events.Log
}

// New returns the service.
func New(db *store.DB, log *events.Log) *Service { return &Service{db, log} }

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.ProjectAdd, s.add)
	dispatch.Bind(t, api.ProjectList, func(context.Context, api.Empty) ([]api.Project, error) { return s.List() })
}

// List returns the projects in order of name.
func (s *Service) List() ([]api.Project, error) {
	return store.All(s.db, scan, "SELECT id, name, dir, created FROM projects ORDER BY name, id")
}

// Find returns the project that has an id, or else the only one with that name.
func (s *Service) Find(ref string) (api.Project, error) {
	found, err := store.All(s.db, scan, "SELECT id, name, dir, created FROM projects WHERE ?1 IN (id, name) ORDER BY id != ?1", ref)
	switch {
	case err != nil:
		return api.Project{}, err
	case len(found) == 0:
		return api.Project{}, wire.Errorf(api.CodeNotFound, "there is no project %.80q; berth project ls lists them", ref)
	case len(found) > 1 && found[0].ID != ref:
		return api.Project{}, wire.Errorf(api.CodeAmbiguous, "several projects are named %q; give an id", ref)
	}
	return found[0], nil
}

// Register returns the project of an existing folder, which it adds if need be.
func (s *Service) Register(name, dir string) (api.Project, error) { return s.register(name, dir, nil) }

func (s *Service) add(ctx context.Context, p api.ProjectParams) (api.Project, error) {
	return s.register(p.Name, p.Dir, func(tx *store.Tx, project api.Project) error {
		if p.Name != "" && project.Name != p.Name {
			return wire.Errorf(api.CodeConflict, "%s is registered already, as %s", project.Dir, project.Name)
		}
		return dispatch.From(ctx).Op.Finish(tx, project)
	})
}

// register commits with then, if there is one.
func (s *Service) register(name, dir string, then func(*store.Tx, api.Project) error) (p api.Project, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return p, wire.Errorf(api.CodeNotFound, "there is no folder %.200q", dir)
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return p, err
	}
	err = s.db.Write(func(tx *store.Tx) (err error) {
		var found bool
		p, found, err = store.One(tx, scan, "SELECT id, name, dir, created FROM projects WHERE dir = ?", dir)
		if err == nil && !found {
			p = api.Project{ID: uuid.NewString(), Name: cmp.Or(name, filepath.Base(dir)), Dir: dir, CreatedAt: time.Now().UTC().Truncate(time.Millisecond)}
			_, err = tx.Exec("INSERT INTO projects (id, name, dir, created) VALUES (?, ?, ?, ?)", p.ID, p.Name, p.Dir, p.CreatedAt.UnixMilli())
			err = cmp.Or(err, s.events.Append(tx, api.EventProjectAdded, p.CreatedAt, "", p))
		}
		if err != nil || then == nil {
			return err
		}
		return then(tx, p)
	})
	return p, err
}

func scan(scan store.Scan) (p api.Project, err error) {
	var millis int64
	err = scan(&p.ID, &p.Name, &p.Dir, &millis)
	p.CreatedAt = time.UnixMilli(millis).UTC()
	return p, err
}
