package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/need"
)

// docBlocks returns the manual's code blocks of one kind, by page and number.
func docBlocks(t *testing.T, kind string) map[string]string {
	pages, _ := filepath.Glob("../docs/*.md")
	blocks := map[string]string{}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for i, block := range regexp.MustCompile("(?ms)^```"+kind+"\n(.*?)^```").FindAllSubmatch(text, -1) {
			blocks[fmt.Sprint(filepath.Base(page), "#", i+1)] = string(block[1])
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("the manual has no %s block", kind)
	}
	return blocks
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	for name, script := range docBlocks(t, "sh example") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if strings.Contains(script, "python3") {
				need.Program(t, "python3")
			}
			b := berthtest.New(t)
			cmd := exec.CommandContext(t.Context(), "sh", "-exc", script)
			cmd.Env, cmd.Dir = b.Env, b.Dir
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestTheManualsConfigurationLoads(t *testing.T) {
	for name, text := range docBlocks(t, "toml") {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load(path); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
