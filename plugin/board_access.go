package plugin

// Members, invites, grants, policies and the audit.

import "time"

// The methods for access. One whose result is a pointer gives nil for what the company does not have.
var (
	MembersList       = hostMethod[MemberListParams, List[Member]]("access.members.list", "access.members.read")
	MembersGet        = hostMethod[MemberRef, *Member]("access.members.get", "access.members.read")
	MembersUpdate     = hostMethod[MemberUpdateParams, Member]("access.members.update", "access.members.write")
	InvitesList       = hostMethod[InviteListParams, InvitePage]("access.invites.list", "access.invites.read")
	InvitesCreate     = hostMethod[InviteParams, NewInvite]("access.invites.create", "access.invites.write")
	InvitesRevoke     = hostMethod[InviteRef, Invite]("access.invites.revoke", "access.invites.write")
	GrantsList        = hostMethod[GrantListParams, List[Grant]]("authorization.grants.list", "authorization.grants.read")
	GrantsSet         = hostMethod[GrantSetParams, List[Grant]]("authorization.grants.set", "authorization.grants.write")
	PoliciesSummary   = hostMethod[InCompany, AccessSummary]("authorization.policies.summary", "authorization.policies.read")
	PoliciesGet       = hostMethod[PolicyRef, *Policy]("authorization.policies.get", "authorization.policies.read")
	PoliciesUpdate    = hostMethod[PolicyParams, Policy]("authorization.policies.update", "authorization.policies.write")
	PreviewAssignment = hostMethod[AssignmentParams, Decision]("authorization.policies.previewAssignment", "authorization.policies.read")
	ExplainAssignment = hostMethod[AssignmentParams, Decision]("authorization.policies.explainAssignment", "authorization.policies.read")
	AuditSearch       = hostMethod[AuditParams, List[AuditEntry]]("authorization.audit.search", "authorization.audit.read")
)

// Member is a person or an outside agent in one company.
type Member struct {
	Row
	PrincipalType  string      `json:"principalType"` // user or agent
	PrincipalID    string      `json:"principalId"`
	Status         string      `json:"status"` // pending, active, suspended or archived
	MembershipRole string      `json:"membershipRole"`
	Grants         List[Grant] `json:"grants"`
}

// MemberListParams selects members.
type MemberListParams struct {
	InCompany
	IncludeArchived bool `json:"includeArchived,omitempty"`
}

// MemberRef names a member.
type MemberRef struct {
	InCompany
	MemberID string `json:"memberId"`
}

// MemberUpdateParams changes a member.
type MemberUpdateParams struct {
	MemberRef
	Patch MemberPatch `json:"patch"`
}

// MemberPatch has what changes.
type MemberPatch struct {
	MembershipRole string `json:"membershipRole,omitempty"`
	Status         string `json:"status,omitempty"` // pending, active or suspended
}

// Invite lets one person or outside agent join.
type Invite struct {
	Row
	InviteType       string     `json:"inviteType"`
	AllowedJoinTypes string     `json:"allowedJoinTypes"` // human, agent or both
	DefaultsPayload  *Object    `json:"defaultsPayload"`
	State            string     `json:"state"` // active, revoked, accepted or expired
	InvitedByUserID  *string    `json:"invitedByUserId"`
	ExpiresAt        time.Time  `json:"expiresAt"`
	RevokedAt        *time.Time `json:"revokedAt"`
	AcceptedAt       *time.Time `json:"acceptedAt"`
}

// NewInvite has its secret, which cannot be shown again.
type NewInvite struct {
	Invite
	Token string `json:"token"`
}

// InvitePage is a part of the list of invites.
type InvitePage struct {
	Invites    List[Invite] `json:"invites"`
	NextOffset *int         `json:"nextOffset"`
}

// InviteListParams selects invites.
type InviteListParams struct {
	InCompany
	Page
	State string `json:"state,omitempty"`
}

// InviteParams is an invite to make.
type InviteParams struct {
	InCompany
	AllowedJoinTypes string `json:"allowedJoinTypes,omitempty"`
	HumanRole        string `json:"humanRole,omitempty"`
	DefaultsPayload  Object `json:"defaultsPayload,omitempty"`
	AgentMessage     string `json:"agentMessage,omitempty"`
}

