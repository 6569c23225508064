package stage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// A move is a node that has been given its name.
type move struct {
	*node
	from      string // its hidden name
	swapped   bool   // what it replaced has that name now
	displaced *Meta  // the empty folder that it replaced
}

// Commit makes the changes. If it fails, Close leaves the tree as it was.
func (t *Tree) Commit() error {
	if err := t.flush(); err != nil {
		return err
	}
	moves := make([]move, 0, len(t.hidden))
	for i := 0; i < len(t.hidden); i++ { // a merge adds more
		n := t.hidden[i]
		if n.alias == "" {
			continue
		}
		m, err := t.place(n)
		if err != nil {
			for _, m := range slices.Backward(moves) {
				t.takeBack(m)
			}
			return fmt.Errorf("%.200q: %w", t.pathOf(n), err)
		}
		if n.alias = ""; n.fresh {
			moves = append(moves, m)
		}
	}
	for _, m := range moves {
		if !m.swapped {
			continue
		}
		if dir, err := t.open(m.parent); err == nil {
			_ = unix.Unlinkat(dir, m.from, 0) // the change stands all the same
		}
	}
	t.settle(t.base, true)
	return nil
}

// place gives a hidden node its name.
func (t *Tree) place(n *node) (move, error) {
	m := move{node: n, from: n.alias}
	dir, err := t.open(n.parent)
	if err != nil {
		return m, err
	}
	if err = renameNew(dir, n.alias, n.name); !errors.Is(err, unix.EEXIST) {
		return m, err
	}
	there, err := kindAt(dir, n.name)
	switch {
	case err != nil:
		return m, err
	case there != folder:
		m.swapped = true
		return m, swap(dir, n.alias, n.name)
	case n.kind == folder:
		return m, t.merge(n)
	}
	var old node
	fd, err := openAt(dir, n.name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return m, err
	}
	if err := cmp.Or(old.touch(fd), unix.Close(fd)); err != nil {
		return m, err
	}
	if err := unix.Unlinkat(dir, n.name, unix.AT_REMOVEDIR); err != nil {
		return m, err
	}
	m.displaced = old.before
	if err = renameNew(dir, n.alias, n.name); err != nil {
		m.restoreFolder(dir)
	}
	return m, err
}

// merge moves a new folder's content into one of its name that another has made meanwhile.
func (t *Tree) merge(n *node) error {
	parent, err := t.hold(n.parent)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	from, err := t.hold(n)
	if err != nil {
		return err
	}
	defer unix.Close(from)
	defer RemoveAll(parent, n.alias) //nolint:errcheck // it is empty, unless there is an error already

	n.close()
	if n.alias, n.fresh = "", false; t.KeepFolders {
		n.meta = nil
	}
	to, err := t.open(n)
	if err == nil {
		err = n.touch(to)
	}
	for _, child := range n.children {
		if err == nil {
			t.hide(child)
			err = unix.Renameat(from, child.name, to, child.alias)
		}
	}
	return err
}

// takeBack undoes a move. One that cannot be undone stays, with what it replaced.
func (t *Tree) takeBack(m move) {
	dir, err := t.open(m.parent)
	if err != nil {
		return
	}
	if m.swapped {
		err = swap(dir, m.from, m.name)
	} else if err = unix.Renameat(dir, m.name, dir, m.from); err != nil {
		err = RemoveAll(dir, m.name) // a full disk may have no room for the longer name
	}
	if err == nil {
		m.alias = m.from
		m.restoreFolder(dir)
	}
}

func (m move) restoreFolder(dir int) {
	if m.displaced == nil || unix.Mkdirat(dir, m.name, 0o700) != nil {
		return
	}
	if fd, err := openAt(dir, m.name, unix.O_RDONLY|unix.O_DIRECTORY, 0); err == nil {
		_ = finish(fd, *m.displaced) // there is an error to report already
	}
}

// settle gives folders their modes and times, the innermost first. Unless the
// changes were committed, those are the ones that they had.
func (t *Tree) settle(n *node, committed bool) {
	if n.fresh && !committed {
		return
	}
	for _, child := range n.children {
		if child.kind == folder {
			t.settle(child, committed)
		}
	}
	meta := n.before
	if committed {
		if meta = n.meta; meta == nil && n.unlocked {
			meta = &Meta{Mode: n.before.Mode}
		}
	}
	if n.before, n.meta = nil, nil; meta != nil {
		if fd, err := t.open(n); err == nil {
			_ = meta.apply(fd) // one that exists can be another's, or on a read-only mount
		}
	}
}

// Close discards the changes, unless they were committed.
func (t *Tree) Close() {
	_ = t.flush() // they are about to go
	for _, n := range t.hidden {
		if n.alias == "" {
			continue
		}
		if dir, err := t.open(n.parent); err == nil {
			_ = RemoveAll(dir, n.alias) // it may never have been made
		}
	}
	t.settle(t.base, false)
	for _, n := range t.opened {
		n.close()
	}
	t.hidden, t.opened = nil, nil
}

// renameNew renames unless the name is taken.
func renameNew(dir int, from, to string) error {
	if err := renameNoReplace(dir, from, to); !unsupported(err) {
		return err
	}
	if _, err := kindAt(dir, to); !errors.Is(err, unix.ENOENT) {
		return cmp.Or(err, error(unix.EEXIST))
	}
	return unix.Renameat(dir, from, dir, to)
}

// swap exchanges two names: in one step, if the file system can.
func swap(dir int, hidden, name string) error {
	if err := renameExchange(dir, hidden, name); !unsupported(err) {
		return err
	}
	aside := hidden + "-old"
	if err := unix.Renameat(dir, name, dir, aside); err != nil {
		return err
	}
	if err := unix.Renameat(dir, hidden, dir, name); err != nil {
		return errors.Join(err, unix.Renameat(dir, aside, dir, name))
	}
	return unix.Renameat(dir, aside, dir, hidden)
}

func unsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}
