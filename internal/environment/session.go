package environment

// Sessions in environments, and the calls of their relays.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// A job is one run of a session. It is not stored, so no daemon runs a command a second time.
type job struct {
	command
	started atomic.Bool
	running atomic.Pointer[remote]
	ctx     context.Context // ending it ends the command
	cancel  context.CancelCauseFunc

	done chan struct{} // closed after the first try at settling its lease
	left error         // what that left undone
}

func (s *Service) newJob() *job {
	j := &job{done: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancelCause(s.ctx)
	return j
}

func (j *job) finish(left error) {
	j.left = left
	j.cancel(nil)
	close(j.done)
}

func (s *Service) job(session string) *job {
	found, _ := s.jobs.Load(session)
	j, _ := found.(*job)
	return j
}

func (s *Service) plan(_ context.Context, p api.RunParams, _ *api.Session) (err error) {
	if p.Environment != "" {
		_, err = s.find(p.Environment)
	}
	return err
}

// prepare puts the relay in the command's place.
func (s *Service) prepare(_ context.Context, l *session.Launch) error {
	if l.Session.Environment == "" {
		return nil
	}
	e, err := s.find(l.Session.Environment)
	if err != nil {
		return err
	} else if l.Remote.Company != "" && l.Remote.Company != e.CompanyID {
		return wire.Errorf(api.CodeForbidden, "the environment %s belongs to another company; add one with berth environment add --company", e.Name)
	} else if _, err := s.plugins.Workspace(l.Session.Cwd); err != nil {
		return fmt.Errorf("an environment cannot have this workspace: %w", err)
	}
	j := s.newJob()
	j.command = command{argv: l.Argv, env: map[string]string{}, input: l.Remote.Input}
	for _, name := range slices.Concat(l.Session.EnvNames, l.Remote.Variables) {
		j.env[name] = l.Env[name]
	}
	s.jobs.Store(l.Session.ID, j)

	// The relay may have to start the next daemon, so it has this one's variables.
	l.Path = filepath.Join(s.Home.Bin(), "berth")
	l.Argv, l.Env = []string{l.Path, "environment", "relay"}, environ.Map(os.Environ())
	if found, _ := home.Find(os.Getenv); found.Dir != s.Home.Dir || l.Env["BERTH_HOME"] != "" { // with no home it finds none
		l.Env["BERTH_HOME"] = s.Home.Dir
	}
	l.Env["BERTH_SESSION"] = l.Session.ID
	return nil
}

// conclude keeps a session whose relay was killed from ending before its files are back.
func (s *Service) conclude(ctx context.Context, over api.Session) {
	j := s.job(over.ID)
	if j == nil {
		return
	}
	defer s.jobs.CompareAndDelete(over.ID, j)
	if j.cancel(nil); j.started.Swap(true) {
		select {
		case <-j.done:
		case <-ctx.Done():
		}
	}
}

func (s *Service) unsettled(gone api.Session) ([]*lease, error) {
	if gone.Environment == "" {
		return nil, nil
	}
	return s.leases("doc->>'session' = ? AND doc->>'state' = ?", gone.ID, api.LeaseRunning)
}

func (s *Service) keep(_ context.Context, gone api.Session) error {
	if gone.Environment == "" {
		return nil
	}
	leases, err := s.unsettled(gone)
	if len(leases) > 0 {
		return wire.Errorf(api.CodeUnmergedWork, "the files of %s are still in its environment; see berth environment ls, or add --force", gone.Name)
	}
	dir := s.Home.Session(gone.ID)
	entries, _ := os.ReadDir(dir) // without a folder nothing is kept
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), keptPrefix) {
			return wire.Errorf(api.CodeUnmergedWork, "%s has changes of %s that its workspace lacks; take what you need, and add --force",
				filepath.Join(dir, entry.Name()), gone.Name)
		}
	}
	return err
}

func (s *Service) discard(_ context.Context, gone api.Session, _ bool) error {
	if j, ok := s.jobs.LoadAndDelete(gone.ID); ok {
		j.(*job).cancel(nil)
	}
	leases, err := s.unsettled(gone)
	for _, l := range leases {
		err = errors.Join(err, s.abandon(l.ID))
		s.plugins.DriversChanged.Ring() // for whoever tends it
	}
	return err
}

// A signalled is why a job ended before its command could be given a signal.
type signalled struct{ status int }

