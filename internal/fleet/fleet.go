// Package fleet keeps the nodes: the other machines, however they are reached.
// A transport reports each node's state and sessions, and dials it. This package
// remembers the reports, and relays the calls that name a node.
//
// What a node says is data. It is checked and bounded, and grants nothing here.
package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/wire"
)

// Schema is the nodes as they were last known, and the SSH agent that reaches hosts.
var Schema = store.Schema{Name: "nodes", Steps: []string{`
	CREATE TABLE nodes (name TEXT PRIMARY KEY, node TEXT NOT NULL, sessions TEXT NOT NULL);
	CREATE TABLE ssh_agent (value TEXT NOT NULL);
	INSERT INTO ssh_agent VALUES ('""');
`}}

// A Dialer returns a new connection to a node's daemon, after its handshake. It
// gives up within seconds, with api.CodeOffline, and so does a connection whose
// other end falls silent. ctx bounds only the dialling.
type Dialer func(ctx context.Context, node string) (*wire.Peer, error)

// A record is what is known of a node. It is replaced, never changed.
type record struct {
	api.Node
	sessions []api.Session
	text     []byte // the sessions as they are stored
}

// A Service keeps the nodes of one home.
type Service struct {
	// Changed rings after each change to a node, and to this machine's name.
	Changed bell.Bell

	db      *store.DB
	log     *events.Log
	dialers map[string]Dialer
	agent   *store.Cell[string]
	writing turns.Locks[string] // by node
	dialing turns.Locks[string]

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu    sync.Mutex
	self  string
	nodes map[string]record
	peers map[string]*wire.Peer
	hosts map[string]*host
}

// New returns the service. Start it before any transport reports to it.
func New(db *store.DB, log *events.Log) *Service {
	s := &Service{db: db, log: log, nodes: map[string]record{}, peers: map[string]*wire.Peer{}, hosts: map[string]*host{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.dialers = map[string]Dialer{api.ViaSSH: s.dialHost}
	return s
}

// Register says how to dial the nodes of one transport. Call it before Start.
func (s *Service) Register(via string, dial Dialer) { s.dialers[via] = dial }

// Bind puts the service's methods in the table, and has it relay calls.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.NodeList, s.list)
	dispatch.Bind(t, api.HostAdd, s.addHost)
	dispatch.Bind(t, api.HostRemove, s.removeHost)
	t.Route(s.route)
}

// Start recalls the nodes, each offline until its transport says otherwise.
func (s *Service) Start() (err error) {
	if s.agent, err = store.OpenCell(s.db, "ssh_agent", ""); err != nil {
		return err
	}
	known, err := store.All(s.db, func(scan store.Scan) (r record, err error) {
		var node []byte
		err = scan(&node, &r.text)
		return r, cmp.Or(err, json.Unmarshal(node, &r.Node), json.Unmarshal(r.text, &r.sessions))
	}, "SELECT node, sessions FROM nodes")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range known {
		r.State, r.Reason = api.NodeOffline, "not heard from since the daemon started"
		if s.nodes[r.Name] = r; r.Via == api.ViaSSH {
			s.keep(r.Name)
		}
	}
	return err
}

// Close hangs up on every node.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

// Self returns this machine's name: the one given to SetSelf, or else its host name.
func (s *Service) Self() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, _ := os.Hostname() // without one it is "local"
	if name, _, _ = strings.Cut(name, "."); api.CheckName(name) != nil {
		name = "local"
	}
	return cmp.Or(s.self, name)
}

// SetSelf names this machine for as long as the daemon runs; "" takes the name back.
func (s *Service) SetSelf(name string) {
	s.mu.Lock()
	s.self = name
	s.mu.Unlock()
	s.Changed.Ring()
}

func (s *Service) record(name string) (record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, known := s.nodes[name]
	return r, known
}

// Node returns one node. Its error is not_found.
func (s *Service) Node(name string) (api.Node, error) {
	r, known := s.record(name)
	if !known {
		return r.Node, wire.Errorf(api.CodeNotFound, "there is no node %.80q; berth host ls and berth fleet ls name them", name)
	}
	return r.Node, nil
}

