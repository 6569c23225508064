package stage

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
)

const (
	maxOpen  = 12 // folders that keep a descriptor; past 64 in all, Linux pauses to grow its table
	maxLinks = 40 // followed for one path, as in the kernel
	closed   = -1
)

type kind uint8

const (
	other kind = iota
	folder
	link
)

// A node is something that a Tree has made, or has found on the way.
type node struct {
	parent   *node
	children map[string]*node
	name     string
	alias    string // its hidden name, while it has one
	meta     *Meta  // for a folder: what the commit gives it
	before   *Meta  // for an existing folder: how it was until something was made in it
	fd       int
	depth    int
	kind     kind
	fresh    bool // the Tree made it
	named    bool // a folder that was asked for, and not only passed through
	unlocked bool // an existing folder that was made writable
}

func (n *node) onDisk() string {
	if n.alias != "" {
		return n.alias
	}
	return n.name
}

// touch prepares an existing folder for its first new entry. One that was
// asked for by name is written to even if it is read-only.
func (n *node) touch(fd int) error {
	if n.before != nil {
		return nil
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	n.before = &Meta{Mode: uint32(st.Mode & 0o7777), ModTime: time.Unix(st.Mtim.Unix())} //nolint:unconvert // narrower on macOS
	if n.named && st.Mode&0o300 != 0o300 {
		n.unlocked = unix.Fchmod(fd, n.before.Mode|0o300) == nil
	}
	return nil
}

// pathOf returns n's path from the root, for a message.
func (t *Tree) pathOf(n *node) string {
	name := n.name
	for n = n.parent; n != nil && n.depth > t.root.depth; n = n.parent {
		name = n.name + "/" + name
	}
	return name
}

func (t *Tree) adopt(dir *node, name string, kind kind) (*node, error) {
	if t.nodes++; t.MaxEntries > 0 && t.nodes > t.MaxEntries {
		return nil, ErrTooMany
	}
	if dir.depth-t.root.depth > api.MaxFolderDepth {
		return nil, ErrTooDeep
	}
	if dir.children == nil {
		dir.children = map[string]*node{}
	}
	name = strings.Clone(name) // or it would hold on to its whole path
	n := &node{parent: dir, name: name, kind: kind, fd: closed, depth: dir.depth + 1}
	dir.children[name] = n
	return n, nil
}

// open returns a folder's descriptor, which is good until another folder is opened.
func (t *Tree) open(n *node) (int, error) {
	if n.fd != closed {
		return n.fd, nil
	}
	dir, err := t.open(n.parent)
	if err != nil {
		return 0, err
	}
	fd, err := openAt(dir, n.onDisk(), unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return 0, err
	}
	if len(t.opened) == maxOpen {
		t.opened[0].close()
		t.opened = t.opened[1:]
	}
	n.fd, t.opened = fd, append(t.opened, n)
	return fd, nil
}

// hold is open for a descriptor that the caller closes.
func (t *Tree) hold(n *node) (int, error) {
	fd, err := t.open(n)
	if err != nil {
		return 0, err
	}
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
}

func (n *node) close() {
	if n.fd != closed {
		unix.Close(n.fd)
		n.fd = closed
	}
}

// lookup returns what has a name in dir once the changes so far are made, or nil.
func (t *Tree) lookup(dir *node, name string) (*node, error) {
	if n := dir.children[name]; n != nil || dir.fresh {
		return n, nil
	}
	fd, err := t.open(dir)
	if err != nil {
		return nil, err
	}
	kind, err := kindAt(fd, name)
	if errors.Is(err, unix.ENOENT) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return t.adopt(dir, name, kind)
}

func kindAt(dir int, name string) (kind, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return folder, err
	case unix.S_IFLNK:
		return link, err
	}
	return other, err
}

// locate returns the folder that holds what p names, and its name there. For the root that is "".
func (t *Tree) locate(p string, create bool) (dir *node, name string, err error) {
	if strings.Contains(p, "..") && slices.Contains(strings.Split(p, "/"), "..") || path.IsAbs(p) && t.Path != "/" {
		return nil, "", ErrEscapes
	}
	above, name := path.Split(strings.TrimPrefix(path.Clean(p), "/"))
	if name == "." {
		name = ""
	}
	var links int
	if dir, err = t.walk(t.root, above, create, &links); err == nil && t.kept(dir, name) {
		err = ErrKept
	}
	return dir, name, err
}

func (t *Tree) kept(dir *node, name string) bool {
	return dir == t.root && slices.Contains(t.Keep, name)
}

// walk returns the folder that p leads to from dir.
func (t *Tree) walk(dir *node, p string, create bool, links *int) (*node, error) {
	for name := range strings.SplitSeq(p, "/") {
		switch {
		case name == "" || name == "." || name == ".." && dir == t.root && t.Path == "/":
			continue
		case name == ".." && dir == t.root:
			return nil, ErrEscapes
		case name == "..":
			dir = dir.parent
			continue
		case t.kept(dir, name):
			return nil, ErrKept
		}
		n, err := t.lookup(dir, name)
		switch {
		case err != nil:
		case n == nil && create:
			dir, err = t.mkdir(dir, name, 0o755)
		case n == nil:
			err = unix.ENOENT
		case n.kind == folder:
			dir = n
		case n.kind == link:
			dir, err = t.follow(n, create, links)
		default:
			err = unix.ENOTDIR
		}
		if err != nil {
			return nil, err
		}
	}
	return dir, nil
}

func (t *Tree) follow(n *node, create bool, links *int) (*node, error) {
	if *links++; *links > maxLinks {
		return nil, unix.ELOOP
	}
	fd, err := t.open(n.parent)
	if err != nil {
		return nil, err
	}
	target, err := Readlink(fd, n.onDisk())
	if err != nil {
		return nil, err
	}
	if !path.IsAbs(target) {
		return t.walk(n.parent, target, create, links)
	}
	rest, inside := strings.CutPrefix(target+"/", strings.TrimSuffix(t.Path, "/")+"/")
	if !inside || t.Path == "" {
		return nil, ErrEscapes
	}
	return t.walk(t.root, rest, create, links)
}

// Readlink returns what the link of that name in a folder says.
func Readlink(dir int, name string) (string, error) {
	buf := make([]byte, 4096)
	n, err := unix.Readlinkat(dir, name, buf)
	if err != nil {
		return "", err
	}
	return string(buf[:n]), nil
}
