//go:build !linux

package layer

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const pathOnly = unix.O_RDONLY

func chmodFolder(parent folder, name string, mode uint32) error {
	return unix.Fchmodat(int(parent), name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func mknod(folder, string, uint32) error { return errors.ErrUnsupported }

func reflink(_, _ *os.File) error { return errors.ErrUnsupported }

func syncFilesystem(folder) error { return unix.Sync() }

func asOwner() *syscall.SysProcAttr { return nil }
