package api

import "time"

// Methods for runs, and for where they work.
var (
	RunList   = declare[RunListParams, []Run]("run.list", PermObserve, "Lists a company's runs, newest first.")
	RunShow   = declare[RowRef, Run]("run.show", PermObserve, "Returns a run.")
	RunCancel = declare[RowChange, Run]("run.cancel", PermWork,
		"Cancels a run. One that is running keeps that status, and its issue, until its session has stopped.")
	RunOutput = declare[RunOutputParams, RunText]("run.output", PermObserve,
		"Returns what a run has said from an offset on: an agent's messages, or any other program's stdout.")
	AgentInvoke = declare[InvokeParams, Run]("agent.invoke", PermWork,
		"Queues a run of an agent at a prompt, in a new session. A paused agent is refused.")
	IssueCheckout = declare[CheckoutParams, Checkout]("issue.checkout", PermWork,
		"Fails with conflict unless a running run owns an issue. One that has no issue takes a free one that is assigned to its agent.")

	WorkspaceList = declare[WorkspaceListParams, []ExecutionWorkspace]("workspace.list", PermObserve,
		"Lists the places in which a company's runs have worked, newest first.")
	WorkspaceShow = declare[RowRef, ExecutionWorkspace]("workspace.show", PermObserve, "Returns an execution workspace.")

	ConversationAdd = declare[ConversationParams, Conversation]("conversation.add", PermWork,
		"Opens a conversation with an agent. Its session starts with its first message.")
	ConversationList = declare[ConversationListParams, []Conversation]("conversation.list", PermObserve,
		"Lists a company's conversations, oldest first. A plugin reaches only its own.")
	ConversationShow = declare[RowRef, Conversation]("conversation.show", PermObserve, "Returns a conversation.")
	ConversationSend = declare[InvokeParams, Run]("conversation.send", PermWork,
		"Queues a message as a run. A conversation's runs go one at a time, in order, in one session.")
	ConversationClose = declare[RowChange, Conversation]("conversation.close", PermWork,
		"Closes a conversation, and cancels its runs.")
)

// The statuses of a run.
const (
	RunQueued    = "queued"
	RunRunning   = "running"
	RunSucceeded = "succeeded"
	RunFailed    = "failed"
	RunCancelled = "cancelled"
)

// Limits on runs.
const (
	MaxRunText    = 32 << 10 // bytes in a run's prompt, and that are kept of its answer
	MaxRunHops    = 25       // runs in a row that were each queued by the one before
	MaxQueuedRuns = 1000     // of one agent, beyond which it takes no prompt
)

// Taskmaster is the sender of a run's task. No session can have this name.
const Taskmaster = "(board)"

// A Run is one turn of an agent, at an issue or at a prompt.
type Run struct {
	Row
	AgentID          string   `json:"agentId"`
	IssueID          *string  `json:"issueId"`
	ConversationID   *string  `json:"conversationId"`
	Prompt           *string  `json:"prompt"`
	Status           string   `json:"status"`           // queued, running, succeeded, failed or cancelled
	InvocationSource string   `json:"invocationSource"` // assignment, automation or on_demand
	Reasons          []string `json:"reasons"`          // why it was queued: the newest of the wake-ups that it stands for
	Hops             int      `json:"hops"`             // how many runs in a row led to it

	SessionID            *string    `json:"sessionId"`
	SessionRun           int        `json:"sessionRun"` // which of that session's runs it is
	ExecutionWorkspaceID *string    `json:"executionWorkspaceId"`
	TaskID               *string    `json:"taskId"` // the request in the session's inbox
	Output               Span       `json:"output"` // its part of an agent's history, or else of the session's stdout; to is set at its end
	StartedAt            *time.Time `json:"startedAt"`

	Ending     *string    `json:"ending"` // the status that it takes once its session has stopped
	FinishedAt *time.Time `json:"finishedAt"`
	Error      *string    `json:"error"`
	Answer     *string    `json:"answer"`
	Usage      Usage      `json:"usage"`
}

