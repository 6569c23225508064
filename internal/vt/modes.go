package vt

import "slices"

// Modes is the part of the state that decides how input is encoded.
type Modes struct {
	AppCursor, AppKeypad, BracketedPaste, Focus, NewLine, AltScreen bool
	KittyFlags, ModifyOtherKeys                                     int
}

// Modes returns the modes that the program has set.
func (t *Terminal) Modes() Modes {
	return Modes{
		AppCursor:       t.modes&modeAppCursor != 0,
		AppKeypad:       t.modes&modeAppKeypad != 0,
		BracketedPaste:  t.modes&modePaste != 0,
		Focus:           t.modes&modeFocus != 0,
		NewLine:         t.modes&modeNewLine != 0,
		AltScreen:       t.altMode != 0,
		KittyFlags:      t.scr.kitty.flags,
		ModifyOtherKeys: t.modifyOtherKeys,
	}
}

// mode is a set of modes that differ from their defaults.
type mode uint32

const (
	modeInsert mode = 1 << iota
	modeNewLine
	modeAppCursor
	modeReverseVideo
	modeNoWrap
	modeBlink
	modeHideCursor
	modeAppKeypad
	modeMouseX10
	modeMouseClick
	modeMouseDrag
	modeMouseMove
	modeMouseUTF8
	modeMouseSGR
	modeMouseURXVT
	modeMousePixels
	modeFocus
	modeAltScroll
	modePaste
	modeSync
	modeGraphemes
	modeSizeReports

	mouseEvents    = modeMouseX10 | modeMouseClick | modeMouseDrag | modeMouseMove
	mouseEncodings = modeMouseUTF8 | modeMouseSGR | modeMouseURXVT | modeMousePixels
	// optionalModes are claimed only if the host has them too.
	optionalModes = modeMousePixels | modeSync | modeGraphemes
	// preferences are on by default in some terminals, so Reset leaves them alone.
	preferences = modeBlink | modeAltScroll | modeGraphemes
)

const (
	// ansi is added to the number of an ANSI mode, to tell it from a private one.
	ansi = 1 << 16

	originMode        = 6
	themeReportsMode  = 2031
	resizeReportsMode = 2048
)

type modeSpec struct {
	number    int
	bit       mode
	defaultOn bool
	excludes  mode // the modes that setting this one resets
}

var modeSpecs = [...]modeSpec{
	{number: ansi + 4, bit: modeInsert},
	{number: ansi + 20, bit: modeNewLine},
	{number: 1, bit: modeAppCursor},
	{number: 5, bit: modeReverseVideo},
	{number: 7, bit: modeNoWrap, defaultOn: true},
	{number: 9, bit: modeMouseX10, excludes: mouseEvents},
	{number: 12, bit: modeBlink},
	{number: 25, bit: modeHideCursor, defaultOn: true},
	{number: 66, bit: modeAppKeypad},
	{number: 1000, bit: modeMouseClick, excludes: mouseEvents},
	{number: 1002, bit: modeMouseDrag, excludes: mouseEvents},
	{number: 1003, bit: modeMouseMove, excludes: mouseEvents},
	{number: 1004, bit: modeFocus},
	{number: 1005, bit: modeMouseUTF8, excludes: mouseEncodings},
	{number: 1006, bit: modeMouseSGR, excludes: mouseEncodings},
	{number: 1007, bit: modeAltScroll},
	{number: 1015, bit: modeMouseURXVT, excludes: mouseEncodings},
	{number: 1016, bit: modeMousePixels, excludes: mouseEncodings},
	{number: 2004, bit: modePaste},
	{number: 2026, bit: modeSync},
	{number: 2027, bit: modeGraphemes},
	{number: resizeReportsMode, bit: modeSizeReports},
}

// findMode returns the zero modeSpec for a mode that is not in the table.
func findMode(number int) modeSpec {
	for i := range modeSpecs {
		if modeSpecs[i].number == number {
			return modeSpecs[i]
		}
	}
	return modeSpec{}
}

func isScreenMode(number int) bool { return number == 47 || number == 1047 || number == 1049 }

func (t *Terminal) setMode(number int, on bool) {
	switch m := findMode(number); {
	case number == originMode:
		t.origin = on
		t.moveTo(0, 0)
	case isScreenMode(number):
		t.switchScreen(number, on)
	case number == 1048 && on:
		t.saveCursor()
	case number == 1048:
		t.restoreCursor()
	case on != m.defaultOn:
		t.modes = t.modes&^m.excludes | m.bit
		if m.bit == modeSizeReports {
			t.replies = t.appendSizeReport(t.replies)
		}
	default:
		// Resetting any kind of mouse event turns the mouse off.
		t.modes &^= m.bit | m.excludes&mouseEvents
	}
}

// setPrivateModes is DECSET and DECRST. It hides from viewers the modes that
// would make each of their terminals send reports.
func (t *Terminal) setPrivateModes(s *sequence) (instead []byte, hide bool) {
	numbers := s.params[:s.n]
	for _, number := range numbers {
		t.setMode(number, s.final == 'h')
	}
	numbers = slices.DeleteFunc(numbers, func(n int) bool { return n == themeReportsMode || n == resizeReportsMode })
	if len(numbers) == 0 || len(numbers) == s.n {
		return nil, len(numbers) == 0
	}
	instead = appendInts([]byte("\x1b["), '?', numbers[0])
	return append(appendInts(instead, ';', numbers[1:]...), s.final), true
}

// modeStatus is DECRQM's answer: 0 for unknown, 1 for set and 2 for reset.
func (t *Terminal) modeStatus(number int) int {
	var on bool
	switch m := findMode(number); {
	case number == originMode:
		on = t.origin
	case isScreenMode(number):
		on = t.altMode != 0
	case m.bit == 0, m.bit&optionalModes != 0 && t.host != nil && !t.host.Modes[number]:
		return 0
	default:
		on = t.modes&m.bit != 0 != m.defaultOn
	}
	if on {
		return 1
	}
	return 2
}

const (
	kittyFlags    = 1<<5 - 1
	maxKittyDepth = 16
)

// kittyStack is one screen's flags in the kitty keyboard protocol.
type kittyStack struct {
	flags int
	below []int
}

func (k *kittyStack) push(flags int) {
	k.below, k.flags = pushBounded(k.below, k.flags, maxKittyDepth), flags&kittyFlags
}

func (k *kittyStack) pop(n int) {
	if n = len(k.below) - n; n < 0 {
		*k = kittyStack{}
	} else {
		k.below, k.flags = k.below[:n], k.below[n]
	}
}

func (k *kittyStack) set(flags, how int) {
	switch flags &= kittyFlags; how {
	case 1:
		k.flags = flags
	case 2:
		k.flags |= flags
	case 3:
		k.flags &^= flags
	}
}

// pushBounded pushes v. A full stack forgets its oldest entry.
func pushBounded[T any](stack []T, v T, limit int) []T {
	if len(stack) == limit {
		stack = slices.Delete(stack, 0, 1)
	}
	return append(stack, v)
}
