package api

import "time"

// Methods for issues. Wherever one is named, its identifier does as well as its id.
var (
	IssueAdd = declare[IssueParams, Issue]("issue.add", PermWork,
		"Adds an issue. One that has an assignee is todo by default, which queues a run.")
	IssueList = declare[IssueListParams, []Issue]("issue.list", PermObserve,
		"Lists a company's issues, newest first.")
	IssueShow = declare[RowRef, Issue]("issue.show", PermObserve,
		"Returns an issue.")
	IssueEdit = declare[EditParams, Issue]("issue.edit", PermWork,
		"Changes an issue. Assigning or reopening it queues a run, and finishing it queues those of the issues that it was the last to block.")
	IssueWake = declare[WakeParams, []Wakeup]("issue.wake", PermWork,
		"Queues a run of each issue's assignee, or joins the one that is queued.")
	IssueRelations = declare[RowRef, Relations]("issue.relations", PermObserve,
		"Returns the issues that block one, and those that it blocks.")
	IssueBlock = declare[BlockParams, Relations]("issue.block", PermWork,
		"Adds and removes blockers of an issue. A cycle is refused.")
	IssueComment = declare[CommentParams, Comment]("issue.comment", PermWork,
		"Comments on an issue. A comment of a person or of another agent queues a run of its assignee.")
	IssueComments = declare[ThreadParams, []Comment]("issue.comments", PermObserve,
		"Lists an issue's comments, oldest first.")

	LabelAdd    = declare[LabelParams, Label]("label.add", PermWork, "Adds a label.")
	LabelList   = declare[PageParams, []Label]("label.list", PermObserve, "Lists a company's labels, in order of name.")
	LabelShow   = declare[RowRef, Label]("label.show", PermObserve, "Returns a label.")
	LabelEdit   = declare[EditParams, Label]("label.edit", PermWork, "Renames or recolours a label.")
	LabelRemove = declare[RowChange, Label]("label.remove", PermManage, "Deletes a label that no issue has.")
)

// The statuses of an issue.
const (
	IssueBacklog    = "backlog"
	IssueTodo       = "todo"
	IssueInProgress = "in_progress"
	IssueInReview   = "in_review"
	IssueBlocked    = "blocked"
	IssueDone       = "done"
	IssueCancelled  = "cancelled"
)

// An Issue is a piece of work.
type Issue struct {
	Row
	IssueNumber       int      `json:"issueNumber"`
	Identifier        string   `json:"identifier"` // such as BER-12
	Title             string   `json:"title"`
	Description       *string  `json:"description"`
	Status            string   `json:"status"`   // backlog, todo, in_progress, in_review, blocked, done or cancelled
	Priority          string   `json:"priority"` // critical, high, medium or low
	ProjectID         *string  `json:"projectId"`
	GoalID            *string  `json:"goalId"`
	ParentID          *string  `json:"parentId"`
	AssigneeAgentID   *string  `json:"assigneeAgentId"`
	AssigneeUserID    *string  `json:"assigneeUserId"`
	LabelIDs          []string `json:"labelIds"`
	BlockedByIssueIDs []string `json:"blockedByIssueIds"`
	// Held is set when a sandboxed agent that may not wake its assignee changes it, until a person wakes it.
	Held bool `json:"held"`

	CheckoutRunID        *string    `json:"checkoutRunId"` // the run that owns it now
	ExecutionLockedAt    *time.Time `json:"executionLockedAt"`
	ExecutionWorkspaceID *string    `json:"executionWorkspaceId"`

	OriginKind        string  `json:"originKind"` // manual, routine_execution, or plugin:ID with an optional :SUFFIX
	OriginID          *string `json:"originId"`
	OriginRunID       *string `json:"originRunId"`
	SurfaceVisibility string  `json:"surfaceVisibility"` // default or plugin_operation
	RequestDepth      int     `json:"requestDepth"`
	BillingCode       *string `json:"billingCode"`
	// These three are kept for plugins, and change no launch.
	AssigneeAdapterOverrides     map[string]any `json:"assigneeAdapterOverrides"`
	ExecutionWorkspacePreference *string        `json:"executionWorkspacePreference"`
	ExecutionWorkspaceSettings   map[string]any `json:"executionWorkspaceSettings"`

	CreatedByAgentID *string    `json:"createdByAgentId"`
	CreatedByUserID  *string    `json:"createdByUserId"`
	StartedAt        *time.Time `json:"startedAt"`
	CompletedAt      *time.Time `json:"completedAt"`
	CancelledAt      *time.Time `json:"cancelledAt"`
}

