package plugin

// What belongs to an issue, and what sums up several.

import (
	"encoding/json"
	"time"
)

// A DocumentSummary is a document without its body.
type DocumentSummary struct {
	Row
	IssueID              string  `json:"issueId"`
	Key                  string  `json:"key"`
	Title                *string `json:"title"`
	Format               string  `json:"format"` // markdown
	LatestRevisionID     string  `json:"latestRevisionId"`
	LatestRevisionNumber int     `json:"latestRevisionNumber"`
	CreatedByAgentID     *string `json:"createdByAgentId"`
	CreatedByUserID      *string `json:"createdByUserId"`
	UpdatedByAgentID     *string `json:"updatedByAgentId"`
	UpdatedByUserID      *string `json:"updatedByUserId"`
}

// A Document is a text that belongs to an issue.
type Document struct {
	DocumentSummary
	Body string `json:"body"`
}

// An Attachment is a file that belongs to an issue.
type Attachment struct {
	Row
	IssueID          string  `json:"issueId"`
	OriginalFilename string  `json:"originalFilename"`
	ContentType      string  `json:"contentType"`
	ByteSize         int     `json:"byteSize"`
	SHA256           string  `json:"sha256"`
	CreatedByAgentID *string `json:"createdByAgentId"`
	CreatedByUserID  *string `json:"createdByUserId"`
	OriginatingRunID *string `json:"originatingRunId"`
}

// AttachmentContent is an attachment's bytes.
type AttachmentContent struct {
	AttachmentID     string `json:"attachmentId"`
	OriginalFilename string `json:"originalFilename"`
	ContentType      string `json:"contentType"`
	ByteSize         int    `json:"byteSize"`
	SHA256           string `json:"sha256"`
	Content          []byte `json:"contentBase64"`
}

// An Interaction is something that is asked of a person. Its payload and result depend on its kind.
type Interaction struct {
	Row
	IssueID            string          `json:"issueId"`
	Kind               string          `json:"kind"`
	Status             string          `json:"status"` // pending, answered, accepted, rejected, cancelled or expired
	Title              *string         `json:"title"`
	Summary            *string         `json:"summary"`
	Payload            json.RawMessage `json:"payload"`
	Result             json.RawMessage `json:"result"`
	ContinuationPolicy string          `json:"continuationPolicy"`
	IdempotencyKey     *string         `json:"idempotencyKey"`
	AddresseeUserID    *string         `json:"addresseeUserId"`
	SourceCommentID    *string         `json:"sourceCommentId"`
	SourceRunID        *string         `json:"sourceRunId"`
	CreatedByAgentID   *string         `json:"createdByAgentId"`
	CreatedByUserID    *string         `json:"createdByUserId"`
	ResolvedByUserID   *string         `json:"resolvedByUserId"`
	ResolvedAt         *time.Time      `json:"resolvedAt"`
}

// Responded is an interaction after an answer.
type Responded struct {
	Interaction Interaction `json:"interaction"`
	Applied     bool        `json:"applied"` // false if it was no longer pending
}

// An Approval is a request that a person allow something.
type Approval struct {
	Row
	Type               string     `json:"type"`
	Status             string     `json:"status"` // pending, approved, rejected or cancelled
	Payload            Object     `json:"payload"`
	RequestedByAgentID *string    `json:"requestedByAgentId"`
	RequestedByUserID  *string    `json:"requestedByUserId"`
	DecisionNote       *string    `json:"decisionNote"`
	DecidedByUserID    *string    `json:"decidedByUserId"`
	DecidedAt          *time.Time `json:"decidedAt"`
}

// Decided is an approval after a decision.
type Decided struct {
	Approval Approval `json:"approval"`
	Applied  bool     `json:"applied"` // false if it was no longer pending
}

// A Subtree is an issue's descendants. Its maps are by an issue's id, except that Assignees is by an agent's.
type Subtree struct {
	RootIssueID string                           `json:"rootIssueId"`
	CompanyID   string                           `json:"companyId"`
	IssueIDs    List[string]                     `json:"issueIds"`
	Issues      List[Issue]                      `json:"issues"`
	Relations   map[string]Relations             `json:"relations,omitzero"`
	Documents   map[string]List[DocumentSummary] `json:"documents,omitzero"`
	ActiveRuns  map[string]List[RunSummary]      `json:"activeRuns,omitzero"`
	Assignees   map[string]AgentSummary          `json:"assignees,omitzero"`
}

// A RunSummary is one turn of an agent.
type RunSummary struct {
	ID               string     `json:"id"`
	IssueID          *string    `json:"issueId"`
	AgentID          string     `json:"agentId"`
	Status           string     `json:"status"` // queued, running, succeeded, failed or cancelled
	InvocationSource string     `json:"invocationSource"`
	TriggerDetail    *string    `json:"triggerDetail"`
	StartedAt        *time.Time `json:"startedAt"`
	FinishedAt       *time.Time `json:"finishedAt"`
	Error            *string    `json:"error"`
	CreatedAt        time.Time  `json:"createdAt"`
}

// An AgentSummary is enough of an agent to name it.
type AgentSummary struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Role   string  `json:"role"`
	Title  *string `json:"title"`
	Status string  `json:"status"`
}

// An Orchestration says how the work on some issues stands.
type Orchestration struct {
	IssueID          string                `json:"issueId"`
	CompanyID        string                `json:"companyId"`
	SubtreeIssueIDs  List[string]          `json:"subtreeIssueIds"`
	Relations        map[string]Relations  `json:"relations"`
	Approvals        List[ApprovalSummary] `json:"approvals"`
	Runs             List[RunSummary]      `json:"runs"`
	Costs            Costs                 `json:"costs"`
	InvocationBlocks List[InvocationBlock] `json:"invocationBlocks"`
}

// An ApprovalSummary is an approval without its texts, with one of its issues.
type ApprovalSummary struct {
	ID                 string     `json:"id"`
	IssueID            string     `json:"issueId"`
	Type               string     `json:"type"`
	Status             string     `json:"status"`
	RequestedByAgentID *string    `json:"requestedByAgentId"`
	RequestedByUserID  *string    `json:"requestedByUserId"`
	DecidedByUserID    *string    `json:"decidedByUserId"`
	DecidedAt          *time.Time `json:"decidedAt"`
	CreatedAt          time.Time  `json:"createdAt"`
}

// Costs are what some runs have used.
type Costs struct {
	CostCents         int64   `json:"costCents"`
	InputTokens       int64   `json:"inputTokens"`
	CachedInputTokens int64   `json:"cachedInputTokens"`
	OutputTokens      int64   `json:"outputTokens"`
	BillingCode       *string `json:"billingCode"`
}

// An InvocationBlock keeps the agent of an open issue from running.
type InvocationBlock struct {
	IssueID   string `json:"issueId"`
	AgentID   string `json:"agentId"`
	ScopeType string `json:"scopeType"` // company or agent
	ScopeID   string `json:"scopeId"`
	ScopeName string `json:"scopeName"`
	Reason    string `json:"reason"`
}
