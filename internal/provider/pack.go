package provider

// The installable package.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	// ID is the plugin's.
	ID          = "berth.sandbox-provider"
	driverKey   = "berth"
	packageName = "berth-sandbox-provider"
)

// shim is there because Paperclip starts every worker with Node. It signals only
// its direct child, so berth takes Node's place where Node can do that.
const shim = `import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const berth = fileURLToPath(new URL("berth", import.meta.url));
const args = ["paperclip", "worker"];
const env = { ...process.env, ...%s };
process.execve?.(berth, [berth, ...args], env);
const child = spawn(berth, args, { env, stdio: "inherit" });
process.on("SIGTERM", () => child.kill());
child.on("exit", (code) => process.exit(code ?? 1));
`

func manifest() plugin.Manifest {
	yes := new(true)
	return plugin.Manifest{
		ID: ID, APIVersion: 1, Version: version.String(), DisplayName: "berth sandboxes", Author: "berth",
		Description: "Runs agents in sandboxes on this machine, with no cloud account and no Docker.",
		Categories:  []string{"automation"}, Capabilities: []string{"environment.drivers.register"},
		Entrypoints: plugin.Entrypoints{Worker: "worker.js"},
		EnvironmentDrivers: []plugin.EnvironmentDriver{{
			DriverKey: driverKey, Kind: "sandbox_provider", DisplayName: "berth", Description: "A local sandbox for each lease.",
			ConfigSchema: json.RawMessage(configSchema), SupportsReusableLeases: yes, SupportsLoginPTY: yes,
			SandboxCapabilities: &plugin.SandboxCapabilities{
				ReusableLeases: yes, NativeSyncIn: yes, NativeSyncOut: yes, PersistentProcessSessions: yes, IndependentControlCommands: yes,
				IncrementalSessionOutput: yes, ConcurrentSyncOperations: yes, DuplexCommandStream: yes, RunnerWebSocketIngress: yes,
			},
			SupportsInteractiveSetup: true, InteractiveSetupConnectionTypes: []string{connectionType},
			SupportsTemplateCapture: true, SupportsTemplateDelete: true, TemplateRefKind: templateKind,
			TemplateConfigBinding: &plugin.TemplateConfigBinding{Field: "template"},
		}},
	}
}

// Package writes the plugin, with a copy of this binary, into a folder that is
// new, empty or an earlier package. dir is absolute.
func Package(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var earlier struct{ Name string }
	old, _ := os.ReadFile(filepath.Join(dir, "package.json")) // without one it has no name
	_ = json.Unmarshal(old, &earlier)
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && earlier.Name != packageName {
		return wire.Errorf(api.CodeConflict, "%s has other files in it; name a new or empty folder", dir)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.Open(self)
	if err != nil {
		return err
	}
	defer binary.Close()
	base, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer base.Close()

	m := manifest()
	for _, file := range []struct {
		name    string
		mode    uint32
		content io.Reader
	}{
		{"package.json", 0o644, strings.NewReader(indented(plugin.Object{
			"name": packageName, "version": m.Version, "description": m.Description, "license": "MIT", "type": "module",
			"paperclipPlugin": plugin.Object{"manifest": "./manifest.js", "worker": "./worker.js"},
		}) + "\n")},
		{"manifest.js", 0o644, strings.NewReader("export default " + indented(m) + ";\n")},
		{"worker.js", 0o644, strings.NewReader(fmt.Sprintf(shim, plugin.JSON(homeVariables())))},
		{"berth", 0o755, binary},
	} {
		if err := stage.WriteFile(base, []string{file.name}, stage.Meta{Mode: file.mode}, file.content); err != nil {
			return fmt.Errorf("write %s: %w", filepath.Join(dir, file.name), err)
		}
	}
	return nil
}

// homeVariables returns those that chose this process's home, since a host passes none to a worker.
func homeVariables() map[string]string {
	set := map[string]string{}
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		if value := os.Getenv(name); value != "" {
			set[name] = value
		}
	}
	if home := os.Getenv("BERTH_HOME"); home != "" {
		set["BERTH_HOME"], _ = filepath.Abs(home) // which the command has done already
	}
	return set
}

func indented(v any) string {
	var b bytes.Buffer
	_ = json.Indent(&b, plugin.JSON(v), "", "  ") // it is JSON
	return b.String()
}
