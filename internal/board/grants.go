package board

// Grants: Paperclip's permission keys, given to one member or agent.

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

var grants = table[api.Grant]{noun: "grant"}

// The keys that decide assignments.
const (
	keyAssign      = "tasks:assign"
	keyAssignScope = "tasks:assign_scope"
)

// permissionKeys has every key, with the methods that it opens to a member.
func permissionKeys() map[string][]string {
	keys := map[string][]string{
		"users:invite":                  {api.InviteAdd.Name, api.InviteList.Name, api.InviteRemove.Name},
		"users:manage_permissions":      {api.MemberAdd.Name, api.MemberEdit.Name, api.MemberRemove.Name, api.GrantSet.Name, api.PolicySet.Name},
		"audit:view_agent_actions":      {api.AuditList.Name},
		"agents:configure":              {api.AgentPause.Name, api.AgentResume.Name},
		"skills:create":                 {api.SkillAdd.Name},
		"tasks:manage_active_checkouts": {api.RunCancel.Name},
		"tools:use":                     {api.PluginTools.Name, api.PluginCallTool.Name},
	}
	for key := range strings.FieldsSeq(keyAssign + " " + keyAssignScope + ` agents:create agents:suggest-changes skills:suggest-changes
		environments:manage tools:admin tools:manage_connections tools:manage_profiles tools:view_audit tools:manage_runtime
		inbox:manage pipelines:write joins:approve`) {
		keys[key] = nil
	}
	return keys
}

// grantedMethods returns those that grants open. A method has no scope, so a grant with one opens none.
func grantedMethods(held []api.Grant) (methods []string) {
	for _, g := range held {
		if len(g.Scope) == 0 {
			methods = append(methods, permissionKeys()[g.PermissionKey]...)
		}
	}
	return methods
}

func bindGrants(b binder) {
	k := kind[api.Grant]{table: grants, required: []string{"permissionKey"}, rules: map[string]rule{
		"permissionKey": oneOf(slices.Sorted(maps.Keys(permissionKeys()))...),
		"scope":         object(),
	}}
	query(b, api.GrantList, func(s *scope, p api.GrantListParams) ([]api.Grant, error) {
		if p.PrincipalID != "" {
			who, err := s.principal(p.PrincipalType, p.PrincipalID)
			if err != nil {
				return nil, err
			}
			return k.list(s, p, is("principalId", who.id))
		}
		filter := kind[api.Grant]{table: grants, rules: map[string]rule{"principalType": oneOf(api.ActorUser, api.ActorAgent)}}
		return filter.list(s, p, where{})
	})
	command(b, api.GrantSet, func(s *scope, p api.GrantSetParams) ([]api.Grant, error) { return setGrants(s, k, p) })
}

// A principal is a member or one of the board's agents.
type principal struct {
	kind, id, name string
	role           string
	active         bool
}

// principal finds one of a type, or for "" of either.
func (s *scope) principal(kind, ref string) (principal, error) {
	if kind != "" && kind != api.ActorUser && kind != api.ActorAgent {
		return principal{}, invalid("principalType: it is one of user, agent, not %.80q", kind)
	}
	m, err := s.member(ref)
	a, failure := agents.get(s, ref)
	if err == nil && cmp.Or(kind, m.PrincipalType) == m.PrincipalType {
		if failure == nil && kind != api.ActorUser { // whoever joins may choose a name
			return principal{}, wire.Errorf(api.CodeAmbiguous, "principalId: a member and an agent are both named %.80q; give an id", ref)
		}
		return principal{m.PrincipalType, m.PrincipalID, m.Name, m.MembershipRole, m.Status == memberActive}, nil
	} else if err != nil && wire.CodeOf(err) != api.CodeNotFound {
		return principal{}, err
	}
	if kind == api.ActorUser || wire.CodeOf(failure) == api.CodeNotFound {
		return principal{}, wire.Errorf(api.CodeNotFound, "principalId: there is no %s %.80q in the company %q", cmp.Or(kind, "member or agent"), ref, s.company.Name)
	}
	return principal{api.ActorAgent, a.ID, a.Name, api.RoleAgent, a.Status != api.AgentTerminated}, failure
}

// setGrants leaves the grants that stay as they are, so that each still says who gave it, and when.
func setGrants(s *scope, k kind[api.Grant], p api.GrantSetParams) ([]api.Grant, error) {
	who, err := s.principal(p.PrincipalType, p.PrincipalID)
	if err = cmp.Or(err, s.checkRank("grant.set", who.kind, who.id, api.RoleViewer)); err != nil {
		return nil, err
	} else if len(p.Grants) > api.MaxBoardList {
		return nil, wire.Errorf(wire.CodeLimit, "grants: it has %d entries; the limit is %d", len(p.Grants), api.MaxBoardList)
	}
	theirs := is("principalId", who.id)
	before, err := grants.all(s, theirs)
	if err = cmp.Or(err, grants.drop(s, theirs)); err != nil {
		return nil, err
	}
	after, keys := []api.Grant{}, []string{}
	for _, wanted := range p.Grants {
		g, err := k.draft(s, docOf(wanted))
		if err != nil {
			return nil, err
		}
		g.PrincipalType, g.PrincipalID, g.GrantedByUserID = who.kind, who.id, nullable(s.actor.UserID)
		same := func(other api.Grant) bool {
			return other.PermissionKey == g.PermissionKey && reflect.DeepEqual(other.Scope, g.Scope)
		}
		if slices.ContainsFunc(after, same) {
			continue
		} else if i := slices.IndexFunc(before, same); i >= 0 {
			g = &before[i]
		} else {
			err = s.checkHolds(g)
		}
		if err = cmp.Or(err, grants.put(s, g)); err != nil {
			return nil, err
		}
		after, keys = append(after, *g), append(keys, g.PermissionKey)
	}
	if reflect.DeepEqual(before, after) {
		return after, nil
	}
	s.cutOff(who.id)
	if !slices.Contains(grantedMethods(after), api.InviteAdd.Name) && rank(who.role) < rank(api.RoleAdmin) {
		err = s.revokeInvites(is("invitedByUserId", who.id))
	}
	return after, cmp.Or(err,
		s.allow("grant.set", who.kind, who.id, map[string]any{"explanation": who.name + " has " + cmp.Or(strings.Join(keys, ", "), "no grants"), "permissionKeys": keys}),
		s.emit("grant.updated", who.kind, who.id, map[string]any{"principalType": who.kind, "principalId": who.id, "permissionKeys": keys}))
}

// checkHolds keeps a member who is no admin from giving a grant that they do not have.
func (s *scope) checkHolds(g *api.Grant) error {
	if s.caller.May(api.PermAccess) {
		return nil
	}
	own, err := grants.all(s, is("principalId", s.actor.ID).is("permissionKey", g.PermissionKey))
	if err != nil || slices.ContainsFunc(own, func(mine api.Grant) bool { return len(mine.Scope) == 0 || reflect.DeepEqual(mine.Scope, g.Scope) }) {
		return err
	}
	return s.refuse("grant.set", g.PrincipalType, g.PrincipalID, "grants: only an admin, or one who has "+g.PermissionKey+", can give it")
}
