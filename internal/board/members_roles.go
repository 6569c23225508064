package board

// What each role may do, and the caller that a member's credential stands for.

import (
	"context"
	"slices"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
)

// ranks has the roles, each of which may do all that those before it may.
func ranks() []string {
	return []string{api.RoleViewer, api.RoleAgent, api.RoleOperator, api.RoleAdmin, api.RoleOwner}
}

func rank(role string) int { return slices.Index(ranks(), role) }

// leastRole returns the first role that has a permission, or "" if none has.
func leastRole(p api.Permission) string {
	switch p {
	case api.PermObserve:
		return api.RoleViewer
	case api.PermWork:
		return api.RoleAgent
	case api.PermControl, api.PermDecide:
		return api.RoleOperator
	case api.PermManage, api.PermAccess:
		return api.RoleAdmin
	default:
		return ""
	}
}

// checkRank refuses an actor that may not give a role, nor change a member who has it. It is the test of every change to access.
func (s *scope) checkRank(action, entityType, id, role string) error {
	who, ceiling := "", api.RoleOwner
	switch {
	case s.actor.Type == api.ActorAgent:
		return s.refuse(action, entityType, id, "an agent cannot change who has access; ask a person")
	case s.actor.Type == api.ActorPlugin:
		who, ceiling = "a plugin", api.RoleOperator
	case s.caller.Member != nil:
		who, ceiling = "the role "+s.caller.Member.Role, s.caller.Member.Role
	}
	if rank(role) > rank(ceiling) {
		return s.refuse(action, entityType, id, who+" gives and changes roles up to "+ceiling+", and "+role+" is above that")
	}
	return nil
}

func (s *scope) standing(t *dispatch.Table) (api.Standing, error) {
	me := api.Standing{Actor: s.actor}
	for _, m := range api.Methods() {
		if t.Permit(s.caller, m) == nil {
			me.Methods = append(me.Methods, m.Name)
		}
		if s.caller.May(m.Permission) && !slices.Contains(me.Permissions, m.Permission) {
			me.Permissions = append(me.Permissions, m.Permission)
		}
	}
	slices.Sort(me.Methods)
	slices.Sort(me.Permissions)
	if s.actor.Type != api.ActorUser && s.caller.Member == nil {
		return me, nil
	}
	m, err := s.withGrants(s.member(s.actor.ID))
	me.Member = &m
	return me, err
}

// tenures has a context for each member that has called, which ends when what it may do changes.
type tenures struct {
	mu  sync.Mutex
	all map[string]tenure
}

type tenure struct {
	ctx context.Context
	end context.CancelFunc
}

func (t *tenures) of(member string) context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.all[member]; !known {
		ctx, end := context.WithCancel(context.Background())
		t.all[member] = tenure{ctx, end}
	}
	return t.all[member].ctx
}

// cutOff ends a member's calls and connections, once the change has committed and before it is answered.
func (s *scope) cutOff(member string) {
	t := &s.tenures
	s.tx.After(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if old, known := t.all[member]; known {
			delete(t.all, member)
			old.end()
		}
	})
}

// CallerFor returns the caller that an active member is, and a context that ends when that changes.
func (b *Board) CallerFor(id string) (_ dispatch.Caller, until context.Context, ok bool) {
	until = b.tenures.of(id) // first, so that it ends with any change that the reads miss
	m, _, err := store.One(b.db, store.JSON[api.Member], "SELECT doc FROM board_members WHERE id = ?", id)
	s := b.system(api.Company{ID: m.CompanyID})
	if m, err = s.withGrants(m, err); err != nil || m.Status != memberActive {
		return dispatch.Caller{}, nil, false
	}
	actor := actorOfMember(m)
	return dispatch.Caller{
		ID: m.ID, Company: m.CompanyID, Actor: &actor,
		May: func(p api.Permission) bool { return leastRole(p) != "" && rank(m.MembershipRole) >= rank(leastRole(p)) },
		Member: &dispatch.Member{Role: m.MembershipRole, Granted: grantedMethods(m.Grants), Refused: func(method string, err error) {
			b.refusedCall(m.CompanyID, actor, method, err)
		}},
	}, until, true
}

func actorOfMember(m api.Member) api.Actor {
	actor := api.Actor{Type: m.PrincipalType, ID: m.PrincipalID}
	if m.PrincipalType == api.ActorUser {
		actor.UserID = m.PrincipalID
	}
	return actor
}

// CompanyFor returns the id of the company that a caller names, or for "" of its own. One that it does not reach is refused.
func (b *Board) CompanyFor(caller dispatch.Caller, named string) (string, error) {
	s, err := b.enter(caller, named)
	if err != nil {
		return "", err
	}
	return s.company.ID, nil
}

// CompanyOfSession returns the id of the company that a session has run for, or else of the default one.
func (b *Board) CompanyOfSession(id string) (string, error) {
	if run, found, err := b.RunOf(id); found || err != nil {
		return run.CompanyID, err
	}
	c, err := b.companies.Find("")
	return c.ID, err
}
