package api

import "time"

// Methods for a session's input, screen and viewers.
var (
	SessionType = declare[TypeParams, Empty]("session.type", PermControl,
		"Sends text or bytes as one piece: a paste, where the program has bracketed paste on.")
	SessionKeys = declare[KeysParams, Empty]("session.keys", PermControl,
		"Presses named keys, encoded for the program's modes.")
	SessionResize = declare[ResizeParams, Empty]("session.resize", PermControl,
		"Sets the size of a session's terminal.")
	SessionScreen = declare[ScreenParams, Screen]("session.screen", PermObserve,
		"Returns the screen as text, also after the session ended.")
	SessionAttach = declare[AttachParams, Attachment]("session.attach", PermControl,
		"Opens a viewer: a repaint and then live output for a terminal, or both logs for a piped session. Needs a handshake.")
	SessionView = declare[ViewParams, Empty]("session.view", PermControl,
		"Tells a session that a viewer's terminal has changed.")
	SessionDetach = declare[DetachParams, Empty]("session.detach", PermControl,
		"Ends a terminal viewer's stream, with the bytes that leave its terminal clean.")
	SessionLocate = declare[Target, Location]("session.locate", PermControl,
		"Returns a session with the socket of its holder, which serves session.attach, view, detach and ack without the daemon.")
)

// TypeParams is input for a session: Text or Data, then Enter, then EOF.
type TypeParams struct {
	Op
	Session string `json:"session"`
	Text    string `json:"text,omitempty"`
	Data    []byte `json:"data,omitempty"`
	Enter   bool   `json:"enter,omitempty"`
	// EOF closes a piped session's stdin, or presses a terminal's C-d.
	EOF bool `json:"eof,omitempty"`
	// IfInputs refuses the call, with conflict, unless the session has had
	// exactly this many inputs. It is for typing only into a screen that was looked at.
	IfInputs *int64 `json:"ifInputs,omitempty"`
}

// Validate reports the first bad parameter.
func (p TypeParams) Validate() error {
	if p.Text != "" && len(p.Data) > 0 {
		return invalid("give text or data, not both")
	}
	if len(p.Text)+len(p.Data) > MaxInput {
		return invalid("the input is over the limit of %d bytes a call; send it in parts", MaxInput)
	}
	return nil
}

// KeysParams names keys, such as C-c, Up or Enter.
type KeysParams struct {
	Op
	Session string   `json:"session"`
	Keys    []string `json:"keys"`
}

// ResizeParams is a session's new size.
type ResizeParams struct {
	Op
	Session string `json:"session"`
	Size
}

// Validate reports the first bad parameter.
func (p ResizeParams) Validate() error { return CheckSize(p.Size) }

// ScreenParams says how to show a screen.
type ScreenParams struct {
	Session    string `json:"session"`
	Scrollback bool   `json:"scrollback,omitempty"`
	ANSI       bool   `json:"ansi,omitempty"` // keep colours and styles
	Join       bool   `json:"join,omitempty"` // make one line of rows that wrapped
}

// A Screen is what a session's terminal shows. The cursor counts from 0.
type Screen struct {
	Text      string `json:"text"`
	Title     string `json:"title"`
	CursorCol int    `json:"cursorCol"`
	CursorRow int    `json:"cursorRow"`
	Size
	BracketedPaste bool `json:"bracketedPaste"`
	// While the session runs: how many inputs it has had, each call and each
	// piece of a viewer's typing being one; when the last was; and the offset
	// that the screen shows at least up to.
	Inputs    int64     `json:"inputs"`
	LastInput time.Time `json:"lastInput,omitzero"`
	Offset    int64     `json:"offset"`
}

// A Terminal is what a viewer's terminal said about itself.
type Terminal struct {
	// Colors maps "10", "11", "12" and "4;N" to values like rgb:ffff/ffff/ffff.
	Colors map[string]string `json:"colors,omitempty"`
	Kitty  bool              `json:"kitty,omitempty"` // it has the kitty keyboard protocol
	Modes  map[int]bool      `json:"modes,omitempty"` // optional private modes that it knows
	// The size of a cell in pixels, where known.
	CellWidth  int `json:"cellWidth,omitempty"`
	CellHeight int `json:"cellHeight,omitempty"`
}

// A View is a viewer's terminal. One with no size never resizes the session.
type View struct {
	Size
	Terminal *Terminal `json:"terminal,omitempty"`
}

// Validate reports the first bad parameter.
func (v View) Validate() error { return checkOptionalSize(v.Size) }

// AttachParams describes a viewer.
type AttachParams struct {
	Session string `json:"session"`
	View
	// Input is a stream that the caller has opened; without one the viewer is
	// read-only. Its clean end closes a piped session's stdin.
	Input *uint32 `json:"input,omitempty"`
	// Raw treats a terminal like a pipe: Stdout is its log, with no repaint, and the
	// clean end of Input is an end of file for each later read.
	Raw bool `json:"raw,omitempty"`
	// From and StderrFrom are where a piped session's streams start: by default
	// at the acknowledged offset if it is lossless, else at the oldest.
	From       *int64 `json:"from,omitempty"`
	StderrFrom *int64 `json:"stderrFrom,omitempty"`
	// SSHAuthSock is the socket of the viewer's SSH agent.
	SSHAuthSock string `json:"sshAuthSock,omitempty"`
	// MaxScrollback is the most rows of scrollback in the first repaint; by default it has all.
	MaxScrollback int `json:"maxScrollback,omitempty"`
	// Resume lets the viewer carry on after its connection breaks.
	Resume *Resume `json:"resume,omitempty"`
}

// Resume names a viewer across connections. An attach with a key that the
// session knows takes the place of the earlier one. For a piped session or a raw
// viewer it carries only input: Stdout is empty, and ends once that is over.
type Resume struct {
	Key string `json:"key"` // the viewer's own choice
	// Again fails the call, as outcome_unknown, unless the session knows the key.
	Again bool `json:"again,omitempty"`
	// Shown is how many bytes a terminal's viewer has had, over all its connections.
	Shown int64 `json:"shown,omitempty"`
}

// Validate reports the first bad parameter.
func (p AttachParams) Validate() error {
	if p.MaxScrollback < 0 {
		return invalid("maxScrollback is a number of rows, or 0 for all, not %d", p.MaxScrollback)
	}
	if r := p.Resume; r != nil && (r.Key == "" || len(r.Key) > MaxName || r.Shown < 0) {
		return invalid("resume needs a key of 1 to %d bytes, and shown cannot be negative", MaxName)
	}
	return p.View.Validate()
}

// An Attachment is an open viewer. Its streams end when the session does.
type Attachment struct {
	Viewer int     `json:"viewer"`
	Run    int     `json:"run"`
	Stdout Output  `json:"stdout"`
	Stderr *Output `json:"stderr,omitempty"`
	// Typed answers Resume while the session runs: how many bytes it has taken under that key. Input goes on from there.
	Typed *int64 `json:"typed,omitempty"`
}

// ViewParams is a viewer's changed terminal.
type ViewParams struct {
	Session string `json:"session"`
	Viewer  int    `json:"viewer"`
	View
}

// DetachParams names a viewer.
type DetachParams struct {
	Session string `json:"session"`
	Viewer  int    `json:"viewer"`
}

// A Location is a session and, while it runs, its holder's socket.
type Location struct {
	Session Session `json:"session"`
	Socket  string  `json:"socket,omitempty"`
}
