package api

import (
	"encoding/json"
	"time"
)

// Methods that read what plugins' workers have sent.
var (
	PluginStream = declare[PluginStreamParams, PluginStreamPage]("plugin.stream", PermAdmin,
		"Returns what a plugin sent on a company's channel after a cursor, oldest first. With wait, it returns once there is something. "+
			"With no cursor it returns at once, with the cursor to follow from.")
	PluginRecords = declare[PluginRecordsParams, []PluginRecord]("plugin.records", PermAdmin,
		"Returns the newest activity, metrics, telemetry, spans and undelivered events that are kept for a plugin, oldest first.")
	PluginMetrics = declare[Empty, []PluginSeries]("plugin.metrics", PermObserve,
		"Sums up the metrics that plugins have written since the daemon started.")
)

// Events that plugins cause, or that concern their delivery.
const (
	EventActivityLogged    = "activity.logged"    // CompanyEvent
	EventPluginEmitted     = "plugin.emitted"     // PluginEmission; subscribers get it as plugin.ID.NAME
	EventPluginUndelivered = "plugin.undelivered" // PluginUndelivered
)

// A PluginEmission is an event that a plugin published.
type PluginEmission struct {
	Plugin    string          `json:"plugin"`
	Name      string          `json:"name"`
	CompanyID string          `json:"companyId"`
	Payload   json.RawMessage `json:"payload"`
}

// PluginUndelivered says that a plugin will not get the events from one cursor to another, both included.
type PluginUndelivered struct {
	Plugin string `json:"plugin"`
	From   int64  `json:"from"`
	To     int64  `json:"to"`
	Reason string `json:"reason"`
}

// PluginStreamParams selects what followed a cursor on a channel.
type PluginStreamParams struct {
	Plugin  string `json:"plugin"`
	Company string `json:"company,omitempty"`
	Channel string `json:"channel"`
	After   int64  `json:"after,omitempty"`
	Wait    bool   `json:"wait,omitempty"`
}

// MaxPluginKey bounds, in bytes, each name and id that a worker chooses, such as a channel's.
const MaxPluginKey = 512

// Validate reports the first bad parameter.
func (p PluginStreamParams) Validate() error {
	if p.After < 0 {
		return invalid("a cursor is 0 or more, not %d", p.After)
	}
	return within("the length of a channel's name", len(p.Channel), 1, MaxPluginKey)
}

// A PluginStreamPage is a run of a channel's events. Cursor is where the next page starts.
type PluginStreamPage struct {
	Events []PluginStreamEvent `json:"events"`
	Cursor int64               `json:"cursor"`
	Open   bool                `json:"open"`             // as the channel is at Cursor
	Missed bool                `json:"missed,omitempty"` // some events before these are no longer kept
}

// A PluginStreamEvent is one thing that happened on a channel.
type PluginStreamEvent struct {
	Cursor int64           `json:"cursor"`
	Type   string          `json:"type"`            // open, message or close
	Event  json.RawMessage `json:"event,omitempty"` // of a message
}

// The kinds of record that are kept for a plugin.
const (
	RecordActivity    = "activity"
	RecordMetric      = "metric"
	RecordTelemetry   = "telemetry"
	RecordSpan        = "span"
	RecordUndelivered = "undelivered"
)

// MaxPluginRecords is how many records of each kind are kept for a plugin, and the most in one answer.
const MaxPluginRecords = 1000

// PluginRecordsParams selects records. With no kind or no company it selects all.
type PluginRecordsParams struct {
	Plugin  string `json:"plugin"`
	Company string `json:"company,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

// Validate reports the first bad parameter.
func (p PluginRecordsParams) Validate() error {
	switch p.Kind {
	case "", RecordActivity, RecordMetric, RecordTelemetry, RecordSpan, RecordUndelivered:
		return within("limit", p.Limit, 0, MaxPluginRecords)
	}
	return invalid("a kind is activity, metric, telemetry, span or undelivered, not %.40q", p.Kind)
}

// A PluginRecord is one thing that a plugin reported, or that could not be delivered to it.
type PluginRecord struct {
	Kind      string          `json:"kind"`
	Time      time.Time       `json:"time"`
	CompanyID string          `json:"companyId,omitempty"`
	Name      string          `json:"name"` // of an activity, its message
	Data      json.RawMessage `json:"data"`
}

// A PluginSeries sums up the values that a plugin wrote with one name, company and set of tags.
type PluginSeries struct {
	Plugin    string            `json:"plugin"`
	CompanyID string            `json:"companyId,omitempty"`
	Name      string            `json:"name"`
	Tags      map[string]string `json:"tags"` // a key has only ASCII letters, digits and _
	Count     int64             `json:"count"`
	Sum       float64           `json:"sum"`
	Last      float64           `json:"last"`
}
