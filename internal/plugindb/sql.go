package plugindb

// As much of SQL's syntax as it takes to find statements and placeholders.

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A statement is its tokens, which spell it exactly.
type statement []string

// split returns the statements in sql, without the empty ones.
func split(sql string) (all []statement) {
	var s statement
	for token := range tokens(sql + "\n;") {
		if token != ";" {
			s = append(s, token)
			continue
		}
		if s.verb() != "" {
			all = append(all, s)
		}
		s = nil
	}
	if s != nil { // a quote or a comment is not closed, as PostgreSQL will say
		all = append(all, s)
	}
	return all
}

// verb returns the first word, in upper case.
func (s statement) verb() string {
	if i := slices.IndexFunc(s, func(token string) bool { return !blank(token) && token != "(" }); i >= 0 {
		return strings.ToUpper(s[i])
	}
	return ""
}

// allow fails unless the statement starts with one of some verbs.
func (s statement) allow(who string, verbs ...string) error {
	if !slices.Contains(verbs, s.verb()) {
		return fmt.Errorf("%s takes only %s, not %.40q", who, strings.Join(verbs, ", "), s.verb())
	}
	return nil
}

func blank(token string) bool {
	return token[0] <= ' ' || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*")
}

// tokens yields words, placeholders, quoted text, comments, and any other byte by itself.
func tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for sql != "" {
			n := tokenLength(sql)
			if !yield(sql[:n]) {
				return
			}
			sql = sql[n:]
		}
	}
}

func tokenLength(s string) int {
	through := func(from int, end string) int {
		if i := strings.Index(s[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(s)
	}
	while := func(i int, ok func(byte) bool) int {
		for i < len(s) && ok(s[i]) {
			i++
		}
		return i
	}
	switch c := s[0]; {
	case c == '\'' || c == '"': // a doubled quote makes two tokens, which does no harm
		return through(1, s[:1])
	case strings.HasPrefix(s, "--"):
		return while(2, func(c byte) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(s, "/*"):
		return commentLength(s)
	case c|0x20 == 'e' && strings.HasPrefix(s[1:], "'"):
		return escapedLength(s)
	case c == '$':
		if n := while(1, isDigit); n > 1 {
			return n
		}
		if n := while(1, isLetter); strings.HasPrefix(s[n:], "$") {
			return through(n+1, s[:n+1])
		}
	case isLetter(c):
		return while(1, func(c byte) bool { return isLetter(c) || c == '$' })
	case c <= ' ':
		return while(1, func(c byte) bool { return c <= ' ' })
	}
	return 1
}

// commentLength measures a block comment. They nest.
func commentLength(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// escapedLength measures an E'…' string.
func escapedLength(s string) int {
	for i := 2; i < len(s); i++ {
		if s[i] == '\\' || strings.HasPrefix(s[i:], "''") {
			i++
		} else if s[i] == '\'' {
			return i + 1
		}
	}
	return len(s)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isLetter(c byte) bool {
	return isDigit(c) || c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z'
}
