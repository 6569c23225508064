package layer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// attrRecord starts the PAX record of a user attribute. Its name follows, escaped as in a URL's query.
const attrRecord = "BERTH.xattr."

// smallFile is the size up to which a file is read before its header is written, and so may shrink meanwhile.
const smallFile = 1 << 20

// A Packing is trees to write as tar entries, with all that a Job keeps of one layer.
type Packing struct {
	// Root is the folder that names are relative to.
	Root string
	// Paths are the trees. One that is missing is left out, as is whatever vanishes meanwhile.
	Paths []string
}

// Pack writes the entries to w, with no end marker. It returns the files that
// shrank while they were read, whose lost ends it has filled with zeros.
func Pack(ctx context.Context, w io.Writer, p Packing) (shrunk []string, err error) {
	if os.Geteuid() != 0 {
		// Without user namespaces there are no sandboxes, whose files are the ones that need a copier.
		if result, err := (order{Pack: &p}).delegate(ctx, w); !errors.Is(err, errNoCopier) {
			return result.Shrunk, err
		}
	}
	return p.run(ctx, w)
}

type packer struct {
	ctx    context.Context
	out    *tar.Writer
	seen   map[inode]string // the first name of each file that has several
	buf    []byte
	shrunk []string
}

func (p Packing) run(ctx context.Context, w io.Writer) ([]string, error) {
	buffered := bufio.NewWriterSize(w, 128<<10)
	k := &packer{ctx: ctx, out: tar.NewWriter(buffered), seen: map[inode]string{}, buf: make([]byte, smallFile)}
	for _, tree := range p.Paths {
		parent, err := cwd.enter(filepath.Join(p.Root, path.Dir(tree)) + "/.")
		if err == nil {
			err = k.entry(parent, tree, 0)
			parent.close()
		}
		if unlessGone(err) != nil {
			return nil, at("read", tree, err)
		}
	}
	return k.shrunk, cmp.Or(k.out.Flush(), buffered.Flush())
}

func (k *packer) entry(parent folder, file string, depth int) error {
	name := path.Base(file)
	st, err := parent.stat(name)
	if err = cmp.Or(k.ctx.Err(), err); err != nil {
		return err
	}
	switch kind(&st) {
	case unix.S_IFDIR:
		return k.folder(parent, file, &st, depth)
	case unix.S_IFREG:
		return k.file(parent, file)
	case unix.S_IFLNK:
		h := k.header(tar.TypeSymlink, file, &st, -1)
		if h.Linkname, err = parent.readlink(name); err != nil {
			return err
		}
		return k.out.WriteHeader(h)
	case unix.S_IFIFO:
		return k.out.WriteHeader(k.header(tar.TypeFifo, file, &st, -1))
	}
	if whiteout(&st) {
		return k.out.WriteHeader(k.header(tar.TypeChar, file, &st, -1))
	}
	return nil
}

func (k *packer) folder(parent folder, dir string, st *unix.Stat_t, depth int) error {
	if depth > MaxDepth+2 { // a sandbox's layer is itself two deep
		return ErrTooDeep
	}
	f, err := parent.enter(path.Base(dir))
	if err != nil {
		return err
	}
	defer f.close()
	if err := k.out.WriteHeader(k.header(tar.TypeDir, dir+"/", st, int(f))); err != nil {
		return err
	}
	names, err := f.names()
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if err := k.entry(f, dir+"/"+name, depth+1); unlessGone(err) != nil {
			return at("read", dir+"/"+name, err)
		}
	}
	return nil
}

func (k *packer) file(parent folder, file string) error {
	f, st, err := parent.open(path.Base(file))
	if err != nil {
		return err
	}
	defer f.Close()
	id := inode{uint64(st.Dev), st.Ino} //nolint:unconvert // the field is narrower on macOS
	if first, ok := k.seen[id]; ok && st.Nlink > 1 {
		return k.out.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: file, Linkname: first, Format: tar.FormatPAX})
	} else if st.Nlink > 1 {
		k.seen[id] = file
	}
	h := k.header(tar.TypeReg, file, &st, int(f.Fd()))
	var content io.Reader = f
	if h.Size = st.Size; h.Size <= smallFile {
		n, err := f.ReadAt(k.buf[:h.Size], 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		h.Size, content = int64(n), bytes.NewReader(k.buf[:n])
	}
	if err := k.out.WriteHeader(h); err != nil {
		return err
	}
	n, err := io.CopyN(k.out, content, h.Size)
	if !errors.Is(err, io.EOF) {
		return err
	}
	k.shrunk = append(k.shrunk, file)
	clear(k.buf)
	for err = nil; n < h.Size && err == nil; n += smallFile {
		_, err = k.out.Write(k.buf[:min(h.Size-n, smallFile)])
	}
	return err
}

// header describes a file, with the attributes of fd unless that is -1.
func (k *packer) header(kind byte, name string, st *unix.Stat_t, fd int) *tar.Header {
	h := &tar.Header{
		Typeflag: kind, Name: name, Mode: int64(mode(st) & 0o7777), Uid: int(st.Uid), Gid: int(st.Gid),
		ModTime: time.Unix(st.Mtim.Unix()), Format: tar.FormatPAX, PAXRecords: map[string]string{},
	}
	for name, value := range userAttributes(fd, k.buf[:64<<10]) {
		h.PAXRecords[attrRecord+url.QueryEscape(name)] = "=" + string(value) // PAX takes an empty value for none
	}
	return h
}
