package mail

import (
	"slices"
	"time"

	"github.com/berth/berth/api"
)

// A stage is a status with a receipt. These are all that there are.
type stage struct{ status, receipt string }

var (
	held        = stage{api.MailHeld, api.ReceiptNotSent}
	pending     = stage{api.MailPending, api.ReceiptNotSent}
	dispatching = stage{api.MailDispatching, api.ReceiptNotSent}
	queued      = stage{api.MailAccepted, api.ReceiptQueued}
	received    = stage{api.MailAccepted, api.ReceiptReceived}
	uncertain   = stage{api.MailAccepted, api.ReceiptUncertain}
	unknown     = stage{api.MailUnknown, api.ReceiptUncertain}
	failed      = stage{api.MailFailed, api.ReceiptNotSent}
	cancelled   = stage{api.MailCancelled, api.ReceiptNotSent}
	dismissed   = stage{api.MailCancelled, api.ReceiptUncertain}
)

// A move is something that happens to a message: it maps each stage in which
// it can happen to the stage that follows.
type move map[stage]stage

// The state machine.
var (
	hold     = move{pending: held}
	release  = move{held: pending}
	take     = move{pending: dispatching}
	accept   = move{dispatching: queued}
	receive  = move{dispatching: received, queued: received, uncertain: received, unknown: received}
	ackLate  = move{pending: received, held: received} // by a reader that was given up on
	giveBack = move{dispatching: pending, queued: pending, uncertain: pending}
	doubt    = move{dispatching: unknown, queued: uncertain}
	fail     = move{pending: failed, held: failed}
	cancel   = move{pending: cancelled, held: cancelled}
	confirm  = move{unknown: uncertain, uncertain: uncertain} // a person's word is not evidence
	dismiss  = move{unknown: dismissed}
)

const (
	// slotTime is how long a batch counts towards maxConcurrent, so that a stuck one starves nobody.
	slotTime = 5 * time.Second
	// handoverTime is how long a message may be dispatching, and so hold up those behind it.
	handoverTime = 5 * time.Minute
)

// move applies mv to m, with all that follows from it, and reports whether m's stage allowed that.
// A message that has left for another node moves only there.
func (c *change) move(m *message, mv move) bool {
	next, ok := mv[m.stage]
	if !ok || m.posted != 0 {
		return false
	}
	if next == pending && m.stage != held && m.stage != pending {
		next = c.restingStage(m)
	}
	c.enter(m, next)
	return true
}

func (c *change) enter(m *message, next stage) {
	c.touch(m)
	m.stage, m.slot = next, false

	switch next {
	case dispatching, received:
		m.moved = c.now
	case held, pending:
		if m.posted == 0 {
			m.carrier, m.batch = "", ""
		}
	}
	switch m.kind {
	case api.Request:
		c.requestMoved(m)
	case api.Reply:
		c.replyMoved(m)
	}
}

// restingStage is the stage of a message that has come back undelivered.
func (c *change) restingStage(m *message) stage {
	switch {
	case c.ended(m.to.id):
		return failed
	case m.from != postmaster && c.chain(m).State == api.ChainClosed:
		return cancelled
	case c.ledger.holds():
		return held
	}
	return pending
}

func (c *change) requestMoved(m *message) {
	switch m.stage {
	case failed:
		c.giveUp(m, api.ReasonFailed)
	case cancelled, dismissed:
		c.giveUp(m, api.ReasonCancelled)
	case held, pending, dispatching, unknown:
		if m.replyStatus == api.ReplyWaiting {
			m.replyStatus = api.ReplyNone
		}
	case queued, uncertain:
		if m.replyStatus == api.ReplyNone {
			m.replyStatus = api.ReplyWaiting
		}
	case received: // the reply clock starts, even if the wait for this receipt had run out
		switch {
		case m.replyStatus == api.ReplyAnswered || c.chain(m).State == api.ChainClosed:
		case c.ended(m.to.id):
			c.giveUp(m, api.ReasonEnded)
		default:
			m.replyStatus, m.reason, m.notice, m.expires = api.ReplyWaiting, "", 0, c.now+c.replyTimeout(m)
		}
	}
}

func (c *change) replyTimeout(m *message) int64 {
	if m.timeout > 0 {
		return m.timeout
	}
	return c.ledger.Settings.RequestTimeoutMs
}

func (c *change) replyMoved(m *message) {
	request := c.find(m.parent)
	switch {
	case request == nil:
	case m.status == api.MailAccepted && request.replyStatus != api.ReplyAnswered:
		c.touch(request)
		request.replyStatus, request.reply, request.reason, request.expires = api.ReplyAnswered, m.seq, "", 0
	case m.void() && request.reply == m.seq: // the next reply takes its place
		c.touch(request)
		request.reply = 0
		for _, next := range c.load("INDEXED BY mail_by_parent WHERE parent != '' AND parent = ? AND kind = 'reply' ORDER BY seq", request.id) {
			if !next.void() {
				request.reply = next.seq
				return
			}
		}
		if request.open() && request.expires == 0 {
			request.expires = c.now
		}
	}
}

// giveUp ends the wait for a request's reply, and tells the requester why. A reply may still come, late.
func (c *change) giveUp(m *message, reason string) {
	if !m.open() {
		return
	}
	c.touch(m)
	m.replyStatus, m.expires = api.ReplyTimedOut, 0
	if m.void() {
		m.replyStatus = api.ReplyNone
	}
	c.tell(m, reason)
}

// open reports whether m is a request whose sender still expects a reply.
func (m *message) open() bool {
	return m.kind == api.Request && m.replyStatus != api.ReplyAnswered && (m.reason == "" || m.reason == api.ReasonIdle)
}

// void reports whether a message has ended without being handed over.
func (s state) void() bool { return s.status == api.MailFailed || s.status == api.MailCancelled }

func (s state) undelivered() bool {
	return slices.Contains([]stage{held, pending, dispatching}, s.stage)
}

// complete reports whether nothing more is to happen to m. An uncertain message is searched for while it has a carrier.
func (m *message) complete() bool {
	return m.void() || !m.open() && (m.stage == received || m.stage == uncertain && m.carrier == "")
}

// handoverDue is when a dispatching message gives up its slot, or after that is doubted.
func (s state) handoverDue() int64 {
	if s.slot {
		return s.moved + slotTime.Milliseconds()
	}
	return s.moved + handoverTime.Milliseconds()
}

// due is when the clock must next look at a message, or 0.
func (s state) due() int64 {
	if s.stage == dispatching && (s.expires == 0 || s.handoverDue() < s.expires) {
		return s.handoverDue()
	}
	return s.expires
}
