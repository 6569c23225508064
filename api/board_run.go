package api

import "time"

// Methods for runs.
var (
	RunList = declare[RunListParams, []Run]("run.list", PermObserve, "Lists a company's runs, newest first.")
	RunShow = declare[RowRef, Run]("run.show", PermObserve, "Returns a run.")
)

// The statuses of a run.
const (
	RunQueued    = "queued"
	RunRunning   = "running"
	RunSucceeded = "succeeded"
	RunFailed    = "failed"
	RunCancelled = "cancelled"
)

// A Run is one turn of an agent, at an issue or at a prompt.
type Run struct {
	Row
	AgentID          string     `json:"agentId"`
	IssueID          *string    `json:"issueId"`
	Status           string     `json:"status"`           // queued, running, succeeded, failed or cancelled
	InvocationSource string     `json:"invocationSource"` // assignment, automation or on_demand
	Reasons          []string   `json:"reasons"`          // why it was queued: the newest of the wake-ups that it stands for
	SessionID        *string    `json:"sessionId"`
	StartedAt        *time.Time `json:"startedAt"`
	FinishedAt       *time.Time `json:"finishedAt"`
	Error            *string    `json:"error"`
}

// RunListParams selects runs.
type RunListParams struct {
	PageParams
	Status    string `json:"status,omitempty"`
	AgentID   string `json:"agentId,omitempty"`
	IssueID   string `json:"issueId,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
}
