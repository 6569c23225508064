package board

// The queue of runs, and what adds to it.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var runs = table[api.Run]{noun: "run", order: newestFirst}

// A run's invocationSource.
const (
	byAssignment = "assignment"
	byAutomation = "automation"
	onDemand     = "on_demand"
)

const maxReasons = 20 // that one run keeps

func runSchema() store.Schema {
	schema := runs.schema("status", "issueId", "issueId status", "agentId", "agentId status", "conversationId")
	schema.Steps[0] += `
	CREATE INDEX board_runs_by_session ON board_runs (doc->>'sessionId');
	CREATE TABLE wakeups (issue TEXT NOT NULL, key TEXT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (issue, key)) WITHOUT ROWID;`
	return schema
}

func bindRuns(b binder) {
	listing(b, api.RunList, kind[api.Run]{table: runs, rules: map[string]rule{
		"status":  oneOf(api.RunQueued, api.RunRunning, api.RunSucceeded, api.RunFailed, api.RunCancelled),
		"agentId": ref(agents), "issueId": ref(issues), "sessionId": line(), "conversationId": ref(conversations),
	}})
	query(b, api.RunShow, showRun)
	command(b, api.IssueWake, wakeIssues)
	dispatch.Admit(b.table, api.IssueWake, nil)
}

// showRun returns the only run whose id starts with a reference. Runs have no names, so people type their ids.
func showRun(s *scope, p api.RowRef) (api.Run, error) {
	ids, err := store.All(s.q, store.Value[string], "SELECT id FROM board_runs WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' AND +company = ?2 LIMIT 2", p.ID, s.company.ID)
	switch {
	case err != nil:
		return api.Run{}, err
	case len(ids) > 1:
		return api.Run{}, wire.Errorf(api.CodeAmbiguous, "%q starts the id of several runs; give more of it", p.ID)
	case len(ids) == 1:
		p.ID = ids[0]
	}
	return runs.show(s, p)
}

// RunOf returns the newest run in a session, whatever its company.
func (b *Board) RunOf(session string) (api.Run, bool, error) {
	return store.One(b.db, store.JSON[api.Run], "SELECT doc FROM board_runs WHERE doc->>'sessionId' = ? ORDER BY seq DESC LIMIT 1", session)
}

// saveRun stores a run, and logs an event about it.
func (s *scope) saveRun(run *api.Run, event string) error {
	run.UpdatedAt = s.now
	s.tx.After(s.Queue.Ring)
	return cmp.Or(runs.put(s, run), s.emit(event, "heartbeat_run", run.ID, map[string]any{
		"runId": run.ID, "agentId": run.AgentID, "issueId": run.IssueID, "status": run.Status, "invocationSource": run.InvocationSource,
		"triggerDetail": "system", "error": run.Error, "errorCode": nil, "startedAt": run.StartedAt, "finishedAt": run.FinishedAt,
		"conversationId": run.ConversationID,
	}))
}

func (s *scope) cancelQueued(w where, why string) error {
	queued, err := runs.all(s, w.is("status", api.RunQueued))
	for _, run := range queued {
		run.Status, run.Error, run.FinishedAt = api.RunCancelled, &why, new(s.now)
		err = cmp.Or(err, s.saveRun(&run, "agent.run.cancelled"))
	}
	return err
}

// obstacle says why no run can be queued for an issue, or "".
func (s *scope) obstacle(i *api.Issue) (string, error) {
	switch {
	case i.AssigneeAgentID == nil:
		return "it is assigned to no agent", nil
	case closed(i), i.Status == api.IssueBacklog:
		return "its status is " + i.Status, nil
	}
	if agent, err := agents.get(s, *i.AssigneeAgentID); err != nil || agent.Status == api.AgentTerminated {
		return "its agent is terminated", err
	}
	if blocker, err := s.waitsFor(i); err != nil || blocker != "" {
		return "it is blocked by " + blocker, err
	}
	return "", nil
}

