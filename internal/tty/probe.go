package tty

import (
	"bytes"
	"maps"
	"strconv"
	"strings"
)

// Probe asks a terminal what it can do. It is written once, at attach, and
// changes nothing in the terminal. [Input] collects the answers.
const Probe = askColors + askKitty + askModes + askAttributes

const (
	askColors = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b]12;?\x1b\\" +
		"\x1b]4;0;?\x1b\\\x1b]4;1;?\x1b\\\x1b]4;2;?\x1b\\\x1b]4;3;?\x1b\\" +
		"\x1b]4;4;?\x1b\\\x1b]4;5;?\x1b\\\x1b]4;6;?\x1b\\\x1b]4;7;?\x1b\\" +
		"\x1b]4;8;?\x1b\\\x1b]4;9;?\x1b\\\x1b]4;10;?\x1b\\\x1b]4;11;?\x1b\\" +
		"\x1b]4;12;?\x1b\\\x1b]4;13;?\x1b\\\x1b]4;14;?\x1b\\\x1b]4;15;?\x1b\\"
	askKitty      = "\x1b[?u"
	askModes      = "\x1b[?1016$p\x1b[?2026$p\x1b[?2027$p" // mouse in pixels, synchronised output, grapheme clusters
	askAttributes = "\x1b[c"                               // every terminal answers this, so it marks the end
)

// ProbeFor returns [Probe] for the terminal that $TERM_PROGRAM names. It leaves
// out the questions about modes for macOS's Terminal, which would print their
// last letter.
func ProbeFor(termProgram string) string {
	if termProgram == "Apple_Terminal" {
		return askColors + askKitty + askAttributes
	}
	return Probe
}

// A Report is what a terminal answered to [Probe].
type Report struct {
	// Colors maps "10" (foreground), "11" (background), "12" (cursor) and
	// "4;0" to "4;15" (the palette) to a well-formed "rgb:R/G/B".
	Colors map[string]string
	// Kitty is whether the terminal has the kitty keyboard protocol.
	Kitty bool
	// Modes says of each mode that was answered for whether the terminal has
	// it: whether it is on, or can be turned on.
	Modes map[int]bool
}

// answers collects the answers to Probe. Each question is answered once, and
// anything more is not meant for us.
type answers struct {
	report   Report
	complete bool
	colors   []string // the starts of the colour answers that have yet to come
}

func newAnswers() answers {
	a := answers{report: Report{Colors: map[string]string{}, Modes: map[int]bool{}}}
	for question := range strings.SplitAfterSeq(askColors, "?\x1b\\") {
		if start, ok := strings.CutSuffix(question, "?\x1b\\"); ok {
			a.colors = append(a.colors, start)
		}
	}
	return a
}

func (a *answers) snapshot() Report {
	return Report{Colors: maps.Clone(a.report.Colors), Kitty: a.report.Kitty, Modes: maps.Clone(a.report.Modes)}
}

// takeCSI records seq, a whole CSI sequence, if it is an awaited answer.
func (a *answers) takeCSI(seq []byte) bool {
	body, ok := bytes.CutPrefix(seq, []byte("\x1b[?"))
	if !ok {
		return false
	}
	switch final := body[len(body)-1]; {
	case final == 'c' && !a.complete:
		a.complete = true
	case final == 'u' && !a.report.Kitty:
		a.report.Kitty = true
	case final == 'y':
		number, state, _ := strings.Cut(string(body), ";")
		mode, _ := strconv.Atoi(number)
		if _, answered := a.report.Modes[mode]; answered || !strings.Contains(askModes, "?"+number+"$") {
			return false
		}
		a.report.Modes[mode] = state == "1$y" || state == "2$y" || state == "3$y"
	default:
		return false
	}
	return true
}

// takeOSC records the awaited colour that p starts with, and returns the
// length of that answer. It gives up at the first byte that does not fit, so
// that Alt-] does not swallow what is typed after it.
func (a *answers) takeOSC(p []byte) (n int, v verdict) {
	for i, start := range a.colors {
		if n = min(len(p), len(start)); string(p[:n]) != start[:n] {
			continue
		}
		for n < len(p) && n < maxSequence && strings.IndexByte(hexDigits+"rg:/#", p[n]) >= 0 {
			n++
		}
		end := string(p[n:min(n+2, len(p))])
		switch {
		case end == "", end == "\x1b":
			return 0, unfinished
		case end[0] == '\a':
			end = "\a"
		case end != "\x1b\\":
			return 0, pass
		}
		if color, ok := rgb(string(p[len(start):n])); ok {
			a.report.Colors[start[2:len(start)-1]] = color
		}
		a.colors = append(a.colors[:i], a.colors[i+1:]...)
		return n + len(end), answer
	}
	return 0, pass
}

const hexDigits = "0123456789abcdefABCDEF"

// rgb checks a colour, and takes off its opacity if it has one.
func rgb(color string) (string, bool) {
	space, value, _ := strings.Cut(color, ":")
	parts := strings.Split(value, "/")
	if space != "rgb" && space != "rgba" || len(parts) != len(space) {
		return "", false
	}
	for _, part := range parts {
		if part == "" || len(part) > 4 || strings.Trim(part, hexDigits) != "" {
			return "", false
		}
	}
	return "rgb:" + strings.Join(parts[:3], "/"), true
}
