package wire

import (
	"encoding/json"
	"slices"
	"strconv"
)

// An Event is something that the other side emitted.
type Event struct {
	ID      string          `json:"id"` // counts up from "1" on each connection
	Name    string          `json:"name"`
	Cursor  string          `json:"cursor,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Emit sends an event, which is dropped if the other side has no listener. The
// cursor, which may be empty, is passed on as it is. Emit blocks as
// [Peer.Notify] does. Before a handshake it is Notify(name, payload).
func (p *Peer) Emit(name string, payload any, cursor string) error {
	remote, limit := p.terms()
	if remote == nil {
		return p.Notify(name, payload)
	}
	raw, err := marshal(payload)
	if err != nil {
		return Errorf(CodeInvalidArgument, "encode event %s: %w", name, err)
	}
	p.out.waitRoom(p.Done())
	p.emitMu.Lock()
	defer p.emitMu.Unlock()
	e := Event{ID: strconv.FormatUint(p.lastEvent+1, 10), Name: name, Cursor: cursor}
	msg := notification(methodEvent, withMember(mustMarshal(e), "payload", raw))
	if len(msg) > limit {
		return tooLarge("the event", limit)
	}
	p.lastEvent++
	return p.out.send(msg)
}

// OnEvent calls f with each event until remove is called.
//
// All of a peer's listeners and notification handlers take turns on one
// goroutine, in the order of arrival. They may make calls. Calls and streams do
// not wait for them, so a response can overtake an event that was sent before
// it; only when they are 16 MiB behind does the peer stop reading.
func (p *Peer) OnEvent(f func(Event)) (remove func()) { return p.onEvent.add(f) }

func (p *Peer) receiveEvent(e Event) {
	p.enqueue(len(e.ID)+len(e.Name)+len(e.Cursor)+len(e.Payload), func() {
		for _, f := range p.onEvent.all() {
			(*f)(e)
		}
	})
}

type revokedParams struct {
	Name     string `json:"name"`
	Revision int64  `json:"revision"`
}

// Revoke tells the other side that it has lost the grants of that name, up to
// and including that revision. It needs a handshake, and does not block.
func (p *Peer) Revoke(name string, revision int64) error {
	remote, limit := p.terms()
	if remote == nil {
		return needsHandshake("a revocation")
	}
	msg := notification(methodRevoked, mustMarshal(revokedParams{name, revision}))
	if len(msg) > limit {
		return tooLarge("the revocation", limit)
	}
	return p.out.send(msg)
}

// OnRevoked calls f with each revocation until remove is called, in turn with
// the listeners of [Peer.OnEvent]. [Peer.Grants] reflects it by then.
func (p *Peer) OnRevoked(f func(name string, revision int64)) (remove func()) {
	return p.onRevoked.add(f)
}

// Grants returns what the other side granted in its Hello and has not revoked.
func (p *Peer) Grants() []Grant {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.grants)
}

func (p *Peer) receiveRevoked(r revokedParams) {
	p.mu.Lock()
	p.grants = slices.DeleteFunc(p.grants, func(g Grant) bool { return g.Name == r.Name && g.Revision <= r.Revision })
	p.mu.Unlock()
	p.enqueue(len(r.Name), func() {
		for _, f := range p.onRevoked.all() {
			(*f)(r.Name, r.Revision)
		}
	})
}
