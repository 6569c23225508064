package keys

import (
	"bytes"
	"unicode/utf8"
)

// Typed reports whether terminal input holds something that a person typed,
// pasted, clicked or scrolled. Focus changes, mouse motion, key releases, lone
// modifier keys, and the terminal's reports and answers are none of these.
// Anything else is, including a sequence that is cut short.
func Typed(p []byte) bool {
	for len(p) > 0 {
		n := passive(p)
		if n == 0 {
			return true
		}
		p = p[n:]
	}
	return false
}

const (
	motion       = 32 // the bit in a mouse report's button that says it moved
	buttonOffset = 32 // what the older mouse encodings add to the button
)

// passive returns the length of the sequence that p starts with if no one typed
// it, and otherwise 0.
func passive(p []byte) int {
	c, n := parseCSI(p)
	if n == 0 {
		return controlString(p)
	}
	first, ok := c.params[0][0], false
	switch {
	case c.private == '<':
		ok = first&motion != 0
	case c.private != 0, c.released():
		ok = true
	case c.final == 'M' && n == len(csi)+1:
		return mouseMotion(p, n)
	case c.final == 'M':
		ok = (first-buttonOffset)&motion != 0
	case c.final == 'I', c.final == 'O', c.final == 't', c.final == 'n', c.final == 'y':
		ok = true
	case c.final == 'u':
		const firstModifier, lastModifier = 57441, 57454
		ok = first >= firstModifier && first <= lastModifier
	}
	if !ok {
		return 0
	}
	return n
}

// mouseMotion returns where a report in the oldest mouse encoding ends, if it
// is of motion. Its button and position start at p[n], as three bytes or, in
// mode 1005, three characters.
func mouseMotion(p []byte, n int) int {
	if len(p) < n+3 || (p[n]-buttonOffset)&motion == 0 {
		return 0
	}
	if end := n + 3; end == len(p) || p[end] == esc {
		return end
	}
	for range 3 {
		_, size := utf8.DecodeRune(p[n:])
		n += size
	}
	return n
}

// controlString returns the length of the OSC, DCS or APC string that p starts
// with, or 0.
func controlString(p []byte) int {
	if len(p) < 3 || p[0] != esc || p[1] != ']' && p[1] != 'P' && p[1] != '_' {
		return 0
	}
	switch end := 2 + bytes.IndexAny(p[2:], "\a\x1b"); {
	case end <= 2:
		return 0
	case p[end] == '\a':
		return end + 1
	case bytes.HasPrefix(p[end:], []byte("\x1b\\")):
		return end + 2
	}
	return 0
}
