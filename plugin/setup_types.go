package plugin

// The parameters and results of the methods with which a person prepares a template.

// StartSetupParams ask for a sandbox that a person can log in to.
type StartSetupParams struct {
	Environment
	SessionID                  string `json:"sessionId"`
	SourceTemplateRef          string `json:"sourceTemplateRef,omitempty"`
	SourceTemplateKind         string `json:"sourceTemplateKind,omitempty"`
	ConnectionExpiresInMinutes int    `json:"connectionExpiresInMinutes,omitempty"`
	ExpiresAt                  string `json:"expiresAt,omitempty"`
}

// GetSetupParams ask how that is going.
type GetSetupParams struct {
	Environment
	ProviderLeaseID            *string `json:"providerLeaseId"`
	SetupMetadata              Object  `json:"setupMetadata,omitempty"`
	IncludeConnectionPayload   bool    `json:"includeConnectionPayload,omitempty"`
	ConnectionExpiresInMinutes int     `json:"connectionExpiresInMinutes,omitempty"`
}

// A SetupSession is the state of such a sandbox.
type SetupSession struct {
	ProviderLeaseID   *string                 `json:"providerLeaseId"`
	Status            string                  `json:"status"`
	ConnectionSummary *SetupConnectionSummary `json:"connectionSummary"`
	ConnectionPayload *SetupConnection        `json:"connectionPayload,omitempty"`
	ExpiresAt         string                  `json:"expiresAt,omitempty"`
	Metadata          Object                  `json:"metadata,omitempty"`
}

// A SetupConnectionSummary is the part of a connection that is safe to store.
type SetupConnectionSummary struct {
	Type            string `json:"type"`
	Username        string `json:"username,omitempty"`
	HostRedacted    bool   `json:"hostRedacted"`
	PortRedacted    bool   `json:"portRedacted"`
	CommandRedacted bool   `json:"commandRedacted,omitempty"`
	ExpiresAt       string `json:"expiresAt,omitempty"`
	Metadata        Object `json:"metadata,omitempty"`
}

// A SetupConnection is how to log in. It is secret.
type SetupConnection struct {
	Type      string `json:"type"`
	Command   string `json:"command,omitempty"`
	Token     string `json:"token,omitempty"`
	ExpiresAt string `json:"expiresAt,omitempty"`
	Metadata  Object `json:"metadata,omitempty"`
}

// CancelSetupParams give a setup up.
type CancelSetupParams struct {
	Environment
	ProviderLeaseID *string `json:"providerLeaseId"`
	SetupMetadata   Object  `json:"setupMetadata,omitempty"`
	Reason          string  `json:"reason,omitempty"`
}

// CancelSetupResult says how it ended.
type CancelSetupResult struct {
	Status   string `json:"status"` // cancelled, timed_out, failed or missing
	Metadata Object `json:"metadata,omitempty"`
}

// CaptureTemplateParams turn a setup into a template.
type CaptureTemplateParams struct {
	Environment
	ProviderLeaseID     *string `json:"providerLeaseId"`
	SetupMetadata       Object  `json:"setupMetadata,omitempty"`
	SourceTemplateRef   string  `json:"sourceTemplateRef,omitempty"`
	PreviousTemplateRef string  `json:"previousTemplateRef,omitempty"`
	TemplateLabel       string  `json:"templateLabel,omitempty"`
	TimeoutMs           int64   `json:"timeoutMs,omitempty"`
}

// CaptureTemplateResult names the template.
type CaptureTemplateResult struct {
	TemplateRef  string `json:"templateRef"`
	TemplateKind string `json:"templateKind"`
	Metadata     Object `json:"metadata,omitempty"`
}

// DeleteTemplateParams name a template to delete.
type DeleteTemplateParams struct {
	Environment
	TemplateRef  string `json:"templateRef"`
	TemplateKind string `json:"templateKind,omitempty"`
	Metadata     Object `json:"metadata,omitempty"`
	Reason       string `json:"reason,omitempty"`
}

// DeleteTemplateResult says whether it was deleted.
type DeleteTemplateResult struct {
	Deleted  bool   `json:"deleted"`
	Metadata Object `json:"metadata,omitempty"`
}
