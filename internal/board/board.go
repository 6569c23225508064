package board

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

// Sessions tells what kind of session is calling.
type Sessions interface {
	Peek(ref string) (api.Session, error)
}

// A Board has the work of every company in one home.
type Board struct {
	// Queue rings after each commit that may let a run start, or asks one to stop.
	Queue bell.Bell
	// Origin returns where the daemon serves HTTP, or "". Set it before the first call.
	Origin func() string
	// Objects rings after each commit that gives plugins a URL to detect, or an object to refresh.
	Objects bell.Bell

	db        *store.DB
	events    *events.Log
	companies *company.Service
	sessions  Sessions
	schedules bell.Bell // rings after each change to a routine
	installed func(plugin, company string) (Installation, error)
	calls     openCalls
	tenures   tenures
}

// New returns the board in db.
func New(db *store.DB, log *events.Log, companies *company.Service, sessions Sessions) *Board {
	return &Board{db: db, events: log, companies: companies, sessions: sessions, tenures: tenures{all: map[string]tenure{}}}
}

// Schemas returns the board's tables. They come after those of package company.
func Schemas() []store.Schema {
	return []store.Schema{
		projectSchema(),
		goals.schema(),
		skills.schema(),
		agents.schema(),
		labels.schema(),
		issueSchema(),
		comments.schema("issueId"),
		documents.schema("issueId key"),
		revisions.schema("documentId revisionNumber"),
		attachmentSchema(),
		interactions.schema("issueId", "status", "issueId status"),
		approvalSchema(),
		runSchema(),
		workspaceSchema(),
		members.schema(),
		invites.schema(),
		grants.schema("principalId"),
		policies.schema(),
		audit.schema("decision number"),
		routineSchema(),
		managedSchema(),
		objectSchema(),
		conversations.schema("agentId"),
	}
}

// Bind puts the board's methods in the table.
func (b *Board) Bind(t *dispatch.Table) {
	for _, bind := range []func(binder){
		bindCompanies,
		bindProjects,
		bindGoals,
		bindSkills,
		bindAgents,
		bindLabels,
		bindIssues,
		bindBlockers,
		bindComments,
		bindDocuments,
		bindAttachments,
		bindInteractions,
		bindApprovals,
		bindOverviews,
		bindRuns,
		bindCheckout,
		bindWorkspaces,
		bindMembers,
		bindInvites,
		bindGrants,
		bindPolicies,
		bindAudit,
		bindRoutines,
		bindManaged,
		bindObjects,
		bindConversations,
	} {
		bind(binder{b, t})
	}
}

type binder struct {
	*Board
	table *dispatch.Table
}

type tenanted interface{ Tenant() string }

// query binds a method that only reads. Like command, it opens it to members, whom its scope holds to their company.
func query[P tenanted, R any](b binder, m api.Method[P, R], handle func(*scope, P) (R, error)) {
	dispatch.Share(b.table, m, m.Permission, nil)
	dispatch.Bind(b.table, m, func(ctx context.Context, p P) (result R, err error) {
		call := dispatch.From(ctx)
		s, err := b.enter(call.Caller, p.Tenant())
		if err != nil {
			return result, err
		} else if s.confined == nil {
			s.room = call.Room()
		}
		return handle(s, p)
	})
}

// command binds a method that runs as one transaction.
func command[P tenanted, R any](b binder, m api.Method[P, R], handle func(*scope, P) (R, error)) {
	dispatch.Share(b.table, m, m.Permission, nil)
	dispatch.Bind(b.table, m, func(ctx context.Context, p P) (result R, err error) {
		call := dispatch.From(ctx)
		s, err := b.enter(call.Caller, p.Tenant())
		if err != nil {
			return result, err
		}
		err = s.write(func() (err error) {
			if result, err = handle(s, p); err != nil {
				return err
			}
			return call.Op.Finish(s.tx, result)
		})
		return result, err
	})
}
