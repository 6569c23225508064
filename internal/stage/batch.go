package stage

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/unix"
)

// Small is the size up to which [Tree.SmallFile] is worth using.
const Small = 64 << 10

const (
	writers      = 2 // batches that are written at once
	batchFiles   = 128
	batchBytes   = 1 << 20
	batchFolders = 8
)

// A batch is small files that a goroutine of its own writes. Their time goes
// into system calls, which run side by side if they are in different folders.
type batch struct {
	files   []pending
	content []byte // of each in turn
	dirs    []int  // descriptors of its own
	last    *node  // the last of dirs
	err     error
}

type pending struct {
	path, name string
	dir, size  int
	meta       Meta
}

// full reports whether a file in dir should go in the next batch.
func (b *batch) full(dir *node) bool {
	return len(b.files) == batchFiles || len(b.content) >= batchBytes ||
		dir != b.last && (len(b.dirs) == batchFolders || len(b.files) >= batchFiles/4)
}

// SmallFile is File for the next size bytes of r. It writes them later, so a
// failure may be reported by a later call, or by Commit.
func (t *Tree) SmallFile(path string, meta Meta, size int, r io.Reader) error {
	n, _, err := t.entry(path, other)
	if err != nil {
		return err
	}
	if t.next.full(n.parent) {
		if err := t.dispatch(); err != nil {
			return err
		}
	}
	b := t.next
	if n.parent != b.last {
		fd, err := t.hold(n.parent)
		if err != nil {
			return err
		}
		b.dirs, b.last = append(b.dirs, fd), n.parent
	}
	end := len(b.content)
	content := slices.Grow(b.content, size)[:end+size]
	if _, err := io.ReadFull(r, content[end:]); err != nil {
		return err
	}
	b.files, b.content = append(b.files, pending{path, n.onDisk(), b.dirs[len(b.dirs)-1], size, meta}), content
	return nil
}

// dispatch has the next batch written, once there is a writer for it.
func (t *Tree) dispatch() error {
	full := t.next
	if t.writing < writers {
		t.next = &batch{}
		t.writing++
	} else {
		t.next = <-t.written
	}
	go func() {
		full.write()
		t.written <- full
	}()
	return t.next.err
}

// flush returns once every small file has been written.
func (t *Tree) flush() error {
	for t.next.write(); t.writing > 0; t.writing-- {
		t.next.err = cmp.Or((<-t.written).err, t.next.err)
	}
	return t.next.err
}

// write empties the batch, and keeps its first error.
func (b *batch) write() {
	content := b.content
	for _, f := range b.files {
		if b.err != nil {
			break
		}
		err := writeAt(f.dir, f.name, f.meta, func(c Content) error {
			_, err := c.Write(content[:f.size])
			return err
		})
		if err != nil {
			b.err = LateError{fmt.Errorf("%.200q: %w", f.path, err)}
		}
		content = content[f.size:]
	}
	for _, fd := range b.dirs {
		unix.Close(fd)
	}
	b.files, b.content, b.dirs, b.last = b.files[:0], b.content[:0], b.dirs[:0], nil
}

// A LateError is about an earlier file than the call that returns it, and names that file.
type LateError struct{ error }

func (e LateError) Unwrap() error { return e.error }

func writeAt(dir int, name string, meta Meta, fill func(Content) error) error {
	fd, err := openAt(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, meta.Mode&0o777)
	if err != nil {
		return err
	}
	return cmp.Or(fill(Content(fd)), finish(fd, meta))
}

// finish gives a new file its mode, whatever the umask, and its time. It closes fd.
func finish(fd int, meta Meta) error {
	return cmp.Or(meta.apply(fd), unix.Close(fd))
}
