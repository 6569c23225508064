package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/phrase"
)

// maxSquashSearch bounds the commits that are tried as a squash of the branch.
const maxSquashSearch = 500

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

func (t Tree) unmerged(ctx context.Context) (string, error) {
	g := t.repository()
	tip, err := g.commit(ctx, heads+t.Branch)
	if tip == "" {
		return "", err
	}
	targets, err := t.targets(ctx)
	if err != nil {
		return "", err
	}
	elsewhere := targets
	// What the branch inherited is not its to keep, unless the base has gone.
	if base, _ := g.commit(ctx, t.Base); base != "" {
		elsewhere = append(elsewhere, t.Start)
	}
	commits, err := g.reading(strings.Join(append([]string{tip}, elsewhere...), "\n^")+"\n").words(ctx, "rev-list", "--stdin")
	if len(commits) == 0 {
		return "", err
	}
	for _, target := range targets {
		if merged, _, err := t.contains(ctx, target, tip); merged || err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%s on %s that %s does not have", phrase.Count(len(commits), "commit"), t.Branch, t.BaseName()), nil
}

// targets returns the commits in which the branch counts as merged: the base,
// where it was last merged to, and their upstreams. If the base is not a local
// branch, or is one no longer, any other branch will do.
func (t Tree) targets(ctx context.Context) (commits []string, err error) {
	lines, err := t.repository().words(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(upstream)", heads, "refs/remotes/")
	tips, upstreams := map[string]string{}, map[string]string{}
	var branches []string
	for _, line := range lines {
		f := strings.SplitN(line, " ", 3)
		tips[f[0]], upstreams[f[0]] = f[1], f[2]
		if strings.HasPrefix(f[0], heads) {
			branches = append(branches, f[0])
		}
	}
	refs := []string{t.Base, upstreams[t.Base], heads + t.Merged.Into, upstreams[heads+t.Merged.Into]}
	if !slices.Contains(branches, t.Base) {
		refs = append(refs, branches...)
	}
	for _, ref := range refs {
		if tip := tips[ref]; tip != "" && ref != heads+t.Branch && !slices.Contains(commits, tip) {
			commits = append(commits, tip)
		}
	}
	return commits, err
}

// contains reports whether target has all of tip's work: as its commits, or
// squashed, rebased or picked. The latter holds if at some point of target's
// history a merge of tip would have changed nothing. If it only seems to, because
// tip takes back changes that target got from someone else's squash, undone names the files.
func (t Tree) contains(ctx context.Context, target, tip string) (merged bool, undone []string, err error) {
	g := t.repository()
	if g.reaches(ctx, target, tip) || t.Merged.Tip == tip && g.reaches(ctx, target, t.Merged.Commit) {
		return true, nil, nil
	}
	fork, err := g.lookUp(ctx, "merge-base", target, tip)
	if fork == "" {
		return false, nil, err
	}
	squashed := t.squashed(ctx, target, tip)
	since := cmp.Or(squashed, fork)
	net, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-only", since, tip)
	if err != nil {
		return false, nil, err
	}
	commits, err := g.words(ctx, "rev-list", "--topo-order", tip, "--not", target, since)
	if len(commits) == 0 {
		return false, nil, err
	}
	// That point is a commit which touches one of the same files.
	paths, err := g.reading(strings.Join(commits, "\n")+"\n").list(ctx, "diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only")
	if paths = append(paths, net...); err != nil || len(paths) == 0 {
		return false, nil, err
	}
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return strings.ContainsAny(path, "\r\n") })
	candidates, err := g.with("GIT_LITERAL_PATHSPECS=1").reading("--\n"+strings.Join(append(paths, ""), "\n")).
		words(ctx, "rev-list", "--stdin", "--reverse", "--full-history", "--no-commit-header", "--format=%H %T", fork+".."+target)
	if err != nil || len(candidates) == 0 {
		return false, nil, err
	}
	newest := len(candidates) - 1
	for _, candidate := range slices.Concat(candidates[newest:], candidates[:min(newest, maxSquashSearch)]) {
		commit, before, _ := strings.Cut(candidate, " ")
		if squashed != "" && !g.reaches(ctx, commit, t.Merged.Commit) {
			continue
		}
		if commit, err = g.standIn(ctx, commit, squashed); err != nil {
			return false, nil, err
		}
		if after, conflicts, err := g.mergeTree(ctx, commit, tip); err != nil {
			return false, nil, err
		} else if conflicts != nil || after != before {
			continue
		}
		if undone, err = g.undone(ctx, commit, tip, commits[1:]); err != nil {
			return false, nil, err
		} else if len(undone) == 0 {
			return len(net) > 0, nil, nil // commits that undo each other are in no squash
		}
	}
	return false, undone, nil
}

// undone returns files in which commit has a change that one of tip's earlier
// commits made and tip has taken back. A merge from their fork cannot see that,
// but one from the earlier commit does.
func (g git) undone(ctx context.Context, commit, tip string, earlier []string) ([]string, error) {
	for _, from := range earlier {
		ours, err := g.standIn(ctx, commit, from)
		if err != nil {
			return nil, err
		}
		tree, conflicts, err := g.mergeTree(ctx, ours, tip)
		if err != nil {
			return nil, err
		}
		files, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-only", commit, tree)
		// Where they conflict, commit has a change of its own.
		files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(conflicts, file) })
		if err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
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
