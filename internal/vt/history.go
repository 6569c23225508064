package vt

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

const (
	maxHistory      = 10000
	maxHistoryBytes = 16 << 20
	blockRows       = 128
	blockBytes      = 256 << 10
)

// A row in the scrollback is the UTF-8 of its cells' runes, and these marks.
const (
	markStyle   = 0x10 + iota // fg, bg, ul and attrs follow, as varints
	markLink                  // a length and a link follow
	markCluster               // a length and one cell's text follow
)

// history is the scrollback: rows encoded as bytes, in blocks that are reused.
type history struct {
	blocks []*block // oldest first; none is empty
	rows   int      // in all blocks, of which the newest maxHistory count
	bytes  int
}

type block struct {
	data    []byte
	rows    int
	ends    [blockRows]uint32
	wrapped [blockRows]bool
}

// tip returns the block that the next row goes into.
func (h *history) tip() *block {
	size := 0
	if n := len(h.blocks); n > 0 {
		last := h.blocks[n-1]
		if size = len(last.data); last.rows < blockRows && size < blockBytes {
			return last
		}
	}
	var b *block
	for len(h.blocks) > 0 && (h.rows-h.blocks[0].rows >= maxHistory || h.bytes > maxHistoryBytes) {
		b = h.blocks[0]
		h.blocks = slices.Delete(h.blocks, 0, 1)
		h.rows, h.bytes = h.rows-b.rows, h.bytes-len(b.data)
	}
	size = min(size, blockBytes)
	if b == nil || cap(b.data) > 4*size+4096 {
		b = &block{data: make([]byte, 0, size+size/16)}
	}
	b.data, b.rows = b.data[:0], 0
	h.blocks = append(h.blocks, b)
	return b
}

// unwrap ends a line at the newest row.
func (h *history) unwrap() {
	if n := len(h.blocks); n > 0 {
		b := h.blocks[n-1]
		b.wrapped[b.rows-1] = false
	}
}

// archive adds a copy of r to the scrollback.
func (t *Terminal) archive(r *row) {
	h := &t.history
	b := h.tip()
	start := len(b.data)
	b.data = t.encode(b.data, r.cells)
	b.ends[b.rows], b.wrapped[b.rows] = uint32(len(b.data)), r.wrapped
	b.rows++
	h.rows++
	h.bytes += len(b.data) - start
}

// replay calls f with each row of h, oldest first. A row is valid only during its call.
func (t *Terminal) replay(h history, f func(*row)) { t.replayLast(h, maxHistory, f) }

// replayLast is replay for the newest rows.
func (t *Terminal) replayLast(h history, rows int, f func(*row)) {
	var r row
	skip := h.rows - min(rows, maxHistory)
	for _, b := range h.blocks {
		start := uint32(0)
		for i, end := range b.ends[:b.rows] {
			if skip--; skip < 0 {
				r.cells = t.decode(r.cells[:0], b.data[start:end])
				if r.wrapped = b.wrapped[i]; !r.wrapped {
					r.dropGap()
				}
				f(&r)
			}
			start = end
		}
	}
}

func (t *Terminal) encode(b []byte, cells []cell) []byte {
	var pen style
	for i := range cells {
		c := &cells[i]
		if c.style != pen {
			b, pen = t.encodeStyle(b, pen, c.style), c.style
		}
		switch {
		case uint32(c.r) < utf8.RuneSelf:
			b = append(b, byte(c.r))
		case c.r < 0:
			b = appendMarked(b, markCluster, t.clusters.get(int(-c.r)))
		default:
			b = utf8.AppendRune(b, c.r)
		}
	}
	return b
}

func (t *Terminal) encodeStyle(b []byte, from, to style) []byte {
	if from.link != to.link {
		b, from.link = appendMarked(b, markLink, t.links.get(int(to.link))), to.link
	}
	if from != to {
		b = append(b, markStyle)
		b = binary.AppendUvarint(b, uint64(to.fg))
		b = binary.AppendUvarint(b, uint64(to.bg))
		b = binary.AppendUvarint(b, uint64(to.ul))
		b = binary.AppendUvarint(b, uint64(to.attrs))
	}
	return b
}

func appendMarked(b []byte, mark byte, s string) []byte {
	return append(binary.AppendUvarint(append(b, mark), uint64(len(s))), s...)
}

func (t *Terminal) decode(cells []cell, p []byte) []cell {
	number := func() uint64 {
		v, n := binary.Uvarint(p)
		p = p[n:]
		return v
	}
	text := func() []byte {
		n := number()
		s := p[:n]
		p = p[n:]
		return s
	}
	var pen style
	for len(p) > 0 {
		r, n := utf8.DecodeRune(p)
		switch p = p[n:]; r {
		case markStyle:
			pen.fg, pen.bg, pen.ul, pen.attrs = color(number()), color(number()), color(number()), attr(number())
			continue
		case markLink:
			pen.link = uint16(t.links.add(text(), maxLinks))
			continue
		case markCluster:
			s := text()
			if r = rune(-t.clusters.add(s, maxClusters)); r == 0 {
				r, _ = utf8.DecodeRune(s)
			}
		}
		cells = append(cells, cell{r, pen})
	}
	return cells
}
