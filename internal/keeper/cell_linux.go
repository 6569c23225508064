package keeper

// The keeper of a cell, which runs one program and ends with it.

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/landlock"
	"github.com/berth/berth/internal/seccomp"
	"github.com/berth/berth/internal/tether"
)

// keepCell serves the tether at fd. It returns once the program has ended.
func (k *keeper) keepCell(warden *net.UnixConn, fd int) error {
	daemon, err := tether.Copy(fd)
	unix.Close(fd)
	if err == nil {
		err = tether.Send(warden, Report{}, tether.None)
	}
	if err != nil {
		return err
	}
	go k.obey(warden) // for the life of the process

	pid, err := k.startProgram(daemon)
	pidfd := tether.None
	if err == nil {
		pidfd, err = unix.PidfdOpen(pid, 0)
	}
	if failed := tether.Send(daemon, ReportOf(err), pidfd); failed != nil || err != nil {
		return failed
	}
	for {
		var status syscall.WaitStatus
		if reaped, err := syscall.Wait4(-1, &status, unix.WALL, nil); reaped == pid {
			return tether.Send(daemon, status, tether.None)
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (k *keeper) startProgram(daemon *net.UnixConn) (pid int, err error) {
	var p Program
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setsid: true}}
	for range 3 {
		fd, err := tether.Receive(daemon, &p)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		attr.Files = append(attr.Files, uintptr(fd))
	}
	attr.Dir, attr.Env = p.Dir, p.Env
	// The program must have these from its first instruction, so the keeper has them too.
	for resource, limit := range k.rlimits() {
		if err := lower(0, resource, limit); err != nil {
			return 0, err
		}
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that nothing else runs under the program's rules
		err := errors.Join(seccomp.ForbidNesting(), landlock.Restrict(p.Readable, p.Writable))
		if err == nil && k.Mapped {
			err = seccomp.ForbidPrivilegedFiles()
		}
		if err == nil {
			if pid, err = syscall.ForkExec(p.Argv[0], p.Argv, attr); err != nil {
				err = fmt.Errorf("run %s: %w", p.Argv[0], err)
			}
		}
		started <- err
	}()
	err = <-started
	return pid, err
}
