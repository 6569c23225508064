package api

import "time"

// Methods that gather what others return.
var (
	IssueOverview = declare[RowRef, Overview]("issue.overview", PermObserve,
		"Returns an issue with the newest 25 of its comments, interactions and approvals, and what else belongs to it.")
	IssueSubtree = declare[SubtreeParams, Subtree]("issue.subtree", PermObserve,
		"Returns an issue and its descendants, each before its children. More than 1,000 are refused.")
	IssueOrchestration = declare[OrchestrationParams, Orchestration]("issue.orchestration", PermObserve,
		"Returns the runs, costs, approvals and blockers of an issue or its subtree, and what keeps its agents from running.")
	BoardPending = declare[PendingParams, []Pending]("board.pending", PermObserve,
		"Lists the interactions and approvals that wait for a person, oldest first: up to 1,000 of each for a company.")
)

// An Overview is what one needs to take up an issue. Its lists are oldest first.
type Overview struct {
	Issue Issue `json:"issue"`
	Relations
	Children     []IssueSummary    `json:"children"` // the newest 256
	Comments     []Comment         `json:"comments"`
	Interactions []Interaction     `json:"interactions"`
	Approvals    []Approval        `json:"approvals"`
	Documents    []DocumentSummary `json:"documents"`
	Attachments  []IssueAttachment `json:"attachments"`
	// Names has, by id, what people call the issue's project, goal, parent, labels and blockers, and the company's agents and members.
	Names map[string]string `json:"names"`
}

// SubtreeParams names the root of a subtree, and what to return with it.
type SubtreeParams struct {
	In
	IssueID           string `json:"issueId"`
	IncludeRoot       *bool  `json:"includeRoot,omitempty"` // by default true
	IncludeRelations  bool   `json:"includeRelations,omitempty"`
	IncludeDocuments  bool   `json:"includeDocuments,omitempty"`
	IncludeActiveRuns bool   `json:"includeActiveRuns,omitempty"`
	IncludeAssignees  bool   `json:"includeAssignees,omitempty"`
}

// A Subtree is an issue's descendants. Its maps are by an issue's id, except that assignees is by an agent's.
type Subtree struct {
	RootIssueID string                       `json:"rootIssueId"`
	CompanyID   string                       `json:"companyId"`
	IssueIDs    []string                     `json:"issueIds"`
	Issues      []Issue                      `json:"issues"`
	Relations   map[string]Relations         `json:"relations,omitzero"`
	Documents   map[string][]DocumentSummary `json:"documents,omitzero"`
	ActiveRuns  map[string][]RunSummary      `json:"activeRuns,omitzero"`
	Assignees   map[string]AgentSummary      `json:"assignees,omitzero"`
}

// A RunSummary is a run without its texts.
type RunSummary struct {
	ID               string     `json:"id"`
	IssueID          *string    `json:"issueId"`
	AgentID          string     `json:"agentId"`
	Status           string     `json:"status"`
	InvocationSource string     `json:"invocationSource"`
	StartedAt        *time.Time `json:"startedAt"`
	FinishedAt       *time.Time `json:"finishedAt"`
	Error            *string    `json:"error"`
	CreatedAt        time.Time  `json:"createdAt"`
}

// An AgentSummary is an agent without how it is launched.
type AgentSummary struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Role   string  `json:"role"`
	Title  *string `json:"title"`
	Status string  `json:"status"`
}

// OrchestrationParams names the issues to sum up.
type OrchestrationParams struct {
	In
	IssueID        string `json:"issueId"`
	IncludeSubtree bool   `json:"includeSubtree,omitempty"`
	BillingCode    string `json:"billingCode,omitempty"` // count the costs of only the issues that have it
}

// An Orchestration says how the work on some issues stands.
type Orchestration struct {
	IssueID          string               `json:"issueId"`
	CompanyID        string               `json:"companyId"`
	SubtreeIssueIDs  []string             `json:"subtreeIssueIds"`
	Relations        map[string]Relations `json:"relations"`
	Approvals        []IssueApproval      `json:"approvals"`
	Runs             []RunSummary         `json:"runs"` // the newest 1,000, newest first
	Costs            Costs                `json:"costs"`
	InvocationBlocks []InvocationBlock    `json:"invocationBlocks"`
}

// An IssueApproval is an approval, with one of the issues that it is linked to.
type IssueApproval struct {
	Approval
	IssueID string `json:"issueId"`
}

// Costs are the sum of what all the runs of some issues have used.
type Costs struct {
	Usage
	CostCents   int64   `json:"costCents"`
	BillingCode *string `json:"billingCode"`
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

// PendingParams says where to look.
type PendingParams struct {
	In
	AllCompanies bool `json:"allCompanies,omitempty"` // every one that the caller reaches
}

// A Pending is an interaction or an approval that waits for a person. The events
// issue.interaction.* and approval.* tell of each change to the list.
type Pending struct {
	Type       string    `json:"type"` // interaction or approval
	ID         string    `json:"id"`
	CompanyID  string    `json:"companyId"`
	Title      string    `json:"title"`
	IssueID    *string   `json:"issueId"` // of an approval, the first
	Identifier *string   `json:"identifier"`
	AskedBy    string    `json:"askedBy"` // an agent's name or a person's id, if it is known
	CreatedAt  time.Time `json:"createdAt"`
}
