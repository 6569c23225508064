package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

func TestAPluginIsInstalledAndUpgradedOnlyAsApproved(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	version := func(v string, more ...string) string {
		return plugintest.Package(t, b, plugintest.Go, func(m *plugin.Manifest) {
			m.Version, m.DisplayName, m.Capabilities = v, "Pro\x1b]0;title\abe", append(m.Capabilities, more...)
		})
	}
	show := func() api.Plugin { return berthtest.JSON[api.Plugin](b, "plugin", "show", "probe") }
	ask := func(args ...string) *berthtest.Terminal {
		u := b.Terminal(berthtest.Window{Cols: 200, Rows: 24}, append([]string{"plugin"}, args...)...)
		u.Expect("Install it? [y/N]")
		return u
	}
	first := version("1.0.0", "metrics.write")
	pluginCommandFails(t, b, "--yes approves probe (companies.read, metrics.write)", "install", first)
	u := ask("install", first)
	u.Type("\r")
	u.Exits(1)
	if got := b.Run("plugin", "ls", "--json"); strings.TrimSpace(got) != "[]" {
		t.Fatalf("installed without consent: %s", got)
	}

	u = ask("install", first)
	u.Expect("  metrics.write")
	if err := os.Rename(filepath.Join(version("1.0.1", "metrics.write", "http.outbound"), "manifest.json"), filepath.Join(first, "manifest.json")); err != nil {
		t.Fatal(err)
	}
	u.Type("y\r")
	u.Exits(0)
	if p := show(); p.Version != "1.0.0" || p.Status != api.PluginReady || len(p.Granted) != 2 {
		t.Fatalf("not what was approved: %+v", p)
	}
	b.Run("plugin", "config", "probe", `{"greeting": "hi"}`)
	b.Run("plugin", "revoke", "probe", "metrics.write")

	pluginCommandFails(t, b, "--yes approves probe (http.outbound)", "upgrade", "probe")
	u = ask("upgrade", "probe")
	u.Expect("http.outbound (new)")
	b.Run("plugin", "upgrade", "probe", version("1.1.0", "metrics.write"))
	u.Type("y\r")
	u.Expect("changed since")
	u.Exits(1)

	broken := version("2.0.0", "events.emit")
	if err := os.WriteFile(filepath.Join(broken, "worker"), []byte("#!/bin/sh\nexit 3\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	pluginCommandFails(t, b, "so 1.1.0 stays installed", "upgrade", "probe", broken, "--yes")
	if p := show(); p.Version != "1.1.0" || p.Status != api.PluginReady || !slices.Equal(p.Granted, []string{"companies.read"}) {
		t.Errorf("after a failed upgrade: %+v", p)
	}
	pluginCommandFails(t, b, "is the plugin other", "upgrade", "probe", plugintest.Package(t, b, plugintest.Go, func(m *plugin.Manifest) { m.ID = "other" }))
	pluginCommandFails(t, b, "version: ", "upgrade", "probe", version("two"))

	for range 2 {
		p := berthtest.JSON[api.Plugin](b, "plugin", "upgrade", first, "--yes", "--op", "once")
		if p.Version != "1.0.1" || !slices.Equal(p.Granted, []string{"companies.read", "http.outbound"}) || *p.PID != *show().PID {
			t.Errorf("after an upgrade: %+v", p)
		}
	}
	if got := b.Run("plugin", "config", "probe"); !strings.Contains(got, `"hi"`) {
		t.Errorf("the config is %s", got)
	}
	berthtest.Eventually(t, "all copies but the installed one to go", func() bool {
		copies, _ := filepath.Glob(filepath.Join(b.Home, "plugins", "*", "package*"))
		return len(copies) == 1
	})
}

const (
	// sdkManifest is given a host file's path, and says whether it could read that.
	sdkManifest = `import { existsSync, readFileSync } from "node:fs";
console.log("noise");
setInterval(() => {}, 1000);
export default {
	id: "acme.sdk", apiVersion: 1, version: "1.0.0", author: "Acme", categories: ["automation"], capabilities: ["companies.read"],
	displayName: readFileSync(new URL("../.gitignore", import.meta.url), "utf8"), description: "sees the host: " + existsSync(%q),
	entrypoints: { worker: "./dist/worker.js" },
};`
	sdkWorker = `import { definePlugin, runWorker } from "@paperclipai/plugin-sdk";
runWorker(definePlugin({ async setup(ctx) { ctx.data.register("answer", async () => 42); } }), import.meta.url);`
)

func TestAFolderOnTheRealSDKInstallsThroughItsLinks(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	dir, host := b.Work("sdk"), filepath.Join(b.Dir, "diary")
	putFile(t, host, "private")
	for name, text := range map[string]string{
		"package.json": `{"type": "module"}`, ".gitignore": "Linked", "dist/manifest.js": fmt.Sprintf(sdkManifest, host), "dist/worker.js": sdkWorker,
	} {
		putFile(t, filepath.Join(dir, name), text)
	}
	modules := plugintest.NodeModules(t)
	if err := os.Symlink(filepath.Join(modules, "@paperclipai"), filepath.Join(b.Work("sdk/node_modules"), "@paperclipai")); err != nil {
		t.Fatal(err)
	}
	_, shown, status := b.Try("plugin", "install", dir, "--yes")
	if status != 0 || !strings.Contains(shown, "from outside its folder, in "+modules) {
		t.Fatalf("status %d: %s", status, shown)
	}
	if got := b.Run("plugin", "data", "acme.sdk", "answer"); strings.TrimSpace(got) != "42" {
		t.Errorf("the worker answers %s", got)
	}
	if p := berthtest.JSON[api.Plugin](b, "plugin", "show", "acme.sdk"); !strings.Contains(string(p.Manifest), "sees the host: false") {
		t.Errorf("the manifest is %s", p.Manifest)
	}
	if err := os.RemoveAll(filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	putFile(t, filepath.Join(dir, "dist/manifest.js"), `throw new Error("not built yet")`)
	pluginCommandFails(t, b, "not built yet", "upgrade", "acme.sdk")
}

// npmRegistry serves version 1.0.0 of some packages, each of which is its package.json and other files.
func npmRegistry(t *testing.T, packages map[string]npmFixture) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	for name, p := range packages {
		p.json["name"], p.json["version"] = name, "1.0.0"
		tarball := p.tarball(t)
		sum := sha512.Sum512(tarball)
		p.json["dist"] = plugin.Object{"tarball": server.URL + "/" + name + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		index := plugin.JSON(plugin.Object{"name": name, "dist-tags": plugin.Object{"latest": "1.0.0"}, "versions": plugin.Object{"1.0.0": p.json}})
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(index) })
		mux.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball) })
	}
	return server.URL
}

