// Package version says which berth this is, and which of two is newer.
//
// A version is the latest release, then + and the time of the commit, so it
// orders builds however they were made. Only go install of a tag leaves the
// time out, which puts it before every later commit.
package version

import (
	"cmp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Release is the latest release. Raise it in the commit that gets the tag.
const Release = "0.1.0"

// StampLayout is the form of a commit's time, in UTC.
const StampLayout = "20060102150405"

// These are set at link time: release by tests, and stamp by the Makefile.
var release, stamp string

// String returns this build's version, such as 0.1.0+20261225093000.
func String() string { return current() }

var current = sync.OnceValue(func() string {
	at := stamp
	if at == "" && release == "" {
		if info, ok := debug.ReadBuildInfo(); ok {
			at = stampOf(info.Main.Version)
		}
	}
	return strings.TrimSuffix(cmp.Or(release, Release)+"+"+at, "+")
})

// stampOf returns the time in a pseudo-version, which the go command gives to
// a commit that has no tag, or "".
func stampOf(module string) string {
	fields := strings.FieldsFunc(module, func(r rune) bool { return r == '-' || r == '.' })
	if n := len(fields); n >= 5 && len(fields[n-2]) == len(StampLayout) {
		return fields[n-2]
	}
	return ""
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
