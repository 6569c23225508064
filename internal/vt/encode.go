package vt

import (
	"encoding/binary"
	"unicode/utf8"
)

// A row in the scrollback is the UTF-8 of its cells' runes, and these marks.
const (
	markEnd     = 0x08 + iota // ends a row, and its line
	markWrap                  // ends a row whose line goes on
	markLink                  // a length and a link follow
	markCluster               // a length and one cell's text follow

	// markStyle has a bit added for each of fg, bg, ul and attrs that is not 0.
	// Those follow, as varints.
	markStyle = 0x10
)

// encode appends r to b.
func (t *Terminal) encode(b []byte, r *row) []byte {
	b = append(b, r.draft.text...)
	pen := &style{}
	for i := range r.cells {
		c := &r.cells[i]
		if c.style != *pen {
			if c.link != pen.link {
				b = appendMarked(b, markLink, t.links.get(int(c.link)))
			}
			b, pen = appendStyle(b, &c.style), &c.style
		}
		if c.r < 0 {
			b = appendMarked(b, markCluster, t.clusters.get(int(-c.r)))
		} else {
			b = utf8.AppendRune(b, c.r)
		}
	}
	if r.wrapped {
		return append(b, markWrap)
	}
	return append(b, markEnd)
}

// appendStyle appends s without its link.
func appendStyle(b []byte, s *style) []byte {
	mark := len(b)
	b = append(b, markStyle)
	field := func(bit byte, v color) {
		if v != 0 {
			b[mark] |= bit
			b = binary.AppendUvarint(b, uint64(v))
		}
	}
	field(1, s.fg)
	field(2, s.bg)
	field(4, s.ul)
	field(8, color(s.attrs))
	return b
}

func appendMarked(b []byte, mark byte, s string) []byte {
	return append(binary.AppendUvarint(append(b, mark), uint64(len(s))), s...)
}

// decode sets r to the row that p starts with, and returns the rest of p.
func (t *Terminal) decode(r *row, p []byte) []byte {
	number := func(present bool) uint64 {
		if !present {
			return 0
		}
		v, n := binary.Uvarint(p)
		p = p[n:]
		return v
	}
	text := func() []byte {
		n := number(true)
		s := p[:n]
		p = p[n:]
		return s
	}
	var pen style
	for cells := r.cells[:0]; ; {
		c, n := utf8.DecodeRune(p)
		switch p = p[n:]; {
		case c >= ' ':
		case c == markEnd || c == markWrap:
			if r.cells, r.wrapped = cells, true; c == markEnd {
				r.unwrap()
			}
			return p
		case c&^0xf == markStyle:
			pen.fg, pen.bg, pen.ul = color(number(c&1 != 0)), color(number(c&2 != 0)), color(number(c&4 != 0))
			pen.attrs = attr(number(c&8 != 0))
			continue
		case c == markLink:
			pen.link = uint16(t.links.add(text(), maxLinks))
			continue
		case c == markCluster:
			s := text()
			if c = rune(-t.clusters.add(s, maxClusters)); c == 0 {
				c, _ = utf8.DecodeRune(s)
			}
		}
		cells = append(cells, cell{})
		last := &cells[len(cells)-1]
		last.r, last.style = c, pen
	}
}
