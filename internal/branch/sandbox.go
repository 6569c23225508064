package branch

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

// Sandboxes is where the files of a worktree that a sandbox has written are read. Sessions are named by id.
type Sandboxes interface {
	// EnterWorktree returns a way into a sandbox that sees a tree, and the way
	// to let go of that. Where session is "", the sandbox is a fresh one.
	EnterWorktree(session string, t worktree.Tree) (worktree.Inside, func())
	// ImportCommits brings the commits in a session's sandbox to the host, and returns their branch, or "".
	ImportCommits(ctx context.Context, session string) (string, error)
	// LeaveWorktree stops the sandbox that a session's worktree was made for.
	LeaveWorktree(ctx context.Context, session string) error
	// WritableFolders returns the paths of the host that any sandbox can write.
	WritableFolders() ([]string, error)
}

// SetSandboxes joins the service to the sandboxes, before Start.
func (s *Service) SetSandboxes(sandboxes Sandboxes) { s.sandboxes = sandboxes }

// enter readies a tree to have its files read, until leave is called.
func (s *Service) enter(session string, t *worktree.Tree) (leave func()) {
	if !t.Confined {
		return func() {}
	}
	t.Inside, leave = s.sandboxes.EnterWorktree(session, *t)
	return leave
}

// bringOut brings a tree's branch up to date with its sandbox.
func (s *Service) bringOut(ctx context.Context, session string, t worktree.Tree) error {
	if !t.Confined {
		return nil
	}
	if _, err := s.sandboxes.ImportCommits(ctx, session); err != nil {
		return wire.Errorf(api.CodeConflict, "cannot import the commits on %s from the sandbox: %w", t.Branch, err)
	}
	return nil
}

// errNoWorktree says where the work of a session without a worktree is.
func (s *Service) errNoWorktree(ctx context.Context, named api.Session) error {
	if named.SandboxID != "" {
		if branch, err := s.sandboxes.ImportCommits(ctx, named.ID); err != nil {
			return wire.Errorf(api.CodeConflict, "session %s has no worktree, and the commits in its sandbox cannot be imported: %w", named.Name, err)
		} else if branch != "" {
			return wire.Errorf(api.CodeConflict, "session %s has no worktree, and the commits of its sandbox are on the branch %s; see them with git diff ...%[2]s, and take them with git merge %[2]s, or with git reset %[2]s if your checkout has their files already", named.Name, branch)
		}
		return wire.Errorf(api.CodeConflict, "session %s has no worktree; berth run --worktree starts one that has, and berth sandbox diff shows the changes of a --cow sandbox", named.Name)
	}
	return wire.Errorf(api.CodeConflict, "session %s has no worktree; berth run --worktree starts one that has", named.Name)
}
