package warden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/tether"
)

// socketLimit is how long a keeper has to hand over a socket.
const socketLimit = 10 * time.Second

// socket returns a new TCP socket for an address. A socket stays in the
// network namespace that it was made in, whichever process uses it.
func (in *inside) socket(addr netip.AddrPort) (*os.File, unix.Sockaddr, error) {
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: addr.Addr().As16(), Port: int(addr.Port())})
	if ip := addr.Addr().Unmap(); ip.Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: int(addr.Port())}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	err := errors.Join(in.conn.SetDeadline(time.Now().Add(socketLimit)), tether.Send(in.conn, keeper.Order{Socket: family}, tether.None))
	defer in.conn.SetDeadline(time.Time{}) //nolint:errcheck // it fails only once the connection is closed
	for err == nil {
		var report keeper.Report
		var fd int
		if fd, err = tether.Receive(in.conn, &report); err == nil && fd == tether.None {
			err = errors.New(printable(report.Problem))
		} else if err == nil && isTCP(fd, family) && unix.SetNonblock(fd, true) == nil {
			return os.NewFile(uintptr(fd), "socket"), to, nil
		}
		unix.Close(fd) // the late answer to another order
	}
	return nil, nil, fmt.Errorf("get a socket from the sandbox: %w", err)
}

func isTCP(fd, family int) bool {
	domain, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	protocol, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PROTOCOL)
	return domain == family && protocol == unix.IPPROTO_TCP
}

// Listen listens at an address inside.
func (in *inside) Listen(addr netip.AddrPort) (net.Listener, error) {
	f, at, err := in.socket(addr)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	fd := int(f.Fd())
	if err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, at)); err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		return nil, fmt.Errorf("listen at %s in the sandbox: %w", addr, err)
	}
	return net.FileListener(f)
}

// Dial connects to an address inside.
func (in *inside) Dial(ctx context.Context, addr netip.AddrPort) (net.Conn, error) {
	f, to, err := in.socket(addr)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	raw, err := f.SyscallConn()
	if err != nil {
		return nil, err
	}
	// Connecting again tells how the first attempt is doing.
	failed := raw.Write(func(fd uintptr) bool {
		err = unix.Connect(int(fd), to)
		return !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY) && !errors.Is(err, unix.EINTR)
	})
	if failed != nil {
		err = cmp.Or(ctx.Err(), failed)
	}
	if err != nil && !errors.Is(err, unix.EISCONN) {
		return nil, fmt.Errorf("connect to %s in the sandbox: %w", addr, err)
	}
	return net.FileConn(f)
}
