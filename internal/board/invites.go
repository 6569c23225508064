package board

// Links that let one person or outside agent in. All that is kept of a token is its hash, which is the invite's id.

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var invites = table[api.Invite]{noun: "invite", order: newestFirst}

const (
	inviteActive = "active"
	// inviteState is the SQL for an invite's state at a time in milliseconds. The stored one is never expired.
	inviteState = "iif(doc->>'state' = 'active' AND round(unixepoch(doc->>'expiresAt', 'subsec') * 1000) <= ?, 'expired', doc->>'state')"
)

func inviteKind() kind[api.Invite] {
	return kind[api.Invite]{
		table: invites, tells: []string{"state", "allowedJoinTypes", "humanRole"},
		blank: api.Invite{InviteType: "company_join", AllowedJoinTypes: "human", HumanRole: api.RoleViewer, State: inviteActive},
		rules: map[string]rule{
			"allowedJoinTypes": oneOf("human", "agent", "both"),
			"humanRole":        oneOf(api.RoleOwner, api.RoleAdmin, api.RoleOperator, api.RoleViewer),
			"name":             checked(checkMemberName),
			"agentMessage":     text(),
			"defaultsPayload":  object(),
		},
	}
}

func bindInvites(b binder) {
	dispatch.Share(b.table, api.InviteAdd, api.PermAccess, nil)
	dispatch.Bind(b.table, api.InviteAdd, func(ctx context.Context, p api.InviteParams) (made api.NewInvite, _ error) {
		s, err := b.enter(dispatch.From(ctx).Caller, p.Company)
		if err != nil {
			return made, err
		}
		made.Token = rand.Text() + rand.Text()
		made.URL = b.Origin() + "/join?code=" + made.Token // outside the write, since it waits for one who may be writing
		err = s.write(func() (err error) {
			made.Invite, err = addInvite(s, inviteID(made.Token), p)
			return err
		})
		return made, err
	})
	query(b, api.InviteList, listInvites)
	command(b, api.InviteRemove, func(s *scope, p api.RowChange) (api.Invite, error) {
		i, err := invites.show(s, api.RowRef{ID: p.ID})
		if err != nil {
			return i, err
		} else if i.AcceptedAt != nil {
			return i, wire.Errorf(api.CodeConflict, "inviteId: it has been accepted; suspend or remove its member instead")
		} else if err := about("inviteId", s.checkRank("invite.remove", "invite", i.ID, roleGivenBy(i))); err != nil {
			return i, err
		} else if err := s.revokeInvites(where{}.and("id = ?", i.ID)); err != nil {
			return i, err
		}
		return invites.get(s, i.ID)
	})
}

func inviteID(token string) string {
	return uuid.NewHash(sha256.New(), uuid.Nil, []byte(token), 4).String()
}

// roleGivenBy returns the most that an invite can give.
func roleGivenBy(i api.Invite) string {
	if i.AllowedJoinTypes == "agent" || i.AllowedJoinTypes == "both" && rank(i.HumanRole) < rank(api.RoleAgent) {
		return api.RoleAgent
	}
	return i.HumanRole
}

func addInvite(s *scope, id string, p api.InviteParams) (none api.Invite, _ error) {
	k, fields, lifetime := inviteKind(), docOf(p), api.InviteLifetime
	delete(fields, "memberId")
	if seconds := fields["expiresInSeconds"]; seconds != nil {
		if _, err := number(1, int(api.MaxInviteLifetime.Seconds()))(s, seconds); err != nil {
			return none, about("expiresInSeconds", err)
		}
		delete(fields, "expiresInSeconds")
		lifetime = time.Duration(*p.ExpiresInSeconds) * time.Second
	}
	i, err := k.draft(s, fields)
	if err != nil {
		return none, err
	}
	i.ID, i.ExpiresAt, i.InvitedByUserID = id, s.now.Add(lifetime), nullable(s.actor.UserID)
	if p.MemberID != "" {
		if err := s.inviteAgain(i, p); err != nil {
			return none, err
		}
	} else if _, err := members.get(s, p.Name); err == nil {
		return none, wire.Errorf(api.CodeNameTaken, "name: another member has %.80q already; to sign them in again, give it as the member", p.Name)
	}
	if err := s.checkRank("invite.add", "invite", id, roleGivenBy(*i)); err != nil {
		return none, about("humanRole", err)
	}
	if last, err := invites.page(s, s.inState(inviteActive), 1, api.MaxInvites-1); err != nil || len(last) > 0 {
		return none, cmp.Or[error](err, wire.Errorf(wire.CodeLimit, "the company has %d active invites, which is the limit; revoke some", api.MaxInvites))
	}
	made, err := k.save(s, nil, i)
	return made, cmp.Or(err, s.allow("invite.add", "invite", id, map[string]any{"explanation": "it gives the role " + roleGivenBy(*i), "memberId": i.MemberID}))
}

