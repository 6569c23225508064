package layer

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const pathOnly = unix.O_PATH

// chmodFolder sets the mode of a folder that cannot be opened for reading.
func chmodFolder(parent folder, name string, mode uint32) error {
	fd, err := parent.openat(name, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}

// mknod makes a FIFO or a whiteout.
func mknod(parent folder, name string, mode uint32) error {
	return unix.Mknodat(int(parent), name, mode, 0)
}

func reflink(to, from *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) }

func syncFilesystem(f folder) error { return unix.Syncfs(int(f)) }

// asOwner starts a process as the root of a user namespace that holds only
// this user, where the modes of the user's own files do not bind it.
func asOwner() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}
