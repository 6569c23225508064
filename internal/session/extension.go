package session

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/program"
)

// An Extension is another service's part in the life of every session. Any of
// its functions may be nil. Extensions run in the order they were added.
type Extension struct {
	// Plan checks the parameters of a new session, and fills in the fields of
	// s that are the extension's. Nothing is stored yet, and it must change nothing.
	Plan func(ctx context.Context, p api.RunParams, s *api.Session) error
	// Restore puts back what a session needs, such as its folder, before a
	// restart checks that it can start.
	Restore func(ctx context.Context, s api.Session, caller *api.Inherit) error
	// Prepare runs before each run starts, once the session has its name. What
	// it changes in l.Session is stored.
	Prepare func(ctx context.Context, l *Launch) error
	// Conclude runs once a run is over, before anybody is told so. After a crash it may run again.
	Conclude func(ctx context.Context, s api.Session)
	// Describe adds what is not stored to a running session that a caller is about to
	// see. It must not block, nor call this service.
	Describe func(s *api.Session)
	// Keep may refuse, with api.CodeUnmergedWork, a removal that is not forced, before anything is discarded.
	Keep func(ctx context.Context, s api.Session) error
	// Discard lets go of what the extension keeps for a session that is about
	// to be deleted. Without force it may refuse, with api.CodeUnmergedWork. It
	// also undoes a first Prepare that did not lead to a run, even one that was
	// interrupted, and it may be called again.
	Discard func(ctx context.Context, s api.Session, force bool) error
}

// A Launch is a run that is about to start.
type Launch struct {
	// Session is as it was before this run, so its Run is 0 for the first.
	Session *api.Session
	// Params started the session. It is nil for a restart.
	Params *api.RunParams
	// Dir is the session's folder in the home, which goes when the session does.
	Dir string
	// Path, Argv and Env are what will be run, in Session.Cwd.
	Path string
	Argv []string
	Env  map[string]string

	// Box is the sandbox to run in. Path and Cwd are then inside it, and a
	// Path without a slash is looked up there.
	Box *box.Address
	// HostEnv is what Env was before a sandbox narrowed it.
	HostEnv map[string]string
	// Remote is for a session in an environment.
	Remote Remote

	after []func()
}

// A Remote is what extensions add to a command that runs in an environment.
type Remote struct {
	Company   string   // that the environment must belong to, if any
	Variables []string // the names of those in Env that it gets, beside the explicit ones
	Input     *string  // in place of the session's
}

// Defer has f run once the program has started, or has failed to.
func (l *Launch) Defer(f func()) { l.after = append(l.after, f) }

func (l *Launch) done() {
	for _, f := range l.after {
		f()
	}
}

// Extend adds an extension, before Start.
func (s *Service) Extend(e Extension) { s.extensions = append(s.extensions, e) }

// eachExtension runs a step for each extension in turn, until one fails.
func (s *Service) eachExtension(step func(Extension) error) error {
	for _, e := range s.extensions {
		if err := step(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) plan(ctx context.Context, p api.RunParams, session *api.Session) error {
	return s.eachExtension(func(e Extension) error {
		if e.Plan == nil {
			return nil
		}
		return e.Plan(ctx, p, session)
	})
}

func (s *Service) restore(ctx context.Context, session api.Session, caller *api.Inherit) error {
	return s.eachExtension(func(e Extension) error {
		if e.Restore == nil {
			return nil
		}
		return e.Restore(ctx, session, caller)
	})
}

// extend lets each extension prepare a launch. One that moves the session to
// another folder also moves a command that is relative to it.
func (s *Service) extend(l *Launch) (err error) {
	for _, e := range s.extensions {
		cwd := l.Session.Cwd
		if e.Prepare != nil {
			err = e.Prepare(s.ctx, l)
		}
		if err == nil && l.Session.Cwd != cwd && l.Box == nil && l.Session.Environment == "" {
			l.Env["PWD"] = l.Session.Cwd
			l.Path, err = program.Host.Find(l.Argv[0], l.Session.Cwd, l.Env["PATH"])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) concluding(session api.Session) {
	for _, e := range s.extensions {
		if e.Conclude != nil {
			e.Conclude(s.ctx, session)
		}
	}
}

func (s *Service) describe(session *api.Session) {
	for _, e := range s.extensions {
		if e.Describe != nil {
			e.Describe(session)
		}
	}
}

func (s *Service) discard(ctx context.Context, session api.Session, force bool) error {
	for _, e := range s.extensions {
		if e.Keep != nil && !force {
			if err := e.Keep(ctx, session); err != nil {
				return err
			}
		}
	}
	return s.eachExtension(func(e Extension) error {
		if e.Discard == nil {
			return nil
		}
		return e.Discard(ctx, session, force)
	})
}
