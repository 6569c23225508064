// Package layer works, from the host, on the trees that make up a sandbox's
// files. A layer is a tree from the sandbox's root, in the form that overlayfs
// gives it under userxattr: a 0:0 character device hides a name in the layers
// below, and an attribute makes a folder opaque.
//
// A sandbox wrote these trees and may still be writing them, so everything
// here goes one name at a time from an open folder, and never follows a link.
//
// A comparison runs no git, so .gitignore hides nothing, and a rename is a deletion
// and an addition. What is applied keeps its permissions, but not its times or hard
// links, and existing folders keep their modes. For an ordinary user, a changed
// file that its owner cannot read stops both, until it is chmodded inside. Writing
// to a file of a lower layer parts it from its other hard links.
package layer

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// MaxDepth is how many folders deep a tree may be for anything but RemoveAll.
const MaxDepth = 512

// ErrTooDeep reports a tree that passes MaxDepth.
var ErrTooDeep = errors.New("its folders nest deeper than the limit of 512")

// A folder is an open directory.
type folder int

const cwd = folder(unix.AT_FDCWD)

func (f folder) close() { unix.Close(int(f)) }

func (f folder) openat(name string, flags int, mode uint32) (fd int, err error) {
	for {
		fd, err = unix.Openat(int(f), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// enter opens a folder in f, for listing.
func (f folder) enter(name string) (folder, error) {
	fd, err := f.openat(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	return folder(fd), err
}

// reach opens the folder at a path below f, only to find names in it.
func (f folder) reach(path string) (folder, error) {
	fd, err := f.openat(".", pathOnly|unix.O_DIRECTORY, 0)
	for _, name := range split(path) {
		if err != nil {
			break
		}
		parent := folder(fd)
		fd, err = parent.openat(name, pathOnly|unix.O_DIRECTORY, 0)
		parent.close()
	}
	return folder(fd), err
}

// reach opens the folder at a path below root. Only root's own path may have links in it.
func reach(root, path string) (folder, error) {
	fd, err := cwd.openat(root, pathOnly|unix.O_DIRECTORY, 0)
	if err != nil {
		return -1, err
	}
	defer folder(fd).close()
	return folder(fd).reach(path)
}

// names lists a folder that was just entered.
func (f folder) names() (names []string, err error) {
	buf := make([]byte, 8<<10)
	for {
		n, err := unix.ReadDirent(int(f), buf)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

func (f folder) stat(name string) (st unix.Stat_t, err error) {
	err = unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return st, err
}

// errSwapped reports a name that became another kind of file between two looks at it.
var errSwapped = errors.New("it changed while it was being read; try again")

// open opens a regular file for reading. It never waits on a FIFO.
func (f folder) open(name string) (*os.File, unix.Stat_t, error) {
	var st unix.Stat_t
	fd, err := f.openat(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, unix.ELOOP) {
		return nil, st, errSwapped
	} else if err != nil {
		return nil, st, err
	}
	if err = unix.Fstat(fd, &st); err != nil || kind(&st) != unix.S_IFREG {
		unix.Close(fd)
		return nil, st, errSwapped
	}
	return os.NewFile(uintptr(fd), name), st, nil
}

func (f folder) create(name string) (*os.File, error) {
	fd, err := f.openat(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (f folder) readlink(name string) (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(f), name, buf)
	return string(buf[:max(n, 0)]), err
}

//nolint:unconvert // the field is narrower on macOS
func mode(st *unix.Stat_t) uint32 { return uint32(st.Mode) }

func kind(st *unix.Stat_t) uint32 { return mode(st) & unix.S_IFMT }

// missing reports whether err says that a path leads to no folder without following a link.
func missing(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// at names the file that an error is about, unless it names one already.
func at(op, path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); err == nil || named {
		return err
	}
	if len(path) > 200 {
		path = path[:200] + "…"
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
