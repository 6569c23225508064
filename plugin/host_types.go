package plugin

// The parameters and results of the methods that a host serves.

import "encoding/json"

// ConfigGetParams choose whose config to read.
type ConfigGetParams struct {
	CompanyID string `json:"companyId,omitempty"` // the invocation's if empty
}

// A StateKey addresses a stored value.
type StateKey struct {
	ScopeKind string `json:"scopeKind"` // instance, company, project, project_workspace, agent, issue, goal or run
	ScopeID   string `json:"scopeId,omitempty"`
	Namespace string `json:"namespace,omitempty"` // "default" if empty
	Key       string `json:"stateKey"`
}

// StateSetParams store a value.
type StateSetParams struct {
	StateKey
	Value json.RawMessage `json:"value"`
}

// EntityUpsertParams create an entity, or replace the one with the same type and external id.
type EntityUpsertParams struct {
	EntityType string `json:"entityType"`
	ScopeKind  string `json:"scopeKind"`
	ScopeID    string `json:"scopeId,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	Title      string `json:"title,omitempty"`
	Status     string `json:"status,omitempty"`
	Data       Object `json:"data"`
}

// EntityListParams select entities.
type EntityListParams struct {
	EntityType string `json:"entityType,omitempty"`
	ScopeKind  string `json:"scopeKind,omitempty"`
	ScopeID    string `json:"scopeId,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	Limit      int    `json:"limit,omitempty"`
	Offset     int    `json:"offset,omitempty"`
}

// An Entity is a record that a plugin keeps in the host.
type Entity struct {
	ID         string  `json:"id"`
	EntityType string  `json:"entityType"`
	ScopeKind  string  `json:"scopeKind"`
	ScopeID    *string `json:"scopeId"`
	ExternalID *string `json:"externalId"`
	Title      *string `json:"title"`
	Status     *string `json:"status"`
	Data       Object  `json:"data"`
	CreatedAt  string  `json:"createdAt"`
	UpdatedAt  string  `json:"updatedAt"`
}

// EmitParams publish the event plugin.ID.NAME.
type EmitParams struct {
	Name      string          `json:"name"`
	CompanyID string          `json:"companyId"`
	Payload   json.RawMessage `json:"payload"`
}

// SubscribeParams ask for events; see [Event.Matches].
type SubscribeParams struct {
	EventPattern string       `json:"eventPattern"`
	Filter       *EventFilter `json:"filter"`
}

// An EventFilter narrows a subscription.
type EventFilter struct {
	CompanyID string `json:"companyId,omitempty"`
	ProjectID string `json:"projectId,omitempty"`
	AgentID   string `json:"agentId,omitempty"`
}

// SecretResolveParams ask for the value of a secret that the config refers to.
type SecretResolveParams struct {
	SecretRef  json.RawMessage `json:"secretRef"` // as in the config: a [SecretRef], or from older plugins a string
	CompanyID  string          `json:"companyId,omitempty"`
	ConfigPath string          `json:"configPath,omitempty"`
}

// A SecretRef stands for a secret in a config.
type SecretRef struct {
	Type                   string          `json:"type"` // secret_ref
	SecretID               string          `json:"secretId"`
	Version                json.RawMessage `json:"version,omitempty"` // a number, or "latest"
	ProjectionClass        string          `json:"projectionClass,omitempty"`
	ProjectionAllowlistKey string          `json:"projectionAllowlistKey,omitempty"`
}

// FetchParams are an HTTP request.
type FetchParams struct {
	URL  string     `json:"url"`
	Init *FetchInit `json:"init,omitempty"`
}

// FetchInit is all of a request but its URL.
type FetchInit struct {
	Method  string  `json:"method,omitempty"` // GET if empty
	Headers Strings `json:"headers,omitempty"`
	Body    string  `json:"body,omitempty"`
}

// FetchResult is an HTTP response.
type FetchResult struct {
	Status     int     `json:"status"`
	StatusText string  `json:"statusText"`
	Headers    Strings `json:"headers"`
	Body       *string `json:"body"` // nil if the status allows none
}

// ActivityParams add to a company's activity log.
type ActivityParams struct {
	CompanyID  string `json:"companyId"`
	Message    string `json:"message"`
	EntityType string `json:"entityType,omitempty"`
	EntityID   string `json:"entityId,omitempty"`
	Metadata   Object `json:"metadata,omitempty"`
}

// LogParams add to the plugin's log.
type LogParams struct {
	Level     string `json:"level"` // debug, info, warn or error
	Message   string `json:"message"`
	Meta      Object `json:"meta,omitempty"`
	CompanyID string `json:"companyId,omitempty"`
}

// MetricParams record a measurement.
type MetricParams struct {
	Name      string  `json:"name"`
	Value     float64 `json:"value"`
	Tags      Strings `json:"tags,omitempty"`
	CompanyID string  `json:"companyId,omitempty"`
}

// TelemetryParams record that a feature was used.
type TelemetryParams struct {
	EventName  string `json:"eventName"`
	Dimensions Object `json:"dimensions,omitempty"` // strings, numbers and booleans
}

// SpanParams record a finished span, under the invocation's trace.
type SpanParams struct {
	Name        string      `json:"name"`
	Attributes  Object      `json:"attributes,omitempty"` // strings, numbers and booleans
	Status      *SpanStatus `json:"status,omitempty"`
	StartTimeMs *float64    `json:"startTimeMs,omitempty"` // since the Unix epoch
	EndTimeMs   *float64    `json:"endTimeMs,omitempty"`
}

// A SpanStatus is OpenTelemetry's.
type SpanStatus struct {
	Code    int    `json:"code"` // 0 unset, 1 ok, 2 error
	Message string `json:"message,omitempty"`
}

// A Stream is a channel of events for a plugin's pages.
type Stream struct {
	Channel   string `json:"channel"`
	CompanyID string `json:"companyId"`
}

// StreamEmitParams send one such event.
type StreamEmitParams struct {
	Stream
	Event json.RawMessage `json:"event"`
}

// SQLParams are one statement.
type SQLParams struct {
	SQL    string            `json:"sql"`
	Params []json.RawMessage `json:"params,omitempty"` // for $1, $2 and so on
}

// DBExecuteResult counts the rows that a statement changed.
type DBExecuteResult struct {
	RowCount int64 `json:"rowCount"`
}
