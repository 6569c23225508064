package environment

// A lease, from the intent to take one to its use. Its release is in settle.go.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	maxIdle    = 4                // leases that an environment keeps for reuse
	briefLease = 30 * time.Minute // for a login or a probe

	firstRetry, lastRetry = 5 * time.Second, time.Hour
)

// A lease is a stored one.
type lease struct {
	api.EnvironmentLease
	Run      int           `json:"run"`      // of its session
	Remote   *plugin.Lease `json:"remote"`   // nil until the provider has answered
	Dir      string        `json:"dir"`      // berth's own folder in the sandbox
	Template string        `json:"template"` // the environment's, when it was taken
	Reusable bool          `json:"reusable"`
	Setup    bool          `json:"setup"`
}

func newLease(e *record) *lease {
	return &lease{Template: e.Template, EnvironmentLease: api.EnvironmentLease{ID: uuid.NewString(), Environment: e.Name}}
}

// rests reports whether a lease is meant to last with nobody using it.
func (l *lease) rests() bool { return l.State == api.LeaseIdle || l.State == api.LeaseSetup }

// leases returns those that fit a condition, the one that changed last at the end.
func (s *Service) leases(where string, args ...any) ([]*lease, error) {
	return store.All(s.DB, store.JSON[*lease], "SELECT doc FROM environment_leases WHERE "+where+" ORDER BY rowid", args...)
}

// move stores a lease in a state.
func (s *Service) move(l *lease, state string) error {
	if l.State = state; state == api.LeaseEnded {
		l.Error = ""
	}
	return s.DB.Write(func(tx *store.Tx) (err error) {
		if state == api.LeaseEnded {
			_, err = tx.Exec("DELETE FROM environment_leases WHERE id = ?", l.ID)
		} else {
			_, err = tx.Exec("REPLACE INTO environment_leases VALUES (?, ?, ?)", l.ID, l.Environment, string(plugin.JSON(l)))
		}
		return cmp.Or(err, s.Events.Append(tx, api.EventEnvironmentLease, time.Now(), "", l.EnvironmentLease))
	})
}

// claim stores the intent to use a lease: the idle one of a run's workspace, or a new one. The caller settles it.
func (s *Service) claim(ctx context.Context, name, workspace string, session api.Session) (l *lease, _ error) {
	err := s.edit(ctx, name, func(e *record) error {
		idle, err := s.leases("environment = ? AND doc->>'state' = ? AND doc->>'workspace' = ? AND doc->>'template' = ?", name, api.LeaseIdle, workspace, e.Template)
		if err != nil {
			return err
		}
		l = append(idle, newLease(e))[0]
		l.Session, l.Run, l.Workspace, l.Reusable = session.ID, session.Run, workspace, workspace != "" && e.config()[reuseKey] == true
		return s.move(l, api.LeaseStarting)
	})
	return l, err
}

// acquire gives a claimed lease its sandbox. It does not give up with its caller, since only the answer names what to release.
func (s *Service) acquire(p provider, l *lease, expiry string) error {
	if l.Remote != nil {
		if there, _ := s.resume(s.ctx, p, l); there { // or else a new one will do
			return nil
		}
		old := *l
		old.ID, old.Session, old.Reusable = uuid.NewString(), "", false
		if err := s.move(&old, api.LeaseReleasing); err != nil {
			return err
		}
		s.tend(old.ID, nil)
		l.Remote = nil
		if err := s.move(l, l.State); err != nil {
			return err
		}
	}
	got, err := ask(s.ctx, p, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: p.env, RunID: uuid.NewString(), RequestedExpiresAt: expiry})
	if err != nil {
		return err
	}
	l.Remote = &got
	if err := s.move(l, l.State); err != nil {
		return errors.Join(err, p.end(s.ctx, l, false))
	}
	return nil
}

// resume wakes a lease's sandbox, and reports whether that is still there.
func (s *Service) resume(ctx context.Context, p provider, l *lease) (there bool, _ error) {
	if l.Remote.ProviderLeaseID == nil || !p.Supports(plugin.EnvironmentResumeLease.Name) {
		return false, errors.ErrUnsupported
	}
	got, err := ask(ctx, p, plugin.EnvironmentResumeLease,
		plugin.ResumeLeaseParams{Environment: p.env, ProviderLeaseID: *l.Remote.ProviderLeaseID, LeaseMetadata: l.Remote.Metadata})
	if err != nil || got.ProviderLeaseID == nil {
		return false, err
	}
	got.Metadata = merged(l.Remote.Metadata, got.Metadata)
	l.Remote = &got
	return true, s.move(l, l.State)
}

func merged(old, fresh plugin.Object) plugin.Object {
	all := plugin.Object{}
	maps.Copy(all, old)
	maps.Copy(all, fresh)
	return all
}

// realize finds the place for berth's folder. That is a new one, so nothing of the provider's is ever emptied.
func (r remote) realize(ctx context.Context) error {
	cwd, _ := r.Remote.Metadata["remoteCwd"].(string)
	if r.Supports(plugin.EnvironmentRealizeWorkspace.Name) {
		got, err := ask(ctx, r.provider, plugin.EnvironmentRealizeWorkspace,
			plugin.RealizeWorkspaceParams{Environment: r.env, Lease: *r.Remote, Workspace: plugin.WorkspaceSpec{RemotePath: cwd}})
		if err != nil {
			return err
		}
		cwd = cmp.Or(got.Cwd, cwd)
	}
	if r.Dir = path.Join(cmp.Or(cwd, "/tmp"), "berth-"+r.ID[:8]); !path.IsAbs(r.Dir) {
		return wire.Errorf(api.CodePluginError, "the driver %s gave the working folder %.200q, which is not an absolute path", r.DriverKey, cwd)
	}
	return nil
}

// briefly runs use in a lease of its own, which is never reused.
func (s *Service) briefly(ctx context.Context, e *record, p provider, use func(remote) error) error {
	l, err := s.claim(ctx, e.Name, "", api.Session{})
	if err != nil {
		return err
	}
	if err = s.acquire(p, l, in(briefLease)); err == nil {
		err = use(remote{p, l})
	}
	tried := make(chan error, 1)
	s.tend(l.ID, func(err error) { tried <- err })
	return cmp.Or(err, <-tried)
}

func in(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339) }
