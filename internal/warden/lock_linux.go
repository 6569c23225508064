package warden

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// The lock is a POSIX record lock, because the kernel names the process that holds one.
const lockName = "warden.lock"

// codeHeld tells Start that another warden came first.
const codeHeld = "held"

// lock makes this process the sandbox's warden until it exits.
func lock(dir box.Dir) error {
	fd, err := unix.Open(dir.File(lockName), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err == nil {
		err = unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if errors.Is(err, unix.EAGAIN) {
		return wire.Errorf(codeHeld, "the sandbox has a warden")
	} else if err != nil {
		return &os.PathError{Op: "lock", Path: string(dir), Err: err}
	}
	return nil
}

// PID returns the pid of a sandbox's warden, or 0 if it is stopped.
func PID(dir box.Dir) int {
	f, err := os.Open(dir.File(lockName))
	if err != nil {
		return 0
	}
	defer f.Close()
	held := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(f.Fd(), unix.F_GETLK, &held); err != nil || held.Type == unix.F_UNLCK {
		return 0
	}
	return int(held.Pid)
}
