package mail_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/store"
)

// A world is nodes, each with one session called "s", and a carrier between them that misbehaves as it is told.
type world struct {
	t     *testing.T
	names []string

	up    sync.RWMutex // held to replace a node's services
	nodes map[string]*rig

	mu      sync.Mutex
	dice    *rand.Rand
	faults  float64 // the chance of each: an error, a loss, a delay, a repeat of any earlier packet
	cut     map[string]bool
	carried []parcel
}

type parcel struct {
	from, to string
	packet   []byte
}

func newWorld(t *testing.T, seed uint64, names ...string) *world {
	w := &world{t: t, names: names, nodes: map[string]*rig{}, dice: rand.New(rand.NewPCG(seed, 1)), cut: map[string]bool{}}
	for _, name := range names {
		w.build(name)
	}
	w.introduce()
	return w
}

// build gives a node a new home.
func (w *world) build(name string) {
	r := newRig(w.t)
	r.Close()
	s := api.Session{ID: uuid.NewString(), Name: "s", Status: api.Running}
	r.sessions[s.ID], r.sessions[s.Name], r.carrier = s, s, carrier{w, name}
	w.up.Lock()
	defer w.up.Unlock()
	if old := w.nodes[name]; old != nil {
		old.Close()
	}
	w.nodes[name] = r
	r.start()
	w.t.Cleanup(func() {
		w.up.Lock()
		defer w.up.Unlock()
		delete(w.nodes, name)
	})
}

func (w *world) restart(name string) {
	w.up.Lock()
	w.nodes[name].restart()
	w.up.Unlock()
	w.introduce()
}

// introduce tells each node of the others.
func (w *world) introduce() {
	for name, r := range w.nodes {
		for other, o := range w.nodes {
			n := api.Node{Name: other, Via: api.ViaNATS, State: api.NodeOnline}
			if w.cut[name] || w.cut[other] {
				n.State = api.NodeOffline
			}
			if other != name {
				r.check(r.nodes.Update(n, []api.Session{o.sessions["s"]}))
			}
		}
	}
}

func (w *world) setCut(name string, cut bool) {
	w.mu.Lock()
	w.cut[name] = cut
	w.mu.Unlock()
	w.introduce()
}

func (w *world) setFaults(chance float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = chance
}

// on returns a node's session.
func (w *world) on(name string) conn { return w.nodes[name].as(w.nodes[name].sessions["s"].ID) }

type carrier struct {
	*world
	from string
}

func (c carrier) Carry(_ context.Context, to string, packet []byte) error {
	if len(packet) > courier.MaxPacket {
		c.t.Errorf("a packet has %d bytes", len(packet))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fault := func() bool { return c.dice.Float64() < c.faults }
	p := parcel{c.from, to, packet}
	if c.cut[c.from] || c.cut[to] {
		return errors.New("it is cut off")
	}
	c.carried = append(c.carried, p)
	if fault() {
		old := c.carried[c.dice.IntN(len(c.carried))]
		go c.deliver(old)
	}
	var delay time.Duration
	if fault() {
		delay = time.Duration(c.dice.IntN(20)) * time.Millisecond
	}
	if !fault() {
		time.AfterFunc(delay, func() { c.deliver(p) })
	}
	if fault() {
		return errors.New("it may have been sent")
	}
	return nil
}

func (w *world) deliver(p parcel) {
	w.up.RLock()
	defer w.up.RUnlock()
	if r := w.nodes[p.to]; r != nil {
		if err := r.courier.Deliver(api.ViaNATS, p.from, p.packet); err != nil {
			w.t.Error(err)
		}
	}
}

// replay delivers every packet that there has been, newest first and then oldest first.
func (w *world) replay() {
	w.mu.Lock()
	all := slices.Clone(w.carried)
	w.mu.Unlock()
	for range 2 {
		slices.Reverse(all)
		for _, p := range all {
			w.deliver(p)
		}
	}
}

// settle waits until all that the nodes have to say has been acknowledged.
func (w *world) settle() {
	w.t.Helper()
	last := int64(-1)
	berthtest.Eventually(w.t, "the outboxes to be empty", func() bool {
		var waiting, posted int64
		for _, r := range w.nodes {
			n, _, err := store.One(r.db, store.Value[int64], "SELECT count(*) FROM outbox")
			r.check(err)
			all, _, err := store.One(r.db, store.Value[int64], "SELECT coalesce(sum(seq), 0) FROM sqlite_sequence WHERE name = 'outbox'")
			r.check(err)
			waiting, posted = waiting+n, posted+all
		}
		still := waiting == 0 && posted == last // or a note may have been passed on between two looks
		last = posted
		return still
	})
}

// receive reads and acknowledges all of the caller's mail.
func (c conn) receive() []api.Letter {
	letters := call(c, api.MailInbox, api.InboxParams{Limit: api.MaxMailPage}).Messages
	for _, l := range letters {
		c.ack(l.ID)
	}
	return letters
}

func (c conn) answer(id, text string) string {
	return call(c, api.MailReply, api.ReplyParams{MessageID: id, Content: api.Content{Text: text}}).Results[0].ID
}

func (c conn) act(action, id string) (api.Controlled, error) {
	return try(c, api.MailControl, api.ControlParams{Action: action, ID: id})
}
