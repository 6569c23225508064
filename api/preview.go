package api

import "cmp"

// SessionPreviews shows the end of several sessions' output at once.
var SessionPreviews = declare[PreviewsParams, []Preview]("session.previews", PermObserve,
	"Returns the last non-blank lines of each session as plain text, leaving out sessions that do not exist. "+
		"With wait, it returns only those whose offset differs from seen, once there is one, and at most four times a second.")

// Limits on previews.
const (
	DefaultPreviewLines = 5
	MaxPreviews         = 1000 // sessions in one call
	MaxPreviewLines     = 5000 // lines in one call, over all its sessions
	MaxPreviewLine      = 1024 // bytes; the rest of a line is cut off
)

// PreviewsParams selects sessions, and how many lines to show of each.
type PreviewsParams struct {
	Sessions []PreviewTarget `json:"sessions"`
	Lines    int             `json:"lines,omitempty"`
	Wait     bool            `json:"wait,omitempty"`
}

// A PreviewTarget is a session, and the Offset of the caller's last preview of it.
type PreviewTarget struct {
	Session string `json:"session"`
	Seen    *int64 `json:"seen,omitempty"`
}

// Validate reports the first bad parameter.
func (p PreviewsParams) Validate() error {
	switch lines := cmp.Or(p.Lines, DefaultPreviewLines); {
	case len(p.Sessions) > MaxPreviews:
		return invalid("one call previews at most %d sessions, not %d", MaxPreviews, len(p.Sessions))
	case lines < 0 || lines > MaxPreviewLines/max(len(p.Sessions), 1):
		return invalid("cannot show %d lines of %d sessions: one call returns from 1 to %d lines in all", lines, len(p.Sessions), MaxPreviewLines)
	case p.Wait && len(p.Sessions) == 0:
		return invalid("name at least one session to wait for")
	}
	return nil
}

// A Preview is the end of a terminal's screen, or of a piped session's stdout
// and then its stderr. It holds no control characters.
type Preview struct {
	Session string   `json:"session"` // as the caller named it
	Offset  int64    `json:"offset"`  // the length of both logs together
	Title   string   `json:"title"`
	Lines   []string `json:"lines"`
}
