package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// strayGrace is what a program that outlived its holder gets between SIGHUP and SIGKILL.
const strayGrace = time.Second

// own finds a session, and keeps others from restarting or removing it until release.
func (s *Service) own(ctx context.Context, ref string) (r row, release func(), err error) {
	if r, err = s.find(ref); err != nil {
		return r, nil, err
	}
	if release, err = s.lifecycle.Lock(ctx, r.ID); err != nil {
		return r, nil, err
	}
	if r, err = s.find(r.ID); err != nil {
		release()
	}
	return r, release, err
}

// Wait implements session.wait.
func (s *Service) Wait(ctx context.Context, p api.WaitParams) (api.Session, error) {
	r, err := s.find(p.Session)
	if err == nil {
		if p.Run == 0 {
			p.Run = r.Run
		}
		p.Session = r.ID
		if l := s.link(r.ID); l != nil && l.run == p.Run {
			if err := l.wait(ctx); err != nil {
				return api.Session{}, err
			}
		}
		if r, err = s.find(r.ID); err == nil && r.Run == p.Run {
			return r.Session, nil
		}
	}
	// It has been restarted or removed since, and only its event knows.
	session, found, failed := s.endOfRun(p.Session, p.Run)
	if found || failed != nil {
		return session, failed
	} else if err == nil {
		err = wire.Errorf(api.CodeNotFound, "session %s has no run %d", r.Name, p.Run)
	}
	return session, err
}

// endOfRun returns a session as the event log saw one of its runs end.
func (s *Service) endOfRun(id string, run int) (api.Session, bool, error) {
	ends, err := s.events.Ends(id)
	for _, e := range ends {
		var session api.Session
		if json.Unmarshal(e.Data, &session) == nil && session.Run == run {
			return session, true, nil
		}
	}
	return api.Session{}, false, err
}

// Stop implements session.stop. A lost session becomes a stopped one.
func (s *Service) Stop(ctx context.Context, p api.StopParams) (api.Session, error) {
	if err := checkSignal(p.Signal, true); err != nil {
		return api.Session{}, err
	}
	r, err := s.find(p.Session)
	if err != nil {
		return api.Session{}, err
	}
	if r.Status == api.Lost {
		return s.stopLost(ctx, r.ID)
	}
	if err := s.halt(ctx, r, p); err != nil {
		return api.Session{}, err
	}
	return s.Wait(ctx, api.WaitParams{Session: r.ID, Run: r.Run})
}

