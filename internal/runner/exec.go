package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/rawio"
	"github.com/berth/berth/wire"
)

const (
	copySize = 64 << 10
	// pipeSize is the most that a pipe can hold, and so the most output that can follow an exit.
	pipeSize = 1 << 20
)

// A Command is a program to run in a sandbox.
type Command struct {
	Argv []string
	Env  map[string]string // all of it
	Cwd  string
	// Umask is 022 if nil.
	Umask *int
	// Stdin may be nil. A Read that is in progress when the command exits is left to finish by itself.
	Stdin io.Reader
	// Stdout and Stderr may be nil. If they are the same, the command gets one pipe for both.
	Stdout, Stderr io.Writer
	// Timeout, if not zero, is when the command and all that it started are killed.
	Timeout time.Duration
	// Forward are signals of this process that go to the command's process group while it runs.
	Forward []os.Signal
	// Started, if set, is called once the program runs. No input or output moves until it returns.
	Started func()
}

// In returns c as it runs in a sandbox that has this working folder and environment.
func (c Command) In(dir string, env map[string]string) Command {
	if !path.IsAbs(c.Cwd) {
		c.Cwd = path.Join(dir, c.Cwd)
	}
	all := map[string]string{}
	maps.Copy(all, env)
	all["PWD"] = path.Clean(c.Cwd)
	maps.Copy(all, c.Env)
	c.Env = all
	return c
}

// A Result says how a command ended.
type Result struct {
	Code     int    // as a shell has it: 128+N after signal N
	Signal   string // like SIGKILL, or ""
	TimedOut bool
}

func resultOf(s proctree.Status) Result {
	if s.Signal != 0 {
		return Result{Code: 128 + int(s.Signal), Signal: proctree.SignalName(s.Signal)}
	}
	return Result{Code: s.Code}
}

var errTimedOut = errors.New("timed out")

// Exec runs a command in the sandbox whose keeper is at socket, and returns
// once it has exited and its output is written. What it leaves running goes on,
// with its output discarded. If ctx ends, or its input or output fails, its
// whole tree is killed. It is given pipes, never the caller's own descriptors.
func Exec(ctx context.Context, socket string, c Command) (Result, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return Result{}, wire.Errorf(wire.CodeInvalidArgument, "the command is empty")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, func() { fail(errTimedOut) }).Stop()
	}
	status, err := c.run(ctx, socket, fail)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errTimedOut) {
		result := resultOf(killed)
		result.TimedOut = true
		return result, nil
	}
	return resultOf(status), err
}

func (c Command) program() Program {
	p := Program{Path: []byte(c.Argv[0]), Argv: Bytes(c.Argv), Env: environ.List[[]byte](c.Env), Cwd: []byte(c.Cwd), Umask: 0o022}
	if c.Cwd == "" {
		p.Cwd = []byte("/")
	}
	if c.Umask != nil {
		p.Umask = *c.Umask
	}
	return p
}

func (c Command) run(ctx context.Context, socket string, fail func(error)) (status proctree.Status, err error) {
	r, err := dial(ctx, socket, order{})
	if err != nil {
		return status, err
	}
	r.hello.close()
	defer r.line.Close()
	// Only reading stops: the runner must stay, as the subreaper, until its tree is killed.
	defer context.AfterFunc(ctx, func() { _ = r.line.SetDeadline(time.Unix(1, 0)) })()

	ours, theirs, err := pipes()
	if err != nil {
		return status, err
	}
	defer envelope{files: ours[:]}.close()
	stdio, writers := theirs, []io.Writer{c.Stdout, c.Stderr}
	if c.Stdout != nil && reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		stdio[2], writers = stdio[1], writers[:1]
	}
	err = r.start(c.program(), stdio)
	envelope{files: theirs[:]}.close()
	if err != nil {
		return status, err
	}
	signals := c.catch()
	defer signal.Stop(signals)
	if _, err := r.await(func(rep report) bool { return rep.Started }); err != nil {
		return status, err
	}

	if c.Started != nil {
		c.Started()
	}
	exited := make(chan struct{})
	go r.forward(signals, exited)
	go feed(ours[0], c.Stdin, fail)
	var pumps sync.WaitGroup
	failures := make([]error, len(writers))
	for i, w := range writers {
		pumps.Go(func() {
			if failures[i] = pump(w, ours[1+i]); failures[i] != nil {
				fail(failures[i])
			}
		})
	}
	rep, err := r.await(func(rep report) bool { return rep.Exit != nil })
	close(exited)
	signal.Stop(signals)
	for _, output := range ours[1:] {
		_ = output.SetReadDeadline(time.Unix(1, 0)) // it is open, and a pipe
	}
	pumps.Wait()
	if err != nil {
		return status, err
	}
	return rep.Exit.checked(), errors.Join(failures...)
}

// await returns the first report that is wanted. If there is none, it kills the tree.
func (c *contact) await(wanted func(report) bool) (rep report, err error) {
	for !wanted(rep) {
		e, err := c.line.receive(&rep)
		e.close()
		if err != nil {
			return rep, errors.Join(errLost(), c.kill())
		} else if err := rep.err(); err != nil {
			return rep, err
		}
	}
	return rep, nil
}

// kill kills a command's tree. Twice, for a fork that the last look came too early for.
func (c *contact) kill() error {
	if err := c.guest.End(syscall.SIGKILL, 0); err != nil {
		return err
	}
	return c.guest.End(syscall.SIGKILL, 0)
}

// catch catches the signals to forward, except those that this process was told to ignore.
func (c Command) catch() chan os.Signal {
	signals := make(chan os.Signal, len(c.Forward))
	for _, sig := range c.Forward {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

func (c *contact) forward(signals <-chan os.Signal, exited <-chan struct{}) {
	for {
		select {
		case sig := <-signals:
			if number, ok := sig.(syscall.Signal); ok {
				_ = c.line.send(order{Signal: number}) // await finds a runner gone
				c.guest.SignalOwner(syscall.SIGCONT)   // or C-c would do nothing to a command that froze it
			}
		case <-exited:
			return
		}
	}
}

// pipes returns both sides of a command's stdin, stdout and stderr.
func pipes() (ours, theirs [3]*os.File, err error) {
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			envelope{files: slices.Concat(ours[:i], theirs[:i])}.close()
			return ours, theirs, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	return ours, theirs, nil
}

// feed copies src to a command's stdin. If src fails, the command must not take that for its end.
func feed(stdin *os.File, src io.Reader, fail func(error)) {
	for buf := make([]byte, copySize); src != nil; {
		n, err := src.Read(buf)
		if _, unread := stdin.Write(buf[:n]); unread != nil || errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fail(fmt.Errorf("read the command's input: %w", err))
			return
		}
	}
	stdin.Close()
}

// pump copies a command's output until it ends. Once its deadline has passed,
// what can be read without waiting is all there is.
func pump(w io.Writer, output *os.File) error {
	buf := make([]byte, copySize)
	for late := 0; late < pipeSize; {
		n, err := output.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_ = control(output, func(fd int) error { // whatever stops it is the end
				n, err = rawio.Read(uintptr(fd), buf)
				return err
			})
			late += n
		}
		if n == 0 {
			break
		}
		if w != nil {
			if _, err := w.Write(buf[:n]); err != nil {
				return fmt.Errorf("pass on the command's output: %w", err)
			}
		}
	}
	return nil
}
