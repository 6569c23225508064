package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/wire"
)

// plan finds the sandbox that a new session is to join.
func (s *Service) plan(_ context.Context, p api.RunParams, joining *api.Session) error {
	if p.In == "" {
		return nil
	}
	r, err := s.find(p.In)
	if err != nil {
		return err
	}
	joining.Sandbox, joining.SandboxID, joining.Cwd = r.Name, r.ID, filepath.Clean(cmp.Or(p.Cwd, r.Dir))
	if len(p.Command) == 0 {
		joining.Command = []string{cmp.Or(r.Env["SHELL"], "/bin/sh")}
	}
	return nil
}

// prepare moves a run into its sandbox, which it makes or starts if need be.
func (s *Service) prepare(ctx context.Context, l *session.Launch) (err error) {
	var r record
	switch {
	case l.Params != nil && l.Params.Sandbox != nil:
		r, err = s.surround(ctx, l)
	case l.Session.SandboxID == "":
		return nil
	case l.Params != nil:
		err = s.db.Write(func(tx *store.Tx) error {
			if r, err = load(tx, l.Session.SandboxID); err != nil {
				return err
			}
			return join(tx, l.Session.ID, r.ID)
		})
	default:
		if r, err = load(s.db, l.Session.SandboxID); wire.CodeOf(err) == api.CodeNotFound {
			err = wire.Errorf(api.CodeStartFailed, "its sandbox %s has been removed; start a new session with berth run", l.Session.Sandbox)
		}
	}
	if err != nil {
		return err
	} else if err := r.checkWhole(); err != nil {
		return err
	}
	keeper, err := s.open(ctx, r.ID)
	if err != nil {
		return err
	}
	l.Defer(func() { keeper.Close() })

	l.Path = l.Argv[0]
	l.Box = &box.Address{Gate: s.gate(r, l.Session.ID), Starter: filepath.Join(s.home.Bin(), "berth")}
	if l.Box.Socket, err = s.socket(r.ID); err != nil {
		return err
	}
	if l.Box.Daemon, err = s.home.ScopedSocket(); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(l.Box.Gate, 0o755), s.narrow(r, l))
}

func (s *Service) gate(r record, session string) string {
	return filepath.Join(s.dir(r.ID).Gate(), session)
}

// surround makes a session's own sandbox, around its worktree or else its folder.
func (s *Service) surround(ctx context.Context, l *session.Launch) (record, error) {
	folder := cmp.Or(l.Session.Worktree, l.Session.Cwd)
	r, err := s.design(api.SandboxCreateParams{Name: l.Session.Name, Dir: folder, SandboxOptions: *l.Params.Sandbox}, l.Env, l.Path)
	if err != nil {
		return r, err
	}
	r.Session, r.Dir = l.Session.ID, filepath.Join(r.Source, strings.TrimPrefix(l.Session.Cwd, folder))
	if err := s.build(ctx, &r, "", l.Env); err != nil {
		return r, err
	}
	l.Session.Sandbox, l.Session.SandboxID, l.Session.Cwd = r.Name, r.ID, r.Dir
	return r, nil
}

// narrow replaces a run's environment with the sandbox's, and its own explicit variables.
func (s *Service) narrow(r record, l *session.Launch) error {
	env, err := s.environment(r)
	if err != nil {
		return err
	}
	for name, value := range l.Env {
		labelled := name == "MAKAIO_SUPERVISOR_SESSION_ID" && value == l.Session.ID
		if describesTerminal(name) || labelled || slices.Contains(l.Session.EnvNames, name) {
			env[name] = value
		}
	}
	if path, explicit := strings.CutPrefix(env["PATH"], s.home.Bin()+":"); explicit {
		env["PATH"] = box.BinPath + ":" + path
	}
	env["PWD"], env["BERTH_SESSION"] = l.Session.Cwd, l.Session.ID
	env[box.SocketVariable] = filepath.Join(box.GatePath, l.Session.ID, box.SocketName)
	l.HostEnv, l.Env = l.Env, env
	return nil
}

// conclude brings a session's commits out before its end is told.
func (s *Service) conclude(ctx context.Context, ended api.Session) {
	if ended.SandboxID == "" {
		return
	}
	if r, err := load(s.db, ended.SandboxID); err == nil {
		warn("import the commits of", r, s.importGit(ctx, r))
	}
}

// last returns a session's sandbox, and whether that goes when the session does.
func (s *Service) last(session string) (r record, found, last bool, err error) {
	if r, found, err = s.of(session); !found {
		return r, false, false, err
	}
	members, err := s.members(r.ID)
	return r, true, r.Session != "" && len(members) == 1, err
}

// keep refuses to remove a session while that would lose its sandbox's work, or take its folder from others.
func (s *Service) keep(ctx context.Context, gone api.Session) error {
	r, found, last, err := s.last(gone.ID)
	if found && last && err == nil {
		err = s.checkSaved(ctx, r)
	}
	if err != nil || gone.Worktree == "" {
		return err
	}
	trees, err := filepath.EvalSymlinks(filepath.Dir(gone.Worktree))
	if err != nil {
		return nil //nolint:nilerr // there is no folder left to take
	}
	all, err := selectRecords(s.db, "WHERE NOT hidden AND record ->> 'source' != ''")
	for _, other := range all {
		if subpath.Within(other.Source, filepath.Join(trees, filepath.Base(gone.Worktree))) && (!last || other.ID != r.ID) {
			if err := s.keepWorktree(ctx, gone, other); err != nil {
				return err
			}
		}
	}
	return err
}

// keepWorktree refuses to take a session's worktree from a sandbox that stays, while that is in use or has work that is nowhere else.
func (s *Service) keepWorktree(ctx context.Context, gone api.Session, r record) error {
	others, err := s.running(ctx, r)
	if err != nil {
		return err
	} else if len(others) > 0 {
		return wire.Errorf(api.CodeUnmergedWork, "session %s is running in the worktree of %s; stop it first, or add --force", others[0].Name, gone.Name)
	} else if err := s.checkSaved(ctx, r); err != nil {
		return wire.Errorf(api.CodeUnmergedWork, "sandbox %s works in the worktree of %s, and %v", r.Name, gone.Name, err)
	}
	return nil
}

func (s *Service) discard(_ context.Context, gone api.Session, _ bool) error {
	r, found, last, err := s.last(gone.ID)
	if err != nil || !found {
		return err
	} else if last {
		return s.remove(s.ctx, r)
	}
	if err := os.RemoveAll(s.gate(r, gone.ID)); err != nil {
		return err
	}
	orphaned := false
	err = s.db.Write(func(tx *store.Tx) error {
		if _, err := tx.Exec("DELETE FROM sandbox_sessions WHERE session = ?", gone.ID); err != nil {
			return err
		}
		_, shared, err := store.One(tx, store.Value[int], "SELECT 1 FROM sandbox_sessions WHERE sandbox = ?", r.ID)
		orphaned = !shared && r.Session != "" // the last two went at once
		return err
	})
	if err == nil && orphaned && s.checkSaved(s.ctx, r) == nil {
		return s.remove(s.ctx, r)
	}
	return err
}
