package outlog

import (
	"errors"
	"fmt"
	"os"

	"github.com/berth/berth/internal/rawio"
)

// segmentsPerLimit is how many full segments make up a log's limit.
const segmentsPerLimit = 16

// A Writer appends to a stream. A stream must have only one at a time, and it
// is not safe for concurrent use.
type Writer struct {
	stream stream
	limit  int64
	keep   int64 // nothing from here on is trimmed, unless this is negative

	segments []Span
	stored   int64    // the sum of their sizes
	file     *os.File // the last segment, once there was a need to open it
	end      int64    // past the last segment while a gap is not yet on disk
	synced   int64    // the end at Open
	closed   bool
}

// Open returns a writer that continues at the end of the stream called name in
// dir, and keeps about its last limit bytes. It creates no file.
func Open(dir, name string, limit int64) (*Writer, error) {
	if limit <= 0 {
		return nil, fmt.Errorf("an output log's limit must be positive, not %d", limit)
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	w := &Writer{stream: stream{dir, name}, limit: limit, keep: -1}
	var err error
	if w.segments, err = w.stream.segments(); err != nil {
		return nil, err
	}
	for _, s := range w.segments {
		w.stored += s.size()
		w.end = s.To
	}
	w.synced = w.end
	return w, nil
}

// End returns the offset of the next byte.
func (w *Writer) End() int64 { return w.end }

// Keep stops everything at or after offset from being trimmed, whatever the
// limit. A negative offset, which is the default, lifts that.
func (w *Writer) Keep(offset int64) { w.keep = offset }

// Write appends p, which readers can see as soon as it returns. After an error,
// such as a full disk, the count says how much was stored, and a later Write
// carries on from there.
//
// Once the stream holds more than its limit, Write removes the oldest segments,
// leaving at least 15/16 of the limit.
func (w *Writer) Write(p []byte) (int, error) {
	if w.closed {
		return 0, os.ErrClosed
	}
	written := 0
	for written < len(p) {
		room, err := w.makeRoom()
		if err != nil {
			return written, err
		}
		rest := p[written:]
		n, err := w.append(rest[:min(room, int64(len(rest)))])
		written += n
		w.stored += int64(n)
		w.end += int64(n)
		w.last().To = w.end
		w.trim()
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// append writes to the last segment. The echo of a key is copied to the page
// cache in less time than it takes to tell the scheduler of the call.
func (w *Writer) append(p []byte) (int, error) {
	if len(p) > maxEcho {
		return w.file.Write(p)
	}
	return rawio.Write(w.file.Fd(), p)
}

const maxEcho = 1024

// Skip moves the end on by n bytes that could not be stored, leaving a gap.
// Recording that takes an empty file, and no data blocks. If the disk refuses
// even that, the next Skip, Write or Close tries again.
func (w *Writer) Skip(n int64) {
	if n > 0 && !w.closed {
		w.end += n
		_ = w.markEnd()
	}
}

// Close syncs what was written and skipped since Open. Closing again does
// nothing.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	var err error
	if w.end > w.synced {
		err = w.markEnd()
		for _, s := range w.segments {
			if s.To > w.synced {
				err = errors.Join(err, syncPath(w.stream.path(s.From)))
			}
		}
		err = errors.Join(err, syncPath(w.stream.dir))
	}
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	return err
}

func (w *Writer) last() *Span { return &w.segments[len(w.segments)-1] }

// makeRoom has file open for the byte at end, and returns how many it may take.
func (w *Writer) makeRoom() (room int64, err error) {
	if err := w.markEnd(); err != nil {
		return 0, err
	}
	full := max(1, w.limit/segmentsPerLimit)
	if w.last().size() >= full {
		err = w.create(w.end)
	} else if w.file == nil {
		w.file, err = os.OpenFile(w.stream.path(w.last().From), os.O_WRONLY|os.O_APPEND, 0)
	}
	return full - w.last().size(), err
}

// markEnd sees to it that there is a last segment, and that it ends at end.
func (w *Writer) markEnd() error {
	if len(w.segments) == 0 {
		if err := w.create(0); err != nil {
			return err
		}
	}
	last := w.last()
	if last.To == w.end {
		return nil
	}
	if last.size() > 0 || len(w.segments) == 1 {
		return w.create(w.end)
	}
	if err := os.Rename(w.stream.path(last.From), w.stream.path(w.end)); err != nil {
		return err
	}
	*last = Span{w.end, w.end}
	return nil
}

// create adds an empty last segment.
func (w *Writer) create(start int64) error {
	file, err := os.OpenFile(w.stream.path(start), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if w.file != nil {
		w.file.Close()
	}
	w.file = file
	w.segments = append(w.segments, Span{start, start})
	return nil
}

// trim removes the oldest segments while the stream is over its limit. One that
// cannot be removed stays, with all after it, for the next call to try again.
func (w *Writer) trim() {
	for w.stored > w.limit {
		first := w.segments[0]
		if w.stored-first.size() < w.limit-w.limit/segmentsPerLimit {
			return // a big segment, from a writer with a higher limit
		}
		if w.keep >= 0 && w.keep < w.segments[1].From {
			return
		}
		if unlessMissing(os.Remove(w.stream.path(first.From))) != nil {
			return
		}
		w.stored -= first.size()
		w.segments = w.segments[1:]
	}
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
