package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/internal/phrase"
)

// maxNested bounds the nested repositories that are looked into.
const maxNested = 1000

// Unsaved returns a phrase for each kind of work that Remove would destroy.
func (t Tree) Unsaved(ctx context.Context) (work []string, err error) {
	if !exists(t.Repository) && !exists(t.Path) || t.movedTo() != "" {
		return nil, nil
	}
	for _, find := range []func(context.Context) (string, error){t.unmerged, t.detached, t.changes, t.submodules, t.nested} {
		found, err := find(ctx)
		if err != nil {
			return nil, err
		} else if found != "" {
			work = append(work, found)
		}
	}
	if t.present() && exists(t.admin("locked")) {
		work = append(work, "a worktree that was locked with git worktree lock")
	}
	return work, nil
}

// head returns the commit that the tree has checked out, or had when it was deleted.
func (t Tree) head(ctx context.Context) (string, error) {
	return t.repository().commit(ctx, "worktrees/"+filepath.Base(t.Path)+"/HEAD")
}

func (t Tree) detached(ctx context.Context) (string, error) {
	head, err := t.head(ctx)
	if head == "" {
		return "", err
	}
	commits, err := t.repository().words(ctx, "rev-list", head, "--not", t.Start, "--branches", "--tags", "--remotes")
	if len(commits) == 0 {
		return "", err
	}
	return fmt.Sprintf("%s on no branch (%.12s)", phrase.Count(len(commits), "commit"), head), nil
}

// uncommitted returns the files that are changed, staged or untracked.
func (t Tree) uncommitted(ctx context.Context) ([]string, error) {
	if !t.present() {
		return nil, nil
	}
	return t.status(ctx, t.files())
}

// status is uncommitted for the checkout of g, which is the tree or one inside it.
func (t Tree) status(ctx context.Context, g git) ([]string, error) {
	masked, err := g.masked(ctx)
	if err != nil {
		return nil, err
	} else if len(masked) > 0 {
		var remove func()
		if g, remove, err = g.unmasking(ctx, masked, t.admin("")); err != nil {
			return nil, err
		}
		defer remove()
	}
	files, err := g.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	for i := range files {
		files[i] = files[i][min(len("XY "), len(files[i])):]
	}
	return files, err
}

func (t Tree) changes(ctx context.Context) (string, error) {
	files, err := t.uncommitted(ctx)
	if len(files) == 0 {
		return "", err
	}
	return "uncommitted changes to " + phrase.Some(files), err
}

// submodules finds commits that go with the tree even if the branch is merged,
// since each worktree has its own clone of a submodule.
func (t Tree) submodules(ctx context.Context) (string, error) {
	if !t.present() {
		return "", nil
	}
	admin := t.files()
	admin.dir = t.admin("")
	if clones, err := admin.existing(ctx, []string{"modules"}); len(clones) == 0 {
		return "", err
	}
	paths, err := t.files().words(ctx, "submodule", "foreach", "--quiet", "--recursive",
		`test -z "$(git rev-list -1 HEAD --branches --not --remotes --tags)" || printf '%s\n' "$displaypath"`)
	if len(paths) == 0 {
		return "", err
	}
	return "unpushed commits in the submodule " + phrase.Some(paths), err
}

// nested finds work in repositories inside the tree, of which the branch records only a commit's id.
func (t Tree) nested(ctx context.Context) (string, error) {
	if !t.present() {
		return "", nil
	}
	var found []string
	for queue, seen := []string{""}, 0; len(queue) > 0; queue, seen = queue[1:], seen+1 {
		if seen > maxNested {
			return "", fmt.Errorf("it has more than the limit of %d nested repositories", maxNested)
		}
		path, g := queue[0], t.files()
		g.dir = filepath.Join(t.Path, path)
		g = g.with("GIT_CEILING_DIRECTORIES=" + filepath.Dir(g.dir))
		inner, err := g.repositories(ctx)
		if err != nil {
			return "", err
		}
		for _, name := range inner {
			queue = append(queue, filepath.Join(path, name))
		}
		if path == "" {
			continue
		}
		work, err := t.status(ctx, g)
		if err == nil && len(work) == 0 {
			if work, err = g.existing(ctx, []string{".git/HEAD"}); len(work) > 0 { // it is no submodule
				work, err = g.words(ctx, "rev-list", "-1", "--all", "--not", "--remotes")
			}
		}
		if err != nil {
			return "", err
		} else if len(work) > 0 {
			found = append(found, path)
		}
	}
	if len(found) == 0 {
		return "", nil
	}
	return "changes or unpushed commits in the nested repository " + phrase.Some(found), nil
}

// repositories returns the folders that g's index has as commits, and that are checkouts.
func (g git) repositories(ctx context.Context) (names []string, err error) {
	entries, err := g.list(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		// A sandbox's links lead nowhere but to its own files.
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") && (g.inside != nil || isDir(filepath.Join(g.dir, name))) {
			names = append(names, name+"/.git")
		}
	}
	names, err = g.existing(ctx, names)
	for i := range names {
		names[i] = filepath.Dir(names[i])
	}
	return names, err
}

// isDir reports whether path is a folder, and not a link to one.
func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
