//go:build !race

package e2e

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/proctree"
)

func TestInitsAllocateLittle(t *testing.T) {
	traced := regexp.MustCompile(`(?m)^init \S+ .*, (\d+) bytes, \d+ allocs$`)
	for role, limit := range map[string]int{"berth": 450_000, proctree.HolderName: 250_000, box.KeeperName: 250_000} {
		// With no arguments or descriptors, each says what it needs and exits.
		cmd := &exec.Cmd{Path: berthtest.Binary(t), Args: []string{role}, Env: []string{"GODEBUG=inittrace=1"}}
		trace, _ := cmd.CombinedOutput()
		total := 0
		for _, line := range traced.FindAllSubmatch(trace, -1) {
			n, _ := strconv.Atoi(string(line[1]))
			total += n
		}
		if total == 0 || total > limit {
			t.Errorf("the inits of %s allocate %d bytes, and the limit is %d; make a new value lazy, or do without a new import:\n%s", role, total, limit, trace)
		}
	}
}

func TestLinkedModulesAreListed(t *testing.T) {
	const list = "testdata/linked.txt"
	text, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	info, err := buildinfo.ReadFile(berthtest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	unlinked := strings.Fields(string(text))
	for _, module := range info.Deps {
		if i := slices.Index(unlinked, module.Path); i >= 0 {
			unlinked = slices.Delete(unlinked, i, i+1)
		} else {
			t.Errorf("berth now links %s; if that is worth its cost to every process, add it to e2e/%s", module.Path, list)
		}
	}
	if len(unlinked) > 0 {
		t.Errorf("berth no longer links %v; take that out of e2e/%s", unlinked, list)
	}
}

func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	binary, err := os.ReadFile(berthtest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(binary, []byte("\x00reflect.Value.Field\x00")) {
		t.Fatal("the binary's functions cannot be found by name")
	}
	if bytes.Contains(binary, []byte("\x00reflect.Value.MethodByName\x00")) {
		t.Error("something finds methods by name, as text/template does, so all are linked; go build -ldflags=-dumpdep marks it ReflectMethod")
	}
}
