package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/program"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// maxSessions bounds the sessions that run at once.
const maxSessions = 2000

// ErrUnrecorded marks a launch whose program runs, and whose session appears once the disk has room.
var ErrUnrecorded = errors.New("has started, but that cannot be recorded yet")

func (s *Service) unrecorded(r row) error {
	return wire.Errorf(api.CodeUnavailable,
		"session %s %w, as on a full disk; see %s, and free some space, after which berth ls shows it", r.Name, ErrUnrecorded, s.home.Log())
}

// A launchIntent is what an operation stores before it asks a holder to start.
type launchIntent struct {
	ID  string `json:"id"`
	Run int    `json:"run"`
}

// Run implements session.run.
func (s *Service) Run(ctx context.Context, p api.RunParams) (api.Session, error) {
	op := dispatch.From(ctx).Op
	if session, found, err := s.launched(ctx, op); found || err != nil {
		return session, err
	}
	r := row{env: p.Env, Session: api.Session{
		ID: uuid.NewString(), Name: p.Name, Activity: api.ActivityUnknown, Mode: cmp.Or(p.Mode, api.TTY),
		Command: p.Command, Cwd: p.Cwd, Lossless: p.Lossless, Trace: p.Trace, Bare: p.Bare,
		EnvNames: slices.Sorted(maps.Keys(p.Env)), Labels: p.Labels, Environment: p.Environment,
	}}
	if r.Environment != "" {
		r.Mode = api.Pipe
	}
	spec, env, err := s.prepare(ctx, &r, &p, p.Inherit)
	if err != nil {
		return api.Session{}, err
	}
	if r.Mode == api.TTY {
		r.Cols, r.Rows = cmp.Or(p.Cols, 80), cmp.Or(p.Rows, 24)
	}
	spec.AwaitAttach, spec.Terminal = p.AwaitAttach, p.Terminal
	if err := s.freeName(ctx, r.Name); err != nil {
		return api.Session{}, err
	}
	return s.launch(r, &p, spec, env, op)
}

// Restart implements session.restart.
func (s *Service) Restart(ctx context.Context, p api.RestartParams) (api.Session, error) {
	op := dispatch.From(ctx).Op
	if session, found, err := s.launched(ctx, op); found || err != nil {
		return session, err
	}
	r, release, err := s.own(ctx, p.Session)
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	if p.IfLost && r.Status != api.Lost {
		return r.Session, nil
	}
	if err := s.restore(ctx, r.Session, p.Inherit); err != nil {
		return api.Session{}, err
	}
	// What cannot start is found out first, so that it does not cost the running program.
	spec, env, err := s.prepare(ctx, &r, nil, p.Inherit)
	if err != nil {
		return api.Session{}, err
	}
	// The caller may be inside the session, and so be the first to go.
	ctx = s.ctx
	if err := s.halt(ctx, r, api.StopParams{}); err != nil {
		return api.Session{}, err
	}
	if err := s.settle(ctx, r.ID); err != nil {
		return api.Session{}, err
	}
	if r, err = s.find(r.ID); err != nil {
		return api.Session{}, err
	}
	session, err := s.launch(r, nil, spec, env, op)
	if err != nil && !errors.Is(err, ErrUnrecorded) {
		err = fmt.Errorf("%s is %s, and did not start again: %w", r.Name, r.Status, err)
	}
	return session, err
}

// launched returns the session that an interrupted attempt at op did start.
func (s *Service) launched(ctx context.Context, op *dispatch.Op) (session api.Session, found bool, err error) {
	var intent launchIntent
	if !op.Intent(&intent) {
		return session, false, nil
	}
	return s.Started(ctx, intent.ID, intent.Run)
}

