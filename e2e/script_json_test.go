package e2e

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// checkJSON applies checks of the form PATH=TEXT, PATH!TEXT (it is there, and
// differs) or PATH~REGEX.
func checkJSON(ts *testscript.TestScript, v any, checks []string) {
	for _, check := range checks {
		i := strings.IndexAny(check, "=!~")
		if i < 0 {
			ts.Fatalf("%q has no =, ! or ~", check)
		}
		got, want := jsonAt(v, check[:i]), check[i+1:]
		ok := got == want
		switch check[i] {
		case '!':
			ok = got != jsonAbsent && got != want
		case '~':
			ok = got != jsonAbsent && regexp.MustCompile(want).MatchString(got)
		}
		if !ok {
			ts.Fatalf("want %s, but it is %q", check, got)
		}
	}
}

const jsonAbsent = "absent"

// jsonAt returns a part of v: a string as it is, and anything else as JSON. The
// path is keys and indexes joined by dots, where len is an array's length.
func jsonAt(v any, path string) string {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		found := false
		switch parent := v.(type) {
		case map[string]any:
			v, found = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				v, found = parent[i], true
			} else if step == "len" {
				v, found = len(parent), true
			}
		}
		if !found {
			return jsonAbsent
		}
	}
	if text, ok := v.(string); ok {
		return text
	}
	text, _ := json.Marshal(v)
	return string(text)
}

func decodeOne(ts *testscript.TestScript, file string) (v any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &v))
	return v
}

func decodeLines(ts *testscript.TestScript) []any {
	values := []any{}
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		var v any
		ts.Check(json.Unmarshal([]byte(line), &v))
		values = append(values, v)
	}
	return values
}
