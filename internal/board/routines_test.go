package board

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

// A clockRig is a board whose time starts at midnight UTC on 1 January 2000, and whose runs stay queued.
type clockRig struct {
	*scope
	t     *testing.T
	clock *Clock
}

func withClock(t *testing.T, test func(*clockRig)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(filepath.Join(t.TempDir(), "db"), append([]store.Schema{events.Schema, company.Schema}, Schemas()...)...)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		log := events.New(db)
		b := New(db, log, company.New(db, log), nil)
		first, _ := b.companies.Find("")
		r := &clockRig{b.system(first), t, b.Clock()}
		r.actor = api.Actor{Type: api.ActorUser, ID: api.Owner, UserID: api.Owner}
		addRow(r, agentKind(), api.AgentParams{Name: "coder", Command: []string{"true"}})
		r.downFor(0)
		defer r.clock.Close()
		test(r)
	})
}

func addRow[T any](r *clockRig, k kind[T], params any) {
	r.t.Helper()
	if err := r.write(func() error { _, err := k.add(r.scope, params); return err }); err != nil {
		r.t.Fatal(err)
	}
}

func setField[T any](r *clockRig, k kind[T], id, name, value string) {
	r.t.Helper()
	if err := r.write(func() error {
		_, err := k.edit(r.scope, api.EditParams{ID: id, Patch: doc{name: encode(value)}})
		return err
	}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *clockRig) hourly(p api.RoutineParams) {
	p.AssigneeAgentID, p.Triggers = "coder", []api.RoutineTrigger{{CronExpression: "0 * * * *"}}
	addRow(r, routineKind(), p)
}

func (r *clockRig) downFor(d time.Duration) {
	r.clock.Close()
	time.Sleep(d)
	if err := r.clock.Start(); err != nil {
		r.t.Fatal(err)
	}
}

// after lets time pass, and checks a routine's firings, oldest first.
func (r *clockRig) after(d time.Duration, title, want string) {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	routine, _ := routines.get(r.scope, title)
	all, err := firings.all(r.scope, is("routineId", routine.ID))
	var got []string
	for _, run := range slices.Backward(all) {
		got = append(got, run.TriggeredAt.Format("15:04 ")+run.Status)
	}
	if strings.Join(got, ", ") != want || err != nil {
		r.t.Fatalf("%s fired %q (%v), want %q", title, got, err, want)
	}
}

func TestRoutineFiresInItsZoneAndNotWhilePaused(t *testing.T) {
	withClock(t, func(r *clockRig) {
		const title = "Report of {{date}}"
		addRow(r, routineKind(), api.RoutineParams{Title: title, ConcurrencyPolicy: "always_enqueue", Triggers: []api.RoutineTrigger{
			{CronExpression: "0 9 * * *", Timezone: "Asia/Kolkata"}, {CronExpression: "* * * * *", Enabled: new(false)},
		}})
		r.after(210*time.Minute-time.Second, title, "")
		r.after(time.Second, title, "03:30 issue_created")
		if i, _ := issues.get(r.scope, "BER-1"); i.Title != "Report of 2000-01-01" || i.OriginKind != "routine_execution" {
			t.Errorf("its issue is %+v", i)
		}
		setField(r, routineKind(), title, "status", "paused")
		time.Sleep(49 * time.Hour)
		setField(r, routineKind(), title, "status", "active")
		r.after(time.Hour, title, "03:30 issue_created")
		r.after(22*time.Hour, title, "03:30 issue_created, 03:30 issue_created")
	})
}

func TestRoutineConcurrencyPolicies(t *testing.T) {
	withClock(t, func(r *clockRig) {
		r.hourly(api.RoutineParams{Title: "join"})
		r.after(2*time.Hour, "join", "01:00 issue_created, 02:00 coalesced")
		r.hourly(api.RoutineParams{Title: "skip", ConcurrencyPolicy: "skip_if_active"})
		setField(r, issueKind(), "BER-1", "status", "done")
		r.after(2*time.Hour, "skip", "03:00 issue_created, 04:00 skipped")
		r.after(0, "join", "01:00 completed, 02:00 coalesced, 03:00 issue_created, 04:00 coalesced")
		if err := r.write(func() error {
			_, err := agentKind().update(r.scope, "coder", func(a *api.Agent) error { a.Status = api.AgentTerminated; return nil })
			return err
		}); err != nil {
			t.Fatal(err)
		}
		r.after(time.Hour, "skip", "03:00 issue_created, 04:00 skipped, 05:00 failed")
	})
}

func TestRoutineCatchesUpOnce(t *testing.T) {
	withClock(t, func(r *clockRig) {
		r.hourly(api.RoutineParams{Title: "last", ConcurrencyPolicy: "always_enqueue"})
		r.hourly(api.RoutineParams{Title: "each", ConcurrencyPolicy: "always_enqueue", CatchUpPolicy: "enqueue_missed_with_cap"})
		for _, down := range []time.Duration{150 * time.Minute, 0} {
			r.downFor(down)
			r.after(0, "last", "02:30 issue_created")
			r.after(0, "each", "01:00 issue_created, 02:00 issue_created")
		}
		r.downFor(100 * time.Hour)
		var want []string
		for hour := 1; hour <= 2+api.MaxRoutineCatchUp; hour++ {
			want = append(want, fmt.Sprintf("%02d:00 issue_created", hour%24))
		}
		r.after(time.Minute, "each", strings.Join(want, ", "))
	})
}

func TestRoutineGateWantsActivityOfOthers(t *testing.T) {
	withClock(t, func(r *clockRig) {
		addRow(r, projectKind(), api.ProjectParams{Name: "api", Dir: t.TempDir()})
		r.hourly(api.RoutineParams{
			Title: "gated", ProjectID: "api", ConcurrencyPolicy: "always_enqueue", ActivityGatePolicy: "require_external_activity", ActivityGateScope: "project",
		})
		time.Sleep(90 * time.Minute)
		addRow(r, issueKind(), api.IssueParams{Title: "In no project"})
		person := r.actor
		run, _ := runs.first(r.scope, where{})
		r.actor = api.Actor{Type: api.ActorAgent, ID: run.AgentID, AgentID: run.AgentID, RunID: run.ID}
		addRow(r, issueKind(), api.IssueParams{Title: "By its own run", ProjectID: "api"})
		r.after(time.Hour, "gated", "01:00 issue_created, 02:00 skipped")
		r.actor = person
		setField(r, issueKind(), "BER-3", "priority", "high")
		r.after(2*time.Hour, "gated", "01:00 issue_created, 02:00 skipped, 03:00 issue_created, 04:00 skipped")
	})
}
