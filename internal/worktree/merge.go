package worktree

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/wire"
)

// A Merge says that the branch Into got the work up to Tip, by moving to Commit.
type Merge struct {
	Into    string       `json:"into"`
	Tip     string       `json:"tip"`
	Commit  string       `json:"commit"`
	Kind    api.MergeHow `json:"kind"`
	Commits int          `json:"commits"`
}

// MergeOptions say how to merge.
type MergeOptions struct {
	Into    string // by default the base
	Squash  bool
	Message string
	// Record is given the merge just before it takes effect.
	Record func(Merge) error
	// Earlier is what an interrupted attempt recorded. If that took effect, it is the result.
	Earlier Merge
}

// Merge merges the branch's commits, or changes nothing. The result is built
// without a checkout, and the target then only has to move forward. It also
// returns the files with uncommitted changes, which stay as they are.
func (t Tree) Merge(ctx context.Context, o MergeOptions) (m Merge, left []string, err error) {
	if left, err = t.uncommitted(ctx); err != nil {
		return m, nil, err
	}
	err = t.locked(ctx, mergeLock, func(held *os.File) (err error) {
		if m = o.Earlier; t.repository().reaches(ctx, heads+m.Into, m.Commit) {
			return nil
		}
		m, err = t.merge(ctx, held, o)
		return err
	})
	if wire.CodeOf(err) == api.CodeMergeConflict {
		t.shareBase(ctx, m.Into)
	} else if err == nil && m.Kind == api.MergeNothing && len(left) > 0 {
		err = wire.Errorf(api.CodeConflict, "%s has no commits to merge, only uncommitted changes to %s; commit them in %s first", t.Branch, phrase.Some(left), t.place())
	}
	return m, left, err
}

