package archive

import (
	"regexp"
	"strings"

	"github.com/berth/berth/wire"
)

const maxPatterns = 100_000

// Patterns pick paths as tar --exclude does. A pattern matches the end of a path, from
// the start of any name in it, or the whole path if it starts with "./". Its wildcards
// (*, ? and [...]) match slashes too, and a backslash makes the next character plain.
// The zero value matches nothing.
type Patterns struct {
	plain map[string]bool // a list of ignored files can be long
	wild  []*regexp.Regexp
}

// Compile prepares patterns for matching.
func Compile(patterns []string) (Patterns, error) {
	p := Patterns{plain: map[string]bool{}}
	if len(patterns) > maxPatterns {
		return p, wire.Errorf(wire.CodeLimit, "there are %d patterns to exclude, and the limit is %d", len(patterns), maxPatterns)
	}
	for _, given := range patterns {
		pattern := strings.TrimPrefix(strings.TrimRight(given, "/"), "**/")
		if !strings.ContainsAny(pattern, `*?[\`) {
			p.plain[pattern] = true
			continue
		}
		start := `(?s)(^|/)`
		if rest, anchored := strings.CutPrefix(pattern, "./"); anchored {
			start, pattern = `(?s)^`, rest
		}
		re, err := regexp.Compile(start + translate(pattern) + "$")
		if err != nil {
			return p, wire.Errorf(wire.CodeInvalidArgument, "bad pattern to exclude, %.200q: %v", given, err)
		}
		p.wild = append(p.wild, re)
	}
	return p, nil
}

// translate returns a pattern as a regular expression.
func translate(pattern string) string {
	var re strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c, class := pattern[i], strings.IndexByte(pattern[i:], ']'); {
		case c == '*':
			re.WriteString(".*")
		case c == '?':
			re.WriteString(".")
		case c == '[' && class > 1:
			re.WriteString(strings.Replace(pattern[i:i+class+1], "[!", "[^", 1))
			i += class
		case c == '\\' && i+1 < len(pattern):
			i++
			fallthrough
		default:
			re.WriteString(regexp.QuoteMeta(pattern[i : i+1]))
		}
	}
	return re.String()
}

// Match reports whether a pattern picks path, which starts with "./".
func (p Patterns) Match(path string) bool {
	for rest, more := path, true; more; _, rest, more = strings.Cut(rest, "/") {
		if p.plain[rest] {
			return true
		}
	}
	for _, re := range p.wild {
		if re.MatchString(strings.TrimPrefix(path, "./")) {
			return true
		}
	}
	return false
}
