package layer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Job is a copy to make. It keeps modes, times, hard links, holes and user
// attributes, and leaves out sockets and devices.
type Job struct {
	// From are layers, topmost first. One is copied as it is, with its whiteouts.
	// Several are merged into one that has nothing below it.
	From []string
	// To is a folder that is empty or missing. After a failure the caller removes it.
	To string
	// Only, if set, is the one folder to copy, with the way to it.
	Only string
	// Skip is a path to leave out.
	Skip string
	// Host takes Only from the host's own files in place of From. The copy belongs
	// to this user, has no setuid files, and hides that folder in any layer below.
	Host bool
}

type copier struct {
	Job
	ctx   context.Context
	only  []string
	links folder // has a link to each copied file that may have more names
	seen  map[inode]string
	attrs []byte
}

type inode struct{ dev, ino uint64 }

// run makes the copy in this process, which must be able to read all of it.
func (j Job) run(ctx context.Context) (err error) {
	if j.Host {
		j.From = []string{"/"}
	}
	from, err := openStack(j.From, "")
	if err != nil {
		return err
	}
	defer from.close()
	if err := os.MkdirAll(j.To, 0o755); err != nil {
		return err
	}
	to, err := cwd.enter(j.To)
	if err != nil {
		return at("open", j.To, err)
	}
	defer to.close()
	links := j.To + ".links"
	if err := os.Mkdir(links, 0o700); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, RemoveAll(links)) }()
	c := &copier{Job: j, ctx: ctx, only: split(j.Only), seen: map[inode]string{}, attrs: make([]byte, 64<<10)}
	if c.links, err = cwd.enter(links); err != nil {
		return at("open", links, err)
	}
	defer c.links.close()
	return c.fill(to, from, "/", 0)
}

// fill copies a folder's entries, and then its own properties.
func (c *copier) fill(to folder, from stack, dir string, depth int) (err error) {
	var st unix.Stat_t
	if err := unix.Fstat(int(from[0].folder), &st); err != nil {
		return err
	}
	var names []string
	if depth > MaxDepth {
		return ErrTooDeep
	} else if depth < len(c.only) {
		names = c.only[depth : depth+1]
	} else if names, err = from.names(); err != nil {
		return err
	}
	for _, name := range names {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		if path := path.Join(dir, name); path != c.Skip {
			if err := c.entry(to, from, path, depth+1); err != nil {
				return at("copy", path, err)
			}
		}
	}
	if c.Host && depth == len(c.only) {
		if err := unix.Fsetxattr(int(to), opaqueAttr, []byte("y"), 0); err != nil {
			return err
		}
	} else if c.Host && depth < len(c.only) {
		st.Mode |= 0o700
	}
	if depth > 0 { // the root's attributes tie it to the overlay that it was in
		if err := c.attributes(int(to), int(from[0].folder)); err != nil {
			return err
		}
	}
	return c.finish(to, ".", &st)
}

func (c *copier) entry(to folder, from stack, file string, depth int) error {
	name := path.Base(file)
	if c.Host && depth <= len(c.only) {
		return c.lead(to, from[0].folder, file, depth)
	}
	e, err := from.find(name)
	if err != nil {
		return err
	}
	switch kind(&e.st) {
	case unix.S_IFDIR:
		sub, err := from.enter(name)
		if err != nil || len(sub) == 0 {
			return err
		}
		return c.folder(to, sub, file, depth)
	case unix.S_IFREG:
		return c.file(to, e.folder, name)
	case unix.S_IFLNK:
		var target string
		if target, err = e.readlink(name); err != nil {
			return unlessGone(err)
		}
		err = unix.Symlinkat(target, int(to), name)
	case unix.S_IFIFO:
		err = mknod(to, name, unix.S_IFIFO)
	default:
		if whiteout(&e.st) && c.exact() {
			return mknod(to, name, unix.S_IFCHR)
		}
		return nil
	}
	if err != nil {
		return err
	}
	return c.finish(to, name, &e.st)
}

// lead copies a folder of the host on the way to Only, which must be there, though it need not be readable.
func (c *copier) lead(to, from folder, dir string, depth int) error {
	open := from.reach
	if depth == len(c.only) {
		open = from.enter
	}
	sub, err := open(path.Base(dir))
	if err != nil {
		return err
	}
	return c.folder(to, stack{{folder: sub}}, dir, depth)
}