func (signalled) Error() string { return "it got a signal" }

func (s *Service) run(ctx context.Context, p api.EnvironmentStreams) (api.EnvironmentExit, error) {
	caller := dispatch.From(ctx).Caller.ID
	return converse(ctx, p, func(ctx context.Context, t *terminal) (exit api.EnvironmentExit, err error) {
		j := s.job(caller)
		if j == nil || j.started.Swap(true) {
			return exit, wire.Errorf(api.CodeConflict, "the caller has no command waiting for an environment; use berth run --environment, or berth restart")
		}
		defer context.AfterFunc(ctx, func() { j.cancel(context.Cause(ctx)) })()
		exit.ExitCode, err = s.carryOut(j, caller, t)
		if sig, ok := errors.AsType[signalled](context.Cause(j.ctx)); ok && err != nil {
			exit.ExitCode, err = sig.status, nil
		}
		return exit, err
	})
}

// carryOut takes a job to its command's end, and leaves the rest to tend.
func (s *Service) carryOut(j *job, id string, t *terminal) (status int, err error) {
	var l *lease
	var e *record
	var workspace string
	session, err := s.Sessions.Show(j.ctx, api.Target{Session: id})
	if err == nil {
		e, err = s.find(session.Environment)
	}
	if err == nil {
		workspace, err = s.plugins.Workspace(session.Cwd)
	}
	if err == nil {
		l, err = s.claim(j.ctx, e.Name, workspace, session)
	}
	if err != nil {
		j.finish(nil)
		return 0, err
	}
	defer s.tend(l.ID, j.finish)
	err = s.with(j.ctx, e, func(ctx context.Context, p provider) (err error) {
		r := remote{p, l}
		if err := s.acquire(p, l, ""); err != nil {
			return err
		} else if err := r.realize(ctx); err != nil {
			return err
		} else if err := r.furnish(ctx, j.command); err != nil {
			return err
		} else if err := s.send(ctx, r); err != nil {
			return fmt.Errorf("send %s: %w", workspace, err)
		} else if err := s.move(l, api.LeaseRunning); err != nil {
			return err
		}
		live := remote{p, new(*l)} // for the calls that may outlast this one
		j.running.Store(&live)
		defer j.running.Store(nil)
		status, err = live.run(ctx, j.command, t)
		return err
	})
	return status, err
}

// signal ends a job whose command cannot be given the signal.
func (s *Service) signal(ctx context.Context, p api.EnvironmentSignalParams) (api.Empty, error) {
	number, err := proctree.ParseSignal(p.Signal)
	if j := s.job(dispatch.From(ctx).Caller.ID); j != nil && err == nil {
		if r := j.running.Load(); r == nil || r.signal(ctx, proctree.SignalName(number)) != nil {
			j.cancel(signalled{128 + int(number)})
		}
	}
	return api.Empty{}, err
}

func (s *Service) await(ctx context.Context, _ api.Empty) (api.Empty, error) {
	j := s.job(dispatch.From(ctx).Caller.ID)
	if j == nil || !j.started.Load() {
		return api.Empty{}, nil
	}
	select {
	case <-j.done:
		if j.left != nil { // whatever its code, it is not this call that failed
			return api.Empty{}, wire.Errorf(api.CodeUnmergedWork, "%v", j.left)
		}
		return api.Empty{}, nil
	case <-ctx.Done():
		return api.Empty{}, ctx.Err()
	}
}

func (s *Service) ingress(ctx context.Context, p api.EnvironmentIngressParams) (way api.EnvironmentEndpoint, _ error) {
	session, err := s.Sessions.Show(ctx, api.Target{Session: p.Session})
	if err != nil {
		return way, err
	}
	r := cmp.Or(s.job(session.ID), new(job)).running.Load()
	if r == nil {
		return way, wire.Errorf(api.CodeConflict, "%s has no command running in an environment", session.Name)
	} else if err := r.need(ingress); err != nil {
		return way, err
	}
	got, err := ask(ctx, r.provider, plugin.EnvironmentRunnerIngressEndpoint, plugin.IngressParams{Environment: r.env, Lease: *r.Remote, Port: p.Port, Path: p.Path})
	way = api.EnvironmentEndpoint{URL: got.WebsocketURL, Headers: map[string]string{}}
	for _, h := range got.SecretHeaders {
		way.Headers[h.Name] = h.Value
	}
	return way, err
}