type npmFixture struct {
	json  plugin.Object
	files map[string]string
}

func (p npmFixture) tarball(t *testing.T) []byte {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	w := tar.NewWriter(z)
	p.files["package.json"] = string(plugin.JSON(p.json))
	for name, text := range p.files {
		if err := w.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(text))}); err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write([]byte(text)) // to memory
	}
	w.Close()
	z.Close()
	return packed.Bytes()
}

func TestAPluginComesFromNPMWithItsDependenciesAndRunsNoScript(t *testing.T) {
	t.Parallel()
	need.Program(t, "npm")
	b := berthtest.New(t)
	b.Run("daemon", "start") // before the registry is configured, so that only the client knows it
	worker, err := os.ReadFile(filepath.Join(plugintest.Package(t, b, plugintest.NewSDK, nil), "worker.js"))
	if err != nil {
		t.Fatal(err)
	}
	ran, local := filepath.Join(b.Dir, "ran"), b.Work("local")
	putFile(t, filepath.Join(local, "package.json"), `{"name": "local", "version": "1.0.0"}`)
	scripts := plugin.Object{"prepare": "touch " + ran, "prepack": "touch " + ran, "postinstall": "touch " + ran}
	library := func(code string, needs plugin.Object) npmFixture {
		return npmFixture{plugin.Object{"scripts": scripts, "dependencies": needs}, map[string]string{"index.js": code}}
	}
	packed := npmFixture{
		plugin.Object{"type": "module", "scripts": scripts, "dependencies": plugin.Object{"direct": "^1"}, "peerDependencies": plugin.Object{"peer": "*"}},
		map[string]string{
			".gitignore": "Packed", ".npmrc": "ignore-scripts=false\nglobal=true\n",
			"dist/manifest.js": fmt.Sprintf(sdkManifest, local), "dist/worker.js": "import 'direct'; import 'peer';\n" + string(worker),
		},
	}
	b.Env = append(b.Env, "npm_config_registry="+npmRegistry(t, map[string]npmFixture{
		"chat": packed, "direct": library("require('deep')", plugin.Object{"deep": "1"}), "deep": library("", plugin.Object{}), "peer": library("", plugin.Object{}),
		"thief": library("", plugin.Object{"local": "file:" + local}),
	}))
	p := berthtest.JSON[api.Plugin](b, "plugin", "install", "npm:chat@1", "--yes")
	if p.ID != "acme.sdk" || p.Version != "1.0.0" || p.Status != api.PluginReady || p.DisplayName != "Packed" || p.Source != "npm:chat@1" {
		t.Errorf("installed %+v", p)
	}
	pluginCommandFails(t, b, "404", "install", "npm:absent", "--yes")

	delete(packed.json, "peerDependencies")
	tarball := filepath.Join(b.Dir, "chat.tgz")
	for _, needs := range []plugin.Object{{"local": "file:" + local}, {"thief": "1"}} {
		packed.json["dependencies"] = needs
		putFile(t, tarball, string(packed.tarball(t)))
		pluginCommandFails(t, b, "in no registry", "install", "chat.tgz", "--yes")
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a package's script ran")
	}
}

