// Package subpath tells whether a path lies in some folders, which are absolute and clean.
package subpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxLinks = 40 // followed for one path, as in the kernel

// Within reports whether a clean path is one of the folders, or lies in one. It follows no link.
func Within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool {
		return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	})
}

// Touches reports whether the way to an absolute path, with its links, enters one of the
// folders, so that whoever writes there decides what it names. A loop of links counts too.
func Touches(path string, folders []string) bool {
	at, names := "/", strings.Split(path, "/")
	for links := 0; len(names) > 0 && len(folders) > 0; {
		next := filepath.Join(at, names[0])
		names = names[1:]
		if Within(next, folders...) {
			return true
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		} else if links++; links > maxLinks {
			return true
		} else if filepath.IsAbs(target) {
			at = "/"
		}
		names = append(strings.Split(target, "/"), names...)
	}
	return false
}
