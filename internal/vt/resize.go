package vt

import "unicode/utf8"

// Resize changes the size, clamped as in New. Lines on the main screen and in
// the scrollback are wrapped anew, and the alternate screen is cropped. The
// replies are the report of the new size, if the program asked for those.
func (t *Terminal) Resize(cols, rows int) (replies []byte) {
	cols, rows = clamp(cols, 1, maxSize), clamp(rows, 1, maxSize)
	if cols == t.cols && rows == t.rows {
		return nil
	}
	t.expandAll()
	t.main.track, t.alt.track, t.spareRows = nil, nil, nil
	if t.altMode == 0 {
		t.pendingWrap = t.reflow(cols, rows, &t.cursor, t.pendingWrap)
	} else {
		t.reflow(cols, rows, &t.main.saved, false)
		t.cropAlt(cols, rows)
	}
	t.cols, t.rows = cols, rows
	t.top, t.bottom = 0, rows-1
	t.tabs = fitTabs(t.tabs, cols)
	t.last = 0
	if t.modes&modeSizeReports != 0 {
		return t.appendSizeReport(nil)
	}
	return nil
}

// cropAlt fits the alternate screen to a new size, keeping the cursor's row.
func (t *Terminal) cropAlt(cols, rows int) {
	lost := max(t.y+1-rows, 0)
	kept := make([]row, rows)
	copy(kept, t.alt.rows[lost:])
	for i := range kept {
		if r := &kept[i]; cols != t.cols || i == rows-1 {
			r.unwrap()
			r.fill(cols, maxSize, cols, cell{})
		}
	}
	t.alt.rows = kept
	for _, c := range []*cursor{&t.cursor, &t.alt.saved} {
		c.x, c.y = min(c.x, cols-1), clamp(c.y-lost, 0, rows-1)
	}
	t.pendingWrap = t.pendingWrap && cols == t.cols
}

// reflow wraps the scrollback and the main screen to a new size. The cursor c
// and the saved cursor stay with their characters. It returns whether c now has
// a wrap pending.
func (t *Terminal) reflow(cols, rows int, c *cursor, pendingWrap bool) bool {
	w := rewrapper{t: t, cols: cols, rows: rows, window: make([]row, 1)}
	old := t.history.take()
	defer old.free()
	t.replay(old, func(r *row) {
		w.add(r, 0, nil)
		t.collect(w.window)
	})

	top, at, saved := &mark{}, &mark{x: c.x, y: c.y}, &mark{x: t.main.saved.x, y: t.main.saved.y}
	if pendingWrap {
		at.x++
	}
	used := max(t.main.used(), c.y+1)
	for y := range used {
		var marks []*mark
		for _, m := range []*mark{top, at, saved} {
			if m.y == y && !m.placed {
				marks = append(marks, m)
			}
		}
		r, keep := t.main.rows[y], 0
		if y == c.y {
			keep = at.x
		}
		if y == used-1 {
			r.unwrap()
		}
		w.add(&r, keep, marks)
	}

	// Only a screen that was full takes rows back from the scrollback.
	w.window = w.window[:len(w.window)-1]
	for len(w.window) > rows || used < t.rows && w.archived < top.y {
		w.archive()
	}
	t.main.rows = make([]row, rows)
	copy(t.main.rows, w.window)

	if !saved.placed {
		saved.y += w.archived + len(w.window) - used
	}
	if s := &t.main.saved; s.x != 0 || s.y != 0 {
		s.x, s.y = min(saved.x, cols-1), clamp(saved.y-w.archived, 0, rows-1)
	}
	c.x, c.y = min(at.x, cols-1), max(at.y-w.archived, 0)
	return at.x >= cols && at.y >= w.archived && t.main.rows[c.y].at(c.x).r != gap
}

// mark is a position on the old screen until it is placed, and then one among
// all the new rows.
type mark struct {
	x, y   int
	placed bool
}

// rewrapper turns rows of the terminal's width into rows of a new one. It holds
// one screenful, and passes older rows to the scrollback.
type rewrapper struct {
	t          *Terminal
	cols, rows int
	window     []row // the last one is being filled
	archived   int
	spare      []cell
}

func (w *rewrapper) current() *row { return &w.window[len(w.window)-1] }

func (w *rewrapper) archive() {
	w.t.archive(&w.window[0])
	w.spare, w.window = w.window[0].cells[:0], w.window[1:]
	w.archived++
}

func (w *rewrapper) endRow(wrapped bool) {
	if r := w.current(); wrapped {
		if r.wrapped = true; len(r.cells) < w.cols {
			r.cells = append(r.cells, cell{r: gap})
		}
	}
	if len(w.window) > w.rows {
		w.archive()
	}
	w.window, w.spare = append(w.window, row{cells: w.spare}), nil
}

// add appends an old row, with at least keep of its columns, and places its marks.
func (w *rewrapper) add(r *row, keep int, marks []*mark) {
	n := r.span(w.t.cols)
	if !r.wrapped {
		for n = len(r.cells); n > 0 && (r.cells[n-1].empty() || r.cells[n-1].blank()); {
			n--
		}
		n = max(n, keep)
	}
	x := 0
	for x < n {
		c, width := r.at(x), r.width(x)
		if len(w.current().cells)+min(width, w.cols) > w.cols {
			w.endRow(true)
		}
		w.place(marks, x, x+width)
		out := w.current()
		switch {
		case width > w.cols:
			out.cells = append(out.cells, cell{utf8.RuneError, c.style})
		case width == 2:
			out.cells = append(out.cells, c, r.cells[x+1])
		default:
			out.cells = append(out.cells, c)
		}
		x += width
	}
	w.place(marks, x, maxSize+1)
	if !r.wrapped {
		// The erased end of a row keeps its colour as far as it fits.
		out := w.current()
		rest := r.cells[min(x, len(r.cells)):]
		out.cells = append(out.cells, rest[:min(len(rest), w.cols-len(out.cells))]...)
		w.endRow(false)
	}
}

// place puts the marks that lie before column to where old column x goes.
func (w *rewrapper) place(marks []*mark, x, to int) {
	for _, m := range marks {
		if !m.placed && m.x < to {
			*m = mark{len(w.current().cells) + m.x - x, w.archived + len(w.window) - 1, true}
		}
	}
}
