package layer

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/berth/berth/api"
)

// The largest file that is compared line by line. A larger one counts as binary.
const (
	maxText  = 8 << 20
	maxLines = 500_000
)

// Listed returns the changes that a person wants to hear of: all but the folders that other changes imply.
func Listed(changes []Change) (listed []Change) {
	for i, c := range changes {
		implied := i+1 < len(changes) && strings.HasPrefix(changes[i+1].Path, c.Path+"/")
		if !implied || c.Old.file().Exists() || c.New.file().Exists() {
			listed = append(listed, c)
		}
	}
	return listed
}

// file returns v, or nothing for a folder, which a patch cannot hold.
func (v Version) file() Version {
	if v.IsFolder() {
		return Version{}
	}
	return v
}

// Summary describes a change without reading its files. A folder's path ends in a slash.
func (c Change) Summary() api.FileChange {
	f := api.FileChange{Path: c.Path, Status: "modified"}
	before, after := c.Old.file(), c.New.file()
	if !before.Exists() && !after.Exists() {
		f.Path, before, after = c.Path+"/", c.Old, c.New
	}
	if !before.Exists() {
		f.Status = "added"
	} else if !after.Exists() {
		f.Status = "deleted"
	}
	return f
}

// Stat is Summary with the numbers of lines.
func (c Change) Stat() (api.FileChange, error) {
	f := c.Summary()
	text, binary, err := hunks(c.Old.file(), c.New.file())
	f.Added, f.Deleted, f.Binary = bytes.Count(text, []byte("\n+")), bytes.Count(text, []byte("\n-")), binary
	return f, err
}

// hunks compares two versions line by line, unless one is binary.
func hunks(a, b Version) (text []byte, binary bool, err error) {
	var sides [2][]byte
	for i, v := range []Version{a, b} {
		if v.size > maxText {
			return nil, true, nil
		}
		r, err := v.content()
		if err != nil {
			return nil, false, err
		}
		sides[i] = make([]byte, v.size)
		n, err := fill(r, sides[i])
		sides[i] = sides[i][:n]
		if r.Close(); err != nil || bytes.IndexByte(sides[i], 0) >= 0 || bytes.Count(sides[i], []byte("\n")) > maxLines {
			return nil, err == nil, err
		}
	}
	text = diff.Diff("", sides[0], "", sides[1])
	return text[bytes.Index(text, []byte("\n@@"))+1:], false, nil
}

// WritePatch writes changes in the form that git apply takes. Without
// binaries, it only says that a binary file differs.
func WritePatch(ctx context.Context, w io.Writer, changes []Change, binaries bool) error {
	p := patcher{ctx, bufio.NewWriterSize(w, 64<<10), binaries}
	for _, c := range changes {
		a, b := c.Old.file(), c.New.file()
		if a.Exists() && b.Exists() && a.kind() != b.kind() {
			if err := p.file(c.Path, a, Version{}); err != nil {
				return err
			}
			a = Version{}
		}
		if err := p.file(c.Path, a, b); err != nil {
			return err
		}
	}
	return p.out.Flush()
}

type patcher struct {
	ctx      context.Context
	out      *bufio.Writer // keeps its first error
	binaries bool
}

func (p patcher) file(path string, a, b Version) error {
	if !a.Exists() && !b.Exists() {
		return nil
	}
	from, to := quote("a/"+path), quote("b/"+path)
	if _, err := fmt.Fprintf(p.out, "diff --git %s %s\n", from, to); cmp.Or(err, p.ctx.Err()) != nil {
		return cmp.Or(err, p.ctx.Err())
	}
	switch {
	case !a.Exists():
		from = "/dev/null"
		fmt.Fprintf(p.out, "new file mode %o\n", b.mode)
	case !b.Exists():
		to = "/dev/null"
		fmt.Fprintf(p.out, "deleted file mode %o\n", a.mode)
	case a.mode != b.mode:
		fmt.Fprintf(p.out, "old mode %o\nnew mode %o\n", a.mode, b.mode)
		if alike, err := sameContent(p.ctx, a, b); alike || err != nil {
			return err
		}
	}
	text, binary, err := hunks(a, b)
	switch {
	case binary && p.binaries:
		return p.binary(a, b)
	case binary:
		fmt.Fprintf(p.out, "Binary files %s and %s differ\n", from, to)
	case len(text) > 0:
		fmt.Fprintf(p.out, "--- %s\n+++ %s\n%s", label(from), label(to), text)
	}
	return err
}

// binary writes all of b, after the ids by which git knows both versions.
func (p patcher) binary(a, b Version) error {
	var ids [2][sha1.Size]byte
	for i, v := range []Version{a, b} {
		if v.Exists() {
			sum := sha1.New()
			fmt.Fprintf(sum, "blob %d\x00", v.size)
			if err := p.pour(sum, v); err != nil {
				return err
			}
			sum.Sum(ids[i][:0])
		}
	}
	fmt.Fprintf(p.out, "index %x..%x\nGIT binary patch\nliteral %d\n", ids[0], ids[1], b.size)
	lines := &base85{out: p.out}
	packed := zlib.NewWriter(lines)
	return cmp.Or(p.pour(packed, b), packed.Close(), lines.flush(), p.out.WriteByte('\n'))
}

func (p patcher) pour(w io.Writer, v Version) error {
	r, err := v.content()
	if err != nil {
		return err
	}
	defer r.Close()
	for left := v.size; left > 0 && err == nil; left -= 1 << 20 {
		if _, err = io.CopyN(w, r, min(left, 1<<20)); errors.Is(err, io.EOF) {
			err = errSwapped
		}
		err = cmp.Or(err, p.ctx.Err())
	}
	return at("read", v.path, err)
}

// base85 writes the lines of a binary patch: a letter for the length, then up to 52 bytes.
type base85 struct {
	out  *bufio.Writer
	line [52]byte
	n    int
}

func (b *base85) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(b.line[b.n:], rest)
		if rest, b.n = rest[n:], b.n+n; b.n == len(b.line) {
			if err := b.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (b *base85) flush() error {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	if b.n == 0 {
		return nil
	}
	clear(b.line[b.n:])
	text := append(b.out.AvailableBuffer(), digits[9+b.n])
	for i := 0; i < b.n; i += 4 {
		var group [5]byte
		for j, word := 4, binary.BigEndian.Uint32(b.line[i:]); j >= 0; j, word = j-1, word/85 {
			group[j] = digits[word%85]
		}
		text = append(text, group[:]...)
	}
	b.n = 0
	_, err := b.out.Write(append(text, '\n'))
	return err
}

// quote writes a name as git does: in quotes and with escapes, unless it is plain ASCII.
func quote(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			b.Write([]byte{'\\', c})
		case c < ' ' || c > '~':
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	if b.Len() == len(name) {
		return name
	}
	return `"` + b.String() + `"`
}

// label ends a name that has a space with a tab, so that patch knows where it ends.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
