package cli

// -H: a command uses another machine's daemon, and that machine's paths.

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/internal/sshlink"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/wire"
)

// How long ssh may take to connect: by itself, and with a person to answer it.
const sshWait, promptWait = 15 * time.Second, 2 * time.Minute

// A remote is the -H flag, and the machine that it names.
type remote struct {
	address string
	target  sshlink.Target
	dir     atomic.Pointer[string] // where a login starts, once there has been a link
}

func (r *remote) Set(text string) (err error) {
	r.address = text
	r.target, err = sshlink.Parse(text)
	return err
}

func (r *remote) Type() string   { return "address" }
func (r *remote) String() string { return r.address }
func (r *remote) given() bool    { return r.address != "" }

func (r *remote) flags() []string {
	if !r.given() {
		return nil
	}
	return []string{"--host", r.address}
}

// connect lets ssh ask for a password or about a host's key only the first time, since the terminal may be a session's later.
func (r *remote) connect(ctx context.Context) (*wire.Peer, error) {
	dial := func(limit time.Duration, o sshlink.Options) (sshlink.Link, error) {
		soon, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return r.target.Dial(soon, o)
	}
	link, err := dial(sshWait, sshlink.Options{})
	if err != nil && r.dir.Load() == nil && hasTerminal() &&
		(strings.Contains(err.Error(), "Permission denied") || strings.Contains(err.Error(), "Host key verification failed")) {
		link, err = dial(promptWait, sshlink.Options{Prompt: true})
	}
	if err == nil {
		r.dir.Store(&link.Dir)
	} else if ctx.Err() != nil {
		err = ctx.Err()
	}
	return link.Peer, err
}

func hasTerminal() bool { return isTerminal(os.Stdin) || isTerminal(os.Stderr) }

// startKey holds, in the context of a command for another machine, a function that returns where its relative paths start.
type startKey struct{}

func (a *app) withHostPaths(ctx context.Context) context.Context {
	return context.WithValue(ctx, startKey{}, func() (string, error) {
		if _, err := client.Do(ctx, a.client, api.DaemonStatus, api.Empty{}); err != nil {
			return "", err
		}
		return *a.host.dir.Load(), nil
	})
}

func withNodePaths(ctx context.Context) context.Context {
	return context.WithValue(ctx, startKey{}, func() (string, error) {
		return "", usage("with --node a path is that machine's, so it must start with /")
	})
}

// absolute is filepath.Abs on the machine that a command is for.
func absolute(ctx context.Context, path string) (string, error) {
	start, remote := ctx.Value(startKey{}).(func() (string, error))
	if !remote || filepath.IsAbs(path) {
		return filepath.Abs(path)
	}
	dir, err := start()
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = path[1:]
	}
	return filepath.Join(dir, path), err
}

// homeFolder returns what ~ stands for. On another machine that is left to absolute.
func homeFolder(ctx context.Context) string {
	if ctx.Value(startKey{}) != nil {
		return "~"
	}
	return os.Getenv("HOME")
}

// runsThere reports whether a command works on its machine's files or processes, and not only through the daemon.
func runsThere(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{
		"daemon", "doctor", "backup", "restore", "version", "mcp", "paperclip", "plugin new", "sandbox cp", "attachment add", "fleet init", "fleet setup", "fleet join",
	}, func(name string) bool { return strings.HasPrefix(cmd.CommandPath()+" ", "berth "+name+" ") })
}

// runThere has the other machine's berth run the command.
func (a *app) runThere(cmd *cobra.Command) error {
	args := strings.Fields(cmd.CommandPath())[1:]
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if f.Name != "host" {
				args = append(args, "--"+f.Name+"="+value)
			}
		}
	})
	ssh := a.host.target.Command(cmd.Context(), hasTerminal(), slices.Concat(args, []string{"--"}, cmd.Flags().Args())...)
	var shown sync.WaitGroup
	stdout, stderr := harmless(os.Stdout, &shown), harmless(os.Stderr, &shown)
	ssh.Stdin, ssh.Stdout, ssh.Stderr, ssh.WaitDelay = os.Stdin, stdout, stderr, time.Second
	err := ssh.Run()
	stdout.Close()
	stderr.Close()
	shown.Wait()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && slices.Contains([]int{126, 127, 255, -1}, ended.ExitCode()) {
		return a.host.target.Explain(ended.ExitCode(), "ssh failed")
	} else if ok {
		return exit{status: ended.ExitCode()}
	} else if errors.Is(err, exec.ErrWaitDelay) { // a ControlPersist master keeps stderr
		return nil
	}
	return err
}

// harmless returns a writer to f which, if that is a terminal, cannot control it.
func harmless(f *os.File, copies *sync.WaitGroup) io.WriteCloser {
	r, w := io.Pipe()
	copies.Go(func() {
		var err error
		if !isTerminal(f) {
			_, err = io.Copy(f, r)
		}
		for lines := bufio.NewScanner(r); err == nil && lines.Scan(); {
			_, err = io.WriteString(f, plain(lines.Text())+"\n")
		}
		r.CloseWithError(err)
	})
	return w
}

// execThere is exec through the daemon. The command dies with the link.
func (a *app) execThere(ctx context.Context, sandbox string, c runner.Command) error {
	p := api.ExecParams{Sandbox: sandbox, Command: c.Argv, Cwd: c.Cwd, Env: c.Env, TimeoutMs: (c.Timeout + time.Millisecond - 1).Milliseconds()}
	result, err := a.client.Exec(ctx, p, c.Stdin, os.Stdout, os.Stderr)
	if err != nil {
		return err
	} else if result.TimedOut {
		return exit{statusTimeout, wire.Errorf(wire.CodeDeadline, "timed out after %v, so the command and all that it started were killed", c.Timeout)}
	}
	return passOn(api.Session{ExitCode: result.ExitCode, Signal: result.Signal})
}

func (a *app) stdioCommand() *cobra.Command {
	return a.local("stdio", "Join standard input and output to the daemon; ssh runs this for -H and for hosts", func(ctx context.Context, _ []string) error {
		return sshlink.Serve(os.Stdin, os.Stdout, func() (io.ReadWriteCloser, error) {
			if err := launcher.Outside(); err != nil {
				return nil, err
			}
			status, err := client.Do(ctx, a.client, api.DaemonStatus, api.Empty{})
			if a.client.Close(); err != nil {
				return nil, err
			}
			return unixsock.Dial(ctx, status.Socket)
		})
	})
}
