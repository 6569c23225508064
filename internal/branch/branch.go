// Package branch gives sessions git worktrees and branches of their own, and
// keeps a session from being removed while it has work that is nowhere else.
package branch

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

// Schema is the service's table. A row commits before its tree is made, and
// goes after it. user is how to run git for a call that brings no environment.
var Schema = store.Schema{Name: "branch", Steps: []string{`
	CREATE TABLE worktrees (
		session TEXT PRIMARY KEY,
		tree    TEXT NOT NULL,
		user    TEXT NOT NULL
	);
`}}

// A Service keeps the worktrees of one home.
type Service struct {
	home     home.Home
	db       *store.DB
	events   *events.Log
	sessions *session.Service

	sandboxes Sandboxes

	folders  turns.Locks[string] // by session, for restoring and removing
	removals turns.Locks[string] // by repository, or two branches could each vouch for the other
	streams  sync.WaitGroup
}

// New returns the service, and extends sessions with it. It changes a session's
// folder, so it comes before the extensions that use that.
func New(h home.Home, db *store.DB, log *events.Log, sessions *session.Service) *Service {
	s := &Service{home: h, db: db, events: log, sessions: sessions}
	sessions.Extend(session.Extension{Plan: plan, Restore: s.restore, Prepare: s.prepare, Discard: s.discard})
	return s
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.WorktreeDiff, s.diff)
	dispatch.Bind(t, api.WorktreeMerge, s.merge)
}

// Start has nothing to recover: sessions discard the launches that a crash interrupted.
func (s *Service) Start() error { return nil }

// Close waits for the patches being sent, which end with their connections.
func (s *Service) Close() { s.streams.Wait() }

func plan(_ context.Context, p api.RunParams, _ *api.Session) error {
	if !p.Worktree && p.Branch+p.Base != "" {
		return wire.Errorf(wire.CodeInvalidArgument, "--branch and --base describe a worktree; add --worktree")
	}
	if err := api.CheckRef(p.Branch); err != nil {
		return err
	}
	return api.CheckRef(p.Base)
}

func (s *Service) prepare(ctx context.Context, l *session.Launch) error {
	if l.Params != nil && l.Params.Worktree {
		t, err := s.create(ctx, l)
		if err != nil {
			return failed(api.CodeStartFailed, "cannot make the worktree", err)
		}
		l.Session.Worktree, l.Session.Branch, l.Session.Base = t.Path, t.Branch, t.BaseName()
		l.Session.Cwd = filepath.Join(t.Path, t.Folder)
	}
	if l.Session.Worktree != "" { // or the session's own git would work on the caller's checkout
		worktree.Unpin(l.Env)
	}
	return nil
}

func (s *Service) create(ctx context.Context, l *session.Launch) (worktree.Tree, error) {
	user := worktree.User{Env: l.Env, Umask: 0o022, Writable: s.sandboxes.WritableFolders}
	if l.Params.Inherit != nil {
		user.Umask = l.Params.Inherit.Umask
	}
	request := worktree.Request{
		ID: l.Session.ID, Name: l.Session.Name, From: l.Session.Cwd, Home: s.home.Dir, Branch: l.Params.Branch, Base: l.Params.Base,
	}
	return worktree.Create(ctx, user, request, func(t worktree.Tree) error {
		return s.db.Write(func(tx *store.Tx) error {
			_, err := tx.Exec("INSERT INTO worktrees VALUES (?, ?, ?)", l.Session.ID, encode(t), encode(user.Lasting()))
			return err
		})
	})
}

// restore puts a deleted worktree back.
func (s *Service) restore(ctx context.Context, again api.Session, caller *api.Inherit) error {
	err := s.alone(ctx, again.ID, caller, func(t worktree.Tree) error {
		if t.Confined && t.Deleted() { // a sandbox that still runs has the deleted folder
			if err := s.sandboxes.LeaveWorktree(ctx, again.ID); err != nil {
				return err
			}
		}
		defer s.enter("", &t)()
		if err := t.Restore(ctx); err != nil {
			return err
		}
		_ = s.bringOut(ctx, again.ID, t) // the next run may be what mends that
		return nil
	})
	if err != nil {
		return wire.Errorf(api.CodeStartFailed, "cannot restore the worktree of %s: %w", again.Name, err)
	}
	return nil
}

