package keys

import (
	"fmt"
	"strconv"
	"unicode"
)

// Modes are the terminal modes that change what a key sends.
type Modes struct {
	AppCursor bool // DECCKM
	AppKeypad bool // DECKPAM
	NewLine   bool // LNM: Enter sends CR LF

	KittyFlags      int // these win over ModifyOtherKeys
	ModifyOtherKeys int // 0, 1 or 2
}

// The flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1 << iota
	kittyEvents
	kittyAlternates
	kittyAllKeys
	kittyText
)

const (
	csi = "\x1b["
	ss3 = "\x1bO"
)

// Encode returns what a terminal in the modes m sends when k is struck. If the
// program asked for key releases, that is the press and then the release.
// Modifiers that the encoding cannot express are left out, as by a terminal.
func (k Key) Encode(m Modes) []byte {
	if k == (Key{}) {
		return nil
	}
	flags := m.KittyFlags
	var s string
	switch {
	case flags&kittyAllKeys != 0, flags&kittyDisambiguate != 0 && !k.plain():
		s = k.kitty(flags, false)
	case flags&kittyDisambiguate != 0:
		s = k.legacy(Modes{NewLine: m.NewLine})
	case k.modifiedAt(m.ModifyOtherKeys):
		s = fmt.Sprintf(csi+"27;%d;%d~", k.mods+1, k.text())
	default:
		s = k.legacy(m)
	}
	if flags&kittyEvents != 0 && (flags&kittyAllKeys != 0 || !k.plain()) {
		s += k.kitty(flags, true)
	}
	return []byte(s)
}

// types reports whether k produces text.
func (k Key) types() bool { return k.mods&^shift == 0 && !unicode.IsControl(k.text()) }

// plain reports whether the kitty protocol leaves k as it always was, unless
// all keys are to be reported.
func (k Key) plain() bool {
	return k.types() || k.mods == 0 && (k.code == enter || k.code == tab || k.code == backspace)
}

// modifiedAt reports whether a level of modifyOtherKeys applies to k. Level 1
// takes the combinations that have no customary bytes, and level 2 all but
// text and back-tab.
func (k Key) modifiedAt(level int) bool {
	switch {
	case level <= 0, k.mods == 0, k.special() != nil, k == Key{tab, shift}:
		return false
	case level >= 2:
		return !k.types() || k.code == ' '
	case k.code == enter, k.code == tab:
		return k.mods != alt
	}
	_, customary := controlCode(k.code)
	return k.mods&ctrl != 0 && !customary
}

func (k Key) legacy(m Modes) string {
	s := k.special()
	switch {
	case s == nil:
		return k.legacyCharacter(m)
	case s.class == keypad && !m.AppKeypad:
		return Key{s.text, k.mods}.legacyCharacter(m)
	case s.class == keypad && k.mods != 0:
		return ss3 + k.modifierField() + string(s.letter)
	case s.class == tilde:
		return sequence('~', strconv.Itoa(s.number), k.modifierField())
	case k.mods == 0 && (s.class != cursor || m.AppCursor):
		return ss3 + string(s.letter)
	}
	return sequence(s.letter, "1", k.modifierField())
}

func (k Key) legacyCharacter(m Modes) string {
	s := string(k.text())
	switch code, ok := controlCode(k.code); {
	case k.code == tab && k.mods&shift != 0:
		s = csi + "Z"
	case k.code == enter && m.NewLine:
		s = "\r\n"
	case ok && k.mods&ctrl != 0:
		s = string(code)
	}
	if k.mods&alt != 0 {
		return "\x1b" + s
	}
	return s
}

// kitty returns k's press or release as an escape sequence.
func (k Key) kitty(flags int, release bool) string {
	code, final := strconv.Itoa(int(k.code)), byte('u')
	switch s := k.special(); {
	case s == nil:
		if flags&kittyAlternates != 0 && k.text() != k.code {
			code += ":" + strconv.Itoa(int(k.text()))
		}
	case s.class == keypad:
		code = strconv.Itoa(s.number)
	case s.class == tilde, s.letter == 'R': // CSI R would be a cursor position report
		code, final = strconv.Itoa(s.number), '~'
	default:
		code, final = "1", s.letter
	}
	switch {
	case release:
		return sequence(final, code, strconv.Itoa(int(k.mods+1))+":3")
	case flags&kittyText != 0 && k.types():
		return sequence(final, code, k.modifierField()+";"+strconv.Itoa(int(k.text())))
	}
	return sequence(final, code, k.modifierField())
}

// modifierField returns k's modifiers as a parameter, which is empty for none.
func (k Key) modifierField() string {
	if k.mods == 0 {
		return ""
	}
	return strconv.Itoa(int(k.mods + 1))
}

// sequence returns CSI code;rest final, without parameters that say nothing.
func sequence(final byte, code, rest string) string {
	switch {
	case rest != "":
		code += ";" + rest
	case code == "1":
		code = ""
	}
	return csi + code + string(final)
}