// Usage is what an agent says that it has spent. What it does not report is 0.
type Usage struct {
	InputTokens       int64   `json:"inputTokens"` // less the cached ones
	CachedInputTokens int64   `json:"cachedInputTokens"`
	OutputTokens      int64   `json:"outputTokens"`
	CostUSD           float64 `json:"costUsd"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.InputTokens + v.InputTokens, u.CachedInputTokens + v.CachedInputTokens, u.OutputTokens + v.OutputTokens, u.CostUSD + v.CostUSD}
}

// RunListParams selects runs.
type RunListParams struct {
	PageParams
	Status         string `json:"status,omitempty"`
	AgentID        string `json:"agentId,omitempty"`
	IssueID        string `json:"issueId,omitempty"`
	SessionID      string `json:"sessionId,omitempty"`
	ConversationID string `json:"conversationId,omitempty"`
}

// InvokeParams is a prompt for the agent, or the conversation, that ID names.
type InvokeParams struct {
	Op
	In
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Reason string `json:"reason,omitempty"`
}

// RunOutputParams selects a run's output.
type RunOutputParams struct {
	In
	ID     string `json:"id"`
	Offset int64  `json:"offset,omitempty"` // 0, or an earlier answer's next
	// Wait returns only once there is text, the run is over, or it no longer has Status, if that is given.
	Wait   bool   `json:"wait,omitempty"`
	Status string `json:"status,omitempty"`
}

// Validate reports the first bad parameter.
func (p RunOutputParams) Validate() error {
	if p.Offset < 0 || p.Offset > 1<<53 {
		return invalid("offset is 0 or an earlier answer's next, not %d", p.Offset)
	}
	return nil
}

// RunText is a piece of a run's output. The pieces join with nothing between them.
type RunText struct {
	Text string `json:"text"`
	Next int64  `json:"next"`
	Done bool   `json:"done"` // the run is over, and this is the last piece
	Run  Run    `json:"run"`
}

// CheckoutParams names an issue, and a run with its agent. Those are by default the caller's.
type CheckoutParams struct {
	Op
	In
	IssueID string `json:"issueId"`
	AgentID string `json:"agentId,omitempty"`
	RunID   string `json:"runId,omitempty"`
}

// A Checkout says who owns an issue.
type Checkout struct {
	IssueID         string  `json:"issueId"`
	Status          string  `json:"status"`
	AssigneeAgentID *string `json:"assigneeAgentId"`
	CheckoutRunID   *string `json:"checkoutRunId"`
}

// An ExecutionWorkspace is a worktree, a sandbox or a folder in which runs work.
type ExecutionWorkspace struct {
	Row
	Name          string  `json:"name"`      // its session's
	Status        string  `json:"status"`    // active, or archived once its session is removed
	SessionID     string  `json:"sessionId"` // the session that holds it, which worktree.diff and worktree.merge take
	ProjectID     *string `json:"projectId"`
	SourceIssueID *string `json:"sourceIssueId"`
	ProviderType  string  `json:"providerType"` // git_worktree, local_fs or sandbox
	Source        string  `json:"source"`       // the project's folder, or the agent's scratch folder
	Path          string  `json:"path"`         // the worktree, or else that folder
	Cwd           string  `json:"cwd"`
	BranchName    *string `json:"branchName"`
	BaseRef       *string `json:"baseRef"`
	SandboxID     *string `json:"sandboxId"`
}

// WorkspaceListParams selects execution workspaces.
type WorkspaceListParams struct {
	PageParams
	Status        string `json:"status,omitempty"`
	ProjectID     string `json:"projectId,omitempty"`
	SourceIssueID string `json:"sourceIssueId,omitempty"`
}

// A Conversation is a series of prompts to one agent, which remembers the earlier ones.
type Conversation struct {
	Row
	AgentID string  `json:"agentId"`
	Status  string  `json:"status"` // active or closed
	TaskKey *string `json:"taskKey"`
	Reason  *string `json:"reason"`
	Plugin  *string `json:"plugin"` // the one that opened it
}

// ConversationParams is a conversation to open.
type ConversationParams struct {
	Op
	In
	AgentID string `json:"agentId"`
	TaskKey string `json:"taskKey,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// ConversationListParams selects conversations.
type ConversationListParams struct {
	PageParams
	AgentID string `json:"agentId,omitempty"`
	Status  string `json:"status,omitempty"`
}
