package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/api"
)

const (
	dialTimeout = 30 * time.Second       // to look a name up and connect
	headStart   = 250 * time.Millisecond // for one of a name's addresses, before the next is tried too
	maxTries    = 8                      // of a name's addresses
)

// A Guard makes the connections that its rules allow, and no others. It looks
// up no name that they do not allow, and dials the very address that it has
// checked. The zero Guard allows nothing, and uses this machine's network.
type Guard struct {
	// Lookup, Connect and Own stand in for the machine's resolver, dialer and addresses.
	Lookup  func(ctx context.Context, name string) ([]netip.Addr, error)
	Connect func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	Own     func() ([]netip.Addr, error)

	mu    sync.Mutex
	rules Rules
	open  map[*guarded]struct{}
}

// A Refusal is the error for a connection that the rules do not allow.
type Refusal struct {
	Target Rule
	Reason string // api.RefusedNoRule or api.RefusedAddress
	Needs  Rule   // what the rules would have to cover
}

func (r *Refusal) Error() string {
	if r.Reason == api.RefusedAddress {
		return fmt.Sprintf("%s leads to %s, which is not a public address", r.Target, r.Needs.host())
	}
	return fmt.Sprintf("no rule allows %s", r.Target)
}

// Fix returns the rule that would lift the refusal, or "" if there can be none.
func (r *Refusal) Fix() string {
	rule, _ := Normalize(r.Needs.String())
	return rule
}

// PluginAdvice describes a plugin's refusal, with the command that lifts it if there is one.
func (r *Refusal) PluginAdvice(id string) string {
	if r.Fix() == "" {
		return r.Error()
	}
	return fmt.Sprintf("%v. To allow it, run: berth plugin allow %s %s", r, id, r.Needs.quoted())
}

// A route is one way to a target.
type route struct {
	target Rule
	addr   netip.Addr
	public bool
}

// check is the whole policy.
func (r route) check(rules Rules) error {
	if !rules.Covers(r.target) {
		return &Refusal{r.target, api.RefusedNoRule, r.target}
	}
	if address := (Rule{addr: r.addr, port: r.target.port}); !r.public && !rules.Covers(address) {
		return &Refusal{r.target, api.RefusedAddress, address}
	}
	return nil
}

// SetRules replaces the rules, and closes the connections that they do not allow.
func (g *Guard) SetRules(rules Rules) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rules = rules
	for c := range g.open {
		if c.route.check(rules) != nil {
			c.Conn.Close()
			delete(g.open, c)
		}
	}
}

// Rules returns the rules, which are not to be changed.
func (g *Guard) Rules() Rules {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.rules
}

// DialContext connects to HOST:PORT over TCP, and fits http.Transport. Where the rules forbid that, the error is a *Refusal.
func (g *Guard) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	target, err := parseTarget(address, 0)
	if err != nil {
		return nil, err
	}
	return g.dial(ctx, target)
}

func (g *Guard) dial(ctx context.Context, target Rule) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	routes, err := g.routes(ctx, target)
	if err != nil {
		return nil, err
	}
	c, err := g.race(ctx, routes[:min(len(routes), maxTries)])
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := c.route.check(g.rules); err != nil { // they changed meanwhile
		c.Conn.Close()
		return nil, err
	}
	if g.open == nil {
		g.open = map[*guarded]struct{}{}
	}
	g.open[c] = struct{}{}
	return c, nil
}

// routes returns the ways to target that are allowed; at least one.
func (g *Guard) routes(ctx context.Context, target Rule) (allowed []route, err error) {
	rules := g.Rules()
	if err := (route{target: target, public: true}).check(rules); err != nil {
		return nil, err
	}
	if target.addr.IsValid() {
		return []route{{target: target, addr: target.addr}}, nil
	}
	lookup, listOwn := g.Lookup, g.Own
	if lookup == nil {
		lookup = lookupName
	}
	if listOwn == nil {
		listOwn = ownAddresses
	}
	addrs, err := lookup(ctx, target.name)
	if err != nil {
		return nil, err
	}
	own, err := listOwn()
	if err != nil {
		return nil, err
	}
	var refusal error
	for _, addr := range interleave(addrs) {
		r := route{target, addr, public(addr, own)}
		if err := r.check(rules); err != nil {
			refusal = cmp.Or(refusal, err)
		} else {
			allowed = append(allowed, r)
		}
	}
	if allowed == nil {
		return nil, cmp.Or(refusal, errors.New("the name has no address"))
	}
	return allowed, nil
}

// interleave has IPv4 and IPv6 take turns, so that one that is broken delays the other little.
func interleave(addrs []netip.Addr) (mixed []netip.Addr) {
	var v4, v6 []netip.Addr
	for _, addr := range addrs {
		if addr = addr.Unmap().WithZone(""); addr.Is4() {
			v4 = append(v4, addr)
		} else {
			v6 = append(v6, addr)
		}
	}
	for i := range max(len(v4), len(v6)) {
		mixed = slices.Concat(mixed, v4[min(i, len(v4)):min(i+1, len(v4))], v6[min(i, len(v6)):min(i+1, len(v6))])
	}
	return mixed
}

// race returns the first connection that one of the routes gives, or else the first error.
func (g *Guard) race(ctx context.Context, routes []route) (winner *guarded, err error) {
	connect := g.Connect
	if connect == nil {
		connect = dialHost
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		conn *guarded
		err  error
	}
	results := make(chan result)
	for pending := 0; pending > 0 || len(routes) > 0; {
		var next <-chan time.Time
		if len(routes) > 0 {
			go func(r route) {
				conn, err := connect(ctx, netip.AddrPortFrom(r.addr, r.target.port))
				results <- result{&guarded{conn, g, r}, err}
			}(routes[0])
			routes, pending, next = routes[1:], pending+1, time.After(headStart)
		}
		select {
		case <-next:
		case r := <-results:
			switch pending--; {
			case r.err != nil:
				err = cmp.Or(err, r.err)
			case winner != nil:
				r.conn.Conn.Close()
			default:
				winner, routes = r.conn, nil
				cancel()
			}
		}
	}
	if winner != nil {
		return winner, nil
	}
	return nil, err
}

func lookupName(ctx context.Context, name string) ([]netip.Addr, error) {
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return nil, errors.New("there is no such host")
	} else if err != nil { // whose text would tell the sandbox of the machine's name servers
		return nil, errors.New("the name could not be looked up")
	}
	return addrs, nil
}

func dialHost(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}

// A guarded connection is closed when its rule goes.
type guarded struct {
	net.Conn
	guard *Guard
	route route
}

func (c *guarded) Close() error {
	c.guard.mu.Lock()
	delete(c.guard.open, c)
	c.guard.mu.Unlock()
	return c.Conn.Close()
}

func (c *guarded) CloseWrite() error {
	closeWrite(c.Conn)
	return nil
}
