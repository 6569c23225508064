// Package vt is a terminal emulator that watches a program's output, so that
// the screen can be read as text or painted again on a real terminal.
//
// It promises that:
//   - the state does not depend on where the output was cut into reads;
//   - a snapshot, followed by every later view, gives the state that the whole
//     output gives;
//   - no query reaches a viewer, so the program gets at most one answer to each;
//   - any input costs bounded memory, and bounded time for each byte.
package vt

import "unicode/utf8"

const (
	maxSize = 1000
	// maxIdleBuffer is the largest buffer that is kept from one Feed to the next.
	maxIdleBuffer = 128 << 10
)

// Terminal is the state of one terminal. It is not safe for concurrent use.
type Terminal struct {
	cols, rows int
	main, alt  screen
	scr        *screen // main or alt
	altMode    int     // the mode that entered the alternate screen; 0 on the main one
	history    history
	packer     *packer // made by the first Compact that has work
	spareRows  []row   // the last alternate screen, erased, for the next

	cursor
	pendingWrap bool // the last column was written, and the cursor is still on it
	last        rune // the rune just printed; 0 after any control or sequence
	top, bottom int  // the scroll region, both inclusive
	tabs        []bool

	modes           mode
	cursorStyle     int
	modifyOtherKeys int
	title           string
	titles          []string
	colors          map[string]string // changed by the program, keyed like Host.Colors
	host            *Host

	links, clusters table

	in      scanner
	view    []byte // what has been copied of this Feed's view
	copied  int    // how much of this Feed's input that covers
	replies []byte
}

// cursor is what DECSC saves.
type cursor struct {
	x, y     int
	pen      style
	origin   bool
	charsets charsets
}

// New returns a blank terminal. Each size is clamped to between 1 and 1000.
func New(cols, rows int) *Terminal {
	t := &Terminal{cols: clamp(cols, 1, maxSize), rows: clamp(rows, 1, maxSize)}
	t.fullReset()
	return t
}

// NewResident is New for a terminal that lives as long as its process. Its
// scrollback is outside the Go heap, so that output alone never makes the
// collector run, and what Compact saves goes back to the system at once.
func NewResident(cols, rows int) *Terminal {
	t := New(cols, rows)
	t.history.offHeap = true
	return t
}

// Size returns the number of columns and rows.
func (t *Terminal) Size() (cols, rows int) { return t.cols, t.rows }

// Title returns the window title. It has no control characters.
func (t *Terminal) Title() string { return t.title }

// SavedTitles returns how many titles the program has pushed and not popped.
func (t *Terminal) SavedTitles() int { return len(t.titles) }

// Cursor returns the cursor's position, counted from 0.
func (t *Terminal) Cursor() (col, row int) { return t.x, t.y }

// Feed interprets program output.
//
// The view is what viewers get: p, less every query and every sequence that is
// malformed, cut short by another, or too long. An unfinished sequence or rune
// at the end is held back until it is complete. The replies are the answers for
// the program, in order. Both are valid until the next call, and view aliases p
// if nothing was taken out or held.
func (t *Terminal) Feed(p []byte) (view, replies []byte) {
	t.view, t.replies, t.copied = reuse(t.view), reuse(t.replies), 0
	p = t.in.resume(p, maxString)
	i := 0
	for i < len(p) {
		n := 1
		switch b := p[i]; {
		case printable(b):
			n = t.printASCII(p[i:])
		case b == esc:
			n = t.feedSequence(p, i)
		case b >= utf8.RuneSelf:
			if n = t.draftRunes(p[i:]); n == 0 {
				n = t.feedRune(p, i)
			}
		case b == enq:
			t.cut(p, i, n)
		default:
			t.control(b)
		}
		if n == 0 {
			break
		}
		i += n
	}
	t.in.hold(p[i:])
	if t.copied == 0 {
		return p[:i], t.replies
	}
	t.cut(p, i, 0)
	return t.view, t.replies
}

