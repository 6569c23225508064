package api

import "time"

// Methods for interactions: what is asked of a person on an issue.
var (
	IssueAsk = declare[AskParams, Interaction]("issue.ask", PermWork,
		"Asks a person one question, as an ask_user_questions interaction that takes any text as its answer.")
	InteractionAdd = declare[InteractionParams, Interaction]("interaction.add", PermWork,
		"Asks something of a person on an open issue.")
	InteractionList    = declare[InteractionListParams, []Interaction]("interaction.list", PermObserve, "Lists interactions, oldest first.")
	InteractionShow    = declare[RowRef, Interaction]("interaction.show", PermObserve, "Returns an interaction.")
	InteractionRespond = declare[RespondParams, Responded]("interaction.respond", PermDecide,
		"Answers an interaction, which only a person can, and wakes the issue's assignee if its policy says so.")
	InteractionCancel = declare[RowChange, Responded]("interaction.cancel", PermWork,
		"Withdraws an interaction, and wakes nobody. An agent can withdraw only its own.")
)

// The kinds of interaction.
const (
	AskQuestions    = "ask_user_questions"
	AskConfirmation = "request_confirmation"
	AskCheckboxes   = "request_checkbox_confirmation"
	AskVerdicts     = "request_item_verdicts"
	AskTasks        = "suggest_tasks"
)

// StatusPending is the status of an interaction or an approval that waits for a person.
const StatusPending = "pending"

// MaxPending is how many interactions of one issue, or approvals of one requester, may be pending.
const MaxPending = 50

// An Interaction is something that is asked of a person.
type Interaction struct {
	Row
	IssueID string `json:"issueId"`
	// Kind is ask_user_questions, request_confirmation, request_checkbox_confirmation, request_item_verdicts or suggest_tasks.
	Kind               string             `json:"kind"`
	Status             string             `json:"status"` // pending, answered, accepted, rejected, cancelled or expired
	Title              *string            `json:"title"`  // by default the start of its prompt
	Summary            *string            `json:"summary"`
	Payload            InteractionPayload `json:"payload"`
	Result             *InteractionResult `json:"result"`
	ContinuationPolicy string             `json:"continuationPolicy"` // none, wake_assignee or wake_assignee_on_accept
	IdempotencyKey     *string            `json:"idempotencyKey"`
	AddresseeUserID    *string            `json:"addresseeUserId"`
	SourceCommentID    *string            `json:"sourceCommentId"`
	SourceRunID        *string            `json:"sourceRunId"`
	CreatedByAgentID   *string            `json:"createdByAgentId"`
	CreatedByUserID    *string            `json:"createdByUserId"`
	ResolvedByUserID   *string            `json:"resolvedByUserId"`
	ResolvedAt         *time.Time         `json:"resolvedAt"`
}

// An InteractionPayload has the fields of every kind.
type InteractionPayload struct {
	Version int `json:"version,omitempty"` // 1

	Questions []UserQuestion `json:"questions,omitempty"` // of ask_user_questions

	Tasks           []SuggestedTask `json:"tasks,omitempty"`           // of suggest_tasks
	DefaultParentID string          `json:"defaultParentId,omitempty"` // by default the interaction's issue

	Prompt               string             `json:"prompt,omitempty"` // of the three request kinds
	DetailsMarkdown      string             `json:"detailsMarkdown,omitempty"`
	RejectRequiresReason bool               `json:"rejectRequiresReason,omitempty"`
	Target               *InteractionTarget `json:"target,omitempty"`

	Options                  []InteractionOption `json:"options,omitempty"` // of request_checkbox_confirmation
	DefaultSelectedOptionIDs []string            `json:"defaultSelectedOptionIds,omitempty"`
	MinSelected              int                 `json:"minSelected,omitempty"`
	MaxSelected              *int                `json:"maxSelected,omitempty"`

	Items            []InteractionOption `json:"items,omitempty"`          // of request_item_verdicts
	Verdicts         []string            `json:"verdicts,omitempty"`       // approve and reject, and optionally defer
	RequireReasonOn  []string            `json:"requireReasonOn,omitzero"` // by default reject
	AllowBulkApprove *bool               `json:"allowBulkApprove,omitempty"`

	// SupersedeOnUserComment makes it expire when a person comments on the issue.
	SupersedeOnUserComment bool `json:"supersedeOnUserComment,omitempty"`

	// The rest is kept for whoever shows it, and changes nothing.
	Title                    string         `json:"title,omitempty"`
	SubmitLabel              string         `json:"submitLabel,omitempty"`
	AcceptLabel              string         `json:"acceptLabel,omitempty"`
	RejectLabel              string         `json:"rejectLabel,omitempty"`
	ReasonLabel              string         `json:"reasonLabel,omitempty"`
	RejectReasonLabel        string         `json:"rejectReasonLabel,omitempty"`
	AllowDeclineReason       *bool          `json:"allowDeclineReason,omitempty"`
	DeclineReasonPlaceholder string         `json:"declineReasonPlaceholder,omitempty"`
	RuntimeRequestID         string         `json:"runtimeRequestId,omitempty"`
	QuestionSet              map[string]any `json:"questionSet,omitempty"`
	ToolAction               map[string]any `json:"toolAction,omitempty"`
	SecretProposal           map[string]any `json:"secretProposal,omitempty"`
}

