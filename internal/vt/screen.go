package vt

import "slices"

// screen is what the main and the alternate screen each have of their own.
type screen struct {
	rows  []row // its last row is never wrapped
	track []row // the array that rows slides along
	saved cursor
	kitty kittyStack
}

// used returns the number of rows up to the last one that is not blank.
func (s *screen) used() int {
	n := len(s.rows)
	for n > 0 && s.rows[n-1].used() == 0 {
		n--
	}
	return n
}

// row returns the cursor's row, as cells.
func (t *Terminal) row() *row {
	r := &t.scr.rows[t.y]
	if r.draft.cols > 0 {
		t.expand(r)
	}
	return r
}

// edge is the cursor's column, or one past the last while a wrap is pending.
func (t *Terminal) edge() int {
	if t.pendingWrap {
		return t.cols
	}
	return t.x
}

// eraser is what erasing leaves behind: the pen's background.
func (t *Terminal) eraser() cell { return cell{style: style{bg: t.pen.bg}} }

// moveTo moves the cursor to a position on the screen; in origin mode, no
// further than the scroll region.
func (t *Terminal) moveTo(x, y int) {
	if t.origin {
		y = clamp(y, t.top, t.bottom)
	}
	t.x, t.y, t.pendingWrap = clamp(x, 0, t.cols-1), clamp(y, 0, t.rows-1), false
}

// home is the row that the program calls 1.
func (t *Terminal) home() int {
	if t.origin {
		return t.top
	}
	return 0
}

// moveRows moves the cursor n rows down, or up. It stops at a margin in its way.
func (t *Terminal) moveRows(x, n int) {
	y := t.y + n
	if t.y >= t.top {
		y = max(y, t.top)
	}
	if t.y <= t.bottom {
		y = min(y, t.bottom)
	}
	t.moveTo(x, y)
}

func (t *Terminal) index() {
	if t.y == t.bottom {
		t.scrollUp(t.top, 1, true)
	} else if t.y < t.rows-1 {
		t.y++
	}
	t.pendingWrap = false
}

func (t *Terminal) reverseIndex() {
	if t.y == t.top {
		t.scrollDown(t.top, 1)
	} else {
		t.moveTo(t.x, t.y-1)
	}
}

// scrollUp moves the rows from top to the bottom margin up by n. If keep is
// set, those that leave the top of the main screen go to the scrollback.
func (t *Terminal) scrollUp(top, n int, keep bool) {
	rows := t.scr.rows[top : t.bottom+1]
	n = min(n, len(rows))
	if keep && top == 0 && t.altMode == 0 {
		for i := range n {
			t.archive(&rows[i])
		}
	} else {
		t.unwrap(top - 1)
	}
	if n == 1 && len(rows) == t.rows {
		t.scr.slide()
	} else {
		rotate(rows, n)
	}
	t.eraseRows(t.scr.rows[t.bottom+1-n : t.bottom+1])
	t.pendingWrap = false
}

// scrollDown moves the rows from top to the bottom margin down by n.
func (t *Terminal) scrollDown(top, n int) {
	rows := t.scr.rows[top : t.bottom+1]
	n = min(n, len(rows))
	rotate(rows, len(rows)-n)
	t.eraseRows(rows[:n])
	t.unwrap(top - 1)
	t.unwrap(t.bottom)
	t.pendingWrap = false
}

// slide moves the first row to the end. It moves the others only once a screenful.
func (s *screen) slide() {
	n := len(s.rows)
	if cap(s.rows) == n {
		s.track = append(slices.Grow(s.track[:0], 2*n), s.rows...)
		s.rows = s.track
	}
	s.rows = s.rows[:n+1]
	s.rows[n] = s.rows[0]
	s.rows = s.rows[1:]
}

// rotate moves the first n rows to the end.
func rotate(rows []row, n int) {
	if n == 1 {
		first := rows[0]
		rows[copy(rows, rows[1:])] = first
		return
	}
	if n == len(rows)-1 {
		last := rows[n]
		copy(rows[1:], rows)
		rows[0] = last
		return
	}
	slices.Reverse(rows[:n])
	slices.Reverse(rows[n:])
	slices.Reverse(rows)
}

