// Package shellwords quotes and splits words as a POSIX shell does. It expands and runs nothing.
package shellwords

import (
	"fmt"
	"strings"
)

// Quote returns text as one word, in which no character means anything to a shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Split cuts a line into words as a shell does with quotes and backslashes. It expands nothing.
func Split(line string) (words []string, err error) {
	var word []rune // nil between words
	var quote rune
	escaped := false
	for _, r := range line {
		switch {
		case escaped:
			if escaped = false; quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word = append(word, '\\')
			}
			word = append(word, r)
		case r == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, word = r, append([]rune{}, word...)
		case quote != 0 || !strings.ContainsRune(" \t\n", r):
			word = append(word, r)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 || escaped {
		return nil, fmt.Errorf("a quote or backslash is left open in: %s", line)
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words, nil
}
