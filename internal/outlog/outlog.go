// Package outlog keeps one stream of bytes on disk, addressed by offset. One
// process writes it, and any number of others read the files meanwhile, with
// no locks. A reader is never given wrong bytes, nor told of a gap that is not
// there.
//
// # Format
//
// Logs outlive the binary that wrote them, so this does not change.
//
// The stream NAME is the files NAME.START in one folder, where START is a
// decimal number with no sign or padding. Other files there are ignored. Each
// is a segment with mode 0600 that holds the stream's bytes from offset START
// on, and nothing else. The stream's oldest offset is the lowest START, and its
// end is where the last segment ends. Offsets between one segment's end and the
// next one's START are a gap: bytes that were produced but not stored. An empty
// segment marks the end of a gap, or the start of a stream that opens with one.
//
// The writer changes the files in four ways only:
//
//   - it appends to the last segment;
//   - it creates a segment after the last;
//   - it renames the last segment to a higher START, if that segment is empty
//     and not the only one;
//   - it removes the first segment, if a later one holds bytes.
//
// So no name is used twice, stored bytes never move, and a segment is final
// once a later one exists. The files are valid after every step: a writer that
// is killed leaves nothing to repair.
package outlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Span is the offsets from From up to, but not including, To.
type Span struct{ From, To int64 }

func (s Span) size() int64 { return s.To - s.From }

// An Extent says which offsets a stream holds: those from Oldest up to End,
// except for Gaps, which are in order.
type Extent struct {
	Oldest, End int64
	Gaps        []Span
}

// Stat returns the extent of a stream, without opening its segments. A stream
// with no files, or no folder, has the zero Extent.
func Stat(dir, name string) (Extent, error) {
	segments, err := stream{dir, name}.segments()
	if len(segments) == 0 {
		return Extent{}, err
	}
	e := Extent{Oldest: segments[0].From, End: segments[0].From}
	for _, s := range segments {
		if s.From > e.End {
			e.Gaps = append(e.Gaps, Span{e.End, s.From})
		}
		e.End = s.To
	}
	return e, nil
}

// A stream locates the files of one log.
type stream struct{ dir, name string }

func (s stream) path(start int64) string {
	return filepath.Join(s.dir, s.name+"."+strconv.FormatInt(start, 10))
}

// starts lists the segments' offsets in order. It may miss a segment that is
// created, renamed or removed while it runs.
func (s stream) starts() ([]int64, error) {
	dir, err := os.Open(s.dir)
	if err != nil {
		return nil, unlessMissing(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, unlessMissing(err)
	}
	var starts []int64
	prefix := s.name + "."
	for _, name := range names {
		digits, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil && n >= 0 && strconv.FormatInt(n, 10) == digits {
			starts = append(starts, n)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts), nil
}

// segments returns the stream's segments in order. Every hole between them is
// a real gap, however busy the writer is.
func (s stream) segments() ([]Span, error) {
	for {
		starts, err := s.starts()
		if len(starts) == 0 {
			return nil, err
		}
		segments, err := s.segmentsUpTo(starts[len(starts)-1])
		if len(segments) > 0 || err != nil {
			return segments, err
		}
		// All that was listed has been trimmed since.
	}
}

// segmentsUpTo returns the segments up to the one that was seen to start at
// last, or none if that one has been trimmed.
func (s stream) segmentsUpTo(last int64) ([]Span, error) {
	// Everything before last was made before this listing began, so the
	// listing misses only what is trimmed.
	starts, err := s.starts()
	if err != nil {
		return nil, err
	}
	earlier, _ := slices.BinarySearch(starts, last)

	// An empty segment can be renamed and filled between the look-up of its
	// name and the reading of its size. A second look finds the name gone.
	tail, found, err := s.measure(last)
	if tail.size() > 0 {
		tail, found, err = s.measure(last)
	}
	if err != nil {
		return nil, err
	}

	// Trimming goes forwards, so going backwards cannot step over a trimmed
	// segment and find an older one.
	segments := []Span{tail}
	for _, start := range slices.Backward(starts[:earlier]) {
		segment, found, err := s.measure(start)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		segments = append(segments, segment)
	}
	// If last is gone while an older segment stays, it was empty and renamed.
	if !found && len(segments) == 1 {
		return nil, nil
	}
	slices.Reverse(segments)
	return segments, nil
}

// measure returns the span of a segment, which is empty if it is not found.
func (s stream) measure(start int64) (segment Span, found bool, err error) {
	info, err := os.Lstat(s.path(start))
	if err != nil {
		return Span{start, start}, false, unlessMissing(err)
	}
	if !info.Mode().IsRegular() {
		return Span{}, false, &fs.PathError{Op: "read", Path: s.path(start), Err: errors.New("not a regular file")}
	}
	return Span{start, start + info.Size()}, true, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
