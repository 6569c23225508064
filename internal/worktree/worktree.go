package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const heads = "refs/heads/"

// A Tree is a worktree and its branch. Its owner stores it as JSON.
type Tree struct {
	User       User   `json:"-"`          // set before each use
	Repository string `json:"repository"` // the git folder that all its worktrees share
	Source     string `json:"source"`     // the checkout that it was made from
	Home       string `json:"home"`
	Path       string `json:"path"`
	Folder     string `json:"folder"` // the subfolder that it was made from, relative to Path
	Branch     string `json:"branch"`
	Base       string `json:"base"`  // a full ref, or else Start
	Start      string `json:"start"` // the commit at which the branch began
	// Mark is the first entry of the branch's reflog. Git writes it with the
	// branch and deletes it with the branch, so it proves whose that is.
	Mark   string `json:"mark"`
	Merged Merge  `json:"merged,omitzero"` // the last merge

	// Confined says that a sandbox has had the tree, whose files are then read
	// only through Inside. Both are set before each use.
	Confined bool   `json:"-"`
	Inside   Inside `json:"-"`
}

// A Request describes a tree to create.
type Request struct {
	ID     string // unique, in its first 8 characters too
	Name   string // what the folder and the default branch are called after
	From   string // a folder in a checkout
	Home   string // the state folder: the tree goes in its worktrees, and nothing is copied from it
	Branch string // by default berth/Name, made unique
	Base   string // by default what From has checked out
}

// BaseName returns the base as a person would write it.
func (t Tree) BaseName() string {
	for _, prefix := range []string{heads, "refs/remotes/", "refs/tags/"} {
		if name, ok := strings.CutPrefix(t.Base, prefix); ok {
			return name
		}
	}
	return t.Base
}

// repository returns a git for refs and objects, which needs no checkout.
func (t Tree) repository() git {
	return git{user: t.User, dir: t.Repository, env: []string{"GIT_DIR=" + t.Repository}, guarded: t.Confined || t.exposed()}
}

// at returns a git for a checkout of the user's. If that is broken, it does not take a repository above it instead.
func (t Tree) at(checkout string) git {
	return git{user: t.User, dir: checkout, env: []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(checkout)}, guarded: t.Confined || t.exposed(checkout)}
}

// admin returns the path of one of the files that the repository keeps about the tree.
func (t Tree) admin(name string) string {
	return filepath.Join(t.Repository, "worktrees", filepath.Base(t.Path), name)
}

// present reports whether the tree is there, and was checked out to the end.
func (t Tree) present() bool {
	reason, _ := os.ReadFile(t.admin("locked"))
	return exists(t.Path) && strings.TrimSpace(string(reason)) != t.Mark
}

// Create makes a tree. It gives it to record before it changes anything. After
// a failure, or a crash, the caller removes what was recorded.
func Create(ctx context.Context, user User, r Request, record func(Tree) error) (Tree, error) {
	t, err := plan(ctx, user, r)
	if err != nil {
		return t, err
	}
	err = t.locked(ctx, treesLock, func(held *os.File) (err error) {
		if t.Branch, err = t.repository().freeBranch(ctx, r); err != nil {
			return err
		}
		if err := record(t); err != nil {
			return err
		}
		return t.register(ctx, held, true)
	})
	if err != nil {
		return t, err
	}
	return t, t.fill(ctx)
}

// plan finds the repository and the base, and changes nothing.
func plan(ctx context.Context, user User, r Request) (t Tree, err error) {
	t = Tree{User: user, Mark: "berth: made for " + r.ID, Home: r.Home, Path: filepath.Join(r.Home, "worktrees", slug(r.Name)+"-"+r.ID[:8])}
	g := git{user: user, dir: r.From}
	if err := g.checkVersion(ctx); err != nil {
		return t, err
	}
	if t.Source, err = g.text(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return t, wire.Errorf(api.CodeStartFailed, "a worktree needs a git repository, and %q is not in a checkout of one (%w); run git init, or choose another folder with --cwd", r.From, err)
	}
	if t.Repository, err = g.text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return t, err
	}
	if t.Folder, err = g.text(ctx, "rev-parse", "--show-prefix"); err != nil {
		return t, err
	}
	if r.Branch != "" {
		if err := g.checkBranch(ctx, r.Branch); err != nil {
			return t, err
		}
	}
	base := cmp.Or(r.Base, "HEAD")
	switch t.Start, err = g.commit(ctx, base); {
	case r.Base != "" && (t.Start == "" || t.Start[0] == '^'):
		return t, wire.Errorf(wire.CodeInvalidArgument, "the base %.200q is not a branch, tag or commit of %s; git branch -a lists the branches", base, t.Source)
	case err != nil:
		return t, err
	case t.Start == "":
		return t, wire.Errorf(api.CodeStartFailed, "%s has no commits for a worktree to start from; make one first", t.Source)
	}
	t.Base, err = g.lookUp(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", base)
	if !strings.HasPrefix(t.Base, "refs/") {
		t.Base = t.Start
	}
	return t, err
}

