package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// These are POSIX record locks, because the kernel names the
// process that holds one: no pid is ever stored.
const daemonLock, backupLock = "daemon.lock", "backup.lock"

// ErrLocked reports that a home has a daemon already.
var ErrLocked = errors.New("a daemon is already running")

// Lock makes this process the home's daemon until the file is closed. The
// process must not call DaemonPID meanwhile, which would release the lock.
func (h Home) Lock() (*os.File, error) {
	return h.lock(daemonLock, fmt.Errorf("%w for %s; see berth daemon status", ErrLocked, h.Dir))
}

// DaemonPID returns the pid of the process that holds the lock, or 0.
func (h Home) DaemonPID() (int, error) { return h.locker(daemonLock) }

// LockBackup makes this process the only one that backs the home up or restores it, until the file is closed.
func (h Home) LockBackup() (*os.File, error) {
	return h.lock(backupLock, fmt.Errorf("a backup or a restore of %s is under way; wait for it", h.Dir))
}

// BackingUp reports whether a backup may still need files that the database no longer refers to.
func (h Home) BackingUp() bool {
	pid, _ := h.locker(backupLock) // nobody holds a lock that cannot be opened
	return pid != 0
}

func (h Home) lock(name string, taken error) (*os.File, error) {
	f, err := os.OpenFile(h.Run(name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		f.Close()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, taken
		}
		return nil, fmt.Errorf("lock %s: %w", f.Name(), err)
	}
	return f, nil
}

func (h Home) locker(name string) (int, error) {
	f, err := os.Open(h.Run(name))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock); err != nil || lock.Type == unix.F_UNLCK {
		return 0, err
	}
	return int(lock.Pid), nil
}
