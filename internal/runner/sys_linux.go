package runner

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// askForCredentials has the kernel name the sender of each message.
func askForCredentials(fd int) error {
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
}

func (e *envelope) readCredentials(part *unix.SocketControlMessage) {
	if cred, err := unix.ParseUnixCredentials(part); err == nil {
		e.pid, e.uid, e.gid = int(cred.Pid), int(cred.Uid), int(cred.Gid)
	}
}

// seal keeps the sandbox's other processes from this one's memory and descriptors.
func seal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func openPidfd(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

// openTerminal opens a new terminal in a devpts, once it has seen that it is one.
func openTerminal(devpts int) (master, slave *os.File, err error) {
	var fs unix.Statfs_t
	if err := unix.Fstatfs(devpts, &fs); err != nil || fs.Type != unix.DEVPTS_SUPER_MAGIC {
		return nil, nil, errors.New("the sandbox's /dev/pts is not a devpts")
	}
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat2(devpts, "ptmx", &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_XDEV | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, nil, os.NewSyscallError("open ptmx", err)
	}
	master = os.NewFile(uintptr(fd), "ptmx")
	if err = unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err == nil {
		peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.TIOCGPTPEER, flags)
		if err = errno; errno == 0 {
			return master, os.NewFile(peer, "terminal"), nil
		}
	}
	master.Close()
	return nil, nil, os.NewSyscallError("ioctl", err)
}
