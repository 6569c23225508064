package top

// Everything on the screen is a line of spans, and only line.render writes an
// escape sequence. So no text can control the terminal.

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// A style is a set of SGR parameters.
type style string

const (
	normal, bold, dim style = "", "1", "2"
	red, green        style = "31", "32"
	amber, accent     style = "1;33", "1;36"
)

type span struct {
	text  string
	style style
}

type line []span

func (l line) width() (n int) {
	for _, s := range l {
		n += width(s.text)
	}
	return n
}

// render returns the line, cut to fit.
func (l line) render(columns int) string {
	var b strings.Builder
	for _, s := range l {
		text := clip(s.text, columns)
		if columns -= width(text); s.style != normal {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[m"
		}
		b.WriteString(text)
	}
	return b.String()
}

// plain returns text that a terminal shows on one line, and does not obey.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func width(text string) int { return displaywidth.String(plain(text)) }

// clip returns plain text that takes at most some columns.
func clip(text string, columns int) string {
	if columns <= 0 {
		return ""
	}
	return displaywidth.TruncateString(plain(text), columns, "…")
}

// pad is clip for text that takes exactly those columns.
func pad(text string, columns int) string {
	text = clip(text, columns)
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// wrap breaks text into at most limit rows, between words where it can. The last row has all the rest.
func wrap(text string, columns, limit int) (rows []string) {
	for text = plain(text); len(rows) < limit-1 && columns > 1 && width(text) > columns; {
		row := displaywidth.TruncateString(text, columns, "")
		if space := strings.LastIndexByte(row, ' '); space > 0 {
			row = row[:space+1]
		}
		rows, text = append(rows, row), text[len(row):]
	}
	return append(rows, text)
}
