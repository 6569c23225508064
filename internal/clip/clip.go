// Package clip keeps text and output within a number of bytes. What it cuts from text, it
// cuts between characters.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Text returns the valid UTF-8 in the first limit bytes of text.
func Text(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// Marked returns text if it fits, and else its start and an ellipsis, which counts toward limit.
func Marked(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return Text(text, limit-len(mark)) + mark
}

// WholeCharacters leaves out a character at the end of data whose last bytes are yet to come.
func WholeCharacters(data []byte) []byte {
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return data[:start]
		}
	}
	return data
}

// Head is a writer that takes everything, and keeps the first Limit bytes.
type Head struct {
	Limit int
	Kept  []byte
	Cut   bool // there was more
}

func (h *Head) Write(p []byte) (int, error) {
	room := min(len(p), h.Limit-len(h.Kept))
	h.Kept, h.Cut = append(h.Kept, p[:room]...), h.Cut || room < len(p)
	return len(p), nil
}

// Tail is a writer that takes everything, and keeps the last Limit bytes.
type Tail struct {
	Limit int
	Kept  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.Kept = append(t.Kept, p...)
	t.Kept = t.Kept[max(0, len(t.Kept)-t.Limit):]
	return len(p), nil
}