// inviteAgain makes an invite sign in a member that exists. Its holder can pass for that member, so only an admin makes one.
func (s *scope) inviteAgain(i *api.Invite, p api.InviteParams) error {
	m, err := s.member(p.MemberID)
	switch {
	case err != nil:
		return about("memberId", err)
	case p.Name+p.HumanRole+p.AllowedJoinTypes != "":
		return invalid("memberId: a member keeps its name, role and type, so give none of those with it")
	case m.PrincipalID == api.Owner:
		return invalid("memberId: the home's owner signs in with berth web")
	case s.actor.Type != api.ActorUser || !s.caller.May(api.PermAccess):
		return s.refuse("invite.add", "member", m.ID, "memberId: only an admin can make a link that signs in as another member")
	case m.Status != memberActive:
		return wire.Errorf(api.CodeConflict, "memberId: %.80q is %s", m.Name, m.Status)
	case m.PrincipalType == api.ActorAgent:
		i.AllowedJoinTypes = "agent"
	default:
		i.HumanRole = m.MembershipRole
	}
	i.MemberID, i.Name = &m.ID, &m.Name
	return nil
}

func (s *scope) inState(state string) where {
	return where{}.and(inviteState+" = ?", s.now.UnixMilli(), state)
}

func listInvites(s *scope, p api.InviteListParams) ([]api.Invite, error) {
	var w where
	if p.State != "" {
		if _, err := oneOf(inviteActive, "revoked", "accepted", "expired")(s, encode(p.State)); err != nil {
			return nil, about("state", err)
		}
		w = s.inState(p.State)
	}
	all, err := inviteKind().list(s, p, w)
	for n, i := range all {
		if i.State == inviteActive && !s.now.Before(i.ExpiresAt) {
			all[n].State = "expired"
		}
	}
	return all, err
}

func (s *scope) revokeInvites(w where) error {
	open, err := invites.all(s, w.is("state", inviteActive))
	for _, i := range open {
		_, failure := inviteKind().update(s, i.ID, func(i *api.Invite) error { i.State, i.RevokedAt = "revoked", new(s.now); return nil })
		err = cmp.Or(err, failure, s.allow("invite.remove", "invite", i.ID, map[string]any{"explanation": "it was revoked"}))
	}
	return err
}

// Invitation returns the active invite that has a token, and its company. For any other token the error is not_found.
func (b *Board) Invitation(token string) (api.Invite, api.Company, error) {
	i, err := openInvite(b.db, token)
	if err != nil {
		return i, api.Company{}, err
	}
	c, err := b.companies.Find(i.CompanyID)
	return i, c, err
}

func openInvite(q store.Querier, token string) (api.Invite, error) {
	i, found, err := store.One(q, store.JSON[api.Invite], "SELECT doc FROM board_invites WHERE id = ? AND "+inviteState+" = 'active'", inviteID(token), store.Now().UnixMilli())
	if err == nil && !found {
		err = wire.Errorf(api.CodeNotFound, "code: the invite is wrong, used, expired or revoked; ask for a new one")
	}
	return i, err
}

// Accept spends an invite as part of tx, for a human or an agent, and returns the member that it lets in.
func (b *Board) Accept(tx *store.Tx, c api.Company, token, joinType, name string) (m api.Member, _ error) {
	s := b.system(c)
	s.q, s.tx = tx, tx
	i, err := openInvite(tx, token)
	switch {
	case err != nil:
	case i.AllowedJoinTypes != "both" && i.AllowedJoinTypes != joinType:
		err = wire.Errorf(api.CodeForbidden, "type: this invite lets in only the type %s; a person opens it in a browser, and an agent POSTs to it", i.AllowedJoinTypes)
	case i.MemberID != nil:
		m, err = members.get(s, *i.MemberID)
	default:
		m, err = s.join(i, joinType, name)
	}
	if err != nil {
		return m, err
	}
	s.actor = actorOfMember(m)
	_, err = inviteKind().update(s, i.ID, func(i *api.Invite) error {
		i.State, i.AcceptedAt, i.MemberID = "accepted", new(s.now), &m.ID
		return nil
	})
	return s.withGrants(m, cmp.Or(err, s.allow("invite.accept", "invite", i.ID, map[string]any{"explanation": m.Name + " signed in with it"})))
}

func (s *scope) join(i api.Invite, joinType, name string) (api.Member, error) {
	k := memberKind()
	m, err := k.draft(s, doc{"name": encode(cmp.Or(orEmpty(i.Name), name, joinType+"-"+i.ID[:8]))})
	if err != nil {
		return api.Member{}, err
	}
	if m.MembershipRole = i.HumanRole; joinType == "agent" {
		m.PrincipalType, m.MembershipRole = api.ActorAgent, api.RoleAgent
	}
	return k.save(s, nil, m)
}
