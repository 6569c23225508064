package boxfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/wire"
)

const maxLinks = 40 // followed for one path, as in the kernel

// mounted are the folders of the root that are berth's and the kernel's. Archives leave them alone.
var mounted = []string{"dev", "proc", "sys", path.Base(box.Own)}

func errSpecial() error {
	return wire.Errorf(api.CodeConflict, "it is a FIFO, socket or device; use berth sandbox exec for those")
}

// open opens a path, unless that would reach into /proc.
func open(path string, flags int) (*os.File, error) {
	fd, err := openPlain(path, flags|unix.O_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if isProc(fd) {
		unix.Close(fd)
		return nil, wire.Errorf(api.CodeForbidden, "it is in /proc; use berth sandbox exec for that")
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openFolder(path string) (*os.File, error) { return open(path, unix.O_RDONLY|unix.O_DIRECTORY) }

// openContent opens a regular file or a folder.
func openContent(path string, flags int) (*os.File, api.FileInfo, error) {
	// To open anything else may have an effect, so look first.
	if info, err := look(path, 0); err != nil {
		return nil, info, err
	} else if info.Type == api.TypeOther {
		return nil, info, errSpecial()
	}
	f, err := open(path, flags|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, api.FileInfo{}, err
	}
	info, err := describeOpen(f)
	if err == nil && info.Type == api.TypeOther { // it has been replaced
		err = errSpecial()
	}
	if err != nil {
		f.Close()
		return nil, info, err
	}
	return f, info, nil
}

// look describes a path without opening what it names.
func look(path string, flags int) (api.FileInfo, error) {
	f, err := open(path, pathOnly|flags)
	if err != nil {
		return api.FileInfo{}, err
	}
	defer f.Close()
	return describeOpen(f)
}

func describeOpen(f *os.File) (api.FileInfo, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(f.Fd()), &st)
	info := describe(&st, int(f.Fd()), "")
	info.Name = path.Base(f.Name())
	return info, err
}

// describe tells of what has a name in dir, or with no name, of dir itself.
func describe(st *unix.Stat_t, dir int, name string) api.FileInfo {
	info := api.FileInfo{Name: name, Type: api.TypeOther, Size: st.Size, Mode: uint32(st.Mode & 0o7777)} //nolint:unconvert // narrower on macOS
	// JSON has no way to write a year outside these.
	if t := time.Unix(st.Mtim.Unix()).UTC(); t.Year() >= 0 && t.Year() <= 9999 {
		info.ModTime = t
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = api.TypeFile
	case unix.S_IFDIR:
		info.Type = api.TypeFolder
	case unix.S_IFLNK:
		info.Type = api.TypeLink
		info.Link, _ = stage.Readlink(dir, name) // it has just been removed
	}
	return info
}

// approach opens the last folder that there is on the way to p, and returns
// the names that lead on from it. It follows links, dangling ones too.
func approach(p string) (dir *os.File, below []string, err error) {
	for links := 0; links <= maxLinks; {
		dir, err = openFolder(p)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
			var name string
			if p, name = split(p); name == ".." || name == "" {
				return nil, nil, err
			} else if name != "." {
				below = slices.Insert(below, 0, name)
			}
			continue
		}
		if err != nil || len(below) == 0 {
			return dir, nil, err
		}
		target, err := stage.Readlink(int(dir.Fd()), below[0])
		if err != nil { // not a link
			return dir, below, nil
		}
		dir.Close()
		if below[0] = target; !path.IsAbs(target) {
			below[0] = p + target
		}
		p, below = strings.Join(below, "/"), nil
		links++
	}
	return nil, nil, unix.ELOOP
}

// split takes the last name off a path. It leaves .. to the kernel, which knows where links lead.
func split(p string) (above, name string) { return path.Split(strings.TrimRight(p, "/")) }

func isRoot(dir *os.File) bool {
	root, err := os.Stat("/")
	if err != nil {
		return false
	}
	info, err := dir.Stat()
	return err == nil && os.SameFile(root, info)
}
