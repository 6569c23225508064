package stage

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// RemoveAll deletes what has a name in a folder, with all that is in it,
// read-only folders too. It follows no link.
func RemoveAll(dir int, name string) error {
	err := unix.Unlinkat(dir, name, 0)
	if kind, _ := kindAt(dir, name); err == nil || kind != folder {
		return err
	}
	// A mount point, or a folder that could not go when empty, keeps its content.
	if err := unix.Unlinkat(dir, name, unix.AT_REMOVEDIR); !errors.Is(err, unix.ENOTEMPTY) && !errors.Is(err, unix.EEXIST) {
		return err
	}
	fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.EACCES) && unix.Fchmodat(dir, name, 0o700, unix.AT_SYMLINK_NOFOLLOW) == nil {
		fd, err = openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	}
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	defer f.Close()
	var st unix.Stat_t
	if unix.Fstat(fd, &st) == nil && st.Mode&0o700 != 0o700 {
		_ = unix.Fchmod(fd, 0o700) // if that matters, what follows says so
	}
	names, err := f.Readdirnames(0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, name := range names {
		if err := RemoveAll(fd, name); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
}
