package board

// Routines: what they hold, and when they are next due.

import (
	"cmp"
	"reflect"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/cron"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var routines = table[api.Routine]{noun: "routine", alias: "title"}

func routineSchema() store.Schema {
	schema := routines.schema()
	schema.Steps[0] += "CREATE INDEX board_routines_by_time ON board_routines (doc->>'nextRunAt');" +
		firings.schema("routineId", "routineId status", "linkedIssueId").Steps[0]
	return schema
}

func routineKind() kind[api.Routine] {
	return kind[api.Routine]{
		table: routines, required: []string{"title"}, tells: []string{"title", "status"},
		blank: api.Routine{
			Status: "active", Priority: "medium", Triggers: []api.RoutineTrigger{},
			ConcurrencyPolicy: "coalesce_if_active", CatchUpPolicy: "skip_missed", ActivityGatePolicy: "always", ActivityGateScope: "company",
		},
		rules: map[string]rule{
			"title":              line(),
			"description":        optional(text()),
			"status":             oneOf("active", "paused", "archived"),
			"priority":           priority(),
			"projectId":          optional(ref(projects)),
			"goalId":             optional(ref(goals)),
			"parentIssueId":      optional(ref(issues)),
			"assigneeAgentId":    optional(ref(agents)),
			"concurrencyPolicy":  oneOf("coalesce_if_active", "skip_if_active", "always_enqueue"),
			"catchUpPolicy":      oneOf("skip_missed", "enqueue_missed_with_cap"),
			"activityGatePolicy": oneOf("always", "require_external_activity"),
			"activityGateScope":  oneOf("company", "project"),
			"triggers":           optional(typed("a list of triggers", checkTriggers)),
			"variables":          optional(typed("a list of variables", checkVariables)),
			"issueTemplate": optional(typed("an issue template", func(s *scope, t api.IssueTemplate) (any, error) {
				_, err := issueKind().apply(s, new(api.Issue), docOf(t))
				return t, err
			})),
		},
		settle: settleRoutine,
		saved:  func(s *scope, _, _ *api.Routine) error { s.tx.After(s.schedules.Ring); return nil },
	}
}

func bindRoutines(b binder) {
	k := routineKind()
	adding(b, api.RoutineAdd, k)
	listing(b, api.RoutineList, k)
	query(b, api.RoutineShow, k.show)
	command(b, api.RoutineEdit, k.edit)
	command(b, api.RoutineRemove, func(s *scope, p api.RowChange) (api.Routine, error) {
		r, err := k.show(s, api.RowRef{ID: p.ID})
		if err != nil {
			return r, err
		}
		return r, cmp.Or(firings.drop(s, is("routineId", r.ID)), k.drop(s, where{}.and("id = ?", r.ID)),
			s.emit("routine.deleted", "routine", r.ID, map[string]any{}))
	})
	command(b, api.RoutineFire, fireByHand)
	listing(b, api.RoutineRuns, kind[api.RoutineRun]{table: firings, rules: map[string]rule{"routineId": ref(routines)}})
}

func checkTriggers(_ *scope, triggers []api.RoutineTrigger) (any, error) {
	if len(triggers) > api.MaxRoutineTriggers {
		return nil, wire.Errorf(wire.CodeLimit, "it has %d entries; the limit is %d", len(triggers), api.MaxRoutineTriggers)
	}
	for i, t := range triggers {
		if err := cmp.Or(about("cronExpression", checkLine(t.CronExpression)), about("label", checkLine(cmp.Or(t.Label, "-")))); err != nil {
			return nil, err
		} else if _, err := cron.Parse(t.CronExpression, t.Timezone); err != nil {
			return nil, invalid("%v", err)
		}
		triggers[i].Timezone, triggers[i].Enabled = cmp.Or(t.Timezone, "UTC"), cmp.Or(t.Enabled, new(true))
	}
	return triggers, nil
}

// nextTime returns the first time after one that any of a routine's triggers has, or nil.
func nextTime(r *api.Routine, after time.Time) (next *time.Time) {
	for _, t := range r.Triggers {
		schedule, err := cron.Parse(t.CronExpression, t.Timezone)
		if err != nil || !*t.Enabled { // the machine may have lost a time zone
			continue
		}
		if at := schedule.Next(after); !at.IsZero() && (next == nil || at.Before(*next)) {
			next = &at
		}
	}
	return next
}

func settleRoutine(s *scope, before, r *api.Routine) error {
	if before == nil {
		before, r.CreatedByAgentID, r.CreatedByUserID = new(api.Routine), nullable(s.actor.AgentID), nullable(s.actor.UserID)
	}
	if r.Triggers == nil {
		r.Triggers = []api.RoutineTrigger{}
	}
	if r.Variables = variablesOf(r); len(r.Variables) > api.MaxBoardList {
		return wire.Errorf(wire.CodeLimit, "variables: its texts have more than %d, which is the limit", api.MaxBoardList)
	}
	if r.Status != "active" {
		r.NextRunAt = nil
	} else if before.NextRunAt == nil || !reflect.DeepEqual(before.Triggers, r.Triggers) {
		r.NextRunAt = nextTime(r, s.now)
	}
	if _, err := valuesOf(r, nil); err != nil && r.NextRunAt != nil {
		return about("a routine on a schedule needs defaults", err)
	}
	if r.ActivityGateScope == "project" && r.ProjectID == nil {
		return invalid("activityGateScope: the routine has no project")
	}
	if id := orEmpty(r.AssigneeAgentID); id != "" && id != orEmpty(before.AssigneeAgentID) {
		if err := s.checkAvailable(id, api.AgentTerminated); err != nil {
			return about("assigneeAgentId", err)
		}
	}
	return s.checkSchedule(before, r)
}

// checkSchedule decides a change to a scheduled routine as it would that routine's issue, since berth opens those in its own name.
func (s *scope) checkSchedule(before, r *api.Routine) error {
	fired := !reflect.DeepEqual(before.LastTriggeredAt, r.LastTriggeredAt)
	if r.NextRunAt == nil || r.AssigneeAgentID == nil || fired || s.actor.Type == api.ActorSystem {
		return nil
	}
	i := api.Issue{AssigneeAgentID: r.AssigneeAgentID, ProjectID: r.ProjectID, ParentID: r.ParentIssueID}
	if err := s.open(&i); err != nil {
		return err
	}
	i.Identifier = ""
	return about("assigneeAgentId", s.enforce(&i, "routine", r.ID))
}
