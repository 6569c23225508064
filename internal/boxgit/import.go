package boxgit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

// imports has the calls for one sandbox take turns.
var imports turns.Locks[string]

func (g Git) host() worktree.Git   { return g.User.Guarded(g.Repo.Common) }
func (g Git) inside() worktree.Git { return g.Inside.Git(g.Repo.Top) }

// Imported returns the host's branch that has the sandbox's commits, or "".
func (g Git) Imported() string { return cmp.Or(g.Branch, g.load().Branch) }

// Import brings the sandbox's commits to the host. It moves no branch but
// berth's own. It enters the sandbox only if some ref has moved.
func (g Git) Import(ctx context.Context) error {
	if !g.Private() {
		return nil
	}
	release, err := imports.Lock(ctx, g.Dir)
	if err != nil {
		return err
	}
	defer release()
	s, now := g.load(), g.fingerprint()
	was, still := s, now != "" && now == s.Imported
	if g.Branch != "" {
		err = g.importBranch(ctx, &s, still)
	} else if !still {
		err = g.importHead(ctx, &s)
	}
	if s.Imported = now; err != nil || s == was {
		return err
	}
	return g.save(s)
}

// importBranch makes a worktree's branch the same on both sides.
func (g Git) importBranch(ctx context.Context, s *state, still bool) error {
	host, ref := g.host(), heads+g.Branch
	ours, err := host.Commit(ctx, ref)
	if err != nil || still && (ours == s.Tip || ours == "") {
		return err
	}
	theirs, err := g.inside().Commit(ctx, ref)
	if err != nil || theirs == "" {
		return err
	}
	if theirs != s.Tip && theirs != ours {
		if theirs, err = g.fetch(ctx, ref, theirs); err != nil {
			return err
		}
	}
	switch {
	case theirs == s.Tip && (ours == "" || ours == theirs):
		return nil
	case theirs == s.Tip || ours != s.Tip && ours != theirs && host.Reaches(ctx, ours, theirs):
		s.Tip = ours
		return g.follow(ctx, theirs, ours)
	case ours != s.Tip && ours != "" && !host.Reaches(ctx, theirs, ours):
		return wire.Errorf(api.CodeConflict, "%s has new commits both in the sandbox and outside it; join them with berth sandbox exec %s -- git merge --no-edit %.12s", g.Branch, g.Name, ours)
	}
	if err := g.move(ctx, g.Branch, ours, theirs); err != nil {
		return err
	}
	s.Tip = theirs
	return g.agree(ctx)
}

// move moves a branch of the host's, or makes it if from is "". Git would write through a link that was planted among its files.
func (g Git) move(ctx context.Context, branch, from, to string) error {
	for _, name := range []string{heads + branch, "logs/" + heads + branch, "logs/HEAD", "reftable"} {
		for ; name != "."; name = filepath.Dir(name) {
			if _, err := os.Readlink(filepath.Join(g.Repo.Common, name)); err == nil {
				return wire.Errorf(api.CodeConflict, "%s is a symbolic link, which berth does not write through; put what it leads to in its place", filepath.Join(g.Repo.Common, name))
			}
		}
	}
	return g.host().Stream(ctx, nil, "update-ref", "--no-deref", "--create-reflog", "-m", "berth: imported from "+g.Name, heads+branch, to, from)
}

// agree gives the host's worktree the index of its HEAD. Git takes another folder for the checkout, so it reads none of the files.
func (g Git) agree(ctx context.Context) error {
	tree := g.User.Guarded(g.Repo.GitDir).With("GIT_WORK_TREE=" + g.path(keptDir))
	if branch, _ := tree.Text(ctx, "symbolic-ref", "-q", "HEAD"); branch != heads+g.Branch {
		return nil
	}
	return tree.Stream(ctx, nil, "read-tree", "--reset", "-i", "--no-sparse-checkout", "HEAD")
}

// follow moves the sandbox's branch to where somebody has moved the host's.
func (g Git) follow(ctx context.Context, from, to string) error {
	inside := g.inside()
	if branch, _ := inside.Text(ctx, "symbolic-ref", "-q", "HEAD"); branch != heads+g.Branch {
		return inside.Stream(ctx, nil, "update-ref", heads+g.Branch, to, from)
	} else if g.Copy {
		return inside.Stream(ctx, nil, "reset", "-q", "--keep", to)
	}
	return inside.Stream(ctx, nil, "reset", "-q", to) // the files are the same ones
}

