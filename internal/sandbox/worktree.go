package sandbox

import (
	"context"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/boxgit"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/worktree"
)

// What package branch needs of sandboxes.

// owner returns the sandbox that a session's worktree was made for, if there is one still.
func (s *Service) owner(session string) (record, bool) {
	r, found, _ := s.of(session) // without it, the host's branch is all there is
	return r, found && r.Session == session && s.gitOf(r).Branch != ""
}

// EnterWorktree returns a way to run commands where a session's worktree is
// seen, and the way to end that. The place is the sandbox that the worktree was
// made for, or else a hidden one that lasts until then.
func (s *Service) EnterWorktree(session string, t worktree.Tree) (worktree.Inside, func()) {
	v := &visit{after: func() {}}
	if r, found := s.owner(session); found {
		v = s.visit(r)
	} else {
		v.enter = func(ctx context.Context) (wayIn, error) {
			r := record{Sandbox: api.Sandbox{ID: uuid.NewString(), Net: api.NetProxy}}
			r.Name = "git-" + r.ID
			before := v.after
			v.after = func() {
				warn("clear away", r, s.destroy(r))
				before()
			}
			return s.lend(ctx, r, t)
		}
	}
	return v.run, v.leave
}

// lend starts a hidden sandbox around a worktree. The next daemon clears away one that is left.
func (s *Service) lend(ctx context.Context, r record, t worktree.Tree) (way wayIn, err error) {
	view := exposure.New(s.home, t.User.Env)
	if r.Source, err = view.Work(t.Path, true); err != nil {
		return way, err
	}
	view.System(false)
	view.Toolchains("")
	r.Home, r.Dir, r.Env = view.Home(), r.Source, map[string]string{"PATH": view.Path()}
	r.Mounts, r.Links = view.Mounts(), view.Links()
	if err := s.db.Write(func(tx *store.Tx) error { return r.save(tx, true) }); err != nil {
		return way, err
	}
	if err := makeFolders(s.dir(r.ID)); err != nil {
		return way, err
	}
	if err := s.fillGit(ctx, &r, t.User.Env); err != nil {
		return way, err
	}
	if way.env, err = s.environment(r); err != nil {
		return way, err
	}
	if way.socket, err = s.socket(r.ID); err != nil {
		return way, err
	}
	if err := s.start(ctx, r); err != nil {
		return way, err
	}
	way.keeper, err = s.dial(ctx, r.ID)
	return way, err
}

// ImportCommits brings the commits in a session's sandbox to the host, and returns the branch that has them, or "".
func (s *Service) ImportCommits(ctx context.Context, session string) (branch string, err error) {
	r, found, err := s.of(session)
	if !found {
		return "", err
	}
	err = s.withGit(ctx, r, askedImportWait, func(ctx context.Context, g boxgit.Git) error { return g.Import(ctx) })
	return s.gitOf(r).Imported(), err
}

// LeaveWorktree stops the sandbox that a session's worktree was made for.
func (s *Service) LeaveWorktree(ctx context.Context, session string) error {
	r, found := s.owner(session)
	if !found {
		return nil
	}
	release, err := s.lifecycle.Lock(ctx, r.ID)
	if err != nil {
		return err
	}
	defer release()
	return s.halt(ctx, r, 0)
}
