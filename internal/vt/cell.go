package vt

import "unicode/utf8"

// cell is one column of one row. It has no pointers, and its zero value is an
// erased cell.
type cell struct {
	r rune // a printable rune, a constant below, or minus an id in Terminal.clusters
	style
}

const (
	erased rune = iota // never written, or erased
	tail               // the right half of a wide character
	gap                // a last column, skipped by a wide character that did not fit
)

// empty reports whether nothing was printed in c.
func (c cell) empty() bool { return c.r == erased || c.r == gap }

// blank reports whether c looks like a cell that was never written.
func (c cell) blank() bool { return (c.empty() || c.r == ' ') && c.style == style{} }

// appendText appends what c shows.
func (t *Terminal) appendText(b []byte, c cell) []byte {
	switch {
	case c.r < 0:
		return append(b, t.clusters.get(int(-c.r))...)
	case c.r == tail:
		return b
	case c.empty():
		return append(b, ' ')
	}
	return utf8.AppendRune(b, c.r)
}

// row is one row of a screen. Its methods read only cells.
type row struct {
	cells   []cell // the columns past its end are erased
	draft   draft  // empty unless cells is
	wrapped bool   // its line goes on in the next row
}

// empty erases the row, and keeps its memory.
func (r *row) empty() {
	r.cells, r.wrapped = r.cells[:0], false
	r.draft.reset()
}

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return cell{}
}

// width returns how many columns the character that starts at x takes.
func (r *row) width(x int) int {
	if r.at(x+1).r == tail {
		return 2
	}
	return 1
}

// used returns the number of columns up to the last one that is not blank.
func (r *row) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].blank() {
		n--
	}
	return n
}

// span returns how many columns of a wrapped row belong to its line.
func (r *row) span(cols int) int {
	if r.at(cols-1).r == gap {
		return cols - 1
	}
	return cols
}

// split erases a wide character that has a half on each side of the start of column x.
func (r *row) split(x int) {
	if x < len(r.cells) && r.cells[x].r == tail {
		c := cell{style: style{bg: r.cells[x].bg}}
		r.cells[x-1], r.cells[x] = c, c
	}
}

// open returns columns from up to to, all of which the caller must overwrite.
func (r *row) open(from, to, cols int) []cell {
	n := len(r.cells)
	if from < n {
		r.split(from)
		r.split(to)
	}
	if to > n {
		if to > cap(r.cells) {
			r.cells = append(make([]cell, 0, cols), r.cells...)
		}
		r.cells = r.cells[:to]
		if from > n {
			clear(r.cells[n:from])
		}
	}
	return r.cells[from:to]
}

// fill sets columns from up to to.
func (r *row) fill(from, to, cols int, c cell) {
	if c == (cell{}) && to >= len(r.cells) {
		r.split(from)
		r.cells = r.cells[:min(from, len(r.cells))]
		return
	}
	cells := r.open(from, to, cols)
	for i := range cells {
		cells[i] = c
	}
}

// insert moves the columns from x on to the right, and fills the n that it frees.
func (r *row) insert(x, n, cols int, c cell) {
	n = min(n, cols-x)
	r.split(x)
	r.split(cols - n)
	if used := len(r.cells); x < used {
		r.open(used, min(used+n, cols), cols)
		copy(r.cells[x+n:], r.cells[x:used])
		clear(r.cells[x : x+n])
	}
	r.fill(x, x+n, cols, c)
}

// remove deletes n columns at x, and fills the ones that it frees at the right.
func (r *row) remove(x, n, cols int, c cell) {
	n = min(n, cols-x)
	r.dropGap()
	r.split(x)
	r.split(x + n)
	if used := len(r.cells); x < used {
		r.cells = append(r.cells[:x], r.cells[min(x+n, used):]...)
	}
	r.fill(cols-n, cols, cols, c)
}

func (r *row) dropGap() {
	if n := len(r.cells); n > 0 && r.cells[n-1].r == gap {
		r.cells = r.cells[:n-1]
	}
}

// unwrap ends the row's line here.
func (r *row) unwrap() {
	r.wrapped = false
	r.dropGap()
}
