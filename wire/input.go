package wire

import (
	"bytes"
	"errors"
	"io"
)

const idleBufferSize = 2 << 10

var errLineTooLong = errors.New("line too long")

// An input buffers a connection for the read loop. It waits on a small buffer
// of its own, and borrows a chunk for as long as reads come back larger.
type input struct {
	conn   io.Reader
	unread []byte
	err    error // what follows unread
	last   int   // the size of the last read, which chooses the buffer for the next
	lines  int   // that have ended in the last read
	large  *chunk
	small  [idleBufferSize]byte
}

// peek returns at least one byte, or an error.
func (in *input) peek() ([]byte, error) {
	for len(in.unread) == 0 {
		if in.err != nil {
			return nil, in.err
		}
		buf := in.small[:]
		if in.last >= len(in.small) {
			if in.large == nil {
				in.large = newChunk()
			}
			buf = in.large.data[:]
		} else if in.large != nil {
			in.large.free()
			in.large = nil
		}
		in.unread, in.lines = nil, 0
		in.last, in.err = in.conn.Read(buf)
		in.unread = buf[:in.last]
	}
	return in.unread, nil
}

// next consumes between 1 and n bytes. They are valid until the next call.
func (in *input) next(n uint32) ([]byte, error) {
	b, err := in.peek()
	b = b[:min(n, uint32(len(b)))]
	in.unread = in.unread[len(b):]
	return b, err
}

// fill consumes exactly len(dst) bytes into dst.
func (in *input) fill(dst []byte) error {
	for len(dst) > 0 {
		b, err := in.next(uint32(len(dst)))
		if err != nil {
			return err
		}
		dst = dst[copy(dst, b):]
	}
	return nil
}

// line consumes a line and returns a copy without its end. Of a line over
// limit it returns the start and errLineTooLong, and consumes no more than that.
// With any other error it returns the unfinished line.
func (in *input) line(limit int) ([]byte, error) {
	var line []byte
	for {
		b, err := in.peek()
		if err != nil {
			return line, err
		}
		b, rest, ended := bytes.Cut(b, newline)
		line = append(line, b...)
		in.unread = in.unread[len(b):]
		if len(bytes.TrimSuffix(line, []byte{'\r'})) > limit {
			return line, errLineTooLong
		}
		if ended {
			in.lines++
			if in.unread = rest; len(rest) == 0 {
				in.last = 0 // unlike a large frame, a large line does not suggest that more is coming
			}
			return line, nil
		}
	}
}

// skipLine discards the rest of a line.
func (in *input) skipLine() error {
	for {
		b, err := in.peek()
		if err != nil {
			return err
		}
		var ended bool
		if _, in.unread, ended = bytes.Cut(b, newline); ended {
			return nil
		}
	}
}
