package mail

// Mail to other nodes. Each of the two nodes has a row for a message, with an id
// of its own. The recipient's node decides its stage, and reports that; the
// sender's node keeps the clock of a request, and sends the notices.

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// newsTime is how long a call waits for a node that is online to list a session, or to confirm a cancel.
const newsTime = 2 * time.Second

// A note is an item of the courier's. It has one field.
type note struct {
	Letter *letter    `json:"letter,omitempty"`
	Report *report    `json:"report,omitempty"`
	Cancel *reference `json:"cancel,omitempty"`
	Chain  *steering  `json:"chain,omitempty"`
}

// A reference names a message or a chain that two nodes share.
type reference struct {
	// Chain and ID are the ids that the note's sender has for it.
	Chain string `json:"chain"`
	ID    string `json:"id,omitempty"`
	// Yours is the receiver's id for the message, or for one in the chain, that came from there.
	Yours string `json:"yours,omitempty"`
}

type letter struct {
	reference
	Parent    *reference      `json:"parent,omitempty"`
	Hop       int             `json:"hop,omitempty"`
	Kind      api.MessageKind `json:"kind"`
	From      person          `json:"from"`
	To        string          `json:"to"`
	TimeoutMs int64           `json:"timeoutMs,omitempty"`
	Content   api.Content     `json:"content"`
}

type person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// A report says what became of a letter. There is none for one that arrives as pending.
type report struct {
	ID      string  `json:"id"`
	Status  string  `json:"status"`
	Receipt string  `json:"receipt"`
	Reason  string  `json:"reason,omitempty"`
	Refusal string  `json:"refusal,omitempty"` // an error code
	To      *person `json:"to,omitempty"`
}

type steering struct {
	reference
	State string `json:"state"`
	By    string `json:"by,omitempty"`
	Base  int    `json:"base,omitempty"`
}

// SetCourier says who takes mail to other nodes. Call it before either starts.
func (s *Service) SetCourier(c *courier.Service) { s.courier, c.Receive = c, s.arrive }

func nodeOf(ref string) string {
	_, node := api.SplitNode(ref)
	return node
}

// here takes this machine's own name off a reference.
func (s *Service) here(ref string) string {
	if name, node := api.SplitNode(ref); node != "" && node == s.courier.Nodes.Self() {
		if _, err := s.courier.Nodes.Node(node); err != nil && !s.courier.IsGuest(node) {
			return name
		}
	}
	return ref
}

// locate returns the party that NAME@NODE stands for. Where the node's sessions
// are not known now, that is the name itself, which the node looks up on arrival.
func (s *Service) locate(ctx context.Context, ref, parentRef string) (party, error) {
	name, node := api.SplitNode(ref)
	if err := api.CheckName(name); err != nil && name != api.Owner {
		return party{}, err
	}
	var patience <-chan time.Time
	for {
		changed := s.courier.Nodes.Changed.Next()
		n, err := s.courier.Nodes.Node(node)
		if err != nil && !s.courier.IsGuest(node) {
			return party{}, wire.Errorf(api.CodeTargetUnregistered, "%v", err)
		}
		if parent := s.view().find(parentRef); parent != nil && parent.from.id == ref && parent.to.id == callerOf(ctx) {
			return parent.from, nil
		}
		session, listed := s.courier.Nodes.Find(ref)
		if listed && !hasEnded(session) {
			return party{session.Ref(), api.AtNode(session.Name, node)}, nil
		} else if name == api.Owner || n.State != api.NodeOnline {
			return party{ref, ref}, nil
		} else if patience == nil {
			patience = time.After(newsTime) // it may have just started
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return party{}, ctx.Err()
		case <-patience:
			if listed {
				return party{}, wire.Errorf(api.CodeTargetArchived, "session %s has ended, and has only its history", ref)
			}
			return party{}, wire.Errorf(api.CodeTargetUnregistered, "node %s has no session %s; berth ls --fleet lists them", node, name)
		}
	}
}

// knownAs returns the id that mail has for NAME@NODE.
func (s *Service) knownAs(v *view, ref string) string {
	if session, listed := s.courier.Nodes.Find(ref); listed {
		return session.Ref()
	}
	id, _, err := store.One(v.q, store.Value[string],
		"SELECT iif(sender_name = ?1, sender, recipient) FROM mail WHERE ?1 IN (sender_name, recipient_name) ORDER BY seq DESC LIMIT 1", ref)
	v.err = cmp.Or(v.err, err)
	return cmp.Or(id, ref)
}

