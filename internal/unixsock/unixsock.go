// Package unixsock makes Unix sockets that only their owner can use.
package unixsock

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"time"
)

// Listen listens at path, in place of whatever is there. The caller holds the
// lock that makes path its own, so anything found is stale.
func Listen(path string) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Serve hands each of this user's connections to serve, with the pid that
// made it, until l is closed. serve must not block.
func Serve(l *net.UnixListener, serve func(conn *net.UnixConn, pid int)) {
	for {
		conn, err := l.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some close
			continue
		}
		if pid, uid, err := Peer(conn); err == nil && uid == os.Geteuid() {
			serve(conn, pid)
		} else {
			conn.Close()
		}
	}
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (*net.UnixConn, error) {
	var d net.Dialer
	conn, err := d.DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// Peer returns the process at the other end of conn, as the kernel knows it.
func Peer(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, 0, err
	}
	failed := raw.Control(func(fd uintptr) { pid, uid, err = credentials(int(fd)) })
	return pid, uid, errors.Join(failed, err)
}
