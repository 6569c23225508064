package bridge

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
)

// Limits on the text in a report, in bytes. The transcript has all of what was said.
const (
	maxText     = 256 << 10
	maxQuestion = 16 << 10
	maxSummary  = 200
)

// A transcript prints the conversation for a person. Only its own labels begin
// at the margin, and it prints no control characters but newline and tab.
type transcript struct {
	out, errOut io.Writer
	session     string
}

func (t *transcript) line(label, text string) {
	fmt.Fprintf(t.out, "%s: %s\n", label, strings.ReplaceAll(harmless(strings.TrimSpace(text)), "\n", "\n  "))
}

func (t *transcript) tool(text string)    { t.line("tool", summary(text)) }
func (t *transcript) failure(text string) { t.line("error", text) }

func (t *transcript) question(q api.Question) {
	text := q.Text
	for i, choice := range q.Choices {
		text += fmt.Sprintf("\n%d. %s", i+1, choice.Label)
	}
	t.line("blocked", text+"\nberth answer "+t.session+" CHOICE")
}

func (t *transcript) stray(line string) {
	fmt.Fprintln(t.errOut, harmless(clip.Marked(line, maxQuestion)))
}
func (t *transcript) warn(err error) { fmt.Fprintln(t.errOut, "berth:", harmless(err.Error())) }

func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// summary makes one short line of text.
func summary(text string) string {
	return clip.Marked(strings.Join(strings.Fields(harmless(text)), " "), maxSummary)
}
