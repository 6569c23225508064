package warden

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/rootfs"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

type warden struct {
	inside *inside
	group  cgroup // empty where none is delegated
	proxy  *proxy.Proxy
	undo   []func() // for when all inside is gone, last first
}

// Main is the life of a process that Start started. It returns the exit status.
func Main() int {
	runtime.LockOSThread() // the keeper dies with the thread that started it
	proctree.Spare(proctree.WardenName)
	daemon, err := tether.Copy(3)
	if err != nil {
		fmt.Fprintln(os.Stderr, "berth: only the daemon starts wardens:", err)
		return 1
	}
	syscall.Close(3)

	w := new(warden)
	defer w.close()
	err = w.prepare()
	signals := make(chan os.Signal, 8)
	// The rest are a terminal's. Catching them, unlike ignoring them, is not inherited.
	signal.Notify(signals, askSignal, killSignal, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP)
	var spec box.Spec
	fd, gone := tether.Receive(daemon, &spec)
	if gone != nil {
		return 0
	}
	if err != nil { // that may be long ago, and put right since
		err = w.prepare()
	}
	if err == nil {
		err = w.start(spec, fd)
	}
	if wire.CodeOf(err) == wire.CodeInternal {
		err = wire.Errorf(api.CodeStartFailed, "sandbox %s cannot start: %w", spec.Name, err)
	}
	// If the daemon is gone, the next one may have taken this sandbox to be void.
	if tether.Send(daemon, keeper.ReportOf(err), tether.None) != nil || err != nil {
		return 1
	}
	var orphaned <-chan struct{}
	if spec.Cell {
		orphaned = wire.NewPeer(daemon, &wire.Options{Handler: w.call}).Done()
	} else {
		daemon.Close()
	}
	for {
		select {
		case <-orphaned:
			return 0
		case <-w.inside.exited:
			return 0
		case sig := <-signals:
			switch sig {
			case askSignal:
				go w.inside.stop()
			case killSignal:
				w.inside.kill()
			}
		}
	}
}

// prepare does what needs no spec, which for a spare warden is while nobody waits.
func (w *warden) prepare() (err error) {
	if w.inside, err = startKeeper(); err != nil {
		return err
	}
	if w.group, err = newCgroup(w.inside.process.Pid); err == nil {
		w.undo = append(w.undo, w.group.remove)
	} else if !errors.Is(err, errNoCgroup) {
		slog.Warn("a sandbox gets rlimits in place of a cgroup", "error", err)
	}
	return nil
}

// start sets the sandbox up. fd is a cell's tether.
func (w *warden) start(spec box.Spec, fd int) error {
	if err := lock(spec.Dir); err != nil {
		return err
	}
	if !spec.ExpiresAt.IsZero() {
		if err := at(spec.ExpiresAt, w.inside.kill); err != nil {
			return err
		}
	}
	if err := rootfs.Prepare(spec); err != nil {
		return err
	}
	charge := keeper.Charge{Transient: spec.Transient, Mapped: isRoot(), Rlimits: spec.Limits, Cell: spec.Cell}
	if w.group != "" {
		if err := w.group.limit(spec.Limits); err != nil {
			return err
		}
		charge.Rlimits = api.SandboxLimit{}
	}
	var keepers syscall.Conn
	var err error
	if spec.Cell {
		f := os.NewFile(uintptr(fd), "tether")
		defer f.Close()
		keepers = f
	} else if keepers, err = w.listen(spec.Socket); err != nil {
		return err
	}
	if err := w.inside.setUp(spec, charge, keepers); err != nil {
		return err
	}
	if w.proxy, err = proxy.New(spec.Dir, w.inside, spec.HostNet, spec.Network); err != nil {
		return err
	}
	w.undo = append(w.undo, func() { w.proxy.Close() })
	if spec.Cell {
		return nil
	}
	l, err := w.listen(spec.WardenSocket)
	if err != nil {
		return err
	}
	options := &wire.Options{Handler: w.call, Hello: wire.Hello{Name: box.WardenName, Version: version.String()}}
	// The connections end with the process, which tells the daemon that the sandbox has stopped.
	go unixsock.Serve(l, func(conn *net.UnixConn, _ int) { wire.NewPeer(conn, options) })
	return nil
}

func (w *warden) listen(path string) (*net.UnixListener, error) {
	l, err := unixsock.Listen(path)
	if err == nil {
		w.undo = append(w.undo, func() { l.Close() })
	}
	return l, err
}

func (w *warden) call(ctx context.Context, req *wire.Request) (any, error) {
	return w.proxy.Serve(ctx, req)
}

func (w *warden) close() {
	if w.inside != nil {
		w.inside.kill()
		<-w.inside.exited
	}
	for i := len(w.undo) - 1; i >= 0; i-- {
		w.undo[i]()
	}
}