// List returns what is known now. It heeds p.Sessions and p.All.
func (s *Service) List(p api.NodeListParams) api.Nodes {
	list := api.Nodes{Self: s.Self(), Nodes: []api.Node{}, Sessions: []api.Session{}}
	s.mu.Lock()
	known := slices.SortedFunc(maps.Values(s.nodes), func(a, b record) int { return cmp.Compare(a.Name, b.Name) })
	s.mu.Unlock()
	for _, r := range known {
		if r.State == api.NodeOnline {
			r.LastSeen = new(time.Now().UTC())
		}
		list.Nodes = append(list.Nodes, r.Node)
		for _, session := range r.sessions {
			if p.Sessions && (p.All || live(session)) {
				session.Node, session.Offline = r.Name, r.State != api.NodeOnline
				list.Sessions = append(list.Sessions, session)
			}
		}
	}
	return list
}

func live(s api.Session) bool { return s.Status == api.Running || s.Status == api.Lost }

// Update takes a transport's report of a node, which may be new. Nil sessions,
// or a nil LastSeen, leave those as they were. A report with no news costs
// nothing. It fails with name_taken if another transport has a node of that name.
func (s *Service) Update(n api.Node, sessions []api.Session) error { return s.update(nil, n, sessions) }

func (s *Service) update(op *dispatch.Op, n api.Node, sessions []api.Session) error {
	if err := api.CheckName(n.Name); err != nil {
		return err
	}
	release, _ := s.writing.Lock(context.Background(), n.Name) // only a context's end fails it
	defer release()
	old, known := s.record(n.Name)
	if known && old.Via != n.Via {
		return wire.Errorf(api.CodeNameTaken, "there is a node %s already, reached by %s; choose another name", n.Name, old.Via)
	}
	r := record{n, old.sessions, old.text}
	if sessions != nil || !known {
		r.sessions = vetted(sessions)
		r.text, _ = json.Marshal(r.sessions) // they were decoded from JSON
	}
	r.Running, r.Reason, r.Version, r.LastSeen = 0, clip(r.Reason), clip(r.Version), old.LastSeen
	for _, session := range r.sessions {
		if session.Status == api.Running {
			r.Running++
		}
	}
	if r.Node == old.Node && bytes.Equal(r.text, old.text) {
		return nil
	}
	if n.State == api.NodeOnline || old.State == api.NodeOnline {
		r.LastSeen = new(time.Now().UTC())
	}
	r.LastSeen = cmp.Or(n.LastSeen, r.LastSeen)
	node, _ := json.Marshal(r.Node) // it is plain data
	return s.commit(op, r.Node, func() { s.nodes[n.Name] = r }, "INSERT OR REPLACE INTO nodes VALUES (?, ?, ?)", n.Name, string(node), string(r.text))
}

// Forget removes a node, if it is one of that transport's.
func (s *Service) Forget(name, via string) error { return s.forget(nil, name, via) }

func (s *Service) forget(op *dispatch.Op, name, via string) error {
	release, _ := s.writing.Lock(context.Background(), name) // only a context's end fails it
	defer release()
	r, known := s.record(name)
	if !known || r.Via != via {
		return nil
	}
	defer s.hangUp(name)
	r.State = api.NodeRemoved
	return s.commit(op, r.Node, func() { delete(s.nodes, name) }, "DELETE FROM nodes WHERE name = ?", name)
}

// commit stores a change to n with its event, and then applies it under mu.
func (s *Service) commit(op *dispatch.Op, n api.Node, apply func(), statement string, args ...any) error {
	return s.db.Write(func(tx *store.Tx) error {
		if _, err := tx.Exec(statement, args...); err != nil {
			return err
		}
		tx.After(func() {
			s.mu.Lock()
			apply()
			s.mu.Unlock()
			s.Changed.Ring()
		})
		return cmp.Or(s.log.Append(tx, api.EventNodeChanged, time.Now(), "", api.NodeChange{Name: n.Name, State: n.State}), op.Finish(tx, n))
	})
}
