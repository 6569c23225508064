package api

import "time"

// Methods for grants, policies and the audit.
var (
	GrantList = declare[GrantListParams, []Grant]("grant.list", PermObserve, "Lists a company's grants, or one principal's, oldest first.")
	GrantSet  = declare[GrantSetParams, []Grant]("grant.set", PermAccess, "Replaces all the grants of a member or an agent.")

	PolicySummary = declare[In, AccessSummary]("policy.summary", PermObserve, "Counts a company's members and grants.")
	PolicyList    = declare[PageParams, []Policy]("policy.list", PermObserve, "Lists the policies that are set in a company, oldest first.")
	PolicyShow    = declare[PolicyRef, Policy]("policy.show", PermObserve,
		"Returns the policy of a company, an agent, a project or an issue. Where none is set, its policy field is null.")
	PolicySet     = declare[PolicyParams, Policy]("policy.set", PermAccess, "Replaces a policy. null removes it.")
	PolicyPreview = declare[PreviewAssignmentParams, Decision]("policy.preview", PermObserve,
		"Says whether an assignment would be allowed, and why. It changes and records nothing.")

	AuditList = declare[AuditListParams, []AuditEntry]("audit.list", PermAccess, "Searches a company's decisions on access, newest first.")
)

// MaxAudit is how many allowed decisions a company keeps, and how many denied ones.
const MaxAudit = 10_000

// A Grant gives a member or an agent one of Paperclip's permission keys.
type Grant struct {
	Row
	PrincipalType   string         `json:"principalType"` // user or agent
	PrincipalID     string         `json:"principalId"`
	PermissionKey   string         `json:"permissionKey"`
	Scope           map[string]any `json:"scope"` // null for the whole company
	GrantedByUserID *string        `json:"grantedByUserId"`
}

// GrantListParams selects grants. PrincipalID may be a name.
type GrantListParams struct {
	PageParams
	PrincipalType string `json:"principalType,omitempty"`
	PrincipalID   string `json:"principalId,omitempty"`
}

// GrantSetParams is all that a principal is to have.
type GrantSetParams struct {
	Op
	In
	PrincipalType string        `json:"principalType,omitempty"` // by default a member is looked for, and then an agent
	PrincipalID   string        `json:"principalId"`
	Grants        []GrantParams `json:"grants"`
}

// GrantParams is one grant.
type GrantParams struct {
	PermissionKey string         `json:"permissionKey"`
	Scope         map[string]any `json:"scope,omitempty"`
}

// An AccessSummary counts the members that are not archived, the home's owner among them.
type AccessSummary struct {
	CompanyID         string `json:"companyId"`
	MemberCount       int    `json:"memberCount"`
	ActiveMemberCount int    `json:"activeMemberCount"`
	GrantCount        int    `json:"grantCount"`
}

// A Policy limits who may assign work in, or to, one resource.
type Policy struct {
	CompanyID    string         `json:"companyId"`
	ResourceType string         `json:"resourceType"`
	ResourceID   string         `json:"resourceId"`
	Policy       map[string]any `json:"policy"`
	UpdatedAt    *time.Time     `json:"updatedAt"`
}

// PolicyRef names a resource.
type PolicyRef struct {
	In
	ResourceType string `json:"resourceType"`         // company, agent, project or issue
	ResourceID   string `json:"resourceId,omitempty"` // an id, name or identifier; a company needs none
}

// PolicyParams is a resource's new policy.
type PolicyParams struct {
	Op
	PolicyRef
	Policy map[string]any `json:"policy"`
}

// PreviewAssignmentParams is who would assign what. With neither actor, that is the caller.
type PreviewAssignmentParams struct {
	In
	ActorUserID     string `json:"actorUserId,omitempty"`
	ActorAgentID    string `json:"actorAgentId,omitempty"`
	IssueID         string `json:"issueId,omitempty"` // if none, a new issue
	ProjectID       string `json:"projectId,omitempty"`
	ParentIssueID   string `json:"parentIssueId,omitempty"`
	AssigneeAgentID string `json:"assigneeAgentId,omitempty"`
	AssigneeUserID  string `json:"assigneeUserId,omitempty"`
}

// A Decision allows or denies an action.
type Decision struct {
	Allowed     bool   `json:"allowed"`
	Action      string `json:"action"`
	Reason      string `json:"reason"` // a code, such as allow_explicit_grant or deny_scope
	Explanation string `json:"explanation"`
	Grant       *Grant `json:"grant,omitempty"` // the one that allows it
}

// An AuditEntry records a decision.
type AuditEntry struct {
	ID         string         `json:"id"`
	CompanyID  string         `json:"companyId"`
	ActorType  string         `json:"actorType"`
	ActorID    string         `json:"actorId"`
	Action     string         `json:"action"` // issue.assign, invite.accept, or a method's name
	EntityType string         `json:"entityType"`
	EntityID   string         `json:"entityId"`
	Decision   string         `json:"decision"` // allow or deny
	Details    map[string]any `json:"details"`  // has the decision too, and an explanation
	CreatedAt  time.Time      `json:"createdAt"`
}

// AuditListParams selects entries. Each field that is given must be equal.
type AuditListParams struct {
	PageParams
	Action     string `json:"action,omitempty"`
	ActorType  string `json:"actorType,omitempty"`
	ActorID    string `json:"actorId,omitempty"` // or the name of a member or an agent
	EntityType string `json:"entityType,omitempty"`
	EntityID   string `json:"entityId,omitempty"`
	Decision   string `json:"decision,omitempty"`
	Search     string `json:"search,omitempty"` // text anywhere in the entry, whatever its case
}
