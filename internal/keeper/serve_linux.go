package keeper

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/boxfs"
	"github.com/berth/berth/internal/rootfs"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// firstUse is how long a transient sandbox waits for its first connection.
const firstUse = 30 * time.Second

type keeper struct {
	Charge
	runners *runners
	pauses  pauses
	changed chan os.Signal // a child has exited, or what mu guards has changed

	mu       sync.Mutex
	conns    int  // that the keeper holds itself
	used     bool // a connection has come, or firstUse is over
	stopping bool
}

// keep serves until the sandbox is to end.
func keep(warden *net.UnixConn, loader rootfs.Loader) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	unix.Close(tetherFD)
	k := &keeper{changed: make(chan os.Signal, 1)}
	signal.Notify(k.changed, unix.SIGCHLD)
	deafen()

	fd, err := tether.Receive(warden, &k.Charge)
	if err != nil {
		return err
	}
	if k.Cell {
		return k.keepCell(warden, fd)
	}
	f := os.NewFile(uintptr(fd), "listener")
	l, err := net.FileListener(f)
	f.Close()
	if err != nil {
		return err
	}
	if k.runners, err = newRunners(loader, k.Charge); err != nil {
		return err
	}
	if err := tether.Send(warden, Report{}, tether.None); err != nil {
		return err
	}
	k.runners.stock()
	if k.Transient {
		time.AfterFunc(firstUse, func() { k.change(func() { k.used = true }) })
	}
	// These last as long as the process.
	go k.accept(l)
	go k.obey(warden)
	for !k.over() {
		<-k.changed
	}
	return nil
}

// deafen takes away the runtime's signal handlers. The kernel drops a signal
// that a namespace sends to its first process, unless that has a handler.
func deafen() {
	var byDefault [8]uint64 // a struct sigaction of zeros
	for sig := unix.Signal(1); sig <= 64; sig++ {
		if sig != unix.SIGCHLD && sig != unix.SIGURG { // the runtime preempts with the latter
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0) // SIGKILL and SIGSTOP refuse
		}
	}
}

func (k *keeper) change(f func()) {
	k.mu.Lock()
	f()
	k.mu.Unlock()
	select {
	case k.changed <- unix.SIGCHLD:
	default:
	}
}

// over reaps, and reports whether the sandbox is to end. If so, it keeps mu.
func (k *keeper) over() bool {
	k.mu.Lock()
	pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
	for pid > 0 || errors.Is(err, unix.EINTR) {
		pid, err = unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
	}
	if k.stopping || k.Transient && k.used && k.conns == 0 {
		if errors.Is(err, unix.ECHILD) {
			return true
		}
		k.runners.dismiss()
	}
	k.mu.Unlock()
	return false
}

func (k *keeper) accept(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some close
			continue
		}
		var refused bool
		k.change(func() { k.conns, k.used, refused = k.conns+1, true, k.stopping })
		go func() {
			if !refused {
				k.serve(conn.(*net.UnixConn))
			}
			conn.Close()
			k.change(func() { k.conns-- })
		}()
	}
}

func (k *keeper) serve(conn *net.UnixConn) {
	var kind [1]byte
	if _, err := io.ReadFull(conn, kind[:]); err != nil {
		return
	}
	switch kind[0] {
	case box.ForRunner:
		if err := k.pauses.between(func() error { return k.runners.hand(conn) }); err != nil {
			slog.Warn("cannot start a runner", "error", err)
		}
	case box.ForKeeper:
		peer := wire.NewPeer(conn, &wire.Options{Handler: k.call, Hello: wire.Hello{Name: box.KeeperName, Version: version.String()}})
		peer.Wait()
		k.pauses.resume(peer)
	}
}

func (k *keeper) call(ctx context.Context, req *wire.Request) (any, error) {
	switch req.Method {
	case box.MethodPause:
		return api.Empty{}, k.pauses.pause(ctx, req.Peer)
	case box.MethodResume:
		k.pauses.resume(req.Peer)
		return api.Empty{}, nil
	}
	return boxfs.Serve(ctx, req)
}

// obey carries out the warden's orders, and ends the sandbox once it has no warden.
func (k *keeper) obey(warden *net.UnixConn) {
	for {
		var order Order
		if _, err := tether.Receive(warden, &order); err != nil {
			os.Exit(1)
		}
		if order.Stop {
			boxfs.Shutdown()
			k.change(func() { k.stopping = true })
			// Both fail only if there is no process.
			_ = unix.Kill(-1, unix.SIGTERM)
			_ = unix.Kill(-1, unix.SIGCONT)
		} else if order.Socket != 0 {
			fd, err := unix.Socket(order.Socket, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			_ = tether.Send(warden, ReportOf(err), fd) // the next Receive fails too
			unix.Close(fd)
		}
	}
}
