package pluginhost

// Delivering events: from the log, one at a time, behind a cursor that is stored after each answer.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	// eventTimeout is longer than health checks take to replace a frozen worker, whose event so is not given up.
	eventTimeout     = 5 * time.Minute
	eventAttempts    = 3
	eventPause       = time.Second     // after a failure
	resubscribeGrace = 5 * time.Second // for a worker that subscribes after its setup
	// maxUnstored is how many events that are not for a plugin its stored cursor may
	// lag by. Storing it after each would cost every event a write for every plugin.
	maxUnstored = 10_000
)

func listens(r *Record) bool {
	return slices.Contains(r.Manifest.Capabilities, plugin.EventsSubscribe.Capability)
}

func (h *Service) storedCursor(id string) (cursor int64, found bool, err error) {
	return store.One(h.DB, store.Value[int64], "SELECT cursor FROM plugin_cursors WHERE plugin = ?", id)
}

// placeCursor has a plugin's events begin with the first worker that can subscribe.
func (h *Service) placeCursor(_ context.Context, r *Record, _ *plugin.InitializeParams) error {
	_, found, err := h.storedCursor(r.ID)
	if err != nil || found == listens(r) {
		return err
	}
	return h.DB.Write(func(tx *store.Tx) (err error) {
		if found {
			_, err = tx.Exec("DELETE FROM plugin_cursors WHERE plugin = ?", r.ID)
		} else {
			_, err = tx.Exec("INSERT INTO plugin_cursors SELECT ?, coalesce(max(cursor), 0) FROM events", r.ID)
		}
		return err
	})
}

// A delivery is one worker's way through the log.
type delivery struct {
	h              *Service
	w              *Worker
	id, home       string // the plugin, and the default company
	cursor, stored int64
}

func (h *Service) deliverEvents(ctx context.Context, w *Worker) {
	d := &delivery{h: h, w: w, id: w.Record().ID}
	if !listens(w.Record()) || !d.insist(ctx, d.begin) {
		return
	}
	d.insist(ctx, func(ctx context.Context) error {
		if err := d.save(); err != nil { // no second event goes out while one could repeat
			return err
		}
		return h.Events.Until(ctx, func() (bool, error) { return false, d.catchUp(ctx) })
	})
	_ = d.save() // otherwise the next worker starts a little earlier
}

// insist repeats a step that fails, as on a full disk, and reports whether it succeeded before the worker went.
func (d *delivery) insist(ctx context.Context, step func(context.Context) error) bool {
	for {
		err := step(ctx)
		if err == nil || errors.Is(err, errGone) || ctx.Err() != nil {
			return err == nil
		}
		d.w.note("error", "cannot deliver events, and will try again: %v", err)
		nap.For(ctx, eventPause)
	}
}

// begin finds the worker's place, and gives it time to make its predecessor's
// subscriptions again: until then, events that it is owed would be passed over.
func (d *delivery) begin(ctx context.Context) error {
	home, err1 := d.h.Companies.Find("")
	cursor, _, err2 := d.h.storedCursor(d.id)
	expected, err3 := store.All(d.h.DB, store.Value[string], "SELECT subscription FROM plugin_subscriptions WHERE plugin = ?", d.id)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	d.home, d.cursor, d.stored = home.ID, cursor, cursor
	grace, cancel := context.WithTimeout(ctx, resubscribeGrace)
	defer cancel()
	late := d.w.subscriptions.grew.Until(grace, func() (bool, error) {
		for _, s := range d.w.subscriptions.all() {
			key := s.key()
			expected = slices.DeleteFunc(expected, func(k string) bool { return k == key })
		}
		return len(expected) == 0, nil
	})
	if late == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	d.w.note("warn", "the worker no longer subscribes to %v", expected)
	return d.h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("DELETE FROM plugin_subscriptions WHERE plugin = ? AND subscription IN (SELECT value FROM json_each(?))",
			d.id, string(plugin.JSON(expected)))
		return err
	})
}

