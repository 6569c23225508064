// Package layering holds the imports of berth's packages to the table in docs/architecture.md.
package layering

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "github.com/berth/berth/"

var (
	row      = regexp.MustCompile(`(?m)^\| (front door|services|parts|a sandbox's parts|public|basics) \|(.*)\|$`)
	aside    = regexp.MustCompile(`\(.*?\)`)
	name     = regexp.MustCompile("`([a-z/]+)`")
	forTests = regexp.MustCompile(`^internal/(\w+test|need|pack)(/|$)`) // and for make dist
)

// heights gives each package in the table a number. It may import those whose number is no greater.
func heights(page string) map[string]int {
	const services = 3
	rows := map[string]int{"basics": 0, "public": 1, "parts": 2, "a sandbox's parts": 2, "services": services, "front door": 1000}
	all := map[string]int{}
	for _, r := range row.FindAllStringSubmatch(page, -1) {
		for i, n := range name.FindAllStringSubmatch(aside.ReplaceAllString(r[2], ""), -1) {
			if all[n[1]] = rows[r[1]]; rows[r[1]] == services {
				all[n[1]] += i
			}
		}
	}
	return all
}

// faults reads every Go file but the tests, for whichever system it is.
func faults(t *testing.T, tree fs.FS) []string {
	t.Helper()
	page, err := fs.ReadFile(tree, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	height, found := heights(string(page)), map[string]bool{}
	short := func(dir string) string { return strings.TrimPrefix(dir, "internal/") }
	absent := maps.Clone(height)
	for _, pattern := range []string{"*/*.go", "cmd/*/*.go", "internal/*/*.go"} {
		files, _ := fs.Glob(tree, pattern) // the patterns are valid
		for _, file := range files {
			dir := path.Dir(file)
			if strings.HasSuffix(file, "_test.go") || forTests.MatchString(dir) || dir == "bench" || dir == "tools" {
				continue
			}
			delete(absent, short(dir))
			own, listed := height[short(dir)]
			if !listed {
				found[dir+" is not in the table"] = true
				continue
			}
			text, _ := fs.ReadFile(tree, file) // no text does not parse
			parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.ImportsOnly)
			if err != nil {
				t.Fatal(err)
			}
			for _, spec := range parsed.Imports {
				used, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
				if theirs, listed := height[short(used)]; ours && (!listed || theirs > own) {
					found[dir+" may not import "+used] = true
				}
			}
		}
	}
	for gone := range absent {
		found[gone+" is only in the table"] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func TestImportsPointDownAndLeft(t *testing.T) {
	for _, fault := range faults(t, os.DirFS("../..")) {
		t.Errorf("%s; see docs/architecture.md#packages", fault)
	}
}

func TestFaultsAreFound(t *testing.T) {
	imports := func(dir string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`package p; import "` + module + dir + `"`)}
	}
	have := faults(t, fstest.MapFS{
		"docs/architecture.md": {Data: []byte("| services | `a`, `b` (not `x`), `gone` |\n| parts | `c` |\n")},
		"internal/a/a.go":      imports("internal/b"),
		"internal/b/b.go":      imports("internal/a"),
		"internal/c/c.go":      imports("internal/a"),
		"internal/c/c_test.go": imports("internal/b"),
		"internal/d/d.go":      imports("internal/c"),
	})
	want := []string{"gone is only in the table", "internal/a may not import internal/b", "internal/c may not import internal/a", "internal/d is not in the table"}
	if !slices.Equal(have, want) {
		t.Errorf("found %q, want %q", have, want)
	}
}
