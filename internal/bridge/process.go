package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
)

const (
	// openWait is how long an agent may take to open its conversation. Some download themselves first.
	openWait = 2 * time.Minute
	// exitWait is how long an agent has to exit, first at the end of its input, and then on SIGTERM.
	exitWait = 5 * time.Second
)

// host runs the agent's process once, from its start to its end.
func host(ctx context.Context, o Options, t *talk) (status int, err error) {
	name := filepath.Base(o.Command[0])
	output, stdout := io.Pipe()
	p := newPipes(output, t.out)
	d := drivers[o.Kind](link{t, p, o.Resume})
	args, err := arguments(o, d)
	if err != nil {
		return 0, err
	}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer signal.Stop(signals)
	ctx, end := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer end()

	cmd := exec.CommandContext(ctx, o.Command[0], args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, o.Stderr, exitWait
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if p.in, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", name, err)
	}
	exited, heard := make(chan struct{}), make(chan error, 1)
	workers.Go(func() {
		_ = cmd.Wait() // ProcessState has the outcome
		stdout.Close()
		close(exited)
	})
	workers.Go(func() {
		heard <- d.run()
		_, _ = io.Copy(io.Discard, output) // so that a misbehaving agent can exit
	})
	workers.Go(func() { fetchWork(ctx, t, d) })

	var asked bool // the agent was asked to end
	var overdue <-chan time.Time
	for slow, running := time.After(openWait), true; running || heard != nil; {
		changed := t.changed.Next()
		if overdue == nil && t.is(finished) {
			p.in.Close()
			asked, overdue = true, time.After(exitWait)
		}
		select {
		case <-changed:
		case sig := <-signals:
			asked = true
			t.set(func() { t.closing = true })
			_ = cmd.Process.Signal(sig) // it may have exited
		case <-slow:
			if !t.is(opened) {
				err = fmt.Errorf("no answer within %v; check that it speaks the %s protocol", openWait, o.Kind)
				end()
			}
		case <-overdue:
			end()
		case cause := <-heard:
			if heard, err = nil, cmp.Or(err, cause); err != nil {
				end()
			}
		case <-exited:
			running, exited = false, nil
		}
	}

	status = cmd.ProcessState.ExitCode()
	if wait := cmd.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
		status = 128 + int(wait.Signal())
	}
	if ctx.Err() != nil {
		status = 0 // it is of the bridge's making
	}
	switch {
	case (asked || len(signals) > 0) && (err == nil || errors.Is(err, errNoResume)):
		return status, nil
	case err != nil:
		return status, fmt.Errorf("%s: %w", name, err)
	case !t.is(opened):
		return status, fmt.Errorf("%s ended (%v) before it spoke the %s protocol; check its command", name, cmd.ProcessState, o.Kind)
	case status != 0 || !t.is(idle):
		return status, fmt.Errorf("%s ended unasked (%v); berth restart %s resumes it", name, cmd.ProcessState, o.Session)
	}
	return 0, nil
}

// arguments returns the agent's arguments. The words before the first flag
// belong to a wrapper, such as npx, and stay in front.
func arguments(o Options, d driver) ([]string, error) {
	user, words := o.Command[1:], 0
	for words < len(user) && !strings.HasPrefix(user[words], "-") {
		words++
	}
	if words > 0 && o.Kind != api.AgentACP && filepath.Base(o.Command[0]) == o.Kind {
		return nil, errArgument(user[0])
	}
	args, err := d.args(user[words:])
	return slices.Concat(user[:words], args), err
}

// errArgument refuses what the agent would ignore.
func errArgument(word string) error {
	return fmt.Errorf("a headless agent takes only flags, not %.40q; give its prompt with berth run --prompt", word)
}
