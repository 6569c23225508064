package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
)

// A binary frame starts with its kind, which is a byte that UTF-8 never uses,
// then a stream id and a count of bytes, both 32 bits and big-endian.
const (
	frameData   = 0xFE // that many bytes follow
	frameCredit = 0xFF // that many more may be sent
	headerSize  = 9
)

func header(kind byte, id uint32, n int) (h [headerSize]byte) {
	h[0] = kind
	binary.BigEndian.PutUint32(h[1:], id)
	binary.BigEndian.PutUint32(h[5:], uint32(n))
	return h
}

// read is the read loop. It never waits for a write, a handler or a stream's
// reader.
func (p *Peer) read() {
	in := &input{conn: directReader(p.conn)}
	var err error
	for err == nil && p.ctx.Err() == nil {
		err = p.readMessage(in)
	}
	if errors.Is(err, io.EOF) && p.remote == nil {
		p.answerThenEnd(lost(err))
	} else if err != nil {
		p.end(lost(err), nil)
	}
}

func (p *Peer) readMessage(in *input) error {
	b, err := in.peek()
	if err != nil {
		return err
	}
	if p.remote != nil && (b[0] == frameData || b[0] == frameCredit) {
		return p.readFrame(in)
	}
	line, err := in.line(p.limits.Message)
	if errors.Is(err, errLineTooLong) {
		p.refuseOversized(line)
		return in.skipLine()
	}
	if in.lines >= crowd || len(in.unread) == 0 {
		p.out.crowded.Store(in.lines >= crowd)
	}
	// A script may leave out its last line end.
	if err == nil || errors.Is(err, io.EOF) && p.remote == nil {
		p.receiveLine(trimSpace(line))
	}
	return err
}

func (p *Peer) readFrame(in *input) error {
	var h [headerSize]byte
	if err := in.fill(h[:]); err != nil {
		return err
	}
	id, n := binary.BigEndian.Uint32(h[1:]), binary.BigEndian.Uint32(h[5:])
	if h[0] == frameCredit {
		if w := p.writer(id); w != nil {
			w.grant(n)
		}
		return nil
	}
	r := p.reader(id)
	if r != nil {
		r.admit(n)
	}
	for n > 0 {
		b, err := in.next(n)
		if err != nil {
			return err
		}
		if n -= uint32(len(b)); r != nil {
			r.deliver(b)
		}
	}
	return nil
}

// refuseOversized fails the call that an oversized line belongs to, on
// whichever side it was made, if the line's start tells which.
func (p *Peer) refuseOversized(start []byte) {
	m := splitPrefix(start[:min(len(start), p.limits.Message, 1<<10)])
	id, _ := m.replyID()
	if p.dialect != nil && !m.isDialectCall() && !m.isDialectResponse() {
		p.dialect.noise(bytes.Clone(start[:min(len(start), 1<<10)]))
		return
	}
	if m.isResponse() {
		p.receiveResponse(id, outcome{err: tooLarge("the response", p.limits.Message)})
		return
	}
	p.refuse(nil, id, tooLarge("the message", p.limits.Message))
}

func (p *Peer) receiveLine(line []byte) {
	switch {
	case len(line) == 0:
	case p.dialect != nil:
		p.receiveDialect(line)
	case !json.Valid(line):
		p.refuse(nil, json.RawMessage(null), Errorf(CodeParse, "the line is not valid JSON"))
	case line[0] == '[':
		p.receiveBatch(line)
	default:
		p.receive(line, nil)
	}
}

// receive handles one JSON value, which is part of b unless b is nil.
func (p *Peer) receive(value []byte, b *batch) {
	var m message
	if value[0] == '{' {
		m = splitMessage(value)
	}
	switch {
	case !m.isResponse():
		p.receiveRequest(&m, b)
	case m.err != nil:
		p.receiveResponse(m.id, outcome{err: decodeError(m.err)})
	default:
		p.receiveResponse(m.id, outcome{result: m.result})
	}
}

// receiveControl acts on one of the protocol's own notifications. It ignores
// those it does not know, so that a later minor version can add some.
func (p *Peer) receiveControl(method string, params json.RawMessage) {
	var err error
	switch method {
	case methodCancel:
		err = decodeFor(p.receiveCancel, params)
	case methodEvent:
		err = decodeFor(p.receiveEvent, params)
	case methodRevoked:
		err = decodeFor(p.receiveRevoked, params)
	case methodClose:
		err = decodeFor(p.receiveClose, params)
	case methodStreamOpen:
		err = decodeFor(p.receiveOpen, params)
	case methodStreamEnd:
		err = decodeFor(p.receiveEnd, params)
	case methodStreamCancel:
		err = decodeFor(p.receiveStreamCancel, params)
	}
	if err != nil {
		p.refuse(nil, json.RawMessage(null), Errorf(CodeInvalidRequest, "the parameters of %s are malformed", method))
	}
}

func decodeFor[T any](act func(T), params json.RawMessage) error {
	var v T
	if params != nil {
		if err := json.Unmarshal(params, &v); err != nil {
			return err
		}
	}
	act(v)
	return nil
}

func (p *Peer) receiveClose(c closeParams) {
	if unlessNull(c.Error) == nil {
		p.end(lost(io.EOF), nil)
		return
	}
	p.end(Errorf(CodeClosed, "the peer closed the connection: %w", decodeError(c.Error)), nil)
}