func (c *change) note(node string, n note) (seq int64) {
	if c.err == nil {
		seq, c.err = c.s.courier.Post(c.tx, node, n)
	}
	return seq
}

// export puts m in the outbox, if it is for another node and its time has come.
func (c *change) export(m *message) bool {
	to, node := api.SplitNode(m.to.id)
	if node == "" || m.posted != 0 || m.stage != pending {
		return false
	}
	l := &letter{reference: reference{Chain: m.chain, ID: m.id}, Hop: m.hop, Kind: m.kind, From: person{m.from.id, m.from.name}, To: to, Content: m.body()}
	if m.kind == api.Request {
		l.TimeoutMs = c.replyTimeout(m)
	}
	switch parent := c.find(m.parent); {
	case parent == nil:
	case nodeOf(parent.from.id) == node:
		l.Parent = &reference{Yours: parent.origin}
	case nodeOf(parent.to.id) == node:
		l.Parent = &reference{Chain: parent.chain, ID: parent.id}
		fallthrough
	default:
		l.Yours = c.sharers(m.root)[node]
	}
	m.posted, m.inTransit = c.note(node, note{Letter: l}), true
	return true
}

// sharers returns the nodes that have part of a chain, each with its id for a message that came from it, if one did.
func (v *view) sharers(root int64) map[string]string {
	nodes := map[string]string{}
	for _, m := range v.members(root, "(posted != 0 OR origin != '')") {
		node := cmp.Or(nodeOf(m.from.id), nodeOf(m.to.id))
		nodes[node] = cmp.Or(nodes[node], m.origin)
	}
	return nodes
}

// reportOn tells the node that m came from what has become of it.
func (c *change) reportOn(m *message) {
	r := &report{ID: m.origin, Status: m.status, Receipt: m.receipt, To: &person{m.to.id, m.to.name}}
	if m.stage == dispatching { // which is brief, and may be undone
		r.Status = api.MailPending
	}
	if m.reason == api.ReasonEnded || m.reason == api.ReasonIdle {
		r.Reason = m.reason
	}
	c.note(nodeOf(m.from.id), note{Report: r})
}

// share tells the other nodes in a chain its state, except the one whose note this change acts on.
func (c *change) share(ch *chain) {
	for node, theirs := range c.sharers(ch.root) {
		if node != c.source {
			c.note(node, ch.note(theirs))
		}
	}
}

func (ch *chain) note(theirs string) note {
	by := ch.StoppedBy
	if strings.Contains(by, "@") { // a node speaks only for its own
		by = api.Postmaster
	}
	return note{Chain: &steering{reference{Chain: ch.ID, Yours: theirs}, ch.State, by, ch.base}}
}

// controlAbroad does an action to a message that has left, and reports whether that can be done.
func (c *change) controlAbroad(m *message, action string) bool {
	switch {
	case action == "cancel" && m.undelivered():
		c.touch(m)
		m.batch = c.actor
	case action == "resolve_closed" && (m.undelivered() || m.stage == unknown): // as when its node is gone for good
		c.enter(m, dismissed)
	case action == "resolve_accepted" && confirm[m.stage] == uncertain:
		c.enter(m, uncertain)
		return true
	default:
		return false
	}
	c.note(nodeOf(m.to.id), note{Cancel: &reference{Chain: m.chain, ID: m.id}})
	return true
}

// awaitCancel gives a message's node a moment to answer a cancel, and returns the result as it is then.
func (s *Service) awaitCancel(ctx context.Context, result api.Controlled) (api.Controlled, error) {
	ctx, stop := context.WithTimeout(ctx, newsTime)
	defer stop()
	defer s.waits.ring(result.Message.ID) // which removes its bell
	for {
		changed := s.waits.next(result.Message.ID)
		m, err := s.view().visible(api.Owner, result.Message.ID)
		if err != nil {
			return result, err
		}
		switch result.Message = new(m.view()); {
		case m.stage == cancelled:
			result.Cancelled = 1
			return result, nil
		case !m.undelivered():
			return result, wire.Errorf(api.CodeConflict, "message %s was %s before the cancel reached its node", m.id, m.status)
		}
		if n, _ := s.courier.Nodes.Node(nodeOf(m.to.id)); n.State == api.NodeOffline {
			return result, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return result, nil
		}
	}
}
