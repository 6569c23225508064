package vt

import "unicode/utf8"

// Stripper turns terminal output, cut anywhere, into plain text. It removes
// escape sequences and every control but "\n" and "\t". A move of the cursor to
// another row becomes "\n" and one along the row a space, so that the words of
// a full-screen interface stay apart. The zero value is ready to use.
type Stripper struct {
	in  scanner
	row int // the cursor's row, from 1; 0 if unknown
}

// Append appends the text of p to dst. The result is valid UTF-8.
func (s *Stripper) Append(dst, p []byte) []byte {
	p = s.in.resume(p, maxSequence)
	for len(p) > 0 {
		n := 1
		switch b := p[0]; {
		case printable(b):
			for n < len(p) && printable(p[n]) {
				n++
			}
			dst = append(dst, p[:n]...)
		case b == esc:
			var q *sequence
			if q, n = s.in.scan(p, maxSequence); n > 0 {
				for _, b := range q.controls {
					dst = s.control(dst, b)
				}
				dst = append(dst, s.move(q)...)
			}
		case b >= utf8.RuneSelf:
			var r rune
			if r, n = decodeRune(p); n > 0 && !isControl(r) {
				dst = utf8.AppendRune(dst, r)
			}
		default:
			dst = s.control(dst, b)
		}
		if n == 0 {
			break
		}
		p = p[n:]
	}
	s.in.hold(p)
	return dst
}

func (s *Stripper) control(dst []byte, b byte) []byte {
	if b == '\n' {
		s.row = 0
	}
	if b == '\n' || b == '\t' {
		dst = append(dst, b)
	}
	return dst
}

// move returns the text that stands for q.
func (s *Stripper) move(q *sequence) string {
	row, column := s.row, 1
	switch id := q.id(); {
	case q.kind == kindEscape && (id == 'D' || id == 'E' || id == 'M'):
		s.row = 0
		return "\n"
	case q.kind != kindCSI:
	case id == 'A' || id == 'B' || id == 'E' || id == 'F' || id == 'e':
		s.row = 0
		return "\n"
	case id == 'C' || id == 'I' || id == 'a':
		return " "
	case id == 'G' || id == '`':
		column = q.count(0)
	case id == 'H' || id == 'f' || id == 'd':
		row, column = q.count(0), q.count(1)
	}
	if row != s.row {
		s.row = row
		return "\n"
	}
	if column > 1 {
		return " "
	}
	return ""
}
