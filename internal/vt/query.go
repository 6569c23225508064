package vt

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
)

// Host is what the attached real terminal reported about itself.
type Host struct {
	// Colors maps "10", "11", "12" and "4;N" to "rgb:rrrr/gggg/bbbb". A value
	// that is not a colour is ignored.
	Colors map[string]string
	// Kitty is whether it has the kitty keyboard protocol.
	Kitty bool
	// Modes has the optional private modes that it knows: 1016, 2026 and 2027.
	Modes map[int]bool
	// CellWidth and CellHeight are in pixels, or 0 if unknown.
	CellWidth, CellHeight int
}

// SetHost makes answers claim only what h does too, and give its colours. With
// nil, the default, they claim what vt does, and give white on black. The
// terminal keeps h, and reads it during Feed and Resize.
func (t *Terminal) SetHost(h *Host) { t.host = h }

const (
	primaryAttributes = "\x1b[?62;22c" // a VT220 with colour
	// maxReplies bounds the answers of one Feed. Those past it are dropped.
	maxReplies = 1 << 20
)

func (t *Terminal) reply(format string, args ...any) {
	if len(t.replies) < maxReplies {
		t.replies = fmt.Appendf(t.replies, format, args...)
	}
}

// queryCSI reports whether s is a query, and answers it if vt can. Some answers
// look like their queries but for the arguments. Those get none, or a terminal
// with echo on would loop.
func (t *Terminal) queryCSI(s *sequence) bool {
	switch arg := s.arg(0); s.id() {
	case 'c':
		if arg == 0 {
			t.reply(primaryAttributes)
		}
	case greater | 'c':
		if arg == 0 {
			t.reply("\x1b[>1;10;0c")
		}
	case equals | 'c':
		t.reply("\x1bP!|00000000" + st)
	case greater | 'q':
		t.reply("\x1bP>|berth" + st)
	case 'n':
		switch arg {
		case 5:
			t.reply("\x1b[0n")
		case 6:
			t.reply("\x1b[%d;%dR", t.y-t.home()+1, t.x+1)
		}
	case private | 'n':
		t.reportStatus(arg)
	case '$'*inter | 'p':
		t.reply("\x1b[%d;%d$y", arg, t.modeStatus(ansi+arg))
	case private | '$'*inter | 'p':
		t.reply("\x1b[?%d;%d$y", arg, t.modeStatus(arg))
	case private | 'u':
		if s.bare && (t.host == nil || t.host.Kitty) {
			t.reply("\x1b[?%du", t.scr.kitty.flags)
		}
	case private | 'm':
		if arg == 4 {
			t.reply("\x1b[>4;%dm", t.modifyOtherKeys)
		}
	case private | 'S': // XTSMGRAPHICS: no such item
		if s.arg(1) != 1 || s.n != 2 {
			t.reply("\x1b[?%d;1S", arg)
		}
	case 't':
		return t.reportWindow(arg)
	case 'x', // DECREQTPARM
		private | 'g',                                        // XTQFMTKEYS
		'"'*inter | 'v',                                      // DECRQDE
		'#'*inter | '|',                                      // XTREPORTSGR
		'#'*inter | 'R',                                      // XTREPORTCOLORS
		'#'*inter | 'S',                                      // XTTITLEPOS
		'$'*inter | 'u',                                      // DECRQTSR
		'$'*inter | 'w',                                      // DECRQPSR
		'&'*inter | 'u',                                      // DECRQUPSS
		'*'*inter | 'y',                                      // DECRQCRA
		greater | ' '*inter | 'q',                            // kitty's extra cursors
		'\''*inter | '|', '\''*inter | 'w', '\''*inter | 'z': // the DEC locator
	default:
		return false
	}
	return true
}

// reportStatus answers the private forms of DSR.
func (t *Terminal) reportStatus(what int) {
	switch what {
	case 6:
		t.reply("\x1b[?%d;%d;1R", t.y-t.home()+1, t.x+1)
	case 15:
		t.reply("\x1b[?13n") // no printer
	case 25:
		t.reply("\x1b[?21n") // user-defined keys are locked
	case 26:
		t.reply("\x1b[?27;1;0;0n") // a North American keyboard
	case 996:
		theme := 1 // dark
		if c, _ := t.lookupColor("11"); 299*c[0]+587*c[1]+114*c[2] > 1000*0x7fff {
			theme = 2
		}
		t.reply("\x1b[?997;%dn", theme)
	}
}

