package mail

// Notes from other nodes. A node names only its own senders, and touches only
// the messages and chains that it has a part in. What is amiss is refused or ignored.

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/wire"
)

const maxHop = 1 << 30

// refusals say why a node did not take a letter. A notice has these words, and none of the node's.
var refusals = map[string]string{
	api.CodeTargetUnregistered: "it has no such session",
	api.CodeTargetArchived:     "the session has ended",
	api.CodeParentNotFound:     "it does not have the request",
	api.CodeQueueFull:          "it has too much undelivered mail",
	api.CodeStorageFull:        "its store of mail is full",
	wire.CodeInvalidArgument:   "it could not accept the message",
}

// reportable are the stages that a report may have.
var reportable = []stage{held, pending, queued, received, uncertain, unknown, failed, cancelled, dismissed}

func isID(id string) bool { return len(id) == idLength && strings.Trim(id, "0123456789abcdef") == "" }

// at returns p as a party on a node, and whether it is well-formed.
func (p person) at(node string) (party, bool) {
	return party{api.AtNode(p.ID, node), api.AtNode(p.Name, node)}, party{p.ID, p.Name} == owner || api.CheckName(p.ID) == nil && api.CheckName(p.Name) == nil
}

func (l *letter) valid() bool {
	_, known := l.From.at("")
	p := api.SendParams{Targets: []string{l.To}, Kind: l.Kind, Content: l.Content, ReplyTimeoutMs: l.TimeoutMs}
	if l.Kind == api.Reply {
		p.Kind = api.Notification
	}
	chain, prefixed := strings.CutPrefix(l.Chain, chainPrefix)
	return known && prefixed && isID(chain) && l.Kind != "" && p.Validate() == nil && l.Hop >= 0 && l.Hop < maxHop &&
		(l.To == api.Owner || api.CheckName(l.To) == nil)
}

// arrive acts on what the courier has brought.
func (s *Service) arrive(a courier.Arrival) error {
	notes := make([]note, len(a.Items))
	for i, item := range a.Items {
		if json.Unmarshal(item, &notes[i]) != nil {
			notes[i] = note{}
		}
	}
	return s.withRoster(func(r *roster) error {
		targets, refused := make([]party, len(notes)), make([]error, len(notes))
		for i, n := range notes {
			if n.Letter != nil && !n.Letter.valid() {
				refused[i] = wire.Errorf(wire.CodeInvalidArgument, "a malformed letter")
			} else if n.Letter != nil {
				targets[i], refused[i] = r.lookUp(s.ctx, n.Letter.To, api.CodeTargetUnregistered, api.CodeTargetArchived)
			}
			if err := refused[i]; err != nil && refusals[wire.CodeOf(err)] == "" {
				return err
			}
		}
		return s.write("", func(c *change) error {
			if r.stale() {
				return errStale
			}
			c.source = a.Node
			if c.check(a.Commit(c.tx)); a.Parted {
				c.writeOff()
			}
			for i, n := range notes {
				switch c.flush(); {
				case n.Letter != nil:
					c.takeLetter(n.Letter, targets[i], refused[i])
				case n.Report != nil:
					c.takeReport(n.Report)
				case n.Chain != nil:
					c.takeSteering(n.Chain)
				case n.Cancel != nil:
					if m := c.came(*n.Cancel); m != nil {
						c.move(m, cancel)
					}
				}
			}
			return nil
		})
	})
}

// writeOff gives up on the messages that the source has taken, and will not report on.
func (c *change) writeOff() {
	for _, m := range c.load("INDEXED BY mail_open WHERE done = 0 AND posted != 0 AND recipient GLOB ?", "*@"+c.source) {
		if m.inTransit { // it goes to the node as that is now
			continue
		} else if m.undelivered() {
			c.enter(m, unknown)
		} else if m.stage == queued {
			c.enter(m, uncertain)
		}
		if m.reply == 0 {
			c.giveUp(m, api.ReasonEnded)
		}
	}
}

// went returns the message with an id, if it was sent to the source.
func (c *change) went(id string) *message {
	if m := c.find(id); m != nil && m.id == id && m.posted != 0 && nodeOf(m.to.id) == c.source {
		return m
	}
	return nil
}

// came returns the message from the source that r names, or if r has no ID, any in its chain.
func (c *change) came(r reference) *message {
	const sameChain = "SELECT seq FROM mail INDEXED BY mail_by_origin WHERE origin_chain != '' AND origin_chain = ?"
	if r.ID == "" {
		return c.get(c.number(sameChain+" LIMIT 1", api.AtNode(r.Chain, c.source)))
	}
	return c.get(c.number(sameChain+" AND origin = ?", api.AtNode(r.Chain, c.source), r.ID))
}

