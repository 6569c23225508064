package layer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"
)

// ErrNoFolder reports that the folder to compare is missing, or is no longer a folder.
var ErrNoFolder = errors.New("the folder is gone")

// A Diff is held in memory, so a sandbox must not decide its size.
const (
	maxChanges   = 1_000_000
	maxNameBytes = 128 << 20
)

// ErrTooMany reports a Diff that passes its limits.
var ErrTooMany = errors.New("the changes pass the limit of 1,000,000 files, or of 128 MiB of names; delete some inside")

// A Diff is how a folder differs between two overlays.
type Diff struct {
	// Changes has each folder before what is in it.
	Changes []Change
	// Skipped are the changed entries that never leave a sandbox: see Reserved.
	Skipped []string

	nameBytes int
}

// A Change is one name that differs. Its Path starts at the folder that was compared.
type Change struct {
	Path     string
	Old, New Version
}

// A Version is a file, link or folder as one side has it. The zero Version is nothing.
type Version struct {
	mode       uint32 // its type and permissions, without setuid, setgid and sticky
	size       int64
	target     string // a link's
	root, path string // where it is
}

// Exists reports whether the side has anything at the path.
func (v Version) Exists() bool { return v.mode != 0 }

// IsFolder reports whether it is a folder.
func (v Version) IsFolder() bool { return v.kind() == unix.S_IFDIR }

func (v Version) kind() uint32 { return v.mode & unix.S_IFMT }

func versionOf(e entry, file string) (v Version, err error) {
	v = Version{mode: mode(&e.st) & (unix.S_IFMT | 0o777), size: e.st.Size, root: e.layer, path: file}
	if v.kind() == unix.S_IFLNK {
		v.target, err = e.readlink(path.Base(file))
		v.mode, v.size = unix.S_IFLNK, int64(len(v.target))
	}
	return v, err
}

// open opens a version that is a regular file.
func (v Version) open() (*os.File, error) {
	dir, err := reach(v.root, path.Dir(v.path))
	if err != nil {
		return nil, at("read", v.path, err)
	}
	defer dir.close()
	f, _, err := dir.open(path.Base(v.path))
	return f, at("read", v.path, err)
}

// content returns a file's bytes or a link's target. Anything else has none.
func (v Version) content() (io.ReadCloser, error) {
	if v.kind() != unix.S_IFREG {
		return io.NopCloser(strings.NewReader(v.target)), nil
	}
	return v.open()
}

// same reports whether two versions are alike. Any two folders are.
func same(ctx context.Context, a, b Version) (bool, error) {
	if a.IsFolder() && b.IsFolder() || a == b {
		return true, nil
	} else if a.mode != b.mode {
		return false, nil
	}
	return sameContent(ctx, a, b)
}

func sameContent(ctx context.Context, a, b Version) (bool, error) {
	if a.size != b.size || a.size == 0 || a.kind() != unix.S_IFREG {
		return a.size == b.size && a.target == b.target, nil
	}
	x, err := a.content()
	if err != nil {
		return false, err
	}
	defer x.Close()
	y, err := b.content()
	if err != nil {
		return false, err
	}
	defer y.Close()
	size := min(a.size+1, 256<<10)
	for p, q := make([]byte, size), make([]byte, size); ctx.Err() == nil; {
		n, errX := fill(x, p)
		m, errY := fill(y, q)
		if err, equal := cmp.Or(errX, errY), bytes.Equal(p[:n], q[:m]); err != nil || !equal || n < len(p) {
			return equal, err
		}
	}
	return false, ctx.Err()
}

// fill reads until p is full or r ends.
func fill(r io.Reader, p []byte) (int, error) {
	n, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

// Reserved reports whether a name is one that Apply never writes: its own
// scratch file, or what git takes for .git on some filesystem.
func Reserved(name string) bool {
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1 // a filesystem that folds case ignores these
		}
		return unicode.ToLower(r)
	}, name), ". ")
	return name == ".git" || name == "git~1" || name == scratchName
}

// Compare finds how the folder at dir differs between two overlays, each given
// as its layers, topmost first. It reads only the folders in which a layer that
// they do not share has something. FIFOs, sockets and devices count as nothing.
func Compare(ctx context.Context, before, after []string, dir string) (d Diff, err error) {
	a, err := openStack(before, dir)
	if err != nil {
		return d, err
	}
	defer a.close()
	b, err := openStack(after, dir)
	if err != nil {
		return d, err
	}
	defer b.close()
	if len(b) == 0 {
		return d, ErrNoFolder
	}
	err = d.walk(ctx, a, b, dir, "")
	return d, err
}

func (d *Diff) walk(ctx context.Context, a, b stack, top, dir string) error {
	if slices.EqualFunc(a, b, func(x, y level) bool { return x.layer == y.layer }) {
		return nil
	} else if strings.Count(dir, "/") >= MaxDepth {
		return ErrTooDeep
	}
	names, err := slices.Concat(a, b).names()
	if err != nil {
		return err
	}
	for _, name := range names {
		file := path.Join(dir, name)
		if err := cmp.Or(ctx.Err(), at("read", file, d.visit(ctx, a, b, top, file))); err != nil {
			return err
		}
	}
	return nil
}

func (d *Diff) visit(ctx context.Context, a, b stack, top, file string) (err error) {
	c := Change{Path: file}
	var subA, subB stack
	if c.Old, subA, err = a.look(path.Join(top, file)); err != nil {
		return err
	}
	defer subA.close()
	if c.New, subB, err = b.look(path.Join(top, file)); err != nil {
		return err
	}
	defer subB.close()
	alike, err := same(ctx, c.Old, c.New)
	if err != nil {
		return err
	}
	if !alike {
		d.nameBytes += len(file) + len(c.Old.target) + len(c.New.target)
		if len(d.Changes)+len(d.Skipped) >= maxChanges || d.nameBytes > maxNameBytes {
			return ErrTooMany
		}
	}
	if Reserved(path.Base(file)) {
		inner := Diff{nameBytes: d.nameBytes}
		if alike {
			err = inner.walk(ctx, subA, subB, top, file)
		}
		if !alike || len(inner.Changes)+len(inner.Skipped) > 0 {
			d.Skipped = append(d.Skipped, file)
		}
		return err
	}
	if !alike {
		d.Changes = append(d.Changes, c)
	}
	return d.walk(ctx, subA, subB, top, file)
}

// look returns the version of a file in s, and opens it if it is a folder.
func (s stack) look(file string) (v Version, sub stack, err error) {
	e, err := s.find(path.Base(file))
	if k := kind(&e.st); err != nil || k != unix.S_IFREG && k != unix.S_IFLNK && k != unix.S_IFDIR {
		return v, nil, err
	}
	if v, err = versionOf(e, file); err == nil && v.IsFolder() {
		sub, err = s.enter(path.Base(file))
	}
	return v, sub, err
}
