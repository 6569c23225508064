package api

import (
	"encoding/json"
	"time"
)

// EventsList reads the event log.
var EventsList = declare[EventsParams, EventPage]("events.list", PermObserve,
	"Returns the events after a cursor, oldest first; 0 is the log's start. With wait, it returns once there is one.")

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

// EventsParams selects a page of events.
type EventsParams struct {
	After int64 `json:"after,omitempty"`
	Limit int   `json:"limit,omitempty"`
	Wait  bool  `json:"wait,omitempty"`
}

// Validate reports the first bad parameter.
func (p EventsParams) Validate() error {
	if p.After < 0 {
		return invalid("a cursor is 0 or more, not %d", p.After)
	}
	if p.Limit < 0 || p.Limit > MaxEventPage {
		return invalid("limit is at most %d events, not %d", MaxEventPage, p.Limit)
	}
	return nil
}

// An EventPage is a run of events. Cursor is where the next page starts.
type EventPage struct {
	Events []Event `json:"events"`
	Cursor int64   `json:"cursor"`
}
