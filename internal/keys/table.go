package keys

import "strings"

// controls are the keys that are a character, but go by a name.
var controls = [...]struct {
	names string // the usual one first
	key   Key
}{
	{"Enter Return CR", Key{code: enter}},
	{"Tab", Key{code: tab}},
	{"BTab BackTab", Key{tab, shift}},
	{"Escape Esc", Key{code: esc}},
	{"Backspace BSpace BS", Key{code: backspace}},
	{"Space", Key{code: ' '}},
}

// A specialKey is a cursor, editing, function or keypad key.
type specialKey struct {
	names  string // the usual one first
	class  class
	letter byte // it is CSI letter or SS3 letter; if 0, it is CSI number ~
	number int  // for the keypad, its code in the kitty protocol
	text   rune // what a keypad key types
}

type class byte

const (
	tilde    class = iota // CSI number ~
	cursor                // CSI letter, or SS3 letter in application cursor mode
	function              // SS3 letter
	keypad                // text, or SS3 letter in application keypad mode
)

// A key with both a letter and a number is sent with its letter, but is
// recognised by either, because terminals differ.
var specials = [...]specialKey{
	{"Up", cursor, 'A', 0, 0},
	{"Down", cursor, 'B', 0, 0},
	{"Right", cursor, 'C', 0, 0},
	{"Left", cursor, 'D', 0, 0},
	{"Home", cursor, 'H', 1, 0},
	{"End", cursor, 'F', 4, 0},
	{"Insert Ins IC", tilde, 0, 2, 0},
	{"Delete Del DC", tilde, 0, 3, 0},
	{"PageUp PgUp PPage", tilde, 0, 5, 0},
	{"PageDown PgDn PgDown NPage", tilde, 0, 6, 0},
	{"F1", function, 'P', 11, 0},
	{"F2", function, 'Q', 12, 0},
	{"F3", function, 'R', 13, 0},
	{"F4", function, 'S', 14, 0},
	{"F5", tilde, 0, 15, 0},
	{"F6", tilde, 0, 17, 0},
	{"F7", tilde, 0, 18, 0},
	{"F8", tilde, 0, 19, 0},
	{"F9", tilde, 0, 20, 0},
	{"F10", tilde, 0, 21, 0},
	{"F11", tilde, 0, 23, 0},
	{"F12", tilde, 0, 24, 0},
	{"KP0", keypad, 'p', 57399, '0'},
	{"KP1", keypad, 'q', 57400, '1'},
	{"KP2", keypad, 'r', 57401, '2'},
	{"KP3", keypad, 's', 57402, '3'},
	{"KP4", keypad, 't', 57403, '4'},
	{"KP5", keypad, 'u', 57404, '5'},
	{"KP6", keypad, 'v', 57405, '6'},
	{"KP7", keypad, 'w', 57406, '7'},
	{"KP8", keypad, 'x', 57407, '8'},
	{"KP9", keypad, 'y', 57408, '9'},
	{"KP.", keypad, 'n', 57409, '.'},
	{"KP/", keypad, 'o', 57410, '/'},
	{"KP*", keypad, 'j', 57411, '*'},
	{"KP-", keypad, 'm', 57412, '-'},
	{"KP+", keypad, 'k', 57413, '+'},
	{"KPEnter", keypad, 'M', 57414, enter},
	{"KP=", keypad, 'X', 57415, '='},
}

// special returns k's row in specials, or nil if k is a character.
func (k Key) special() *specialKey {
	if k.code < special {
		return nil
	}
	return &specials[k.code-special]
}

func lookUp(name string) (Key, bool) {
	for _, c := range &controls {
		if hasName(c.names, name) {
			return c.key, true
		}
	}
	for i, s := range &specials {
		if hasName(s.names, name) {
			return Key{code: special + rune(i)}, true
		}
	}
	return Key{}, false
}

func hasName(names, name string) bool {
	for n := range strings.FieldsSeq(names) {
		if strings.EqualFold(n, name) {
			return true
		}
	}
	return false
}

func nameOf(code rune) (name string, ok bool) {
	k, names := Key{code: code}, ""
	if s := k.special(); s != nil {
		names = s.names
	}
	for _, c := range &controls {
		if c.key == k {
			names = c.names
		}
	}
	name, _, _ = strings.Cut(names, " ")
	return name, name != ""
}

// controlCode returns the byte that Ctrl makes of a character, if any.
func controlCode(r rune) (byte, bool) {
	if r >= '@' && r <= '~' {
		return byte(r) & 0x1f, true
	}
	const others, codes = " 2345678/-?\x7f", "\x00\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f\b"
	if i := strings.IndexRune(others, r); i >= 0 {
		return codes[i], true
	}
	return 0, false
}