func (s *Service) discard(ctx context.Context, gone api.Session, force bool) error {
	return s.alone(ctx, gone.ID, nil, func(t worktree.Tree) error {
		if !force {
			release, err := s.removals.Lock(ctx, t.Repository)
			if err != nil {
				return err
			}
			defer release()
			work, err := s.unsaved(ctx, gone.ID, t)
			if err != nil {
				return wire.Errorf(api.CodeUnmergedWork, "cannot tell whether session %s has unmerged work in %s (%v); add --force to discard it anyway", gone.Name, t.Path, err)
			} else if len(work) > 0 {
				return wire.Errorf(api.CodeUnmergedWork, "removing session %s would lose %s; see berth diff %[1]s and berth merge %[1]s, or add --force to discard that", gone.Name, strings.Join(work, ", and "))
			}
		}
		if t.Confined {
			if err := s.sandboxes.LeaveWorktree(ctx, gone.ID); err != nil {
				return err
			}
		}
		if err := t.Remove(ctx); err != nil {
			return err
		}
		return s.db.Write(func(tx *store.Tx) error {
			_, err := tx.Exec("DELETE FROM worktrees WHERE session = ?", gone.ID)
			return err
		})
	})
}

func (s *Service) unsaved(ctx context.Context, id string, t worktree.Tree) ([]string, error) {
	defer s.enter(id, &t)()
	if err := s.bringOut(ctx, id, t); err != nil {
		return nil, err
	}
	return t.Unsaved(ctx)
}

// alone gives do a session's tree, if it has one, while nothing else restores or removes it.
func (s *Service) alone(ctx context.Context, id string, inherit *api.Inherit, do func(worktree.Tree) error) error {
	release, err := s.folders.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	t, found, err := s.load(id, inherit)
	if err != nil || !found {
		return err
	}
	return do(t)
}

// load returns a session's tree, ready to run git in the caller's environment if there is one.
func (s *Service) load(id string, inherit *api.Inherit) (worktree.Tree, bool, error) {
	t, found, err := store.One(s.db, func(scan store.Scan) (t worktree.Tree, err error) {
		var tree, user []byte
		if err := scan(&tree, &user); err != nil {
			return t, err
		}
		err = errors.Join(json.Unmarshal(tree, &t), json.Unmarshal(user, &t.User))
		return t, err
	}, "SELECT tree, user FROM worktrees WHERE session = ?", id)
	t.Confined = found && t.WasConfined()
	if inherit != nil {
		t.User = worktree.User{Env: environ.Map(inherit.Env), Umask: inherit.Umask}
	}
	t.User.Writable = s.sandboxes.WritableFolders
	return t, found, err
}

// find returns the id and the tree of the session that a caller named.
func (s *Service) find(ctx context.Context, ref string, inherit *api.Inherit) (string, worktree.Tree, error) {
	named, err := s.sessions.Show(ctx, api.Target{Session: ref})
	if err != nil {
		return "", worktree.Tree{}, err
	}
	t, found, err := s.load(named.ID, inherit)
	if err == nil && !found {
		err = s.errNoWorktree(ctx, named)
	} else if _, gone := os.Stat(t.Repository); err == nil && errors.Is(gone, fs.ErrNotExist) {
		err = wire.Errorf(api.CodeConflict, "the repository of session %s is no longer at %s; put it back there, and try again", named.Name, t.Repository)
	}
	return named.ID, t, err
}

// failed gives a code and a subject to an error that has neither, such as git's own.
func failed(code, what string, err error) error {
	if err == nil || wire.CodeOf(err) != wire.CodeInternal {
		return err
	}
	return wire.Errorf(code, "%s: %w", what, err)
}

func encode(v any) string {
	text, _ := json.Marshal(v) // only strings and numbers
	return string(text)
}
