package provider

// A program's bytes, as the text that JSON can carry.

import (
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/clip"
)

// A textWriter emits chunks that are never empty, and never split a character. What is not UTF-8 becomes U+FFFD.
type textWriter struct {
	emit func(string) error
	held []byte
}

func (w *textWriter) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	return len(p), w.send(len(clip.WholeCharacters(w.held)))
}

// flush emits a character that was never finished.
func (w *textWriter) flush() error { return w.send(len(w.held)) }

func (w *textWriter) send(n int) error {
	if n == 0 {
		return nil
	}
	chunk := strings.ToValidUTF8(string(w.held[:n]), "\uFFFD")
	w.held = append(w.held[:0], w.held[n:]...)
	return w.emit(chunk)
}

// A tail keeps the end of what is written to it, which is where a program reports how it went.
type tail struct {
	limit int
	kept  []byte
	cut   bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*t.limit {
		t.kept, t.cut = append(t.kept[:0], t.kept[len(t.kept)-t.limit:]...), true
	}
	return len(p), nil
}

// text returns as much of the end as takes no more than the limit in JSON.
func (t *tail) text() string {
	start := len(t.kept)
	for room := t.limit; start > 0 && room > 0; {
		start--
		switch c := t.kept[start]; {
		case c == '"' || c == '\\' || c == '\n' || c >= utf8.RuneSelf:
			room -= 2
		case c < ' ' || c == '<' || c == '>' || c == '&':
			room -= len(`\u0000`)
		default:
			room--
		}
	}
	t.cut = t.cut || start > 0
	for start < len(t.kept) && !utf8.RuneStart(t.kept[start]) {
		start++
	}
	return string(t.kept[start:])
}
