package outlog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// A DroppedError says that the bytes at Offset were trimmed, and that the
// stream now starts at Oldest.
type DroppedError struct{ Offset, Oldest int64 }

func (e *DroppedError) Error() string {
	return fmt.Sprintf("output at offset %d was dropped; the oldest offset is %d", e.Offset, e.Oldest)
}

// A GapError says that the bytes in Span were never stored. The span starts
// where the reader stood, so a gap that is still growing is told in parts.
type GapError struct{ Span }

func (e *GapError) Error() string {
	return fmt.Sprintf("output from offset %d to %d could not be stored", e.From, e.To)
}

// A Reader reads a stream that may be growing. It is not safe for concurrent
// use.
type Reader struct {
	stream stream
	offset int64
	file   *os.File // the segment being read, or nil
	start  int64    // where it starts
	closed bool
}

// NewReader returns a reader that starts at the offset from. The stream need
// not exist yet, nor reach that far.
func NewReader(dir, name string, from int64) *Reader {
	return &Reader{stream: stream{dir, name}, offset: from}
}

// Offset returns the offset of the next byte to be read.
func (r *Reader) Offset() int64 { return r.offset }

// Read returns either bytes or an error, and never waits for the writer.
//
//   - [io.EOF] is the present end. A later call finds what was written since.
//   - A [*GapError] comes once: the reader has moved past the gap.
//   - A [*DroppedError] leaves the reader where it is. A reader does finish the
//     segment that it has open, even if that is trimmed meanwhile.
func (r *Reader) Read(p []byte) (int, error) {
	if r.closed {
		return 0, os.ErrClosed
	}
	if len(p) == 0 {
		return 0, nil
	}
	for {
		if r.file != nil {
			n, err := r.file.Read(p)
			r.offset += int64(n)
			if !errors.Is(err, io.EOF) {
				return n, err
			}
			// A follower mostly stands at the end, which one listing shows.
			if starts, _ := r.stream.starts(); len(starts) > 0 && starts[len(starts)-1] == r.start {
				return 0, io.EOF
			}
			r.release()
		}
		if err := r.locate(); err != nil {
			return 0, err
		}
	}
}

// locate opens the segment that holds the next byte, or says why none does. If
// the segment is trimmed just then it does neither, and is to be called again.
func (r *Reader) locate() error {
	segments, err := r.stream.segments()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(segments, func(s Span) bool { return r.offset < s.To })
	if i < 0 {
		return io.EOF
	}
	start := segments[i].From
	if r.offset < start {
		if i == 0 {
			return &DroppedError{Offset: r.offset, Oldest: start}
		}
		gap := Span{r.offset, start}
		r.offset = start
		return &GapError{gap}
	}
	// The segment holds bytes, so it will not be renamed while it is open.
	file, err := os.Open(r.stream.path(start))
	if err != nil {
		return unlessMissing(err)
	}
	if _, err := file.Seek(r.offset-start, io.SeekStart); err != nil {
		file.Close()
		return err
	}
	r.file, r.start = file, start
	return nil
}

func (r *Reader) release() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}

// Close releases the reader's file.
func (r *Reader) Close() error {
	r.release()
	r.closed = true
	return nil
}
