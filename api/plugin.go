package api

import (
	"encoding/json"
	"time"
)

// Methods that manage installed plugins. In all of them plugin is a manifest's
// id, and company is a company's id or name.
var (
	PluginList = declare[Empty, []Plugin]("plugin.list", PermObserve,
		"Lists the plugins in order of id.")
	PluginShow = declare[PluginRef, Plugin]("plugin.show", PermObserve,
		"Returns one plugin.")
	PluginEnable = declare[PluginSwitchParams, Plugin]("plugin.enable", PermAdmin,
		"Enables a plugin, and with company, adds that to its companies. It returns once the worker is ready or has failed.")
	PluginDisable = declare[PluginSwitchParams, Plugin]("plugin.disable", PermAdmin,
		"Stops a plugin, or with company, takes only that from its companies. Its data and config stay.")
	PluginRestart = declare[PluginChangeParams, Plugin]("plugin.restart", PermAdmin,
		"Starts a plugin's worker afresh, with a new budget of restarts. It returns once that is ready or has failed.")
	PluginSkip = declare[PluginChangeParams, Plugin]("plugin.skip", PermAdmin,
		"Gives up the event that a plugin's last worker ended under without answering, and restarts the worker.")
	PluginTrust = declare[PluginTrustParams, Plugin]("plugin.trust", PermAdmin,
		"Sets whether a plugin runs with no sandbox, and restarts its worker if that is a change.")
	PluginRemove = declare[PluginRemoveParams, Plugin]("plugin.remove", PermAdmin,
		"Stops a plugin, and deletes its package, config and data.")
	PluginGrant = declare[PluginCapabilityParams, Plugin]("plugin.grant", PermAdmin,
		"Grants a capability that the plugin's manifest asks for.")
	PluginRevoke = declare[PluginCapabilityParams, Plugin]("plugin.revoke", PermAdmin,
		"Takes a capability away. Calls in flight that need it fail.")
	PluginConfigGet = declare[PluginCompanyRef, PluginConfig]("plugin.config", PermAdmin,
		"Returns a plugin's config for a company, by default the default one.")
	PluginConfigure = declare[PluginConfigureParams, PluginConfig]("plugin.configure", PermAdmin,
		"Checks a company's config against the manifest's schema and with the worker, saves it, and tells the worker.")
	PluginLogs = declare[PluginLogsParams, PluginLogPage]("plugin.logs", PermAdmin,
		"Returns the newest lines of a plugin's log that follow a cursor, oldest first. With wait, it returns once there is one.")
	PluginCheckHealth = declare[PluginRef, PluginHealth]("plugin.health", PermAdmin,
		"Asks a plugin's worker how it is.")
)

// Events of plugins. The data of each is a PluginEvent. Their names have one dot,
// whereas what a plugin emits is plugin.ID.NAME to its subscribers.
const (
	EventPluginInstalled = "plugin.installed" // also for each upgrade
	EventPluginChanged   = "plugin.changed"   // its companies, grants, config or trust
	EventPluginStatus    = "plugin.status"    // its status or health
	EventPluginRemoved   = "plugin.removed"
)

// CodePluginError says that a worker failed a call. The details are a PluginFailure.
const CodePluginError = "plugin_error"

// Limits on plugins.
const (
	MaxPlugins        = 128
	MaxPluginConfig   = 256 << 10 // bytes of JSON, for each company
	MaxPluginLogLines = 1000      // kept for each plugin
	MaxPluginLogLine  = 4096      // bytes in a line's message, and in its meta
)

// A PluginStatus is where a plugin is in its life.
type PluginStatus string

// The statuses, which are Paperclip's.
const (
	PluginStarting    PluginStatus = "installed" // its worker is starting
	PluginReady       PluginStatus = "ready"
	PluginDisabled    PluginStatus = "disabled"
	PluginFailed      PluginStatus = "error"
	PluginUninstalled PluginStatus = "uninstalled"
)

// A Plugin is an installed plugin.
type Plugin struct {
	ID          string        `json:"id"`   // the manifest's
	UUID        string        `json:"uuid"` // this installation's
	Version     string        `json:"version"`
	DisplayName string        `json:"displayName"`
	Status      PluginStatus  `json:"status"`
	Error       string        `json:"error,omitempty"`
	RetryAt     *time.Time    `json:"retryAt,omitempty"` // when a failed worker starts again; absent if it will not
	PID         *int          `json:"pid"`               // the worker's, on the host
	Health      *PluginHealth `json:"health"`
	Restarts    int           `json:"restarts"` // after failures, since the owner or the daemon last started it
	Trusted     bool          `json:"trusted"`  // it runs with no sandbox
	Source      string        `json:"source"`   // what it was installed from
	// Capabilities are those that the manifest asks for, and Granted those of them that it has.
	Capabilities     []string        `json:"capabilities"`
	Granted          []string        `json:"granted"`
	Companies        []PluginCompany `json:"companies"` // those that it is enabled for
	Allow            []string        `json:"allow"`     // network rules, as for a sandbox
	Folders          []PluginFolder  `json:"folders"`
	SupportedMethods []string        `json:"supportedMethods"` // as the running worker lists them
	Manifest         json.RawMessage `json:"manifest"`
	InstalledAt      time.Time       `json:"installedAt"`
	UpdatedAt        time.Time       `json:"updatedAt"`
}