// slug makes a name fit for a ref, and so for a folder that git calls the same.
func slug(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '.' }), ".")
	return cmp.Or(strings.TrimLeft(strings.ReplaceAll(name, ".lock", "-lock"), "-."), "tree")
}

func (g git) checkBranch(ctx context.Context, name string) error {
	err := g.do(ctx, "check-ref-format", heads+name)
	if denied(err) || name == "HEAD" || name == "@" || name[0] == '-' || strings.HasPrefix(name, "refs/") {
		return wire.Errorf(wire.CodeInvalidArgument, "%.200q cannot be a branch's name; choose one like fix/login", name)
	}
	return err
}

// freeBranch returns the name of the new branch.
func (g git) freeBranch(ctx context.Context, r Request) (string, error) {
	branches, err := g.words(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads)
	if err != nil {
		return "", err
	}
	// Branches are files, so a rules out a/b, and a/b rules out a.
	obstacle := func(name string) int {
		return slices.IndexFunc(branches, func(b string) bool {
			return strings.HasPrefix(b+"/", name+"/") || strings.HasPrefix(name, b+"/")
		})
	}
	if r.Branch != "" {
		if i := obstacle(r.Branch); i >= 0 {
			return "", wire.Errorf(api.CodeConflict, "cannot make the branch %s, since %s exists; choose another --branch, or start from it with --base %[2]s", r.Branch, branches[i])
		}
		return r.Branch, nil
	}
	stem := "berth/" + slug(r.Name)
	if slices.Contains(branches, "berth") {
		stem = "berth-" + slug(r.Name)
	}
	name := stem
	for n := 2; obstacle(name) >= 0; n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name, nil
}

// register adds an empty worktree, which stays locked with the mark until it is filled.
func (t Tree) register(ctx context.Context, held *os.File, newBranch bool) error {
	if err := os.MkdirAll(filepath.Dir(t.Path), 0o700); err != nil {
		return err
	}
	g := t.repository().holding(held)
	if newBranch {
		if err := g.do(ctx, "update-ref", "--create-reflog", "-m", t.Mark, heads+t.Branch, t.Start, ""); err != nil {
			return err
		}
	}
	return g.do(ctx, "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", t.Mark, "--", t.Path, t.Branch)
}

// fill is the slow part of git worktree add, which needs no lock.
func (t Tree) fill(ctx context.Context) error {
	g := t.files()
	if t.Confined { // inside, git has an index of its own
		if err := t.User.Guarded(t.admin("")).Stream(ctx, nil, "read-tree", "HEAD"); err != nil {
			return err
		}
	}
	if err := g.do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return err
	}
	if err := t.include(ctx); err != nil {
		return fmt.Errorf("copy the files that %s lists: %w", includeFile, err)
	}
	head, err := g.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := g.do(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(head)), head, "1"); err != nil {
		return fmt.Errorf("the repository's post-checkout hook failed: %w", err)
	}
	return errors.Join(t.makeFolder(), os.Remove(t.admin("locked")))
}

// makeFolder makes Folder, which is missing if git tracks nothing in it.
func (t Tree) makeFolder() error {
	root, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(filepath.Clean(t.Folder), os.FileMode(0o777&^t.User.Umask))
}

// Deleted reports whether Restore would have to check the branch out again.
func (t Tree) Deleted() bool {
	return !t.present() || !exists(filepath.Join(t.Path, ".git"))
}

// Restore checks the branch out again if the tree was deleted, and starts the
// branch again if that went too.
func (t Tree) Restore(ctx context.Context) error {
	_ = syscall.Rmdir(t.Path) // an empty folder is as good as none
	if t.present() {
		if !exists(filepath.Join(t.Path, ".git")) {
			return wire.Errorf(api.CodeConflict, "%s is no longer a git worktree; move it away, and try again", t.Path)
		}
		return t.makeFolder()
	}
	if to := t.movedTo(); to != "" {
		return wire.Errorf(api.CodeConflict, "it was moved to %s; move it back with git worktree move", to)
	}
	err := t.locked(ctx, treesLock, func(held *os.File) error {
		tip, err := t.repository().commit(ctx, heads+t.Branch)
		if err != nil {
			return err
		}
		if err := errors.Join(removeAll(t.Path), removeAll(t.admin(""))); err != nil {
			return err
		}
		return t.register(ctx, held, tip == "")
	})
	if err != nil {
		return err
	}
	return t.fill(ctx)
}
