package api

import "path/filepath"

// Methods that say what a plugin's worker may reach.
var (
	PluginAllow = declare[PluginRulesParams, Plugin]("plugin.allow", PermAdmin,
		"Lets a plugin connect to more hosts, at once. The rules are those of sandbox.allow.")
	PluginDeny = declare[PluginRulesParams, Plugin]("plugin.deny", PermAdmin,
		"Takes rules from a plugin, and closes the connections that needed them.")
	PluginSetFolder = declare[PluginFolderParams, Plugin]("plugin.folder", PermAdmin,
		"Grants a folder of the host for one of the manifest's localFolders and one company, or with no path takes it back. "+
			"A sandboxed worker starts again.")
)

// MaxPluginText is the most bytes in a file that a worker reads or writes through berth, or in a response that it fetches.
const MaxPluginText = 16 << 20

// PluginRulesParams are network rules for a plugin.
type PluginRulesParams struct {
	Op
	Plugin string   `json:"plugin"`
	Rules  []string `json:"rules"`
}

// Validate reports the first bad parameter.
func (p PluginRulesParams) Validate() error {
	return within("the number of rules", len(p.Rules), 1, MaxGrants)
}

// PluginFolderParams grant a folder, or take it back.
type PluginFolderParams struct {
	Op
	Plugin   string `json:"plugin"`
	Company  string `json:"company,omitempty"`
	Key      string `json:"key"`
	Path     string `json:"path,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"` // even if the manifest asks to write
}

// Validate reports the first bad parameter.
func (p PluginFolderParams) Validate() error {
	if p.Path != "" && !filepath.IsAbs(p.Path) {
		return invalid("a folder's path must be absolute")
	}
	return nil
}
