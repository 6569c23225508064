package courier

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	maxItems  = 512 // in a packet
	carryWait = 30 * time.Second
	slowest   = 32 // times Patience
)

// A packet is all that two nodes say to each other.
//
// Each end of a link has a random epoch, which a wipe, a restore or a removal ends. An end
// takes items only from the one epoch that it has adopted, and only those meant
// for its own. Its turn counts its adoptions. It adopts an epoch that quotes its
// present turn, which one that ended before the last adoption cannot.
type packet struct {
	Epoch  string `json:"epoch"`
	Turn   int64  `json:"turn"`
	To     string `json:"to,omitempty"`
	ToTurn int64  `json:"toTurn,omitempty"`
	// Ack is the last item that the sender has committed. Again says that it has had to drop later ones.
	Ack   int64 `json:"ack,omitempty"`
	Again bool  `json:"again,omitempty"`
	// Acked is the last item that the receiver has acknowledged to the sender.
	Acked int64 `json:"acked,omitempty"`
	// After is the item that comes before Items, or 0 if they are the first in the outbox.
	After int64  `json:"after,omitempty"`
	Items []item `json:"items,omitempty"`
}

type item struct {
	Seq  int64           `json:"seq"`
	Body json.RawMessage `json:"body"`
}

// ends is what a link has on disk. Until the first adoption, nothing depends on that.
type ends struct {
	epoch, peer     string
	turn, peerTurn  int64
	received, acked int64
}

// behind reports whether a packet recalls more of this end than it does itself, as after a restore from a backup.
func (e ends) behind(p packet, posted int64) bool {
	return p.To == e.epoch && (p.ToTurn > e.turn || p.Epoch == e.peer && (p.Acked > e.received || p.Ack > posted))
}

// A link is this end of the traffic with one node. Deliver leaves news in it for keep.
type link struct {
	node, guest string // guest is the id of one
	wake        chan struct{}
	handover    chan []byte   // to a guest
	gone        chan struct{} // closed once it has been dropped

	taking sync.Mutex // held from reading ends to changing them
	resent bool       // since acked last rose

	mu sync.Mutex
	ends
	backlog int64 // items in the outbox
	news
}

type news struct {
	heard    bool    // the node is there
	progress bool    // it has acknowledged more
	rewind   bool    // it needs the outbox from the start
	owed     bool    // it needs an acknowledgement
	gap      bool    // which asks for a rewind
	stranger *packet // came from an epoch, or for one, that is not the link's
}

func (l *link) tell(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *link) save(tx *store.Tx, e ends) error {
	_, err := tx.Exec("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?)", l.node, l.guest, e.epoch, e.turn, e.peer, e.peerTurn, e.received, e.acked)
	return err
}

// far returns a link's node, unless that has been removed. A guest gives way to a node of its name.
func (s *Service) far(l *link) (api.Node, bool) {
	n, err := s.Nodes.Node(l.node)
	if l.guest != "" {
		return api.Node{Name: l.node, Via: viaGuest, State: api.NodeOnline}, err != nil
	}
	return n, err == nil
}

// keep does all of a link's sending, for as long as there is its node. It sends
// each item at once, for a carrier that stores it, and repeats only for a node that is online.
func (s *Service) keep(l *link) {
	var (
		sent                     int64 // the last item carried since the rewind
		greeted, stalled, online bool
		retry                    <-chan time.Time
		wait                     = s.Patience
	)
	for {
		changed := s.Nodes.Changed.Next()
		n, known := s.far(l)
		l.mu.Lock()
		e, backlog, told := l.ends, l.backlog, l.news
		l.news = news{}
		l.mu.Unlock()
		back := !online && n.State == api.NodeOnline
		if online = n.State == api.NodeOnline; back || told.progress {
			wait, retry = s.Patience, nil
		}
		if told.rewind {
			sent = 0
		}

		if stalled = stalled && known && !back && !told.heard; !stalled {
			var err error
			p := packet{Epoch: e.epoch, Turn: e.turn, To: e.peer, ToTurn: e.peerTurn, Ack: e.received, Again: told.gap, Acked: e.acked, After: sent}
			if !known {
				if err = s.drop(l); err == nil {
					return
				}
			} else if from := told.stranger; from != nil {
				err = s.carry(n, packet{Epoch: e.epoch, Turn: e.turn, To: from.Epoch, ToTurn: from.Turn, Again: true})
			}
			if err == nil && backlog > 0 && e.peer != "" {
				p.Items, err = s.items(l.node, sent)
			}
			if err == nil && (len(p.Items) > 0 || told.owed || backlog > 0 && e.peer == "" && !greeted) {
				err = s.carry(n, p)
				greeted = err == nil
			}
			if stalled = err != nil; stalled && online && l.guest == "" && s.ctx.Err() == nil { // a guest comes when it likes
				slog.Warn("cannot send mail to a node", "node", l.node, "error", err)
			} else if !stalled && len(p.Items) > 0 {
				sent = p.Items[len(p.Items)-1].Seq
				l.tell(func() {}) // there may be more
			}
		}

		if retry == nil && (stalled || online && backlog > 0) {
			retry = time.After(wait)
		}
		select {
		case <-retry:
			if !stalled {
				sent, greeted = 0, false
			}
			wait, retry, stalled = min(2*wait, slowest*s.Patience), nil, false
		case <-l.wake:
		case <-changed:
		case <-s.ctx.Done():
			return
		}
	}
}

// items returns a packet's worth of a node's outbox.
func (s *Service) items(node string, after int64) (found []item, err error) {
	const framing = 64 // around an item; a packet's own is at most four times that
	rows, err := s.db.Query("SELECT seq, item FROM outbox WHERE node = ? AND seq > ? ORDER BY seq", node, after)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for size := 4 * framing; len(found) < maxItems && rows.Next(); {
		var it item
		if err := rows.Scan(&it.Seq, (*[]byte)(&it.Body)); err != nil {
			return nil, err
		}
		if size += len(it.Body) + framing; size > MaxPacket && len(found) > 0 {
			break
		}
		found = append(found, it)
	}
	return found, rows.Err()
}

func (s *Service) carry(n api.Node, p packet) error {
	carrier := s.carriers[n.Via]
	if carrier == nil {
		return wire.Errorf(api.CodeOffline, "nothing carries mail by %s", n.Via)
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, carryWait)
	defer cancel()
	return carrier.Carry(ctx, n.Name, text)
}

// drop ends the link to a node that has been removed.
func (s *Service) drop(l *link) error {
	l.taking.Lock()
	defer l.taking.Unlock()
	err := s.Receive(Arrival{Node: l.node, Parted: true, Commit: func(tx *store.Tx) error {
		tx.After(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.links, l.node)
		})
		_, err := tx.Exec("DELETE FROM outbox WHERE node = ?", l.node)
		if err == nil {
			_, err = tx.Exec("DELETE FROM links WHERE node = ?", l.node)
		}
		return err
	}})
	if err == nil {
		close(l.gone)
	}
	return err
}
