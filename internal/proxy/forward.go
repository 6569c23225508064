package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// HostAddress returns where the host reaches a forwarded port.
func HostAddress(m api.PortMap) string { return loopback(m.HostPort).String() }

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}

// openExit returns the door by which a loopback address inside leads to the host's.
func (p *Proxy) openExit(at netip.AddrPort) (*door, error) {
	if d := p.exits[at]; d != nil {
		return d, nil
	}
	l, err := p.inside.Listen(at)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, wire.Errorf(api.CodeConflict, "a program in the sandbox listens at %s, so that cannot lead to the host; stop it first", at)
	} else if err != nil {
		return nil, wire.Errorf(api.CodeConflict, "cannot listen at %s in the sandbox: %w", at, err)
	}
	return openDoor(l, &p.outward, func(ctx context.Context, conn net.Conn) {
		if out, err := p.guard.dial(ctx, Rule{addr: at.Addr(), port: at.Port()}); err == nil {
			defer hold(ctx, out)()
			join(conn, conn, out)
		}
	}, nil), nil
}

// openPort returns the door by which a port of the host leads inside. It chooses
// a HostPort that is 0, and with movable also one that is taken.
func (p *Proxy) openPort(m api.PortMap, movable bool) (api.PortMap, *door, error) {
	for old, d := range p.ports {
		if old == m || old.Port == m.Port && (m.HostPort == 0 || movable) {
			return old, d, nil
		}
	}
	l, err := net.Listen("tcp", loopback(cmp.Or(m.HostPort, m.Port)).String())
	if err != nil && (m.HostPort == 0 || movable) {
		l, err = net.Listen("tcp", loopback(0).String())
	}
	if err != nil {
		return m, nil, wire.Errorf(api.CodeConflict, "cannot use the host's port %d (%w); choose another, or leave that to berth", m.HostPort, errors.Unwrap(err))
	}
	m.HostPort = l.Addr().(*net.TCPAddr).Port
	return m, openDoor(l, &p.inward, func(ctx context.Context, conn net.Conn) {
		in, err := p.inside.Dial(ctx, loopback(m.Port))
		if err != nil { // a server that was told "localhost" may have only this
			in, err = p.inside.Dial(ctx, netip.AddrPortFrom(netip.IPv6Loopback(), uint16(m.Port)))
		}
		if err == nil {
			defer hold(ctx, in)()
			join(conn, conn, in)
		}
	}, nil), nil
}

// connect dials for the guard. Under a loopback rule with no port, clients send
// even the sandbox's own servers' traffic here, so those come first.
func (p *Proxy) connect(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	if to.Addr().IsLoopback() && to.String() != box.ProxyAddress && !slices.Contains(p.guard.Rules(), Rule{addr: to.Addr(), port: to.Port()}) {
		if conn, err := p.inside.Dial(ctx, to); err == nil {
			return conn, nil
		}
	}
	return dialHost(ctx, to)
}

// CheckPorts reports a forwarded port at which the warden itself listens inside.
// It would lead straight out again, perhaps in a circle.
func CheckPorts(n box.Network) error {
	for _, m := range n.Ports {
		v4, v6 := loopback(m.Port).String(), netip.AddrPortFrom(netip.IPv6Loopback(), uint16(m.Port)).String()
		if v4 == box.ProxyAddress {
			return wire.Errorf(api.CodeConflict, "port %d is the sandbox's proxy; have the server listen at another", m.Port)
		}
		if slices.Contains(n.Allow, v4) || slices.Contains(n.Allow, v6) {
			return wire.Errorf(api.CodeConflict,
				"port %d cannot lead both out to the host, by a rule, and in from it; deny the rule or close the port first", m.Port)
		}
	}
	return nil
}