// reportWindow reports whether a window operation is a query, and answers it.
func (t *Terminal) reportWindow(op int) bool {
	w, h := t.cellSize()
	switch op {
	case 11:
		t.reply("\x1b[1t")
	case 13:
		t.reply("\x1b[3;0;0t")
	case 14, 15:
		t.reply("\x1b[%d;%d;%dt", op-10, h*t.rows, w*t.cols)
	case 16:
		t.reply("\x1b[6;%d;%dt", h, w)
	case 18, 19:
		t.reply("\x1b[%d;%d;%dt", op-10, t.rows, t.cols)
	// Titles are reported as empty: otherwise output could type into the program.
	case 20:
		t.reply("\x1b]L" + st)
	case 21:
		t.reply("\x1b]l" + st)
	default:
		return false
	}
	return true
}

func (t *Terminal) cellSize() (w, h int) {
	if t.host == nil {
		return 0, 0
	}
	return clamp(t.host.CellWidth, 0, maxSize), clamp(t.host.CellHeight, 0, maxSize)
}

func (t *Terminal) appendSizeReport(b []byte) []byte {
	w, h := t.cellSize()
	return fmt.Appendf(b, "\x1b[48;%d;%d;%d;%dt", t.rows, t.cols, h*t.rows, w*t.cols)
}

// queryDCS reports whether a device control string is a query, and answers it if vt can.
func (t *Terminal) queryDCS(data []byte) bool {
	command := bytes.TrimLeft(data, "0123456789;")
	query := string(appendPrintable(nil, command, maxSequence))
	switch kind, body := query[:min(2, len(query))], query[min(2, len(query)):]; kind {
	case "$q":
		t.reportSetting(body)
	case "+q":
		for name := range strings.SplitSeq(body, ";") {
			t.reportCapability(name)
		}
	case "+Q": // XTGETXRES
		t.reply("\x1bP0+R" + st)
	default:
		return strings.HasPrefix(query, "@kitty-")
	}
	return true
}

// reportSetting answers DECRQSS.
func (t *Terminal) reportSetting(name string) {
	var value []byte
	switch name {
	case "m":
		value = t.pen.appendParams(nil)
	case "r":
		value = fmt.Appendf(nil, "%d;%d", t.top+1, t.bottom+1)
	case " q":
		value = fmt.Append(nil, t.cursorStyle)
	case `"p`:
		value = []byte("62;1")
	default:
		t.reply("\x1bP0$r" + st)
		return
	}
	t.reply("\x1bP1$r%s%s"+st, value, name)
}

// reportCapability answers XTGETTCAP for one name. It echoes only hexadecimal digits.
func (t *Terminal) reportCapability(hexName string) {
	switch name, err := hex.DecodeString(hexName); {
	case err != nil:
		t.reply("\x1bP0+r" + st)
	case string(name) == "Co" || string(name) == "colors":
		t.reply("\x1bP1+r%s=%X"+st, hexName, "256")
	case string(name) == "TN" || string(name) == "name":
		t.reply("\x1bP1+r%s=%X"+st, hexName, "xterm-256color")
	default:
		t.reply("\x1bP0+r%s"+st, hexName)
	}
}

// queryOSC reports whether a command that vt does not run is a query, and
// answers it if vt can.
func (t *Terminal) queryOSC(code int, body, end string) bool {
	switch code {
	case 52: // the clipboard reads as empty
		selection, data, _ := strings.Cut(body, ";")
		if !strings.HasPrefix(data, "?") {
			return false
		}
		if strings.Trim(selection, "cpqs01234567") != "" {
			selection = ""
		}
		t.reply("\x1b]52;%s;%s", selection, end)
		return true
	case 5, 21, 22, 50: // special colours, kitty's colours, the pointer, the font
		return strings.Contains(body, "?")
	case 60, 61, 62, 5113, 5522: // xterm's permissions, kitty's files and clipboard
		return true
	case 99: // kitty's notifications
		keys, _, _ := strings.Cut(body, ";")
		return containsAny(keys, "p=?", "p=alive", "report", "c=1")
	case 1337: // iTerm2
		name, _, _ := strings.Cut(body, "=")
		return containsAny(name, "Report", "Request", "Capabilities")
	case 1, 7, 9, 133, 633, 777: // free text
		return false
	}
	return body == "?"
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
