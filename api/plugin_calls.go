package api

import (
	"encoding/json"
	"strings"
	"time"
)

// Methods that call a plugin's worker.
var (
	PluginData = declare[PluginDataParams, json.RawMessage]("plugin.data", PermAdmin,
		"Returns what one of a plugin's data handlers gives.")
	PluginAction = declare[PluginCallParams, json.RawMessage]("plugin.action", PermAdmin,
		"Performs one of a plugin's actions as the caller, and returns its result.")
	PluginTools = declare[PluginToolsParams, PluginToolList]("plugin.tools", PermObserve,
		"Lists the plugins' tools that the caller can use. With seen, it returns once the list has another version.")
	PluginCallTool = declare[PluginToolParams, PluginToolResult]("plugin.tool", PermControl,
		"Checks arguments against the schema of a plugin's tool, and runs it as the caller. A tool's own failure is the result's error.")
	PluginJobs = declare[PluginHistoryParams, []PluginJob]("plugin.jobs", PermAdmin,
		"Lists a plugin's jobs, each with its newest runs.")
	PluginRunJob = declare[PluginRunJobParams, PluginJobRun]("plugin.runJob", PermAdmin,
		"Starts a job unless it is running, and returns the run; with wait, once that has ended. The run outlasts the call.")
	PluginWebhook = declare[PluginWebhookParams, PluginDelivery]("plugin.webhook", PermWebhook,
		"Hands a request to one of a plugin's webhook endpoints, and returns the record of that.")
	PluginDeliveries = declare[PluginHistoryParams, []PluginDelivery]("plugin.deliveries", PermAdmin,
		"Lists the newest deliveries to a plugin's webhooks, newest first.")
	PluginRequest = declare[PluginRequestParams, PluginResponse]("plugin.request", PermAdmin,
		"Makes a request to one of a plugin's API routes as the caller.")
	SandboxGrantTools = declare[SandboxToolsParams, Sandbox]("sandbox.grantTools", PermAdmin,
		"Lets a sandbox's sessions use more of the plugins' tools, or fewer.")
)

// PermWebhook is to deliver webhooks. It is all that a sender who is not signed in has.
const PermWebhook Permission = "webhook"

// EventPluginJob tells of the start and the end of a job's run. Its data is a PluginJobRun.
const EventPluginJob = "plugin.job"

// EventPluginDelivery tells of the end of a webhook's delivery, though not of each in a flood. Its data is a PluginDelivery.
const EventPluginDelivery = "plugin.delivery"

// Limits on calls to plugins.
const (
	MaxPluginBody       = 1_000_000 // bytes in the body of a webhook or an API request
	MaxPluginJobRuns    = 100       // kept for each job
	MaxPluginDeliveries = 200       // kept for each plugin
)

// PluginDataParams selects a data handler of a plugin, and gives it parameters.
type PluginDataParams struct {
	Plugin            string           `json:"plugin"`
	Company           string           `json:"company,omitempty"`
	Key               string           `json:"key"`
	Params            map[string]any   `json:"params,omitempty"`
	RenderEnvironment *PluginContainer `json:"renderEnvironment,omitempty"`
}

// PluginCallParams selects an action of a plugin, and gives it parameters.
type PluginCallParams struct {
	Op
	Plugin            string           `json:"plugin"`
	Company           string           `json:"company,omitempty"`
	Key               string           `json:"key"`
	Params            map[string]any   `json:"params,omitempty"`
	RenderEnvironment *PluginContainer `json:"renderEnvironment,omitempty"`
}

// A PluginContainer is what the page that makes a call is shown in.
type PluginContainer struct {
	Environment *string `json:"environment"`
	LauncherID  *string `json:"launcherId"`
	Bounds      *string `json:"bounds"`
}

// PluginToolsParams asks for the tools of one company's plugins.
type PluginToolsParams struct {
	Company string `json:"company,omitempty"`
	Seen    string `json:"seen,omitempty"` // the version of the list that the caller has
}

// A PluginToolList is the tools that one caller can use.
type PluginToolList struct {
	Version   string       `json:"version"`
	CompanyID string       `json:"companyId"`
	Tools     []PluginTool `json:"tools"`
}

// A PluginTool is one of a plugin's tools.
type PluginTool struct {
	Plugin           string          `json:"plugin"`
	Name             string          `json:"name"`
	MCPName          string          `json:"mcpName"` // what agents know it as
	DisplayName      string          `json:"displayName"`
	Description      string          `json:"description"`
	ParametersSchema json.RawMessage `json:"parametersSchema"`
}

// PluginToolParams selects a tool by its name in the manifest, and gives it arguments.
type PluginToolParams struct {
	Op
	Plugin    string          `json:"plugin"`
	Company   string          `json:"company,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"` // an object
}

