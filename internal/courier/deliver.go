package courier

import (
	"crypto/rand"
	"encoding/json"
	"log/slog"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	// maxBacklog is how many items a node may leave unacknowledged before its own are no longer taken.
	maxBacklog = 1_000_000
	maxEpoch   = 32
)

// Deliver takes packets that came from a node by a transport, and returns once
// they are committed, all in one write. It drops what is malformed, repeated,
// out of turn or from no such node, so it fails only if it cannot write.
func (s *Service) Deliver(via, node string, packets ...[]byte) error {
	if n, err := s.Nodes.Node(node); err != nil || n.Via != via {
		return nil //nolint:nilerr // a node that is not known yet sends them again
	}
	switch l := s.link(node); {
	case l == nil:
		return wire.Errorf(api.CodeUnavailable, "the daemon is starting")
	case l.guest == "":
		return s.take(l, packets...)
	}
	return nil
}

func (s *Service) take(l *link, packets ...[]byte) error {
	l.taking.Lock()
	defer l.taking.Unlock()
	select {
	case <-l.gone:
		return nil
	default:
	}
	l.mu.Lock()
	e, before, full := l.ends, l.ends, l.backlog >= maxBacklog
	l.mu.Unlock()

	var told news
	var again bool
	a := Arrival{Node: l.node}
	for _, text := range packets {
		var p packet
		if len(text) > MaxPacket || json.Unmarshal(text, &p) != nil || p.Epoch == "" || len(p.Epoch) > maxEpoch || len(p.Items) > maxItems {
			slog.Warn("a node sent a malformed packet of mail", "node", l.node)
			continue
		}
		if e.behind(p, s.posted.Load()) {
			slog.Warn("this home is older than a node remembers it, as after a restore; their link for mail starts afresh", "node", l.node)
			a.Parted, a.Items, e = true, nil, ends{epoch: rand.Text()}
		}
		if p.To != e.epoch || p.Epoch != e.peer && p.ToTurn != e.turn {
			told.stranger = &packet{Epoch: p.Epoch, Turn: p.Turn}
			continue
		}
		if p.Epoch != e.peer {
			a.Parted, a.Items = a.Parted || e.peer != "", nil
			e = ends{epoch: e.epoch, turn: e.turn + 1, peer: p.Epoch}
			told.rewind, told.progress, told.owed = true, true, true
		}
		e.peerTurn, e.acked, again = max(e.peerTurn, p.Turn), max(e.acked, p.Ack), again || p.Again
		if len(p.Items) == 0 || full {
			continue
		}
		if told.owed = true; p.After > e.received {
			told.gap = true
			continue
		}
		for _, it := range p.Items {
			if it.Seq > e.received {
				e.received, a.Items = it.Seq, append(a.Items, it.Body)
			}
		}
	}

	var removed int64
	a.Commit = func(tx *store.Tx) error {
		if e.acked != before.acked || a.Parted {
			result, err := tx.Exec("DELETE FROM outbox WHERE node = ? AND seq <= ?", l.node, e.acked)
			if err != nil {
				return err
			}
			removed, _ = result.RowsAffected() // SQLite always knows
		}
		if e == before {
			return nil
		}
		return l.save(tx, e)
	}
	var err error
	if a.Parted || len(a.Items) > 0 {
		err = s.Receive(a)
	} else if e != before {
		err = s.db.Write(a.Commit)
	}
	if err != nil {
		return err
	}

	// One rewind answers all the complaints about one gap.
	l.resent = l.resent && removed == 0 && e.peerTurn == before.peerTurn
	if again && !l.resent {
		told.rewind, l.resent = true, true
	}
	l.tell(func() {
		l.ends, l.backlog = e, l.backlog-removed
		l.heard, l.progress, l.rewind = true, l.progress || told.progress || removed > 0, l.rewind || told.rewind
		l.owed, l.gap = l.owed || told.owed, l.gap || told.gap
		if told.stranger != nil {
			l.stranger = told.stranger
		}
	})
	return nil
}
