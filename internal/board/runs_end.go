package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
)

// A run gets an ending, and is finished once its session has stopped.

// An Ending is what a run comes to.
type Ending struct{ Status, Error, Answer string }

// end gives a running run its ending, unless it has one.
func (s *scope) end(run *api.Run, e Ending) error {
	if run.Status != api.RunRunning || run.Ending != nil {
		return nil
	}
	run.Ending, run.Error, run.Answer = &e.Status, nullable(storable(e.Error, 2000)), nullable(storable(e.Answer, api.MaxRunText))
	return s.saveRun(run, "agent.run.updated")
}

// storable returns the start of a program's text, without what JSON or PostgreSQL cannot hold.
func storable(text string, limit int) string {
	return strings.ReplaceAll(clip.Text(text, limit), "\x00", "")
}

// End gives a run its ending, unless it has one. That is stored before the
// session is stopped, so that a new daemon does not take the stop for a death.
func (b *Board) End(run api.Run, e Ending) (api.Run, error) {
	return b.forRun(run, func(s *scope, run *api.Run) error { return s.end(run, e) })
}

// cancelRuns cancels the queued runs that meet w, and has the running ones stopped.
func (s *scope) cancelRuns(w where, why string) error {
	running, err := runs.all(s, w.is("status", api.RunRunning))
	for _, run := range running {
		err = cmp.Or(err, s.end(&run, Ending{Status: api.RunCancelled, Error: why}))
	}
	return cmp.Or(err, s.cancelQueued(w, why))
}

// stopForChange stops the run of an issue that someone else has cancelled, or taken from its agent.
func (s *scope) stopForChange(before, i *api.Issue) error {
	owner := where{}.and("id = ?", orEmpty(i.CheckoutRunID))
	switch {
	case i.CheckoutRunID == nil, *i.CheckoutRunID == s.actor.RunID:
	case i.Status == api.IssueCancelled && before.Status != i.Status:
		return s.cancelRuns(owner, "the issue was cancelled")
	case orEmpty(i.AssigneeAgentID) != orEmpty(before.AssigneeAgentID):
		return s.cancelRuns(owner, "the issue was taken from its agent")
	}
	return nil
}

// Finish gives a run the status of its ending, and frees its issue. Nothing of its session may be left running.
func (b *Board) Finish(run api.Run, used api.Usage, outputEnd int64) error {
	_, err := b.forRun(run, func(s *scope, run *api.Run) error {
		if run.Status != api.RunRunning {
			return nil
		}
		run.Status, run.Ending, run.FinishedAt, run.Usage, run.Output.To = *run.Ending, nil, new(s.now), used, max(outputEnd, run.Output.From)
		event := "agent.run." + run.Status
		if run.Status == api.RunSucceeded {
			event = "agent.run.finished"
		}
		return cmp.Or(s.saveRun(run, event), s.tellCost(run), s.release(run), s.reportPinned(run), s.heartbeat(run))
	})
	return err
}

func (s *scope) tellCost(run *api.Run) error {
	u := run.Usage
	if u == (api.Usage{}) {
		return nil
	}
	return s.emit("cost_event.created", "cost_event", run.ID, map[string]any{
		"agentId": run.AgentID, "issueId": run.IssueID, "heartbeatRunId": run.ID, "costCents": int64(u.CostUSD*100 + 0.5), "costUsd": u.CostUSD,
		"inputTokens": u.InputTokens, "cachedInputTokens": u.CachedInputTokens, "outputTokens": u.OutputTokens,
	})
}

// release frees a finished run's issue. If the run did not succeed the issue says
// so, and is blocked where nobody else is about to work on it. Neither wakes anyone.
func (s *scope) release(run *api.Run) error {
	if run.IssueID == nil {
		return nil
	}
	next, err := runs.first(s, is("issueId", *run.IssueID).is("status", api.RunQueued))
	if err != nil {
		return err
	}
	i, err := issueKind().update(s, *run.IssueID, func(i *api.Issue) error {
		i.CheckoutRunID, i.ExecutionLockedAt = nil, nil
		if run.Status != api.RunSucceeded && next == nil && orEmpty(i.AssigneeAgentID) == run.AgentID &&
			slices.Contains([]string{api.IssueTodo, api.IssueInProgress}, i.Status) {
			i.Status = api.IssueBlocked
		}
		return nil
	})
	if err == nil && run.Status != api.RunSucceeded {
		var agent api.Agent
		if agent, err = agents.get(s, run.AgentID); err == nil {
			verb := map[string]string{api.RunFailed: "failed", api.RunCancelled: "was cancelled"}[run.Status]
			_, err = s.comment(&i, fmt.Sprintf("The run of %s %s: %s", agent.Name, verb, orEmpty(run.Error)))
		}
	}
	return cmp.Or(err, s.emit("issue.released", "issue", i.ID, map[string]any{"identifier": i.Identifier, "agentId": run.AgentID}))
}