func (s *Service) stopLost(ctx context.Context, id string) (api.Session, error) {
	r, release, err := s.own(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	if err := errors.Join(s.halt(ctx, r, api.StopParams{}), s.settle(ctx, id)); err != nil {
		return api.Session{}, err
	}
	if r, err = s.find(id); err != nil || r.Status != api.Lost {
		return r.Session, err
	}
	r.Status, r.StoppedAt = api.Stopped, new(store.Now())
	return r.Session, s.commit(r, api.EventSessionEnded, *r.StoppedAt, dispatch.From(ctx).Op)
}

// halt returns once nothing of r's run is left.
func (s *Service) halt(ctx context.Context, r row, p api.StopParams) error {
	if r.Status == api.Lost { // its program may have ignored the hang-up
		record, _ := s.dir(r.ID).Record(r.Run) // with none, there is nothing to go by
		if record.Leader.PID == 0 {
			return nil
		}
		return proctree.Kill(record.Leader, "BERTH_SESSION="+r.ID, strayGrace)
	}
	l := s.link(r.ID)
	if l == nil || l.run != r.Run {
		return nil
	}
	if p.Signal == "" && !p.Hangup {
		if p.Hangup = isInteractiveShell(r); !p.Hangup {
			p.Signal = "TERM"
		}
	}
	l.thaw()
	err := s.withHolder(ctx, r, func(c contact) error { return c.peer.Call(ctx, api.SessionStop.Name, p, nil) })
	if err != nil && !isOver(err) {
		return err
	}
	return l.wait(ctx)
}

// isInteractiveShell reports whether r is a shell at its prompt, which ignores SIGTERM.
func isInteractiveShell(r row) bool {
	shells := []string{"sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "mksh", "csh", "tcsh", "nu"}
	runsScript := slices.ContainsFunc(r.Command[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return r.Mode == api.TTY && !runsScript && slices.Contains(shells, filepath.Base(r.Command[0]))
}

// settle makes sure that the end of a session's last run is committed.
func (s *Service) settle(ctx context.Context, id string) error {
	l := s.link(id)
	if l == nil {
		return nil
	}
	return s.settleLink(ctx, l)
}

func (s *Service) settleLink(ctx context.Context, l *link) error {
	record, over := l.result()
	if !over { // a restart that an earlier daemon began
		return wire.Errorf(api.CodeConflict, "the session is starting; try again")
	}
	if _, err := s.apply(l, report{Record: record, over: true}); err != nil {
		return err
	}
	s.dropLink(l)
	return ctx.Err()
}

// Remove implements session.remove.
func (s *Service) Remove(ctx context.Context, p api.RemoveParams) (api.Session, error) {
	r, release, err := s.own(ctx, p.Session)
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	if r.Status == api.Running && !p.Force {
		return api.Session{}, wire.Errorf(api.CodeConflict, "session %s is running; stop it first, or add --force", r.Name)
	}
	// The caller may be inside the session, and so be the first to go.
	if err := s.halt(s.ctx, r, api.StopParams{}); err != nil {
		return api.Session{}, err
	}
	return s.remove(s.ctx, r, p.Force, dispatch.From(ctx).Op)
}

// remove deletes a session that is not running. That is the way out of a full
// disk, so it may spend the home's reserve.
func (s *Service) remove(ctx context.Context, r row, force bool, op *dispatch.Op) (api.Session, error) {
	var session api.Session
	err := s.home.WithReserve(func() error {
		err := s.discard(ctx, r.Session, force)
		if err == nil {
			session, err = s.tryRemove(ctx, r.ID, op)
		}
		return err
	})
	return session, err
}

// tryRemove deletes the files first, which makes room for the commit.
func (s *Service) tryRemove(ctx context.Context, id string, op *dispatch.Op) (api.Session, error) {
	if err := s.settle(ctx, id); err != nil && wire.CodeOf(err) != api.CodeStorageFull {
		return api.Session{}, err
	}
	if err := errors.Join(s.removeFiles(id), s.settle(context.WithoutCancel(ctx), id)); err != nil {
		return api.Session{}, err
	}
	r, err := s.find(id)
	if err != nil {
		return api.Session{}, err
	}
	return r.Session, s.db.Write(func(tx *store.Tx) error {
		return errors.Join(r.delete(tx), op.Finish(tx, r.Session), s.events.Append(tx, api.EventSessionRemoved, time.Now(), id, r.Session))
	})
}

// Prune removes the sessions that have been over for age, or for 0 all that are, unless they
// have unmerged work. One that cannot be removed holds up no other.
func (s *Service) Prune(ctx context.Context, age time.Duration) (removed []api.Session, failure error) {
	due := func(session api.Session) bool {
		return (session.Status == api.Exited || session.Status == api.Stopped) && (age == 0 || time.Since(*session.StoppedAt) >= age)
	}
	all, failure := s.List(ctx, api.ListParams{All: true})
	removed = []api.Session{}
	for _, session := range all {
		if !due(session) || ctx.Err() != nil {
			continue
		}
		r, release, err := s.own(ctx, session.ID)
		if err == nil {
			if !r.holdsName() && due(r.Session) { // it may have been restarted meanwhile
				if session, err = s.remove(ctx, r, false, nil); err == nil {
					removed = append(removed, session)
				}
			}
			release()
		}
		if code := wire.CodeOf(err); code != api.CodeNotFound && code != api.CodeUnmergedWork {
			failure = cmp.Or(failure, err)
		}
	}
	return removed, cmp.Or(failure, ctx.Err())
}

func checkSignal(name string, optional bool) error {
	if _, err := proctree.ParseSignal(name); err != nil && (name != "" || !optional) {
		return wire.Errorf(wire.CodeInvalidArgument, "%v", err)
	}
	return nil
}
