package board

// Who is calling, and for which company.

import (
	"cmp"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A scope is one actor's view of one company.
type scope struct {
	*Board
	company api.Company
	actor   api.Actor
	caller  dispatch.Caller
	// confined is the caller's agent, if the caller is in a sandbox.
	confined *api.Agent
	// room is how large an answer the caller of a query takes, unless it is confined.
	room int

	q   store.Querier
	tx  *store.Tx // nil outside write
	now time.Time
}

// system returns the scope in which berth itself acts.
func (b *Board) system(c api.Company) *scope {
	return &scope{Board: b, company: c, actor: api.Actor{Type: api.ActorSystem, ID: "berth"}, caller: dispatch.Owner, q: b.db, now: store.Now()}
}

// enter returns the scope of a caller that names a company, or "" for its own.
func (b *Board) enter(caller dispatch.Caller, named string) (*scope, error) {
	actor, own, err := b.identify(caller)
	if err != nil {
		return nil, err
	}
	c, err := b.companies.Find(cmp.Or(own, named))
	if err != nil {
		return nil, err
	}
	if named != "" && named != c.ID && named != c.Name {
		return nil, wire.Errorf(api.CodeForbidden, "company: the caller belongs to %q, and cannot reach %.80q", c.Name, named)
	}
	s := b.system(c)
	s.actor, s.caller = actor, caller
	if caller.Sandbox != "" {
		agent, err := agents.get(s, actor.AgentID)
		s.confined = &agent
		return s, err
	}
	if caller.Member != nil { // its credential was checked
		return s, nil
	}
	return s, s.checkActor()
}

// identify returns who a caller is on the board, and the only company that it reaches, if any.
func (b *Board) identify(caller dispatch.Caller) (_ api.Actor, company string, _ error) {
	owner := api.Actor{Type: api.ActorUser, ID: api.Owner, UserID: api.Owner}
	if caller.Actor != nil {
		return *caller.Actor, caller.Company, nil
	} else if caller.ID == api.Owner {
		return owner, "", nil
	}
	switch run, found, err := b.RunOf(caller.ID); {
	case err != nil:
		return owner, "", err
	case found:
		return api.Actor{Type: api.ActorAgent, ID: run.AgentID, AgentID: run.AgentID, RunID: run.ID}, run.CompanyID, nil
	case caller.Sandbox != "":
		return owner, "", wire.Errorf(api.CodeForbidden, "of sandboxed sessions, only those that the board started can use it")
	}
	session, err := b.sessions.Peek(caller.ID)
	if session.Agent != "" {
		return api.Actor{Type: api.ActorAgent, ID: session.ID}, "", nil
	}
	return owner, "", err // at a shell
}

// checkActor refuses an actor that claims an agent, a run or a person that is not the company's.
func (s *scope) checkActor() error {
	if id := s.actor.AgentID; id != "" {
		if _, err := agents.get(s, id); err != nil {
			return about("actorAgentId", err)
		}
	}
	if id := s.actor.RunID; id != "" {
		if _, err := runs.get(s, id); err != nil {
			return about("actorRunId", err)
		}
	}
	if id := s.actor.UserID; id != "" {
		_, err := s.person(id)
		return about("actorUserId", err)
	}
	return nil
}

// write runs change as one transaction.
func (s *scope) write(change func() error) error {
	err := s.db.Write(func(tx *store.Tx) error {
		s.q, s.tx, s.now = tx, tx, store.Now()
		defer func() { s.q, s.tx = s.db, nil }()
		return change()
	})
	s.keepDenial(err)
	return err
}

// emit logs an event in Paperclip's shape.
func (s *scope) emit(event, entityType, entityID string, payload map[string]any) error {
	for key, id := range map[string]string{"agentId": s.actor.AgentID, "runId": s.actor.RunID} {
		if _, has := payload[key]; !has {
			payload[key] = nullable(id)
		}
	}
	return s.events.Append(s.tx, event, s.now, "", api.CompanyEvent{
		CompanyID: s.company.ID, EntityType: entityType, EntityID: entityID, ActorType: s.actor.Type, ActorID: s.actor.ID, Payload: payload,
	})
}

// nullable is nil for "".
func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// orEmpty is "" for nil.
func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// asSystem returns the scope, in the same transaction, for what berth does because of the actor's change.
func (s *scope) asSystem() *scope {
	system := s.system(s.company)
	system.q, system.tx, system.now = s.q, s.tx, s.now
	return system
}