// Started returns a session if one of its runs did start, whatever became of the daemon that launched it.
func (s *Service) Started(ctx context.Context, id string, run int) (session api.Session, found bool, err error) {
	var began bool
	if l := s.link(id); l != nil { // until it is known whether it started
		_, release, err := l.connection(ctx)
		if err != nil {
			return session, false, err
		} else if release != nil {
			release()
		}
		record, _ := l.result()
		began = l.run == run && (release != nil || report{Record: record}.started())
	}
	r, found, err := loadRow(s.db, id)
	if found && r.Run >= run || err != nil {
		return s.current(r).Session, true, err
	} else if found && began { // the caller must not start it again
		return session, false, s.unrecorded(r)
	}
	return s.endOfRun(id, run) // it may have been removed since
}

// prepare checks that r can start, fills in its defaults, and returns all that
// its holder needs but what extensions may change. It changes nothing. p is
// nil for a restart.
func (s *Service) prepare(ctx context.Context, r *row, p *api.RunParams, inherit *api.Inherit) (spec holder.Spec, env environment, err error) {
	cfg, err := config.Load(s.home.Config)
	if err != nil {
		return spec, nil, err
	}
	if inherit, err = s.Inherited(ctx, inherit); err != nil {
		return spec, nil, err
	}
	env = s.environment(r, inherit.Env, cfg.Env)
	r.Cwd = filepath.Clean(cmp.Or(r.Cwd, env["HOME"], "/"))
	env["PWD"] = r.Cwd
	if len(r.Command) == 0 {
		r.Command = []string{cmp.Or(env["SHELL"], "/bin/sh")}
	}
	spec = holder.Spec{
		Session: r.ID, Dir: s.dir(r.ID), DaemonPID: os.Getpid(),
		Umask: inherit.Umask & 0o777, Trace: r.Trace, Bare: r.Bare,
		LogLimit: cfg.Session.LogLimit.Bytes, Grace: cfg.Session.StopGrace.Duration,
	}
	if r.SandboxID != "" || p != nil && p.In != "" { // only the sandbox can tell what it has
		spec.Path = r.Command[0]
	} else if err := program.Host.CheckFolder(r.Cwd); err != nil {
		return spec, nil, err
	} else if r.Environment != "" { // likewise
		spec.Path = r.Command[0]
	} else if spec.Path, err = program.Host.Find(r.Command[0], r.Cwd, env["PATH"]); err != nil {
		return spec, nil, err
	}
	if p != nil {
		if err := s.plan(ctx, *p, &r.Session); err != nil {
			return spec, nil, err
		}
	}
	if spec.Socket, err = s.socket(r.ID); err != nil {
		return spec, nil, err
	}
	if _, explicit := r.env[agentVariable]; !explicit && !sandboxed(r, p) && isSocket(env[agentVariable]) {
		if spec.AgentLink, err = s.home.Socket(agentLink(r.ID)); err != nil {
			return spec, nil, err
		}
		spec.Agent, env[agentVariable] = env[agentVariable], spec.AgentLink
	}
	return spec, env, nil
}

// Inherited returns what a caller hands down, or else the user's login environment.
func (s *Service) Inherited(ctx context.Context, given *api.Inherit) (*api.Inherit, error) {
	if given != nil {
		return given, nil
	}
	return s.login.get(ctx)
}

func sandboxed(r *row, p *api.RunParams) bool {
	return r.SandboxID != "" || p != nil && (p.Sandbox != nil || p.In != "")
}

