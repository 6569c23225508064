package worktree

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Remove deletes the tree, whatever it holds, and the branch if Create made it.
// It can be repeated, and works on a tree that is half made or half deleted.
func (t Tree) Remove(ctx context.Context) error {
	if err := t.remove(ctx); err != nil {
		return err
	}
	return os.RemoveAll(t.Path + confinedSuffix)
}

func (t Tree) remove(ctx context.Context) error {
	// Under its own name, a half-deleted tree would pass for uncommitted work.
	trash := t.Path + ".removed"
	if err := removeAll(trash); err != nil {
		return err
	}
	if !exists(t.Repository) {
		return removeAll(t.Path)
	}
	err := t.locked(ctx, treesLock, func(held *os.File) error {
		if t.movedTo() != "" { // whoever moved it has taken it over
			return nil
		}
		if os.Rename(t.Path, trash) != nil { // it is gone, or the disk is full
			if err := removeAll(t.Path); err != nil {
				return err
			}
		}
		if err := removeAll(t.admin("")); err != nil {
			return err
		}
		// Git refuses while the branch is checked out elsewhere. One that stays harms nothing.
		if err := t.deleteBranch(ctx, held); err != nil {
			slog.Warn("a worktree's branch is kept", "branch", t.Branch, "repository", t.Repository, "error", err)
		}
		return ctx.Err()
	})
	return errors.Join(err, removeAll(trash))
}

func (t Tree) deleteBranch(ctx context.Context, held *os.File) error {
	g := t.repository()
	if tip, err := g.commit(ctx, heads+t.Branch); tip == "" {
		return err
	}
	marked, err := g.text(ctx, "rev-list", "--walk-reflogs", "--fixed-strings", "--grep-reflog="+t.Mark, heads+t.Branch, "--")
	if err != nil || marked == "" {
		return err
	}
	return g.holding(held).do(ctx, "branch", "--delete", "--force", "--", t.Branch)
}

// movedTo returns where git worktree move has put the tree, or "".
func (t Tree) movedTo() string {
	text, _ := os.ReadFile(t.admin("gitdir"))
	link := strings.TrimSuffix(string(text), "\n")
	if link == "" || exists(t.Path) {
		return ""
	} else if !filepath.IsAbs(link) {
		link = t.admin(link)
	}
	if !exists(link) {
		return ""
	}
	return filepath.Dir(link)
}

// removeAll is os.RemoveAll for a folder that may hold read-only ones, as build
// caches do, and that the git of a killed process may still be filling.
func removeAll(dir string) error {
	err := os.RemoveAll(dir)
	if errors.Is(err, fs.ErrPermission) {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700) // a failure shows below
			}
			return nil
		})
		err = os.RemoveAll(dir)
	}
	for tries := 100; tries > 0 && errors.Is(err, syscall.ENOTEMPTY); tries-- {
		err = os.RemoveAll(dir)
	}
	return err
}
