package agent

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A view is what an agent's screen shows.
type view struct {
	box    bool   // the box for a prompt has the keyboard
	draft  string // what is in it
	busy   bool   // a turn is under way
	aside  bool   // work goes on in the background, which need not be a turn
	dialog bool   // something else has the keyboard, and asks for a choice
	// unknown is the last command that the agent says it does not have.
	unknown string
	// loading is set while the agent seems to be starting: for how long that is believed.
	loading time.Duration
}

// empty reports whether typing would begin a new prompt.
func (v view) empty() bool { return v.box && v.draft == "" }

// holds reports whether the box shows text, or the label of a long paste, and nothing else.
func (v view) holds(text string) bool {
	draft := squeeze(v.draft)
	return draft != "" && (strings.Contains(squeeze(text), draft) || strings.Contains(draft, "[Pasted") || strings.Contains(draft, "[Image"))
}

// squeeze drops all that wrapping or pasting may change.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, text)
}

// A row is one line of a screen.
type row struct {
	styled string
	text   string
	typed  string // without a placeholder, which is dim but for the cursor upon it
}

func rows(screen string) (all []row) {
	for line := range strings.SplitSeq(screen, "\n") {
		r := row{styled: line}
		var solid string
		var anyDim bool
		for i, run := range strings.Split(line, "\x1b[") {
			var dim, inverse bool
			if i > 0 {
				var style string
				style, run, _ = strings.Cut(run, "m")
				dim, inverse = attributes(style)
			}
			r.text += run
			if anyDim = anyDim || dim; !dim && !inverse {
				solid += run
			}
		}
		if r.typed = r.text; anyDim {
			r.typed = solid
		}
		all = append(all, r)
	}
	return all
}

// attributes reads a style. A screen states each in full, with its colours last.
func attributes(style string) (dim, inverse bool) {
	for p := range strings.SplitSeq(style, ";") {
		if p == "38" || p == "48" || p == "58" {
			break
		}
		dim, inverse = dim || p == "2", inverse || p == "7"
	}
	return dim, inverse
}

// draftIn returns what is typed in a box, whose first row starts with a marker.
func draftIn(box []row, marker string) string {
	var draft string
	for _, r := range box {
		draft += r.typed + "\n"
	}
	return strings.TrimSpace(strings.TrimPrefix(draft, marker))
}

// shows reports whether any of the rows has any of the phrases, whatever its case.
func shows(rows []row, phrases ...string) bool {
	return slices.ContainsFunc(rows, func(r row) bool {
		text := strings.ToLower(r.text)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	})
}

// wordAfter returns the word that follows a phrase in the last row that has it, less its punctuation.
func wordAfter(rows []row, phrase string) string {
	for _, r := range slices.Backward(rows) {
		if _, rest, found := strings.Cut(r.text, phrase); found {
			return firstWord(rest)
		}
	}
	return ""
}

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return strings.TrimRight(word, "'.")
	}
	return ""
}

// asks reports whether a screen that has no box for a prompt is a dialog.
func asks(rows []row) bool {
	return shows(rows, "esc to ", "enter to ", "esc close", "esc back", "❯ 1.", "› 1.", "> 1.")
}

// spins reports whether a window's title starts with a spinner.
func spins(title string) bool {
	r, _ := utf8.DecodeRuneInString(title)
	return unicode.Is(unicode.Braille, r) || strings.ContainsRune("◐◑◒◓", r)
}
