// Package version says which berth this is, and which of two is newer.
package version

import (
	"slices"
	"strconv"
	"strings"
)

// The Makefile sets these at link time. stamp is the commit's time as
// YYYYMMDDhhmmss in UTC, which orders builds between two releases.
var (
	release = "0.1.0"
	stamp   string
)

// String returns this build's version, such as 0.1.0+20261225093000.
func String() string {
	if stamp == "" {
		return release
	}
	return release + "+" + stamp
}

// Newer reports whether version a is later than b.
func Newer(a, b string) bool { return slices.Compare(numbers(a), numbers(b)) > 0 }

func numbers(version string) []int {
	var out []int
	for field := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(field) // out of range gives the largest int, which still orders
		out = append(out, n)
	}
	return out
}