// cut leaves the n bytes at p[i] out of the view. Whatever is appended to
// t.view next takes their place.
func (t *Terminal) cut(p []byte, i, n int) {
	t.view = append(t.view, p[t.copied:i]...)
	t.copied = i + n
}

// feedRune prints the rune at p[i], and returns its length: 0 if it is unfinished.
func (t *Terminal) feedRune(p []byte, i int) int {
	r, n := decodeRune(p[i:])
	switch {
	case n == 0:
		return 0
	case isControl(r):
		// Some terminals would start a query here, and others ignore it.
		t.cut(p, i, n)
		return n
	case r == utf8.RuneError && !utf8.FullRune(p[i:i+n]):
		// If the next thing is cut or held, this half rune must not end the view.
		if next := p[i+n]; next == esc || next == enq || next >= utf8.RuneSelf {
			t.cut(p, i, n)
			t.view = utf8.AppendRune(t.view, r)
		}
	}
	t.print(r)
	return n
}

// feedSequence runs the sequence at p[i], and returns its length: 0 if it is unfinished.
func (t *Terminal) feedSequence(p []byte, i int) int {
	if s, n := t.in.scanSGR(p[i:]); n > 0 {
		t.pen.apply(s)
		t.last = 0
		return n
	}
	s, n := t.in.scan(p[i:], maxString)
	if n == 0 {
		return 0
	}
	// Controls inside a sequence take effect before it does.
	hasENQ := false
	for _, b := range s.controls {
		if b == enq {
			hasENQ = true
		} else {
			t.control(b)
		}
	}
	instead, hide := t.dispatch(s)
	if !hide || len(instead) > 0 {
		t.last = 0
	}
	if !hide && !hasENQ {
		return n
	}
	t.cut(p, i, n)
	rest := p[i : i+n]
	if hide {
		rest = s.controls
	}
	for _, b := range rest {
		if b != enq {
			t.view = append(t.view, b)
		}
	}
	t.view = append(t.view, instead...)
	return n
}

// dispatch runs a sequence. If viewers must not get it, hide is true, and
// instead is the part of it, if any, that they do need.
func (t *Terminal) dispatch(s *sequence) (instead []byte, hide bool) {
	switch s.kind {
	case kindEscape:
		if s.id() == 'Z' {
			t.reply(primaryAttributes)
			return nil, true
		}
		t.escape(s)
	case kindCSI:
		if id := s.id(); id == private|'h' || id == private|'l' {
			return t.setPrivateModes(s)
		}
		return nil, !t.csi(s) && t.queryCSI(s)
	case kindOSC:
		return t.osc(s)
	case kindDCS:
		return nil, t.queryDCS(s.data)
	case kindAPC:
		return quietGraphics(s.data)
	case kindBroken:
		return nil, true
	}
	return nil, false
}

// softReset is DECSTR.
func (t *Terminal) softReset() {
	t.modes &^= modeInsert | modeNoWrap | modeHideCursor | modeAppCursor | modeAppKeypad
	t.cursor = cursor{x: t.x, y: t.y}
	t.scr.saved = cursor{}
	t.top, t.bottom = 0, t.rows-1
}

// fullReset is RIS. It keeps the scrollback, the title and changed colours:
// terminals differ on those, and Leave must still undo the colours.
func (t *Terminal) fullReset() {
	t.main, t.alt = screen{rows: make([]row, t.rows)}, screen{}
	t.scr, t.altMode = &t.main, 0
	t.history.unwrap()
	t.cursor, t.pendingWrap = cursor{}, false
	t.top, t.bottom = 0, t.rows-1
	t.tabs = fitTabs(nil, t.cols)
	t.modes, t.cursorStyle, t.modifyOtherKeys = 0, 0, 0
}

// reuse empties a buffer, or lets go of one that a burst made large.
func reuse(b []byte) []byte {
	if cap(b) > maxIdleBuffer {
		return nil
	}
	return b[:0]
}

func clamp(v, lo, hi int) int { return max(lo, min(v, hi)) }
