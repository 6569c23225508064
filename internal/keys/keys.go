// Package keys turns key names into the bytes that a terminal would send, in
// whichever encoding the program has asked for: xterm's, with or without
// modifyOtherKeys, or the kitty keyboard protocol. It also recognises keys in
// what a terminal sends, and frames pasted text.
//
// Where the keyboard's layout matters, as in S-1, it is the US one.
package keys

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Key is a key with its modifiers. Two names for the same key, such as C-c
// and ^C, give equal Keys. The zero Key is no key: it encodes to nothing and
// matches nothing.
type Key struct {
	code rune // a character, in lower case if it has one, or special+i for specials[i]
	mods modifiers
}

// modifiers has the bits that escape sequences use.
type modifiers int

const (
	shift modifiers = 1 << iota
	alt
	ctrl
	locks modifiers = 64 | 128 // Caps Lock and Num Lock
)

const (
	tab       = '\t'
	enter     = '\r'
	esc       = 0x1b
	backspace = 0x7f
	special   = unicode.MaxRune + 1
)

// Parse returns the key with the given name: any number of modifiers (C-, M-,
// S-, Ctrl-, Alt-, Meta-, Shift-, each also with + for -, and ^), then one
// character or a name such as Enter, Up, F5 or KP0. Case is ignored, except that
// a capital letter without Ctrl is that letter with Shift.
func Parse(name string) (Key, error) {
	mods, rest := cutModifiers(name)
	if r, n := utf8.DecodeRuneInString(rest); n == len(rest) && (r != utf8.RuneError || n > 1) {
		if k, ok := character(r); ok {
			if mods&ctrl != 0 {
				k.mods &^= shift
			}
			return newKey(k.code, k.mods|mods), nil
		}
	}
	if k, ok := lookUp(rest); ok {
		return newKey(k.code, k.mods|mods), nil
	}
	return Key{}, fmt.Errorf("unknown key %.40q: keys have names like Enter, Up, F5 and C-c; to send text, use `berth type`", name)
}

func cutModifiers(name string) (mods modifiers, rest string) {
	for len(name) > 1 {
		if name[0] == '^' {
			mods, name = mods|ctrl, name[1:]
			continue
		}
		i := strings.IndexAny(name, "-+")
		if i < 0 {
			break
		}
		switch strings.ToLower(name[:i]) {
		case "c", "ctrl", "control":
			mods |= ctrl
		case "m", "meta", "a", "alt":
			mods |= alt
		case "s", "shift":
			mods |= shift
		default:
			return mods, name
		}
		name = name[i+1:]
	}
	return mods, name
}

// character returns the key that types r.
func character(r rune) (Key, bool) {
	switch {
	case r == tab, r == enter, r == esc, r == backspace:
		return Key{code: r}, true
	case r == 0:
		return Key{' ', ctrl}, true
	case r < ' ':
		return Key{unicode.ToLower(r + '@'), ctrl}, true
	}
	return newKey(r, 0), !unicode.IsControl(r)
}

// The keys of a US keyboard that are not letters, without Shift and with it.
const (
	unshiftedSymbols = "`1234567890-=[]\\;',./"
	shiftedSymbols   = "~!@#$%^&*()_+{}|:\"<>?"
)

// newKey returns the one form of a key: a capital letter is a small one with
// Shift, and a symbol has Shift already applied.
func newKey(code rune, mods modifiers) Key {
	if code <= ' ' || code == backspace || code >= special {
		return Key{code, mods}
	}
	lower := unicode.ToLower(code)
	upper := unicode.ToUpper(lower)
	switch {
	case lower == upper || unicode.ToLower(upper) != lower: // no pair of cases
	case code == upper:
		return Key{lower, mods | shift}
	case code == lower:
		return Key{lower, mods}
	}
	if i := strings.IndexRune(unshiftedSymbols, code); i >= 0 && mods&shift != 0 {
		code = rune(shiftedSymbols[i])
	}
	return Key{code, mods &^ shift}
}

// String returns a name that Parse turns back into k.
func (k Key) String() string {
	if k == (Key{}) {
		return ""
	}
	var prefix string
	if k.mods&ctrl != 0 {
		prefix = "C-"
	}
	if k.mods&alt != 0 {
		prefix += "M-"
	}
	name, named := nameOf(k.code)
	if !named && k.mods&ctrl == 0 {
		return prefix + string(k.text())
	}
	if k.mods&shift != 0 {
		prefix += "S-"
	}
	if !named {
		name = string(k.code)
	}
	return prefix + name
}

// text returns the character on the key, with Shift applied, or 0 if it has
// none.
func (k Key) text() rune {
	switch s := k.special(); {
	case s != nil:
		return s.text
	case k.mods&shift != 0:
		return unicode.ToUpper(k.code)
	}
	return k.code
}
