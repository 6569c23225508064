package mail

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/berth/berth/api"
)

const (
	never = math.MaxInt64
	// searchTime bounds one search for evidence.
	searchTime = 10 * time.Second
	// choreRows is how many messages of a sort background work takes at once, so that other writes get their turn.
	choreRows = 128
)

// keepTime acts on each deadline as it comes, with one timer.
func (s *Service) keepTime() {
	for {
		var next int64
		s.alarm.Store(never)
		s.persist("act on a deadline", func() error {
			v := s.view()
			if next = v.nextDeadline(); v.err == nil && next <= time.Now().UnixMilli() {
				return s.tick()
			}
			return v.err
		})
		s.alarm.Store(next)
		var alarm <-chan time.Time
		if next != never {
			alarm = time.After(time.Until(time.UnixMilli(next)))
		}
		select {
		case <-alarm:
		case <-s.earlier:
		case <-s.ctx.Done():
			return
		}
	}
}

// wakeBy tells the clock of a new deadline.
func (s *Service) wakeBy(due int64) {
	if due < s.alarm.Load() {
		select {
		case s.earlier <- struct{}{}:
		default:
		}
	}
}

func (v *view) nextDeadline() int64 {
	next := int64(never)
	if due := v.number("SELECT due FROM mail INDEXED BY mail_by_due WHERE due > 0 ORDER BY due LIMIT 1"); due > 0 {
		next = due
	}
	for age := range removable {
		if done := v.number("SELECT done FROM mail INDEXED BY mail_by_age WHERE done > 0 AND age = ? ORDER BY done LIMIT 1", age); done > 0 {
			next = min(next, done+v.ledger.lifespan(age))
		}
	}
	return next
}

func (v *view) dueBy(now int64) []*message {
	return v.load("INDEXED BY mail_by_due WHERE due > 0 AND due <= ? ORDER BY due LIMIT ?+0", now, choreRows)
}

func (m *message) overdue(now int64) bool { return m.stage == dispatching && m.handoverDue() <= now }

func (s *Service) tick() error {
	now, searched := time.Now().UnixMilli(), map[string]bool{}
	for _, m := range s.view().dueBy(now) {
		if m.overdue(now) && !m.slot && m.unproven() && !searched[m.to.id] {
			searched[m.to.id] = true
			s.search(m.to.id)
		}
	}
	return s.write("", func(c *change) error {
		for _, m := range c.dueBy(now) {
			c.touch(m)
			if m.overdue(now) && m.slot {
				m.slot = false
			} else if m.overdue(now) {
				c.move(m, doubt)
			}
			if m.expires > 0 && m.expires <= now {
				if m.expires = 0; !c.arriving(c.get(m.reply)) {
					c.giveUp(m, api.ReasonTimedOut)
				}
			}
		}
		for age := range removable {
			c.flush()
			c.retire(age)
		}
		return nil
	})
}

// search gives the agents a last chance to find evidence in a session.
func (s *Service) search(session string) {
	if s.agents == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, searchTime)
	defer cancel()
	if err := s.agents.Recheck(ctx, session); err != nil {
		slog.Warn("mail cannot search for receipts", "session", session, "error", err)
	}
}

// retire moves on the messages that have outlived an age, and removes the chains that have only removable ones.
func (c *change) retire(age int) {
	old := c.load("INDEXED BY mail_by_age WHERE done > 0 AND age = ? AND done <= ? ORDER BY done LIMIT ?+0", age, c.now-c.ledger.lifespan(age), choreRows)
	roots := map[int64]bool{}
	for _, m := range old {
		c.touch(m)
		if m.age++; m.age == removable {
			roots[m.root] = true
		}
	}
	c.flush()
	for root := range roots {
		young := c.number(`SELECT EXISTS (SELECT 1 FROM mail WHERE seq = ?1 AND age < ?2)
			OR EXISTS (SELECT 1 FROM mail INDEXED BY mail_by_root WHERE root != seq AND root = ?1 AND age < ?2)`, root, removable)
		if young == 1 {
			continue
		}
		for _, m := range c.members(root, "true") {
			c.exec("DELETE FROM mail WHERE seq = ?", m.seq)
			c.account(m, m.state, -1)
			c.announce(api.EventMailRemoved, m)
		}
		c.exec("DELETE FROM mail_chains WHERE root = ?", root)
	}
}
