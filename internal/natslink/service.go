package natslink

// The daemon's membership of a fleet: the methods, and the link that follows from them.

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the home's Member. Its Node is "" unless it has joined.
var Schema = store.Schema{Name: "fleet", Steps: []string{`
	CREATE TABLE fleet_member (value TEXT NOT NULL);
	INSERT INTO fleet_member VALUES ('{}');
`}}

// A Service keeps a home in the fleet that it has joined.
type Service struct {
	db     *store.DB
	log    *events.Log
	nodes  *fleet.Service
	hooks  Hooks
	member *store.Cell[Member]
	state  atomic.Pointer[state]
	hidden sync.Map // the fleet's nodes that have a host's name

	mu      sync.Mutex // held throughout a join, a leave or Close
	abandon func()     // ends the attempts to open a link, and waits
}

// A state is the link, or why there is none.
type state struct {
	link *Link
	err  error
}

var errOutside = wire.Errorf(api.CodeConflict, "this machine is in no fleet; see berth fleet join --help")

// New returns the service. Start it after nodes, and after what answers the other nodes' calls.
func New(db *store.DB, log *events.Log, nodes *fleet.Service, mail *courier.Service, list func(context.Context, api.ListParams) ([]api.Session, error)) *Service {
	s := &Service{db: db, log: log, nodes: nodes, abandon: func() {}}
	s.state.Store(&state{err: errOutside})
	s.hooks = Hooks{
		Sessions: func() ([]api.Session, error) { return list(context.Background(), api.ListParams{All: true}) },
		Changed:  new(bell.Bell), Report: s.report,
		Deliver: func(node string, packets ...[]byte) error { return mail.Deliver(api.ViaNATS, node, packets...) },
	}
	log.Observe(func(kind, _ string, _ any) {
		if strings.HasPrefix(kind, "session.") || kind == api.EventAgentActivity {
			s.hooks.Changed.Ring()
		}
	})
	mail.Register(api.ViaNATS, s)
	nodes.Register(api.ViaNATS, func(ctx context.Context, node string) (*wire.Peer, error) {
		now := s.state.Load()
		if now.link == nil {
			return nil, wire.Errorf(api.CodeOffline, "node %s is offline: %v", node, now.err)
		}
		return now.link.Dial(ctx, node)
	})
	return s
}

// Carry makes the service a courier.Carrier.
func (s *Service) Carry(ctx context.Context, node string, packet []byte) error {
	now := s.state.Load()
	if now.link == nil {
		return now.err
	}
	return now.link.Carry(ctx, node, packet)
}

// Bind puts the service's methods in the table, and opens that to nodes that may control this one.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.FleetJoin, s.join)
	dispatch.Bind(t, api.FleetLeave, s.leave)
	dispatch.Bind(t, api.FleetStatus, func(context.Context, api.Empty) (api.Membership, error) { return s.status(), nil })
	s.hooks.Serve = func(node string) wire.Handler {
		caller := dispatch.Caller{ID: api.AtNode("owner", node), Node: node, May: func(p api.Permission) bool {
			return p == api.PermObserve || p == api.PermControl
		}}
		return func(ctx context.Context, req *wire.Request) (any, error) { return t.Serve(ctx, caller, req) }
	}
}

// Start begins to connect, if the home has joined a fleet. It does not wait for NATS.
func (s *Service) Start() (err error) {
	if s.member, err = store.OpenCell(s.db, "fleet_member", Member{ID: rand.Text()}); err == nil {
		s.resume()
	}
	return err
}

// Close hangs up.
func (s *Service) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if link := s.detach(); link != nil {
		link.Close()
	}
}

// resume keeps trying to open the stored membership's link.
func (s *Service) resume() {
	m := s.member.Load()
	if s.nodes.SetSelf(m.Node); m.Node == "" {
		s.state.Store(&state{err: errOutside})
		return
	}
	s.state.Store(&state{err: errAway})
	ctx, cancel := context.WithCancel(context.Background())
	var trying sync.WaitGroup
	s.abandon = func() { cancel(); trying.Wait() }
	trying.Go(func() {
		for wait := retryAfter / 2; ; wait = min(2*wait, fastestBeat) {
			link, err := Open(ctx, m, s.hooks)
			if s.state.Store(&state{link, err}); err == nil || wire.CodeOf(err) == api.CodeNameTaken || !nap.For(ctx, wait) {
				return
			}
		}
	})
}

