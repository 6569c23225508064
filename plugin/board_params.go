package plugin

// What the other methods of the board take.

// InCompany is embedded in the parameters of the board's methods.
type InCompany struct {
	CompanyID string `json:"companyId,omitempty"` // by default the invocation's, or the plugin's only one
}

// Page selects a part of a list.
type Page struct {
	Limit  int `json:"limit,omitempty"` // by default all
	Offset int `json:"offset,omitempty"`
}

// Acting names those on whose behalf a plugin makes a change.
type Acting struct {
	ActorAgentID string `json:"actorAgentId,omitempty"`
	ActorUserID  string `json:"actorUserId,omitempty"` // an active member
	ActorRunID   string `json:"actorRunId,omitempty"`
}

// ProjectListParams selects projects.
type ProjectListParams struct {
	InCompany
	Page
}

// ProjectRef names a project.
type ProjectRef struct {
	InCompany
	ProjectID string `json:"projectId"`
}

// WorkspaceRef names an execution workspace.
type WorkspaceRef struct {
	InCompany
	WorkspaceID string `json:"workspaceId"`
}

// ApprovalListParams selects approvals.
type ApprovalListParams struct {
	InCompany
	Status string `json:"status,omitempty"`
}

// ApprovalRef names an approval.
type ApprovalRef struct {
	InCompany
	ApprovalID string `json:"approvalId"`
}

// DecideParams is a person's decision.
type DecideParams struct {
	ApprovalRef
	Action       string `json:"action"` // approve or reject
	ActorUserID  string `json:"actorUserId"`
	DecisionNote string `json:"decisionNote,omitempty"`
}

// AgentListParams selects agents.
type AgentListParams struct {
	InCompany
	Page
	Status string `json:"status,omitempty"`
}

// AgentRef names an agent.
type AgentRef struct {
	InCompany
	AgentID string `json:"agentId"`
}

// InvokeParams is a prompt for an agent.
type InvokeParams struct {
	AgentRef
	Prompt string `json:"prompt"`
	Reason string `json:"reason,omitempty"`
}

// AgentSessionParams is a conversation to open.
type AgentSessionParams struct {
	AgentRef
	TaskKey string `json:"taskKey,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// AgentSessionRef names one of the plugin's conversations.
type AgentSessionRef struct {
	InCompany
	SessionID string `json:"sessionId"`
}

// AgentMessageParams is a conversation's next prompt.
type AgentMessageParams struct {
	AgentSessionRef
	Prompt string `json:"prompt"`
	Reason string `json:"reason,omitempty"`
}

// GoalListParams selects goals.
type GoalListParams struct {
	InCompany
	Page
	Level  string `json:"level,omitempty"`
	Status string `json:"status,omitempty"`
}

// GoalRef names a goal.
type GoalRef struct {
	InCompany
	GoalID string `json:"goalId"`
}

// GoalCreateParams is a goal to add.
type GoalCreateParams struct {
	InCompany
	Title        string `json:"title"`
	Description  string `json:"description,omitempty"`
	Level        string `json:"level,omitempty"`
	Status       string `json:"status,omitempty"`
	ParentID     string `json:"parentId,omitempty"`
	OwnerAgentID string `json:"ownerAgentId,omitempty"`
}

// GoalUpdateParams changes a goal.
type GoalUpdateParams struct {
	GoalRef
	Patch Object `json:"patch"` // fields of GoalCreateParams; null clears one
}
