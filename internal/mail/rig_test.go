package mail_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/internal/mail"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// tester is what testing.TB and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// A rig is the service on a real database. Its sessions are only names, which are also their ids.
type rig struct {
	*mail.Service
	t     tester
	file  string
	db    *store.DB
	log   *events.Log
	table *dispatch.Table

	nodes   *fleet.Service
	courier *courier.Service
	carrier courier.Carrier

	mu       sync.Mutex
	sessions map[string]api.Session
	evidence []string // what Recheck finds
}

func newRig(t tester, sessions ...string) *rig {
	r := &rig{t: t, sessions: map[string]api.Session{}}
	dir, err := os.MkdirTemp("", "berth-mail")
	r.check(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	r.open(filepath.Join(dir, "db"))
	for _, name := range sessions {
		r.sessions[name] = api.Session{ID: name, Name: name, Status: api.Running}
	}
	r.start()
	t.Cleanup(func() { r.Close(); r.db.Close() })
	return r
}

func (r *rig) open(file string) {
	db, err := store.Open(file, events.Schema, dispatch.Schema, mail.Schema, fleet.Schema, courier.Schema)
	r.check(err)
	r.file, r.db, r.log = file, db, events.New(db)
}

func (r *rig) start() {
	r.table, r.Service = dispatch.New(r.db), mail.New(r.db, r.log, r, nil) // e2e tests what needs projects
	r.Bind(r.table)
	r.SetAgents(r)
	r.nodes = fleet.New(r.db, r.log)
	r.courier = courier.New(r.db, r.nodes)
	r.courier.Patience = 5 * time.Millisecond
	r.courier.Register(api.ViaNATS, r.carrier)
	r.SetCourier(r.courier)
	r.check(cmp.Or(r.nodes.Start(), r.Start(), r.courier.Start()))
}

func (r *rig) Close() {
	r.courier.Close()
	r.Service.Close()
	r.nodes.Close()
}

// restart leaves the service with only what is on disk.
func (r *rig) restart() { r.Close(); r.start() }

func (r *rig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) Show(_ context.Context, p api.Target) (api.Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s, ok := r.sessions[p.Session]; ok {
		return s, nil
	}
	return api.Session{}, wire.Errorf(api.CodeNotFound, "no such session")
}

func (r *rig) Settled(ctx context.Context, id string) (api.Session, error) {
	return r.Show(ctx, api.Target{Session: id})
}
func (r *rig) List(context.Context, api.ListParams) ([]api.Session, error) { return nil, nil }
func (r *rig) Like(context.Context, string) (api.RunParams, error)         { return api.RunParams{}, nil }

func (r *rig) Anew(_ string, argv []string) []string { return argv }

func (r *rig) Recheck(_ context.Context, session string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Received(session, r.evidence)
}

func (r *rig) plant(ids ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.evidence = ids
}

// become changes a session's status, with its event.
func (r *rig) become(name string, status api.Status) {
	s := api.Session{ID: name, Name: name, Status: status, StartedAt: time.Now()}
	r.mu.Lock()
	r.sessions[name] = s
	r.mu.Unlock()
	kind := map[api.Status]string{api.Running: api.EventSessionStarted, api.Exited: api.EventSessionEnded, api.Lost: api.EventSessionLost}[status]
	r.check(r.db.Write(func(tx *store.Tx) error { return r.log.Append(tx, kind, time.Now(), name, s) }))
}

// A conn is a caller, and its connection if it needs one.
type conn struct {
	*rig
	caller string
	peer   *wire.Peer
}

func (r *rig) as(caller string) conn { return conn{rig: r, caller: caller} }

func (r *rig) connect(caller string) conn {
	near, far := net.Pipe()
	peer := wire.NewPeer(near, nil)
	r.t.Cleanup(func() { far.Close(); peer.Close(); peer.Wait() })
	return conn{r, caller, peer}
}

func try[P, R any](c conn, method api.Method[P, R], params P) (result R, err error) {
	text, _ := json.Marshal(params)
	answer, err := c.table.Serve(context.Background(), dispatch.Caller{ID: c.caller, May: dispatch.Owner.May},
		&wire.Request{Method: method.Name, Params: text, Peer: c.peer})
	if err == nil {
		text, _ = json.Marshal(answer)
		err = json.Unmarshal(text, &result)
	}
	return result, err
}

func call[P, R any](c conn, method api.Method[P, R], params P) R {
	c.t.Helper()
	result, err := try(c, method, params)
	c.check(err)
	return result
}

func (c conn) send(kind api.MessageKind, to, text string) string {
	c.t.Helper()
	return call(c, api.MailSend, api.SendParams{Targets: []string{to}, Kind: kind, Content: api.Content{Text: text}}).Results[0].ID
}

// read returns the ids of the caller's unread mail, without acknowledging it.
func (c conn) read() (ids []string) {
	for _, l := range call(c, api.MailInbox, api.InboxParams{}).Messages {
		ids = append(ids, l.ID)
	}
	return ids
}

func (c conn) ack(ids ...string) { call(c, api.MailAck, api.MailAckParams{IDs: ids}) }

func (r *rig) take(session, key string) (ids []string) {
	batch, err := r.Take(session, key, 0)
	r.check(err)
	for _, input := range batch {
		ids = append(ids, input.ID)
	}
	return ids
}

func (r *rig) message(id string) api.Letter {
	return call(r.as(api.Owner), api.MailShow, api.MessageRef{MessageID: id})
}
