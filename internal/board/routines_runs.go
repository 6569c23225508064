package board

// Firing a routine, and following its issue.

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var firings = table[api.RoutineRun]{noun: "routine_run", order: newestFirst}

// A firing's status while its issue is under way.
const issueCreated = "issue_created"

// overrides are the fields of a routine that a caller may replace.
type overrides struct {
	AssigneeAgentID string `json:"assigneeAgentId,omitempty"`
	ProjectID       string `json:"projectId,omitempty"`
}

func fireByHand(s *scope, p api.RoutineFireParams) (none api.RoutineRun, _ error) {
	r, err := routines.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return none, err
	} else if r.Status == "archived" {
		return none, wire.Errorf(api.CodeConflict, "routineId: the routine is archived; change its status first")
	}
	once, err := routineKind().apply(s, &r, docOf(overrides{p.AssigneeAgentID, p.ProjectID}))
	if err != nil {
		return none, err
	}
	run := api.RoutineRun{Row: s.newRow(), RoutineID: r.ID, Source: "manual", TriggeredAt: s.now}
	if err := s.fire(once, &run, p.Variables); err != nil {
		return none, err
	}
	return run, s.record(&run)
}

// fireOnTime records a firing whatever comes of it, since nobody is there to be refused.
func (s *scope) fireOnTime(id string, at time.Time) error {
	r, err := routines.get(s, id)
	if err != nil {
		return err
	}
	run := api.RoutineRun{Row: s.newRow(), RoutineID: id, Source: "schedule", TriggeredAt: at, Variables: map[string]string{}}
	switch busy, err := s.passesGate(&r); {
	case err != nil:
		return err
	case s.company.Status != "active":
		run.Status, run.FailureReason = "skipped", new("the company is "+s.company.Status)
	case !busy:
		run.Status, run.FailureReason = "skipped", new("nothing has happened since its last issue")
	default:
		err := s.fire(&r, &run, nil)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && run.LinkedIssueID == nil {
			run.Status, run.FailureReason = "failed", &refusal.Message
		} else if err != nil {
			return err
		}
	}
	return s.record(&run)
}

// passesGate reports whether a routine needs no activity, or has had some since its last issue: a change
// to an issue by a person, or by an agent or a plugin where neither that issue nor its own is a routine's.
func (s *scope) passesGate(r *api.Routine) (bool, error) {
	if r.ActivityGatePolicy == "always" || r.LastEnqueuedAt == nil {
		return true, nil
	}
	_, found, err := store.One(s.q, store.Value[int], `
		SELECT 1 FROM events e CROSS JOIN board_issues i ON i.id = data->>'entityId'
		WHERE cursor > coalesce((SELECT cursor FROM events WHERE time <= ?1 ORDER BY cursor DESC LIMIT 1), 0)
		AND +type GLOB 'issue.*' AND i.company = ?2 AND (?3 = 'company' OR i.doc->>'projectId' = ?4)
		AND (data->>'actorType' = 'user' OR data->>'actorType' != 'system' AND NOT EXISTS (
			SELECT 1 FROM board_routine_runs WHERE company = ?2
			AND doc->>'linkedIssueId' IN (i.id, (SELECT doc->>'issueId' FROM board_runs WHERE id = data->>'$.payload.runId'))
		)) LIMIT 1`, r.LastEnqueuedAt.UnixMilli(), s.company.ID, r.ActivityGateScope, r.ProjectID)
	return found, err
}

// underWay admits the firings whose issue has a run that is queued or running, or has no agent.
const underWay = `EXISTS (SELECT 1 FROM board_issues i WHERE i.id = board_routine_runs.doc->>'linkedIssueId' AND (i.doc->>'assigneeAgentId' IS NULL
	OR EXISTS (SELECT 1 FROM board_runs WHERE company = i.company AND doc->>'issueId' = +i.id AND doc->>'status' IN ('queued', 'running'))))`