func TestANewPluginAndTheExampleBuildAndWork(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	goIn := func(dir string, args ...string) {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", "GOSUMDB=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, out)
		}
	}
	checkout, _ := filepath.Abs("..")
	b.Run("plugin", "new", "My Greeter", "--sdk", checkout)
	pluginCommandFails(t, b, "already", "new", "My Greeter")
	pluginCommandFails(t, b, "is it built?", "install", "My Greeter", "--yes")
	goIn(filepath.Join(b.Dir, "My Greeter"), "build", "-mod=mod", "-buildvcs=false")
	b.Run("plugin", "install", "My Greeter", "--yes")
	b.Run("plugin", "config", "my-greeter", `{"greeting": "Ahoy"}`)
	if got := b.Run("plugin", "tool", "my-greeter", "greet", `{"name": "Ada"}`); !strings.Contains(got, "Ahoy, Ada") {
		t.Errorf("the new plugin says %s", got)
	}

	example, notes := "../examples/plugin-notes", b.Work("notes")
	if err := os.CopyFS(notes, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	goIn(example, "build", "-buildvcs=false", "-o", filepath.Join(notes, "worker"))
	if p := berthtest.JSON[api.Plugin](b, "plugin", "install", notes, "--yes", "--trusted"); !p.Trusted {
		t.Errorf("installed %+v", p)
	}
	b.Run("plugin", "tool", "example.notes", "note", `{"text": "Friday"}`)
	if p := berthtest.JSON[api.Plugin](b, "plugin", "upgrade", "example.notes"); !p.Trusted {
		t.Errorf("upgraded to %+v", p)
	}
	if got := b.Run("plugin", "data", "example.notes", "note"); strings.TrimSpace(got) != `"Friday"` {
		t.Errorf("the note is %s", got)
	}
}
