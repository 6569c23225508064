package api

// Methods for what plugins add to the console.
var (
	PluginPages = declare[Empty, []PluginUI]("plugin.pages", PermAdmin,
		"Lists the granted slots and launchers of the plugins that are ready, or about to be, in order of id.")
	PluginReadPage = declare[PluginReadPageParams, PluginPageFile]("plugin.readPage", PermAdmin,
		"Returns a file of the UI folder that a token of plugin.pages opens.")
)

// MaxPluginPageFile is the most bytes in a file of a plugin's UI folder.
const MaxPluginPageFile = 8 << 20

// A PluginUI is what one plugin adds to the console.
type PluginUI struct {
	ID          string `json:"id"`
	UUID        string `json:"uuid"`
	DisplayName string `json:"displayName"`
	// Token opens its UI folder, until it is disabled, upgraded or removed.
	Token     string           `json:"token"`
	Granted   []string         `json:"granted"`
	Companies []Company        `json:"companies"` // those that it is enabled for, oldest first
	UserID    string           `json:"userId"`    // the caller, as its actions will know them
	Slots     []PluginSlot     `json:"slots"`
	Launchers []PluginLauncher `json:"launchers"`
}

// A PluginSlot is a place for one of a plugin's components.
type PluginSlot struct {
	Type        string   `json:"type"`
	ID          string   `json:"id"`
	DisplayName string   `json:"displayName"`
	ExportName  string   `json:"exportName"`
	EntityTypes []string `json:"entityTypes,omitempty"`
	RoutePath   string   `json:"routePath,omitempty"`
	Order       *int     `json:"order,omitempty"`
}

// A PluginLauncher is a button that the console draws for a plugin.
type PluginLauncher struct {
	ID            string                `json:"id"`
	DisplayName   string                `json:"displayName"`
	Description   string                `json:"description,omitempty"`
	PlacementZone string                `json:"placementZone"`
	ExportName    string                `json:"exportName,omitempty"`
	EntityTypes   []string              `json:"entityTypes,omitempty"`
	Order         *int                  `json:"order,omitempty"`
	Action        PluginLauncherAction  `json:"action"`
	Render        *PluginLauncherRender `json:"render,omitempty"`
}

// A PluginLauncherAction is what a launcher does.
type PluginLauncherAction struct {
	Type   string         `json:"type"` // navigate, openModal, openDrawer, openPopover, performAction or deepLink
	Target string         `json:"target"`
	Params map[string]any `json:"params,omitempty"`
}

// A PluginLauncherRender is the container that a launcher opens.
type PluginLauncherRender struct {
	Environment string `json:"environment"`
	Bounds      string `json:"bounds,omitempty"`
}

// PluginReadPageParams names a file of a plugin's UI folder.
type PluginReadPageParams struct {
	Token string `json:"token"`
	Path  string `json:"path,omitempty"` // if empty, only the token is checked
}

// A PluginPageFile is the content of a file.
type PluginPageFile struct {
	Data []byte `json:"data"`
}
