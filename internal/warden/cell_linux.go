package warden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/wire"
)

// StartCell returns once a command runs in a cell. ctx bounds only the start.
func StartCell(ctx context.Context, spec box.Spec, c Command) (*Cell, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	inside, theirs, err := tether.Pair()
	if err != nil {
		return nil, err
	}
	spec.Cell = true
	w, err := launch(ctx, spec, int(theirs.Fd()))
	theirs.Close()
	if err != nil {
		inside.Close()
		return nil, err
	}
	// A signal fails only if the warden is gone.
	cell := &Cell{Warden: wire.NewPeer(w.conn, nil), Terminate: func() { _ = w.process.Signal(askSignal) }}
	cell.Kill = func() { _, _ = w.process.Signal(killSignal), w.process.Signal(unix.SIGCONT) }
	cell.Wait = func() proctree.Status {
		defer inside.Close()
		defer cell.Warden.Close()
		<-w.exited
		status := syscall.WaitStatus(syscall.SIGKILL) // unless the keeper lived to tell
		fd, _ := tether.Receive(inside, &status)
		unix.Close(fd)
		return proctree.StatusOf(status)
	}
	stop := context.AfterFunc(ctx, cell.Kill)
	if cell.PID, err = startProgram(inside, spec, c); !stop() || err != nil {
		cell.Kill()
		cell.Wait()
		return nil, wire.Errorf(api.CodeStartFailed, "%w", cmp.Or(ctx.Err(), err))
	}
	return cell, nil
}

func startProgram(inside *net.UnixConn, spec box.Spec, c Command) (pid int, err error) {
	p := keeper.Program{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Readable: []string{"/proc", "/sys", box.GatePath}, Writable: []string{"/dev", "/tmp"}}
	for _, m := range spec.Mounts {
		if m.Writable {
			p.Writable = append(p.Writable, m.Target)
		} else {
			p.Readable = append(p.Readable, m.Target)
		}
	}
	for _, f := range c.Stdio {
		err = errors.Join(err, tether.Send(inside, p, int(f.Fd())))
	}
	var report keeper.Report
	pidfd, failed := tether.Receive(inside, &report)
	defer unix.Close(pidfd)
	if report.Problem != "" {
		return 0, errors.New(printable(report.Problem))
	} else if err = cmp.Or(failed, err); err != nil {
		return 0, fmt.Errorf("the sandbox's keeper died; see the daemon's log: %w", err)
	}
	info, err := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(pidfd))
	_, rest, _ := strings.Cut(string(info), "\nPid:\t")
	rest, _, _ = strings.Cut(rest, "\n")
	pid, _ = strconv.Atoi(rest)
	return max(pid, 0), err
}