// relative returns a message in the chain that r names, if that is shared with the source.
func (c *change) relative(r reference) *message {
	return cmp.Or(c.went(r.Yours), c.came(reference{Chain: r.Chain}))
}

func (c *change) takeLetter(l *letter, to party, refusal error) {
	if !isID(l.ID) {
		return
	} else if m := c.came(l.reference); m != nil { // over an earlier link
		c.reportOn(m)
		return
	}
	m := &message{kind: l.Kind, to: to, hop: l.Hop, timeout: l.TimeoutMs, origin: l.ID, originChain: api.AtNode(l.Chain, c.source)}
	m.from, _ = l.From.at(c.source)
	m.setBody(l.Content)
	var parent *message
	if l.Parent != nil {
		if parent = c.went(l.Parent.Yours); parent == nil && l.Parent.ID != "" {
			parent = c.came(*l.Parent)
		}
	}
	if m.kind == api.Reply && (parent == nil || parent.kind != api.Request || parent.posted == 0 || parent.from.id != to.id) {
		refusal = cmp.Or(refusal, error(wire.Errorf(api.CodeParentNotFound, "a reply to no request")))
	}
	room := c.ledger.lesser()
	room.Settings.Enabled = true // it is held instead
	if refusal = cmp.Or(refusal, room.admit(1, m.size)); refusal != nil {
		c.note(c.source, note{Report: &report{ID: l.ID, Status: failed.status, Receipt: failed.receipt, Refusal: wire.CodeOf(refusal)}})
		return
	}
	if relative := cmp.Or(parent, c.relative(l.reference)); relative != nil {
		if m.root, m.chain = relative.root, relative.chain; c.chain(relative).State == api.ChainClosed {
			c.note(c.source, note{Report: &report{ID: l.ID, Status: cancelled.status, Receipt: cancelled.receipt}})
			return
		}
	}
	if m.kind == api.Reply {
		m.late = parent.replyStatus == api.ReplyTimedOut
		c.mirror(parent, received) // a reply is evidence, and may be ahead of the report
	}
	if c.add(m, parent); m.kind == api.Reply && parent.reply == 0 {
		c.touch(parent)
		parent.reply = m.seq
	}
	if m.stage != pending || l.To != to.id {
		c.reportOn(m)
	}
}

// mirror puts a message that has left in the stage that its node reports, unless its own is final.
func (c *change) mirror(m *message, next stage) {
	if m.stage != next && m.stage != received && !m.void() && m.age == whole {
		c.enter(m, next)
	}
}

func (c *change) takeReport(r *report) {
	m, next := c.went(r.ID), stage{r.Status, r.Receipt}
	if m == nil || !slices.Contains(reportable, next) {
		return
	}
	if to, ok := cmp.Or(r.To, new(person)).at(c.source); ok && m.to.id == m.to.name && to != m.to { // it was sent to a name
		m.to = to
		c.exec("UPDATE mail SET recipient = ?, recipient_name = ? WHERE seq = ?", to.id, to.name, m.seq)
	}
	if next == cancelled {
		c.actor = m.batch // who needs no notice
	} else if next == failed && r.Refusal != "" && m.undelivered() {
		m.refusal = cmp.Or(refusals[r.Refusal], refusals[wire.CodeInvalidArgument])
		if !m.open() && !c.ended(m.from.id) {
			c.notify(m.from, m, "Your %s %s to %s was refused by its node: %s.", m.kind, m.id, m.to.name, m.refusal)
		}
	}
	c.mirror(m, next)
	switch c.actor = ""; {
	case m.reply != 0:
	case r.Reason == api.ReasonEnded:
		c.giveUp(m, r.Reason)
	case r.Reason == api.ReasonIdle && m.open() && m.reason == "":
		c.tell(m, r.Reason)
	}
}

// takeSteering lets a node pause or close a chain that it shares, and lift only its own pause.
func (c *change) takeSteering(st *steering) {
	m := c.relative(st.reference)
	if m == nil {
		return
	}
	ch, by := c.chain(m), st.By
	if api.CheckName(by) != nil && by != api.Owner {
		by = api.Postmaster
	}
	switch theirs := nodeOf(ch.StoppedBy) == c.source; {
	case ch.State == api.ChainClosed:
	case st.State == api.ChainClosed, st.State == api.ChainPaused && ch.State == api.ChainOpen:
		c.turn(&ch, st.State, api.AtNode(by, c.source))
	case st.State != api.ChainOpen || ch.State == api.ChainOpen:
	case theirs:
		ch.base = max(ch.base, min(st.Base, maxHop))
		c.turn(&ch, api.ChainOpen, "")
	default:
		c.note(c.source, ch.note(c.sharers(ch.root)[c.source]))
	}
}
