package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/wire"
)

// oldestMinor is that of git 2.38, the first that can merge without a checkout.
const oldestMinor = 38

// A User is whom git runs for. The environment says where git and its
// configuration are, and who commits.
type User struct {
	Env   map[string]string `json:"env"`
	Umask int               `json:"umask"`
	// Writable returns the folders that sandboxes can write, from which no git is to take a program. It is set before each use.
	Writable func() ([]string, error) `json:"-"`
}

// Lasting returns u with only the variables that locate git and its
// configuration. They hold no secret, so they can be stored.
func (u User) Lasting() User {
	env := map[string]string{}
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := u.Env[name]; ok {
			env[name] = value
		}
	}
	return User{env, u.Umask, u.Writable}
}

// Unpin removes the variables that tie git to one repository, whatever its folder.
func Unpin(env map[string]string) {
	for _, name := range []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG",
	} {
		delete(env, name)
	}
}

// A git is a way to run git. Its methods that return one change a copy.
type git struct {
	user  User
	dir   string
	env   []string // beside the user's
	stdin io.Reader

	inside  Inside   // where it runs, if not on the host
	guarded bool     // it runs on the host, with guards
	config  []string // more of those
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) reading(text string) git {
	g.stdin = strings.NewReader(text)
	return g
}

// A failure is git's exit with a status other than 0.
type failure struct {
	command string
	status  int
	said    string // the end of its stderr, on one line
}

func (f *failure) Error() string {
	return fmt.Sprintf("git %s: %s", f.command, cmp.Or(f.said, fmt.Sprint("exit status ", f.status)))
}

// denied reports whether err is status 1, by which git answers "no".
func denied(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == 1
}

// maxStderr is how many of the last bytes of git's stderr an error has.
const maxStderr = 2000

// oneLine makes a part of a sentence of what git said.
func oneLine(stderr []byte) string {
	return strings.Join(strings.Fields(strings.NewReplacer("fatal: ", "", "error: ", "").Replace(string(stderr))), " ")
}

// maxOutput bounds what is kept of one command's output.
const maxOutput = 256 << 20

// A bounded is a writer that fails beyond maxOutput.
type bounded struct {
	text strings.Builder
	err  error
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxOutput {
		b.err = wire.Errorf(wire.CodeLimit, "git printed more than the limit of %d MiB", maxOutput>>20)
		return 0, b.err
	}
	return b.text.Write(p)
}

// stream runs git with its output going to w.
func (g git) stream(ctx context.Context, w io.Writer, args ...string) error {
	if g.inside != nil {
		return g.enter(ctx, w, args[0], slices.Concat([]string{"git", "-C", g.dir}, args))
	}
	program, env, err := g.user.program()
	if err != nil {
		return err
	}
	Unpin(env)
	for _, name := range []string{"GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"} {
		delete(env, name)
	}
	// Only a shell can give one child a umask. The arguments pass through it untouched.
	script := fmt.Sprintf(`umask %03o; exec "$0" "$@"`, g.user.Umask&0o777)
	cmd := exec.CommandContext(ctx, "/bin/sh", slices.Concat([]string{"-c", script, program, "-C", g.dir}, args)...)
	cmd.Env = slices.Concat(environ.List[string](env), []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}, g.env)
	if g.guarded {
		cmd.Env = slices.Concat(cmd.Env, settings(env, slices.Concat(guards, g.config)), []string{"GIT_ALLOW_PROTOCOL=none"})
	}
	stderr := clip.Tail{Limit: maxStderr}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = g.stdin, w, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// On SIGTERM git removes its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if w == nil { // a hook may leave a process behind that keeps stderr open
		cmd.WaitDelay = time.Second
	}
	err = cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return &failure{args[0], exit.ExitCode(), oneLine(stderr.Kept)}
	}
	return cmp.Or(ctx.Err(), err)
}

// do runs git for its effect.
func (g git) do(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

// text returns git's output without its last newline, also when it fails.
func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out bounded
	err := g.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.text.String(), "\n"), cmp.Or(out.err, err)
}

// list is text for output whose items end in NUL.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// words is text for a list of refs or object ids.
func (g git) words(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

// lookUp is text for a question that may have no answer, which is then "".
func (g git) lookUp(ctx context.Context, args ...string) (string, error) {
	out, err := g.text(ctx, args...)
	if denied(err) {
		return "", nil
	}
	return out, err
}

// commit returns the id of the commit that rev names, or "".
func (g git) commit(ctx context.Context, rev string) (string, error) {
	id, err := g.lookUp(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	if g.inside != nil && id != "" && !IsID(id) {
		return "", fmt.Errorf("git rev-parse printed %.80q for a commit", id)
	}
	return id, err
}

// reaches reports whether commit is in the history of from. One that no longer exists is not.
func (g git) reaches(ctx context.Context, from, commit string) bool {
	return commit != "" && g.do(ctx, "merge-base", "--is-ancestor", commit, from) == nil
}

func (g git) checkVersion(ctx context.Context) error {
	version, err := g.text(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < oldestMinor) {
		return wire.Errorf(api.CodeUnavailable, "worktrees need git 2.%d or later, and this is %s; upgrade it", oldestMinor, version)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}
