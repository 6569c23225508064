package plugin

// The manifest, and what it declares for the worker.

import "encoding/json"

// A Manifest says what a plugin is, offers and needs.
type Manifest struct {
	ID                      string              `json:"id"`
	APIVersion              int                 `json:"apiVersion"` // 1
	Version                 string              `json:"version"`
	DisplayName             string              `json:"displayName"`
	Description             string              `json:"description"`
	Author                  string              `json:"author"`
	Categories              List[string]        `json:"categories"`   // connector, workspace, automation or ui
	Capabilities            List[string]        `json:"capabilities"` // see [Capabilities]
	Entrypoints             Entrypoints         `json:"entrypoints"`
	MinimumHostVersion      string              `json:"minimumHostVersion,omitempty"`
	MinimumPaperclipVersion string              `json:"minimumPaperclipVersion,omitempty"` // the older name of MinimumHostVersion
	InstanceConfigSchema    json.RawMessage     `json:"instanceConfigSchema,omitempty"`
	Jobs                    []Job               `json:"jobs,omitempty"`
	Webhooks                []Webhook           `json:"webhooks,omitempty"`
	Tools                   []Tool              `json:"tools,omitempty"`
	Database                *Database           `json:"database,omitempty"`
	APIRoutes               []APIRoute          `json:"apiRoutes,omitempty"`
	EnvironmentDrivers      []EnvironmentDriver `json:"environmentDrivers,omitempty"`
	LocalFolders            []LocalFolder       `json:"localFolders,omitempty"`
	Agents                  []ManagedAgent      `json:"agents,omitempty"`
	Projects                []ManagedProject    `json:"projects,omitempty"`
	Routines                []ManagedRoutine    `json:"routines,omitempty"`
	Skills                  []ManagedSkill      `json:"skills,omitempty"`
	ObjectReferences        []ObjectProvider    `json:"objectReferences,omitempty"`
	UI                      *UI                 `json:"ui,omitempty"`
	Launchers               []Launcher          `json:"launchers,omitempty"` // the older place of UI.Launchers
}

// Entrypoints are paths from the package's root.
type Entrypoints struct {
	Worker string `json:"worker"`
	UI     string `json:"ui,omitempty"` // a folder with an index.js
}

// A Job is work that runs on a schedule or on demand.
type Job struct {
	JobKey      string `json:"jobKey"`
	DisplayName string `json:"displayName"`
	Description string `json:"description,omitempty"`
	Schedule    string `json:"schedule,omitempty"` // five cron fields, in UTC
}

// A Webhook is an endpoint that other services post to.
type Webhook struct {
	EndpointKey string `json:"endpointKey"`
	DisplayName string `json:"displayName"`
	Description string `json:"description,omitempty"`
}

// A Tool is offered to agents.
type Tool struct {
	Name             string          `json:"name"`
	DisplayName      string          `json:"displayName"`
	Description      string          `json:"description"`
	ParametersSchema json.RawMessage `json:"parametersSchema"`
}

// A Database asks for a PostgreSQL schema.
type Database struct {
	MigrationsDir  string   `json:"migrationsDir"`
	NamespaceSlug  string   `json:"namespaceSlug,omitempty"`
	CoreReadTables []string `json:"coreReadTables,omitempty"`
}

// An APIRoute is an HTTP route that the worker serves.
type APIRoute struct {
	RouteKey          string             `json:"routeKey"`
	Method            string             `json:"method"`
	Path              string             `json:"path"` // may have :name segments
	Auth              string             `json:"auth"` // board, agent, board-or-agent or webhook
	Capability        string             `json:"capability"`
	CheckoutPolicy    string             `json:"checkoutPolicy,omitempty"`
	CompanyResolution *CompanyResolution `json:"companyResolution,omitempty"`
}

// A CompanyResolution says where a route's request names its company.
type CompanyResolution struct {
	From  string `json:"from"` // body or query, with Key, or issue, with Param
	Key   string `json:"key,omitempty"`
	Param string `json:"param,omitempty"`
}

// A LocalFolder is a folder that the plugin wants for each company.
type LocalFolder struct {
	FolderKey           string   `json:"folderKey"`
	DisplayName         string   `json:"displayName"`
	Description         string   `json:"description,omitempty"`
	Access              string   `json:"access,omitempty"` // read or readWrite
	RequiredDirectories []string `json:"requiredDirectories,omitempty"`
	RequiredFiles       []string `json:"requiredFiles,omitempty"`
}

