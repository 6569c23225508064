package archive

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/wire"
)

// A Source is something to pack.
type Source struct {
	// File is open for reading. A folder is stored as "./" and what is in it.
	File *os.File
	// Name is what a regular file is stored as.
	Name string
	// Hollow, if set, picks the folders that are stored without their content.
	Hollow func(path string, fd int) bool
	// Exclude picks what is left out.
	Exclude Patterns
	// Follow, if set, opens what the link at path leads to, which is then stored in its
	// place. A link that leads nowhere, or to a folder that holds it, is left out.
	Follow func(path string) (*os.File, error)
	// Visit, if set, sees each header before it is written, and may change its mode.
	Visit func(*tar.Header)
}

// Pack writes s as a tar archive. Sockets and devices are left out, and so is
// what vanishes meanwhile. After an error the archive has no end marker.
func (s Source) Pack(ctx context.Context, w io.Writer) error {
	buf := make([]byte, 64<<10)
	buffered := bufio.NewWriterSize(w, 128<<10)
	out := tar.NewWriter(buffered)
	err := s.walk(ctx, func(h *tar.Header, f *os.File) error {
		if s.Visit != nil {
			s.Visit(h)
		}
		if err := out.WriteHeader(h); err != nil || h.Size == 0 {
			return err
		}
		n, err := io.CopyBuffer(out, io.NewSectionReader(f, 0, h.Size), buf)
		if err == nil && n < h.Size {
			return wire.Errorf(api.CodeConflict, "%.200q shrank while it was read; try again when nothing writes it", h.Name)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// Estimate returns about how many bytes Pack would write.
func (s Source) Estimate(ctx context.Context) (size int64, err error) {
	const block = 512
	err = s.walk(ctx, func(h *tar.Header, _ *os.File) error {
		size += 3*block + (h.Size+block-1)/block*block // a header, with its PAX records
		return nil
	})
	return size + 2*block, err
}

type inode struct{ device, number uint64 }

type walker struct {
	Source
	ctx   context.Context
	each  func(*tar.Header, *os.File) error
	names map[inode]string // the first of each file that has several
	above map[inode]bool   // the folders that are being walked
}

func (s Source) walk(ctx context.Context, each func(*tar.Header, *os.File) error) error {
	w := walker{s, ctx, each, map[inode]string{}, map[inode]bool{}}
	return w.opened(s.File, ".")
}

// opened visits a folder or a regular file.
func (w walker) opened(f *os.File, path string) error {
	fd := int(f.Fd())
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	id := inode{uint64(st.Dev), st.Ino} //nolint:unconvert // narrower on macOS
	if st.Mode&unix.S_IFMT == unix.S_IFREG {
		if path == "." {
			path = w.Name
		}
		if first, ok := w.names[id]; ok {
			return w.each(header(tar.TypeLink, path, first, &st), nil)
		} else if st.Nlink > 1 {
			w.names[id] = path
		}
		return w.each(header(tar.TypeReg, path, "", &st), f)
	}
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil // it was replaced just now
	}
	if w.Follow != nil && w.above[id] {
		return nil
	}
	w.above[id] = true
	defer delete(w.above, id)
	if strings.Count(path, "/") > api.MaxFolderDepth {
		return errTooDeep(path)
	}
	if err := w.each(header(tar.TypeDir, path+"/", "", &st), nil); err != nil || w.Hollow != nil && w.Hollow(path, fd) {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	names, err := f.Readdirnames(0)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if strings.HasPrefix(name, stage.Prefix) { // a copy under way, perhaps this very one
			continue
		}
		if err := w.entry(fd, name, path+"/"+name); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return nil
}

func (w walker) entry(dir int, name, path string) error {
	if err := w.ctx.Err(); err != nil || w.Exclude.Match(path) {
		return err
	}
	unreadable := func(err error) error { return fmt.Errorf("%.200q: %w", path, err) }
	var st unix.Stat_t
	if err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return unreadable(err)
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFIFO:
		return w.each(header(tar.TypeFifo, path, "", &st), nil)
	case unix.S_IFLNK:
		if w.Follow != nil {
			f, err := w.Follow(path)
			if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
				return nil
			} else if err != nil {
				return unreadable(err)
			}
			defer f.Close()
			return w.opened(f, path)
		}
		target, err := stage.Readlink(dir, name)
		if err != nil {
			return unreadable(err)
		}
		return w.each(header(tar.TypeSymlink, path, target, &st), nil)
	case unix.S_IFREG, unix.S_IFDIR:
		fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err != nil {
			return unreadable(err)
		}
		f := os.NewFile(uintptr(fd), path)
		defer f.Close()
		return w.opened(f, path)
	}
	return nil
}

func header(kind byte, name, link string, st *unix.Stat_t) *tar.Header {
	h := &tar.Header{
		Typeflag: kind, Name: name, Linkname: link, Mode: int64(st.Mode & 0o1777),
		Uid: int(st.Uid), Gid: int(st.Gid), ModTime: time.Unix(st.Mtim.Unix()), Format: tar.FormatPAX,
	}
	if kind == tar.TypeReg {
		h.Size = st.Size
	}
	if !utf8.ValidString(name) || !utf8.ValidString(link) { // which PAX does not allow
		h.Format = tar.FormatGNU
	}
	return h
}