// detach takes the link out of use, and returns it if there is one.
func (s *Service) detach() *Link {
	s.abandon()
	return s.state.Swap(&state{err: errAway}).link
}

func (s *Service) report(n api.Node, text []byte) error {
	if n.State == api.NodeRemoved {
		s.hidden.Delete(n.Name)
		return s.nodes.Forget(n.Name, api.ViaNATS)
	}
	var sessions []api.Session
	if text != nil && json.Unmarshal(text, &sessions) != nil {
		sessions = []api.Session{}
	}
	err := s.nodes.Update(n, sessions)
	if wire.CodeOf(err) == api.CodeNameTaken {
		s.hidden.Store(n.Name, true)
	} else {
		s.hidden.Delete(n.Name)
	}
	return err
}

func (m Member) view() api.Membership {
	return api.Membership{Joined: m.Node != "", Node: m.Node, URL: m.URL, AllowControl: m.Control, Open: m.Node != "" && m.Credential == ""}
}

func (s *Service) status() api.Membership {
	status, now := s.member.Load().view(), s.state.Load()
	err := now.err
	if now.link != nil {
		err = now.link.Fault()
	}
	if status.Connected = err == nil; status.Joined && err != nil {
		status.Reason = err.Error()
	} else if status.Joined {
		for name := range s.hidden.Range {
			status.Reason = fmt.Sprintf("host %s hides the node of that name, whose mail waits; use berth host rm %[1]s", name)
		}
	}
	return status
}

// save stores the membership, with its event.
func (s *Service) save(ctx context.Context, m Member, event string, result api.Membership) error {
	m.Replace = false
	return s.db.Write(func(tx *store.Tx) error {
		s.member.Set(tx, m)
		return cmp.Or(s.log.Append(tx, event, time.Now(), "", result), dispatch.From(ctx).Op.Finish(tx, result))
	})
}

func (s *Service) join(ctx context.Context, p api.JoinParams) (result api.Membership, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.member.Load()
	if old.Node != "" && old.Node != p.Node {
		return result, wire.Errorf(api.CodeConflict, "this machine is node %s of a fleet already; run berth fleet leave first", old.Node)
	} else if _, err := s.nodes.Node(p.Node); err == nil {
		return result, wire.Errorf(api.CodeNameTaken, "a host is called %s already; choose another name, or use berth host rm first", p.Node)
	}
	m := Member{old.ID, p.URL, p.Node, cmp.Or(p.Credential, old.Credential), p.AllowControl, p.Replace}
	if _, err := vet(m.URL, m.Node, m.Credential); err != nil { // before the link that works is closed
		return result, err
	}
	if link := s.detach(); link != nil {
		link.Close()
	}
	link, err := Open(ctx, m, s.hooks)
	if err == nil {
		result = m.view()
		result.Connected = true
		if err = s.save(ctx, m, api.EventFleetJoined, result); err != nil {
			link.Close()
		}
	}
	if err != nil {
		s.resume()
		return result, err
	}
	s.nodes.SetSelf(m.Node)
	s.state.Store(&state{link: link})
	return result, nil
}

func (s *Service) leave(ctx context.Context, _ api.LeaveParams) (result api.Membership, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.member.Load()
	if m.Node == "" {
		return result, errOutside
	}
	defer s.resume()
	defer s.hidden.Clear()
	kept := errAway
	if link := s.detach(); link != nil {
		kept = link.Leave(ctx)
	}
	if result.Node = m.Node; kept != nil {
		result.Reason = kept.Error()
	}
	for _, n := range s.nodes.List(api.NodeListParams{}).Nodes {
		if err := s.nodes.Forget(n.Name, api.ViaNATS); err != nil {
			return result, err
		}
	}
	return result, s.save(ctx, Member{ID: m.ID}, api.EventFleetLeft, result)
}
