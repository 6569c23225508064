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

const batchFiles = 16

// A batch is files that exist and wait for their content. To fill a small file
// takes the kernel about as long as to create it, so a second goroutine fills
// one batch while the next is created.
type batch struct {
	files   []pending
	content []byte // of each in turn
}

type pending struct {
	path     string
	fd, size int
	meta     Meta
}

// SmallFile is File for the next size bytes of r. It writes them later, so a
// failure may be reported by a later call, or by Commit.
func (t *Tree) SmallFile(path string, meta Meta, size int, r io.Reader) error {
	if len(t.next.files) == batchFiles {
		if err := t.await(); err != nil {
			return err
		}
		t.next, t.busy = t.busy, t.next
		t.filling.Go(func() { t.unfilled = t.busy.fill() })
	}
	b := &t.next
	return t.make(path, other, func(dir int, name string) error {
		end := len(b.content)
		content := slices.Grow(b.content, size)[:end+size]
		if _, err := io.ReadFull(r, content[end:]); err != nil {
			return err
		}
		fd, err := create(dir, name, meta)
		if err == nil {
			b.files, b.content = append(b.files, pending{path, fd, size, meta}), content
		}
		return err
	})
}

// await waits for the batch that is being filled.
func (t *Tree) await() error {
	t.filling.Wait()
	return t.unfilled
}

// flush fills and closes every file that waits.
func (t *Tree) flush() error { return cmp.Or(t.next.fill(), t.await()) }

// fill empties the batch, and returns its first error.
func (b *batch) fill() (first error) {
	content := b.content
	for _, f := range b.files {
		_, err := Content(f.fd).Write(content[:f.size])
		if err = cmp.Or(err, finish(f.fd, f.meta)); err != nil && first == nil {
			first = LateError{fmt.Errorf("%.200q: %w", f.path, err)}
		}
		content = content[f.size:]
	}
	b.files, b.content = b.files[:0], b.content[:0]
	return first
}

// A LateError is about an earlier file than the call that returns it, and names that file.
type LateError struct{ error }

func (e LateError) Unwrap() error { return e.error }

func create(dir int, name string, meta Meta) (int, error) {
	return openAt(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, meta.Mode&0o777)
}

// finish gives a new file its mode, whatever the umask, and its time. It closes fd.
func finish(fd int, meta Meta) error {
	return cmp.Or(meta.apply(fd), unix.Close(fd))
}