// folder makes a copy of from in parent, and closes from.
func (c *copier) folder(parent folder, from stack, dir string, depth int) error {
	defer from.close()
	if err := unix.Mkdirat(int(parent), path.Base(dir), 0o700); err != nil {
		return err
	}
	to, err := parent.enter(path.Base(dir))
	if err != nil {
		return err
	}
	defer to.close()
	return c.fill(to, from, dir, depth)
}

func (c *copier) file(to, from folder, name string) error {
	in, st, err := from.open(name)
	if err != nil {
		return unlessGone(err)
	}
	defer in.Close()
	id := inode{uint64(st.Dev), st.Ino} //nolint:unconvert // the field is narrower on macOS
	if link, ok := c.seen[id]; ok && st.Nlink > 1 {
		// The link that is kept here counts against the most that a file may have.
		if err := unix.Linkat(int(c.links), link, int(to), name, 0); !errors.Is(err, unix.EMLINK) {
			return err
		}
	}
	out, err := to.create(name)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.attributes(int(out.Fd()), int(in.Fd())), copyData(c.ctx, out, in, st.Size), out.Close()); err != nil {
		return err
	}
	if _, ok := c.seen[id]; !ok && st.Nlink > 1 {
		c.seen[id] = strconv.Itoa(len(c.seen))
		if err := unix.Linkat(int(to), name, int(c.links), c.seen[id], 0); err != nil {
			return err
		}
	}
	return c.finish(to, name, &st)
}

// exact reports whether the copy keeps what tells an overlay about the layers below.
func (c *copier) exact() bool { return len(c.From) == 1 && !c.Host }

// attributes copies user attributes. Those of the host's files may not fit another filesystem, and are then left out.
func (c *copier) attributes(to, from int) error {
	for name, value := range userAttributes(from, c.attrs) {
		if strings.HasPrefix(name, overlayAttr) && !strings.HasPrefix(name, nestedAttr) && !c.exact() {
			continue
		}
		if err := unix.Fsetxattr(to, name, value, 0); err != nil && !c.Host {
			return err
		}
	}
	return nil
}

// userAttributes reads a file's user attributes, each into buf.
func userAttributes(fd int, buf []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		n, _ := unix.Flistxattr(fd, buf)
		for name := range strings.SplitSeq(string(buf[:max(n, 0)]), "\x00") {
			if !strings.HasPrefix(name, "user.") {
				continue
			}
			if n, err := unix.Fgetxattr(fd, name, buf); err == nil && !yield(name, buf[:n]) {
				return
			}
		}
	}
}

// finish gives a new file the owner, mode and times of st. Nothing else writes the new tree, so its names are safe to use.
func (c *copier) finish(to folder, name string, st *unix.Stat_t) error {
	perm := mode(st) & 0o7777
	if !c.Host {
		// EINVAL is an owner that the copier's user namespace does not have.
		err := unix.Fchownat(int(to), name, int(st.Uid), int(st.Gid), unix.AT_SYMLINK_NOFOLLOW)
		if err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
	} else if kind(st) != unix.S_IFDIR {
		perm &= 0o777
	}
	if kind(st) != unix.S_IFLNK {
		if err := unix.Fchmodat(int(to), name, perm, 0); err != nil {
			return err
		}
	}
	return unix.UtimesNanoAt(int(to), name, []unix.Timespec{st.Atim, st.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

// copyData fills a new file with size bytes of another. It shares their blocks where it can, and keeps holes.
func copyData(ctx context.Context, to, from *os.File, size int64) error {
	const step = 64 << 20
	if size == 0 || reflink(to, from) == nil {
		return nil
	}
	var done int64
	for done < size {
		start, err := from.Seek(done, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) || start >= size {
			break
		} else if err != nil {
			return err
		}
		end, err := from.Seek(start, unix.SEEK_HOLE)
		_, errFrom := from.Seek(start, io.SeekStart)
		_, errTo := to.Seek(start, io.SeekStart)
		if err = cmp.Or(err, errFrom, errTo, ctx.Err()); err != nil {
			return err
		}
		n, err := io.CopyN(to, from, max(min(end-start, size-start, step), 1))
		if done = start + n; errors.Is(err, io.EOF) { // it has shrunk
			break
		} else if err != nil {
			return err
		}
	}
	if done == size {
		return nil
	}
	return to.Truncate(size)
}