// A PluginToolResult is a tool's answer.
type PluginToolResult struct {
	Content string          `json:"content,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Error   string          `json:"error,omitempty"`
}

// PluginHistoryParams names a plugin, and says how much of its history is wanted.
type PluginHistoryParams struct {
	Plugin string `json:"plugin"`
	Limit  int    `json:"limit,omitempty"` // of each job's runs, or of deliveries; 20 by default
}

// Validate reports a bad limit.
func (p PluginHistoryParams) Validate() error {
	if p.Limit < 0 {
		return invalid("the limit cannot be negative")
	}
	return nil
}

// A PluginJob is one of a plugin's jobs.
type PluginJob struct {
	Key         string         `json:"key"`
	DisplayName string         `json:"displayName"`
	Description string         `json:"description,omitempty"`
	Schedule    string         `json:"schedule,omitempty"`
	NextRunAt   *time.Time     `json:"nextRunAt"` // null if it has no schedule, or may not run
	Runs        []PluginJobRun `json:"runs"`      // newest first
}

// The statuses of a job's run.
const (
	JobRunning     = "running"
	JobSucceeded   = "succeeded"
	JobFailed      = "failed"
	JobInterrupted = "interrupted" // the worker or the daemon stopped, so its outcome is unknown
)

// A PluginJobRun is one run of a job.
type PluginJobRun struct {
	ID          string     `json:"id"`
	Plugin      string     `json:"plugin"`
	Key         string     `json:"key"`
	CompanyID   string     `json:"companyId,omitempty"` // a scheduled run has none
	Trigger     string     `json:"trigger"`             // schedule or manual
	Status      string     `json:"status"`              // running, succeeded, failed or interrupted
	Error       string     `json:"error,omitempty"`
	ScheduledAt time.Time  `json:"scheduledAt"`
	StartedAt   time.Time  `json:"startedAt"`
	FinishedAt  *time.Time `json:"finishedAt"` // null while it runs, or if the daemon died under it
}

// PluginRunJobParams selects a job to run now.
type PluginRunJobParams struct {
	Op
	Plugin  string `json:"plugin"`
	Company string `json:"company,omitempty"`
	Key     string `json:"key"`
	Wait    bool   `json:"wait,omitempty"`
}

// PluginWebhookParams is a request to a webhook endpoint.
type PluginWebhookParams struct {
	Op
	Plugin  string              `json:"plugin"`
	Key     string              `json:"key"`
	Headers map[string][]string `json:"headers,omitempty"`
	Body    []byte              `json:"body,omitempty"`
}

// Validate reports a body that is too large.
func (p PluginWebhookParams) Validate() error { return checkPluginBody(p.Body) }

func checkPluginBody(body []byte) error {
	if len(body) > MaxPluginBody {
		return invalid("the body has %d bytes, and a plugin takes %d", len(body), MaxPluginBody)
	}
	return nil
}

// The statuses of a delivery, which are Paperclip's.
const (
	WebhookPending   = "pending"
	WebhookSucceeded = "success"
	WebhookFailed    = "failed"
)

// A PluginDelivery is the record of one webhook. Its headers and body are not kept.
type PluginDelivery struct {
	ID         string     `json:"id"`
	Plugin     string     `json:"plugin"`
	Key        string     `json:"key"`
	Status     string     `json:"status"` // pending, success or failed
	Error      string     `json:"error,omitempty"`
	Bytes      int        `json:"bytes"`
	StartedAt  time.Time  `json:"startedAt"`
	FinishedAt *time.Time `json:"finishedAt"`
}

// PluginRequestParams is a request to an API route.
type PluginRequestParams struct {
	Op
	Plugin  string              `json:"plugin"`
	Method  string              `json:"method"`
	Path    string              `json:"path"` // what follows /api/plugins/ID/api, escaped as in a URL
	Query   map[string][]string `json:"query,omitempty"`
	Headers map[string][]string `json:"headers,omitempty"`
	Body    json.RawMessage     `json:"body,omitempty"`
}

// A PluginResponse is an API route's answer.
type PluginResponse struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body,omitempty"`
}

// SandboxToolsParams names the grants to add to a sandbox's Tools, and those to take from it.
type SandboxToolsParams struct {
	Op
	Sandbox string   `json:"sandbox"`
	Add     []string `json:"add,omitempty"`
	Remove  []string `json:"remove,omitempty"`
}

// Validate reports the first bad grant.
func (p SandboxToolsParams) Validate() error { return checkTools(p.Add) }

func checkTools(grants []string) error {
	if len(grants) > MaxGrants {
		return invalid("a sandbox takes at most %d grants of tools", MaxGrants)
	}
	for _, grant := range grants {
		id, name, named := strings.Cut(grant, ":")
		if id == "" || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" || named && name == "" || len(grant) > 512 {
			return invalid("bad tool %.80q: write a plugin's id for all its tools, or PLUGIN:NAME for one; berth plugin tools lists them", grant)
		}
	}
	return nil
}
