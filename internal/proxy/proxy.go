package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// The warden's methods that a Proxy serves. They outlive upgrades.
const (
	methodSet  = "network.set"  // setParams; returns []api.PortMap
	methodWait = "network.wait" // waitParams
)

type setParams struct {
	box.Network
	// Restore says that the network was in force before, so that as much of it as possible is better than none.
	Restore bool `json:"restore,omitempty"`
}

type waitParams struct {
	After int64 `json:"after"`
}

// Inside is a sandbox's own network.
type Inside interface {
	Listen(netip.AddrPort) (net.Listener, error)
	Dial(context.Context, netip.AddrPort) (net.Conn, error)
}

// A Proxy serves one sandbox.
type Proxy struct {
	name    string
	plugin  bool // name is a plugin's
	inside  Inside
	hostNet bool
	guard   *Guard
	journal *journal

	// Connections are counted by direction, so that neither can crowd out the other.
	outward, inward atomic.Int32

	mu     sync.Mutex
	closed bool
	front  *door                    // the HTTP proxy, inside
	exits  map[netip.AddrPort]*door // inside, each to the same address on the host
	ports  map[api.PortMap]*door    // on the host
}

// New starts to serve the sandbox in dir. One that has the host's network needs nothing.
func New(dir box.Dir, inside Inside, hostNet bool, n box.Network) (*Proxy, error) {
	p := &Proxy{name: cmp.Or(n.Name, filepath.Base(string(dir))), inside: inside, hostNet: hostNet, journal: &journal{dir: dir}}
	p.guard, p.plugin = &Guard{Connect: p.connect}, n.Plugin
	if hostNet {
		return p, nil
	}
	if err := writeNodeShim(dir); err != nil {
		return nil, err
	}
	l, err := inside.Listen(netip.MustParseAddrPort(box.ProxyAddress))
	if err != nil {
		return nil, fmt.Errorf("cannot start the sandbox's proxy: %w", err)
	}
	p.front = openDoor(l, &p.outward, p.serveHTTP, answerBusy)
	if _, err := p.set(setParams{n, true}); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close ends all listeners and connections, and waits for them.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.front != nil {
		p.front.close()
	}
	closeOthers(p.exits, nil)
	closeOthers(p.ports, nil)
	p.journal.close()
}

// Serve answers a call of Set, Restore or Wait.
func (p *Proxy) Serve(ctx context.Context, req *wire.Request) (any, error) {
	switch req.Method {
	case methodSet:
		var params setParams
		if err := json.Unmarshal(req.Params, &params); err != nil {
			return nil, err
		}
		return p.set(params)
	case methodWait:
		var params waitParams
		if err := json.Unmarshal(req.Params, &params); err != nil {
			return nil, err
		}
		return api.Empty{}, p.journal.wait(ctx, params.After)
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "the sandbox has no method %.80q; stop it, and it will start again under this berth", req.Method)
}

// Set has a warden put all of n in force, or none of it. A HostPort of 0 is chosen; Set returns the ports as they are.
func Set(ctx context.Context, warden *wire.Peer, n box.Network) (ports []api.PortMap, err error) {
	err = warden.Call(ctx, methodSet, setParams{Network: n}, &ports)
	return ports, err
}

// Restore is Set for what was in force before. A host port that has been taken meanwhile is replaced by another.
func Restore(ctx context.Context, warden *wire.Peer, n box.Network) (ports []api.PortMap, err error) {
	err = warden.Call(ctx, methodSet, setParams{n, true}, &ports)
	return ports, err
}

// Wait returns once a warden has journaled a refusal beyond the offset after.
func Wait(ctx context.Context, warden *wire.Peer, after int64) error {
	return warden.Call(ctx, methodWait, waitParams{after}, nil)
}

func (p *Proxy) set(n setParams) ([]api.PortMap, error) {
	rules, err := ParseRules(n.Allow)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	mapped := []api.PortMap{}
	if p.closed {
		return nil, wire.Errorf(api.CodeUnavailable, "the sandbox is stopping")
	} else if p.hostNet {
		return mapped, nil
	}

	exits, ports := map[netip.AddrPort]*door{}, map[api.PortMap]*door{}
	var failures []error
	for _, r := range rules {
		if at := netip.AddrPortFrom(r.addr, r.port); r.addr.IsLoopback() && r.port != 0 {
			if d, err := p.openExit(at); err == nil {
				exits[at] = d
			} else if !slices.Contains(p.guard.Rules(), r) { // an old failure must not block every change
				failures = append(failures, err)
			}
		}
	}
	for _, m := range n.Ports {
		if m, d, err := p.openPort(m, n.Restore); err != nil {
			failures = append(failures, err)
		} else {
			ports[m], mapped = d, append(mapped, m)
		}
	}
	if len(failures) > 0 && !n.Restore {
		closeOthers(exits, p.exits)
		closeOthers(ports, p.ports)
		return nil, failures[0]
	} else if len(failures) > 0 {
		slog.Warn("cannot forward all of a sandbox's ports", "sandbox", p.name, "error", errors.Join(failures...))
	}

	p.guard.SetRules(rules)
	p.journal.forget(rules)
	closeOthers(p.exits, exits)
	closeOthers(p.ports, ports)
	p.exits, p.ports = exits, ports
	return mapped, nil
}

// closeOthers closes the doors that are not among kept.
func closeOthers[K comparable](doors, kept map[K]*door) {
	for key, d := range doors {
		if kept[key] != d {
			d.close()
		}
	}
}
