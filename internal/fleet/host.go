package fleet

// Hosts are the nodes that ssh reaches. The daemon holds a link to each, and follows its events.

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/sshlink"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	dialWait = 12 * time.Second
	// freshWait is how long a list waits for a host.
	freshWait = 3 * time.Second
	// A host that is away is tried again at intervals between these, and whenever it is asked for.
	firstRetry, slowestRetry = 250 * time.Millisecond, 30 * time.Second
	// gather lets a burst of events cost one list.
	gather = 50 * time.Millisecond
)

// hostsTurn is a key of Service.writing that no node has.
const hostsTurn = "@hosts"

// A host is the goroutine that follows one.
type host struct {
	name  string
	life  context.Context
	stop  context.CancelFunc
	retry chan struct{} // cuts its pause short
	turn  chan struct{} // held from asking for a list to reporting it
}

func (s *Service) dialHost(ctx context.Context, name string) (*wire.Peer, error) {
	r, _ := s.record(name)
	target, err := sshlink.Parse(r.URL)
	if err != nil {
		return nil, err
	}
	link, err := target.Dial(ctx, sshlink.Options{Agent: s.agent.Load()})
	if h := s.host(name); err == nil && h != nil {
		select {
		case h.retry <- struct{}{}:
		default:
		}
	}
	return link.Peer, err
}

func (s *Service) host(name string) *host {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hosts[name]
}

