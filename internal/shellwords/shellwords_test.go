package shellwords

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		" ":                        nil,
		`claude --prompt 'a  "b"'`: {"claude", "--prompt", `a  "b"`},
		`a\ b '' x"y z"$HOME`:      {"a b", "", "xy z$HOME"},
		`"\"\n" '\'`:               {`"\n`, `\`},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v", line, got, err)
		}
	}
	for _, line := range []string{`it's`, `"a`, `a\`} {
		if got, err := Split(line); err == nil {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

func TestAQuotedWordSplitsIntoItself(t *testing.T) {
	for _, word := range []string{"", "a b", `it's "$HOME" \`, "\n''"} {
		if got, err := Split(Quote(word)); err != nil || !slices.Equal(got, []string{word}) {
			t.Errorf("%q gives %q, %v", word, got, err)
		}
	}
}
