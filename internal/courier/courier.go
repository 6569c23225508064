package courier

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// MaxPacket is the most bytes that a carrier is given at once.
const MaxPacket = 512 << 10

// A Carrier takes packets to the nodes of one transport, and gives those that
// come from them to [Service.Deliver]. It may lose, repeat, delay and reorder
// them. What it must get right is which node a packet is from.
type Carrier interface {
	// Carry sends a packet, which is JSON. It is called for a node that is offline
	// too, and for each node one call at a time. After an error it is called again later.
	Carry(ctx context.Context, node string, packet []byte) error
}

// An Arrival is news of one node.
type Arrival struct {
	Node string
	// Parted says that nothing more will be heard of the items that have left
	// the outbox: the node was removed, or one end has lost its memory.
	Parted bool
	// Items are new, in order, and not to be trusted.
	Items []json.RawMessage
	// Commit must be the first step of the write that acts on the arrival.
	Commit func(*store.Tx) error
}

// Schema is the outbox, what is known of each link, and this home's id.
var Schema = store.Schema{Name: "courier", Steps: []string{`
	CREATE TABLE outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, item BLOB NOT NULL);
	CREATE INDEX outbox_by_node ON outbox (node);
	CREATE TABLE links (
		node      TEXT PRIMARY KEY,
		guest     TEXT NOT NULL,
		epoch     TEXT NOT NULL,
		turn      INTEGER NOT NULL,
		peer      TEXT NOT NULL,
		peer_turn INTEGER NOT NULL,
		received  INTEGER NOT NULL
	);
	CREATE TABLE home_id AS SELECT lower(hex(randomblob(12))) AS id;
`, `
	ALTER TABLE links ADD COLUMN acked INTEGER NOT NULL DEFAULT 0;
`}}

// A Service keeps the links of one home. Start it after the nodes and the
// receiver, and before any carrier delivers.
type Service struct {
	// Nodes are the machines that it reaches, apart from guests.
	Nodes *fleet.Service
	// Receive acts on an arrival in one write. Set it before Start.
	Receive func(Arrival) error
	// Patience is how long it first waits for an acknowledgement. Each further wait is twice that, up to 32 times.
	Patience time.Duration

	db        *store.DB
	carriers  map[string]Carrier
	home      string
	admitting sync.Mutex   // held while a guest is given a name
	posted    atomic.Int64 // the highest number that an item has had

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu    sync.Mutex
	links map[string]*link // nil until Start
}

// New returns the service, with the carrier for ssh.
func New(db *store.DB, nodes *fleet.Service) *Service {
	s := &Service{Nodes: nodes, Patience: time.Second, db: db}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.carriers = map[string]Carrier{api.ViaSSH: toHosts{s}, viaGuest: toGuests{s}}
	return s
}

// Register says what carries packets to the nodes of one transport. Call it before Start.
func (s *Service) Register(via string, c Carrier) { s.carriers[via] = c }

// Start takes up the links where the last daemon left them.
func (s *Service) Start() error {
	var links []*link
	// As a write, so that each Post is either counted here or finds the links.
	load := func(tx *store.Tx) (err error) {
		if s.home, _, err = store.One(tx, store.Value[string], "SELECT id FROM home_id"); err != nil {
			return err
		}
		posted, _, err := store.One(tx, store.Value[int64], "SELECT seq FROM sqlite_sequence WHERE name = 'outbox'")
		if s.posted.Store(posted); err != nil {
			return err
		}
		links, err = store.All(tx, func(scan store.Scan) (*link, error) {
			l := new(link)
			return l, scan(&l.node, &l.guest, &l.epoch, &l.turn, &l.peer, &l.peerTurn, &l.received, &l.acked, &l.backlog)
		}, `SELECT *, (SELECT count(*) FROM outbox WHERE node = links.node) FROM links UNION ALL
			SELECT node, '', '', 0, '', 0, 0, 0, count(*) FROM outbox WHERE node NOT IN (SELECT node FROM links) GROUP BY node`)
		tx.After(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.links = map[string]*link{}
			for _, l := range links {
				s.open(l)
			}
		})
		return err
	}
	err := s.db.Write(load)
	// It takes no space, but fails with any write that shares its commit. The daemon is what can free a full disk.
	for try := 0; try < 100 && wire.CodeOf(err) == api.CodeStorageFull; try++ {
		err = s.db.Write(load)
	}
	if err == nil {
		s.work.Go(s.visitHosts)
	}
	return err
}

// Close stops sending. What is in the outbox stays there.
func (s *Service) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.work.Wait()
}

// open puts a link to work. The caller holds mu.
func (s *Service) open(l *link) {
	l.epoch = cmp.Or(l.epoch, rand.Text())
	l.wake, l.handover, l.gone = make(chan struct{}, 1), make(chan []byte), make(chan struct{})
	if s.links[l.node] = l; s.ctx.Err() == nil {
		s.work.Go(func() { s.keep(l) })
	}
}

// link returns the link to a node, which may be new; or before Start, nil.
func (s *Service) link(node string) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links != nil && s.links[node] == nil {
		s.open(&link{node: node})
	}
	return s.links[node]
}

// Post puts an item in a node's outbox as part of tx, and returns its number.
// Numbers keep up with the clock, so a home that is restored from a backup does not use one again.
func (s *Service) Post(tx *store.Tx, node string, item any) (seq int64, err error) {
	text, err := json.Marshal(item)
	if err != nil {
		return 0, err
	}
	result, err := tx.Exec("INSERT INTO outbox VALUES (max(?, coalesce((SELECT seq + 1 FROM sqlite_sequence WHERE name = 'outbox'), 1)), ?, ?)",
		time.Now().UnixMicro(), node, text)
	if err != nil {
		return 0, err
	}
	seq, _ = result.LastInsertId() // SQLite always knows
	s.posted.Store(seq)
	tx.After(func() {
		if l := s.link(node); l != nil {
			l.tell(func() { l.backlog++ })
		}
	})
	return seq, nil
}

// Waiting reports whether the item with a number is still in the outbox.
func Waiting(q store.Querier, seq int64) (bool, error) {
	_, found, err := store.One(q, store.Value[int], "SELECT 1 FROM outbox WHERE seq = ?", seq)
	return found, err
}
