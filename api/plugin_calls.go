package api

import "encoding/json"

// Methods that call a plugin's worker.
var (
	PluginData = declare[PluginCallParams, json.RawMessage]("plugin.data", PermAdmin,
		"Returns what one of a plugin's data handlers gives.")
	PluginAction = declare[PluginCallParams, json.RawMessage]("plugin.action", PermAdmin,
		"Performs one of a plugin's actions as the caller, and returns its result.")
)

// PluginCallParams selects a handler of a plugin, and gives it parameters.
type PluginCallParams struct {
	Plugin  string         `json:"plugin"`
	Company string         `json:"company,omitempty"`
	Key     string         `json:"key"`
	Params  map[string]any `json:"params,omitempty"`
}
