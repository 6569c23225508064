package vt

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const (
	enq    = 0x05
	bel    = 0x07
	can    = 0x18
	sub    = 0x1a
	esc    = 0x1b
	del    = 0x7f
	c1Lead = 0xc2 // the first byte of a C1 control in UTF-8

	st = "\x1b\\"
)

// A sequence that is longer than these, or has more parameters, is dropped.
const (
	maxString   = 4 << 20
	maxSequence = 1024
	maxParams   = 32
)

// maxParam is where a parameter's value stops growing.
const maxParam = 65535

func printable(b byte) bool { return b-' ' < del-' ' }

// printableRun returns how many printable bytes p starts with.
func printableRun(p []byte) int {
	const ones = 0x0101010101010101
	n := 0
	for ; n+8 <= len(p); n += 8 {
		// A carry or a borrow only spoils the bytes after the first that is not printable.
		w := binary.LittleEndian.Uint64(p[n:])
		if others := ((w + ones) | (w - ' '*ones)) & (0x80 * ones); others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(p) && printable(p[n]) {
		n++
	}
	return n
}

func isControl(r rune) bool { return r < ' ' || del <= r && r < 0xa0 }

type kind uint8

const (
	kindBroken kind = iota // malformed, interrupted or too long
	kindEscape
	kindCSI
	kindOSC
	kindDCS
	kindAPC
	kindIgnored // SOS and PM
)

// A sequence's id is the sum of its prefix, its intermediate and its final byte.
const (
	private = '?' << 16
	greater = '>' << 16
	less    = '<' << 16
	equals  = '=' << 16
	inter   = 1 << 8 // times the intermediate byte
)

// sequence is one parsed escape sequence.
type sequence struct {
	kind                 kind
	prefix, inter, final byte
	n                    int  // at least 1
	bare                 bool // it has no digits
	params               [maxParams]int
	colons               uint64 // bit i is set if a colon comes before params[i]
	controls             []byte // the controls found inside it
	data                 []byte // a string's content
	end                  string // a string's terminator
}

func (s *sequence) id() int { return int(s.prefix)<<16 | int(s.inter)<<8 | int(s.final) }

// arg returns parameter i, or 0 if there is none.
func (s *sequence) arg(i int) int {
	if i < s.n {
		return s.params[i]
	}
	return 0
}

// count returns parameter i, where none and 0 both mean 1.
func (s *sequence) count(i int) int { return max(s.arg(i), 1) }

// scanner finds sequences in a stream, and carries an unfinished one over to
// the next read.
type scanner struct {
	buf      []byte // buf[from:] is held
	from     int
	joined   bool // the current input is buf
	searched int  // how much of the held string is known to have no terminator
	oversize bool // the middle of the held sequence was thrown away
	seq      sequence
}

// resume returns the input to work on: what was held, and then p.
func (s *scanner) resume(p []byte, limit int) []byte {
	held := s.buf[s.from:]
	if s.joined = len(held) > 0; !s.joined {
		s.buf, s.from = reuse(s.buf), 0
		return p
	}
	if s.searched == 0 {
		limit = maxSequence
	}
	switch {
	case len(held) > limit:
		// Keep what decides where it ends: its type, and half a terminator.
		s.buf = []byte{esc}
		if i := bytes.IndexFunc(held, func(r rune) bool { return !isControl(r) }); i > 0 {
			s.buf = append(s.buf, held[i])
		}
		if held[len(held)-1] == esc {
			s.buf = append(s.buf, esc)
		}
		s.searched, s.oversize = 0, true
	case s.from > 0:
		s.buf = append(reuse(s.buf), held...)
	}
	s.buf, s.from = append(s.buf, p...), 0
	return s.buf
}

// hold keeps rest, the end of what resume returned, for the next read.
func (s *scanner) hold(rest []byte) {
	if s.joined {
		s.from = len(s.buf) - len(rest)
	} else {
		s.buf = append(s.buf, rest...)
	}
}

// scan parses the sequence that p starts with, and returns its length: 0 if it
// is unfinished. The result is valid until the next call.
func (s *scanner) scan(p []byte, limit int) (*sequence, int) {
	q := &s.seq
	q.prefix, q.inter, q.n, q.colons, q.data = 0, 0, 0, 0, nil
	q.controls = q.controls[:0]
	n := q.scanEscape(p)
	switch {
	case n == 0:
	case q.kind == kindCSI:
		n, limit = q.scanCSI(p, n), maxSequence
	case q.kind > kindCSI:
		n = s.scanString(p, n)
	default:
		limit = maxSequence
	}
	if n == 0 {
		return q, 0
	}
	if s.oversize || n > limit {
		q.kind, q.controls = kindBroken, nil
	}
	s.searched, s.oversize = 0, false
	return q, n
}

// scanSGR is a shorter way to scan the commonest sequence: an SGR with only
// digits and semicolons. It returns 0 for anything else, and sets only what
// style.apply reads.
func (s *scanner) scanSGR(p []byte) (*sequence, int) {
	q := &s.seq
	if len(p) < 3 || p[1] != '[' || s.oversize {
		return q, 0
	}
	value, n := 0, 0
	for i, b := range p[2:min(len(p), maxParams)] {
		if b-'0' <= 9 {
			value = min(value*10+int(b-'0'), maxParam)
			continue
		}
		q.params[n], value = value, 0
		if n++; b == 'm' {
			q.n, q.colons = n, 0
			return q, i + 3
		} else if b != ';' {
			break
		}
	}
	return q, 0
}

// interrupts reports whether b, which is not printable, breaks off a sequence.
// Any other control is noted, to be run.
func (q *sequence) interrupts(b byte) bool {
	if b == esc || b == can || b == sub || b > del {
		q.kind = kindBroken
		return true
	}
	q.controls = append(q.controls, b)
	return false
}

func (q *sequence) addIntermediate(b byte) {
	if q.inter != 0 {
		b = 0xff // nothing that vt knows has two
	}
	q.inter = b
}

// introducers gives the kind of sequence that ESC and a byte open.
var introducers = [del]kind{'[': kindCSI, ']': kindOSC, 'P': kindDCS, '_': kindAPC, 'X': kindIgnored, '^': kindIgnored}

func (q *sequence) scanEscape(p []byte) int {
	for i := 1; i < len(p); i++ {
		switch b := p[i]; {
		case !printable(b):
			if q.interrupts(b) {
				return i
			}
		case b < '0':
			q.addIntermediate(b)
		default:
			if q.kind, q.final = introducers[b], b; q.inter != 0 || q.kind == kindBroken {
				q.kind = kindEscape
			}
			return i + 1
		}
	}
	return 0
}

func (q *sequence) scanCSI(p []byte, i int) int {
	value, digits, malformed := 0, false, false
	for ; i < len(p); i++ {
		switch b := p[i]; {
		case b-'0' <= 9:
			value, digits = min(value*10+int(b-'0'), maxParam), true
			malformed = malformed || q.inter != 0
		case b == ';' || b == ':':
			if q.n == maxParams-1 || q.inter != 0 {
				malformed = true
				continue
			}
			q.params[q.n], value = value, 0
			q.n++
			if b == ':' {
				q.colons |= 1 << q.n
			}
		case !printable(b):
			if q.interrupts(b) {
				return i
			}
		case b >= '@':
			q.params[q.n], q.final, q.bare = value, b, !digits
			q.n++
			if malformed {
				q.kind = kindBroken
			}
			return i + 1
		case b < '0':
			q.addIntermediate(b)
		default:
			malformed = malformed || digits || q.n > 0 || q.prefix != 0 || q.inter != 0
			q.prefix = b
		}
	}
	return 0
}

func (s *scanner) scanString(p []byte, start int) int {
	q := &s.seq
	i := max(start, s.searched)
	for ; i < len(p); i++ {
		b := p[i]
		if b > esc {
			continue
		}
		if b == esc && i+1 == len(p) {
			break
		}
		switch {
		case b == esc && p[i+1] == '\\':
			q.end = st
		case b == bel && q.kind == kindOSC:
			q.end = "\a"
		case b == esc || b == can || b == sub:
			q.kind = kindBroken
			return i
		default:
			continue
		}
		if q.data = p[start:i]; hasControl(q.data) {
			q.kind = kindBroken
		}
		return i + len(q.end)
	}
	s.searched = i
	return 0
}

// hasControl reports whether a string has a control that, in some terminals,
// would end it early or be answered.
func hasControl(p []byte) bool {
	for i, b := range p {
		if b == enq || b == bel || b == c1Lead && i+1 < len(p) && p[i+1]&0xe0 == 0x80 {
			return true
		}
	}
	return false
}

// decodeRune is utf8.DecodeRune, except that an unfinished rune has length 0,
// and one that is cut short is a single error, as in most terminals.
func decodeRune(p []byte) (r rune, n int) {
	if r, n = utf8.DecodeRune(p); n > 1 {
		return r, n
	}
	if !utf8.FullRune(p) {
		return r, 0
	}
	for n < len(p) && !utf8.FullRune(p[:n+1]) {
		n++
	}
	return r, n
}
