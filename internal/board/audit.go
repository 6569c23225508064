package board

// The record of decisions on access. An allowed one commits with its change. A
// denied one travels in its error, and is stored once the change has been undone.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const denied = "deny"

// An auditRow is numbered among those with its decision, so that a flood of denials pushes out no record of a change.
type auditRow struct {
	api.AuditEntry
	Number int `json:"number"`
}

var audit = table[auditRow]{noun: "ruling", order: newestFirst}

func bindAudit(b binder) {
	k := kind[auditRow]{table: audit, rules: map[string]rule{
		"action": line(), "actorType": line(), "entityType": line(), "entityId": line(), "decision": oneOf("allow", denied),
		"actorId": typed("an id", func(s *scope, actor string) (any, error) {
			who, _ := s.principal("", actor) // a plugin or a session is none
			return cmp.Or(who.id, actor), nil
		}),
	}}
	query(b, api.AuditList, func(s *scope, p api.AuditListParams) ([]api.AuditEntry, error) {
		var w where
		if p.Search != "" {
			w = w.and("EXISTS (SELECT 1 FROM json_tree(doc) WHERE type = 'text' AND instr(lower(atom), lower(?)))", p.Search)
		}
		rows, err := k.list(s, p, w)
		entries := make([]api.AuditEntry, len(rows))
		for i, row := range rows {
			entries[i] = row.AuditEntry
		}
		return entries, err
	})
}

func (s *scope) entry(decision, action, entityType, id string, details map[string]any) api.AuditEntry {
	details["decision"] = decision
	return api.AuditEntry{
		ID: uuid.NewString(), CompanyID: s.company.ID, ActorType: s.actor.Type, ActorID: s.actor.ID,
		Action: action, EntityType: entityType, EntityID: id, Decision: decision, Details: details, CreatedAt: s.now,
	}
}

// allow records a decision as part of the change that it allows.
func (s *scope) allow(action, entityType, id string, details map[string]any) error {
	return s.keepEntry(s.entry("allow", action, entityType, id, details))
}

// refuse returns the error that denies an action.
func (s *scope) refuse(action, entityType, id, why string) error {
	return denial(s.entry(denied, action, entityType, id, map[string]any{"explanation": why}))
}

func denial(e api.AuditEntry) error {
	return &wire.Error{Code: api.CodeForbidden, Message: fmt.Sprint(e.Details["explanation"]), Details: encode(e)}
}

func denialIn(err error) (e api.AuditEntry, ok bool) {
	failure, ok := errors.AsType[*wire.Error](err)
	return e, ok && failure.Code == api.CodeForbidden && json.Unmarshal(failure.Details, &e) == nil && e.Decision == denied
}

func (s *scope) keepEntry(e api.AuditEntry) error {
	last, _, err := store.One(s.q, store.Value[int],
		"SELECT doc->>'number' FROM board_rulings WHERE company = ? AND doc->>'decision' = ? ORDER BY 1 DESC LIMIT 1", s.company.ID, e.Decision)
	if err != nil {
		return err
	}
	return cmp.Or(audit.put(s, &auditRow{e, last + 1}), audit.drop(s, is("decision", e.Decision).and(field("number")+" <= ?", last+1-api.MaxAudit)))
}

// keepDenial stores the denial that err carries, if any, in a write of its own.
func (b *Board) keepDenial(err error) {
	e, ok := denialIn(err)
	if !ok {
		return
	}
	s := b.system(api.Company{ID: e.CompanyID})
	s.actor = api.Actor{Type: e.ActorType, ID: e.ActorID}
	if err := s.write(func() error {
		return cmp.Or(s.keepEntry(e), s.emit("audit.denied", e.EntityType, e.EntityID, map[string]any{"action": e.Action}))
	}); err != nil {
		slog.Warn("cannot record a denial", "error", err)
	}
}

// refusedCall records a member's forbidden call, unless the board has done so.
func (b *Board) refusedCall(company string, actor api.Actor, method string, err error) {
	if _, kept := denialIn(err); !kept {
		s := b.system(api.Company{ID: company})
		s.actor = actor
		b.keepDenial(s.refuse(method, "company", company, storable(err.Error(), api.MaxBoardLine)))
	}
}
