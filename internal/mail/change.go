package mail

import (
	"cmp"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/store"
)

// A view reads mail. It keeps its first error, and finds nothing from then on.
type view struct {
	q      store.Querier
	ledger ledger
	err    error
	loaded map[int64]*message // so that a row has one copy
}

func (s *Service) view() *view { return &view{q: s.db, ledger: s.ledger.Load()} }

// load returns the messages that the end of a SELECT picks. Write a LIMIT as
// ?+0: for a bare parameter there, SQLite prepares the statement again each time.
func (v *view) load(clauses string, args ...any) (found []*message) {
	if v.err != nil {
		return nil
	}
	found, v.err = store.All(v.q, scanMessage, "SELECT "+columns+" FROM mail "+clauses, args...)
	for i, m := range found {
		if found[i] = v.keep(m); m.posted != 0 && m.stage == pending && v.err == nil {
			found[i].inTransit, v.err = courier.Waiting(v.q, m.posted)
		}
	}
	return found
}

func (v *view) keep(m *message) *message {
	if v.loaded == nil {
		v.loaded = map[int64]*message{}
	}
	v.loaded[m.seq] = cmp.Or(v.loaded[m.seq], m)
	return v.loaded[m.seq]
}

// get returns the message with a number, or nil.
func (v *view) get(seq int64) *message {
	if seq > 0 && v.loaded[seq] == nil {
		v.load("WHERE seq = ?", seq)
	}
	return v.loaded[seq]
}

// find returns the message that an id or its start names, or nil.
func (v *view) find(ref string) *message {
	const uncommitted = 1 << 20 // a reader may see rows that its ledger does not have yet
	if m := v.get(seqOf(ref, v.ledger.Last+uncommitted)); m != nil && strings.HasPrefix(m.id, ref) {
		return m
	}
	return nil
}

// inStatus returns a recipient's messages of one status that are not complete, oldest first.
func (v *view) inStatus(recipient, status string) []*message {
	return v.load("INDEXED BY mail_open WHERE done = 0 AND status = ? AND recipient = ? ORDER BY seq", status, recipient)
}

// everyIn is inStatus for all recipients.
func (v *view) everyIn(status string) []*message {
	return v.load("INDEXED BY mail_open WHERE done = 0 AND status = ? ORDER BY recipient, seq", status)
}

// number runs a query for one number, which is 0 if there is no row.
func (v *view) number(query string, args ...any) (n int64) {
	if v.err == nil {
		n, _, v.err = store.One(v.q, store.Value[int64], query, args...)
	}
	return n
}

func (v *view) ended(session string) bool {
	return v.number("SELECT 1 FROM mail_ended WHERE session = ?", session) == 1
}

// A change is one transaction. Its messages are changed in memory, after
// touch, and are stored at its end: each once, with its event, its part in the
// counters, its deadline, and a ring for those who wait.
type change struct {
	view
	s       *Service
	tx      *store.Tx
	now     int64
	actor   string // the caller, if there is one
	source  string // the node whose notes it acts on, if there is one
	touched []*message
	before  map[*message]state
	rung    []string
}

// write runs do as a change.
func (s *Service) write(actor string, do func(*change) error) error {
	return s.db.Write(func(tx *store.Tx) error { return s.writeIn(tx, actor, do) })
}

// writeIn is write as a part of tx.
func (s *Service) writeIn(tx *store.Tx, actor string, do func(*change) error) error {
	before := s.ledger.Get(tx)
	c := &change{view: view{q: tx, ledger: before}, s: s, tx: tx, now: time.Now().UnixMilli(), actor: actor}
	if err := do(c); err != nil {
		return cmp.Or(c.err, err) // a failed read also finds nothing
	}
	c.flush()
	if c.ledger != before {
		s.ledger.Set(tx, c.ledger)
	}
	if rung := c.rung; len(rung) > 0 {
		tx.After(func() { s.waits.ring(rung...) })
	}
	return c.err
}

