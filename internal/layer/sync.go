package layer

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// fewFiles is how many files are synced one by one. For more, it is quicker
// to sync their whole filesystem, with whatever else waits to be written there.
const fewFiles = 200

// Sync puts a new tree on disk, with its own name.
func Sync(dir string) error {
	parent, err := cwd.enter(filepath.Dir(dir) + "/.")
	if err != nil {
		return at("sync", dir, err)
	}
	defer parent.close()
	if left := fewFiles; syncEach(parent, filepath.Base(dir), &left) {
		return at("sync", dir, unix.Fsync(int(parent)))
	}
	return at("sync", dir, syncFilesystem(parent))
}

// syncEach reports whether it could sync a whole tree, of no more files than are left.
func syncEach(parent folder, name string, left *int) bool {
	st, err := parent.stat(name)
	if err != nil || kind(&st) != unix.S_IFDIR && kind(&st) != unix.S_IFREG {
		return err == nil
	}
	fd, err := parent.openat(name, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if kind(&st) == unix.S_IFDIR {
		names, err := folder(fd).names()
		if *left -= len(names); err != nil || *left < 0 {
			return false
		}
		for _, name := range names {
			if !syncEach(folder(fd), name, left) {
				return false
			}
		}
	}
	return unix.Fsync(fd) == nil
}
