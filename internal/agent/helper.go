package agent

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/api"
)

// helperWait bounds a run of an agent's program that is not a session.
const helperWait = 15 * time.Second

// helper returns a short run of an agent's program, which ends with ctx, children and all.
func helper(ctx context.Context, path, cwd string, env map[string]string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = cwd, []string{}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// runProgram runs the agent's program with arguments, in the variables that the session started with.
func (a *agent) runProgram(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, helperWait)
	defer cancel()
	like, err := a.sessions.Like(ctx, a.id)
	if err != nil {
		return err
	}
	env := map[string]string{}
	for _, variable := range cmp.Or(like.Inherit, &api.Inherit{}).Env {
		name, value, _ := strings.Cut(string(variable), "=")
		env[name] = value
	}
	program := a.state.Load().Program
	return helper(ctx, program[0], like.Cwd, env, slices.Concat(program[1:], args)).Run()
}
