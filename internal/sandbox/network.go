package sandbox

import (
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

func (s *Service) bindNetwork(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxAllow, s.changeRules(proxy.Allow))
	dispatch.Bind(t, api.SandboxDeny, s.changeRules(proxy.Deny))
	dispatch.Bind(t, api.SandboxPort, s.port)
	dispatch.Bind(t, api.SandboxRefusals, s.refusals)
}

func (r record) network() box.Network {
	return box.Network{Name: r.Name, Allow: slices.Clone(r.Allow), Ports: slices.Clone(r.Ports)}
}

// allow adds rules to a sandbox, unless it has the host's network.
func (s *Service) allow(ctx context.Context, id string, rules []string) (record, error) {
	r, err := load(s.db, id)
	if err != nil || r.Net == api.NetHost {
		return r, err
	}
	return s.changeNetwork(ctx, id, proxy.Set, editRules(rules, proxy.Allow), nil)
}

func editRules(texts []string, change proxy.Change) func(*box.Network) error {
	return func(n *box.Network) (err error) {
		n.Allow, err = change.Apply("sandbox", n.Allow, texts)
		return err
	}
}

func (s *Service) changeRules(change proxy.Change) func(context.Context, api.SandboxRulesParams) (api.Sandbox, error) {
	return func(ctx context.Context, p api.SandboxRulesParams) (api.Sandbox, error) {
		r, err := s.find(p.Sandbox)
		if err != nil {
			return api.Sandbox{}, err
		} else if r.Net == api.NetHost {
			return api.Sandbox{}, errHostNet(r)
		}
		r, err = s.changeNetwork(ctx, r.ID, proxy.Set, editRules(p.Rules, change), func(tx *store.Tx, r record) error { return s.finish(ctx, tx, r) })
		return s.view(r), err
	}
}

func errHostNet(r record) error {
	return wire.Errorf(api.CodeConflict, "sandbox %s shares the machine's network, so it has no rules or forwarded ports; make one without --net host", r.Name)
}

func (s *Service) port(ctx context.Context, p api.SandboxPortParams) (forwarded api.ForwardedPort, err error) {
	describe := func(m api.PortMap) { forwarded = api.ForwardedPort{PortMap: m, Address: proxy.HostAddress(m)} }
	isIt := func(m api.PortMap) bool { return m.Port == p.Port }
	r, err := s.find(p.Sandbox)
	switch {
	case err != nil:
		return forwarded, err
	case r.Net == api.NetHost && (p.Close || p.HostPort != 0 && p.HostPort != p.Port):
		return forwarded, errHostNet(r)
	case r.Net == api.NetHost: // its ports are the host's already
		describe(api.PortMap{Port: p.Port, HostPort: p.Port})
		return forwarded, nil
	case !p.Close: // only a warden can tell which port is free
		keeper, err := s.open(ctx, r.ID)
		if err != nil {
			return forwarded, err
		}
		defer keeper.Close()
	}
	_, err = s.changeNetwork(ctx, r.ID, proxy.Set, func(n *box.Network) error {
		switch i := slices.IndexFunc(n.Ports, isIt); {
		case p.Close && i < 0:
			return wire.Errorf(api.CodeNotFound, "port %d of sandbox %s is not forwarded; berth sandbox show lists those that are", p.Port, r.Name)
		case p.Close:
			describe(n.Ports[i])
			n.Ports = slices.Delete(n.Ports, i, i+1)
		case i >= 0 && p.HostPort != 0:
			n.Ports[i].HostPort = p.HostPort
		case i < 0 && len(n.Ports) >= api.MaxGrants:
			return wire.Errorf(wire.CodeLimit, "a sandbox has at most %d forwarded ports; close one with --close", api.MaxGrants)
		case i < 0:
			n.Ports = append(n.Ports, api.PortMap{Port: p.Port, HostPort: p.HostPort})
		}
		return nil
	}, func(tx *store.Tx, r record) error {
		if i := slices.IndexFunc(r.Ports, isIt); i >= 0 {
			describe(r.Ports[i])
		}
		if forwarded.HostPort == 0 {
			return wire.Errorf(api.CodeConflict, "sandbox %s was stopped meanwhile; try again", r.Name)
		}
		return dispatch.From(ctx).Op.Finish(tx, forwarded)
	})
	return forwarded, err
}

// A push is proxy.Set or proxy.Restore.
type push func(context.Context, *wire.Peer, box.Network) ([]api.PortMap, error)

// changeNetwork puts an edit in force, if the sandbox runs, and then commits it,
// with also. If the daemon is killed in between, the next one restores what is stored.
func (s *Service) changeNetwork(ctx context.Context, id string, put push, edit func(*box.Network) error, also func(*store.Tx, record) error) (record, error) {
	release, err := s.lifecycle.Lock(ctx, id) // so that no start falls between the two
	if err != nil {
		return record{}, err
	}
	defer release()
	old, err := load(s.db, id)
	if err != nil {
		return old, err
	}
	n := old.network()
	if err := edit(&n); err != nil {
		return old, err
	}
	if err := proxy.CheckPorts(n); err != nil {
		return old, err
	}
	if n.Ports, err = s.pushNetwork(id, put, n); err != nil {
		return old, err
	}
	changed := !slices.Equal(n.Allow, old.Allow) || !slices.Equal(n.Ports, old.Ports)
	if !changed && also == nil {
		return old, nil
	}
	var r record
	err = s.db.Write(func(tx *store.Tx) (err error) {
		if r, err = load(tx, id); err == nil && changed {
			r.Allow, r.Ports = n.Allow, n.Ports
			err = errors.Join(r.save(tx, false), s.announce(tx, api.EventSandboxChanged, r))
		}
		if err != nil || also == nil {
			return err
		}
		return also(tx, r)
	})
	if err != nil {
		_, undo := s.pushNetwork(id, proxy.Restore, old.network())
		warn("restore the network of", old, undo)
	}
	return r, err
}

// pushNetwork gives n to a sandbox's warden, if it has one, and returns the ports as they then are.
// A caller that leaves does not cut it short, or nobody would know what is in force.
func (s *Service) pushNetwork(id string, put push, n box.Network) ([]api.PortMap, error) {
	socket, err := s.wardenSocket(id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, answerWait)
	defer cancel()
	var ports []api.PortMap
	peer, err := box.DialWarden(ctx, socket)
	if err == nil {
		defer peer.Close()
		ports, err = put(ctx, peer, n)
	}
	switch {
	case err == nil:
		return ports, nil
	case warden.PID(s.dir(id)) == 0:
		return n.Ports, nil
	case ctx.Err() != nil:
		err = wire.Errorf(api.CodeUnavailable, "the sandbox does not answer; berth sandbox stop ends its processes and connections, and keeps its files")
	}
	return nil, err
}

// followNetwork has a warden agree with what is stored, and then logs its refusals as they come.
func (s *Service) followNetwork(ctx context.Context, r record, warden *wire.Peer) {
	if r.Net == api.NetHost {
		return
	}
	_, err := s.changeNetwork(ctx, r.ID, proxy.Restore, func(*box.Network) error { return nil }, nil)
	if code := wire.CodeOf(err); code == api.CodeStorageFull || code == wire.CodeInternal { // the others say that it has stopped
		warn("restore the network of", r, err)
	}
	for {
		end, err := s.logRefusals(r)
		warn("log the refusals of", r, err)
		if proxy.Wait(ctx, warden, end) != nil {
			return
		}
	}
}