// IssueParams is an issue to add. A field that takes an id also takes a name, and a new label's name adds that label.
type IssueParams struct {
	Op
	In
	Title             string   `json:"title"`
	Description       string   `json:"description,omitempty"`
	Status            string   `json:"status,omitempty"`
	Priority          string   `json:"priority,omitempty"`
	ProjectID         string   `json:"projectId,omitempty"` // by default its parent's
	GoalID            string   `json:"goalId,omitempty"`
	ParentID          string   `json:"parentId,omitempty"`
	AssigneeAgentID   string   `json:"assigneeAgentId,omitempty"`
	AssigneeUserID    string   `json:"assigneeUserId,omitempty"`
	LabelIDs          []string `json:"labelIds,omitempty"`
	BlockedByIssueIDs []string `json:"blockedByIssueIds,omitempty"`

	OriginKind                   string         `json:"originKind,omitempty"`
	OriginID                     string         `json:"originId,omitempty"`
	OriginRunID                  string         `json:"originRunId,omitempty"`
	SurfaceVisibility            string         `json:"surfaceVisibility,omitempty"`
	RequestDepth                 int            `json:"requestDepth,omitempty"`
	BillingCode                  string         `json:"billingCode,omitempty"`
	AssigneeAdapterOverrides     map[string]any `json:"assigneeAdapterOverrides,omitempty"`
	ExecutionWorkspaceID         string         `json:"executionWorkspaceId,omitempty"` // one that its runs join
	ExecutionWorkspacePreference string         `json:"executionWorkspacePreference,omitempty"`
	ExecutionWorkspaceSettings   map[string]any `json:"executionWorkspaceSettings,omitempty"`
}

// IssueListParams selects the issues that have all that it gives.
type IssueListParams struct {
	PageParams
	Status            string `json:"status,omitempty"`
	Priority          string `json:"priority,omitempty"`
	ProjectID         string `json:"projectId,omitempty"`
	GoalID            string `json:"goalId,omitempty"`
	ParentID          string `json:"parentId,omitempty"`
	AssigneeAgentID   string `json:"assigneeAgentId,omitempty"`
	AssigneeUserID    string `json:"assigneeUserId,omitempty"`
	SurfaceVisibility string `json:"surfaceVisibility,omitempty"`
	OriginKind        string `json:"originKind,omitempty"`
	OriginKindPrefix  string `json:"originKindPrefix,omitempty"`
	OriginID          string `json:"originId,omitempty"`
	Label             string `json:"label,omitempty"`
	Search            string `json:"search,omitempty"` // text in its identifier or title
	Open              bool   `json:"open,omitempty"`   // neither done nor cancelled
}

// WakeParams names issues whose assignees have work to do.
type WakeParams struct {
	Op
	In
	Issues []string `json:"issues"`
	Reason string   `json:"reason,omitempty"`
	// IdempotencyKey makes every later wake-up of an issue with the same key return the same run.
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
}

// A Wakeup is what came of waking one issue's assignee.
type Wakeup struct {
	IssueID string  `json:"issueId"`
	Queued  bool    `json:"queued"`
	RunID   *string `json:"runId"`
	Why     string  `json:"why,omitempty"` // that nothing was queued
}

// Relations are the issues on either side of one.
type Relations struct {
	BlockedBy []IssueSummary `json:"blockedBy"`
	Blocks    []IssueSummary `json:"blocks"`
}

// An IssueSummary is enough of an issue to link to it.
type IssueSummary struct {
	ID              string  `json:"id"`
	Identifier      string  `json:"identifier"`
	Title           string  `json:"title"`
	Status          string  `json:"status"`
	Priority        string  `json:"priority"`
	AssigneeAgentID *string `json:"assigneeAgentId"`
	AssigneeUserID  *string `json:"assigneeUserId"`
}

// BlockParams changes an issue's blockers.
type BlockParams struct {
	Op
	In
	ID     string   `json:"id"`
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// A Comment is a message in an issue's thread.
type Comment struct {
	Row
	IssueID        string  `json:"issueId"`
	Body           string  `json:"body"`
	AuthorType     string  `json:"authorType"` // user, agent or system
	AuthorAgentID  *string `json:"authorAgentId"`
	AuthorUserID   *string `json:"authorUserId"`
	AuthorPlugin   *string `json:"authorPlugin"` // the one that it came through
	CreatedByRunID *string `json:"createdByRunId"`
}

// CommentParams is a comment to add.
type CommentParams struct {
	Op
	In
	IssueID string `json:"issueId"`
	Body    string `json:"body"`
}

// ThreadParams selects a page of what belongs to an issue.
type ThreadParams struct {
	PageParams
	IssueID string `json:"issueId"`
}

// A Label marks issues.
type Label struct {
	Row
	Name  string `json:"name"`
	Color string `json:"color"`
}

// LabelParams is a label to add.
type LabelParams struct {
	Op
	In
	Name  string `json:"name"`
	Color string `json:"color,omitempty"` // such as #64748b
}
