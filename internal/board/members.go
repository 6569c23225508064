package board

// The people and outside agents of a company. The home's owner is in every company, and has no stored row.

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const (
	memberActive   = "active"
	memberArchived = "archived"
	unarchived     = "doc->>'status' != 'archived'"
)

var members = table[api.Member]{noun: "member", alias: "name", live: unarchived}

func memberKind() kind[api.Member] {
	return kind[api.Member]{
		table: members, required: []string{"name"}, unique: true, tells: []string{"name", "membershipRole", "status"},
		blank: api.Member{PrincipalType: api.ActorUser, Status: memberActive, MembershipRole: api.RoleViewer},
		rules: map[string]rule{
			"name":   checked(checkMemberName),
			"status": oneOf("pending", memberActive, "suspended"),
			"membershipRole": func(s *scope, value json.RawMessage) (any, error) {
				if string(value) == "null" { // Paperclip's way to take a role away
					return api.RoleViewer, nil
				}
				return oneOf(ranks()...)(s, value)
			},
		},
		settle: settleMember,
		saved:  memberSaved,
	}
}

func bindMembers(b binder) {
	k := memberKind()
	query(b, api.MemberMe, func(s *scope, _ api.In) (api.Standing, error) { return s.standing(b.table) })
	query(b, api.MemberList, listMembers)
	query(b, api.MemberShow, func(s *scope, p api.RowRef) (api.Member, error) {
		m, err := s.member(p.ID)
		return s.withGrants(m, about("memberId", err))
	})
	command(b, api.MemberAdd, func(s *scope, p api.MemberParams) (api.Member, error) { return s.withGrants(k.add(s, p)) })
	command(b, api.MemberEdit, func(s *scope, p api.EditParams) (api.Member, error) {
		if err := s.checkChangeable(p.ID); err != nil {
			return api.Member{}, err
		}
		return s.withGrants(k.edit(s, p))
	})
	command(b, api.MemberRemove, func(s *scope, p api.RowChange) (api.Member, error) {
		if err := s.checkChangeable(p.ID); err != nil {
			return api.Member{}, err
		}
		return s.withGrants(k.update(s, p.ID, func(m *api.Member) error { m.Status = memberArchived; return nil }))
	})
}

func checkMemberName(name string) error {
	if name == api.Owner {
		return invalid(`"owner" is the home's owner; choose another`)
	}
	return checkLine(name)
}

func (s *scope) homeOwner() api.Member {
	id := uuid.NewSHA1(uuid.Nil, []byte(s.company.ID+"/"+api.Owner)).String()
	return api.Member{
		Row:  api.Row{ID: id, CompanyID: s.company.ID, CreatedAt: s.company.CreatedAt, UpdatedAt: s.company.CreatedAt},
		Name: api.Owner, PrincipalType: api.ActorUser, PrincipalID: api.Owner, Status: memberActive, MembershipRole: api.RoleOwner,
	}
}

// member returns the one that has an id, a principal's id or a name, without its grants.
func (s *scope) member(ref string) (api.Member, error) {
	if owner := s.homeOwner(); ref == api.Owner || ref == owner.ID {
		return owner, nil
	}
	return members.get(s, ref)
}

// person returns the user id of an active member who may act, which a viewer may not.
func (s *scope) person(ref string) (string, error) {
	switch m, err := s.member(ref); {
	case err != nil && wire.CodeOf(err) != api.CodeNotFound:
		return "", err
	case m.PrincipalType != api.ActorUser || m.Status != memberActive:
		return "", wire.Errorf(api.CodeNotFound, "%.80q is no active member of the company", ref)
	case m.MembershipRole == api.RoleViewer:
		return "", wire.Errorf(api.CodeForbidden, "%.80q is a viewer, who can only read; berth member edit changes a role", m.Name)
	default:
		return m.PrincipalID, nil
	}
}

func (s *scope) withGrants(m api.Member, err error) (api.Member, error) {
	if err == nil {
		m.Grants, err = grants.all(s, is("principalId", m.PrincipalID))
	}
	return m, err
}

func listMembers(s *scope, p api.MemberListParams) ([]api.Member, error) {
	all, err := members.all(s, where{}.and("(? OR "+unarchived+")", p.IncludeArchived))
	all = slices.Insert(all, 0, s.homeOwner())
	for i := range all {
		all[i], err = s.withGrants(all[i], err)
	}
	return all, err
}

func (s *scope) checkChangeable(ref string) error {
	switch m, err := s.member(ref); {
	case err != nil:
		return about("memberId", err)
	case m.PrincipalID == api.Owner:
		return s.refuse("member.edit", "member", m.ID, "memberId: the home's owner is an active owner of every company, which cannot be changed")
	case m.ID == s.caller.ID:
		return s.refuse("member.edit", "member", m.ID, "memberId: nobody changes their own membership; ask another admin")
	case m.Status == memberArchived:
		return wire.Errorf(api.CodeConflict, "memberId: %.80q was removed; invite them again", m.Name)
	default:
		return about("memberId", s.checkRank("member.edit", "member", m.ID, m.MembershipRole))
	}
}

func settleMember(s *scope, before, m *api.Member) error {
	m.PrincipalID = m.ID
	if agent := m.PrincipalType == api.ActorAgent; m.MembershipRole != api.RoleViewer && agent != (m.MembershipRole == api.RoleAgent) {
		return invalid("membershipRole: a person is an owner, admin, operator or viewer, and an outside agent a member or viewer")
	} else if err := s.checkRank(memberAction(before, m), "member", m.ID, m.MembershipRole); err != nil || before != nil {
		return about("membershipRole", err)
	}
	last, err := members.page(s, where{}.and(unarchived), 1, api.MaxMembers-2) // the home's owner counts
	if len(last) > 0 {
		return wire.Errorf(wire.CodeLimit, "the company has %d members, which is the limit; remove some", api.MaxMembers)
	}
	return err
}

func memberAction(before, m *api.Member) string {
	if before == nil {
		return "member.add"
	} else if m.Status == memberArchived {
		return "member.remove"
	}
	return "member.edit"
}

func memberSaved(s *scope, before, m *api.Member) error {
	err := s.allow(memberAction(before, m), "member", m.ID, map[string]any{
		"explanation": m.Name + " is " + m.Status + ", with the role " + m.MembershipRole, "status": m.Status, "membershipRole": m.MembershipRole,
	})
	if before == nil || before.Status == m.Status && before.MembershipRole == m.MembershipRole {
		return err
	}
	s.cutOff(m.ID)
	if m.Status == memberArchived {
		err = cmp.Or(err, grants.drop(s, is("principalId", m.ID)))
	}
	// A link to sign in as the member was made by one who could give its role as it was then.
	err = cmp.Or(err, s.revokeInvites(is("memberId", m.ID)))
	if m.Status != memberActive || rank(m.MembershipRole) < rank(before.MembershipRole) {
		err = cmp.Or(err, s.revokeInvites(is("invitedByUserId", m.ID)))
	}
	return err
}
