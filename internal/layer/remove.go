package layer

import (
	"crypto/rand"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// removeDepth is how many folders RemoveAll holds open. It moves deeper ones to the top.
const removeDepth = 32

// RemoveAll deletes a tree, whatever its modes and depth. One that is missing is no error.
func RemoveAll(dir string) error {
	if dir == "" { // which Clean would turn into the working folder
		return nil
	}
	dir = filepath.Clean(dir)
	fd, err := cwd.openat(filepath.Dir(dir)+"/.", pathOnly|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return at("remove", dir, err)
	}
	defer folder(fd).close()
	return at("remove", dir, new(remover).remove(folder(fd), filepath.Base(dir), 0))
}

type remover struct {
	top   folder
	moved []string // names in top
}

func (r *remover) remove(parent folder, name string, depth int) error {
	unlinked := unix.Unlinkat(int(parent), name, 0)
	if unlinked == nil {
		return nil
	}
	st, err := parent.stat(name)
	if err != nil {
		return unlessGone(err)
	} else if kind(&st) != unix.S_IFDIR {
		return unlinked
	}
	if mode(&st)&0o700 != 0o700 {
		if err := chmodFolder(parent, name, 0o700); err != nil {
			return unlessGone(err)
		}
	}
	if depth == removeDepth {
		to := rand.Text()
		r.moved = append(r.moved, to)
		return unlessGone(unix.Renameat(int(parent), name, int(r.top), to))
	}
	if err := r.empty(parent, name, depth); err != nil {
		return unlessGone(err)
	}
	return unlessGone(unix.Unlinkat(int(parent), name, unix.AT_REMOVEDIR))
}

func (r *remover) empty(parent folder, name string, depth int) error {
	dir, err := parent.enter(name)
	if err != nil {
		return err
	}
	defer dir.close()
	if depth == 0 {
		r.top = dir
	}
	names, err := dir.names()
	for ; err == nil && len(names) > 0; names = names[1:] {
		err = r.remove(dir, names[0], depth+1)
		if depth == 0 {
			names, r.moved = append(names, r.moved...), nil
		}
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}
