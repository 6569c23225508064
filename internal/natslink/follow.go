package natslink

// What a node learns of the others: one goroutine follows each.

import (
	"context"
	"encoding/json"
	"time"

	"github.com/berth/berth/api"
)

// A sighting is a node's presence as it was written, or else the order to look it up.
type sighting struct {
	live bool
	data []byte
	skew time.Duration // of the server's clock, for a look-up
}

// survey has each node's presence looked up, since beats were missed.
func (l *Link) survey(ctx context.Context) error {
	own, err := l.jet.getKey(ctx, presenceBucket, l.Node) // just written
	if err != nil {
		return err
	}
	var skew time.Duration
	if own.revision == l.revision {
		skew = time.Until(own.at)
	}
	nodes, err := l.jet.nodes(ctx)
	for _, node := range nodes {
		l.sight(node, sighting{skew: skew})
	}
	return err
}

// sight tells a node's follower, in place of anything that it has yet to take.
func (l *Link) sight(node string, s sighting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	news := l.followers[node]
	if news == nil {
		if node == l.Node || api.CheckFleetName(node) != nil || len(l.followers) >= api.MaxFleetNodes || l.ctx.Err() != nil {
			return
		}
		news = make(chan sighting, 1)
		l.followers[node] = news
		f := &follower{link: l, node: node}
		l.work.Go(func() { f.run(news) })
	}
	select {
	case <-news:
	default:
	}
	news <- s
}

type follower struct {
	link *Link
	node string

	presence  *presence // nil if it has left
	seen      time.Time
	directory string // the digest of the one that was reported
	collected uint64 // the connection on which its stream was last read
}

func (f *follower) run(news <-chan sighting) {
	l := f.link
	s := <-news
	pending, backoff := true, retryAfter/8
	for timer := time.NewTimer(0); ; {
		moved := l.moved.Next()
		pending = pending && !f.take(s)
		if timer.Stop(); pending || !f.report() || !f.collect() {
			timer.Reset(backoff)
			backoff = min(2*backoff, l.period())
		} else if backoff = retryAfter / 8; f.life() > 0 {
			timer.Reset(f.life())
		}
		select {
		case s = <-news:
			pending = true
		case <-timer.C:
		case <-moved:
		case <-l.ctx.Done():
			if f.presence != nil {
				f.report()
			}
			return
		}
	}
}

// take notes a sighting, and reports whether it could.
func (f *follower) take(s sighting) bool {
	seen := time.Now()
	if !s.live {
		last, err := f.link.jet.getKey(f.link.ctx, presenceBucket, f.node)
		if err != nil || last.revision == 0 { // a replica that is behind; leaving stores a deletion
			return false
		}
		s.data, seen = last.data, seen.Add(min(time.Until(last.at)-s.skew, 0))
	}
	if f.presence, f.seen = new(presence), seen; json.Unmarshal(s.data, f.presence) != nil {
		f.presence, f.directory = nil, ""
	}
	return true
}

// collect fetches the mail that came while the link was away, and returns false if that should be tried again.
func (f *follower) collect() bool {
	connection := f.link.connection()
	if f.presence == nil || connection == 0 || connection == f.collected {
		return true
	} else if f.link.collect(f.node) != nil {
		return false
	}
	f.collected = connection
	return true
}

// life returns how much longer the node counts as online without a beat.
func (f *follower) life() time.Duration {
	if f.presence == nil {
		return 0
	}
	return missedBeats*min(f.presence.Next, api.MaxFleetNodes*beatSpacing) - time.Since(f.seen)
}

// report tells the daemon of the node, and returns false if that should be tried again.
func (f *follower) report() bool {
	l, p := f.link, f.presence
	n := api.Node{Name: f.node, Via: api.ViaNATS, State: api.NodeRemoved}
	if p == nil {
		return l.hooks.Report(n, nil) == nil
	}
	var sessions []byte
	connected := l.ctx.Err() == nil && l.jet.IsConnected()
	behind := func(have string) bool { return connected && p.Directory != have && (p.Directory != "" || have == "") }
	have := f.directory
	if behind(have) {
		if last, err := l.jet.getKey(l.ctx, directoryBucket, f.node); err == nil {
			sessions, have = last.data, digest(last.data)
		}
	}
	n.State, n.Version, n.Control, n.LastSeen = api.NodeOffline, p.Version, p.Control, new(f.seen.UTC())
	switch {
	case !connected:
		n.Reason = errAway.Error()
	case p.Stopped:
		n.Reason = "its daemon was stopped"
	case f.life() <= 0:
		n.Reason = "it has fallen silent"
	default:
		n.State = api.NodeOnline
	}
	if l.hooks.Report(n, sessions) != nil {
		return false
	}
	f.directory = have
	return !behind(have) || n.State == api.NodeOffline && have != "" // one that died between its two writes stays behind
}
