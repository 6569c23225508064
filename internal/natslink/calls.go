package natslink

// Wire connections between nodes, each over a pipe.

import (
	"context"
	"math/rand/v2"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// maxPipes bounds the connections with one node.
const maxPipes = 16

// sender returns the node that published on berth.KIND.SENDER…, which its credential alone may.
func sender(subject string) string { return strings.Split(subject, ".")[2] }

func (l *Link) sendFrame(node string, id uint64, f frame) {
	f.pipe = id
	_ = l.jet.Publish(wireSubject(l.Node, node), f.encode()) // a loss is noticed at the other end
}

// takeFrame hands a frame to its pipe, which it may open.
func (l *Link) takeFrame(m *nats.Msg) {
	node := sender(m.Subject)
	f, ok := decodeFrame(m.Data)
	if !ok || node == l.Node {
		return
	} else if f.kind == frameCollected {
		l.discard(node, f.offset)
		return
	}
	l.mu.Lock()
	p := l.pipes[node][f.pipe]
	if p == nil && f.kind == frameOpen && l.Control && len(l.pipes[node]) < maxPipes {
		p, _ = l.open(node, f.pipe, frameData, l.hooks.Serve(node))
	}
	l.mu.Unlock()
	switch {
	case p != nil:
		p.take(f)
	case f.kind == frameOpen && !l.Control:
		l.sendFrame(node, f.pipe, frame{kind: frameRefused})
	case f.kind == frameOpen || f.kind == frameData || f.kind == frameAgain:
		l.sendFrame(node, f.pipe, frame{kind: frameGone})
	}
}

// open starts a connection, unless the link is closed. The caller holds mu.
func (l *Link) open(node string, id uint64, kind byte, serve wire.Handler) (*pipe, *wire.Peer) {
	if l.ctx.Err() != nil {
		return nil, nil
	}
	p := newPipe(node, kind, func(f frame) { l.sendFrame(node, id, f) })
	if l.pipes[node] == nil {
		l.pipes[node] = map[uint64]*pipe{}
	}
	l.pipes[node][id] = p
	peer := wire.NewPeer(p, &wire.Options{Hello: wire.Hello{Name: "berth", Version: version.String()}, Handler: serve})
	l.work.Go(func() {
		select {
		case <-peer.Done():
		case <-l.ctx.Done():
		}
		peer.Close()
		peer.Wait()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.pipes[node], id)
	})
	return p, peer
}

// Dial returns a new connection to a node's daemon, which is served nothing in return.
func (l *Link) Dial(ctx context.Context, node string) (*wire.Peer, error) {
	l.mu.Lock()
	var p *pipe
	var peer *wire.Peer
	if l.jet.IsConnected() {
		p, peer = l.open(node, rand.Uint64(), frameOpen, nil)
	}
	l.mu.Unlock()
	if p == nil {
		return nil, wire.Errorf(api.CodeOffline, "node %s is offline: %v", node, errAway)
	}
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := peer.Handshake(soon); err == nil {
		return peer, nil
	}
	defer peer.Close()
	if err := p.failure(); wire.CodeOf(err) == api.CodeForbidden {
		return nil, err
	}
	return nil, wire.Errorf(api.CodeOffline, "node %s does not answer; berth fleet ls shows when it was last seen", node)
}
