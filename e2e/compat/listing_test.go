package compat

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/daemon"
	"github.com/berth/berth/internal/need"
)

// Each surface lists its promises, one a line, such that a compatible change only adds lines.
// source is the folder of the commit under test.
var surfaces = map[string]func(t *testing.T, source string) []string{
	"go":         goNames,
	"rpc":        rpcMethods,
	"errors":     errorCodes,
	"events":     eventTypes,
	"http":       httpRoutes,
	"config":     configKeys,
	"cli":        commandLine,
	"mcp":        mcpTools,
	"sdk":        sdkNames,
	"migrations": migrationSteps,
}

// TestListing holds each surface to its file in testdata/listing. -update adds lines, and never takes one away.
func TestListing(t *testing.T) {
	t.Parallel()
	source := root
	if *from != "" {
		source = chosen(t).source(t)
	}
	for name, list := range surfaces {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := "testdata/listing/" + name + ".txt"
			text, err := os.ReadFile(path)
			if !errors.Is(err, fs.ErrNotExist) {
				check(t, err)
			}
			promised, have := lines(string(text)), list(t, source)
			if gone := without(promised, have); len(gone) > 0 && *from == "" {
				t.Errorf("users depend on these, which are gone or have changed; bring them back:\n%s", strings.Join(gone, "\n"))
			}
			switch added := without(have, promised); {
			case len(added) == 0:
			case *update && !t.Failed():
				all := slices.Sorted(slices.Values(append(promised, added...)))
				check(t, os.WriteFile(path, []byte(strings.Join(slices.Compact(all), "\n")+"\n"), 0o644))
			default:
				t.Errorf("%s lacks these; make docs records them:\n%s", path, strings.Join(added, "\n"))
			}
		})
	}
}

// without returns the lines of a that b lacks.
func without(a, b []string) []string {
	b = slices.Sorted(slices.Values(b))
	return slices.DeleteFunc(slices.Clone(a), func(line string) bool {
		_, found := slices.BinarySearch(b, line)
		return found
	})
}

// migrationSteps lists a hash of each step, which must stay as it was released.
func migrationSteps(t *testing.T, _ string) (all []string) {
	if *from != "" {
		t.Skip("only the working tree's steps are linked in")
	}
	for _, schema := range daemon.Schemas() {
		for i, step := range schema.Steps {
			all = append(all, fmt.Sprintf("%s step %d %.8x", schema.Name, i+1, sha256.Sum256([]byte(step))))
		}
	}
	return all
}

func sdkNames(t *testing.T, source string) []string {
	node, jiti := need.Program(t, "node"), filepath.Join(root, "web/node_modules/.bin/jiti")
	if _, err := os.Stat(jiti); err != nil {
		need.Missing(t, "the packages that make web installs")
	}
	return lines(output(t, exec.Command(node, jiti, filepath.Join(root, "web/sdk/test/listing.ts"), filepath.Join(source, "web/sdk"))))
}
