package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/phrase"
)

// maxSquashSearch bounds the commits that are tried as a squash of the branch.
const maxSquashSearch = 500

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
