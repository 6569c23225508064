package events

// Filters find their events through indexes, one type at a time, so that the
// work depends on the size of the page and not on that of the log.

import (
	"encoding/json"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// nearby is the longest stretch of the log that is read through, which is less
// work than the indexes for a reader that keeps up.
const nearby = 256

// A search is for the first or last matches in the cursors above after, up to end.
type search struct {
	api.EventFilter
	after, end int64
	limit      int
	order      string // ASC for the first, DESC for the last
}

// find returns the matches in the search's order. It reports whether it stopped
// before the stretch's end, at the limit or at the size of a page.
func (l *Log) find(s search) (events []api.Event, cut bool, err error) {
	cursors, err := l.cursors(s)
	if err != nil || len(cursors) == 0 {
		return []api.Event{}, false, err
	}
	if slices.Sort(cursors); s.order == "DESC" {
		slices.Reverse(cursors)
	}
	list, _ := json.Marshal(cursors[:min(len(cursors), s.limit)])
	rows, err := l.db.Query("SELECT * FROM events WHERE cursor IN (SELECT value FROM json_each(?)) ORDER BY cursor "+s.order, string(list))
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	events, size := []api.Event{}, 0
	for size <= maxPageBytes && rows.Next() {
		e, err := scan(rows.Scan)
		if err != nil {
			return nil, false, err
		}
		events, size = append(events, e), size+len(e.Data)
	}
	return events, len(events) == s.limit || size > maxPageBytes, rows.Err()
}

// cursors returns those of the matches that a search wants, in no order, and maybe those of more matches.
func (l *Log) cursors(s search) (cursors []int64, err error) {
	stretch := "cursor > ?1 AND cursor <= ?2 ORDER BY cursor " + s.order + " LIMIT ?3"
	if everything := s.Session == "" && len(s.Types)+len(s.Exclude) == 0; everything || s.end-s.after <= nearby {
		heads, err := store.All(l.db, func(scan store.Scan) (e api.Event, err error) {
			err = scan(&e.Cursor, &e.Type, &e.SessionID)
			return e, err
		}, "SELECT cursor, type, session FROM events WHERE "+stretch, s.after, s.end, max(s.limit, nearby))
		for _, e := range heads {
			if s.MatchesType(e.Type) && (s.Session == "" || s.Session == e.SessionID) {
				cursors = append(cursors, e.Cursor)
			}
		}
		return cursors, err
	}
	types, err := store.All(l.db, store.Value[string], `
		WITH RECURSIVE types (name) AS (
			SELECT min(type) FROM events
			UNION ALL SELECT (SELECT min(type) FROM events WHERE type > name) FROM types WHERE name IS NOT NULL)
		SELECT name FROM types WHERE name IS NOT NULL`)
	for _, kind := range types {
		if !s.MatchesType(kind) {
			continue
		}
		query, args := "events_by_type WHERE type = ?4 AND ", []any{s.after, s.end, s.limit, kind}
		if s.Session != "" {
			query, args = "events_by_session WHERE type = ?4 AND session = ?5 AND ", append(args, s.Session)
		}
		some, err := store.All(l.db, store.Value[int64], "SELECT cursor FROM events INDEXED BY "+query+stretch, args...)
		if err != nil {
			return nil, err
		}
		cursors = append(cursors, some...)
	}
	return cursors, err
}
