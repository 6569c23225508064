package main

// The plugin suite: the start of a Go plugin in its sandbox, beside go-plugin's with none.

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/berth/berth/api"
)

const benchManifest = `{
	"id": "bench", "apiVersion": 1, "version": "1.0.0", "displayName": "Bench", "description": "Does nothing.", "author": "berth",
	"categories": ["automation"], "capabilities": ["companies.read"], "entrypoints": {"worker": "berth"}
}`

// pluginStart times each from the request to start it until it has answered a health call.
// The workers are programs of their own, so that neither pays for what this one links.
func pluginStart(r *rig) {
	ours, theirs := r.folder("ours"), r.folder("theirs")
	run(exec.Command("go", "build", "-o", ours, "./workers/berth"))
	run(exec.Command("go", "build", "-o", theirs, "./workers/grpc"))
	check(os.WriteFile(filepath.Join(ours, "manifest.json"), []byte(benchManifest), 0o644))
	owner := r.owner()
	defer owner.Close()
	do(owner, api.PluginInstall, api.PluginInstallParams{Source: ours})

	id := api.PluginSwitchParams{Plugin: "bench"}
	do(owner, api.PluginDisable, id)
	times := alternate(60,
		func() time.Duration {
			defer do(owner, api.PluginDisable, id)
			time.Sleep(breather)
			return timed(func() {
				do(owner, api.PluginEnable, id)
				do(owner, api.PluginCheckHealth, api.PluginRef{Plugin: id.Plugin})
			})
		},
		func() time.Duration {
			peer := goPlugin(r.command(filepath.Join(theirs, "grpc")))
			defer peer.Kill()
			time.Sleep(breather)
			return timed(func() { check(must(peer.Client()).Ping()) })
		},
	)
	ratioRow("a Go plugin's start, sandboxed", times[0], "go-plugin", times[1], 6)
}
