package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const gzipMagic = "\x1f\x8b\x08"

// otherFormats are what people may take for an archive that berth reads.
var otherFormats = []struct{ magic, advice string }{
	{"BZh", "it is compressed with bzip2; pipe it through bzip2 -d"},
	{"\xfd7zXZ\x00", "it is compressed with xz; pipe it through xz -d"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it through zstd -d"},
	{"PK\x03\x04", "it is a zip file; convert it with bsdtar -cf - @FILE"},
}

// A reader yields an archive's entries and their content. Package tar takes an
// archive that stops between two entries for a whole one; a reader does not.
type reader struct {
	ctx    context.Context
	source *meter // as it arrives
	plain  *meter // after decompression
	tar    *tar.Reader
	start  string // its first bytes
	last   string // the name of the latest entry
}

func newReader(ctx context.Context, r io.Reader, limit int64) (*reader, error) {
	in := &reader{ctx: ctx, source: &meter{r: r}}
	buffered := bufio.NewReaderSize(in.source, 128<<10)
	start, _ := buffered.Peek(8) // source keeps the error
	in.start, in.plain = string(start), &meter{r: buffered, limit: limit}
	if strings.HasPrefix(in.start, gzipMagic) {
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, in.explain(err)
		}
		z.Multistream(false)
		in.plain.r = &members{z, buffered}
	}
	in.tar = tar.NewReader(in.plain)
	return in, nil
}

// next returns the next entry, or nil once the input has ended as it should.
func (in *reader) next() (*tar.Header, error) {
	if err := in.ctx.Err(); err != nil {
		return nil, err
	}
	h, err := in.tar.Next()
	switch {
	case err == nil || errors.Is(err, tar.ErrInsecurePath):
		in.last = h.Name
		return h, nil
	case errors.Is(err, io.EOF) && in.plain.err == nil: // the end marker
		if err = padding(in.plain); err == nil {
			return nil, nil
		}
	}
	return nil, in.explain(err)
}

// Read reads the latest entry's content.
func (in *reader) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.tar.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, in.explain(err)
	}
	return n, err
}

func (in *reader) explain(err error) error {
	if cause := in.source.err; cause != nil && !errors.Is(cause, io.EOF) {
		return cause
	}
	err = cmp.Or(in.plain.err, err) // package tar drops one that came with the bytes that it wanted
	if _, ok := errors.AsType[*wire.Error](err); ok {
		return err
	}
	if in.start == "" {
		return malformed("it is empty")
	}
	cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if in.last == "" && (cut || errors.Is(err, tar.ErrHeader)) {
		for _, format := range otherFormats {
			if strings.HasPrefix(in.start, format.magic) {
				return wire.Errorf(api.CodeInvalidArchive, "berth reads tar archives, plain or gzip, and %s", format.advice)
			}
		}
		return malformed("it does not start with a whole tar header, plain or gzip")
	}
	if cut {
		return wire.Errorf(api.CodeInvalidArchive, "the archive is truncated: it stops at or after %.200q", in.last)
	}
	return malformed("%s, after %.200q", strings.TrimPrefix(err.Error(), "archive/tar: "), in.last)
}

// padding reads r to its end, which must be all zeros.
func padding(r io.Reader) error {
	buf := make([]byte, 16<<10)
	for {
		n, err := r.Read(buf)
		switch {
		case !zeros(buf[:n]):
			return malformed("there is data after its end; extract joined archives one at a time")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// A meter bounds what is read, and keeps the first error. Package tar reads no
// further than it needs, so that is io.EOF only if it wanted more.
type meter struct {
	r     io.Reader
	limit int64 // zero is none
	count int64
	err   error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p)
	if m.count += int64(n); m.limit > 0 && m.count > m.limit {
		n, err = 0, errTooBig(m.limit)
	}
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	m.err = err
	return n, err
}

// members reads a series of gzip members, and the zeros that bsdtar puts after them.
type members struct {
	z *gzip.Reader
	r *bufio.Reader
}

func (m *members) Read(p []byte) (int, error) {
	for {
		n, err := m.z.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		if next, _ := m.r.Peek(len(gzipMagic)); !bytes.Equal(next, []byte(gzipMagic)) {
			if err := padding(m.r); err != nil {
				return 0, err
			}
			return 0, io.EOF
		}
		if err := m.z.Reset(m.r); err != nil {
			return 0, err
		}
		m.z.Multistream(false)
	}
}
