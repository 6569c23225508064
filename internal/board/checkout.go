package board

// A run's life after the queue: it is claimed, and is given a session. From the
// claim to its finish, in runs_end.go, it owns its issue.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func bindCheckout(b binder) {
	command(b, api.IssueCheckout, checkout)
	command(b, api.RunCancel, func(s *scope, p api.RowChange) (api.Run, error) {
		run, err := showRun(s, api.RowRef{ID: p.ID})
		if err != nil {
			return run, err
		} else if run.Status == api.RunSucceeded || run.Status == api.RunFailed {
			return run, wire.Errorf(api.CodeConflict, "runId: the run has %s already", run.Status)
		} else if err := s.cancelRuns(where{}.and("id = ?", run.ID), "it was cancelled by "+s.actor.ID); err != nil {
			return run, err
		}
		return runs.get(s, run.ID)
	})
}

// forRun makes a change as berth, on a run's account. It gets the run as it is stored.
func (b *Board) forRun(run api.Run, change func(*scope, *api.Run) error) (api.Run, error) {
	c, err := b.companies.Find(run.CompanyID)
	if err != nil {
		return run, err
	}
	s := b.system(c)
	s.actor.RunID = run.ID
	err = s.write(func() error {
		stored, err := runs.get(s, run.ID)
		if err == nil {
			err = change(s, &stored)
		}
		return err
	})
	if err != nil {
		return run, err
	}
	return runs.get(s, run.ID)
}

// ShowRun is run.show, for a service that answers a caller.
func (b *Board) ShowRun(caller dispatch.Caller, p api.RowRef) (api.Run, error) {
	s, err := b.enter(caller, p.Company)
	if err != nil {
		return api.Run{}, err
	}
	return showRun(s, p)
}

// Running returns the runs of every company that are claimed and not finished.
func (b *Board) Running() (all []api.Run, _ error) {
	companies, err := b.companies.List()
	for _, c := range companies {
		some, failure := runs.all(b.system(c), is("status", api.RunRunning))
		all, err = append(all, some...), cmp.Or(err, failure)
	}
	return all, err
}

// startable returns the oldest queued run whose agent has room, and whose issue or conversation has no running one.
func (s *scope) startable() (api.Run, bool, error) {
	return store.One(s.q, store.JSON[api.Run], `
		SELECT r.doc FROM board_agents a CROSS JOIN board_runs r ON r.seq = (
			SELECT seq FROM board_runs q WHERE company = ?1 AND doc->>'agentId' = +a.id AND doc->>'status' = 'queued' AND NOT EXISTS (
				SELECT 1 FROM board_runs WHERE company = ?1 AND doc->>'status' = 'running'
				AND (doc->>'issueId' = q.doc->>'issueId' OR doc->>'conversationId' = q.doc->>'conversationId')
			) AND q.id NOT IN (SELECT value FROM json_each(?2)) ORDER BY seq LIMIT 1)
		WHERE a.company = ?1 AND a.doc->>'status' NOT IN ('paused', 'terminated')
		AND a.doc->>'maxRuns' > (SELECT count(*) FROM board_runs WHERE company = ?1 AND doc->>'agentId' = +a.id AND doc->>'status' = 'running')
		ORDER BY r.seq LIMIT 1`, s.company.ID, s.postponed())
}

// Claim makes running every run that may start now, and gives each to start once that has committed.
// A failure in one company holds up no other.
func (b *Board) Claim(start func(api.Run)) error {
	companies, err := b.companies.List()
	for _, c := range companies {
		err = cmp.Or(err, b.claimIn(c, start))
	}
	return err
}

func (b *Board) claimIn(c api.Company, start func(api.Run)) error {
	for c.Status == "active" {
		run, found, err := b.system(c).startable()
		if !found {
			return err
		}
		if run, err = b.forRun(run, (*scope).claim); err != nil {
			return err
		} else if run.Status == api.RunRunning {
			start(run)
		}
		if c, err = b.companies.Find(c.ID); err != nil {
			return err
		}
	}
	return nil
}

// claim leaves a run as it is unless it is still the next.
func (s *scope) claim(run *api.Run) error {
	if next, _, err := s.startable(); err != nil || next.ID != run.ID {
		return err
	}
	if run.IssueID != nil {
		i, err := issues.get(s, *run.IssueID)
		if err != nil {
			return err
		}
		if why, err := s.obstacle(&i); err != nil || why != "" { // as when a blocker was reopened
			return cmp.Or(err, s.cancelQueued(is("issueId", i.ID), why))
		} else if _, err := s.checkOut(i.ID, run); err != nil {
			return err
		}
	}
	run.Status, run.StartedAt = api.RunRunning, new(s.now)
	return cmp.Or(s.saveRun(run, "agent.run.started"), s.heartbeat(run))
}

// heartbeat keeps an agent's status in step with a run that has started or finished.
func (s *scope) heartbeat(run *api.Run) error {
	_, err := agentKind().update(s, run.AgentID, func(a *api.Agent) error {
		if a.LastHeartbeatAt = new(s.now); run.Status == api.RunFailed && a.Status == api.AgentRunning {
			a.Status = api.AgentFailed
		}
		return nil
	})
	return err
}

func (s *scope) checkOut(issue string, run *api.Run) (api.Issue, error) {
	i, err := issueKind().update(s, issue, func(i *api.Issue) error {
		if i.CheckoutRunID, i.ExecutionLockedAt = &run.ID, new(s.now); i.Status == api.IssueTodo || i.Status == api.IssueBlocked {
			i.Status = api.IssueInProgress
		}
		return nil
	})
	return i, cmp.Or(err, s.emit("issue.checked_out", "issue", i.ID, map[string]any{"identifier": i.Identifier, "agentId": run.AgentID, "runId": run.ID}))
}

func checkout(s *scope, p api.CheckoutParams) (none api.Checkout, _ error) {
	i, err := issues.show(s, api.RowRef{ID: p.IssueID})
	if err != nil {
		return none, err
	}
	run, err := runs.show(s, api.RowRef{ID: cmp.Or(p.RunID, s.actor.RunID)})
	if err != nil {
		return none, err
	}
	agent, err := agents.show(s, api.RowRef{ID: cmp.Or(p.AgentID, s.actor.AgentID, run.AgentID)})
	if err != nil {
		return none, err
	}
	why, err := s.obstacle(&i)
	switch {
	case err != nil:
		return none, err
	case run.AgentID != agent.ID || run.Status != api.RunRunning:
		why = "it is no running run of " + agent.Name
	case orEmpty(i.AssigneeAgentID) != agent.ID:
		why = "the issue is not assigned to " + agent.Name
	case orEmpty(i.CheckoutRunID) == run.ID:
		why = ""
	case i.CheckoutRunID != nil:
		why = "the run " + *i.CheckoutRunID + " does"
	case run.IssueID != nil:
		why = "it has another issue"
	case why == "":
		system := s.asSystem()
		system.actor.RunID, run.IssueID = run.ID, &i.ID
		i, err = system.checkOut(i.ID, &run)
		err = cmp.Or(err, s.saveRun(&run, "agent.run.updated"))
	}
	if why != "" {
		return none, wire.Errorf(api.CodeConflict, "runId: the run does not own %s: %s", i.Identifier, why)
	}
	return api.Checkout{IssueID: i.ID, Status: i.Status, AssigneeAgentID: i.AssigneeAgentID, CheckoutRunID: i.CheckoutRunID}, err
}
