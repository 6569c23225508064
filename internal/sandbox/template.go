package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// LayerSchema is the table of templates.
var LayerSchema = store.Schema{Name: "layer", Steps: []string{`
	CREATE TABLE templates (
		id     TEXT PRIMARY KEY,
		name   TEXT NOT NULL UNIQUE,
		record TEXT NOT NULL
	);
`}}

const (
	maxTemplates = 1000
	// maxLayers is the most that a template has. More are merged into one, as each slows the search for a file.
	maxLayers = 16
)

type template struct {
	api.Template
	Layers []string `json:"layers"` // topmost first
}

func selectTemplates(q store.Querier, where string, args ...any) ([]template, error) {
	return store.All(q, store.JSON[template], "SELECT record FROM templates "+where, args...)
}

func findTemplate(q store.Querier, ref string) (template, error) {
	found, err := selectTemplates(q, "WHERE id = ?1 OR name = ?1 ORDER BY id != ?1", ref)
	if len(found) > 0 {
		return found[0], nil
	} else if err == nil {
		err = wire.Errorf(api.CodeNotFound, "there is no template %.80q; berth template ls lists them", ref)
	}
	return template{}, err
}

// roomFor refuses a new template whose name is taken, or that would be one too many.
func roomFor(q store.Querier, name string) error {
	names, err := store.All(q, store.Value[string], "SELECT name FROM templates")
	if slices.Contains(names, name) {
		return wire.Errorf(api.CodeNameTaken, "there is a template %s already, and it never changes; choose another name, or remove it with berth template rm %[1]s", name)
	} else if len(names) >= maxTemplates {
		return wire.Errorf(wire.CodeLimit, "there are %d templates, which is the limit; remove some with berth template rm", maxTemplates)
	}
	return err
}

func (s *Service) snapshot(ctx context.Context, p api.SandboxCopyParams) (made api.Template, err error) {
	err = s.seized(ctx, p.Sandbox, func(r record, l *lease) error {
		if err := roomFor(s.db, p.Name); err != nil {
			return err
		}
		made = api.Template{
			ID: uuid.NewString(), Name: p.Name, CreatedAt: store.Now(),
			Sandbox: r.Name, Dir: r.Dir, Home: r.Home, Empty: r.Empty,
		}
		layers, err := s.freeze(ctx, r, l)
		if err != nil {
			return fileError("cannot take a snapshot of "+r.Name, err)
		}
		text, err := json.Marshal(template{made, layers})
		if err != nil {
			return err
		}
		return s.db.Write(func(tx *store.Tx) error {
			if err := roomFor(tx, p.Name); err != nil {
				return err
			}
			_, err := tx.Exec("INSERT INTO templates VALUES (?, ?, ?)", made.ID, made.Name, string(text))
			return errors.Join(err, dispatch.From(ctx).Op.Finish(tx, made), s.events.Append(tx, api.EventTemplateCreated, made.CreatedAt, "", made))
		})
	})
	return made, err
}

// freeze returns shared layers, on disk, that have a sandbox's files as they are now.
func (s *Service) freeze(ctx context.Context, r record, l *lease) ([]string, error) {
	layers := append([]string{l.fresh()}, r.Layers...)
	job := layer.Job{From: []string{s.dir(r.ID).Layer()}, To: s.layerDir(layers[0])}
	if s.mountsGit(r) {
		job.Skip = filepath.Join(r.Source, ".git")
	}
	err := s.paused(ctx, r, func() error { return layer.Copy(ctx, job) })
	if err == nil && len(layers) > maxLayers {
		job.From, layers = s.layerDirs(layers...), []string{l.fresh()}
		job.To = s.layerDir(layers[0])
		err = layer.Copy(ctx, job)
	}
	if err != nil {
		return nil, err
	}
	return layers, layer.Sync(job.To)
}

// fork makes a sandbox whose own layer is a copy of another's, over the same shared ones.
func (s *Service) fork(ctx context.Context, p api.SandboxCopyParams) (api.Sandbox, error) {
	var twin record
	err := s.seized(ctx, p.Sandbox, func(r record, _ *lease) error {
		twin = r
		twin.Name, twin.Session, twin.Ports, twin.Git, twin.Ephemeral = p.Name, "", nil, nil, false
		twin.ExpiresAt = time.Time{}
		return s.make(ctx, &twin, func(twin *record) error {
			job := layer.Job{From: []string{s.dir(r.ID).Layer()}, To: s.dir(twin.ID).Layer()}
			err := s.paused(ctx, r, func() error {
				if err := layer.Copy(ctx, job); err != nil {
					return err
				}
				return s.forkGit(ctx, r, twin)
			})
			if err != nil {
				return fileError("cannot fork "+r.Name, err)
			}
			return layer.Sync(string(s.dir(twin.ID)))
		})
	})
	if err != nil {
		return api.Sandbox{}, err
	}
	return s.view(twin), nil
}

func (s *Service) listTemplates(context.Context, api.Empty) ([]api.Template, error) {
	templates, err := selectTemplates(s.db, "ORDER BY rowid")
	if err != nil {
		return nil, err
	}
	users, err := selectRecords(s.db, "WHERE NOT hidden AND record ->> 'template' != '' ORDER BY rowid")
	list := make([]api.Template, len(templates))
	for i, t := range templates {
		for _, r := range users {
			if r.Template == t.Name && slices.Contains(r.Layers, t.Layers[0]) {
				t.UsedBy = append(t.UsedBy, r.Name)
			}
		}
		list[i] = t.Template
	}
	return list, err
}

// removeTemplate is a way out of a full disk, so it may spend the home's reserve.
func (s *Service) removeTemplate(ctx context.Context, p api.TemplateRemoveParams) (api.Template, error) {
	var t template
	err := s.home.WithReserve(func() error {
		return s.db.Write(func(tx *store.Tx) (err error) {
			if t, err = findTemplate(tx, p.Template); err != nil {
				return err
			}
			_, err = tx.Exec("DELETE FROM templates WHERE id = ?", t.ID)
			return errors.Join(err, dispatch.From(ctx).Op.Finish(tx, t.Template), s.events.Append(tx, api.EventTemplateRemoved, time.Now(), "", t.Template))
		})
	})
	if err != nil {
		return api.Template{}, err
	}
	return t.Template, s.sweepLayers()
}
