package plugin

// The parameters and results of the methods that most workers serve.

import "encoding/json"

// InitializeParams introduce the host.
type InitializeParams struct {
	Manifest          Manifest     `json:"manifest"`
	Config            Object       `json:"config"` // empty, since each company's comes with [ConfigChanged]
	InstanceInfo      InstanceInfo `json:"instanceInfo"`
	APIVersion        int          `json:"apiVersion"`
	DatabaseNamespace *string      `json:"databaseNamespace"`
}

// InstanceInfo identifies a host.
type InstanceInfo struct {
	InstanceID         string `json:"instanceId"`
	HostVersion        string `json:"hostVersion"`
	DeploymentMode     string `json:"deploymentMode,omitempty"`
	DeploymentExposure string `json:"deploymentExposure,omitempty"`
}

// InitializeResult says that a worker is ready.
type InitializeResult struct {
	OK               bool     `json:"ok"`
	SupportedMethods []string `json:"supportedMethods,omitempty"` // the JavaScript SDK omits events, jobs, webhooks, data, actions and tools
}

// HealthResult is a worker's opinion of itself.
type HealthResult struct {
	Status  string `json:"status"` // ok, degraded or error
	Message string `json:"message,omitempty"`
	Details Object `json:"details,omitempty"`
}

// ValidateConfigParams hold a config that is not saved yet.
type ValidateConfigParams struct {
	Config Object `json:"config"`
}

// ValidateConfigResult is a verdict on a config.
type ValidateConfigResult struct {
	OK       bool     `json:"ok"`
	Warnings []string `json:"warnings,omitempty"`
	Errors   []string `json:"errors,omitempty"`
}

// ConfigChangedParams hold a company's saved config.
type ConfigChangedParams struct {
	Config    Object `json:"config"`
	CompanyID string `json:"companyId,omitempty"`
}

// OnEventParams deliver an event.
type OnEventParams struct {
	Event Event `json:"event"`
}

// An Event is something that happened in the host or in a plugin.
type Event struct {
	EventID    string          `json:"eventId"`
	EventType  string          `json:"eventType"`
	OccurredAt string          `json:"occurredAt"`
	CompanyID  string          `json:"companyId"`
	Payload    json.RawMessage `json:"payload"`
	ActorID    string          `json:"actorId,omitempty"`
	ActorType  string          `json:"actorType,omitempty"` // user, agent, system or plugin
	EntityID   string          `json:"entityId,omitempty"`
	EntityType string          `json:"entityType,omitempty"`
}

// RunJobParams start a job.
type RunJobParams struct {
	Job JobRun `json:"job"`
}

// A JobRun is one run of a job.
type JobRun struct {
	JobKey      string `json:"jobKey"`
	RunID       string `json:"runId"`
	Trigger     string `json:"trigger"` // schedule, manual or retry
	ScheduledAt string `json:"scheduledAt"`
}

// WebhookParams deliver a webhook. Checking its signature is the worker's task.
type WebhookParams struct {
	EndpointKey string          `json:"endpointKey"`
	Headers     Values          `json:"headers"`
	RawBody     string          `json:"rawBody"`
	ParsedBody  json.RawMessage `json:"parsedBody,omitempty"`
	RequestID   string          `json:"requestId"`

	// RawBodyBase64 is the exact body if that is not UTF-8, which RawBody cannot hold. Only berth sends it.
	RawBodyBase64 []byte `json:"rawBodyBase64,omitempty"`
}

// An APIRequest is a request to one of the manifest's routes.
type APIRequest struct {
	RouteKey  string          `json:"routeKey"`
	Method    string          `json:"method"`
	Path      string          `json:"path"`
	Params    Strings         `json:"params"` // the path's :name segments
	Query     Values          `json:"query"`
	Body      json.RawMessage `json:"body"`
	Actor     APIActor        `json:"actor"`
	CompanyID string          `json:"companyId"`
	Headers   Strings         `json:"headers"`
}

// An APIActor made an API request.
type APIActor struct {
	ActorType string  `json:"actorType"` // user or agent
	ActorID   string  `json:"actorId"`
	AgentID   *string `json:"agentId"`
	UserID    *string `json:"userId"`
	RunID     *string `json:"runId"`
}

// An APIResponse answers an API request.
type APIResponse struct {
	Status  int             `json:"status,omitempty"` // 200 if zero
	Headers Strings         `json:"headers,omitempty"`
	Body    json.RawMessage `json:"body,omitempty"`
}

// GetDataParams ask for data on behalf of a page.
type GetDataParams struct {
	Key               string             `json:"key"`
	CompanyID         string             `json:"companyId,omitempty"`
	Params            Object             `json:"params"`
	RenderEnvironment *RenderEnvironment `json:"renderEnvironment"`
}

// PerformActionParams ask for an action on behalf of a page.
type PerformActionParams struct {
	Key               string             `json:"key"`
	CompanyID         string             `json:"companyId,omitempty"`
	Params            Object             `json:"params"`
	ActorContext      *ActionActor       `json:"actorContext,omitempty"`
	RenderEnvironment *RenderEnvironment `json:"renderEnvironment"`
}

// An ActionActor asked for an action. The host supplies it, not the page.
type ActionActor struct {
	Type      string  `json:"type"` // user, agent or system
	UserID    *string `json:"userId"`
	AgentID   *string `json:"agentId"`
	RunID     *string `json:"runId"`
	CompanyID *string `json:"companyId"`
}

// A RenderEnvironment is the container that a page is shown in.
type RenderEnvironment struct {
	Environment *string `json:"environment"`
	LauncherID  *string `json:"launcherId"`
	Bounds      *string `json:"bounds"`
}

// ExecuteToolParams are an agent's use of a tool.
type ExecuteToolParams struct {
	ToolName   string          `json:"toolName"`
	Parameters json.RawMessage `json:"parameters"`
	RunContext RunContext      `json:"runContext"`
}

// A RunContext says who uses a tool.
type RunContext struct {
	AgentID   string `json:"agentId"`
	RunID     string `json:"runId"`
	CompanyID string `json:"companyId"`
	ProjectID string `json:"projectId"`
}

// A ToolResult goes back to the agent.
type ToolResult struct {
	Content string          `json:"content,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Error   string          `json:"error,omitempty"` // set if the tool failed
}

// An AgentSessionEvent is output from an agent's session.
type AgentSessionEvent struct {
	SessionID string          `json:"sessionId"`
	RunID     string          `json:"runId"`
	Seq       int64           `json:"seq"`
	EventType string          `json:"eventType"` // chunk, status, done or error
	Stream    *string         `json:"stream"`
	Message   *string         `json:"message"`
	Payload   json.RawMessage `json:"payload"`
}
