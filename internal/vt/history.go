package vt

import "slices"

const (
	maxHistory      = 10000
	maxHistoryBytes = 16 << 20
)

// history is the scrollback: rows encoded as bytes, in blocks that are reused.
type history struct {
	blocks  []*block // oldest first; none is empty, and the last is not packed
	rows    int      // in all blocks, of which the newest maxHistory count
	bytes   int      // before packing
	offHeap bool
}

// Compact compresses the scrollback. That is slow beside Feed, so it is for
// when output has gone quiet. What is compressed already costs nothing.
func (t *Terminal) Compact() {
	h := &t.history
	for i, b := range h.blocks {
		if !b.packed && i < len(h.blocks)-1 {
			if t.packer == nil {
				t.packer = new(packer)
			}
			h.blocks[i] = t.packer.pack(newBlock(h.offHeap), b)
			b.free()
		}
	}
}

// tip returns the block that the next row goes into.
func (h *history) tip() *block {
	if n := len(h.blocks); n > 0 && h.blocks[n-1].size < blockFull {
		return h.blocks[n-1]
	}
	var b *block
	for len(h.blocks) > 0 && (h.rows-h.blocks[0].rows >= maxHistory || h.bytes > maxHistoryBytes) {
		if b != nil {
			b.free()
		}
		b = h.blocks[0]
		h.blocks = slices.Delete(h.blocks, 0, 1)
		h.rows, h.bytes = h.rows-b.rows, h.bytes-b.size
	}
	if b == nil {
		b = newBlock(h.offHeap)
	}
	b.reset()
	h.blocks = append(h.blocks, b)
	return b
}

// take empties h, and returns what it had. The caller frees that.
func (h *history) take() history {
	old := *h
	*h = history{offHeap: h.offHeap}
	return old
}

func (h history) free() {
	for _, b := range h.blocks {
		b.free()
	}
}

// unwrap ends a line at the newest row.
func (h *history) unwrap() {
	if n := len(h.blocks); n > 0 {
		b := h.blocks[n-1]
		b.data[b.size-1] = markEnd
	}
}

// archive adds a copy of r to the scrollback.
func (t *Terminal) archive(r *row) {
	h := &t.history
	b := h.tip()
	b.data = t.encode(b.data, r)
	h.bytes += len(b.data) - b.size
	b.size = len(b.data)
	b.rows++
	h.rows++
}

// replay calls f with each row of h, oldest first. A row is valid only during its call.
func (t *Terminal) replay(h history, f func(*row)) { t.replayLast(h, maxHistory, f) }

// replayLast is replay for the newest rows.
func (t *Terminal) replayLast(h history, rows int, f func(*row)) {
	var r row
	var u unpacker
	skip := h.rows - min(rows, maxHistory)
	for _, b := range h.blocks {
		if skip >= b.rows {
			skip -= b.rows
			continue
		}
		for p := u.unpack(b); len(p) > 0; skip-- {
			if p = t.decode(&r, p); skip > 0 {
				t.collect(nil)
			} else {
				f(&r)
			}
		}
	}
}
