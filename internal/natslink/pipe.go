package natslink

// A reliable byte stream over messages that may be lost.

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const (
	window   = 1 << 20 // bytes that a writer may be ahead of its reader
	maxChunk = 64 << 10

	// A pipe looks after itself each tick, speaks at least each keepAlive, and breaks after deadAfter of silence.
	tick, keepAlive, deadAfter = 250 * time.Millisecond, 3 * time.Second, 10 * time.Second
)

// The kinds of frame.
const (
	frameOpen    = 'O' // data, from a dialler that has heard nothing yet
	frameData    = 'D' // with no bytes, it tells how far the stream has come
	frameAgain   = 'A' // asks for everything from its offset on
	frameEnd     = 'E' // the stream ends at its offset
	frameGone    = 'G' // there is no such pipe
	frameRefused = 'R' // the node allows no control

	frameCollected = 'C' // of no pipe: mail up to the revision in its offset has been committed
)

type frame struct {
	kind   byte
	pipe   uint64
	offset uint64
	read   uint64 // how much of the other direction has been consumed
	data   []byte
}

const frameHeader = 1 + 3*8

func (f frame) encode() []byte {
	b := append(make([]byte, 0, frameHeader+len(f.data)), f.kind)
	for _, n := range []uint64{f.pipe, f.offset, f.read} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return append(b, f.data...)
}

func decodeFrame(b []byte) (f frame, ok bool) {
	if len(b) < frameHeader {
		return f, false
	}
	n := binary.BigEndian.Uint64
	return frame{b[0], n(b[1:]), n(b[9:]), n(b[17:]), b[frameHeader:]}, true
}

// A pipe is one end of a connection to a node. It keeps what it wrote until
// the other end has read it, and sends that again when asked.
type pipe struct {
	node string
	send func(frame) // may lose it

	mu           sync.Mutex
	moved        sync.Cond
	kind         byte         // of its data frames
	out, in      bytes.Buffer // not yet read there, and here
	acked        uint64       // the offset of out
	read, told   uint64       // the offset of in, and what the other end knows of it
	asked        bool         // for the present gap, since the last tick
	heard, spoke time.Time
	timer        *time.Timer
	err          error
}

func newPipe(node string, kind byte, send func(frame)) *pipe {
	p := &pipe{node: node, kind: kind, send: send, heard: time.Now()}
	p.moved.L = &p.mu
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(tick, p.tick)
	return p
}

func (p *pipe) written() uint64  { return p.acked + uint64(p.out.Len()) }
func (p *pipe) received() uint64 { return p.read + uint64(p.in.Len()) }

func (p *pipe) say(kind byte, offset uint64, data []byte) {
	p.told, p.spoke = p.read, time.Now()
	p.send(frame{kind: kind, offset: offset, read: p.read, data: data})
}

// sendFrom sends everything from an offset on.
func (p *pipe) sendFrom(offset uint64) {
	for offset = max(offset, p.acked); offset < p.written(); offset += maxChunk {
		rest := p.out.Bytes()[offset-p.acked:]
		p.say(p.kind, offset, rest[:min(len(rest), maxChunk)])
	}
}

func (p *pipe) Write(b []byte) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n < len(b) && p.err == nil {
		from, room := p.written(), min(len(b)-n, window-p.out.Len())
		if room == 0 {
			p.moved.Wait()
			continue
		}
		p.out.Write(b[n : n+room])
		p.sendFrom(from)
		n += room
	}
	if n < len(b) {
		err = io.ErrClosedPipe
	}
	return n, err
}

func (p *pipe) Read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.in.Len() == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.moved.Wait()
	}
	n, err := p.in.Read(b)
	if p.read += uint64(n); p.err == nil && p.read-p.told >= window/4 {
		p.say(p.kind, p.written(), nil)
	}
	return n, err
}

func (p *pipe) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.say(frameEnd, p.written(), nil)
	}
	p.end(io.ErrClosedPipe)
	return nil
}

func (p *pipe) end(err error) {
	if p.err == nil {
		p.err = err
	}
	p.timer.Stop()
	p.moved.Broadcast()
}

// failure returns why the pipe ended, if it has.
func (p *pipe) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// take handles a frame from the other end.
func (p *pipe) take(f frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return
	}
	defer p.moved.Broadcast()
	p.heard, p.kind = time.Now(), frameData
	if f.read > p.acked && f.read <= p.written() {
		p.out.Next(int(f.read - p.acked))
		p.acked = f.read
	}
	switch have, end := p.received(), f.offset+uint64(len(f.data)); {
	case f.kind == frameRefused:
		p.end(wire.Errorf(api.CodeForbidden, "node %s shares only its session list and mail; to allow more, run berth fleet join there with --allow-control", p.node))
	case f.kind == frameAgain:
		p.sendFrom(f.offset)
	case f.kind == frameEnd && f.offset == have:
		p.end(io.EOF)
	case f.kind != frameData && f.kind != frameOpen || end > p.read+window:
		p.end(wire.Errorf(api.CodeOffline, "node %s dropped the connection", p.node))
	case f.offset > have && !p.asked:
		p.asked = true
		p.say(frameAgain, have, nil)
	case f.offset <= have && end > have:
		p.in.Write(f.data[have-f.offset:])
		p.asked = false
	}
}

// tick lets the other end notice a lost last frame, and this one a dead peer.
func (p *pipe) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.heard) > deadAfter {
		p.end(wire.Errorf(api.CodeOffline, "node %s has fallen silent", p.node))
	}
	if p.err != nil {
		return
	}
	if p.asked = false; p.out.Len() > 0 || p.told != p.read || time.Since(p.spoke) >= keepAlive {
		p.say(p.kind, p.written(), nil)
	}
	p.timer.Reset(tick)
}