// InviteRef names an invite.
type InviteRef struct {
	InCompany
	InviteID string `json:"inviteId"`
}

// Grant gives a principal one permission.
type Grant struct {
	Row
	PrincipalType   string  `json:"principalType"`
	PrincipalID     string  `json:"principalId"`
	PermissionKey   string  `json:"permissionKey"`
	Scope           *Object `json:"scope"` // nil for the whole company
	GrantedByUserID *string `json:"grantedByUserId"`
}

// GrantListParams selects grants.
type GrantListParams struct {
	InCompany
	PrincipalType string `json:"principalType,omitempty"`
	PrincipalID   string `json:"principalId,omitempty"`
}

// GrantSetParams is all that a principal is to have.
type GrantSetParams struct {
	InCompany
	PrincipalType   string         `json:"principalType"`
	PrincipalID     string         `json:"principalId"`
	Grants          List[NewGrant] `json:"grants"`
	GrantedByUserID string         `json:"grantedByUserId,omitempty"`
}

// NewGrant is one grant to make.
type NewGrant struct {
	PermissionKey string `json:"permissionKey"`
	Scope         Object `json:"scope,omitempty"`
}

// AccessSummary counts a company's members and grants.
type AccessSummary struct {
	CompanyID         string `json:"companyId"`
	MemberCount       int    `json:"memberCount"`
	ActiveMemberCount int    `json:"activeMemberCount"`
	GrantCount        int    `json:"grantCount"`
}

// Policy limits who may assign work in, or to, one resource.
type Policy struct {
	CompanyID    string     `json:"companyId"`
	ResourceType string     `json:"resourceType"`
	ResourceID   string     `json:"resourceId"`
	Policy       *Object    `json:"policy"`
	UpdatedAt    *time.Time `json:"updatedAt"`
}

// PolicyRef names a resource.
type PolicyRef struct {
	InCompany
	ResourceType string `json:"resourceType"` // company, agent, project or issue
	ResourceID   string `json:"resourceId"`
}

// PolicyParams is a resource's new policy.
type PolicyParams struct {
	PolicyRef
	Policy *Object `json:"policy"` // nil removes it
}

// AssignmentParams is who would assign what.
type AssignmentParams struct {
	InCompany
	Actor  Assigner   `json:"actor"`
	Target Assignment `json:"target"`
}

// Assigner is a person or an agent.
type Assigner struct {
	Type            string `json:"type"` // board or agent
	UserID          string `json:"userId,omitempty"`
	AgentID         string `json:"agentId,omitempty"`
	IsInstanceAdmin bool   `json:"isInstanceAdmin,omitempty"` // with no UserID, it means the owner
}

// Assignment is an issue, or the place of a new one, and its assignee.
type Assignment struct {
	IssueID         string `json:"issueId,omitempty"`
	ProjectID       string `json:"projectId,omitempty"`
	ParentIssueID   string `json:"parentIssueId,omitempty"`
	AssigneeAgentID string `json:"assigneeAgentId,omitempty"`
	AssigneeUserID  string `json:"assigneeUserId,omitempty"`
}

// Decision allows or denies an action.
type Decision struct {
	Allowed     bool   `json:"allowed"`
	Action      string `json:"action"`
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
	Grant       *Grant `json:"grant,omitempty"` // the one that allows it
}

// AuditParams selects entries of the audit.
type AuditParams struct {
	InCompany
	Page
	Action     string `json:"action,omitempty"`
	ActorType  string `json:"actorType,omitempty"`
	ActorID    string `json:"actorId,omitempty"`
	EntityType string `json:"entityType,omitempty"`
	EntityID   string `json:"entityId,omitempty"`
	Decision   string `json:"decision,omitempty"` // allow or deny
}

// AuditEntry records a decision.
type AuditEntry struct {
	ID         string    `json:"id"`
	CompanyID  string    `json:"companyId"`
	ActorType  string    `json:"actorType"`
	ActorID    string    `json:"actorId"`
	Action     string    `json:"action"`
	EntityType string    `json:"entityType"`
	EntityID   string    `json:"entityId"`
	Details    Object    `json:"details"`
	CreatedAt  time.Time `json:"createdAt"`
}
