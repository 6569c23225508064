package natslink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/wire"
)

var errAway = errors.New("this machine cannot reach NATS")

// A Member is how a home takes part in a fleet.
type Member struct {
	ID         string `json:"id"` // tells it from another home that wants the same name
	URL        string `json:"url"`
	Node       string `json:"node"`
	Credential string `json:"credential"`
	Control    bool   `json:"control"`
	Replace    bool   `json:"-"` // take the name, whoever has it
}

// Hooks join a link to its daemon.
type Hooks struct {
	// Sessions returns this node's sessions, and Changed rings when they may differ.
	Sessions func() ([]api.Session, error)
	Changed  *bell.Bell
	// Report is told of another node, with the JSON of its sessions if those are new. Its State may be removed.
	Report func(n api.Node, sessions []byte) error
	// Deliver returns once packets of mail from a node are committed.
	Deliver func(node string, packets ...[]byte) error
	// Serve returns what answers a node's calls. It is not used without Control.
	Serve func(node string) wire.Handler
}

// A Link is a node's connection to its fleet. It outlives the servers' absences,
// but ends if another machine takes its name.
type Link struct {
	Member
	hooks Hooks
	jet   jet
	boot  string // tells it from another daemon of the same Member

	ctx    context.Context
	cancel context.CancelCauseFunc
	work   sync.WaitGroup
	moved  bell.Bell // the connection came or went

	// Only the announcer uses these.
	held      bool   // the name has been this link's
	revision  uint64 // of its presence
	directory string // the digest of what the bucket has
	synced    uint64 // the connection on which it last read who is there

	mu        sync.Mutex
	fault     error // of the last announcement
	pipes     map[string]map[uint64]*pipe
	followers map[string]chan sighting
	carried   map[string]uint64 // the number of the last packet for each node
}

// Open connects, and takes the member's name. ctx bounds only that.
func Open(ctx context.Context, m Member, hooks Hooks) (*Link, error) {
	l := &Link{
		Member: m, hooks: hooks, boot: rand.Text(),
		pipes: map[string]map[uint64]*pipe{}, followers: map[string]chan sighting{}, carried: map[string]uint64{},
	}
	conn, err := Connect(m.URL, m.Node, m.Credential,
		nats.ReconnectHandler(func(*nats.Conn) { l.moved.Ring() }), nats.DisconnectErrHandler(func(*nats.Conn, error) { l.moved.Ring() }))
	if err != nil {
		return nil, err
	}
	l.jet = jet{conn, m.Credential != ""}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	if err := l.begin(ctx); err != nil {
		l.stop()
		conn.Close()
		if errors.Is(err, nats.ErrNoResponders) {
			return nil, wire.Errorf(api.CodeOffline, "NATS at %s has no streams for node %s; restart its servers if the node is new, and run berth fleet setup DIR", m.URL, m.Node)
		} else if wire.CodeOf(err) != api.CodeNameTaken {
			return nil, wire.Errorf(api.CodeOffline, "JetStream at %s does not work (%v); it needs most of its servers", m.URL, err)
		}
		return nil, err
	}
	l.work.Go(l.announce)
	return l, nil
}

func (l *Link) begin(ctx context.Context) error {
	if l.Credential == "" {
		if err := l.jet.create(ctx, streams(1, l.Node)); err != nil {
			return err
		}
	}
	if _, _, err := l.last(ctx, l.Node, l.Node); err != nil { // is its stream there?
		return err
	}
	if err := l.present(ctx, l.presence()); err != nil {
		return err
	}
	_, seen := l.jet.Subscribe(seenPrefix+"*", func(m *nats.Msg) { l.sight(sender(m.Subject), sighting{live: true, data: m.Data}) })
	calls := wireSubject("*", l.Node)
	if l.jet.scoped {
		calls = callSubject("*", l.Node)
	}
	_, frames := l.jet.Subscribe(calls, l.takeFrame)
	arrivals := make(chan *nats.Msg, maxArrivals)
	_, mail := l.jet.ChanSubscribe(postSubject("*", l.Node, "*"), arrivals)
	l.work.Go(func() { l.receive(arrivals) })
	return cmp.Or(seen, frames, mail, l.beat(ctx, true))
}

// connection counts the connections up to the present one. It is 0 between two.
func (l *Link) connection() uint64 {
	if !l.jet.IsConnected() {
		return 0
	}
	return l.jet.Stats().Reconnects + 1
}

// Fault returns why the link does not work now, or nil.
func (l *Link) Fault() error {
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	} else if !l.jet.IsConnected() && errors.Is(l.jet.LastError(), nats.ErrAuthorization) {
		return errors.New("NATS no longer accepts its credential")
	} else if !l.jet.IsConnected() {
		return errAway
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fault
}

// Traffic returns what the link has sent and received.
func (l *Link) Traffic() nats.Statistics { return l.jet.Stats() }

func (l *Link) stop() {
	l.mu.Lock()
	l.cancel(errAway)
	l.mu.Unlock()
	l.work.Wait()
}

// Close shows the node as offline, if that can be done at once.
func (l *Link) Close() {
	defer l.jet.Close()
	l.stop()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/2)
	defer cancel()
	p := l.presence()
	p.Stopped = true
	_ = l.present(ctx, p) // or the others find it silent
}

// Leave is Close, but frees the name. Its error says why it could not.
func (l *Link) Leave(ctx context.Context) error {
	defer l.jet.Close()
	if l.stop(); !l.jet.IsConnected() {
		return context.Cause(l.ctx)
	}
	if err := l.present(ctx, l.presence()); err != nil { // the directory may be another's by now
		return err
	}
	_, err := l.jet.put(ctx, key(directoryBucket, l.Node), deletion(), nil)
	_, failed := l.jet.put(ctx, streamAPI("PURGE", mailStream(l.Node)), nil, nil)
	return cmp.Or(err, failed, l.present(ctx, nil))
}
