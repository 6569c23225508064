package warden

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// A warden is stopped by signals, which need neither its socket nor its good health.
const (
	askSignal  = unix.SIGTERM // it has SIGTERM sent to all inside
	killSignal = unix.SIGUSR1 // it kills the keeper, and so all inside
)

// killLimit is how long the kernel has to end what was killed.
const killLimit = 30 * time.Second

// Stop sends SIGTERM to a sandbox's processes, and kills those that outlast
// grace. It returns when all are gone, and the sandbox can be started again.
func Stop(ctx context.Context, spec box.Spec, grace time.Duration) error {
	for pid := PID(spec.Dir); pid != 0; pid = PID(spec.Dir) {
		fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
		if errors.Is(err, unix.ESRCH) {
			continue
		} else if err != nil {
			return os.NewSyscallError("pidfd_open", err)
		}
		warden := os.NewFile(uintptr(fd), "warden")
		if PID(spec.Dir) == pid { // so the pid was not recycled
			err = end(ctx, warden, grace)
		}
		warden.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func end(ctx context.Context, warden *os.File, grace time.Duration) error {
	raw, err := warden.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { warden.Close() })()
	for _, step := range []struct {
		signal unix.Signal
		wait   time.Duration
	}{{askSignal, grace}, {killSignal, killLimit}, {unix.SIGKILL, killLimit}} {
		// Whatever fails here, the wait tells.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.PidfdSendSignal(int(fd), step.signal, nil, 0)
			_ = unix.PidfdSendSignal(int(fd), unix.SIGCONT, nil, 0)
		})
		_ = warden.SetReadDeadline(time.Now().Add(step.wait))
		err := raw.Read(func(fd uintptr) bool {
			n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return n > 0
		})
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return wire.Errorf(api.CodeUnavailable, "the sandbox was killed, but the kernel has not let it go; a file system may be hanging")
}
