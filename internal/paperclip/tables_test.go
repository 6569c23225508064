package paperclip

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestCostsReachTheTablesAndTheShapes(t *testing.T) {
	db := must(store.Open(filepath.Join(t.TempDir(), "db"), append([]store.Schema{events.Schema, company.Schema}, board.Schemas()...)...))
	defer db.Close()
	log := events.New(db)
	companies := company.New(db, log)
	a := &Adapter{Table: dispatch.New(db), Work: board.New(db, log, companies, nil)}
	a.Work.Bind(a.Table)
	own := must(companies.Find(""))
	b := a.Own(t.Context(), own.ID)
	hire := func(name string) api.Agent {
		params := plugin.JSON(api.AgentParams{Name: name, Command: []string{"/bin/claude"}})
		return must(a.Table.Serve(t.Context(), dispatch.Owner, &wire.Request{Method: api.AgentAdd.Name, Params: params})).(api.Agent)
	}
	busy, idle := hire("busy"), hire("idle")
	var run api.Run
	for n := range 4 { // every other one reports a cost
		must(Do(b, api.IssueAdd, api.IssueParams{Title: "Work", AssigneeAgentID: busy.ID, BillingCode: "ops"}))
		must(0, a.Work.Claim(func(claimed api.Run) { run = claimed }))
		must(a.Work.End(run, board.Ending{Status: api.RunSucceeded}))
		must(0, a.Work.Finish(run, api.Usage{OutputTokens: int64(n % 2), CostUSD: float64(n%2) * 0.02}, 0))
	}

	rows := 0
	for row, err := range a.All(t.Context(), own.ID, "cost_events") {
		got := recast[plugin.Costs](must(row, err))
		if rows++; got.CostCents != 2 || got.OutputTokens != 1 || *got.BillingCode != "ops" {
			t.Fatalf("%s", plugin.JSON(row))
		}
	}
	spender := must(Agent(b, busy))
	if got := string(plugin.JSON([]any{
		rows, must(Company(b, own))["spentMonthlyCents"], spender["spentMonthlyCents"], must(Agent(b, idle))["spentMonthlyCents"], spender["adapterType"],
	})); got != `[2,4,4,0,"claude_local"]` {
		t.Error(got)
	}
	ref := plugindb.Ref{Company: own.ID, Table: "cost_events", ID: run.ID}
	recent := must(log.List(t.Context(), api.EventsParams{EventFilter: api.EventFilter{Types: []string{"cost_event.created"}}, Limit: 1000})).Events
	if !slices.Contains(a.Touched(recent[len(recent)-1]), ref) || must(a.One(t.Context(), ref)) == nil {
		t.Error("the last cost would not be copied")
	}
	goals := 300 // more than a page of stored rows
	for range goals {
		must(Do(b, api.GoalAdd, api.GoalParams{Title: "Goal"}))
	}
	for row, err := range a.All(t.Context(), own.ID, "goals") {
		must(row, err)
		goals--
	}
	if goals != 0 {
		t.Errorf("%d goals are missing", goals)
	}
	if ref.Company = idle.ID; must(a.One(t.Context(), ref)) != nil {
		t.Error("another company has the row")
	}
}
