package vt

import (
	"maps"
	"slices"
	"strings"
)

// Snapshot returns bytes that bring another terminal to this state. That
// terminal must be blank, of the same size, and in default modes with its
// cursor at home. They hold no query, no RIS and no ED 3.
func (t *Terminal) Snapshot() []byte { return t.Recent(maxHistory) }

// Redraw is Snapshot without the scrollback, for a terminal that has that already.
func (t *Terminal) Redraw() []byte { return t.Recent(0) }

// Recent is Snapshot with only the newest rows of the scrollback.
func (t *Terminal) Recent(rows int) []byte {
	t.expandAll()
	p := painter{t: t}
	p.titles()
	for _, key := range slices.Sorted(maps.Keys(t.colors)) {
		p.printf("\x1b]%s;%s"+st, key, t.colors[key])
	}
	if t.tabsChanged() {
		p.tabs(t.tabs)
	}
	if k := t.alt.kitty; t.altMode == 0 && (k.flags != 0 || len(k.below) > 0) {
		p.write("\x1b[?1049h")
		p.kitty(k)
		p.write("\x1b[?1049l")
	}

	t.replayLast(t.history, rows, func(r *row) {
		p.row(r)
		t.collect(nil)
	})
	p.screen(&t.main)
	p.kitty(t.main.kitty)
	if t.altMode == 1049 {
		p.saveCursor(t.main.saved, "\x1b[?1049h")
	} else if t.main.saved != (cursor{}) {
		p.saveCursor(t.main.saved, "\x1b7")
	}
	if t.altMode != 0 {
		p.setPen(style{})
		if t.altMode != 1049 {
			p.printf("\x1b[?%dh", t.altMode)
		}
		p.write("\x1b[H\x1b[J")
		p.screen(&t.alt)
		p.kitty(t.alt.kitty)
		if t.alt.saved != (cursor{}) {
			p.saveCursor(t.alt.saved, "\x1b7")
		}
	}
	p.cursorAndModes()
	return p.b
}

func (p *painter) titles() {
	for _, title := range p.t.titles {
		if title != "" || len(p.b) > 0 {
			p.printf("\x1b]2;%s"+st, title)
		}
		p.write("\x1b[22;2t")
	}
	if p.t.title != "" || slices.ContainsFunc(p.t.titles, func(s string) bool { return s != "" }) {
		p.printf("\x1b]2;%s"+st, p.t.title)
	}
}

func (t *Terminal) tabsChanged() bool { return !slices.Equal(t.tabs, fitTabs(nil, t.cols)) }

// tabs sets the tab stops, and leaves the cursor in the first column.
func (p *painter) tabs(stops []bool) {
	p.write("\x1b[3g")
	for x, stop := range stops {
		if stop {
			p.printf("\x1b[%dG\x1bH", x+1)
		}
	}
	p.write("\r")
}

func (p *painter) kitty(k kittyStack) {
	for i, flags := range append(slices.Clip(k.below), k.flags) {
		if i > 0 {
			p.printf("\x1b[>%du", flags)
		} else if flags != 0 {
			p.printf("\x1b[=%du", flags)
		}
	}
}

// charsets goes from one choice of character sets to another.
func (p *painter) charsets(from, to charsets) {
	for i, set := range to.g {
		if set == from.g[i] {
			continue
		}
		if set == 0 {
			set = 'B'
		}
		p.printf("\x1b%c%c", '('+i, set)
	}
	if to.shift != from.shift {
		p.write([...]string{"\x0f", "\x0e", "\x1bn", "\x1bo"}[to.shift])
	}
}

// saveCursor takes on c, saves it with the given sequence, and goes back to
// the default character sets and origin.
func (p *painter) saveCursor(c cursor, save string) {
	if c.origin {
		p.write("\x1b[?6h")
	}
	p.printf("\x1b[%d;%dH", c.y+1, c.x+1)
	p.setPen(c.pen)
	p.charsets(charsets{}, c.charsets)
	p.write(save)
	p.charsets(c.charsets, charsets{})
	if c.origin {
		p.write("\x1b[?6l")
	}
}

