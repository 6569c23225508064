package api

import "time"

// PermDecide is to answer interactions and decide approvals, which also takes a person.
const PermDecide Permission = "decide"

// Methods for approvals.
var (
	ApprovalAdd    = declare[ApprovalParams, Approval]("approval.add", PermWork, "Asks for a person's approval.")
	ApprovalList   = declare[ApprovalListParams, []Approval]("approval.list", PermObserve, "Lists a company's approvals, newest first.")
	ApprovalShow   = declare[RowRef, Approval]("approval.show", PermObserve, "Returns an approval.")
	ApprovalDecide = declare[DecideParams, Decided]("approval.decide", PermDecide,
		"Approves or rejects, which only a person can, and wakes the requester's issues.")
	ApprovalCancel = declare[RowChange, Decided]("approval.cancel", PermWork,
		"Withdraws a request for approval, and wakes nobody. An agent can withdraw only its own.")
)

// An Approval is a request that a person allow something. berth records the decision, and the requester acts on it.
type Approval struct {
	Row
	Type               string         `json:"type"`    // request_board_approval, hire_agent, approve_ceo_strategy or budget_override_required
	Status             string         `json:"status"`  // pending, approved, rejected or cancelled
	Payload            map[string]any `json:"payload"` // has the strings title and, optionally, summary
	IssueIDs           []string       `json:"issueIds"`
	RequestedByAgentID *string        `json:"requestedByAgentId"`
	RequestedByUserID  *string        `json:"requestedByUserId"`
	DecisionNote       *string        `json:"decisionNote"`
	DecidedByUserID    *string        `json:"decidedByUserId"`
	DecidedAt          *time.Time     `json:"decidedAt"`
}

// ApprovalParams is a request for approval.
type ApprovalParams struct {
	Op
	In
	Title    string         `json:"title"`
	Summary  string         `json:"summary,omitempty"`
	Type     string         `json:"type,omitempty"`
	Payload  map[string]any `json:"payload,omitempty"`  // more to keep beside those two
	IssueIDs []string       `json:"issueIds,omitempty"` // by default the issue of the caller's run
}

// ApprovalListParams selects approvals.
type ApprovalListParams struct {
	PageParams
	Status  string `json:"status,omitempty"`
	IssueID string `json:"issueId,omitempty"`
}

// DecideParams is a person's decision.
type DecideParams struct {
	Op
	In
	ID           string `json:"id"`
	Action       string `json:"action"` // approve or reject
	DecisionNote string `json:"decisionNote,omitempty"`
}

// Decided is an approval after a decision.
type Decided struct {
	Approval Approval `json:"approval"`
	Applied  bool     `json:"applied"` // false if it was no longer pending, and so was left as it was
}