// A UserQuestion is one question of several. It takes text of the person's own unless allowOther is false and no option is freeText.
type UserQuestion struct {
	ID            string              `json:"id"`
	Prompt        string              `json:"prompt"`
	HelpText      string              `json:"helpText,omitempty"`
	SelectionMode string              `json:"selectionMode"` // single or multi
	Required      bool                `json:"required,omitempty"`
	AllowOther    *bool               `json:"allowOther,omitempty"`
	Options       []InteractionOption `json:"options"`
}

// An InteractionOption is something to choose, or to give a verdict on.
type InteractionOption struct {
	ID              string `json:"id"`
	Label           string `json:"label"`
	Description     string `json:"description,omitempty"`
	FreeText        bool   `json:"freeText,omitempty"` // choosing it means writing otherText
	PreviewMarkdown string `json:"previewMarkdown,omitempty"`
	Href            string `json:"href,omitempty"`
	AttachmentID    string `json:"attachmentId,omitempty"`
}

// An InteractionTarget is what a request is about. One about a document expires when that changes.
type InteractionTarget struct {
	Type           string `json:"type"` // issue_document or custom
	Key            string `json:"key"`
	IssueID        string `json:"issueId,omitempty"`
	DocumentID     string `json:"documentId,omitempty"`
	RevisionID     string `json:"revisionId,omitempty"`
	RevisionNumber int    `json:"revisionNumber,omitempty"`
	Label          string `json:"label,omitempty"`
	Href           string `json:"href,omitempty"`
}

// A SuggestedTask becomes an issue if a person accepts it.
type SuggestedTask struct {
	ClientKey       string   `json:"clientKey"`
	ParentClientKey string   `json:"parentClientKey,omitempty"`
	ParentID        string   `json:"parentId,omitempty"`
	Title           string   `json:"title"`
	Description     string   `json:"description,omitempty"`
	Priority        string   `json:"priority,omitempty"`
	AssigneeAgentID string   `json:"assigneeAgentId,omitempty"`
	AssigneeUserID  string   `json:"assigneeUserId,omitempty"`
	ProjectID       string   `json:"projectId,omitempty"`
	GoalID          string   `json:"goalId,omitempty"`
	BillingCode     string   `json:"billingCode,omitempty"`
	Labels          []string `json:"labels,omitempty"`
	WorkMode        string   `json:"workMode,omitempty"`        // changes nothing
	HiddenInPreview bool     `json:"hiddenInPreview,omitempty"` // changes nothing: a person sees all that they accept
}