// importHead puts whatever the sandbox has checked out on a branch of berth's, if it has new commits.
func (g Git) importHead(ctx context.Context, s *state) error {
	host := g.host()
	tip, err := g.inside().Commit(ctx, "HEAD")
	if err != nil || tip == "" || tip == s.Tip || slices.Contains(g.origins(), tip) {
		return err
	}
	if tip, err = g.fetch(ctx, "HEAD", tip); err != nil {
		return err
	}
	if news, err := host.Text(ctx, "rev-list", "-1", tip, "--not", "--branches", "--remotes", "--tags"); news == "" {
		return err
	}
	old := ""
	if s.Branch != "" { // it stays berth's until somebody moves it or checks it out
		if found, _ := host.Text(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", heads+s.Branch); found == s.Tip {
			old = found
		}
	}
	for tries := 0; ; tries++ { // another sandbox may take the same name first
		if old == "" {
			if s.Branch, err = host.FreeBranch(ctx, g.Name); err != nil {
				return err
			}
		}
		err = g.move(ctx, s.Branch, old, tip)
		if old, s.Tip = "", tip; err == nil || tries == 3 {
			return err
		}
	}
}

func (g Git) origins() []string {
	text, _ := os.ReadFile(g.path(originsFile))
	return strings.Fields(string(text))
}

// known returns the host's refs and some other commits, as the lines with which --stdin leaves their history out.
func (g Git) known(ctx context.Context, more ...string) (*strings.Reader, error) {
	ids, err := g.host().Lines(ctx, "for-each-ref", "--format=%(objectname)", heads, "refs/remotes/", "refs/tags/")
	var lines strings.Builder
	for _, id := range append(ids, more...) {
		if id != "" {
			lines.WriteString("^" + id + "\n")
		}
	}
	return strings.NewReader(lines.String()), err
}

// Unsaved imports what it can, and returns a phrase for each kind of work that would still go with the sandbox.
func (g Git) Unsaved(ctx context.Context) ([]string, error) {
	work, err := g.unsavedCommits(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(g.path(privateDir, "modules")); err == nil {
		// The host's submodules are read-only. Git gives up at a nested repository that is none, having named those before it.
		paths, _ := g.inside().Lines(ctx, "submodule", "foreach", "--quiet", "--recursive",
			`test ! -w "$(git rev-parse --git-dir)" || test -z "$(git rev-list -1 HEAD --branches --not --remotes --tags)" || printf '%.200s\n' "$displaypath"`)
		if len(paths) > 0 {
			work = append(work, "unpushed commits in the submodule "+phrase.Some(paths))
		}
	}
	return work, nil
}

// Uncommitted reports whether the checkout, as the sandbox has it, differs from its HEAD.
func (g Git) Uncommitted(ctx context.Context) (bool, error) {
	changes, err := g.inside().Text(ctx, "status", "--porcelain", "--untracked-files=normal")
	return changes != "", err
}

// AnswersForCopy reports whether the sandbox has a copy of a worktree, whose work is judged as any worktree's is.
func (g Git) AnswersForCopy() bool { return g.Copy && g.Branch != "" }

func (g Git) unsavedCommits(ctx context.Context) ([]string, error) {
	now := g.fingerprint()
	if !g.Private() || now != "" && now == g.load().Saved {
		return nil, nil
	}
	if err := g.Import(ctx); err != nil {
		return []string{fmt.Sprintf("commits that cannot be imported (%v)", err)}, nil
	}
	release, err := imports.Lock(ctx, g.Dir)
	if err != nil {
		return nil, err
	}
	defer release()
	s := g.load()
	known, err := g.known(ctx, append(g.origins(), s.Tip)...)
	if err != nil {
		return nil, err
	}
	refs, err := g.inside().Reading(known).Lines(ctx, "log", "--no-show-signature", "--format=%S", "-1000", "--ignore-missing", "--stdin", "--all", "--not", "--remotes", "--")
	if err != nil {
		return nil, err
	} else if len(refs) == 0 {
		s.Saved = now
		return nil, g.save(s)
	}
	for i, ref := range refs {
		refs[i] = fmt.Sprintf("%.80s", strings.TrimPrefix(strings.TrimPrefix(ref, heads), "refs/"))
	}
	slices.Sort(refs)
	return []string{"commits that only the sandbox has, on " + phrase.Some(slices.Compact(refs))}, nil
}