// keep starts following a host. The caller holds mu.
func (s *Service) keep(name string) {
	h := &host{name: name, retry: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	h.life, h.stop = context.WithCancel(s.ctx)
	s.hosts[name] = h
	s.work.Go(func() {
		for wait := firstRetry; h.life.Err() == nil; wait = min(2*wait, slowestRetry) {
			began := time.Now()
			if s.follow(h) && time.Since(began) > slowestRetry {
				wait = firstRetry
			}
			select {
			case <-time.After(wait):
			case <-h.retry:
			case <-h.life.Done():
			}
		}
	})
}

// follow keeps a host's record current until its link breaks, and reports whether there was one.
func (s *Service) follow(h *host) (linked bool) {
	peer, err := s.Peer(h.life, h.name)
	var page api.EventPage
	if linked = err == nil; linked {
		err = peer.Call(h.life, api.EventsRecent.Name, api.RecentParams{}, &page)
	}
	select {
	case <-h.retry: // this is that try
	default:
	}
	for err == nil {
		if err = s.look(h.life, h, peer); err == nil {
			err = peer.Call(h.life, api.EventsList.Name, api.EventsParams{After: page.Cursor, Wait: true, EventFilter: api.EventFilter{
				Types: []string{"session.", api.EventAgentActivity},
			}}, &page)
			time.Sleep(gather)
		}
	}
	s.away(h, err)
	return linked
}

// look asks a host for its sessions, and reports it as online with those.
func (s *Service) look(ctx context.Context, h *host, peer *wire.Peer) error {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var sessions []api.Session
	if err := peer.Call(ctx, api.SessionList.Name, api.ListParams{All: true}, &sessions); err != nil || h.life.Err() != nil {
		return err
	}
	r, _ := s.record(h.name)
	hello, _ := peer.Remote()
	r.State, r.Reason, r.LastSeen, r.Version = api.NodeOnline, "", nil, hello.Version
	return s.Update(r.Node, append([]api.Session{}, sessions...))
}

// away reports a host as offline.
func (s *Service) away(h *host, why error) {
	h.turn <- struct{}{}
	defer func() { <-h.turn }()
	r, _ := s.record(h.name)
	if r.State, r.Reason, r.LastSeen = api.NodeOffline, why.Error(), nil; wire.CodeOf(why) == wire.CodeClosed {
		r.Reason = "the link to it broke"
	}
	if h.life.Err() != nil {
		return
	}
	if err := s.Update(r.Node, nil); err != nil {
		slog.Warn("cannot record that a host is offline", "host", h.name, "error", err)
	}
}

// ask brings a host's record up to date now, or says why not.
func (s *Service) ask(ctx context.Context, h *host) error {
	peer, err := s.Peer(ctx, h.name)
	if err != nil {
		return err
	}
	return s.look(ctx, h, peer)
}

func (s *Service) useAgent(socket string) error {
	if socket == "" || socket == s.agent.Load() {
		return nil
	}
	return s.db.Write(func(tx *store.Tx) error {
		s.agent.Set(tx, socket)
		return nil
	})
}

func (s *Service) list(ctx context.Context, p api.NodeListParams) (api.Nodes, error) {
	if err := s.useAgent(p.SSHAuthSock); err != nil {
		return api.Nodes{}, err
	}
	soon, cancel := context.WithTimeout(ctx, freshWait)
	defer cancel()
	var asking sync.WaitGroup
	var failed sync.Map
	for _, n := range s.List(api.NodeListParams{}).Nodes {
		if h := s.host(n.Name); h != nil && p.Fresh {
			asking.Go(func() {
				if err := s.ask(soon, h); err != nil && soon.Err() != nil {
					failed.Store(n.Name, "it does not answer")
				} else if err != nil {
					failed.Store(n.Name, clip(err.Error()))
				}
			})
		}
	}
	asking.Wait()
	list := s.List(p)
	for i, n := range list.Nodes {
		if why, ok := failed.Load(n.Name); ok {
			list.Nodes[i].State, list.Nodes[i].Reason = api.NodeOffline, why.(string)
		}
	}
	for i, session := range list.Sessions {
		if _, ok := failed.Load(session.Node); ok {
			list.Sessions[i].Offline = true
		}
	}
	return list, nil
}

func (s *Service) addHost(ctx context.Context, p api.HostParams) (n api.Node, err error) {
	if _, err := sshlink.Parse(p.URL); err != nil {
		return n, err
	}
	if err := s.storeHost(ctx, p); err != nil {
		return n, err
	}
	if h := s.host(p.Name); h != nil {
		if err := s.ask(ctx, h); err != nil && ctx.Err() == nil {
			s.away(h, err)
		}
	}
	return s.Node(p.Name)
}

func (s *Service) storeHost(ctx context.Context, p api.HostParams) error {
	release, err := s.writing.Lock(ctx, hostsTurn)
	if err != nil {
		return err
	}
	defer release()
	known := s.List(api.NodeListParams{})
	if _, taken := s.record(p.Name); taken || p.Name == known.Self {
		return wire.Errorf(api.CodeNameTaken, "this machine or another is called %s already; choose another name, or use berth host rm first", p.Name)
	} else if len(slices.DeleteFunc(known.Nodes, func(n api.Node) bool { return n.Via != api.ViaSSH })) >= api.MaxHosts {
		return wire.Errorf(wire.CodeLimit, "there are %d hosts, which is the limit; remove one, or use berth fleet", api.MaxHosts)
	}
	if err := s.useAgent(p.SSHAuthSock); err != nil {
		return err
	}
	n := api.Node{Name: p.Name, Via: api.ViaSSH, URL: p.URL, State: api.NodeOffline, Reason: "it has just been added", Control: true}
	if err := s.update(dispatch.From(ctx).Op, n, nil); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keep(p.Name)
	return nil
}

func (s *Service) removeHost(ctx context.Context, p api.HostTarget) (n api.Node, err error) {
	release, err := s.writing.Lock(ctx, hostsTurn)
	if err != nil {
		return n, err
	}
	defer release()
	h := s.host(p.Name)
	if h == nil {
		return n, wire.Errorf(api.CodeNotFound, "there is no host %.80q; berth host ls names them", p.Name)
	}
	h.stop()
	h.turn <- struct{}{} // after which nothing reports it again
	<-h.turn
	r, _ := s.record(p.Name)
	err = s.forget(dispatch.From(ctx).Op, p.Name, api.ViaSSH)
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.hosts, p.Name); err != nil {
		s.keep(p.Name)
	}
	r.State = api.NodeRemoved
	return r.Node, err
}