// An EnvironmentDriver provides places for agents to run in.
type EnvironmentDriver struct {
	DriverKey                       string                 `json:"driverKey"`
	Kind                            string                 `json:"kind,omitempty"` // environment_driver or sandbox_provider
	DisplayName                     string                 `json:"displayName"`
	Description                     string                 `json:"description,omitempty"`
	ConfigSchema                    json.RawMessage        `json:"configSchema"`
	SupportsReusableLeases          *bool                  `json:"supportsReusableLeases,omitempty"`
	SandboxCapabilities             *SandboxCapabilities   `json:"sandboxCapabilities,omitempty"`
	SupportsInteractiveSetup        bool                   `json:"supportsInteractiveSetup,omitempty"`
	InteractiveSetupConnectionTypes []string               `json:"interactiveSetupConnectionTypes,omitempty"`
	SupportsTemplateCapture         bool                   `json:"supportsTemplateCapture,omitempty"`
	SupportsTemplateDelete          bool                   `json:"supportsTemplateDelete,omitempty"`
	TemplateRefKind                 string                 `json:"templateRefKind,omitempty"`
	TemplateConfigBinding           *TemplateConfigBinding `json:"templateConfigBinding,omitempty"`
	TemplateIdentityPaths           []string               `json:"templateIdentityPaths,omitempty"`
	SupportsLoginPTY                *bool                  `json:"supportsLoginPty,omitempty"`
	SupportsSetupTokenLogin         *bool                  `json:"supportsSetupTokenLogin,omitempty"` // the older name of SupportsLoginPTY
}

// SandboxCapabilities switch a driver's features on or off. Nil leaves the host's default.
type SandboxCapabilities struct {
	ReusableLeases             *bool `json:"reusableLeases,omitempty"`
	NativeSyncIn               *bool `json:"nativeSyncIn,omitempty"`
	NativeSyncOut              *bool `json:"nativeSyncOut,omitempty"`
	PersistentProcessSessions  *bool `json:"persistentProcessSessions,omitempty"`
	IndependentControlCommands *bool `json:"independentControlCommands,omitempty"`
	IncrementalSessionOutput   *bool `json:"incrementalSessionOutput,omitempty"`
	ConcurrentSyncOperations   *bool `json:"concurrentSyncOperations,omitempty"`
	DuplexCommandStream        *bool `json:"duplexCommandStream,omitempty"`
	RunnerWebSocketIngress     *bool `json:"runnerWebSocketIngress,omitempty"`
}

// A TemplateConfigBinding names the config field that receives a captured template.
type TemplateConfigBinding struct {
	Field       string   `json:"field"`
	UnsetFields []string `json:"unsetFields,omitempty"`
}

// An ObjectProvider recognises links to things in another service.
type ObjectProvider struct {
	ProviderKey         string         `json:"providerKey"`
	DisplayName         string         `json:"displayName"`
	ObjectTypes         List[string]   `json:"objectTypes"`
	URLPatterns         []string       `json:"urlPatterns,omitempty"`
	RefreshPolicy       *RefreshPolicy `json:"refreshPolicy,omitempty"`
	WebhookEndpointKeys []string       `json:"webhookEndpointKeys,omitempty"`
}

// A RefreshPolicy says how long an external object's snapshot is good for.
type RefreshPolicy struct {
	DefaultTTLSeconds int `json:"defaultTtlSeconds,omitempty"`
	StaleAfterSeconds int `json:"staleAfterSeconds,omitempty"`
}

// UI is what a plugin adds to the host's pages.
type UI struct {
	Slots     []Slot     `json:"slots,omitempty"`
	Launchers []Launcher `json:"launchers,omitempty"`
}

// A Slot mounts one of the UI module's components.
type Slot struct {
	Type        string   `json:"type"`
	ID          string   `json:"id"`
	DisplayName string   `json:"displayName"`
	ExportName  string   `json:"exportName"`
	EntityTypes []string `json:"entityTypes,omitempty"`
	RoutePath   string   `json:"routePath,omitempty"`
	Order       *int     `json:"order,omitempty"`
}

// A Launcher is a button or link in the host's pages.
type Launcher struct {
	ID            string          `json:"id"`
	DisplayName   string          `json:"displayName"`
	Description   string          `json:"description,omitempty"`
	PlacementZone string          `json:"placementZone"`
	ExportName    string          `json:"exportName,omitempty"`
	EntityTypes   []string        `json:"entityTypes,omitempty"`
	Order         *int            `json:"order,omitempty"`
	Action        LauncherAction  `json:"action"`
	Render        *LauncherRender `json:"render,omitempty"`
}

// A LauncherAction is what a launcher does.
type LauncherAction struct {
	Type   string `json:"type"` // navigate, openModal, openDrawer, openPopover, performAction or deepLink
	Target string `json:"target"`
	Params Object `json:"params,omitempty"`
}

// A LauncherRender is the container that a launcher opens.
type LauncherRender struct {
	Environment string `json:"environment"`
	Bounds      string `json:"bounds,omitempty"`
}
