package wire

import "sync"

// chunkSize leaves room for a chunk's other fields within 64 KiB.
const chunkSize = 64<<10 - 32

// A chunk is a pooled piece of a buffer; data[start:end] is in use.
type chunk struct {
	next       *chunk
	start, end int
	data       [chunkSize]byte
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func newChunk() *chunk { return chunks.Get().(*chunk) }

func (c *chunk) free() {
	c.next, c.start, c.end = nil, 0, 0
	chunks.Put(c)
}

// A buffer is a queue of bytes that holds no memory while it is empty. Bytes
// never move, so the result of front stays valid, whatever is written, until
// it is discarded.
type buffer struct {
	head, tail *chunk
	size       int
}

func (b *buffer) write(p []byte) {
	b.size += len(p)
	for len(p) > 0 {
		switch {
		case b.head == nil:
			b.head = newChunk()
			b.tail = b.head
		case b.tail.end == chunkSize:
			b.tail.next = newChunk()
			b.tail = b.tail.next
		}
		n := copy(b.tail.data[b.tail.end:], p)
		b.tail.end += n
		p = p[n:]
	}
}

// front returns the oldest bytes of a buffer that is not empty.
func (b *buffer) front() []byte { return b.head.data[b.head.start:b.head.end] }

// discard drops the first n bytes of front.
func (b *buffer) discard(n int) {
	c := b.head
	b.size -= n
	if c.start += n; c.start < c.end {
		return
	}
	if b.head = c.next; b.head == nil {
		b.tail = nil
	}
	c.free()
}
