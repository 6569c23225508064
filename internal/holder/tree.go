package holder

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/program"
	"github.com/berth/berth/internal/runner"
)

// runnerWait bounds a start in a sandbox that is paused or frozen. It is less than the daemon waits.
const runnerWait = 25 * time.Second

// A tree is a session's processes: a [proctree.Tree], or in a sandbox a
// [runner.Session]. Either way its pids are the host's.
type tree interface {
	Leader() proctree.ID
	Exited() <-chan struct{}
	Status() proctree.Status
	Touch()
	List() []proctree.Process
	SignalLeader(syscall.Signal) error
	SignalGroup(syscall.Signal) error
	End(sig syscall.Signal, grace time.Duration) error
}

// open opens all that a run needs before its program starts, and returns the program's stdio.
func (h *holder) open(terminal opener) (stdio [3]*os.File, err error) {
	if stdio, err = h.openStdio(terminal); err == nil {
		err = h.openFiles()
	}
	return stdio, err
}

// startOnHost starts the program as this process's child.
func (h *holder) startOnHost() (stdio [3]*os.File, err error) {
	if stdio, err = h.open(pty.Open); err != nil {
		return stdio, err
	}
	spec := h.spec
	env := make([]string, len(spec.Env))
	for i, v := range spec.Env {
		env[i] = string(v)
	}
	defer syscall.Umask(syscall.Umask(spec.Umask))
	h.tree, err = proctree.Start(proctree.Spec{
		Path: spec.Path, Argv: spec.Argv, Env: env, Dir: spec.Cwd,
		Stdio: stdio, TTY: spec.Mode == api.TTY, Trace: spec.Trace,
	}, h.note)
	if err != nil {
		return stdio, program.Host.Explain(spec.Argv[0], err)
	}
	return stdio, nil
}

// startInSandbox opens the gate, and has a runner start the program.
func (h *holder) startInSandbox() (stdio [3]*os.File, err error) {
	spec := h.spec
	if h.gate, err = openGate(*spec.Box, spec.Session); err != nil {
		return stdio, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), runnerWait)
	defer cancel()
	inside, err := runner.Dial(ctx, spec.Box.Socket, spec.Mode == api.TTY)
	if err != nil {
		return stdio, err
	}
	if stdio, err = h.open(inside.OpenTerminal); err == nil {
		err = inside.Start(ctx, runner.Program{
			Path: []byte(spec.Path), Argv: runner.Bytes(spec.Argv), Env: spec.Env, Cwd: []byte(spec.Cwd),
			Umask: spec.Umask, TTY: spec.Mode == api.TTY, Trace: spec.Trace,
		}, stdio, h.note)
	}
	if err != nil {
		inside.Close()
		return stdio, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tree, h.state.Holder, h.state.InnerPID = inside, proctree.Self(), inside.InnerPID()
	return stdio, nil
}

func (h *holder) signal(_ context.Context, p api.SignalParams) (api.Empty, error) {
	sig, err := proctree.ParseSignal(p.Signal)
	if err != nil {
		return api.Empty{}, err
	}
	select {
	case <-h.tree.Exited():
		return api.Empty{}, errEnded()
	default:
	}
	h.tree.Touch()
	if p.Group {
		return api.Empty{}, h.tree.SignalGroup(sig)
	}
	return api.Empty{}, h.tree.SignalLeader(sig)
}

func (h *holder) processes(context.Context, api.Target) ([]api.Process, error) {
	list := []api.Process{}
	for _, p := range h.tree.List() {
		list = append(list, process(p))
	}
	return list, nil
}

func outcome(status proctree.Status) (code *int, signal *string) {
	if status.Signal != 0 {
		return nil, new(proctree.SignalName(status.Signal))
	}
	return &status.Code, nil
}
