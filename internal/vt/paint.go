package vt

import (
	"fmt"
	"unicode/utf8"
)

// painter writes the sequences that draw rows on another terminal.
type painter struct {
	t    *Terminal
	b    []byte
	pen  style  // the other terminal's, without its link
	link string // its link, as text because ids are reused
	last rune   // the rune just written

	started bool // a row has been drawn on this screen
	owed    int  // the width of the character that will make that row wrap; 0 if it does not
}

func (p *painter) write(s string) { p.b, p.last = append(p.b, s...), 0 }

func (p *painter) printf(format string, args ...any) {
	p.b, p.last = fmt.Appendf(p.b, format, args...), 0
}

func (p *painter) setPen(s style) {
	if link := p.t.links.get(int(s.link)); link != p.link {
		if p.link = link; link == "" {
			link = ";"
		}
		p.printf("\x1b]8;%s"+st, link)
	}
	if s.link = 0; s != p.pen {
		p.pen = s
		p.writePen()
	}
}

func (p *painter) writePen() {
	p.b = p.pen.appendParams(append(p.b, "\x1b["...))
	p.write("m")
}

// text writes c in its style.
func (p *painter) text(c cell) {
	p.setPen(c.style)
	p.b = p.t.appendText(p.b, c)
}

// cell is like text, but keeps c from joining the emoji before it.
func (p *painter) cell(c cell) {
	first, last := c.r, c.r
	if c.r < 0 {
		s := p.t.clusters.get(int(-c.r))
		first, _ = utf8.DecodeRuneInString(s)
		last, _ = utf8.DecodeLastRuneInString(s)
	}
	if mayJoin(p.last, first) {
		p.writePen()
	}
	p.text(c)
	p.last = last
}

// row draws r below the row before it, scrolling if need be.
func (p *painter) row(r *row) {
	p.startRow(r)
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == (cell{}) {
		n--
	}
	if p.owed = 0; r.wrapped {
		n = r.span(p.t.cols)
		p.owed = 1 + p.t.cols - n
	}
	for x := 0; x < n; {
		c := r.at(x)
		// A row wraps only if its end is printed.
		if c.r != erased || r.wrapped {
			p.cell(c)
			x += r.width(x)
			continue
		}
		run := 1
		for x+run < n && r.cells[x+run] == c {
			run++
		}
		if c.bg != 0 {
			p.setPen(c.style)
			p.printf("\x1b[%dX", run)
		}
		if x += run; x < n {
			p.printf("\x1b[%dC", run)
		}
	}
}

// startRow ends the row before r the way that it ended here.
func (p *painter) startRow(r *row) {
	switch first := r.at(0); {
	case !p.started:
		p.started = true
	case p.owed == 0:
		p.setPen(style{})
		p.write("\r\n")
	case first.r < ' ' || first.bg != 0 || r.width(0) < p.owed:
		// The first cell would not wrap, or would colour the whole row by
		// scrolling, so a space of the right width does it.
		p.setPen(style{})
		p.printf("%c\r\x1b[%dX", [...]rune{1: ' ', 2: '\u3000'}[p.owed], p.owed)
	}
}

// screen draws all the rows of s.
func (p *painter) screen(s *screen) {
	for i := range s.rows {
		p.row(&s.rows[i])
	}
	p.started = false
}
