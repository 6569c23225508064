package boxfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

const pathOnly = unix.O_PATH

// openPlain follows no magic link, such as /proc/self/exe or /proc/self/fd/3.
func openPlain(path string, flags int) (int, error) {
	for {
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_MAGICLINKS})
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// isProc is true too where it cannot tell.
func isProc(fd int) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(fd, &fs) != nil || fs.Type == unix.PROC_SUPER_MAGIC
}

func isMountPoint(dir int, name string) bool {
	var st unix.Statx_t
	return unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW, 0, &st) == nil && st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