func (t Tree) merge(ctx context.Context, held *os.File, o MergeOptions) (m Merge, err error) {
	var old string
	if m.Into, old, err = t.target(ctx, o.Into); err != nil {
		return m, err
	}
	if m.Tip, err = t.tip(ctx); err != nil {
		return m, err
	}
	if merged, undone, err := t.contains(ctx, old, m.Tip); merged || err != nil {
		m.Commit, m.Kind = old, api.MergeNothing
		return m, err
	} else if len(undone) > 0 {
		return m, wire.Errorf(api.CodeConflict, "nothing was merged, since %s takes back changes to %s that were squashed or picked into %s, which a merge would miss; bring its later commits over with git cherry-pick",
			t.Branch, phrase.Some(undone), m.Into)
	}
	checkout, err := t.checkoutOf(ctx, m.Into)
	if err != nil {
		return m, err
	}
	g := t.repository()
	if checkout != "" {
		g = t.at(checkout)
	} else if t.present() && !t.Confined { // for the merge drivers that its attributes name
		g = t.at(t.Path)
	}
	if g, err = g.withoutDrivers(ctx); err != nil {
		return m, err
	}
	if err := t.checkSigner(ctx, g); err != nil {
		return m, err
	}
	if err := t.build(ctx, g, &m, old, o); err != nil {
		return m, err
	}
	if err := o.Record(m); err != nil {
		return m, err
	}
	// From here on, stopping would do more harm than finishing.
	ctx, g = context.WithoutCancel(ctx), g.holding(held)
	action := "berth merge " + t.Branch
	if checkout == "" {
		err = g.do(ctx, "update-ref", "-m", action, heads+m.Into, m.Commit, old)
	} else {
		err = g.with("GIT_REFLOG_ACTION="+action).do(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", m.Commit)
	}
	if err != nil {
		return m, wire.Errorf(api.CodeConflict, "nothing was merged, since %s in %s cannot move forward: %w", m.Into, cmp.Or(checkout, t.Repository), err)
	}
	return m, nil
}

// target returns the branch to merge into, and its commit.
func (t Tree) target(ctx context.Context, into string) (name, commit string, err error) {
	g := t.repository()
	name, local := strings.CutPrefix(t.Base, heads)
	if into != "" {
		if err := g.checkBranch(ctx, into); err != nil {
			return "", "", err
		}
		name = into
	} else if !local {
		return "", "", wire.Errorf(api.CodeConflict, "the base %s is not a local branch; name the one to merge into with --into", t.BaseName())
	}
	if name == t.Branch {
		return "", "", wire.Errorf(wire.CodeInvalidArgument, "%s cannot be merged into itself; name another branch with --into", name)
	}
	if commit, err = g.commit(ctx, heads+name); err == nil && commit == "" {
		err = wire.Errorf(api.CodeNotFound, "there is no branch %s; name the one to merge into with --into", name)
	}
	return name, commit, err
}

// tip returns the branch's commit, unless the work has gone elsewhere.
func (t Tree) tip(ctx context.Context) (string, error) {
	g := t.repository()
	tip, err := g.commit(ctx, heads+t.Branch)
	if err != nil {
		return "", err
	} else if tip == "" {
		return "", wire.Errorf(api.CodeNotFound, "the branch %s was deleted or renamed; merge its work with git", t.Branch)
	}
	head, err := t.head(ctx)
	if t.Confined && t.present() {
		head, err = t.files().commit(ctx, "HEAD")
	}
	if head != "" && !g.reaches(ctx, tip, head) {
		return "", wire.Errorf(api.CodeConflict, "the worktree has left %s, and has commits that it lacks (%.12s); bring them to that branch in %s first", t.Branch, head, t.place())
	}
	return tip, err
}

// checkoutOf returns the folder in which a branch is checked out, or "".
func (t Tree) checkoutOf(ctx context.Context, branch string) (folder string, err error) {
	err = t.locked(ctx, treesLock, func(*os.File) error {
		// A rebase leaves its branch for a while, and expects to find it unmoved.
		admins := []string{t.Repository}
		linked, _ := os.ReadDir(filepath.Join(t.Repository, "worktrees"))
		for _, entry := range linked {
			admins = append(admins, filepath.Join(t.Repository, "worktrees", entry.Name()))
		}
		for _, admin := range admins {
			for _, state := range []string{"rebase-merge", "rebase-apply"} {
				if name, _ := os.ReadFile(filepath.Join(admin, state, "head-name")); string(name) == heads+branch+"\n" {
					return wire.Errorf(api.CodeConflict, "%s is being rebased; finish or abort that first", branch)
				}
			}
		}
		fields, err := t.repository().list(ctx, "worktree", "list", "--porcelain", "-z")
		var path string
		for _, field := range fields {
			if next, ok := strings.CutPrefix(field, "worktree "); ok {
				path = next
			} else if field == "branch "+heads+branch && exists(path) && folder == "" {
				folder = path
			}
		}
		return err
	})
	// Git names a main checkout by its git folder where the two are apart, as in a submodule.
	if err == nil && folder == t.Repository {
		if own, _ := t.at(t.Source).text(ctx, "rev-parse", "--absolute-git-dir"); own == t.Repository {
			return t.Source, nil
		}
		return "", wire.Errorf(api.CodeConflict, "cannot tell in which folder %s is checked out; run git merge %s there", branch, t.Branch)
	}
	return folder, err
}

// build fills in the commit that m.Into, now at old, is to move to.
func (t Tree) build(ctx context.Context, g git, m *Merge, old string, o MergeOptions) error {
	known, squashed := []string{old}, t.squashed(ctx, old, m.Tip)
	if squashed != "" {
		known = append(known, squashed)
	}
	commits, err := g.words(ctx, append([]string{"rev-list", "--reverse", "--no-commit-header", "--format=* %s", m.Tip, "--not"}, known...)...)
	if err != nil {
		return err
	}
	m.Commits = len(commits)
	policy, err := g.lookUp(ctx, "config", "--type=bool-or-str", "merge.ff")
	switch {
	case err != nil:
		return err
	case o.Squash:
		m.Kind = api.MergeSquash
	case policy != "false" && g.reaches(ctx, m.Tip, old):
		m.Kind, m.Commit = api.MergeFastForward, m.Tip
		return nil
	case policy == "only":
		return wire.Errorf(api.CodeConflict, "%s has moved on, and merge.ff is only; rebase %s, or add --squash", m.Into, t.Branch)
	default:
		m.Kind = api.MergeCommit
	}

	ours, err := g.standIn(ctx, old, squashed)
	if err != nil {
		return err
	}
	tree, conflicts, err := g.mergeTree(ctx, ours, m.Tip)
	if err != nil {
		return err
	} else if conflicts != nil {
		refusal := wire.Errorf(api.CodeMergeConflict, "nothing was merged, since %s conflicts with %s in %s; run git merge %[2]s in %[4]s, resolve that, and try again",
			t.Branch, m.Into, cmp.Or(phrase.Some(conflicts), "a renamed folder"), t.place())
		refusal.Details, _ = json.Marshal(api.Conflicts{Files: conflicts[:min(len(conflicts), api.MaxMergeFiles)]})
		return refusal
	}
	args, message := []string{"commit-tree", tree, "-p", old, "-p", m.Tip}, fmt.Sprintf("Merge branch '%s' into %s", t.Branch, m.Into)
	if o.Squash {
		args, message = args[:4], fmt.Sprintf("Squash branch '%s'\n\n%s", t.Branch, strings.Join(commits, "\n"))
		if len(commits) == 1 {
			if message, err = g.text(ctx, "rev-list", "-1", "--no-commit-header", "--format=%B", m.Tip); err != nil {
				return err
			}
		}
	}
	if sign, _ := g.lookUp(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		args = append(args, "--gpg-sign")
	}
	if m.Commit, err = g.reading(strings.TrimSpace(cmp.Or(o.Message, message))+"\n").text(ctx, args...); err != nil {
		return wire.Errorf(api.CodeConflict, "nothing was merged, since git cannot commit: %w", err)
	}
	return nil
}

// squashed returns the commit of tip's history up to which the last merge squashed it into target, or "".
func (t Tree) squashed(ctx context.Context, target, tip string) string {
	g := t.repository()
	if last := t.Merged; last.Kind == api.MergeSquash && g.reaches(ctx, target, last.Commit) && g.reaches(ctx, tip, last.Tip) {
		return last.Tip
	}
	return ""
}

// standIn returns a commit like the given one that also has squashed, if any, in
// its history. Git does not know of a squash, and would merge from before it.
func (g git) standIn(ctx context.Context, commit, squashed string) (string, error) {
	if squashed == "" {
		return commit, nil
	}
	nobody := g.with("GIT_AUTHOR_NAME=berth", "GIT_AUTHOR_EMAIL=berth", "GIT_COMMITTER_NAME=berth", "GIT_COMMITTER_EMAIL=berth")
	return nobody.text(ctx, "commit-tree", "-m", "squashed", "-p", commit, "-p", squashed, commit+"^{tree}")
}

// mergeTree merges two commits into a tree. conflicts is nil if that is clean.
func (g git) mergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	if g.config == nil {
		if g, err = g.withoutDrivers(ctx); err != nil {
			return "", nil, err
		}
	}
	out, err := g.list(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	switch {
	case len(out) > 0 && err == nil:
		return out[0], nil, nil
	case len(out) > 0 && denied(err):
		return out[0], out[1:], nil
	}
	return "", nil, err
}
