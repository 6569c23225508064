package natslink

// The carrier of mail. A packet is stored in its sender's stream, under the next
// number for its receiver. The stream repeats it to a receiver that is listening;
// one that was away fetches it by subject, which unlike a consumer shows it only
// its own. Order, and making good a loss, are the courier's work.

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	maxMailBytes = 16 << 20 // in a node's stream; the oldest gives way, and is sent again from the outbox
	maxArrivals  = 256      // packets that wait for a commit; more are dropped
	tidyAfter    = time.Second
)

// last returns the newest packet from one node to another, and its number. With none, that is 0.
func (l *Link) last(ctx context.Context, from, to string) (stored, uint64, error) {
	s, err := l.jet.get(ctx, mailStream(from), mailSubject(from, to, "*"))
	n, _ := strconv.ParseUint(s.subject[strings.LastIndexByte(s.subject, '.')+1:], 10, 64)
	return s, n, err
}

// Carry returns once a packet for a node is in this node's stream. Calls for one node take turns.
func (l *Link) Carry(ctx context.Context, node string, packet []byte) (err error) {
	if !l.jet.IsConnected() {
		return errAway
	}
	l.mu.Lock()
	n := l.carried[node]
	l.mu.Unlock()
	if n == 0 {
		if _, n, err = l.last(ctx, l.Node, node); err != nil {
			return err
		}
	}
	if _, err := l.jet.put(ctx, mailSubject(l.Node, node, strconv.FormatUint(n+1, 10)), nil, packet); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.carried[node] = n + 1
	return nil
}

// receive delivers packets as they are stored, all that have gathered at once.
func (l *Link) receive(arrivals chan *nats.Msg) {
	committed := map[string]uint64{}
	for tidy := (<-chan time.Time)(nil); ; {
		select {
		case m := <-arrivals:
			packets, revisions := map[string][][]byte{}, map[string]uint64{}
			for left := len(arrivals); ; left-- {
				node := sender(m.Subject)
				if packets[node], revisions[node] = append(packets[node], m.Data), revision(m); left == 0 {
					break
				}
				m = <-arrivals
			}
			for node := range packets {
				if err := l.hooks.Deliver(node, packets[node]...); err != nil {
					slog.Warn("cannot store mail from a node", "node", node, "error", err)
				} else if committed[node] = revisions[node]; tidy == nil {
					tidy = time.After(tidyAfter)
				}
			}
		case <-tidy:
			for node, revision := range committed {
				l.sendFrame(node, 0, frame{kind: frameCollected, offset: revision})
			}
			clear(committed)
			tidy = nil
		case <-l.ctx.Done():
			return
		}
	}
}

// collect delivers what a node's stream holds for this one.
func (l *Link) collect(node string) error {
	newest, n, err := l.last(l.ctx, node, l.Node)
	var packets [][]byte
	for s := newest; err == nil && s.revision != 0; {
		packets, n = append(packets, s.data), n-1
		s, err = l.jet.get(l.ctx, mailStream(node), mailSubject(node, l.Node, strconv.FormatUint(n, 10)))
	}
	if err != nil || len(packets) == 0 {
		return err
	}
	slices.Reverse(packets)
	if err = l.hooks.Deliver(node, packets...); err == nil {
		l.sendFrame(node, 0, frame{kind: frameCollected, offset: newest.revision})
	}
	return err
}

// discard removes from this node's stream what another has committed. If that fails, the next time does it.
func (l *Link) discard(node string, upTo uint64) {
	order := map[string]any{"filter": mailSubject(l.Node, node, "*"), "seq": upTo + 1}
	_ = l.jet.PublishRequest(l.jet.local(streamAPI("PURGE", mailStream(l.Node))), l.jet.NewInbox(), encode(order))
}