// A PluginCompany is a company that a plugin is enabled for.
type PluginCompany struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Configured  bool   `json:"configured"`
	ConfigError string `json:"configError,omitempty"` // why the running worker refused the config
}

// A PluginFolder is a folder of the host that the owner granted to a plugin.
type PluginFolder struct {
	Key       string `json:"key"`
	CompanyID string `json:"companyId"`
	Path      string `json:"path"` // it had no link in it when it was granted
	Writable  bool   `json:"writable"`
}

// PluginHealth is a worker's last answer about itself.
type PluginHealth struct {
	Status    string          `json:"status"` // ok, degraded or error
	Message   string          `json:"message,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"`
	CheckedAt time.Time       `json:"checkedAt"`
}

// A PluginEvent tells of a change to a plugin.
type PluginEvent struct {
	ID      string       `json:"id"`
	Version string       `json:"version"`
	Status  PluginStatus `json:"status"`
	Error   string       `json:"error,omitempty"`
}

// A PluginFailure is the JSON-RPC error of a call to a worker.
type PluginFailure struct {
	Code int             `json:"code"`
	Data json.RawMessage `json:"data,omitempty"`
}

// A PluginRef names a plugin.
type PluginRef struct {
	Plugin string `json:"plugin"`
}

// A PluginCompanyRef names a plugin and a company, which is the default one if empty.
type PluginCompanyRef struct {
	Plugin  string `json:"plugin"`
	Company string `json:"company,omitempty"`
}

// PluginChangeParams names a plugin to change.
type PluginChangeParams struct {
	Op
	Plugin string `json:"plugin"`
}

// PluginSwitchParams names a plugin to enable or disable, as a whole unless there is a company.
type PluginSwitchParams struct {
	Op
	Plugin  string `json:"plugin"`
	Company string `json:"company,omitempty"`
}

// PluginTrustParams says whether to trust a plugin.
type PluginTrustParams struct {
	Op
	Plugin  string `json:"plugin"`
	Trusted bool   `json:"trusted"`
}

// PluginRemoveParams names a plugin to remove.
type PluginRemoveParams struct {
	Op
	Plugin string `json:"plugin"`
	Force  bool   `json:"force,omitempty"` // even if some of its data cannot be deleted
}

// PluginCapabilityParams names one capability of a plugin.
type PluginCapabilityParams struct {
	Op
	Plugin     string `json:"plugin"`
	Capability string `json:"capability"`
}

// A PluginConfig is a plugin's config for one company.
type PluginConfig struct {
	Plugin    string          `json:"plugin"`
	CompanyID string          `json:"companyId"`
	Config    json.RawMessage `json:"config"`             // {} if none was saved
	Warnings  []string        `json:"warnings,omitempty"` // the worker's, when it is saved
}

// PluginConfigureParams is a config to save, in place of the last.
type PluginConfigureParams struct {
	Op
	Plugin  string          `json:"plugin"`
	Company string          `json:"company,omitempty"`
	Config  json.RawMessage `json:"config"`
}

// Validate reports the first bad parameter.
func (p PluginConfigureParams) Validate() error {
	if len(p.Config) == 0 || p.Config[0] != '{' {
		return invalid("a plugin's config is a JSON object")
	}
	return within("the size of a plugin's config", len(p.Config), 0, MaxPluginConfig)
}

// PluginLogsParams selects lines of a plugin's log.
type PluginLogsParams struct {
	Plugin string `json:"plugin"`
	After  int64  `json:"after,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Wait   bool   `json:"wait,omitempty"`
}

// Validate reports the first bad parameter.
func (p PluginLogsParams) Validate() error { return within("limit", p.Limit, 0, MaxPluginLogLines) }

// A PluginLogLine is one entry of a plugin's log.
type PluginLogLine struct {
	Cursor  int64           `json:"cursor"`
	Time    time.Time       `json:"time"`
	Source  string          `json:"source"` // log, stdout, stderr, or berth for the host's own words
	Level   string          `json:"level"`  // debug, info, warn or error
	Message string          `json:"message"`
	Meta    json.RawMessage `json:"meta,omitempty"`
}

// A PluginLogPage is a run of lines. Cursor is where the next page starts.
type PluginLogPage struct {
	Lines  []PluginLogLine `json:"lines"`
	Cursor int64           `json:"cursor"`
}