// launch starts r's next run. The row that it commits first lets a new daemon
// find the holder, should this one die before it commits the start. That is a
// draft, since no holder outlives a loss of power.
func (s *Service) launch(r row, p *api.RunParams, spec holder.Spec, env environment, op *dispatch.Op) (api.Session, error) {
	s.mu.Lock()
	running := len(s.links)
	s.mu.Unlock()
	if running >= maxSessions {
		return api.Session{}, wire.Errorf(wire.CodeLimit, "%d sessions are running, which is the limit; stop some", maxSessions)
	}
	spec.Run, spec.Size = r.Run+1, api.Size{Cols: r.Cols, Rows: r.Rows}
	r.starting = true
	err := s.db.Draft(func(tx *store.Tx) error {
		if err := r.claimName(tx); err != nil {
			return err
		}
		return errors.Join(r.save(tx), op.Begin(tx, launchIntent{r.ID, spec.Run}))
	})
	if err != nil {
		return api.Session{}, err
	}

	defer s.launches.begin(r)()
	l := s.newLink(r.ID, spec.Run)
	defer s.spare.refill(s.ctx, &s.work, sandboxed(&r, p))
	var c *child
	var state holder.State
	run := &Launch{Params: p, Dir: string(spec.Dir), Path: spec.Path, Argv: slices.Clone(r.Command), Env: env}
	if err = s.complete(r, run, &spec); err == nil {
		c, state, err = s.start(l, spec)
	}
	run.done()
	if err == nil {
		// The program may have acted by now, and a retry would have it act again. That is worth some of the reserve.
		err = s.home.WithReserve(func() (err error) {
			r, err = s.apply(l, report{Record: state.Record, op: op})
			return err
		})
		if wire.CodeOf(err) == api.CodeStorageFull { // supervise keeps trying, as after a crash at this point
			err = s.unrecorded(r)
		} else if err != nil {
			// What can never be recorded must not run.
			_ = c.peer.Call(s.ctx, api.SessionStop.Name, api.StopParams{Signal: "KILL"}, nil)
		}
	}
	if err != nil && !errors.Is(err, ErrUnrecorded) {
		if c != nil {
			c.kill()
		}
		s.conclude(l, report{over: true, op: op})
		return api.Session{}, err
	}
	s.work.Go(func() {
		s.supervise(l, c.peer)
		// A holder stays for a viewer that is slow to read its end, which Close must not wait for.
		go c.cmd.Wait() //nolint:errcheck // its status says nothing
	})
	if err != nil {
		return api.Session{}, err
	}
	return r.Session, nil
}

// complete makes the session's folder, lets the extensions have their say, and finishes spec.
func (s *Service) complete(r row, l *Launch, spec *holder.Spec) error {
	if err := os.MkdirAll(string(spec.Dir), 0o700); err != nil {
		return err
	}
	before := r.Session
	l.Session = &r.Session
	if err := s.extend(l); err != nil {
		return err
	}
	if spec.Box = l.Box; l.Box == nil && sandboxed(&r, l.Params) {
		return wire.Errorf(api.CodeStartFailed, "%s has no sandbox to run in, and never runs without one", r.Name)
	}
	if r.Bare {
		l.Env = r.env
	}
	spec.Path, spec.Argv, spec.Env = l.Path, l.Argv, environment(l.Env).list()
	spec.Cwd, spec.Mode, spec.Lossless = r.Cwd, r.Mode, r.Lossless
	if reflect.DeepEqual(before, r.Session) {
		return nil
	}
	return s.db.Draft(r.save)
}

// start hands spec to a holder. It does not give up with its caller, since a
// start that was half seen could neither be kept nor undone.
func (s *Service) start(l *link, spec holder.Spec) (c *child, state holder.State, err error) {
	if c, err = s.spare.take(s.ctx); err != nil {
		return nil, state, err
	}
	l.update(func() { l.pid = c.cmd.Process.Pid })
	ctx, cancel := context.WithTimeout(s.ctx, spawnWait)
	defer cancel()
	err = c.peer.Call(ctx, holder.MethodStart, spec, &state)
	if code := wire.CodeOf(err); code != wire.CodeClosed && code != wire.CodeDeadline {
		return c, state, err
	}
	// If it got as far as the program, this is a session that was lost at once, which a retry must not start again.
	c.kill()
	if state.Record, err = spec.Dir.Record(spec.Run); err != nil || !(report{Record: state.Record}).started() {
		err = wire.Errorf(api.CodeStartFailed, "the session's holder failed while it started; see %s", s.home.Log())
	}
	return c, state, err
}

// freeName commits the ends that a full disk has held up, of sessions and failed launches that would still hold a name.
func (s *Service) freeName(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	rows, err := selectRows(s.db, "WHERE name = ? AND (starting OR +status = 'running')", name)
	for _, r := range rows {
		if l := s.link(r.ID); l != nil && err == nil {
			if _, over := l.result(); over {
				err = s.settleLink(ctx, l)
			}
		}
	}
	return err
}
