package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/wire"
)

// Entry types of GNU tar that package tar has no names for.
const (
	typeVolumeLabel = 'V'
	typeDumpDir     = 'D' // a folder, in an incremental archive
)

// Options adjust an extraction.
type Options struct {
	api.ArchiveLimit
	// Path is the folder's absolute path, by which an absolute link can be seen to stay inside.
	Path string
	// Keep names folders in it whose entries are skipped.
	Keep []string
	// Guest is for an archive that leaves a sandbox: it makes no FIFO, and existing folders keep their modes and times.
	Guest bool
	// Visit, if set, sees each header before its entry is made, and may change its mode and time.
	Visit func(*tar.Header)
}

type extraction struct {
	Options
	api.Extracted
	tree *stage.Tree
	buf  []byte
}

// Extract reads r to its end, and extracts it into the folder that is reached
// from base through below. Those are made if they are missing, and may not be links.
func Extract(ctx context.Context, base *os.File, below []string, r io.Reader, opts Options) (api.Extracted, error) {
	x := &extraction{Options: opts, buf: make([]byte, 128<<10)}
	x.MaxBytes = cmp.Or(x.MaxBytes, api.DefaultArchiveBytes)
	x.MaxEntries = cmp.Or(x.MaxEntries, api.DefaultArchiveEntries)
	in, err := newReader(ctx, r, x.MaxBytes)
	if err != nil {
		return api.Extracted{}, err
	}
	x.tree, err = stage.Begin(base, below, stage.Options{Path: x.Path, Keep: x.Keep, KeepFolders: x.Guest, MaxEntries: x.MaxEntries})
	if err != nil {
		return api.Extracted{}, err
	}
	defer x.tree.Close()
	for {
		h, err := in.next()
		if err != nil {
			return api.Extracted{}, err
		} else if h == nil {
			return x.Extracted, x.tree.Commit()
		}
		if err := x.entry(h, in); err != nil {
			return api.Extracted{}, x.explain(h, err)
		}
	}
}

var errSkipped = errors.New("skipped")

func (x *extraction) entry(h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeXGlobalHeader || h.Typeflag == typeVolumeLabel {
		return nil
	}
	if x.Entries+x.Skipped >= x.MaxEntries {
		return stage.ErrTooMany
	}
	if x.Visit != nil {
		x.Visit(h)
	}
	err := x.make(h, content)
	if errors.Is(err, errSkipped) || errors.Is(err, stage.ErrKept) {
		x.Skipped++
		return nil
	}
	x.Entries++
	return err
}

func (x *extraction) make(h *tar.Header, content io.Reader) error {
	meta := stage.Meta{Mode: uint32(h.Mode & 0o1777), ModTime: h.ModTime}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		if h.Size > x.MaxBytes-x.Bytes {
			return errTooBig(x.MaxBytes)
		}
		var err error
		if h.Size <= stage.Small {
			err = x.tree.SmallFile(h.Name, meta, int(h.Size), content)
		} else {
			err = x.tree.File(h.Name, meta, func(file stage.Content) error { return x.fill(file, content, h) })
		}
		if err == nil {
			x.Bytes += h.Size
		}
		return err
	case tar.TypeDir, typeDumpDir:
		return x.tree.Folder(h.Name, meta)
	case tar.TypeSymlink:
		return x.tree.Symlink(h.Name, h.Linkname, h.ModTime)
	case tar.TypeLink:
		return x.tree.Link(h.Name, h.Linkname)
	case tar.TypeFifo:
		if x.Guest {
			return errSkipped
		}
		return x.tree.Fifo(h.Name, meta)
	case tar.TypeChar, tar.TypeBlock:
		return errSkipped
	}
	return malformed("%.200q is of the unknown type %q", h.Name, h.Typeflag)
}

// fill copies a file's content. A sparse file gets holes for its longer runs of zeros.
func (x *extraction) fill(file stage.Content, content io.Reader, h *tar.Header) error {
	sparse := h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"]+h.PAXRecords["GNU.sparse.size"] != ""
	for left := h.Size; left > 0; {
		piece := x.buf[:min(left, int64(len(x.buf)))]
		_, err := io.ReadFull(content, piece)
		switch {
		case err != nil:
		case sparse && zeros(piece):
			err = file.Skip(int64(len(piece)))
		default:
			_, err = file.Write(piece)
		}
		if err != nil {
			return err
		}
		left -= int64(len(piece))
	}
	return nil
}

func zeros(p []byte) bool { return bytes.Count(p, []byte{0}) == len(p) }

func (x *extraction) explain(h *tar.Header, err error) error {
	if _, ok := errors.AsType[*wire.Error](err); ok || errors.As(err, new(stage.LateError)) {
		return err
	}
	entry := fmt.Sprintf("%.200q", h.Name)
	if h.Typeflag == tar.TypeLink {
		entry += fmt.Sprintf(", a hard link to %.200q", h.Linkname)
	}
	switch {
	case errors.Is(err, stage.ErrEscapes):
		return wire.Errorf(api.CodeInvalidArchive, "the archive escapes its folder, by an absolute name, by .. or through a link, at %s", entry)
	case errors.Is(err, stage.ErrTooMany):
		return wire.Errorf(wire.CodeLimit, "the archive has more than the limit of %d entries; --max-entries raises it", x.MaxEntries)
	case errors.Is(err, stage.ErrTooDeep):
		return errTooDeep(h.Name)
	}
	return fmt.Errorf("%s: %w", entry, err)
}

func errTooBig(limit int64) error {
	return wire.Errorf(wire.CodeLimit, "the archive unpacks to more than the limit of %d bytes; --max-size raises it", limit)
}

func errTooDeep(name string) error {
	return wire.Errorf(wire.CodeLimit, "%.200q is deeper than the limit of %d folders", name, api.MaxFolderDepth)
}

func malformed(format string, args ...any) error {
	return wire.Errorf(api.CodeInvalidArchive, "the archive is malformed: "+format, args...)
}
