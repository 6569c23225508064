package api

// PluginInstall installs a plugin.
var PluginInstall = declare[PluginInstallParams, Plugin]("plugin.install", PermAdmin,
	"Installs a plugin for the default company, and returns once its worker is ready or has failed.")

// PluginInstallParams is a package to install.
type PluginInstallParams struct {
	Op
	Source  string `json:"source"` // a folder's absolute path
	Trusted bool   `json:"trusted,omitempty"`
}
