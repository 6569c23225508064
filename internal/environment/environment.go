package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables.
var Schema = store.Schema{Name: "environment", Steps: []string{`
	CREATE TABLE environments (
		name TEXT PRIMARY KEY,
		doc  TEXT NOT NULL
	);
	CREATE TABLE environment_leases (
		id          TEXT PRIMARY KEY,
		environment TEXT NOT NULL REFERENCES environments (name) ON DELETE CASCADE,
		doc         TEXT NOT NULL
	);
`}}

// A Service has the environments of one home. It uses the same services as the plugins' host.
type Service struct {
	pluginhost.Deps
	plugins *pluginhost.Service

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	editing  turns.Locks[string] // by environment, to change it or to take one of its leases
	settling turns.Locks[string] // by lease
	jobs     sync.Map            // a session's id to its *job
}

// New returns the service, and extends sessions with it. It replaces a session's
// program, so it comes after the extensions that add to the variables.
func New(plugins *pluginhost.Service) *Service {
	s := &Service{Deps: plugins.Deps, plugins: plugins}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.Sessions.Extend(session.Extension{Plan: s.plan, Prepare: s.prepare, Conclude: s.conclude, Keep: s.keep, Discard: s.discard})
	return s
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.EnvironmentAdd, s.add)
	dispatch.Bind(t, api.EnvironmentList, s.list)
	dispatch.Bind(t, api.EnvironmentProbe, s.probe)
	dispatch.Bind(t, api.EnvironmentRemove, s.remove)
	dispatch.Bind(t, api.EnvironmentSetUp, s.setup)
	dispatch.Bind(t, api.EnvironmentLogin, s.login)
	dispatch.Bind(t, api.EnvironmentIngress, s.ingress)
	dispatch.Bind(t, api.EnvironmentRun, s.run)
	dispatch.Bind(t, api.EnvironmentSignal, s.signal)
	dispatch.Bind(t, api.EnvironmentAwait, s.await)
}

// Start takes up the leases that the last daemon left.
func (s *Service) Start() error {
	leases, err := s.leases("true")
	if err != nil {
		return err
	}
	folders, _ := os.ReadDir(s.folder("")) // there may be none
	for _, f := range folders {
		if !slices.ContainsFunc(leases, func(l *lease) bool { return l.ID == f.Name() }) {
			_ = layer.RemoveAll(s.folder(f.Name())) // the next daemon tries again
		}
	}
	for _, l := range leases {
		if l.rests() {
			continue
		}
		j := s.newJob()
		j.started.Store(true)
		if l.State == api.LeaseRunning {
			s.jobs.Store(l.Session, j)
		}
		s.tend(l.ID, j.finish)
	}
	return nil
}

// Close leaves the leases to the next daemon.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

// folder holds a lease's copies of its workspace.
func (s *Service) folder(lease string) string { return filepath.Join(s.Home.Dir, "leases", lease) }

// A record is a stored environment.
type record struct {
	api.Environment
	Templates []plugin.CaptureTemplateResult `json:"templates"` // those not yet deleted; the last is in use
}

func (e *record) config() (config plugin.Object) {
	_ = json.Unmarshal(e.Config, &config) // it was stored as an object
	return config
}

func (s *Service) find(name string) (*record, error) {
	e, found, err := store.One(s.DB, store.JSON[*record], "SELECT doc FROM environments WHERE name = ?", name)
	if err == nil && !found {
		err = wire.Errorf(api.CodeNotFound, "there is no environment %.80q; berth environment ls lists them", name)
	}
	return e, err
}

// edit runs do while nobody else changes an environment, or takes a lease of it.
func (s *Service) edit(ctx context.Context, name string, do func(*record) error) error {
	release, err := s.editing.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	e, err := s.find(name)
	if err != nil {
		return err
	}
	return do(e)
}

func (s *Service) save(tx *store.Tx, e *record) error {
	_, err := tx.Exec("INSERT INTO environments VALUES (?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc", e.Name, string(plugin.JSON(e)))
	return cmp.Or(err, s.announce(tx, api.EventEnvironmentChanged, e.Environment))
}

func (s *Service) announce(tx *store.Tx, event string, e api.Environment) error {
	e.Config = nil
	return s.Events.Append(tx, event, time.Now(), "", e)
}
