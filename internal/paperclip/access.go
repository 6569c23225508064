package paperclip

// Members, invites, grants, policies and the audit.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

func accessMethods() []Method {
	member, invite := plain[plugin.Member, api.Member](""), plain[plugin.Invite, api.Invite]("")
	grant, policy := plain[plugin.Grant, api.Grant](""), plain[plugin.Policy, api.Policy]("")
	return []Method{
		whole(plugin.MembersList, api.MemberList, member),
		lookup(plugin.MembersGet, api.MemberShow, "memberId", member),
		relay(plugin.MembersUpdate, api.MemberEdit, "memberId", member),
		custom(plugin.InvitesList, func(b Board, p plugin.InviteListParams) (any, error) {
			invites, err := gather(b, api.InviteList, fields(p, ""), invite)
			if err != nil {
				return nil, err
			}
			page, next := object{"invites": invites, "nextOffset": nil}, p.Offset+len(invites)
			more, err := Do(b, api.InviteList, api.InviteListParams{State: p.State, PageParams: api.PageParams{Limit: 1, Offset: next}})
			if len(more) > 0 {
				page["nextOffset"] = next
			}
			return page, err
		}),
		relay(plugin.InvitesCreate, api.InviteAdd, "", plain[plugin.NewInvite, api.NewInvite]("")),
		relay(plugin.InvitesRevoke, api.InviteRemove, "inviteId", invite),
		listing(plugin.GrantsList, api.GrantList, grant),
		whole(plugin.GrantsSet, api.GrantSet, grant),
		relay(plugin.PoliciesSummary, api.PolicySummary, "", func(_ Board, s api.AccessSummary) (object, error) {
			return Shape[plugin.AccessSummary](s, "", object{"permissionsMode": "simple", "advancedPolicyAvailable": false}), nil
		}),
		lookup(plugin.PoliciesGet, api.PolicyShow, "", policy),
		relay(plugin.PoliciesUpdate, api.PolicySet, "", policy),
		custom(plugin.PreviewAssignment, preview),
		custom(plugin.ExplainAssignment, preview),
		listing(plugin.AuditSearch, api.AuditList, plain[plugin.AuditEntry, api.AuditEntry]("")),
	}
}

func preview(b Board, p plugin.AssignmentParams) (any, error) {
	params := recast[api.PreviewAssignmentParams](p.Target)
	switch who := p.Actor; {
	case who.Type == "agent" && who.AgentID != "":
		params.ActorAgentID = who.AgentID
	case who.Type == "board" && (who.UserID != "" || who.IsInstanceAdmin):
		params.ActorUserID = cmp.Or(who.UserID, api.Owner)
	default:
		return nil, invalid("actor: it has the type agent and an agentId, or the type board and a userId")
	}
	return shaped(b, api.PolicyPreview, params, plain[plugin.Decision, api.Decision](""))
}
