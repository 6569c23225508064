// Package environ converts between the two forms of a process's environment: a list of
// NAME=VALUE, and a map. It leaves every byte of a name and a value as it is.
package environ

import (
	"maps"
	"slices"
	"strings"
)

// DefaultPath is the PATH of a program that was given none.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// Map leaves out an entry that has no name or no "=". Of two with one name, the last counts.
// The result is never nil.
func Map[Entry string | []byte](list []Entry) map[string]string {
	env := make(map[string]string, len(list))
	for _, entry := range list {
		if name, value, ok := strings.Cut(string(entry), "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// List sorts by name. The result is never nil, which to [os/exec.Cmd] would mean this process's own.
func List[Entry string | []byte](env map[string]string) []Entry {
	list := make([]Entry, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, Entry(name+"="+env[name]))
	}
	return list
}
