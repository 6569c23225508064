// Package stage changes a tree of files all at once, or not at all.
//
// Each new thing is made under a hidden name, in the folder that is to hold
// it, so the tree may span mounts and overlays. A commit gives them their
// names, and takes that back if one fails. Nothing that exists is written
// into: it is replaced.
//
// No change leaves the tree's root. The kernel gets only one name at a time,
// relative to an open folder, and follows no link; this package follows those
// that stay inside. That holds while others change the tree too.
package stage

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Prefix starts the hidden names.
const Prefix = ".berth-part-"

// Why a change is refused, beside the kernel's errors.
var (
	ErrEscapes = errors.New("it leads out of the folder")
	ErrKept    = errors.New("it is in a folder that is kept as it is")
	ErrTooMany = errors.New("there are too many entries")
	ErrTooDeep = errors.New("its folders are nested too deep")
)

// Options adjust a Tree.
type Options struct {
	// Path is the root's absolute path. Without it, every absolute link leads out.
	Path string
	// Keep names folders in the root that take no change.
	Keep []string
	// KeepFolders leaves the modes and times of existing folders alone.
	KeepFolders bool
	// MaxEntries bounds the files and folders that changes name or pass through. Zero is no bound.
	MaxEntries int
}

// Meta is what a new file gets beside its content.
type Meta struct {
	Mode    uint32    // as chmod takes it
	ModTime time.Time // zero is now
}

func (m Meta) apply(fd int) error {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	now := uint32(st.Mode & 0o7777) //nolint:unconvert // narrower on macOS
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		m.Mode |= now & unix.S_ISGID // a folder that passes on its group goes on doing so
	}
	if now != m.Mode {
		if err := unix.Fchmod(fd, m.Mode); err != nil {
			return err
		}
	}
	if m.ModTime.IsZero() {
		return nil
	}
	return setTime(fd, m.ModTime)
}

// A Tree is a set of changes under one folder. Its paths are relative to that
// root, and missing folders on them are made. It is for one goroutine.
type Tree struct {
	Options
	base   *node   // the folder that Begin was given
	root   *node   // base, or a folder below it
	hidden []*node // all that were made under a hidden name
	opened []*node // the folders that have a descriptor, oldest first
	prefix string
	serial int
	nodes  int

	next    *batch
	writing int // batches that are yet to come from written
	written chan *batch
}

// Begin starts changes to the folder that is reached from base through below,
// none of which may be a link. The caller closes the Tree, and then base.
func Begin(base *os.File, below []string, opts Options) (*Tree, error) {
	t := &Tree{prefix: Prefix + rand.Text()[:10] + "-", next: &batch{}, written: make(chan *batch, writers)}
	t.base = &node{kind: folder, fd: int(base.Fd())}
	t.root = t.base
	for _, name := range below {
		next, err := t.lookup(t.root, name)
		if err == nil && next == nil {
			next, err = t.mkdir(t.root, name, 0o755)
		} else if err == nil && next.kind != folder {
			err = unix.ENOTDIR
		}
		if err != nil {
			t.Close()
			return nil, err
		}
		t.root = next
	}
	t.Options, t.nodes = opts, 0
	return t, nil
}

// WriteFile makes or replaces the one file that is reached from base through names.
func WriteFile(base *os.File, names []string, meta Meta, r io.Reader) error {
	last := len(names) - 1
	t, err := Begin(base, names[:last], Options{})
	if err != nil {
		return err
	}
	defer t.Close()
	err = t.File(names[last], meta, func(c Content) error {
		_, err := io.Copy(c, r)
		return err
	})
	if err != nil {
		return err
	}
	return t.Commit()
}

// Folder makes a folder, or gives one that exists its mode and time. A link to
// a folder in the tree stands for that folder; anything else is replaced.
func (t *Tree) Folder(path string, meta Meta) error {
	dir, name, err := t.locate(path, true)
	if err != nil {
		return err
	}
	n := dir
	if name != "" {
		if n, err = t.lookup(dir, name); err != nil {
			return err
		}
		if n != nil && n.kind == link {
			if n, err = t.walk(dir, name, false, new(int)); err == nil {
				return nil // its own entry describes it
			} else if errors.Is(err, ErrKept) {
				return err
			}
		}
		if n == nil || n.kind != folder {
			if n, err = t.mkdir(dir, name, meta.Mode|0o700); err != nil {
				return err
			}
		}
	}
	if n.fresh || !t.KeepFolders {
		n.meta = &meta
	}
	n.named = true
	return nil
}

