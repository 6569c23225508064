package api

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// Methods that bring a plugin's package in.
var (
	PluginInspect = declare[PluginInspectParams, PluginOffer]("plugin.inspect", PermAdmin,
		"Fetches and validates a package, and keeps that copy for plugin.install until the connection closes, or for an hour.")
	PluginInstall = declare[PluginInstallParams, Plugin]("plugin.install", PermAdmin,
		"Installs a package with all that it asks for, and returns once its worker is ready or has failed. It replaces a plugin of the same id, unless the new worker fails.")
)

// PluginNPM starts a source that is a package in an npm registry.
const PluginNPM = "npm:"

// Limits on a plugin's package.
const (
	MaxPluginBytes        = 2 << 30
	MaxPluginFiles        = 200_000
	MaxPluginManifest     = 4 << 20 // bytes of JSON
	MaxPluginDeclarations = 1000    // in each of a manifest's lists
	MaxPluginOffers       = 16      // that wait for plugin.install
)

// PluginInspectParams is a package to look at.
type PluginInspectParams struct {
	Source string            `json:"source"`        // the absolute path of a folder or a tarball, or npm:SPEC
	Env    map[string]string `json:"env,omitempty"` // npm's whole environment; by default the daemon's
}

// Validate checks the source's form.
func (p PluginInspectParams) Validate() error { return checkPluginSource(p.Source, p.Env) }

// PluginInstallParams is a package to install.
type PluginInstallParams struct {
	Op
	Source  string            `json:"source"` // as for plugin.inspect
	Env     map[string]string `json:"env,omitempty"`
	Offer   string            `json:"offer,omitempty"` // installs the copy that plugin.inspect made of the source, and fetches nothing
	Trusted bool              `json:"trusted,omitempty"`
}

// Validate checks the source's form.
func (p PluginInstallParams) Validate() error { return checkPluginSource(p.Source, p.Env) }

func checkPluginSource(source string, env map[string]string) error {
	if !filepath.IsAbs(source) && !strings.HasPrefix(source, PluginNPM) {
		return invalid("source must be the absolute path of a folder or a tarball, or npm:SPEC")
	}
	return CheckEnv(env)
}

// A PluginOffer is a package that is ready to be installed.
type PluginOffer struct {
	Offer        string          `json:"offer"`
	ID           string          `json:"id"`
	Version      string          `json:"version"`
	DisplayName  string          `json:"displayName"`
	Capabilities []string        `json:"capabilities"`
	Manifest     json.RawMessage `json:"manifest"`
	Replaces     *Plugin         `json:"replaces"` // the installed plugin of that id
	// Added are the capabilities that the installed version does not ask for.
	Added []string `json:"added"`
	// Borrowed are the folders outside the source that dependencies were copied from, but for those of the installed version.
	Borrowed []string `json:"borrowed"`
}
