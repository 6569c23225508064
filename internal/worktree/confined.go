package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/wire"
)

// A Command is a program to run in a sandbox.
type Command struct {
	Argv           []string
	Env            []string // beside the sandbox's own
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// An Inside runs a command in a sandbox, and returns its exit status.
// There a tree and its git folder have the paths that they have
// on the host. What the command prints is untrusted.
type Inside func(context.Context, Command) (status int, err error)

// insideWait bounds one command in a sandbox, which could keep it waiting for good.
const insideWait = 2 * time.Minute

var errSlow = wire.Errorf(wire.CodeDeadline, "git in the sandbox took longer than the limit of %v", insideWait)

// confinedSuffix names the file beside a tree which says that a sandbox has had it.
const confinedSuffix = ".confined"

// treeAround returns the tree of a home that a path without links is in, or "".
func treeAround(home, path string) string {
	trees, err := filepath.EvalSymlinks(filepath.Join(home, "worktrees"))
	if rest, ok := strings.CutPrefix(path, trees+"/"); ok && err == nil {
		name, _, _ := strings.Cut(rest, "/")
		return filepath.Join(trees, name)
	}
	return ""
}

// Confine notes that a sandbox can write a path, if that is in one of a home's trees.
func Confine(home, path string) error {
	if tree := treeAround(home, path); tree != "" {
		return os.WriteFile(tree+confinedSuffix, nil, 0o600)
	}
	return nil
}

// WasConfined reports whether Confine was ever called for the tree.
func (t Tree) WasConfined() bool { return exists(t.Path + confinedSuffix) }

// MadeFor reports whether path is the tree that Create made for an id.
func MadeFor(home, path, id string) bool {
	return len(id) >= 8 && strings.HasSuffix(path, "-"+id[:8]) && treeAround(home, path) == path
}

// files returns the git that reads and writes the tree's files.
func (t Tree) files() git {
	g := git{user: t.User, dir: t.Path, env: []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(t.Path)}}
	if t.Confined {
		g.inside = func(ctx context.Context, c Command) (int, error) { return t.Inside(ctx, c) } // never nil, so never the host
	} else if t.exposed() { // it shares the source's settings, and may have copies of its hooks
		g = g.with(settings(t.User.Env, guards)...)
	}
	return g
}

// place says where a person is to run git on the tree.
func (t Tree) place() string {
	if t.Confined {
		return "its sandbox"
	}
	return t.Path
}

// guards keep the host's git from running a program while it handles what a
// sandbox made. The user's own settings can name one in the checkout, as
// core.hooksPath often does.
var guards = []string{
	"core.hooksPath", os.DevNull, "core.fsmonitor", "false", "submodule.recurse", "false", "maintenance.auto", "false", "gc.auto", "0",
}

// settings returns the variables that give git pairs of keys and values, after those that env gives it.
func settings(env map[string]string, pairs []string) (variables []string) {
	n, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"])
	for pair := range slices.Chunk(pairs, 2) {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, pair[1]))
		n++
	}
	return append(variables, fmt.Sprint("GIT_CONFIG_COUNT=", n), "GIT_CONFIG_PARAMETERS=")
}

// withoutDrivers keeps a guarded git from running the filters and merge drivers
// that attributes can name. Files are then taken as they are, and merged as text.
func (g git) withoutDrivers(ctx context.Context) (git, error) {
	if !g.guarded {
		return g, nil
	}
	keys, err := g.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^(filter|merge)\..+\.`)
	if denied(err) {
		return g, nil
	}
	harmless := map[string]string{".clean": "", ".smudge": "", ".process": "", ".required": "false", ".driver": "git merge-file -q %A %O %B"}
	for _, key := range keys {
		if value, ok := harmless[filepath.Ext(key)]; ok {
			g.config = slices.Concat(g.config, []string{key, value})
		}
	}
	return g, err
}

// shell runs a script in g's sandbox.
func (g git) shell(ctx context.Context, script string, args ...string) (string, error) {
	var out bounded
	err := g.enter(ctx, &out, "sh", slices.Concat([]string{"sh", "-ec", script, "sh"}, args))
	return strings.TrimSuffix(out.text.String(), "\n"), cmp.Or(out.err, err)
}

func (g git) enter(ctx context.Context, w io.Writer, name string, argv []string) error {
	if _, kept := w.(*bounded); kept || w == nil { // a stream lasts as long as its reader likes
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, insideWait, errSlow)
		defer cancel()
	}
	stderr := clip.Tail{Limit: maxStderr}
	env := slices.Concat([]string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}, g.env)
	status, err := g.inside(ctx, Command{Argv: argv, Env: env, Stdin: g.stdin, Stdout: cmp.Or(w, io.Discard), Stderr: &stderr})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	} else if status == 0 {
		return nil
	}
	return &failure{name, status, oneLine(stderr.Kept)}
}

// existing returns those of some paths, from g's folder, that are there.
func (g git) existing(ctx context.Context, paths []string) ([]string, error) {
	if g.inside == nil || len(paths) == 0 {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !exists(g.dir + "/" + path) }), nil
	}
	const script = `cd "$1"; xargs -0 sh -c 'for p; do if [ -e "$p" ] || [ -h "$p" ]; then printf "%s\0" "$p"; fi; done' sh`
	out, err := g.reading(strings.Join(paths, "\x00")+"\x00").shell(ctx, script, g.dir)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// withIndexCopy returns g with a copy of its index, in a new folder in parent, and the way to delete that.
func (g git) withIndexCopy(ctx context.Context, parent string) (_ git, remove func(), err error) {
	index, err := g.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return g, nil, err
	}
	var scratch string
	if g.inside != nil {
		scratch, err = g.shell(ctx, `d=$(mktemp -d "$1/berth-index.XXXXXX"); [ ! -e "$2" ] || cp -p "$2" "$d/index"; echo "$d"`, parent, index)
		remove = func() { _, _ = g.shell(context.WithoutCancel(ctx), `rm -rf "$1"`, scratch) } // or else it goes with the sandbox
	} else if scratch, err = os.MkdirTemp(parent, "berth-index"); err == nil {
		remove = func() { _ = os.RemoveAll(scratch) } // or else it goes with the tree
		if exists(index) {
			if err = copyIndex(index, filepath.Join(scratch, "index")); err != nil {
				remove()
			}
		}
	}
	return g.with("GIT_INDEX_FILE=" + filepath.Join(scratch, "index")), remove, err
}

// shareBase brings the sandbox's copy of a branch forward to the host's, so
// that it can merge that. One that has commits of its own there stays.
func (t Tree) shareBase(ctx context.Context, branch string) {
	if t.Confined && t.present() {
		if commit, _ := t.repository().commit(ctx, heads+branch); commit != "" {
			const script = `cd "$1"; ! git show-ref -q --verify "refs/heads/$2" || git merge-base --is-ancestor "refs/heads/$2" "$3"; git branch -f -- "$2" "$3"`
			_, _ = t.files().shell(ctx, script, t.Path, branch, commit)
		}
	}
}