// File makes a regular file, whose content fill writes.
func (t *Tree) File(path string, meta Meta, fill func(Content) error) error {
	return t.make(path, other, func(dir int, name string) error {
		return writeAt(dir, name, meta, fill)
	})
}

// Symlink makes a symbolic link, which may lead anywhere.
func (t *Tree) Symlink(path, target string, modTime time.Time) error {
	return t.make(path, link, func(dir int, name string) error {
		if err := unix.Symlinkat(target, dir, name); err != nil {
			return err
		}
		at, err := unix.TimeToTimespec(modTime)
		if err != nil {
			return err
		}
		return unix.UtimesNanoAt(dir, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Fifo makes a named pipe.
func (t *Tree) Fifo(path string, meta Meta) error {
	return t.make(path, other, func(dir int, name string) error {
		if err := mkfifoAt(dir, name); err != nil {
			return err
		}
		fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return finish(fd, meta)
	})
}

// Link gives another name to what is at target, in the tree.
func (t *Tree) Link(path, target string) error {
	dir, name, err := t.locate(target, false)
	if err != nil {
		return err
	} else if name == "" {
		return unix.EISDIR
	}
	source, err := t.lookup(dir, name)
	switch {
	case err != nil:
		return err
	case source == nil:
		return unix.ENOENT
	case source.kind == folder:
		return unix.EISDIR
	}
	if to, as, err := t.locate(path, true); err != nil || to == dir && as == name {
		return err // GNU tar stores a file that it was given twice as a link to itself
	}
	if err := t.flush(); err != nil {
		return err
	}
	from, err := t.hold(dir)
	if err != nil {
		return err
	}
	defer unix.Close(from)
	return t.make(path, source.kind, func(dir int, name string) error {
		return unix.Linkat(from, source.onDisk(), dir, name, 0)
	})
}

// make has do make something other than a folder.
func (t *Tree) make(path string, kind kind, do func(dir int, name string) error) error {
	n, fd, err := t.entry(path, kind)
	if err != nil {
		return err
	}
	return do(fd, n.onDisk())
}

// entry is add for a path that is not to be a folder.
func (t *Tree) entry(path string, kind kind) (*node, int, error) {
	dir, name, err := t.locate(path, true)
	if err != nil {
		return nil, 0, err
	} else if name == "" {
		return nil, 0, unix.EISDIR
	}
	return t.add(dir, name, kind)
}

func (t *Tree) mkdir(dir *node, name string, mode uint32) (*node, error) {
	n, fd, err := t.add(dir, name, folder)
	if err != nil {
		return nil, err
	}
	return n, unix.Mkdirat(fd, n.onDisk(), mode&0o777)
}

// add makes room in dir for something new, and returns it with dir's descriptor.
func (t *Tree) add(dir *node, name string, kind kind) (*node, int, error) {
	if len(name) > unix.NAME_MAX { // which a hidden name would conceal until the commit
		return nil, 0, unix.ENAMETOOLONG
	}
	fd, err := t.open(dir)
	if err != nil {
		return nil, 0, err
	}
	if old := dir.children[name]; old != nil {
		if err := t.drop(fd, old); err != nil {
			return nil, 0, err
		}
	}
	n, err := t.adopt(dir, name, kind)
	if err != nil {
		return nil, 0, err
	}
	if n.fresh = true; !dir.fresh {
		t.hide(n)
		err = dir.touch(fd)
	}
	return n, fd, err
}

// drop undoes an earlier change that a later one replaces.
func (t *Tree) drop(dir int, n *node) error {
	if len(n.children) > 0 {
		return unix.ENOTEMPTY
	}
	if n.fresh {
		if err := t.flush(); err != nil {
			return err
		}
		if err := RemoveAll(dir, n.onDisk()); err != nil {
			return err
		}
	}
	n.alias = ""
	return nil
}

func (t *Tree) hide(n *node) {
	t.serial++
	n.alias = t.prefix + strconv.Itoa(t.serial)
	t.hidden = append(t.hidden, n)
}

func openAt(dir int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NOCTTY, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}
