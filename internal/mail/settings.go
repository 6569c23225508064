package mail

import (
	"context"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

const (
	// envelopeSize is what a message counts for in the store, beside its content.
	envelopeSize = 128
	// leastChainDays is how long a chain outlasts its last message, whatever the retention.
	leastChainDays = 90
)

var defaults = api.MailSettings{
	Revision: 1, Enabled: true, MaxConcurrent: 3, RetentionDays: 30,
	RequestTimeoutMs: (30 * time.Minute).Milliseconds(), ReceiptTimeoutMs: time.Hour.Milliseconds(),
	MaxQueuedBytes: 16 << 20, MaxStoredBytes: 50 << 20,
}

// The ledger is what is known of mail as a whole.
type ledger struct {
	Settings       api.MailSettings
	Last           int64 // the newest message's seq
	Queued, Stored int64 // bytes
	Cursor         int64 // the last session event that mail has acted on
}

func (l ledger) holds() bool { return l.Settings.Paused || !l.Settings.Enabled }

// lifespan is how many milliseconds after its completion a message leaves an age.
func (l ledger) lifespan(age int) int64 {
	days := l.Settings.RetentionDays
	if age != whole {
		days = max(days, leastChainDays)
	}
	return int64(days) * (24 * time.Hour).Milliseconds()
}

// admit reports whether count messages of a size can be taken in.
func (l ledger) admit(count int, size int64) error {
	switch n := int64(count); {
	case !l.Settings.Enabled:
		return wire.Errorf(api.CodeDisabled, "mail is turned off; the owner turns it on with berth mail settings --enabled")
	case l.Queued+n*size > l.Settings.MaxQueuedBytes:
		return wire.Errorf(api.CodeQueueFull,
			"undelivered mail would pass its limit of %d bytes; have some read, cancel some, or raise berth mail settings --max-queued-bytes", l.Settings.MaxQueuedBytes)
	case l.Stored+n*(size+envelopeSize) > l.Settings.MaxStoredBytes:
		return wire.Errorf(api.CodeStorageFull,
			"stored mail would pass its limit of %d bytes; raise berth mail settings --max-stored-bytes, or lower --retention-days", l.Settings.MaxStoredBytes)
	}
	return nil
}

func (l ledger) report() api.MailSettings {
	s := l.Settings
	s.QueuedBytes, s.StoredBytes = l.Queued, l.Stored
	s.NearlyFull = 10*l.Queued >= 9*s.MaxQueuedBytes || 10*l.Stored >= 9*s.MaxStoredBytes
	return s
}

func (s *Service) settings(context.Context, api.Empty) (api.MailSettings, error) {
	return s.ledger.Load().report(), nil
}

func (s *Service) configure(ctx context.Context, p api.ConfigureParams) (result api.MailSettings, err error) {
	if callerOf(ctx) != api.Owner {
		return result, wire.Errorf(api.CodeForbidden, "only the owner changes mail's settings, from outside any session")
	}
	err = s.write(api.Owner, func(c *change) error {
		before, to := c.ledger, &c.ledger.Settings
		if err := checkRevision(p.ExpectedRevision, to.Revision); err != nil {
			return err
		}
		set(&to.Enabled, p.Enabled)
		set(&to.Paused, p.Paused)
		set(&to.MaxConcurrent, p.MaxConcurrent)
		set(&to.RequestTimeoutMs, p.RequestTimeoutMs)
		set(&to.ReceiptTimeoutMs, p.ReceiptTimeoutMs)
		set(&to.RetentionDays, p.RetentionDays)
		set(&to.MaxHops, p.MaxHops)
		set(&to.MaxQueuedBytes, p.MaxQueuedBytes)
		set(&to.MaxStoredBytes, p.MaxStoredBytes)
		if c.ledger != before {
			to.Revision++
			c.event(api.EventMailSettings, "", c.ledger.report())
			c.tx.After(s.waits.ringAll)
			c.tx.After(func() { s.wakeBy(0) })
		}
		if c.ledger.holds() && !before.holds() {
			for _, m := range c.everyIn(api.MailPending) {
				c.move(m, hold)
			}
		} else if !c.ledger.holds() && before.holds() {
			for _, m := range c.everyIn(api.MailHeld) {
				if !c.parked(m) {
					c.move(m, release)
				}
			}
		}
		result = c.ledger.report()
		return dispatch.From(ctx).Op.Finish(c.tx, result)
	})
	return result, err
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func checkRevision(expected *int64, actual int64) error {
	if expected != nil && *expected != actual {
		return wire.Errorf(api.CodeRevisionConflict, "it has changed: its revision is %d, not %d; look at it again", actual, *expected)
	}
	return nil
}
