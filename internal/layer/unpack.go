package layer

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Unpack makes the rest of an archive that Pack wrote in the folder dir, which
// nothing else may use meanwhile. It follows no link and replaces nothing.
// Only root gives files their owners.
func Unpack(in *tar.Reader, dir string) error {
	root, err := cwd.enter(dir)
	if err != nil {
		return at("open", dir, err)
	}
	defer root.close()
	u := &unpacker{root: root, buf: make([]byte, 64<<10)}
	for {
		h, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := u.beside(h.Name, func(parent folder, name string) error { return u.make(parent, name, h, in) }); err != nil {
			return err
		}
	}
	for _, h := range slices.Backward(u.folders) { // last, since a mode may shut us out
		if err := u.beside(h.Name, func(parent folder, name string) error { return settle(parent, name, h) }); err != nil {
			return err
		}
	}
	return nil
}

type unpacker struct {
	root    folder
	folders []*tar.Header
	buf     []byte
}

// beside runs do in the folder that holds file. The top folder of a name is made if it is missing.
func (u *unpacker) beside(file string, do func(parent folder, name string) error) error {
	if !filepath.IsLocal(file) || path.Clean(file) == "." {
		return fmt.Errorf("the name %.200q leads out of the folder", file)
	}
	file = path.Clean(file)
	if top, _, below := strings.Cut(file, "/"); below {
		_ = unix.Mkdirat(int(u.root), top, 0o700) // a failure shows below
	}
	parent, err := u.root.reach(path.Dir(file))
	if err == nil {
		defer parent.close()
		err = do(parent, path.Base(file))
	}
	return at("write", file, err)
}

func (u *unpacker) make(parent folder, name string, h *tar.Header, content io.Reader) (err error) {
	switch h.Typeflag {
	case tar.TypeDir:
		u.folders = append(u.folders, h)
		if err := unix.Mkdirat(int(parent), name, 0o700); err != nil {
			return err
		}
		f, err := parent.enter(name)
		if err != nil {
			return err
		}
		defer f.close()
		return setAttributes(int(f), h)
	case tar.TypeLink:
		return u.beside(h.Linkname, func(from folder, first string) error { return unix.Linkat(int(from), first, int(parent), name, 0) })
	case tar.TypeReg:
		var f *os.File
		if f, err = parent.create(name); err == nil {
			err = cmp.Or(setAttributes(int(f.Fd()), h), u.fill(f, content, h.Size), f.Close())
		}
	case tar.TypeSymlink:
		err = unix.Symlinkat(h.Linkname, int(parent), name)
	case tar.TypeFifo:
		err = mknod(parent, name, unix.S_IFIFO)
	case tar.TypeChar:
		err = mknod(parent, name, unix.S_IFCHR)
	default:
		err = fmt.Errorf("it is of the unknown type %q", h.Typeflag)
	}
	if err != nil {
		return err
	}
	return settle(parent, name, h)
}

// fill writes a file's content, with holes for its longer runs of zeros.
func (u *unpacker) fill(f *os.File, content io.Reader, size int64) error {
	for done := int64(0); done < size; done += int64(len(u.buf)) {
		piece := u.buf[:min(size-done, int64(len(u.buf)))]
		_, err := io.ReadFull(content, piece)
		if err == nil && bytes.Count(piece, []byte{0}) < len(u.buf) {
			_, err = f.WriteAt(piece, done)
		}
		if err != nil {
			return err
		}
	}
	return f.Truncate(size)
}

func setAttributes(fd int, h *tar.Header) error {
	for record, value := range h.PAXRecords {
		escaped, ok := strings.CutPrefix(record, attrRecord)
		if name, _ := url.QueryUnescape(escaped); ok && strings.HasPrefix(name, "user.") {
			if err := unix.Fsetxattr(fd, name, []byte(strings.TrimPrefix(value, "=")), 0); err != nil {
				return fmt.Errorf("set its attribute %q: %w", name, err)
			}
		}
	}
	return nil
}

// settle gives a new file its owner, mode and time.
func settle(parent folder, name string, h *tar.Header) error {
	if os.Geteuid() == 0 {
		// EINVAL is an owner that this user namespace does not have.
		if err := unix.Fchownat(int(parent), name, h.Uid, h.Gid, unix.AT_SYMLINK_NOFOLLOW); err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	if h.Typeflag != tar.TypeSymlink {
		if err := unix.Fchmodat(int(parent), name, uint32(h.Mode&0o7777), 0); err != nil {
			return err
		}
	}
	when, err := unix.TimeToTimespec(h.ModTime)
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(int(parent), name, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
}
