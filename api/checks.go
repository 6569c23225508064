package api

// The checks that the parameters of several services share.

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func checkTitle(title string) error {
	if strings.ContainsAny(title, "\r\n") {
		return invalid("a title is one line")
	}
	return within("the length of a title", utf8.RuneCountInString(title), 0, MaxTitle)
}

func checkFolder(path string) error {
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "\x00") {
		return invalid("a project's folder is an absolute path, not %.80q", path)
	}
	return nil
}

func within[N int | int64](what string, n, least, most N) error {
	if n < least || n > most {
		return invalid("%s goes from %d to %d, not %d", what, least, most, n)
	}
	return nil
}

func optional[N int | int64](what string, n *N, least, most N) error {
	if n == nil {
		return nil
	}
	return within(what, *n, least, most)
}

func oneOf(what, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return invalid("%s is one of %s, not %.80q", what, strings.Join(choices, ", "), value)
	}
	return nil
}
