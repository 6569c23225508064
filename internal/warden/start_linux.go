package warden

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/wire"
)

// self is this very version, even once its file is replaced.
const self = "/proc/self/exe"

// startLimit is how long a sandbox has to start.
const startLimit = 30 * time.Second

// frugal keeps an idle process small, as it does a holder.
var frugal = []string{"GOMAXPROCS=1", "GOGC=50"}

// Start returns once the sandbox runs, which it may do already.
func Start(ctx context.Context, spec box.Spec) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		if PID(spec.Dir) == 0 {
			if _, err := launch(ctx, spec, tether.None); wire.CodeOf(err) != codeHeld {
				return err
			}
		} else if peer, err := box.DialWarden(ctx, spec.WardenSocket); err == nil {
			return peer.Close()
		}
		select { // another warden is on its way up or down
		case <-ctx.Done():
			return wire.Errorf(api.CodeUnavailable, "sandbox %s does not answer (%w); see berth sandbox stop", spec.Name, ctx.Err())
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// launch gives the sandbox a warden, the spare one if that is still good. fd is a cell's tether.
func launch(ctx context.Context, spec box.Spec, fd int) (*child, error) {
	defer time.AfterFunc(restockDelay, restock)
	select {
	case w := <-spare:
		_ = w.process.Signal(syscall.SIGCONT) // whatever has befallen it, run tells
		if err := w.run(ctx, spec, fd); err == nil || ctx.Err() != nil {
			return w, err
		}
	default:
	}
	w, err := spawn()
	if err != nil {
		return nil, fmt.Errorf("start a warden: %w", err)
	}
	return w, w.run(ctx, spec, fd)
}

// spare holds a warden that was started ahead, with its keeper, once this
// process has started a sandbox. That takes two starts of berth off the next.
var spare = make(chan *child, 1)

// restockDelay leaves the processors to the sandbox that has just started, and to its first program.
const restockDelay = 40 * time.Millisecond

func restock() {
	if len(spare) > 0 {
		return
	}
	if w, err := spawn(); err == nil { // the next start reports a failure
		select {
		case spare <- w:
		default:
			w.conn.Close()
		}
	}
}

// run returns once the warden runs the sandbox, or has failed and is gone. Only a cell's conn stays open.
func (w *child) run(ctx context.Context, spec box.Spec, fd int) error {
	defer context.AfterFunc(ctx, func() { w.conn.Close() })()
	var report keeper.Report
	err := tether.Send(w.conn, spec, fd)
	if err == nil {
		_, err = tether.Receive(w.conn, &report)
	}
	if err != nil {
		_ = w.process.Kill() // it may be gone already
		err = wire.Errorf(api.CodeStartFailed, "sandbox %s did not start: %w", spec.Name, cmp.Or(ctx.Err(), err))
	} else if report.Problem != "" {
		err = wire.Errorf(report.Code, "%s", report.Problem)
	}
	if err != nil || !spec.Cell {
		w.conn.Close()
	}
	if err != nil {
		<-w.exited
	}
	return err
}

// A child is a warden that has no sandbox yet. If conn closes first, it exits.
type child struct {
	conn    *net.UnixConn
	process *os.Process
	exited  chan struct{}
}

func spawn() (*child, error) {
	ours, theirs, err := tether.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: self, Args: []string{box.WardenName}, Dir: "/", Env: append(os.Environ(), frugal...),
		Stderr: os.Stderr, ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	c := &child{conn: ours, process: cmd.Process, exited: make(chan struct{})}
	go func() { // for the warden's life or this process's
		_ = cmd.Wait() // it has said what went wrong
		close(c.exited)
	}()
	return c, nil
}
