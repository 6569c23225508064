package plugintest

// Building the probe's package.

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/plugin"
)

// A Build is one way of building the probe.
type Build string

// The builds.
const (
	NewSDK Build = "sdk-2026.916.1"
	OldSDK Build = "sdk-2026.318.0"
	Go     Build = "go"
)

//go:embed testdata/*.json testdata/*.ts
var sources embed.FS

var workers sync.Map // a build and its features, to a function that returns the worker

// Package writes a probe's package to a new folder, and returns that. edit, if not
// nil, changes the manifest, whose description lists the features.
func Package(t testing.TB, b *berthtest.Berth, build Build, edit func(*plugin.Manifest), features ...string) string {
	t.Helper()
	features = append([]string{"core"}, features...)
	entry, key, compile := "worker", string(build), buildGo
	if build != Go {
		need.Program(t, "node")
		need.Program(t, "npm")
		entry, key = "worker.js", fmt.Sprint(build, features)
		compile = func() ([]byte, error) { return bundle(build, features) }
	}
	once, _ := workers.LoadOrStore(key, sync.OnceValues(compile))
	worker, err := once.(func() ([]byte, error))()
	if err != nil {
		t.Fatalf("build the probe: %v", err)
	}
	m, err := manifest(features)
	if err != nil {
		t.Fatal(err)
	}
	m.Description, m.Entrypoints.Worker = strings.Join(features, " "), entry
	if edit != nil {
		edit(&m)
	}
	dir, err := os.MkdirTemp(b.Work("packages"), "")
	if err != nil {
		t.Fatal(err)
	}
	npm := plugin.Object{
		"name": m.ID, "version": m.Version, "type": "module",
		"paperclipPlugin": plugin.Object{"manifest": "manifest.json", "worker": entry},
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, entry), worker, 0o755),
		os.WriteFile(filepath.Join(dir, "manifest.json"), plugin.JSON(m), 0o644),
		os.WriteFile(filepath.Join(dir, "package.json"), plugin.JSON(npm), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func manifest(features []string) (m plugin.Manifest, err error) {
	var whole any
	for _, name := range features {
		var part any
		text, err := sources.ReadFile("testdata/" + name + ".json")
		if err == nil {
			err = json.Unmarshal(text, &part)
		}
		if err != nil {
			return m, fmt.Errorf("the probe's feature %s: %w", name, err)
		}
		whole = merge(whole, part)
	}
	err = json.Unmarshal(plugin.JSON(whole), &m)
	slices.Sort(m.Capabilities)
	m.Capabilities = slices.Compact(m.Capabilities)
	return m, err
}

// merge joins objects key by key, and arrays end to end. Of anything else, b wins.
func merge(a, b any) any {
	switch a := a.(type) {
	case map[string]any:
		for key, value := range b.(map[string]any) {
			a[key] = merge(a[key], value)
		}
		return a
	case []any:
		return append(a, b.([]any)...)
	}
	return b
}

// inCache runs do in a folder of the user's cache, while no other test process does.
func inCache(name string, do func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "berth-test-plugins", name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	return dir, do(dir)
}

func run(dir string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
	}
	return nil
}

func buildGo() (worker []byte, err error) {
	if built := os.Getenv("BERTH_TEST_PROBE"); built != "" { // for a user who cannot reach the checkout
		return os.ReadFile(built)
	}
	_, err = inCache("go", func(dir string) error {
		path := filepath.Join(dir, "worker")
		if err := run("", "go", "build", "-o", path, "-buildvcs=false", "-ldflags=-s -w", "github.com/berth/berth/internal/plugintest/probe"); err != nil {
			return err
		}
		worker, err = os.ReadFile(path)
		return err
	})
	return worker, err
}

// sdks installs the pinned packages once, for all later runs, and returns the folder that has their node_modules.
var sdks = sync.OnceValues(func() (string, error) {
	lockFile, _ := sources.ReadFile("testdata/package-lock.json") // npm says so if it is missing
	return inCache(fmt.Sprintf("%.8x", sha256.Sum256(lockFile)), func(dir string) error {
		done := filepath.Join(dir, "installed")
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		npm, _ := sources.ReadFile("testdata/package.json")
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, "package.json"), npm, 0o644),
			os.WriteFile(filepath.Join(dir, "package-lock.json"), lockFile, 0o644),
			run(dir, "npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"),
		); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o644)
	})
})

// withSources runs do in a copy of testdata from which the pinned packages can be imported.
func withSources(do func(dir, bin string) error) error {
	root, err := sdks()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(root, "build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, _ := fs.Sub(sources, "testdata") // the name is valid
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	return do(dir, filepath.Join(root, "node_modules", ".bin"))
}

// bundle makes one file of some features and an SDK, as published plugins do.
func bundle(build Build, features []string) (worker []byte, err error) {
	main := "import { start } from './probe.ts';\nconst features = [];\n"
	for i, name := range features {
		main += fmt.Sprintf("import f%d from './%s.ts';\nfeatures.push(f%[1]d);\n", i, name)
	}
	err = withSources(func(dir, bin string) error {
		argv := []string{filepath.Join(bin, "esbuild"), "main.ts", "--bundle", "--platform=node", "--format=esm", "--outfile=worker.js"}
		if build == OldSDK {
			argv = append(argv, "--alias:@paperclipai/plugin-sdk=old-plugin-sdk")
		}
		if err := errors.Join(os.WriteFile(filepath.Join(dir, "main.ts"), []byte(main+"start(features);\n"), 0o644), run(dir, argv...)); err != nil {
			return err
		}
		worker, err = os.ReadFile(filepath.Join(dir, "worker.js"))
		return err
	})
	return worker, err
}
