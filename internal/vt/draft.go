package vt

import "unicode/utf8"

// A draft is a row that has only been written from left to right, kept in the
// scrollback's encoding. Most rows scroll off that way, and never become cells.
// It has no link, cluster or gap, and is on the main screen.
type draft struct {
	text []byte
	cols int   // how many columns text covers
	pen  style // the style at its end
}

func (d *draft) reset() { d.text, d.cols, d.pen = d.text[:0], 0, style{} }

// canDraft reports whether what is printed next can go into a draft.
func (t *Terminal) canDraft() bool {
	r := &t.scr.rows[t.y]
	return len(r.cells) == 0 && t.x >= r.draft.cols && t.altMode == 0 && t.pen.link == 0
}

// draft returns the cursor's row, ready for the text of n more columns in the pen's style.
func (t *Terminal) draft(n int) *draft {
	d := &t.scr.rows[t.y].draft
	if t.x > d.cols {
		d.setPen(&style{})
		d.text = append(d.text, make([]byte, t.x-d.cols)...) // erased cells
	}
	d.setPen(&t.pen)
	d.cols = t.x + n
	return d
}

func (d *draft) setPen(s *style) {
	if d.pen != *s {
		d.text, d.pen = appendStyle(d.text, s), *s
	}
}

// draftRunes prints the rune that p starts with, and those after it, while they
// are common ones that fit in a draft. It returns how many bytes that was.
func (t *Terminal) draftRunes(p []byte) (n int) {
	if !t.canDraft() || t.modes&modeInsert != 0 || t.pendingWrap || t.last == zwj {
		return 0
	}
	var d *draft
	for x := t.x; ; {
		r, size := utf8.DecodeRune(p[n:])
		w := commonWidth(r)
		if size < 2 || w == 0 || x+w > t.cols {
			if d != nil {
				d.cols = x
				t.advance(x - t.x)
			}
			return n
		}
		if d == nil {
			d = t.draft(0)
		}
		d.put(r, w)
		t.last, x, n = r, x+w, n+size
	}
}

func (d *draft) put(r rune, w int) {
	if d.text = utf8.AppendRune(d.text, r); w == 2 {
		d.text = append(d.text, byte(tail))
	}
}

// expand turns r, which is a draft, into cells.
func (t *Terminal) expand(r *row) {
	wrapped := r.wrapped
	r.open(0, r.draft.cols, t.cols) // room for the whole row
	r.draft.text = append(r.draft.text, markEnd)
	t.decode(r, r.draft.text)
	r.wrapped = wrapped
	r.draft.reset()
}

// expandAll gives every row its cells. It comes before anything that reads a whole screen.
func (t *Terminal) expandAll() {
	for i := range t.main.rows {
		if r := &t.main.rows[i]; r.draft.cols > 0 {
			t.expand(r)
		}
	}
}
