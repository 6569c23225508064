package vt

import (
	"slices"
	"strings"
)

// Terminals disagree in the corners. These are the ones where a peer parts from
// vt, so generated input stays out of them.

func isCSI(op, finals string) bool {
	return strings.HasPrefix(op, "\x1b[") && strings.Contains(finals, op[len(op)-1:])
}

func isOneOf(op string, ops ...string) bool { return slices.Contains(ops, op) }

func isText(op string) bool { return op[0] >= ' ' }

func isSave(op string) bool { return isOneOf(op, "\x1b7", "\x1b[s", "\x1b[?1049h") }

func isRestore(op string) bool { return isOneOf(op, "\x1b8", "\x1b[u", "\x1b[?1049l") }

func hasWide(s string) bool { return strings.ContainsAny(s, "世界😀") }

func setsBackground(op string) bool {
	t := New(1, 1)
	feed(t, op)
	return t.pen.bg != 0
}

func showsWide(t *Terminal) bool { return hasWide(t.Text(TextOptions{})) }

func xtermQuirk(t *Terminal, op string) bool {
	switch {
	case isCSI(op, "m"): // half of a wide character that is cut gets the pen's background, as does a skipped column
		return setsBackground(op) && showsWide(t)
	case hasWide(op):
		return t.pen.bg != 0 || t.main.saved.pen.bg != 0 || t.alt.saved.pen.bg != 0
	case op == "\x1b[1J": // it crashes in the last cell
		return t.x == t.cols-1 && t.y == t.rows-1
	case isCSI(op, "S"): // SU does not add to its scrollback, and keeps a pending wrap
		return t.top == 0 && t.altMode == 0 || t.pendingWrap
	case isCSI(op, "T"): // SD does not use the pen's background
		return t.pen.bg != 0 || t.pendingWrap
	case isCSI(op, "ABCDEFde") && t.origin: // it adds the top margin a second time
		return t.top > 0
	case isSave(op): // it saves only one character set, and not origin mode
		return t.origin || t.charsets != charsets{} || op == "\x1b[?1049h" && (t.pen.bg != 0 || t.pendingWrap)
	case isRestore(op): // its saved row moves with the scrollback
		return t.origin || t.charsets != charsets{} || t.altMode == 0 && t.history.rows > 0
	case strings.Contains(op, "_"): // it leaves this one out of line drawing
		return t.charsets.active() != 0
	}
	return t.pendingWrap && (isCSI(op, "Zg") || op == "\x1bH")
}

func tmuxQuirk(t *Terminal, op string) bool {
	wraps := t.edge()+len(op) >= t.cols
	switch {
	case t.pendingWrap && !isText(op) && op != "\r\n" && !isCSI(op, "mHK"): // its cursor is then past the last column
		return true
	case isCSI(op, "@"): // a long ICH leaves characters behind
		return !isOneOf(op, "\x1b[0@", "\x1b[1@") || t.x == t.cols-1
	case isCSI(op, "LM"): // IL and DL keep the column, and work outside the region
		return t.x > 0 || t.y < t.top || t.y > t.bottom
	case isCSI(op, "r"): // DECSTBM takes a bottom of 0 as 1, and ignores origin mode
		return strings.HasSuffix(op, ";0r") || t.origin
	case strings.Contains(op, "1049"): // the screens share a saved cursor, and it has a second one for this mode
		return t.origin || t.charsets != charsets{} || op == "\x1b[?1049l" == (t.altMode == 0)
	case isSave(op) || isRestore(op):
		return t.altMode != 0 || t.origin || t.top > 0
	case strings.HasSuffix(op, "b") && op[0] != esc: // REP stops at the end of the row
		return t.edge()+15 > t.cols
	case hasWide(op): // it leaves half of a wide character that is cut, so those are left to the recordings
		return true
	case isText(op): // it wraps after inserting, and without the pen's background
		return wraps && (t.modes&(modeInsert|modeNoWrap) != 0 || t.pen.bg != 0)
	}
	return false
}
