package api

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Methods that read the event log.
var (
	EventsList = declare[EventsParams, EventPage]("events.list", PermObserve,
		"Returns the events after a cursor, oldest first; 0 is the log's start. With wait, it returns once there is one. "+
			"The returned cursor moves past events that the filter skips.")
	EventsRecent = declare[RecentParams, EventPage]("events.recent", PermObserve,
		"Returns the newest events that pass a filter, oldest first, and the cursor of the log's end. With no limit it returns only that cursor.")
)

// Event types, and the type of each one's data.
const (
	EventSessionStarted = "session.started" // Session; also for each restart
	EventSessionEnded   = "session.ended"   // Session
	EventSessionLost    = "session.lost"    // Session; its status became unknown
	EventSessionRemoved = "session.removed" // Session
	EventSessionResized = "session.resized" // Size
	EventProcessStarted = "process.started" // ProcessEvent
	EventProcessExited  = "process.exited"  // ProcessEvent
	EventProcessMissed  = "process.missed"  // Empty; process events could not be kept
)

// An Event is one entry of the log. Cursors rise by one, and are never reused.
type Event struct {
	Cursor    int64           `json:"cursor"`
	Type      string          `json:"type"`
	Time      time.Time       `json:"time"`
	SessionID string          `json:"sessionId,omitempty"`
	Data      json.RawMessage `json:"data"`
}

// A ProcessEvent tells of one process in a session's tree. ExitCode or Signal
// is set where the process has exited and berth saw how.
type ProcessEvent struct {
	Process
	ExitCode *int    `json:"exitCode,omitempty"`
	Signal   *string `json:"signal,omitempty"`
}

// An EventFilter selects events. The zero filter passes all.
type EventFilter struct {
	Session string   `json:"session,omitempty"` // a whole id
	Types   []string `json:"types,omitempty"`   // prefixes, of which a type must have one
	Exclude []string `json:"exclude,omitempty"` // prefixes, of which it must have none
}

// MatchesType reports whether f passes events of a type.
func (f EventFilter) MatchesType(kind string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(kind, prefix) }
	return (len(f.Types) == 0 || slices.ContainsFunc(f.Types, starts)) && !slices.ContainsFunc(f.Exclude, starts)
}

func (f EventFilter) check(limit int) error {
	if limit < 0 || limit > MaxEventPage {
		return invalid("limit is at most %d events, not %d", MaxEventPage, limit)
	}
	if n := len(f.Types) + len(f.Exclude); n > MaxEventPrefixes {
		return invalid("types and exclude have at most %d prefixes together, not %d", MaxEventPrefixes, n)
	}
	return nil
}

// MaxEventPrefixes bounds the prefixes in one filter.
const MaxEventPrefixes = 64

// EventsParams selects a page of events.
type EventsParams struct {
	After int64 `json:"after,omitempty"`
	Limit int   `json:"limit,omitempty"`
	Wait  bool  `json:"wait,omitempty"`
	EventFilter
}

// Validate reports the first bad parameter.
func (p EventsParams) Validate() error {
	if p.After < 0 {
		return invalid("a cursor is 0 or more, not %d", p.After)
	}
	return p.check(p.Limit)
}

// RecentParams selects the newest events.
type RecentParams struct {
	Limit int `json:"limit,omitempty"`
	EventFilter
}

// Validate reports the first bad parameter.
func (p RecentParams) Validate() error { return p.check(p.Limit) }

// An EventPage is a run of events. Cursor is where the next page starts.
type EventPage struct {
	Events []Event `json:"events"`
	Cursor int64   `json:"cursor"`
}
