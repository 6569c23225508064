package cli

import (
	"context"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/wire"
)

func (a *app) sandboxExecCommands() []*cobra.Command {
	var c runner.Command
	var env []string
	var timeout duration
	cmd := a.command("exec BOX COMMAND…", "Run a command in a sandbox", func(ctx context.Context, args []string) (err error) {
		if c.Env, err = parseEnv(env); err != nil {
			return err
		}
		if c.Argv = args[1:]; timeout.value != nil {
			c.Timeout = max(*timeout.value, time.Nanosecond)
		}
		return a.exec(ctx, args[0], c)
	})
	cmd.Long = `Run a command in a sandbox. Its input, output and exit status pass through, and
so do signals. It has pipes and no terminal; for one, use berth run --in BOX.

What it leaves running goes on, and that output is discarded. A timeout, or the
death of berth itself, kills the command and all that it started.

--json affects only berth's own errors, not the command's output.`
	cmd.PreRun = a.passesStatus
	flags := cmd.Flags()
	flags.StringVar(&c.Cwd, "cwd", "", "its working `FOLDER`, inside (default: the sandbox's)")
	flags.StringArrayVarP(&env, "env", "e", nil, "set a variable, as `NAME=VALUE`, or NAME for its value here")
	flags.Var(&timeout, "timeout", "kill it after this `DURATION`, and exit with 124")
	return []*cobra.Command{cmd}
}

// exec asks the daemon only for the way in, so the command outlives the daemon.
func (a *app) exec(ctx context.Context, sandbox string, c runner.Command) error {
	c.Stdin, c.Stdout, c.Stderr = lenientInput{}, os.Stdout, os.Stderr
	if sameFile(os.Stdout, os.Stderr) { // so that the two stay in order
		c.Stderr = os.Stdout
	}
	if a.host.given() {
		return a.execThere(ctx, sandbox, c)
	}
	c.Umask = new(syscall.Umask(0))
	syscall.Umask(*c.Umask)
	c.Forward = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
	result, err := runner.ExecAt(ctx, func() (api.SandboxLocation, error) {
		return client.Do(ctx, a.client, api.SandboxLocate, api.SandboxTarget{Sandbox: sandbox})
	}, c)
	switch {
	case err != nil:
		return err
	case result.TimedOut:
		return exit{statusTimeout, wire.Errorf(wire.CodeDeadline, "timed out after %v, so the command and all that it started were killed", c.Timeout.Round(time.Microsecond))}
	case result.Code != 0:
		return exit{status: result.Code}
	}
	return nil
}

// lenientInput is standard input, which ends where it cannot be read, as under nohup.
type lenientInput struct{}

func (lenientInput) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

func sameFile(a, b *os.File) bool {
	first, err1 := a.Stat()
	second, err2 := b.Stat()
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}
