//go:build unix

package wire

import (
	"errors"
	"io"
	"net"
	"runtime"
	"syscall"

	"github.com/berth/berth/internal/rawio"
)

// rawSocket returns conn's descriptor if conn is a socket. It goes by concrete
// type, since a wrapper that embeds a socket expects its own Write to be used.
func rawSocket(conn io.Writer) syscall.RawConn {
	switch conn.(type) {
	case *net.UnixConn, *net.TCPConn:
		if raw, err := conn.(syscall.Conn).SyscallConn(); err == nil {
			return raw
		}
	}
	return nil
}

// directReader returns the quickest way to read conn.
func directReader(conn io.ReadWriter) io.Reader {
	if raw := rawSocket(conn); raw != nil {
		return rawio.NewReader(raw)
	}
	return conn
}

// directWriter returns a function that writes as much as conn takes without
// blocking, or nil if conn is not a socket. A failure counts as nothing
// written, which leaves conn.Write to report it. Calls must not overlap.
func directWriter(conn io.Writer) func([]byte) int {
	raw := rawSocket(conn)
	if raw == nil {
		return nil
	}
	return rawio.NewWriter(raw).TryWrite
}

// awaitHangUp is for a connection that has reached EOF. It blocks until either
// side has closed it altogether, or reports false if it has no way to tell.
//
// On a Linux unix socket an empty write sends nothing, but fails once the other
// end is closed, and that close wakes a reader.
func awaitHangUp(conn io.Writer) bool {
	raw := rawSocket(conn)
	if _, unix := conn.(*net.UnixConn); !unix || raw == nil || runtime.GOOS != "linux" {
		return false
	}
	_ = raw.Read(func(fd uintptr) bool {
		_, err := syscall.Write(int(fd), nil)
		return err != nil && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR)
	})
	return true
}
