package pluginpack

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/need"
)

// tree writes files to a new folder. A content that starts with -> is a link.
func tree(t *testing.T, files map[string]string) string {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(text, "->"); ok && err == nil {
			err = os.Symlink(strings.ReplaceAll(target, "ROOT", dir), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFolderBringsThePackagesThatNodeFinds(t *testing.T) {
	root := tree(t, map[string]string{
		"p/manifest.json":       "{}",
		"p/package.json":        `{"name": "p", "dependencies": {"hoisted": "1"}, "peerDependencies": {"react": "*"}}`,
		"p/.git/config":         "private",
		"p/inner":               "->ROOT/p/manifest.json",
		"p/gone":                "->../nothing",
		"p/node_modules/@a/sdk": "->../../../sdk",
		"p/node_modules/key":    "->ROOT/private/key",
		"p/node_modules/other":  "->ROOT/private",
		"p/node_modules/@b":     "->ROOT/private",

		"private/key":          "private",
		"private/package.json": `{"name": "private"}`,

		"sdk/package.json":                  `{"name": "@a/sdk", "dependencies": {"zod": "4"}}`,
		"sdk/node_modules/dev/index.js":     "private",
		"sdk/node_modules/zod/package.json": `{"name": "zod", "dependencies": {"@a/sdk": "*"}}`,
		"sdk/node_modules/zod/index.js":     "zod 4",
		"sdk/node_modules/@a/sdk":           "->../..",

		"node_modules/hoisted/package.json": `{"name": "hoisted", "dependencies": {"zod": "3"}}`,
		"node_modules/zod/package.json":     `{"name": "zod"}`,
		"node_modules/zod/index.js":         "zod 3",
		"node_modules/unused/index.js":      "private",
	})
	p, err := Fetch(t.Context(), Request{Source: root + "/p", Scratch: t.TempDir()})
	if want := []string{root + "/node_modules", root + "/sdk", root + "/sdk/node_modules"}; err != nil || !slices.Equal(p.Borrowed, want) {
		t.Fatalf("borrowed %q, %v; want %q", p.Borrowed, err, want)
	}
	copied, err := os.OpenRoot(p.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer copied.Close()
	for name, want := range map[string]string{
		"inner": "{}",
		"node_modules/@a/sdk/node_modules/zod/index.js":  "zod 4",
		"node_modules/hoisted/node_modules/zod/index.js": "zod 3",
	} {
		if got, err := copied.ReadFile(name); string(got) != want {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	_ = fs.WalkDir(copied.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
		if _, err := copied.Stat(name); err != nil {
			t.Error(err)
		} else if text, _ := copied.ReadFile(name); strings.Contains(string(text), "private") {
			t.Errorf("%s was copied", name)
		}
		return nil
	})
}

func TestALinkOutOfAPackageIsRefused(t *testing.T) {
	need.Program(t, "tar")
	for _, target := range []string{"->ROOT/key", "->../key"} {
		root := tree(t, map[string]string{"p/manifest.json": "{}", "p/stolen": target, "key": "private"})
		if out, err := exec.Command("tar", "-C", root, "-czf", root+"/p.tgz", "p").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		for _, source := range []string{"/p", "/p.tgz"} {
			if _, err := Fetch(t.Context(), Request{Source: root + source, Scratch: t.TempDir()}); err == nil || !strings.Contains(err.Error(), `stolen"`) {
				t.Errorf("%s with a link %s: got %v", source, target, err)
			}
		}
	}
}

func TestOnlyARegistryIsAsked(t *testing.T) {
	for want, specs := range map[bool][]string{
		true:  {"a", "@a/b@1.0.0-rc.1", "a@latest", "a@>=1 <3 || ^4", "a@npm:@b/c@2", "a@*"},
		false: {"", "-g", "./a", "a.tgz", "a@b.tgz", "a/b", "a@a/b", "a@..", "a@~/b", "a@file:b", "a@workspace:*", "a@git+ssh://b", "@a/.."},
	} {
		for _, spec := range specs {
			if inRegistry(spec) != want {
				t.Errorf("inRegistry(%q) is %v", spec, !want)
			}
		}
	}
}
