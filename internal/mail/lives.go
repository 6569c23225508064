package mail

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// followSessions acts on each start and end of a session, once, from the event log.
func (s *Service) followSessions() {
	s.persist("follow the sessions", func() error {
		return s.events.Lives.Until(s.ctx, func() (bool, error) {
			for s.ctx.Err() == nil {
				e, found, err := s.events.NextOfLives(s.ledger.Load().Cursor)
				if found {
					err = s.withRoster(func(r *roster) error { return s.followEvent(r, e) })
				}
				if !found || err != nil {
					return false, err
				}
			}
			return true, nil
		})
	})
}

// followEvent goes by what the session is now, which may be running again.
func (s *Service) followEvent(r *roster, e api.Event) error {
	id := e.SessionID
	if e.Type == api.EventSessionStarted {
		// A launch's answer may be waiting behind this. If a loss of power undoes it, the event comes round again.
		return s.db.Draft(func(tx *store.Tx) error {
			return s.writeIn(tx, "", func(c *change) error {
				c.ledger.Cursor = e.Cursor
				c.exec("DELETE FROM mail_ended WHERE session = ?", id)
				return nil
			})
		})
	}
	session, err := s.sessions.Settled(s.ctx, id)
	removed := wire.CodeOf(err) == api.CodeNotFound
	if err != nil && !removed {
		return err
	}
	if !removed && slices.ContainsFunc(s.view().outstanding(id), (*message).unproven) {
		s.search(id)
	}
	return s.write("", func(c *change) error {
		if r.stale() && !removed {
			return errStale
		}
		if removed || hasEnded(session) {
			c.exec("INSERT OR IGNORE INTO mail_ended VALUES (?)", id)
			if c.failSome(id) {
				return nil // and the event comes round again
			}
		}
		c.ledger.Cursor = e.Cursor
		for _, m := range c.outstanding(id) {
			if ofNextRun := session.Status == api.Running && m.moved >= session.StartedAt.UnixMilli(); ofNextRun || m.leased() {
				continue
			}
			if c.move(m, doubt); removed && m.stage == uncertain { // there is nowhere left to search
				c.touch(m)
				m.carrier = ""
			}
			if m.reply == 0 {
				c.giveUp(m, api.ReasonEnded)
			}
		}
		return nil
	})
}

// failSome fails the start of a recipient's queue, and reports whether there may be more.
func (c *change) failSome(recipient string) (more bool) {
	for _, status := range []string{api.MailPending, api.MailHeld} {
		found := c.load("INDEXED BY mail_open WHERE done = 0 AND status = ? AND recipient = ? AND sender != ? ORDER BY seq LIMIT ?+0", status, recipient, taskmaster.id, choreRows)
		for _, m := range found {
			c.move(m, fail)
		}
		more = more || len(found) == choreRows
	}
	return more
}

// Forget drops the note of a session's end once the session is removed, and no message names it.
func Forget(ctx context.Context, db *store.DB) error {
	return db.Sweep(ctx, "mail_ended", "session", `NOT EXISTS (SELECT 1 FROM sessions WHERE id = mail_ended.session)
		AND NOT EXISTS (SELECT 1 FROM mail WHERE sender = session) AND NOT EXISTS (SELECT 1 FROM mail WHERE recipient = session)`)
}
