package api

import (
	"encoding/json"
	"errors"

	"github.com/berth/berth/wire"
)

// Methods for a session's output log.
var (
	SessionLogs = declare[LogsParams, Output]("session.logs", PermObserve,
		"Opens a stream of output bytes. It fails with output_dropped or output_gap where bytes are missing. Needs a handshake.")
	SessionRead = declare[LogsParams, Chunk]("session.read", PermObserve,
		"Returns the next output bytes in the reply. With follow, it waits for some; none means the end.")
	SessionOffsets = declare[Target, Offsets]("session.offsets", PermObserve,
		"Returns where a session's logs start and end, their gaps, and where the last input and acknowledgement stand.")
	SessionAck = declare[AckParams, Empty]("session.ack", PermControl,
		"Acknowledges a lossless session's output up to an offset. It never moves back, so repeating it is safe.")
	SessionExpect = declare[ExpectParams, Match]("session.expect", PermObserve,
		"Waits for output that matches a regular expression once escape sequences are taken out.")
)

// LogsParams selects output. From is by default the oldest offset.
type LogsParams struct {
	Session string `json:"session"`
	Stderr  bool   `json:"stderr,omitempty"`
	From    *int64 `json:"from,omitempty"`
	Follow  bool   `json:"follow,omitempty"`
}

// An Output is a wire stream, and the log offset of its first byte.
type Output struct {
	Stream uint32 `json:"stream"`
	From   int64  `json:"from"`
}

// A Chunk is the output from From up to Next.
type Chunk struct {
	Data []byte `json:"data"`
	From int64  `json:"from"`
	Next int64  `json:"next"`
}

// A Span is the offsets from From up to, and without, To.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Missing returns the span of output that err says was dropped or never stored.
func Missing(err error) (span Span, ok bool) {
	failure, ok := errors.AsType[*wire.Error](err)
	if !ok || failure.Code != CodeOutputDropped && failure.Code != CodeOutputGap {
		return span, false
	}
	return span, json.Unmarshal(failure.Details, &span) == nil
}

// Offsets describes a session's two logs. A terminal has only Stdout.
type Offsets struct {
	Stdout Extent `json:"stdout"`
	Stderr Extent `json:"stderr"`
}

// An Extent describes one log.
type Extent struct {
	Oldest int64  `json:"oldest"`
	End    int64  `json:"end"`
	Gaps   []Span `json:"gaps,omitempty"`
	Input  int64  `json:"input"` // where it ended at the last input, or at this run's start
	Acked  int64  `json:"acked"`
}

// AckParams says that the reader has every byte before Offset.
type AckParams struct {
	Session string `json:"session"`
	Stderr  bool   `json:"stderr,omitempty"`
	Offset  int64  `json:"offset"`
}

// ExpectParams describes text to wait for. Pattern is in Go's syntax, where ^
// and $ match at each line. With neither offset, both logs are searched from
// the last input; otherwise only those that have one.
type ExpectParams struct {
	Session    string `json:"session"`
	Pattern    string `json:"pattern"`
	From       *int64 `json:"from,omitempty"`
	StderrFrom *int64 `json:"stderrFrom,omitempty"`
	// SkipDropped starts at the oldest offset, where the given one has been dropped.
	SkipDropped bool `json:"skipDropped,omitempty"`
}

// A Match is text that was waited for. It ends at or before Offset.
type Match struct {
	Text   string `json:"text"`
	Stderr bool   `json:"stderr,omitempty"`
	Offset int64  `json:"offset"`
}
