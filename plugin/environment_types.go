package plugin

// The parameters and results of the methods for leases, commands and files.

// An Environment is a configured driver. Most of a driver's parameters start with it.
type Environment struct {
	DriverKey     string `json:"driverKey"`
	CompanyID     string `json:"companyId"`
	EnvironmentID string `json:"environmentId"`
	IssueID       string `json:"issueId,omitempty"`
	Config        Object `json:"config"`
}

// ValidateEnvironmentParams hold a driver's config that is not saved yet.
type ValidateEnvironmentParams struct {
	DriverKey string `json:"driverKey"`
	Config    Object `json:"config"`
}

// ValidateEnvironmentResult is a verdict on it.
type ValidateEnvironmentResult struct {
	OK               bool     `json:"ok"`
	Warnings         []string `json:"warnings,omitempty"`
	Errors           []string `json:"errors,omitempty"`
	NormalizedConfig Object   `json:"normalizedConfig,omitempty"`
}

// ProbeResult says whether an environment works.
type ProbeResult struct {
	OK          bool         `json:"ok"`
	Summary     string       `json:"summary,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	Metadata    Object       `json:"metadata,omitempty"`
}

// A Diagnostic is one finding of a probe.
type Diagnostic struct {
	Severity string `json:"severity"` // info, warning or error
	Message  string `json:"message"`
	Code     string `json:"code,omitempty"`
	Details  Object `json:"details,omitempty"`
}

// A Lease is the use of one of a driver's sandboxes.
type Lease struct {
	ProviderLeaseID *string `json:"providerLeaseId"`    // nil if it is gone
	Metadata        Object  `json:"metadata,omitempty"` // the host keeps it, and sends it back
	ExpiresAt       string  `json:"expiresAt,omitempty"`
}

// AcquireLeaseParams ask for a sandbox.
type AcquireLeaseParams struct {
	Environment
	RunID                      string `json:"runId"`
	WorkspaceMode              string `json:"workspaceMode,omitempty"`
	RequestedCwd               string `json:"requestedCwd,omitempty"`
	AgentID                    string `json:"agentId,omitempty"`
	ExecutionWorkspaceID       string `json:"executionWorkspaceId,omitempty"`
	AdapterType                string `json:"adapterType,omitempty"`
	ExecutionWorkspaceSettings Object `json:"executionWorkspaceSettings,omitempty"`
	RequestedExpiresAt         string `json:"requestedExpiresAt,omitempty"` // the lease must expire no later
}

// ResumeLeaseParams ask for an earlier sandbox.
type ResumeLeaseParams struct {
	Environment
	ProviderLeaseID string `json:"providerLeaseId"`
	LeaseMetadata   Object `json:"leaseMetadata,omitempty"`
}

// EndLeaseParams release or destroy a sandbox.
type EndLeaseParams struct {
	Environment
	ProviderLeaseID  *string `json:"providerLeaseId"`
	LeaseMetadata    Object  `json:"leaseMetadata,omitempty"`
	CancelActiveWork bool    `json:"cancelActiveWork,omitempty"`
}

// A LeaseReceipt confirms that the work in a sandbox has ended.
type LeaseReceipt struct {
	ProviderLeaseID string `json:"providerLeaseId"`
	State           string `json:"state"` // stopped or destroyed
}

// RealizeWorkspaceParams ask for a working folder.
type RealizeWorkspaceParams struct {
	Environment
	Lease     Lease         `json:"lease"`
	Workspace WorkspaceSpec `json:"workspace"`
}

// A WorkspaceSpec describes that folder.
type WorkspaceSpec struct {
	LocalPath  string `json:"localPath,omitempty"`
	RemotePath string `json:"remotePath,omitempty"`
	Mode       string `json:"mode,omitempty"`
	Metadata   Object `json:"metadata,omitempty"`
}

// RealizeWorkspaceResult says where it is.
type RealizeWorkspaceResult struct {
	Cwd      string `json:"cwd"`
	Metadata Object `json:"metadata,omitempty"`
}

// ExecuteParams run a command in a sandbox.
type ExecuteParams struct {
	Environment
	Lease         Lease    `json:"lease"`
	Command       string   `json:"command"`
	Args          []string `json:"args,omitempty"`
	Cwd           string   `json:"cwd,omitempty"`
	Env           Strings  `json:"env,omitempty"`
	Stdin         *string  `json:"stdin,omitempty"`
	TimeoutMs     int64    `json:"timeoutMs,omitempty"`
	BypassSession bool     `json:"bypassSession,omitempty"`
}

// ExecuteResult says how a command ended. A failed command is a result, not an error.
type ExecuteResult struct {
	ExitCode *int   `json:"exitCode"`
	Signal   string `json:"signal,omitempty"`
	TimedOut bool   `json:"timedOut"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Metadata Object `json:"metadata,omitempty"`
}

// ExecuteLogParams carry a running command's output.
type ExecuteLogParams struct {
	Stream string `json:"stream"` // stdout or stderr
	Chunk  string `json:"chunk"`
}

// IngressParams ask for a way in to a sandbox's port.
type IngressParams struct {
	Environment
	Lease Lease  `json:"lease"`
	Port  int    `json:"port"`
	Path  string `json:"path"`
}

// An IngressEndpoint is that way in.
type IngressEndpoint struct {
	Kind          string             `json:"kind"` // authenticated_websocket
	WebsocketURL  string             `json:"websocketUrl"`
	SecretHeaders List[SecretHeader] `json:"secretHeaders"`
	Generation    string             `json:"generation"`
}

// A SecretHeader authenticates to an ingress endpoint.
type SecretHeader struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SyncParams copy files into or out of a sandbox.
type SyncParams struct {
	Environment
	Lease      Lease               `json:"lease"`
	Operations List[SyncOperation] `json:"operations"`
}

// A SyncOperation is a set of copies, and the commands to run after them.
type SyncOperation struct {
	OperationID        string         `json:"operationId"`
	Files              List[SyncFile] `json:"files"`
	PostUploadCommands []SyncCommand  `json:"postUploadCommands,omitempty"`
}

// A SyncFile is one copy.
type SyncFile struct {
	SourcePath     string   `json:"sourcePath"`
	TargetPath     string   `json:"targetPath"`
	Kind           string   `json:"kind"` // file or directory
	Mode           *uint32  `json:"mode,omitempty"`
	Exclude        []string `json:"exclude,omitempty"`
	FollowSymlinks bool     `json:"followSymlinks,omitempty"`
	Access         string   `json:"access,omitempty"` // rw or ro
	WritablePath   string   `json:"writablePath,omitempty"`
}

// A SyncCommand runs after an upload.
type SyncCommand struct {
	Command   string `json:"command"`
	Cwd       string `json:"cwd,omitempty"`
	TimeoutMs int64  `json:"timeoutMs,omitempty"`
}

// SyncResult has an entry for each operation.
type SyncResult struct {
	Operations List[SyncCount] `json:"operations"`
}

// A SyncCount is what an operation moved.
type SyncCount struct {
	OperationID      string `json:"operationId"`
	FilesTransferred int64  `json:"filesTransferred"`
	BytesTransferred int64  `json:"bytesTransferred"`
}