func (c *change) check(err error) { c.err = cmp.Or(c.err, err) }

func (c *change) exec(statement string, args ...any) {
	if c.err == nil {
		_, c.err = c.tx.Exec(statement, args...)
	}
}

// touch says that m's state is about to change.
func (c *change) touch(m *message) {
	if c.before == nil {
		c.before = map[*message]state{}
	}
	if _, ok := c.before[m]; !ok {
		c.before[m] = m.state
		c.touched = append(c.touched, m)
	}
}

// flush stores what has been touched so far.
func (c *change) flush() {
	for _, m := range c.touched {
		c.save(m)
	}
	c.touched, c.before = nil, nil
}

func (c *change) save(m *message) {
	before := c.before[m]
	if !m.complete() {
		m.done = 0
	} else if m.done == 0 {
		m.done = c.now
	}
	if m.state == before || c.err != nil {
		return
	}
	m.revision++
	c.check(m.update(c.tx))
	if c.export(m) {
		c.exec("UPDATE mail SET posted = ? WHERE seq = ?", m.posted, m.seq)
	} else if m.posted != 0 {
		c.rung = append(c.rung, m.id)
	} else if m.origin != "" && m.stage != dispatching && (m.stage != before.stage || m.reason != before.reason) {
		c.reportOn(m)
	}
	c.account(m, before, -1)
	c.account(m, m.state, +1)
	c.announce(api.EventMailChanged, m)
	if before.slot && !m.slot {
		c.tx.After(c.s.waits.ringStarved)
	}
}

// add stores a new message, whose envelope and content are filled in. parent may be nil.
func (c *change) add(m *message, parent *message) {
	c.ledger.Last++
	m.seq, m.id, m.created = c.ledger.Last, newID(c.ledger.Last), c.now
	if m.root == 0 {
		m.root, m.chain = m.seq, chainPrefix+m.id
	}
	if parent != nil {
		m.root, m.chain, m.parent, m.hop = parent.root, parent.chain, parent.id, parent.hop+1
	}
	m.state = state{stage: pending, replyStatus: api.ReplyNone, revision: 1}
	if c.ledger.holds() {
		m.stage = held
	}
	if m.kind == api.Request {
		m.expires = c.now + max(c.ledger.Settings.ReceiptTimeoutMs, m.timeout)
	}
	if c.export(m); c.err == nil {
		c.err = m.insert(c.tx)
	}
	c.keep(m)
	c.account(m, m.state, +1)
	c.announce(api.EventMailSent, m)
}

// account adds m's bytes, as they are in a state, to the counters; or with a sign of -1 takes them off.
func (c *change) account(m *message, s state, sign int64) {
	c.ledger.Stored += sign * envelopeSize
	if s.age == whole {
		c.ledger.Stored += sign * m.size
	}
	if s.undelivered() {
		c.ledger.Queued += sign * m.size
	}
}

func (c *change) announce(kind string, m *message) {
	session := m.to.id
	if m.to == owner || nodeOf(session) != "" {
		session = ""
	}
	c.event(kind, session, api.MailEvent{
		ID: m.id, ChainID: m.chain, From: m.from.name, To: m.to.name, Kind: m.kind,
		Status: m.status, Receipt: m.receipt, ReplyStatus: m.replyStatus,
	})
	if c.rung = append(c.rung, m.to.id); m.kind == api.Request {
		c.rung = append(c.rung, m.from.id)
	}
	due := m.due()
	if m.done > 0 && m.age < removable {
		due = m.done + c.ledger.lifespan(m.age)
	}
	if due > 0 {
		c.tx.After(func() { c.s.wakeBy(due) })
	}
}

func (c *change) event(kind, session string, data any) {
	if c.err == nil {
		c.err = c.s.events.Append(c.tx, kind, time.UnixMilli(c.now), session, data)
	}
}