// unwrap ends a line at row y, where -1 is the newest row of the scrollback.
func (t *Terminal) unwrap(y int) {
	if y >= 0 {
		t.scr.rows[y].unwrap()
	} else if t.altMode == 0 {
		t.history.unwrap()
	}
}

func (t *Terminal) eraseRows(rows []row) {
	for i := range rows {
		r := &rows[i]
		r.empty()
		if t.pen.bg != 0 {
			r.fill(0, t.cols, t.cols, t.eraser())
		}
	}
}

// eraseLine is EL. While a wrap is pending, the last column is behind the cursor.
func (t *Terminal) eraseLine(how int) {
	switch how {
	case 0:
		if r := &t.scr.rows[t.y]; t.pen.bg != 0 || t.edge() < len(r.cells)+r.draft.cols {
			t.row().fill(t.edge(), t.cols, t.cols, t.eraser())
		}
		t.unwrap(t.y)
	case 1:
		t.row().fill(0, t.x+1, t.cols, t.eraser())
	case 2:
		t.eraseRows(t.scr.rows[t.y : t.y+1])
	}
}

// eraseDisplay is ED.
func (t *Terminal) eraseDisplay(how int) {
	switch how {
	case 0:
		t.eraseLine(0)
		t.eraseRows(t.scr.rows[t.y+1:])
		if t.edge() == 0 {
			t.unwrap(t.y - 1)
		}
	case 1:
		t.eraseLine(1)
		t.eraseRows(t.scr.rows[:t.y])
		t.unwrap(-1)
	case 2:
		t.eraseRows(t.scr.rows)
		t.unwrap(-1)
	case 3:
		t.history.take().free()
	}
}

// alignmentTest is DECALN.
func (t *Terminal) alignmentTest() {
	t.eraseDisplay(2)
	for i := range t.scr.rows {
		t.scr.rows[i].fill(0, t.cols, t.cols, cell{r: 'E'})
	}
	t.setMargins(0, t.rows-1)
	t.moveTo(0, 0)
}

func (t *Terminal) setMargins(top, bottom int) {
	if top < bottom {
		t.top, t.bottom = top, bottom
		t.moveTo(0, 0)
	}
}

// saveCursor is DECSC. A hyperlink is not part of what it saves.
func (t *Terminal) saveCursor() {
	t.scr.saved = t.cursor
	t.scr.saved.pen.link = 0
}

func (t *Terminal) restoreCursor() {
	link := t.pen.link
	t.cursor = t.scr.saved
	t.pen.link = link
	t.moveTo(t.x, t.y)
}

// switchScreen sets or resets mode 47, 1047 or 1049. The alternate screen
// starts blank each time.
func (t *Terminal) switchScreen(mode int, on bool) {
	if on && mode == 1049 {
		t.saveCursor()
	}
	if on && t.altMode == 0 {
		if t.alt.rows, t.spareRows = t.spareRows, nil; len(t.alt.rows) != t.rows {
			t.alt.rows = make([]row, t.rows)
		}
		t.scr, t.altMode = &t.alt, mode
	} else if !on && t.altMode != 0 {
		for i := range t.alt.rows {
			t.alt.rows[i].empty()
		}
		t.spareRows, t.alt.rows, t.alt.saved = t.alt.rows, nil, cursor{}
		t.scr, t.altMode = &t.main, 0
	}
	if !on && mode == 1049 {
		t.restoreCursor()
	}
	t.pendingWrap = false
}

// fitTabs cuts tab stops to cols, or extends them with the default ones.
func fitTabs(tabs []bool, cols int) []bool {
	for x := len(tabs); x < cols; x++ {
		tabs = append(tabs, x%8 == 0)
	}
	return tabs[:cols]
}

// tab moves the cursor n tab stops in the direction of step.
func (t *Terminal) tab(n, step int) {
	x := t.x
	for tabs := t.tabs; n > 0 && uint(x+step) < uint(len(tabs)); {
		if x += step; tabs[x] {
			n--
		}
	}
	if x != t.x {
		t.x, t.pendingWrap = x, false
	}
}