// wake queues a run of an issue's assignee, or adds the reason to the one that is queued.
func (s *scope) wake(i *api.Issue, source, reason string) (api.Wakeup, error) {
	w := api.Wakeup{IssueID: i.ID}
	may, err := s.mayWake(i)
	switch {
	case err != nil || !may:
		w.Why = "a sandboxed agent wakes only those that it may mail"
		return w, err
	case i.Held && s.checkPerson("wake it") != nil:
		w.Why = whyHeld + ", so it waits for a person"
		return w, nil
	case i.Held:
		i.Held = false
		if err := issues.put(s, i); err != nil {
			return w, err
		}
	}
	if w.Why, err = s.obstacle(i); err != nil || w.Why != "" {
		return w, err
	}
	run, err := runs.first(s, is("issueId", i.ID).is("status", api.RunQueued))
	if err != nil {
		return w, err
	}
	hops, err := s.hops()
	if err != nil {
		return w, err
	} else if run == nil && hops > api.MaxRunHops {
		w.Why = fmt.Sprintf("agents have woken each other %d times in a row", api.MaxRunHops)
		_, err = s.asSystem().comment(i, "No run was queued: "+w.Why+". A person's comment starts one.")
		return w, err
	}
	run = cmp.Or(run, &api.Run{Row: s.newRow(), AgentID: *i.AssigneeAgentID, IssueID: &i.ID, Status: api.RunQueued, InvocationSource: source, Hops: hops})
	run.Hops = min(run.Hops, hops)
	if !slices.Contains(run.Reasons, reason) {
		run.Reasons = append(run.Reasons[max(0, len(run.Reasons)+1-maxReasons):], reason)
	}
	w.Queued, w.RunID = true, &run.ID
	return w, cmp.Or(s.saveRun(run, "agent.run.queued"), s.emit("issue.assignment_wakeup_requested", "issue", i.ID, map[string]any{
		"identifier": i.Identifier, "assigneeAgentId": run.AgentID, "runId": run.ID, "reason": reason,
	}))
}

// wakeForChange keeps the queue in step with an issue.
func (s *scope) wakeForChange(before, i *api.Issue) error {
	why, err := s.obstacle(i)
	if err != nil {
		return err
	} else if i.Held && !before.Held {
		why = whyHeld
	}
	if reassigned := assigned(before, i); why != "" || reassigned {
		if err := s.cancelQueued(is("issueId", i.ID), cmp.Or(why, "the issue was given to another agent")); err != nil || why != "" {
			return err
		}
	}
	was, err := s.obstacle(before)
	switch active := []string{api.IssueTodo, api.IssueInProgress}; {
	case err != nil, i.CheckoutRunID != nil && *i.CheckoutRunID == s.actor.RunID && !assigned(before, i):
	case assigned(before, i):
		_, err = s.wake(i, byAssignment, "it was assigned to you")
	case slices.Contains(active, i.Status) && !slices.Contains(active, before.Status), i.Status == api.IssueTodo && before.Status != i.Status:
		_, err = s.wake(i, byAutomation, fmt.Sprintf("its status went from %s to %s", before.Status, i.Status))
	case was != "" && i.Status == before.Status:
		_, err = s.wake(i, byAutomation, "it is no longer blocked")
	}
	return err
}

func wakeIssues(s *scope, p api.WakeParams) ([]api.Wakeup, error) {
	if len(p.Issues) > api.MaxBoardList {
		return nil, wire.Errorf(wire.CodeLimit, "issues: it has %d entries; the limit is %d", len(p.Issues), api.MaxBoardList)
	}
	p.Reason = cmp.Or(p.Reason, "you were asked to look at it")
	if err := cmp.Or(about("reason", checkLine(p.Reason)), about("idempotencyKey", checkLine(cmp.Or(p.IdempotencyKey, "-")))); err != nil {
		return nil, err
	}
	all := make([]api.Wakeup, len(p.Issues))
	for n, ref := range p.Issues {
		i, err := issues.show(s, api.RowRef{ID: ref})
		if err == nil {
			all[n], err = s.wakeOnce(&i, p.Reason, p.IdempotencyKey)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *scope) wakeOnce(i *api.Issue, reason, key string) (api.Wakeup, error) {
	run, found, err := store.One(s.q, store.Value[string], "SELECT run FROM wakeups WHERE issue = ? AND key = ?", i.ID, key)
	if found || err != nil {
		return api.Wakeup{IssueID: i.ID, Queued: true, RunID: &run}, err
	}
	w, err := s.wake(i, onDemand, reason)
	if err == nil && w.Queued && key != "" {
		_, err = s.tx.Exec("INSERT INTO wakeups VALUES (?, ?, ?)", i.ID, key, *w.RunID)
	}
	return w, err
}
