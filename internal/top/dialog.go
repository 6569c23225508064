package top

// A dialog takes the bottom line, for a line of text or for a yes or a no.

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

type dialog struct {
	label, hint string
	yesOrNo     bool
	needsText   bool
	edited      func(text string)         // may be nil; cancelling empties the text
	accept      func(text string) tea.Cmd // may be nil

	text   []rune
	cursor int
}

// press handles a key, and reports whether that closed the dialog.
func (d *dialog) press(key tea.KeyPressMsg) (cmd tea.Cmd, done bool) {
	if d.yesOrNo {
		if strings.EqualFold(key.Text, "y") {
			cmd = d.accept("")
		}
		return cmd, true
	}
	switch key.String() {
	case "enter":
		if text := string(d.text); d.accept != nil && (!d.needsText || strings.TrimSpace(text) != "") {
			cmd = d.accept(text)
		}
		return cmd, true
	case "esc", "ctrl+c":
		d.replace(0, len(d.text), "")
		return nil, true
	case "left", "ctrl+b":
		d.cursor = max(d.cursor-1, 0)
	case "right", "ctrl+f":
		d.cursor = min(d.cursor+1, len(d.text))
	case "home", "ctrl+a":
		d.cursor = 0
	case "end", "ctrl+e":
		d.cursor = len(d.text)
	case "backspace", "ctrl+h":
		d.replace(max(d.cursor-1, 0), d.cursor, "")
	case "delete", "ctrl+d":
		d.replace(d.cursor, min(d.cursor+1, len(d.text)), "")
	case "ctrl+u":
		d.replace(0, d.cursor, "")
	case "ctrl+k":
		d.replace(d.cursor, len(d.text), "")
	case "ctrl+w":
		before := strings.TrimRight(string(d.text[:d.cursor]), " ")
		d.replace(len([]rune(before[:strings.LastIndex(before, " ")+1])), d.cursor, "")
	default:
		d.insert(key.Text)
	}
	return nil, false
}

// insert adds typed or pasted text. Terminals paste a line's end as a carriage return.
func (d *dialog) insert(text string) {
	d.replace(d.cursor, d.cursor, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
}

func (d *dialog) replace(from, to int, text string) {
	with := []rune(text)
	d.text, d.cursor = slices.Replace(d.text, from, to, with...), from+len(with)
	if d.edited != nil {
		d.edited(string(d.text))
	}
}

// view returns the dialog's line, and the cursor's column. Long text scrolls to keep that in sight.
func (d *dialog) view(columns int) (line, int) {
	if d.yesOrNo {
		l := line{{" " + clip(d.label, columns-6), amber}, {" y/n ", bold}}
		return l, l.width()
	}
	l := line{{" " + clip(d.label, columns/2) + " › ", accent}}
	before := d.text[max(0, d.cursor-columns):d.cursor]
	for len(before) > 0 && l.width()+width(string(before)) >= columns {
		before = before[1:]
	}
	l = append(l, span{string(before), normal})
	if len(d.text) == 0 {
		return append(l, span{d.hint, dim}), l.width()
	}
	return append(l, span{string(d.text[d.cursor:]), normal}), l.width()
}
