package vt

import (
	"bytes"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sys/unix"
)

const (
	blockRoom = 40 << 10
	// blockFull leaves room for most rows. One that does not fit moves its block to the heap.
	blockFull = blockRoom - 4<<10
	// packPiece is how much is compressed at a time. The compressor touches 4 times that.
	packPiece = 8 << 10
	// packLead is how many zeros come before each piece. The compressor gives up on a piece
	// unless a sixteenth of it is repeats, although Huffman codes alone shrink any text.
	packLead = packPiece / 8
)

// block holds whole rows of the scrollback.
type block struct {
	room   []byte
	mapped bool   // room is outside the Go heap, and costs only the pages that were written
	data   []byte // starts out in room
	packed bool   // data is deflated
	rows   int
	size   int // of data before packing
}

func newBlock(offHeap bool) *block {
	if offHeap {
		if room, err := unix.Mmap(-1, 0, blockRoom, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE); err == nil {
			return &block{room: room, mapped: true}
		}
	}
	return &block{room: make([]byte, blockRoom)}
}

func (b *block) reset() { *b = block{room: b.room, mapped: b.mapped, data: b.room[:0]} }

func (b *block) free() {
	if b.mapped {
		_ = unix.Munmap(b.room) // if it fails, the pages stay
	}
	*b = block{}
}

// packer compresses one block after another, with the same buffer.
type packer [packLead + packPiece]byte

// pack fills an unused block with b's rows, compressed, and returns it.
func (p *packer) pack(to, b *block) *block {
	// A flate.Writer would take a megabyte, which is more than packing saves.
	out := bytes.NewBuffer(to.room[:0])
	for piece := range slices.Chunk(b.data, packPiece) {
		n := copy(p[packLead:], piece)
		_ = flate.StatelessDeflate(out, p[:packLead+n], false, nil) // only out could fail
	}
	to.data, to.packed, to.rows, to.size = out.Bytes(), true, b.rows, b.size
	return to
}

// unpacker reads one block after another, with the same buffers.
type unpacker struct {
	inflater io.ReadCloser
	lead     [packLead]byte
	buf      []byte
}

// unpack returns b's rows. They are valid until the next call.
func (u *unpacker) unpack(b *block) []byte {
	if !b.packed {
		return b.data
	}
	if u.inflater == nil {
		u.inflater, u.buf = flate.NewReader(nil), make([]byte, blockRoom)
	}
	_ = u.inflater.(flate.Resetter).Reset(bytes.NewReader(b.data), nil) // it returns nil
	u.buf = slices.Grow(u.buf[:0], b.size)[:b.size]
	for piece := range slices.Chunk(u.buf, packPiece) {
		for _, part := range [][]byte{u.lead[:], piece} {
			if _, err := io.ReadFull(u.inflater, part); err != nil {
				panic("vt: the scrollback is damaged: " + err.Error())
			}
		}
	}
	return u.buf
}
