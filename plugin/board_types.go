package plugin

// What the board's methods return. A host sends Paperclip's full shapes; these have the fields that berth gives a meaning.

import "time"

// A Row is what everything on the board has.
type Row struct {
	ID        string    `json:"id"`
	CompanyID string    `json:"companyId"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// A Company keeps one group's data apart from another's.
type Company struct {
	ID                string    `json:"id"`
	Name              string    `json:"name"`
	Description       *string   `json:"description"`
	Status            string    `json:"status"` // active, paused or archived
	IssuePrefix       string    `json:"issuePrefix"`
	IssueCounter      int       `json:"issueCounter"`
	SpentMonthlyCents int64     `json:"spentMonthlyCents"`
	CreatedAt         time.Time `json:"createdAt"`
	UpdatedAt         time.Time `json:"updatedAt"`
}

// A Project is a body of work, which usually has a folder.
type Project struct {
	Row
	Name        string  `json:"name"`
	Description *string `json:"description"`
	Status      string  `json:"status"` // backlog, planned, in_progress, completed or cancelled
	GoalID      *string `json:"goalId"`
	LeadAgentID *string `json:"leadAgentId"`
	Color       *string `json:"color"`
}

// A ProjectWorkspace is a project's folder.
type ProjectWorkspace struct {
	ID        string    `json:"id"`
	ProjectID string    `json:"projectId"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	IsPrimary bool      `json:"isPrimary"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// An ExecutionWorkspace is where runs work.
type ExecutionWorkspace struct {
	ID           string  `json:"id"`
	CompanyID    string  `json:"companyId"`
	ProjectID    string  `json:"projectId"` // "" for an agent's scratch folder
	Path         string  `json:"path"`
	Cwd          string  `json:"cwd"`
	BaseRef      *string `json:"baseRef"`
	BranchName   *string `json:"branchName"`
	ProviderType string  `json:"providerType"` // git_worktree, local_fs or sandbox
}

// An Agent works on the issues that are assigned to it.
type Agent struct {
	Row
	Name              string     `json:"name"`
	Role              string     `json:"role"`
	Title             *string    `json:"title"`
	Icon              *string    `json:"icon"`
	Status            string     `json:"status"` // idle, running, paused, error or terminated
	ReportsTo         *string    `json:"reportsTo"`
	Capabilities      *string    `json:"capabilities"`
	AdapterType       string     `json:"adapterType"` // claude_local, codex_local or process
	SpentMonthlyCents int64      `json:"spentMonthlyCents"`
	PauseReason       *string    `json:"pauseReason"`
	PausedAt          *time.Time `json:"pausedAt"`
	LastHeartbeatAt   *time.Time `json:"lastHeartbeatAt"`
}

// An AgentSession is a conversation with an agent.
type AgentSession struct {
	SessionID string    `json:"sessionId"`
	AgentID   string    `json:"agentId"`
	CompanyID string    `json:"companyId"`
	Status    string    `json:"status"` // active or closed
	CreatedAt time.Time `json:"createdAt"`
}

// A QueuedRun is a run that a prompt has queued.
type QueuedRun struct {
	RunID string `json:"runId"`
}

// A Skill is know-how that an agent is handed at launch.
type Skill struct {
	Row
	Slug        string  `json:"slug"`
	Name        string  `json:"name"`
	Description *string `json:"description"`
	Markdown    string  `json:"markdown"`
}

// A Goal is what projects and issues are for.
type Goal struct {
	Row
	Title        string  `json:"title"`
	Description  *string `json:"description"`
	Level        string  `json:"level"`  // company, team, agent or task
	Status       string  `json:"status"` // planned, active, achieved or cancelled
	ParentID     *string `json:"parentId"`
	OwnerAgentID *string `json:"ownerAgentId"`
}

// An IssueSummary is enough of an issue to link to it.
type IssueSummary struct {
	ID              string  `json:"id"`
	Identifier      string  `json:"identifier"` // such as BER-12
	Title           string  `json:"title"`
	Status          string  `json:"status"`   // backlog, todo, in_progress, in_review, blocked, done or cancelled
	Priority        string  `json:"priority"` // critical, high, medium or low
	AssigneeAgentID *string `json:"assigneeAgentId"`
	AssigneeUserID  *string `json:"assigneeUserId"`
}

// An Issue is a piece of work.
type Issue struct {
	IssueSummary
	CompanyID                    string       `json:"companyId"`
	IssueNumber                  int          `json:"issueNumber"`
	Description                  *string      `json:"description"`
	ProjectID                    *string      `json:"projectId"`
	GoalID                       *string      `json:"goalId"`
	ParentID                     *string      `json:"parentId"`
	LabelIDs                     List[string] `json:"labelIds"`
	Labels                       List[Label]  `json:"labels"`
	CheckoutRunID                *string      `json:"checkoutRunId"`
	ExecutionLockedAt            *time.Time   `json:"executionLockedAt"`
	ExecutionWorkspaceID         *string      `json:"executionWorkspaceId"`
	OriginKind                   string       `json:"originKind"`
	OriginID                     *string      `json:"originId"`
	OriginRunID                  *string      `json:"originRunId"`
	RequestDepth                 int          `json:"requestDepth"`
	BillingCode                  *string      `json:"billingCode"`
	AssigneeAdapterOverrides     *Object      `json:"assigneeAdapterOverrides"`
	ExecutionWorkspacePreference *string      `json:"executionWorkspacePreference"`
	ExecutionWorkspaceSettings   *Object      `json:"executionWorkspaceSettings"`
	CreatedByAgentID             *string      `json:"createdByAgentId"`
	CreatedByUserID              *string      `json:"createdByUserId"`
	StartedAt                    *time.Time   `json:"startedAt"`
	CompletedAt                  *time.Time   `json:"completedAt"`
	CancelledAt                  *time.Time   `json:"cancelledAt"`
	CreatedAt                    time.Time    `json:"createdAt"`
	UpdatedAt                    time.Time    `json:"updatedAt"`
}

// A Label marks issues.
type Label struct {
	Row
	Name  string `json:"name"`
	Color string `json:"color"`
}

// Relations are the issues on either side of one.
type Relations struct {
	BlockedBy List[IssueSummary] `json:"blockedBy"`
	Blocks    List[IssueSummary] `json:"blocks"`
}

// A Checkout says which run owns an issue.
type Checkout struct {
	IssueID         string  `json:"issueId"`
	Status          string  `json:"status"`
	AssigneeAgentID *string `json:"assigneeAgentId"`
	CheckoutRunID   *string `json:"checkoutRunId"`
}

// A Wakeup is what came of waking an issue's assignee.
type Wakeup struct {
	IssueID string  `json:"issueId"`
	Queued  bool    `json:"queued"`
	RunID   *string `json:"runId"`
}

// A Comment is a message in an issue's thread.
type Comment struct {
	Row
	IssueID        string  `json:"issueId"`
	Body           string  `json:"body"`
	AuthorType     string  `json:"authorType"` // user, agent or system
	AuthorAgentID  *string `json:"authorAgentId"`
	AuthorUserID   *string `json:"authorUserId"`
	CreatedByRunID *string `json:"createdByRunId"`
}
