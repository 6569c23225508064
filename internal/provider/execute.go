package provider

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// maxOutput bounds each output of a command as JSON, so that both fit in a message.
const maxOutput = 48 << 20

// run runs a command in a sandbox. It asks the daemon only for the way in, so the command outlives the daemon.
func (p *provider) run(ctx context.Context, box api.Sandbox, c runner.Command) (runner.Result, error) {
	if err := (api.ExecParams{Command: c.Argv, Cwd: c.Cwd, Env: c.Env}).Validate(); err != nil {
		return runner.Result{}, err
	}
	if !path.IsAbs(c.Cwd) {
		c.Cwd = path.Join(workspace(box), c.Cwd)
	}
	return runner.ExecAt(ctx, func() (api.SandboxLocation, error) {
		return client.Do(ctx, p.client, api.SandboxLocate, api.SandboxTarget{Sandbox: box.ID})
	}, c)
}

// timeout returns a command's own time limit, or else the config's.
func timeout(ms int64, env plugin.Environment) (time.Duration, error) {
	configured, _ := env.Config["timeoutMs"].(float64)
	ms = cmp.Or(ms, int64(configured))
	return time.Duration(ms) * time.Millisecond, api.ExecParams{Command: []string{"true"}, TimeoutMs: ms}.Validate()
}

// execute gives each command a process tree of its own, so there is no session for bypassSession to bypass.
func (p *provider) execute(ctx context.Context, host *plugin.Host, e plugin.ExecuteParams) (result plugin.ExecuteResult, err error) {
	limit, err := timeout(e.TimeoutMs, e.Environment)
	if err != nil {
		return result, err
	}
	u, err := p.use(ctx, e.CompanyID, text(e.Lease.ProviderLeaseID), call)
	if err != nil {
		return result, err
	}
	defer u.done()
	logged := func(stream string, kept *tail) *textWriter {
		return &textWriter{emit: func(chunk string) error {
			_, _ = kept.Write([]byte(chunk))
			_, _ = plugin.ExecuteLog.Call(u.ctx, host, plugin.ExecuteLogParams{Stream: stream, Chunk: chunk}) // the result has it too
			return nil
		}}
	}
	kept := [2]tail{{limit: maxOutput}, {limit: maxOutput}}
	stdout, stderr := logged("stdout", &kept[0]), logged("stderr", &kept[1])
	end, err := p.run(u.ctx, u.box, runner.Command{
		Argv: append([]string{e.Command}, e.Args...), Cwd: e.Cwd, Env: e.Env, Timeout: limit,
		Stdin: strings.NewReader(text(e.Stdin)), Stdout: stdout, Stderr: stderr,
	})
	switch {
	case err == nil:
	case wire.CodeOf(err) == api.CodeStartFailed: // as a shell would have it
		end = runner.Result{Code: 127}
		_, _ = stderr.Write([]byte("berth: " + err.Error() + "\n"))
	case errors.Is(context.Cause(u.ctx), errEnded), u.box.Expired():
		end = runner.Result{Signal: "SIGKILL", TimedOut: u.box.Expired()}
	default:
		return result, err
	}
	_, _ = stdout.flush(), stderr.flush()
	result = plugin.ExecuteResult{ExitCode: exitCode(end), Signal: end.Signal, TimedOut: end.TimedOut, Stdout: kept[0].text(), Stderr: kept[1].text()}
	if kept[0].cut || kept[1].cut {
		result.Metadata = plugin.Object{"truncated": true}
	}
	return result, nil
}

// exitCode is nil after death by a signal.
func exitCode(end runner.Result) *int {
	if end.Signal != "" {
		return nil
	}
	return &end.Code
}
