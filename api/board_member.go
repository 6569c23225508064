package api

import "time"

// PermAccess is the permission to change a company's members, invites, grants and policies, and to read its audit.
const PermAccess Permission = "access"

// Methods for a company's members, and the invites that let them in.
var (
	MemberMe = declare[In, Standing]("member.me", PermObserve,
		"Says who the caller is in a company, and which methods it may call.")
	MemberAdd = declare[MemberParams, Member]("member.add", PermAccess,
		"Adds a person, who can sign in with an invite that names them.")
	MemberList = declare[MemberListParams, []Member]("member.list", PermObserve,
		"Lists all of a company's members: the home's owner, and then the others, oldest first.")
	MemberShow = declare[RowRef, Member]("member.show", PermObserve, "Returns a member, by its id, name or principalId.")
	MemberEdit = declare[EditParams, Member]("member.edit", PermAccess,
		"Changes a member's name, membershipRole or status. A new role or status closes its connections.")
	MemberRemove = declare[RowChange, Member]("member.remove", PermAccess,
		"Archives a member for good, and frees its name. What it has written stays.")

	InviteAdd = declare[InviteParams, NewInvite]("invite.add", PermAccess,
		"Makes a link that lets one person or outside agent join. It has no operation id, because its result must not be stored.")
	InviteList   = declare[InviteListParams, []Invite]("invite.list", PermAccess, "Lists a company's invites, newest first.")
	InviteRemove = declare[RowChange, Invite]("invite.remove", PermAccess, "Revokes an invite that has not been accepted.")
)

// The roles of members, from the least to the most.
const (
	RoleViewer   = "viewer"
	RoleAgent    = "member" // an outside agent's
	RoleOperator = "operator"
	RoleAdmin    = "admin"
	RoleOwner    = "owner"
)

// Limits on members and invites.
const (
	MaxMembers        = 1000 // in one company, less the archived ones
	MaxInvites        = 1000 // active ones in one company
	InviteLifetime    = 72 * time.Hour
	MaxInviteLifetime = 30 * 24 * time.Hour
)

// A Member is a person or an outside agent in one company.
type Member struct {
	Row
	Name           string  `json:"name"`
	PrincipalType  string  `json:"principalType"`  // user or agent
	PrincipalID    string  `json:"principalId"`    // its id as an actor or an assignee: "owner" for the home's owner, and else its own id
	Status         string  `json:"status"`         // pending, active, suspended or archived
	MembershipRole string  `json:"membershipRole"` // owner, admin, operator or viewer; an agent's is member or viewer
	Grants         []Grant `json:"grants"`
}

// A Standing is what a caller is in a company.
type Standing struct {
	Actor       Actor        `json:"actor"`
	Member      *Member      `json:"member"` // null for a plugin, and for an agent in a session
	Permissions []Permission `json:"permissions"`
	Methods     []string     `json:"methods"`
}

// MemberParams is a person to add.
type MemberParams struct {
	Op
	In
	Name           string `json:"name"`
	MembershipRole string `json:"membershipRole,omitempty"` // viewer by default
	Status         string `json:"status,omitempty"`         // active by default
}

// MemberListParams selects members.
type MemberListParams struct {
	In
	IncludeArchived bool `json:"includeArchived,omitempty"`
}

// An Invite lets one person or outside agent join a company. Its id is a hash of its token.
type Invite struct {
	Row
	InviteType       string         `json:"inviteType"`       // company_join
	AllowedJoinTypes string         `json:"allowedJoinTypes"` // human, agent or both
	HumanRole        string         `json:"humanRole"`
	Name             *string        `json:"name"`     // the new member's; if null, whoever joins chooses
	MemberID         *string        `json:"memberId"` // the member that it signs in again, or that it made
	AgentMessage     *string        `json:"agentMessage"`
	DefaultsPayload  map[string]any `json:"defaultsPayload"`
	State            string         `json:"state"` // active, revoked, accepted or expired
	InvitedByUserID  *string        `json:"invitedByUserId"`
	ExpiresAt        time.Time      `json:"expiresAt"`
	RevokedAt        *time.Time     `json:"revokedAt"`
	AcceptedAt       *time.Time     `json:"acceptedAt"`
}

// A NewInvite has its secret, which cannot be shown again.
type NewInvite struct {
	Invite
	Token string `json:"token"`
	URL   string `json:"url"` // only a path, while the daemon serves no HTTP
}

// InviteParams is an invite to make.
type InviteParams struct {
	In
	AllowedJoinTypes string         `json:"allowedJoinTypes,omitempty"` // human by default
	HumanRole        string         `json:"humanRole,omitempty"`        // viewer by default
	Name             string         `json:"name,omitempty"`
	MemberID         string         `json:"memberId,omitempty"`     // sign this member in, in place of adding one
	AgentMessage     string         `json:"agentMessage,omitempty"` // given to an agent that joins
	DefaultsPayload  map[string]any `json:"defaultsPayload,omitempty"`
	ExpiresInSeconds *int           `json:"expiresInSeconds,omitempty"` // 72 hours by default, and 30 days at most
}

// InviteListParams selects invites.
type InviteListParams struct {
	PageParams
	State string `json:"state,omitempty"`
}