// An InteractionResult has the fields of every kind.
type InteractionResult struct {
	Version int `json:"version"`
	// Outcome is accepted, rejected, resolved, cancelled, withdrawn, issue_closed, superseded_by_comment or stale_target.
	Outcome            string        `json:"outcome,omitempty"`
	Reason             string        `json:"reason,omitempty"`
	Answers            []UserAnswer  `json:"answers,omitzero"`
	Cancelled          bool          `json:"cancelled,omitempty"`
	CancellationReason string        `json:"cancellationReason,omitempty"`
	ExpirationReason   string        `json:"expirationReason,omitempty"`
	SelectedOptionIDs  []string      `json:"selectedOptionIds,omitzero"`
	Items              []ItemVerdict `json:"items,omitzero"`
	Complete           *bool         `json:"complete,omitempty"`
	CreatedTasks       []CreatedTask `json:"createdTasks,omitempty"`
	SkippedClientKeys  []string      `json:"skippedClientKeys,omitempty"`
	RejectionReason    string        `json:"rejectionReason,omitempty"`
}

// A UserAnswer answers one question.
type UserAnswer struct {
	QuestionID string   `json:"questionId"`
	OptionIDs  []string `json:"optionIds"`
	OtherText  string   `json:"otherText,omitempty"`
}

// An ItemVerdict is a person's word on one item.
type ItemVerdict struct {
	ID               string    `json:"id"`
	Verdict          string    `json:"verdict"`
	Reason           string    `json:"reason,omitempty"`
	ResolvedByUserID string    `json:"resolvedByUserId,omitempty"` // berth sets these two
	ResolvedAt       time.Time `json:"resolvedAt,omitzero"`
}

// A CreatedTask is the issue that a suggestion became.
type CreatedTask struct {
	ClientKey     string `json:"clientKey"`
	IssueID       string `json:"issueId"`
	Identifier    string `json:"identifier"`
	Title         string `json:"title"`
	ParentIssueID string `json:"parentIssueId"`
}

// AskParams is one question.
type AskParams struct {
	Op
	In
	IssueID        string   `json:"issueId"`
	Question       string   `json:"question"`
	Options        []string `json:"options,omitempty"`  // answers to offer
	Multiple       bool     `json:"multiple,omitempty"` // several may be chosen
	IdempotencyKey string   `json:"idempotencyKey,omitempty"`
}

// InteractionParams is an interaction to add.
type InteractionParams struct {
	Op
	In
	IssueID string             `json:"issueId"`
	Kind    string             `json:"kind"`
	Payload InteractionPayload `json:"payload"`
	Title   string             `json:"title,omitempty"`
	Summary string             `json:"summary,omitempty"`
	// ContinuationPolicy is by default none for request_confirmation, and otherwise wake_assignee.
	ContinuationPolicy string `json:"continuationPolicy,omitempty"`
	// IdempotencyKey makes the same request on the same issue return the first interaction. A different one is refused.
	IdempotencyKey  string `json:"idempotencyKey,omitempty"`
	AddresseeUserID string `json:"addresseeUserId,omitempty"` // the only person, besides the owner, who can answer
	SourceCommentID string `json:"sourceCommentId,omitempty"`
	SourceRunID     string `json:"sourceRunId,omitempty"` // by default the caller's
}

// InteractionListParams selects interactions.
type InteractionListParams struct {
	PageParams
	IssueID string `json:"issueId,omitempty"`
	Status  string `json:"status,omitempty"`
}

// RespondParams is a person's answer.
type RespondParams struct {
	Op
	In
	ID      string `json:"id"`
	IssueID string `json:"issueId,omitempty"` // which the interaction must then belong to
	Action  string `json:"action"`            // accept, which also gives answers and verdicts, or reject
	Reason  string `json:"reason,omitempty"`

	Answers            []UserAnswer `json:"answers,omitempty"`
	SelectedOptionIDs  []string     `json:"selectedOptionIds,omitzero"`  // by default the payload's
	SelectedClientKeys []string     `json:"selectedClientKeys,omitzero"` // by default all
	// Verdicts may come a few at a time. With none, all that are left are approved.
	Verdicts []ItemVerdict `json:"verdicts,omitempty"`
}

// Responded is an interaction after an answer.
type Responded struct {
	Interaction Interaction `json:"interaction"`
	Applied     bool        `json:"applied"` // false if it was no longer pending, and so was left as it was
}
