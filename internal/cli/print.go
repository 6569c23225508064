package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/internal/shellwords"
)

// unsafe reports whether r could control a terminal, or reorder what it shows.
func unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

// plain returns text that a terminal shows on one line, and does not obey.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// writeJSON writes v on one line. It escapes the control characters that JSON
// would let through to a terminal.
func writeJSON(w io.Writer, v any) error {
	busy.clear()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	safe := make([]byte, 0, text.Len())
	for _, r := range text.String() {
		if r != '\n' && unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := w.Write(safe)
	return err
}

// print prints v with --json, and otherwise what text returns. text may be nil.
func (a *app) print(v any, text func() string) error {
	if busy.clear(); a.json {
		return writeJSON(os.Stdout, v)
	} else if text == nil {
		return nil
	}
	_, err := io.WriteString(os.Stdout, text())
	return err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A style is a set of SGR parameters.
type style string

const (
	bold, dim          style = "1", "2"
	red, green, yellow style = "31", "32", "33"
)

// A cell is one entry of a table.
type cell struct {
	text  string
	style style
}

// A table is rows of cells, which prints aligned.
type table [][]cell

// add adds a row of strings and cells; anything else prints as fmt does.
func (t *table) add(values ...any) {
	row := make([]cell, len(values))
	for i, v := range values {
		c, ok := v.(cell)
		if !ok {
			c.text = fmt.Sprint(v)
		}
		row[i] = cell{plain(c.text), c.style}
	}
	*t = append(*t, row)
}

// newTable returns a table with a row of headings.
func newTable(headings ...string) table {
	row := make([]cell, len(headings))
	for i, text := range headings {
		row[i] = cell{text, bold}
	}
	return table{row}
}

// String lays the table out. On a terminal, a table with headings has its last
// column cut to fit.
func (t table) String() string {
	widths := map[int]int{}
	for _, row := range t {
		for i, c := range row {
			widths[i] = max(widths[i], displaywidth.String(c.text))
		}
	}
	screen, _, err := term.GetSize(int(os.Stdout.Fd()))
	colour := err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	var b strings.Builder
	for _, row := range t {
		room := screen
		for i, c := range row {
			last := i == len(row)-1
			if last && screen > 0 && t[0][0].style == bold {
				c.text = displaywidth.TruncateString(c.text, max(room, 12), "…")
			}
			if colour && c.style != "" {
				fmt.Fprintf(&b, "\x1b[%sm%s\x1b[m", c.style, c.text)
			} else {
				b.WriteString(c.text)
			}
			if !last {
				b.WriteString(strings.Repeat(" ", widths[i]-displaywidth.String(c.text)+2))
			}
			room -= widths[i] + 2
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// commandLine shows a command as it could be typed.
func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || strings.ContainsAny(arg, " \t\n\"'\\$`&|;<>()*?[]{}#!~") {
			words[i] = shellwords.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// age shows how long ago t was, in its largest unit.
func age(t time.Time) string { return phrase.Age(time.Since(t)) }

func withoutEmptyColumns(t table) table {
	for i := len(t[0]) - 1; i >= 0; i-- {
		used := slices.ContainsFunc(t[1:], func(row []cell) bool { return row[i].text != "" })
		for j := 0; !used && len(t) > 1 && j < len(t); j++ {
			t[j] = slices.Delete(t[j], i, i+1)
		}
	}
	return t
}