// fire opens a routine's issue, unless its concurrency policy has an earlier one do. run says which.
func (s *scope) fire(r *api.Routine, run *api.RoutineRun, given map[string]any) error {
	values, err := valuesOf(r, given)
	if err != nil {
		return err
	}
	run.Variables, run.DispatchFingerprint = values, fmt.Sprintf("%.16x", sha256.Sum256(encode([]any{values, r.AssigneeAgentID, r.ProjectID})))
	if r.ConcurrencyPolicy != "always_enqueue" {
		earlier, err := firings.first(s, is("routineId", r.ID).is("status", issueCreated).is("dispatchFingerprint", run.DispatchFingerprint).and(underWay))
		if err != nil {
			return err
		} else if earlier != nil {
			run.Status, run.LinkedIssueID, run.CoalescedIntoRunID = "coalesced", earlier.LinkedIssueID, &earlier.ID
			if r.ConcurrencyPolicy == "skip_if_active" {
				run.Status, run.FailureReason = "skipped", new("its last issue is still under way")
			}
			return nil
		}
	}
	template, opener := cmp.Or(r.IssueTemplate, new(api.IssueTemplate)), *s
	p := api.IssueParams{
		Title: fill(r.Title, values, run.TriggeredAt), Description: fill(orEmpty(r.Description), values, run.TriggeredAt),
		Status: api.IssueTodo, Priority: r.Priority, AssigneeAgentID: orEmpty(r.AssigneeAgentID),
		ProjectID: orEmpty(r.ProjectID), GoalID: orEmpty(r.GoalID), ParentID: orEmpty(r.ParentIssueID),
		OriginKind: "routine_execution", OriginID: cmp.Or(template.OriginID, r.ID), OriginRunID: run.ID,
		SurfaceVisibility: template.SurfaceVisibility, BillingCode: template.BillingCode,
	}
	manager, managed, err := s.managerOf(r.ID)
	if err != nil {
		return err
	} else if managed && p.SurfaceVisibility == "plugin_operation" { // by this origin a plugin knows its own work
		p.OriginKind, opener.actor.Type, opener.actor.ID = "plugin:"+manager.PluginKey+":operation", api.ActorPlugin, manager.PluginKey
	}
	i, err := issueKind().add(&opener, p)
	run.Status, run.LinkedIssueID = issueCreated, nullable(i.ID)
	return err
}

// record stores a new firing, and forgets the oldest.
func (s *scope) record(run *api.RoutineRun) error {
	_, err := routineKind().update(s, run.RoutineID, func(r *api.Routine) error {
		if r.LastTriggeredAt = new(s.now); run.Status == issueCreated {
			r.LastEnqueuedAt = r.LastTriggeredAt
		}
		return nil
	})
	old := is("routineId", run.RoutineID).and(`doc->>'status' != 'issue_created' AND seq <= (
		SELECT seq FROM board_routine_runs WHERE company = ? AND doc->>'routineId' = ? ORDER BY seq DESC LIMIT 1 OFFSET ?)`,
		s.company.ID, run.RoutineID, api.MaxRoutineRuns)
	return cmp.Or(err, s.saveFiring(run, "routine.run.created"), firings.drop(s, old))
}

func (s *scope) saveFiring(run *api.RoutineRun, event string) error {
	if run.UpdatedAt, run.CompletedAt = s.now, nil; run.Status != issueCreated {
		run.CompletedAt = new(s.now)
	}
	return cmp.Or(firings.put(s, run), s.emit(event, "routine_run", run.ID, map[string]any{
		"routineId": run.RoutineID, "source": run.Source, "status": run.Status, "issueId": run.LinkedIssueID,
	}))
}

// followFiring keeps the firing that opened an issue in step with it.
func (s *scope) followFiring(before, i *api.Issue) error {
	if i.OriginRunID == nil || i.Status == before.Status {
		return nil
	}
	run, err := firings.first(s, is("linkedIssueId", i.ID).and("id = ?", *i.OriginRunID))
	if run == nil {
		return err
	}
	was := run.Status
	switch run.Status, run.FailureReason = issueCreated, nil; i.Status {
	case api.IssueDone:
		run.Status = "completed"
	case api.IssueBlocked, api.IssueCancelled:
		run.Status, run.FailureReason = "failed", new("its issue is "+i.Status)
	default:
		if was == issueCreated {
			return nil
		}
	}
	return s.saveFiring(run, "routine.run.updated")
}
