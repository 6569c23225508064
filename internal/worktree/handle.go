package worktree

import (
	"context"
	"io"
	"strings"
)

// IsID reports whether text is the full id of an object.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// A Git runs the user's git for another package. Its methods that return one change a copy.
type Git struct{ g git }

// Guarded returns a git for one git folder of the host. It runs no hook and reaches no remote.
func (u User) Guarded(gitDir string) Git {
	return Git{git{user: u, dir: gitDir, env: []string{"GIT_DIR=" + gitDir}, guarded: true}}
}

// Git returns a git for a folder in the sandbox.
func (in Inside) Git(dir string) Git { return Git{git{dir: dir, inside: in}} }

// Trusts reports whether the user's git will work in a checkout that is someone else's.
func (u User) Trusts(ctx context.Context, checkout string) bool {
	return git{user: u, dir: checkout, guarded: true}.do(ctx, "rev-parse", "--git-dir") == nil
}

// HasGit reports whether git is on the user's PATH.
func (u User) HasGit() bool {
	_, _, err := u.program()
	return err == nil
}

// With adds variables.
func (g Git) With(env ...string) Git { return Git{g.g.with(env...)} }

// Reading sets stdin.
func (g Git) Reading(r io.Reader) Git {
	g.g.stdin = r
	return g
}

// Stream runs git with its output going to w, which may be nil.
func (g Git) Stream(ctx context.Context, w io.Writer, args ...string) error {
	return g.g.stream(ctx, w, args...)
}

// Text returns git's output without its last newline, or "" if it answers "no".
func (g Git) Text(ctx context.Context, args ...string) (string, error) {
	return g.g.lookUp(ctx, args...)
}

// Lines returns the lines of git's output.
func (g Git) Lines(ctx context.Context, args ...string) ([]string, error) {
	return g.g.words(ctx, args...)
}

// Commit returns the id of the commit that rev names, or "".
func (g Git) Commit(ctx context.Context, rev string) (string, error) { return g.g.commit(ctx, rev) }

// Reaches reports whether commit is in the history of from.
func (g Git) Reaches(ctx context.Context, from, commit string) bool {
	return g.g.reaches(ctx, from, commit)
}

// FreeBranch returns berth/name, or the nearest to it that a new branch can be called.
func (g Git) FreeBranch(ctx context.Context, name string) (string, error) {
	return g.g.freeBranch(ctx, Request{Name: name})
}