// cursorAndModes finishes a snapshot.
//
// No sequence sets a pending wrap, or the character that REP repeats and an
// emoji goes on from. Those come from printing the last character again.
func (p *painter) cursorAndModes() {
	t := p.t
	if t.top != 0 || t.bottom != t.rows-1 {
		p.printf("\x1b[%d;%dr", t.top+1, t.bottom+1)
	}
	if t.origin {
		p.write("\x1b[?6h")
	}
	x := t.x
	if t.pendingWrap || t.last != 0 {
		x = t.before()
	}
	p.printf("\x1b[%d;%dH", t.y-t.home()+1, x+1)
	if t.pendingWrap && t.last == 0 {
		p.cell(t.row().at(x))
		p.writePen()
	}
	p.setPen(t.pen)
	p.charsets(charsets{}, t.charsets)
	if t.cursorStyle != 0 {
		p.printf("\x1b[%d q", t.cursorStyle)
	}
	if t.modifyOtherKeys != 0 {
		p.printf("\x1b[>4;%dm", t.modifyOtherKeys)
	}
	p.modes(t.modes&^modeSizeReports, true)
	if t.last != 0 {
		if t.modes&modeInsert != 0 {
			p.printf("\x1b[%dP", t.row().width(x))
		}
		p.cell(t.row().at(x))
	}
}

// modes changes each of the given modes away from its default, or back to it.
func (p *painter) modes(set mode, away bool) {
	for _, m := range modeSpecs {
		final := 'l'
		if away != m.defaultOn {
			final = 'h'
		}
		switch {
		case set&m.bit == 0:
		case m.bit == modeAppKeypad && away:
			p.write("\x1b=") // more terminals know this than mode 66
		case m.number >= ansi:
			p.printf("\x1b[%d%c", m.number-ansi, final)
		default:
			p.printf("\x1b[?%d%c", m.number, final)
		}
	}
}

// Reset puts a real terminal back to default modes on the main screen, whatever
// a session did to it. It clears nothing and keeps the cursor's position.
//
// Resetting the margins or origin mode moves the cursor, so that happens during
// a visit to the alternate screen. The visit also makes leaving that screen
// safe whether or not the terminal was on it, and reaches its keyboard flags.
const Reset = "\x18" + st + // end a sequence that was cut off
	"\x1b[?1049h" + resetKitty + "\x1b[?69l\x1b[?6l\x1b[r\x1b[?1049l" + resetKitty +
	"\x1b[!p" + // leaving brought origin mode back, in terminals that save it
	"\x1b[4l\x1b[20l\x1b[?1l\x1b[?5l\x1b[?7h\x1b[?25h\x1b>\x1b[>4m" +
	"\x1b[?9l\x1b[?1000l\x1b[?1001l\x1b[?1002l\x1b[?1003l\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l" +
	"\x1b[?1004l\x1b[?2004l" +
	"\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b[0m\x1b]8;;" + st + "\x1b[0 q\x1b[?2026l"

const resetKitty = "\x1b[<99u\x1b[=0u"

// Leave returns bytes that make a real terminal in this state clean for the
// user's shell. They do what Reset does, undo changed colours, tab stops and
// pushed titles, and put the cursor at the start of an empty line below what is
// on the main screen.
func (t *Terminal) Leave() []byte {
	t.expandAll()
	p := painter{t: t}
	y, target := t.y, t.main.used()
	switch t.altMode {
	case 0:
		target = max(target, y)
	case 1049:
		y = t.main.saved.y
		target = max(target, y)
	default:
		p.printf("\x1b[?%dl", t.altMode)
	}
	p.write(Reset)
	p.modes(t.modes&preferences, false)
	p.write(strings.Repeat("\x1b[23;2t", len(t.titles)))
	for _, key := range slices.Sorted(maps.Keys(t.colors)) {
		if index, ok := strings.CutPrefix(key, "4;"); ok {
			p.printf("\x1b]104;%s"+st, index)
		} else {
			p.printf("\x1b]1%s"+st, key)
		}
	}
	if t.tabsChanged() {
		p.tabs(fitTabs(nil, t.cols))
	}
	if target < y {
		p.printf("\x1b[%dA", y-target)
	}
	p.write("\r" + strings.Repeat("\n", max(target-y, 0)))
	return p.b
}
