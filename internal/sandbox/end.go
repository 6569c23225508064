package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

func (s *Service) stop(_ context.Context, p api.SandboxStopParams) (api.Sandbox, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	cfg, err := config.Load(s.home.Config)
	if err != nil {
		return api.Sandbox{}, err
	}
	grace := cfg.Session.StopGrace.Duration
	if p.GraceMs != nil {
		grace = time.Duration(*p.GraceMs) * time.Millisecond
	}
	ctx := s.ctx // having begun, it goes on
	if err := s.stopSessions(ctx, r, grace); err != nil {
		return api.Sandbox{}, err
	}
	if warden.PID(s.dir(r.ID)) != 0 {
		warn("import the commits of", r, s.importGit(ctx, r))
	}
	release, err := s.lifecycle.Lock(ctx, r.ID)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer release()
	if err := s.halt(ctx, r, grace); err != nil {
		return api.Sandbox{}, err
	}
	s.drainRefusals(r)
	return s.view(r), s.tell(r.ID, api.Stopped)
}

// running returns the sessions that run in a sandbox.
func (s *Service) running(ctx context.Context, r record) (sessions []api.Session, err error) {
	ids, err := s.members(r.ID)
	for _, id := range ids {
		if session, err := s.sessions.Show(ctx, api.Target{Session: id}); err == nil && session.Status == api.Running {
			sessions = append(sessions, session)
		}
	}
	return sessions, err
}

func (s *Service) stopSessions(ctx context.Context, r record, grace time.Duration) error {
	sessions, err := s.running(ctx, r)
	failures := make([]error, len(sessions))
	var stops sync.WaitGroup
	for i, session := range sessions {
		stops.Go(func() {
			_, failures[i] = s.sessions.Stop(ctx, api.StopParams{Session: session.ID, GraceMs: new(grace.Milliseconds())})
		})
	}
	stops.Wait()
	return errors.Join(append(failures, err)...)
}

// Remove implements sandbox.remove.
func (s *Service) Remove(ctx context.Context, p api.SandboxRemoveParams) (api.Sandbox, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	if !p.Force {
		if sessions, err := s.running(ctx, r); err != nil {
			return api.Sandbox{}, err
		} else if len(sessions) > 0 {
			return api.Sandbox{}, wire.Errorf(api.CodeConflict, "session %s is running in sandbox %s; stop it first, or add --force", sessions[0].Name, r.Name)
		}
		if err := s.checkSaved(ctx, r); err != nil {
			return api.Sandbox{}, err
		}
	}
	if err := s.stopSessions(s.ctx, r, 0); err != nil {
		return api.Sandbox{}, err
	}
	if r.Ephemeral {
		err = s.removeEphemeral(ctx, r)
	} else {
		err = s.remove(ctx, r)
	}
	return s.view(r), err
}

// checkSaved refuses if removing a sandbox would lose work that is nowhere else.
func (s *Service) checkSaved(ctx context.Context, r record) error {
	changes, err := s.unapplied(ctx, r)
	if s.gitOf(r).AnswersForCopy() && (len(changes) > 0 || err != nil) { // what is committed needs no apply
		changes, err = s.uncommitted(ctx, r)
	}
	commits, gitErr := s.unsavedGit(ctx, r)
	if err = errors.Join(err, gitErr); err != nil {
		return wire.Errorf(api.CodeUnmergedWork, "cannot tell whether sandbox %s has work that is nowhere else (%v); add --force to discard it anyway", r.Name, err)
	} else if work := append(changes, commits...); len(work) > 0 {
		return wire.Errorf(api.CodeUnmergedWork, "removing sandbox %s would lose %s; add --force to discard that", r.Name, strings.Join(work, ", and "))
	}
	return nil
}

// remove ends a sandbox, hides it, and deletes it. That is the way out of a full disk, so it may spend the home's reserve.
func (s *Service) remove(ctx context.Context, r record) error {
	release, err := s.lifecycle.Lock(s.ctx, r.ID)
	if err != nil {
		return err
	}
	defer release()
	if err := s.halt(s.ctx, r, 0); err != nil {
		return err
	}
	s.drainRefusals(r)
	err = s.home.WithReserve(func() error {
		return s.db.Write(func(tx *store.Tx) error {
			if r, err = load(tx, r.ID); err != nil {
				return err
			}
			return errors.Join(r.save(tx, true), s.finish(ctx, tx, r), s.announce(tx, api.EventSandboxRemoved, r))
		})
	})
	if err != nil {
		return err
	}
	return s.destroy(r)
}

// destroy deletes a hidden sandbox: its processes, its files, and last its row.
func (s *Service) destroy(r record) error {
	spec, err := s.locate(r)
	if err != nil {
		return err
	}
	if err := warden.Stop(s.ctx, spec, 0); err != nil {
		return err
	}
	_, _ = os.Remove(spec.Socket), os.Remove(spec.WardenSocket) // they are left only by a killed warden
	if err := layer.RemoveAll(string(spec.Dir)); err != nil {
		return err
	}
	if err := s.deleteRow(r); wire.CodeOf(err) != api.CodeStorageFull {
		return err
	}
	s.work.Go(func() { s.insist("forget", r, func() error { return s.deleteRow(r) }) }) // the row holds its name
	return nil
}

func (s *Service) deleteRow(r record) error {
	err := s.db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("DELETE FROM sandbox_sessions WHERE sandbox = ?", r.ID)
		if err == nil {
			_, err = tx.Exec("DELETE FROM sandboxes WHERE id = ?", r.ID)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.sweepLayers()
}
