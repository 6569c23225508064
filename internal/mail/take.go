package mail

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth/berth/api"
)

// maxBatch bounds the messages in one Take.
const maxBatch = 100

// queue yields the messages that can be delivered to a recipient, oldest
// first, less those that a mail.await is waiting for.
func (s *Service) queue(v *view, recipient string) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		for after, page := int64(0), 2; ; page = min(4*page, 64) {
			found := v.load("INDEXED BY mail_open WHERE done = 0 AND status = 'pending' AND recipient = ? AND seq > ? AND "+unparked+
				" ORDER BY seq LIMIT ?+0", recipient, after, page)
			for _, m := range found {
				awaited := (m.kind == api.Reply || m.from == postmaster) && s.waits.claimed(claim{recipient, m.parent})
				if after = m.seq; !awaited && !yield(m) {
					return
				}
			}
			if len(found) < page {
				return
			}
		}
	}
}

// takeable reports whether a session's agent may have a new batch.
func (s *Service) takeable(v *view, session string) bool {
	if s.waits.claimed(claim{recipient: session}) || len(v.inStatus(session, api.MailDispatching)) > 0 {
		return false
	}
	for range s.queue(v, session) {
		s.waits.starve(session)
		busy := v.number("SELECT count(DISTINCT recipient) FROM mail INDEXED BY mail_open WHERE done = 0 AND status = 'dispatching' AND slot")
		return v.err == nil && busy < int64(v.ledger.Settings.MaxConcurrent)
	}
	return false
}

// Waiting reports whether Take would return a new batch.
func (s *Service) Waiting(session string) bool { return s.takeable(s.view(), session) }

// Changed returns a channel that is closed at the next change to a session's
// mail or to the settings. Call it before looking.
func (s *Service) Changed(session string) <-chan struct{} { return s.waits.next(session) }

// Take durably moves a session's oldest deliverable messages to dispatching,
// and returns them fenced, in order, within budget bytes in all; 0 is no bound.
// One that does not fit alone becomes a preview. There are none while an
// earlier message is dispatching, or a reader waits for the session's mail.
//
// A repeat with the same key, unless that is "", returns what is still
// dispatching of the same batch, also after a restart.
func (s *Service) Take(session, key string, budget int) (batch []api.Input, err error) {
	err = s.write("", func(c *change) error {
		for _, m := range c.inStatus(session, api.MailDispatching) {
			if key != "" && m.batch == key && m.carrier == byAgent {
				batch = append(batch, api.Input{ID: m.id, Text: m.fence(budget)})
			}
		}
		if !s.takeable(&c.view, session) {
			return nil
		}
		size := 0
		for m := range s.queue(&c.view, session) {
			text := m.fence(budget)
			if size += len(text); len(batch) == maxBatch || len(batch) > 0 && budget > 0 && size > budget {
				break
			}
			c.move(m, take)
			m.carrier, m.batch, m.slot = byAgent, key, true
			batch = append(batch, api.Input{ID: m.id, Text: text})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return batch, nil
}

// Accepted records that messages were handed over. Like the calls below it is
// safe to repeat, and ignores messages that are in other states.
func (s *Service) Accepted(session string, ids []string) error { return s.report(session, ids, accept) }

// Received records evidence of messages in their recipient.
func (s *Service) Received(session string, ids []string) error {
	return s.report(session, ids, receive)
}

// Returned puts messages that provably never reached their recipient back in their old places.
func (s *Service) Returned(session string, ids []string) error {
	return s.report(session, ids, giveBack)
}

// Doubted records that messages may or may not have reached their recipient.
func (s *Service) Doubted(session string, ids []string) error { return s.report(session, ids, doubt) }

func (s *Service) report(session string, ids []string, mv move) error {
	if len(ids) == 0 {
		return nil
	}
	return s.write("", func(c *change) error {
		for _, id := range ids {
			if m := c.find(id); m != nil && m.to.id == session && m.carrier == byAgent {
				c.move(m, mv)
			}
		}
		return nil
	})
}

// unproven reports whether m went to an agent, and has left no evidence yet.
func (m *message) unproven() bool {
	_, can := receive[m.stage]
	return can && m.carrier == byAgent
}

// outstanding returns a recipient's messages that have left its queue and are not complete, oldest first.
func (v *view) outstanding(recipient string) []*message {
	// In the order of a message's life, so that one that moves on between two reads is not missed.
	all := slices.Concat(v.inStatus(recipient, api.MailDispatching), v.inStatus(recipient, api.MailUnknown), v.inStatus(recipient, api.MailAccepted))
	slices.SortFunc(all, func(a, b *message) int { return cmp.Compare(a.seq, b.seq) })
	return slices.Compact(all)
}

// Unreceived returns what Take gave out for a session and has no receipt, oldest first.
func (s *Service) Unreceived(session string) (found []api.Message, err error) {
	v := s.view()
	for _, m := range v.outstanding(session) {
		if m.unproven() {
			found = append(found, m.view())
		}
	}
	return found, v.err
}

// Idle says that a session's agent has finished a turn. Those whose requests
// it has received, or may have, and has not answered are told, once.
func (s *Service) Idle(session string) error {
	return s.write("", func(c *change) error {
		for _, m := range c.inStatus(session, api.MailAccepted) {
			if m.stage != queued && m.open() && m.reply == 0 && m.reason == "" {
				c.tell(m, api.ReasonIdle)
			}
		}
		return nil
	})
}
