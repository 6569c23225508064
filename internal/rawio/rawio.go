//go:build unix

// Package rawio reads and writes non-blocking descriptors without telling the
// Go scheduler. An ordinary system call in a process that was asleep first wakes
// the runtime's monitor thread, which costs a keystroke more than the call does.
package rawio

import (
	"io"
	"syscall"
)

// A Reader reads a descriptor that Go's poller watches. Reads must not overlap.
type Reader struct{ op }

// A Writer writes a descriptor that Go's poller watches. Writes must not overlap.
type Writer struct {
	op
	once func(fd uintptr) (done bool)
}

// An op is a call in progress, kept here so that none allocates.
type op struct {
	conn    syscall.RawConn
	attempt func(fd uintptr) (done bool)
	buf     []byte
	n       int
	err     error
}

// NewReader returns a reader of conn.
func NewReader(conn syscall.RawConn) *Reader {
	r := &Reader{op{conn: conn}}
	r.attempt = func(fd uintptr) bool {
		r.n, r.err = Read(fd, r.buf)
		return !is(r.err, syscall.EAGAIN)
	}
	return r
}

func (r *Reader) Read(p []byte) (int, error) {
	r.buf = p
	err := r.conn.Read(r.attempt)
	switch r.buf = nil; {
	case err != nil:
		return 0, err
	case r.n == 0 && r.err == nil && len(p) > 0:
		return 0, io.EOF
	}
	return r.n, r.err
}

// NewWriter returns a writer of conn.
func NewWriter(conn syscall.RawConn) *Writer {
	w := &Writer{op: op{conn: conn}}
	w.attempt = func(fd uintptr) bool {
		for w.err = nil; w.n < len(w.buf) && w.err == nil; {
			var n int
			n, w.err = Write(fd, w.buf[w.n:])
			w.n += n
		}
		return !is(w.err, syscall.EAGAIN)
	}
	w.once = func(fd uintptr) bool {
		w.n, _ = Write(fd, w.buf)
		return true
	}
	return w
}

func (w *Writer) Write(p []byte) (int, error) {
	w.buf, w.n = p, 0
	err := w.conn.Write(w.attempt)
	if w.buf = nil; err != nil {
		return w.n, err
	}
	return w.n, w.err
}

// TryWrite writes as much of p as fits at once, and returns how much that is. It
// leaves a failure for Write to report.
func (w *Writer) TryWrite(p []byte) int {
	w.buf, w.n = p, 0
	_ = w.conn.Write(w.once)
	w.buf = nil
	return w.n
}

// Read is one read of fd, which must not block.
func Read(fd uintptr, p []byte) (int, error) { return uninterrupted(read, fd, p) }

// Write is one write of fd, which must not block.
func Write(fd uintptr, p []byte) (int, error) { return uninterrupted(write, fd, p) }

func uninterrupted(call func(int, []byte) (int, error), fd uintptr, p []byte) (int, error) {
	for {
		if n, err := call(int(fd), p); !is(err, syscall.EINTR) {
			return max(n, 0), err
		}
	}
}

// is tests a system call's own error, more cheaply than errors.Is does.
func is(err error, errno syscall.Errno) bool {
	got, _ := err.(syscall.Errno) //nolint:errorlint // nothing has wrapped it
	return got == errno
}
