package vt

import (
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

const (
	maxCluster = 64 // bytes in one cell
	maxRepeat  = 4096
	zwj        = 0x200d
)

// printASCII prints the run of printable ASCII that p starts with, and returns its length.
func (t *Terminal) printASCII(p []byte) int {
	if set := t.charsets.active(); set != 0 || t.modes&modeInsert != 0 {
		t.print(translate(set, p[0]))
		return 1
	}
	n := printableRun(p)
	for run := p[:n]; len(run) > 0; {
		if t.pendingWrap && t.modes&modeNoWrap == 0 {
			t.wrap()
		}
		part := run[:min(len(run), t.cols-t.x)]
		if t.canDraft() {
			d := t.draft(len(part))
			d.text = append(d.text, part...)
		} else {
			cells := t.row().open(t.x, t.x+len(part), t.cols)
			for i, b := range part {
				c := &cells[i]
				c.r, c.style = rune(b), t.pen
			}
		}
		run = run[len(part):]
		t.advance(len(part))
	}
	t.last = rune(p[n-1])
	return n
}

// print prints one rune.
func (t *Terminal) print(r rune) {
	w := runeWidth(r)
	if (w == 0 || mayJoin(t.last, r)) && t.join(r, w) {
		return
	}
	if w > t.cols {
		r, w = utf8.RuneError, 1
	}
	if t.fits(t.x, w) {
		t.put(r, w)
		t.last = r
	}
}

// commonWidth returns the width of a rune in the most used scripts, and 0 for any other.
func commonWidth(r rune) int {
	switch {
	case 0xa0 <= r && r < 0x300, 0x370 <= r && r < 0x483, 0x2500 <= r && r < 0x25a0: // Latin, Greek, Cyrillic, lines and blocks
		return 1
	case 0x3041 <= r && r < 0x3097, 0x30a0 <= r && r < 0x3100, 0x4e00 <= r && r < 0xa000, 0xac00 <= r && r < 0xd7a4: // kana, Han and Hangul
		return 2
	}
	return 0
}

func runeWidth(r rune) int {
	switch w := commonWidth(r); {
	case w > 0:
		return w
	case r < 0xa0:
		return 1
	case 0x1160 <= r && r < 0x1200: // the vowels and final consonants of Hangul
		return 0
	case isRegional(r):
		return 1
	}
	return displaywidth.Rune(r)
}

func isRegional(r rune) bool { return 0x1f1e6 <= r && r <= 0x1f1ff }

// mayJoin reports whether r, which has a width of its own, might still be part
// of the emoji that ends in last.
func mayJoin(last, r rune) bool {
	skinTone := 0x1f3fb <= r && r <= 0x1f3ff
	return last == zwj && r >= 0x2000 || last >= 0x2600 && (skinTone || isRegional(r))
}

// fits reports whether w columns can be printed with the cursor in column x.
func (t *Terminal) fits(x, w int) bool {
	return x+w <= t.cols || t.modes&modeNoWrap == 0 && w <= t.cols
}

// put writes a character of w columns at the cursor, and moves past it.
func (t *Terminal) put(r rune, w int) {
	if t.modes&modeNoWrap == 0 && (t.pendingWrap || t.x+w > t.cols) {
		if !t.pendingWrap {
			t.row().fill(t.x, t.cols, t.cols, cell{r: gap})
		}
		t.wrap()
	}
	if t.modes&modeInsert != 0 {
		t.row().insert(t.x, w, t.cols, cell{})
	} else if r >= ' ' && t.canDraft() { // a cluster is negative
		t.draft(w).put(r, w)
		t.advance(w)
		return
	}
	cells := t.row().open(t.x, t.x+w, t.cols)
	cells[0].r, cells[0].style = r, t.pen
	if w == 2 {
		cells[1].r, cells[1].style = tail, t.pen
	}
	t.advance(w)
}

func (t *Terminal) advance(n int) {
	t.pendingWrap = t.x+n == t.cols
	t.x = min(t.x+n, t.cols-1)
}

// wrap goes on with the current line in the next row.
func (t *Terminal) wrap() {
	if t.y == t.bottom || t.y < t.rows-1 {
		t.scr.rows[t.y].wrapped = true
	} else {
		t.unwrap(t.y)
	}
	t.x = 0
	t.index()
}

// before returns the column where the character before the cursor starts, or -1.
func (t *Terminal) before() int {
	x := t.edge() - 1
	if x > 0 && t.row().at(x).r == tail {
		x--
	}
	return x
}

// join adds r, of width w, to the character before the cursor, and reports
// whether that dealt with it. A rune of no width that has no place is dropped.
func (t *Terminal) join(r rune, w int) bool {
	row, x := t.row(), t.before()
	if x < 0 {
		return w == 0
	}
	var buf [maxCluster + utf8.UTFMax]byte
	text := utf8.AppendRune(t.appendText(buf[:0], row.at(x)), r)
	if w > 0 && (len(text) > maxCluster || !isGrapheme(text)) {
		return false
	}
	widens := row.width(x) == 1 && (w > 0 || r == 0xfe0f && hasEmojiForm(row.at(x).r))
	if len(text) > maxCluster || widens && (t.last == 0 || !t.fits(x, 2)) {
		return true
	}
	t.collect(nil)
	id := t.clusters.add(text, maxClusters)
	switch {
	case id == 0:
		return true
	case widens:
		t.x, t.pendingWrap = x, false
		if t.modes&modeInsert != 0 {
			row.remove(x, 1, t.cols, cell{})
		}
		t.put(rune(-id), 2)
	case x >= len(row.cells):
		row.open(x, x+1, t.cols)[0] = cell{r: rune(-id)}
	default:
		row.cells[x].r = rune(-id)
	}
	if t.last != 0 {
		t.last = r
	}
	return true
}

func isGrapheme(text []byte) bool {
	g := graphemes.FromString(string(text))
	return g.Next() && g.End() == len(text)
}

// hasEmojiForm reports whether r is a keycap, or lies among the symbols that
// U+FE0F turns into emoji.
func hasEmojiForm(r rune) bool {
	return r >= 0x203c || r == '©' || r == '®' || r == '#' || r == '*' || '0' <= r && r <= '9'
}

// repeat is REP.
func (t *Terminal) repeat(n int) {
	if t.last == 0 {
		return
	}
	x := t.before()
	r, w := t.row().at(x).r, t.row().width(x)
	for n = min(n, maxRepeat); n > 0 && t.fits(t.x, w); n-- {
		t.put(r, w)
	}
}

// charsets is G0 to G3, and which of them is in use.
type charsets struct {
	g     [4]byte // '0' for line drawing, 'A' for British, 0 for ASCII
	shift uint8
}

func (c *charsets) active() byte { return c.g[c.shift&3] }

func (c *charsets) designate(g int, set byte) {
	if set != '0' && set != 'A' {
		set = 0
	}
	c.g[g] = set
}

// lineDrawing is what '_' to '~' show in the DEC line-drawing set.
var lineDrawing = [...]rune{
	' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼',
	'⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func translate(set, b byte) rune {
	switch {
	case set == '0' && b >= '_':
		return lineDrawing[b-'_']
	case set == 'A' && b == '#':
		return '£'
	}
	return rune(b)
}
