package plugin

// What the methods for issues take.

// IssueRef names an issue by its id or its identifier.
type IssueRef struct {
	InCompany
	IssueID string `json:"issueId"`
}

// IssueListParams selects the issues that have all that it gives.
type IssueListParams struct {
	InCompany
	Page
	ProjectID               string `json:"projectId,omitempty"`
	AssigneeAgentID         string `json:"assigneeAgentId,omitempty"`
	OriginKind              string `json:"originKind,omitempty"`
	OriginKindPrefix        string `json:"originKindPrefix,omitempty"`
	OriginID                string `json:"originId,omitempty"`
	Status                  string `json:"status,omitempty"`
	IncludePluginOperations bool   `json:"includePluginOperations,omitempty"` // implied by a project or an origin
}

// IssueCreateParams is an issue to add.
type IssueCreateParams struct {
	InCompany
	Acting
	Title                                string   `json:"title"`
	Description                          string   `json:"description,omitempty"`
	Status                               string   `json:"status,omitempty"`
	Priority                             string   `json:"priority,omitempty"`
	ProjectID                            string   `json:"projectId,omitempty"`
	GoalID                               string   `json:"goalId,omitempty"`
	ParentID                             string   `json:"parentId,omitempty"`
	AssigneeAgentID                      string   `json:"assigneeAgentId,omitempty"`
	AssigneeUserID                       string   `json:"assigneeUserId,omitempty"`
	LabelIDs                             []string `json:"labelIds,omitempty"`
	BlockedByIssueIDs                    []string `json:"blockedByIssueIds,omitempty"`
	OriginKind                           string   `json:"originKind,omitempty"` // plugin:ID, which is the default, or plugin:ID:SUFFIX
	OriginID                             string   `json:"originId,omitempty"`
	OriginRunID                          string   `json:"originRunId,omitempty"`
	SurfaceVisibility                    string   `json:"surfaceVisibility,omitempty"` // default or plugin_operation
	RequestDepth                         int      `json:"requestDepth,omitempty"`
	BillingCode                          string   `json:"billingCode,omitempty"`
	AssigneeAdapterOverrides             Object   `json:"assigneeAdapterOverrides,omitempty"`
	ExecutionWorkspaceID                 string   `json:"executionWorkspaceId,omitempty"`
	ExecutionWorkspacePreference         string   `json:"executionWorkspacePreference,omitempty"`
	ExecutionWorkspaceSettings           Object   `json:"executionWorkspaceSettings,omitempty"`
	InheritExecutionWorkspaceFromIssueID string   `json:"inheritExecutionWorkspaceFromIssueId,omitempty"` // gives the defaults of those three
}

// IssueUpdateParams changes an issue.
type IssueUpdateParams struct {
	IssueRef
	Patch Object `json:"patch"` // fields of IssueCreateParams, and of its Acting; null clears one
}

// SetBlockersParams replaces an issue's blockers.
type SetBlockersParams struct {
	IssueRef
	Acting
	BlockedByIssueIDs List[string] `json:"blockedByIssueIds"`
}

// BlockersParams names blockers to add or to remove.
type BlockersParams struct {
	IssueRef
	Acting
	BlockerIssueIDs List[string] `json:"blockerIssueIds"`
}

// CheckoutParams names an issue, and the agent and run that must own it.
type CheckoutParams struct {
	IssueRef
	Acting
}

// WakeupParams names an issue whose assignee has work to do.
type WakeupParams struct {
	IssueRef
	Acting
	Reason         string `json:"reason,omitempty"`
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
}

// WakeupsParams is WakeupParams for several issues.
type WakeupsParams struct {
	InCompany
	Acting
	IssueIDs             List[string] `json:"issueIds"`
	Reason               string       `json:"reason,omitempty"`
	IdempotencyKeyPrefix string       `json:"idempotencyKeyPrefix,omitempty"`
}

// SubtreeParams names the root of a subtree, and what to return with it.
type SubtreeParams struct {
	IssueRef
	IncludeRoot       *bool `json:"includeRoot,omitempty"` // true by default
	IncludeRelations  bool  `json:"includeRelations,omitempty"`
	IncludeDocuments  bool  `json:"includeDocuments,omitempty"`
	IncludeActiveRuns bool  `json:"includeActiveRuns,omitempty"`
	IncludeAssignees  bool  `json:"includeAssignees,omitempty"`
}

// OrchestrationParams names the issues to sum up.
type OrchestrationParams struct {
	IssueRef
	IncludeSubtree bool   `json:"includeSubtree,omitempty"`
	BillingCode    string `json:"billingCode,omitempty"`
}

// CommentParams is a comment to add.
type CommentParams struct {
	IssueRef
	Body          string `json:"body"`
	AuthorAgentID string `json:"authorAgentId,omitempty"`
	ActorUserID   string `json:"actorUserId,omitempty"` // needs issue.comments.create_human_attributed
}

// InteractionParams is something to ask of a person.
type InteractionParams struct {
	IssueRef
	Interaction   NewInteraction `json:"interaction"`
	AuthorAgentID string         `json:"authorAgentId,omitempty"`
}

// NewInteraction is an interaction to add.
type NewInteraction struct {
	Kind               string `json:"kind"` // ask_user_questions, suggest_tasks or one of the three request kinds
	Payload            Object `json:"payload"`
	Title              string `json:"title,omitempty"`
	Summary            string `json:"summary,omitempty"`
	ContinuationPolicy string `json:"continuationPolicy,omitempty"`
	IdempotencyKey     string `json:"idempotencyKey,omitempty"`
	AddresseeUserID    string `json:"addresseeUserId,omitempty"`
	AddresseeAgentID   string `json:"addresseeAgentId,omitempty"` // berth refuses it: only people answer
	SourceCommentID    string `json:"sourceCommentId,omitempty"`
	SourceRunID        string `json:"sourceRunId,omitempty"`
}

// RespondParams is a person's answer to an interaction.
type RespondParams struct {
	IssueRef
	InteractionID string `json:"interactionId"`
	Action        string `json:"action"` // accept or reject
	ActorUserID   string `json:"actorUserId"`
	Reason        string `json:"reason,omitempty"`
}

// AttachmentRef names an attachment to read.
type AttachmentRef struct {
	InCompany
	AttachmentID string `json:"attachmentId"`
	MaxBytes     int    `json:"maxBytes,omitempty"` // a larger one is refused
}

// DocumentRef names a document.
type DocumentRef struct {
	IssueRef
	Key string `json:"key"`
}

// DocumentParams is a document's next revision.
type DocumentParams struct {
	DocumentRef
	Body          string `json:"body"`
	Title         string `json:"title,omitempty"`
	Format        string `json:"format,omitempty"`
	ChangeSummary string `json:"changeSummary,omitempty"`
}