// catchUp goes through the log to its end.
func (d *delivery) catchUp(ctx context.Context) error {
	for ctx.Err() == nil {
		page, err := d.h.Events.List(ctx, api.EventsParams{After: d.cursor, Limit: 100, EventFilter: deliverable})
		if wire.CodeOf(err) == api.CodeCursorExpired {
			if err = d.skipTrimmed(ctx); err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		for _, logged := range page.Events {
			e, ok := shapeEvent(logged, d.home)
			if _, own := ownEvents[logged.Type]; ok && own && logged.SessionID != "" && d.h.Board != nil {
				run, _, err := d.h.Board.RunOf(logged.SessionID)
				if err != nil {
					return err
				}
				e.CompanyID = cmp.Or(run.CompanyID, e.CompanyID)
			}
			if ok && slices.ContainsFunc(d.w.subscriptions.all(), func(s subscription) bool { return s.matches(e) }) {
				if err := d.send(ctx, logged.Cursor, e); err != nil {
					return err
				}
			}
		}
		if d.cursor = page.Cursor; d.cursor-d.stored >= maxUnstored {
			err = d.save()
		}
		if err != nil || len(page.Events) == 0 {
			return err
		}
	}
	return ctx.Err()
}

// send moves the cursor past an event, unless the worker goes before it has answered.
func (d *delivery) send(ctx context.Context, cursor int64, e plugin.Event) error {
	d.cursor = cursor - 1
	held, done, err := d.w.hold(ctx, e.CompanyID, plugin.EventsSubscribe.Capability)
	if err == nil { // otherwise the event is not the plugin's to see
		defer done()
		for attempt := 1; withdrawn(held) == nil; attempt++ {
			if _, err = Invoke(held, d.w, e.CompanyID, plugin.OnEvent, plugin.OnEventParams{Event: e}, eventTimeout); err == nil {
				break
			}
			switch {
			case !d.w.alive():
				d.w.unanswered.Store(&unanswered{cursor, e.EventType, e.CompanyID})
				return errGone
			case attempt == eventAttempts:
				return d.giveUp(cursor, cursor, e.CompanyID, fmt.Sprintf("%s failed %d times: %v", e.EventType, attempt, err))
			}
			nap.For(held, eventPause)
		}
	}
	d.cursor = cursor
	return d.save()
}

func (d *delivery) skipTrimmed(ctx context.Context) error {
	oldest, err := d.h.Events.List(ctx, api.EventsParams{Limit: 1}) // the log is never trimmed to nothing
	if err != nil {
		return err
	}
	return d.giveUp(d.cursor+1, oldest.Events[0].Cursor-1, "", "the log was trimmed before the plugin got that far")
}

// giveUp moves the cursor past events that were not delivered, and tells the owner.
func (d *delivery) giveUp(from, to int64, company, reason string) error {
	lost := api.PluginUndelivered{Plugin: d.id, From: from, To: to, Reason: shorten(reason, maxFailure)}
	err := d.h.DB.Write(func(tx *store.Tx) error {
		return cmp.Or(d.put(tx, to), keepRecord(tx, d.id, api.RecordUndelivered, company, lost.Reason, lost),
			d.h.Events.Append(tx, api.EventPluginUndelivered, time.Now(), "", lost))
	})
	if err == nil {
		d.w.note("error", "the events %d to %d are not delivered: %s", from, to, reason)
	}
	return err
}

func (d *delivery) save() error {
	if d.cursor == d.stored {
		return nil
	}
	return d.h.DB.Write(func(tx *store.Tx) error { return d.put(tx, d.cursor) })
}

func (d *delivery) put(tx *store.Tx, cursor int64) error {
	_, err := tx.Exec("UPDATE plugin_cursors SET cursor = max(cursor, ?) WHERE plugin = ?", cursor, d.id)
	tx.After(func() {
		d.cursor, d.stored = cursor, cursor
		if e := d.w.unanswered.Load(); e != nil && e.cursor <= cursor {
			d.w.unanswered.Store(nil)
		}
	})
	return err
}
