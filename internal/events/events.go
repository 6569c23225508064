// Package events is the durable event log. An event commits together with the
// change that it tells of, and readers wait for the next without polling.
package events

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the log's tables. Trim always leaves the newest row, so a cursor
// is never used twice.
var Schema = store.Schema{Name: "events", Steps: []string{`
	CREATE TABLE events (
		cursor  INTEGER PRIMARY KEY,
		type    TEXT NOT NULL,
		time    INTEGER NOT NULL,
		session TEXT NOT NULL,
		data    TEXT NOT NULL
	);
	CREATE INDEX events_of_session_ends ON events (session) WHERE type IN ('session.ended', 'session.lost');
`, `
	CREATE INDEX events_of_sessions ON events (cursor) WHERE type > 'session.' AND type < 'session/';
`, `
	CREATE INDEX events_by_type ON events (type);
	CREATE INDEX events_by_session ON events (session, type);
`, `
	CREATE TABLE events_inherited AS SELECT coalesce(max(cursor), 0) AS last FROM events;
`}}

// maxPageBytes ends a page early, so that large events still fit a message.
const maxPageBytes = 4 << 20

// A Log is the event log of one database.
type Log struct {
	db *store.DB
	// Bell rings after each commit that added an event.
	bell.Bell
	// Lives rings after each commit in which a session started, ended, was lost or was removed.
	Lives bell.Bell

	observers []Observer
	end       atomic.Int64 // the newest event that readers may see; 0 until one is added
}

// New returns the log in db.
func New(db *store.DB) *Log { return &Log{db: db} }

// An Observer is told of each event once it has committed. It must not block, nor write.
type Observer func(kind, sessionID string, data any)

// Observe adds an observer, before anything is appended.
func (l *Log) Observe(o Observer) { l.observers = append(l.observers, o) }

// Append adds an event to tx. sessionID may be empty. Readers of pages get it
// only once the functions given to tx.After before this call have run.
func (l *Log) Append(tx *store.Tx, kind string, at time.Time, sessionID string, data any) error {
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	result, err := tx.Exec("INSERT INTO events (type, time, session, data) VALUES (?, ?, ?, ?)",
		kind, at.UnixMilli(), sessionID, string(text))
	if err != nil {
		return err
	}
	cursor, err := result.LastInsertId()
	tx.After(func() {
		l.end.Store(cursor)
		l.Ring()
		switch kind {
		case api.EventSessionStarted, api.EventSessionEnded, api.EventSessionLost, api.EventSessionRemoved:
			l.Lives.Ring()
		}
		for _, observe := range l.observers {
			observe(kind, sessionID, data)
		}
	})
	return err
}

// List implements events.list.
func (l *Log) List(ctx context.Context, p api.EventsParams) (page api.EventPage, err error) {
	page.Cursor = p.After
	err = l.Until(ctx, func() (bool, error) {
		page, err = l.page(p.EventFilter, page.Cursor, cmp.Or(p.Limit, api.MaxEventPage))
		return !p.Wait || len(page.Events) > 0, err
	})
	return page, err
}

func (l *Log) page(filter api.EventFilter, after int64, limit int) (page api.EventPage, err error) {
	end, err := l.End()
	if err != nil {
		return page, err
	}
	events, cut, err := l.find(search{filter, after, end, limit, "ASC"})
	if err != nil {
		return page, err
	}
	// This comes last, so that it also sees a trim during the search.
	oldest, _, err := store.One(l.db, store.Value[int64], "SELECT coalesce(min(cursor), 0) FROM events")
	if after > 0 && oldest > after+1 {
		return page, wire.Errorf(api.CodeCursorExpired,
			"the events after %d have been removed; the oldest is %d, so go on after %d", after, oldest, oldest-1)
	}
	if cut {
		end = events[len(events)-1].Cursor
	}
	return api.EventPage{Events: events, Cursor: max(after, end)}, err
}

// Recent implements events.recent.
func (l *Log) Recent(_ context.Context, p api.RecentParams) (page api.EventPage, err error) {
	page.Events = []api.Event{}
	if page.Cursor, err = l.End(); err == nil && p.Limit > 0 {
		page.Events, _, err = l.find(search{p.EventFilter, 0, page.Cursor, p.Limit, "DESC"})
		slices.Reverse(page.Events)
	}
	return page, err
}

// End returns the cursor of the newest event, or 0.
func (l *Log) End() (int64, error) {
	if end := l.end.Load(); end > 0 {
		return end, nil
	}
	end, _, err := store.One(l.db, store.Value[int64], "SELECT coalesce(max(cursor), 0) FROM events")
	return end, err
}

// Ends returns a session's ended and lost events, newest first.
func (l *Log) Ends(sessionID string) ([]api.Event, error) {
	return store.All(l.db, scan,
		"SELECT * FROM events WHERE session = ? AND type IN ('session.ended', 'session.lost') ORDER BY cursor DESC", sessionID)
}

// NextOfLives returns the first event after a cursor of those that Lives rings for.
func (l *Log) NextOfLives(after int64) (e api.Event, found bool, err error) {
	return store.One(l.db, scan, `
		SELECT * FROM events INDEXED BY events_of_sessions WHERE type > 'session.' AND type < 'session/' AND cursor > ?
		AND type IN ('session.started', 'session.ended', 'session.lost', 'session.removed') ORDER BY cursor LIMIT 1`, after)
}

func scan(scan store.Scan) (e api.Event, err error) {
	var millis int64
	err = scan(&e.Cursor, &e.Type, &millis, &e.SessionID, (*[]byte)(&e.Data))
	e.Time = time.UnixMilli(millis).UTC()
	return e, err
}
