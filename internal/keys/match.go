package keys

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Matches reports whether seq is exactly one press or repeat of k, in any
// encoding. Bytes that belong to a plainer key do not count: CR is Enter, and
// so matches neither C-Enter nor C-m.
func (k Key) Matches(seq []byte) bool {
	if k == (Key{}) || len(seq) == 0 {
		return false
	}
	if c, n := parseCSI(seq); n == len(seq) {
		return k.matchesCSI(c)
	}
	if len(seq) == 3 && seq[0] == esc && seq[1] == 'O' {
		s := k.special()
		return s != nil && s.class != tilde && s.letter == seq[2] && k.mods == 0
	}
	var mods modifiers
	if len(seq) > 1 && seq[0] == esc {
		mods, seq = alt, seq[1:]
	}
	r, n := utf8.DecodeRune(seq)
	typed, ok := character(r)
	if !ok || n != len(seq) || r == utf8.RuneError && n == 1 {
		return false
	}
	if typed.mods == ctrl { // several keys may share the code, as C-_ and C-/ do
		code, ok := controlCode(k.code)
		return ok && rune(code) == r && k.mods == mods|ctrl
	}
	return k == Key{typed.code, typed.mods | mods}
}

func (k Key) matchesCSI(c control) bool {
	if c.private != 0 || c.released() {
		return false
	}
	mods := modifiers(max(c.params[1][0], 1)-1) &^ locks
	number := c.params[0][0]
	switch s := k.special(); {
	case s != nil && mods != k.mods:
		return false
	case s != nil && s.class == keypad:
		return c.final == 'u' && number == s.number
	case s != nil:
		return c.final == '~' && number == s.number && number != 0 || c.final == s.letter && number <= 1
	case c.final == 'Z':
		return k == Key{tab, mods | shift}
	case c.final == '~':
		return number == 27 && k.isShifted(c.params[2][0], mods)
	case c.final != 'u':
		return false
	}
	shifted, base := c.params[0][1], c.params[0][2]
	if shifted != 0 && mods&shift != 0 {
		return k.isShifted(shifted, mods)
	}
	// The key's place on a US keyboard counts only if its own code is not ASCII.
	return k.is(number, mods) || number > unicode.MaxASCII && k.is(base, mods)
}

// is reports whether k is the character code with mods. The case of a letter
// is left to mods, because Caps Lock changes it too.
func (k Key) is(code int, mods modifiers) bool {
	r := rune(code)
	if capital := newKey(r, 0); capital.mods == shift {
		r = capital.code
	}
	return k == newKey(r, mods)
}

// isShifted is like is, for a code to which Shift was already applied.
func (k Key) isShifted(code int, mods modifiers) bool {
	if strings.ContainsRune(unshiftedSymbols, rune(code)) {
		mods &^= shift
	}
	return k.is(code, mods)
}

// A control is a CSI sequence.
type control struct {
	private byte      // one of <=>? before the parameters, or 0
	params  [3][3]int // the first parameters and their subparameters; 0 where absent
	final   byte
}

func (c control) released() bool { return c.params[1][1] == 3 }

// parseCSI returns the sequence that p starts with and its length, which is 0
// if there is no whole one.
func parseCSI(p []byte) (c control, n int) {
	if !bytes.HasPrefix(p, []byte(csi)) {
		return c, 0
	}
	param, sub := 0, 0
	for i := len(csi); i < len(p) && p[i] >= ' ' && p[i] <= '~'; i++ {
		switch b := p[i]; {
		case b >= '@':
			c.final = b
			return c, i + 1
		case b >= '<':
			c.private = b
		case b == ';':
			param, sub = param+1, 0
		case b == ':':
			sub++
		case b >= '0' && param < len(c.params) && sub < len(c.params[0]):
			c.params[param][sub] = min(c.params[param][sub]*10+int(b-'0'), special)
		}
	}
	return control{}, 0
}
