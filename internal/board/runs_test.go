package board

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// drain starts and finishes runs until none is queued, or limit have run. work is what each does, as its agent.
func (r *clockRig) drain(limit int, work func(agent *clockRig, issue string)) (count int) {
	r.t.Helper()
	for ; count < limit; count++ {
		var run api.Run
		if err := r.Claim(func(claimed api.Run) { run = claimed }); err != nil {
			r.t.Fatal(err)
		} else if run.ID == "" {
			break
		}
		agent := &clockRig{scope: r.system(r.company), t: r.t}
		agent.actor = api.Actor{Type: api.ActorAgent, ID: run.AgentID, AgentID: run.AgentID, RunID: run.ID}
		work(agent, *run.IssueID)
		if _, err := r.End(run, Ending{Status: api.RunSucceeded}); err != nil {
			r.t.Fatal(err)
		} else if err := r.Finish(run, api.Usage{}, 0); err != nil {
			r.t.Fatal(err)
		}
	}
	return count
}

func finish(agent *clockRig, issue string) {
	setField(agent, issueKind(), issue, "status", api.IssueDone)
}

func TestWorkLeftBehindABlockerCountsAsAWakeUp(t *testing.T) {
	withClock(t, func(r *clockRig) {
		const long = api.MaxRunHops + 5
		addRow(r, issueKind(), api.IssueParams{Title: "First", AssigneeAgentID: "coder"})
		count := r.drain(long, func(agent *clockRig, issue string) {
			addRow(agent, issueKind(), api.IssueParams{Title: "Next", AssigneeAgentID: "coder", BlockedByIssueIDs: []string{issue}})
			finish(agent, issue)
		})
		said, _ := comments.all(r.scope, where{})
		if count != api.MaxRunHops+1 || len(said) != 1 || !strings.Contains(said[0].Body, "No run was queued") {
			t.Fatalf("an agent gave itself %d runs; the comments are %+v", count, said)
		}

		// A long plan that one run made is no loop.
		addRow(r, issueKind(), api.IssueParams{Title: "Plan", AssigneeAgentID: "coder"})
		r.drain(1, func(agent *clockRig, issue string) {
			for n := range long {
				addRow(agent, issueKind(), api.IssueParams{Title: "Step", AssigneeAgentID: "coder", BlockedByIssueIDs: []string{fmt.Sprint("BER-", count+2+n)}})
			}
			finish(agent, issue)
		})
		if steps := r.drain(2*long, finish); steps != long {
			t.Errorf("%d of %d steps ran", steps, long)
		}
	})
}

func TestReopeningABlockerIsNoWayToLoop(t *testing.T) {
	withClock(t, func(r *clockRig) {
		addRow(r, issueKind(), api.IssueParams{Title: "Work", AssigneeAgentID: "coder"})
		addRow(r, issueKind(), api.IssueParams{Title: "Review", AssigneeAgentID: "coder", BlockedByIssueIDs: []string{"BER-1"}})
		work, _ := issues.get(r.scope, "BER-1")
		count := r.drain(2*api.MaxRunHops, func(agent *clockRig, issue string) {
			setField(agent, issueKind(), work.ID, "status", map[bool]string{true: api.IssueDone, false: api.IssueTodo}[issue == work.ID])
		})
		if count != api.MaxRunHops+2 {
			t.Errorf("they had %d runs", count)
		}
	})
}

func TestAnIssueThatWasMovedTooDeepStillRuns(t *testing.T) {
	withClock(t, func(r *clockRig) {
		addRow(r, issueKind(), api.IssueParams{Title: "Root"})
		for n := range api.MaxBoardList {
			addRow(r, issueKind(), api.IssueParams{Title: "Child", ParentID: fmt.Sprint("BER-", n+1)})
		}
		deepest := fmt.Sprint("BER-", api.MaxBoardList+1)
		setField(r, issueKind(), deepest, "assigneeAgentId", "coder")
		setField(r, issueKind(), deepest, "status", api.IssueTodo)
		addRow(r, issueKind(), api.IssueParams{Title: "Above", AssigneeAgentID: "coder"})
		setField(r, issueKind(), "BER-1", "parentId", fmt.Sprint("BER-", api.MaxBoardList+2))
		if count := r.drain(3, finish); count != 2 {
			t.Errorf("%d of 2 issues ran", count)
		}
	})
}

func TestARunIsFoundByAUniquePrefix(t *testing.T) {
	withClock(t, func(r *clockRig) {
		for id, company := range map[string]string{"ab1x": r.company.ID, "ab2x": r.company.ID, "ab2y": "other", "cd": "other"} {
			s := r.system(api.Company{ID: company})
			if err := s.write(func() error { return runs.put(s, &api.Run{Row: api.Row{ID: id}}) }); err != nil {
				t.Fatal(err)
			}
		}
		for ref, want := range map[string]string{"ab1x": "ab1x", "ab2": "ab2x", "ab": api.CodeAmbiguous, "c": api.CodeNotFound, "": api.CodeNotFound} {
			run, err := showRun(r.scope, api.RowRef{ID: ref})
			got := run.ID
			if err != nil {
				got = wire.CodeOf(err)
			}
			if got != want {
				t.Errorf("%q finds %q, not %q", ref, got, want)
			}
		}
	})
}
