package worktree

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/wire"
)

// searchPaths are the variables that list where git and its children find code to run.
var searchPaths = []string{"PATH", "GIT_EXEC_PATH", "LD_LIBRARY_PATH"}

func (u User) writable() ([]string, error) {
	if u.Writable == nil {
		return nil, nil
	}
	return u.Writable()
}

// program returns the user's git, and the environment for it. Neither leads to a folder that a sandbox can write.
func (u User) program() (path string, env map[string]string, err error) {
	writable, err := u.writable()
	if err != nil {
		return "", nil, err
	}
	env = maps.Clone(u.Env)
	for _, name := range searchPaths {
		if len(writable) > 0 {
			dirs := slices.DeleteFunc(filepath.SplitList(env[name]), func(dir string) bool {
				return !filepath.IsAbs(dir) || subpath.Touches(dir+"/git", writable) // which may be a link itself
			})
			if delete(env, name); len(dirs) > 0 {
				env[name] = strings.Join(dirs, string(filepath.ListSeparator))
			}
		}
	}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if filepath.IsAbs(dir) {
			if path, err := exec.LookPath(dir + "/git"); err == nil {
				return path, env, nil
			}
		}
	}
	if env["PATH"] != u.Env["PATH"] {
		return "", nil, wire.Errorf(api.CodeUnavailable, "worktrees need git, which is not on the PATH outside the folders that sandboxes can write; install git 2.%d or later elsewhere", oldestMinor)
	}
	return "", nil, wire.Errorf(api.CodeUnavailable, "worktrees need git, which is not on the PATH; install git 2.%d or later", oldestMinor)
}

// exposed reports whether a sandbox can write any part of some checkouts of
// the user's, or of the tree's source. Hooks may be kept there.
func (t Tree) exposed(checkouts ...string) bool {
	writable, err := t.User.writable()
	return err != nil || slices.ContainsFunc(append(checkouts, t.Source), func(checkout string) bool {
		return exists(checkout+confinedSuffix) || subpath.Touches(checkout, writable) || slices.ContainsFunc(writable, func(dir string) bool {
			return subpath.Within(dir, checkout) && treeAround(t.Home, dir) == ""
		})
	})
}

// checkSigner refuses if a guarded git, which may sign or verify a commit,
// would take the program for that from what a sandbox has had a hand in.
func (t Tree) checkSigner(ctx context.Context, g git) error {
	if !g.guarded {
		return nil
	}
	fields, err := g.list(ctx, "config", "-z", "--show-origin", "--get-regexp", `^gpg\.(.*\.)?(program|defaultkeycommand)$`)
	if denied(err) {
		return nil
	} else if err != nil {
		return err
	}
	writable, err := t.User.writable()
	if err != nil {
		return err
	}
	suspect := func(path string) bool {
		if strings.HasPrefix(path, "~/") {
			path = t.User.Env["HOME"] + path[1:]
		} else if !filepath.IsAbs(path) {
			path = g.dir + "/" + path
		}
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil && subpath.Within(resolved, t.Repository) && subpath.Within(filepath.Clean(path), t.Repository) {
			return false
		}
		// An include starts in the git folder, so only its clean path says where it is.
		folders := append([]string{t.Source, t.Path, g.dir}, writable...)
		return subpath.Touches(filepath.Clean(path), folders) || err == nil && subpath.Touches(resolved, folders)
	}
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		file, inFile := strings.CutPrefix(fields[0], "file:")
		words := []string{value}
		if strings.HasSuffix(key, "command") {
			words = strings.Fields(value)
		}
		if inFile && suspect(file) || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "/") && suspect(word) }) {
			return wire.Errorf(api.CodeConflict, "nothing was merged, since %s is set in, or names, a file that a sandbox may have written; check it with git config --show-origin %[1]s, and move it out of the checkout or run git merge %s yourself", key, t.Branch)
		}
	}
	return nil
}
