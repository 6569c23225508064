package foreman

// The runs of an agent that is pinned to a node. Their sessions are that machine's, and cannot reach this board.

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/wire"
)

const pinnedHowTo = `Work in the current folder. You are on another machine than the board, and cannot reach it.
The run ends with your turn, and what you say last is your answer: it is put on the issue, for review.`

// SetNodes says how to reach other machines. Call it before Start.
func (s *Service) SetNodes(nodes *fleet.Service) { s.nodes = nodes }

// nodeOf returns the node that a run's session is on, or will be on; "" for this machine.
func (s *Service) nodeOf(run api.Run) string {
	if run.SessionID != nil {
		_, node := api.SplitNode(*run.SessionID)
		return node
	}
	job, _ := s.board.Job(run) // a launch here reports the failure
	return job.Agent.Node
}

// followPinned is follow for a run on a node. While that is offline, the run waits.
func (s *Service) followPinned(run api.Run, node string) (err error) {
	// The connection is shared, so the client is not closed.
	c := client.New(&client.Options{Remote: true, Connect: func(ctx context.Context) (*wire.Peer, error) { return s.nodes.Peer(ctx, node) }})
	ctx, cancel := context.WithCancel(s.ctx)
	watched := make(chan struct{})
	go func(run api.Run) {
		defer close(watched)
		defer cancel()
		_ = s.board.Queue.Until(ctx, func() (bool, error) { // a failure is met again below
			now, err := s.reload(run)
			return now.Ending != nil, err
		})
	}(run)
	var ending board.Ending
	failed := s.whileOffline(ctx, func() (err error) {
		ending, err = s.workPinned(ctx, c, run, node)
		return err
	})
	interrupted := ctx.Err() != nil
	cancel()
	<-watched
	if run, err = s.reload(run); err != nil || interrupted && run.Ending == nil {
		return cmp.Or(err, ctx.Err())
	} else if unrecorded(failed) && run.Ending == nil { // the next call finds it started
		return failed
	} else if failed != nil {
		ending = failure("on node %s: %v", node, failed)
	}
	if run, err = s.board.End(run, ending); err != nil {
		return err
	}

	stop := func() error {
		_, err := client.Do(s.ctx, c, api.SessionStop, api.StopParams{Session: pinnedName(run)})
		return err
	}
	// A refusal means that it is gone, or that its node is.
	if run.SessionID == nil {
		_ = stop() // it may have started all the same
	} else {
		_ = s.whileOffline(s.ctx, stop)
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	return s.board.Finish(run, api.Usage{}, 0)
}

func pinnedName(run api.Run) string { return fmt.Sprintf("run-%.13s", run.ID) }

// whileOffline calls do again after each change to the nodes, until it reaches its node.
func (s *Service) whileOffline(ctx context.Context, do func() error) error {
	return s.nodes.Changed.Until(ctx, func() (bool, error) {
		if err := do(); wire.CodeOf(err) != api.CodeOffline {
			return true, err
		}
		return false, nil
	})
}

// workPinned starts a run's session unless it has one, and waits for its ending.
func (s *Service) workPinned(ctx context.Context, c *client.Client, run api.Run, node string) (e board.Ending, err error) {
	if run, err = s.reload(run); err == nil && run.SessionID == nil {
		run, err = s.launchPinned(ctx, c, run, node)
	}
	if err != nil {
		return e, err
	}
	id, _ := api.SplitNode(*run.SessionID)
	session, err := client.Do(ctx, c, api.SessionShow, api.Target{Session: id})
	if err != nil {
		return e, err
	} else if session.Agent != "" {
		var turn api.Turn
		err := s.nodes.Changed.Until(ctx, func() (done bool, err error) { // a blocked agent is waited for
			turn, err = client.Do(ctx, c, api.AgentWait, api.AgentWaitParams{Session: id, PromptID: *run.TaskID})
			return turn.Done, err
		})
		if turn.Error != "" {
			return failure("its turn failed: %s", turn.Error), err
		}
		return board.Ending{Status: api.RunSucceeded, Answer: turn.Answer}, err
	}

	if session, err = client.Do(ctx, c, api.SessionWait, api.WaitParams{Session: id, Run: run.SessionRun}); err != nil {
		return e, err
	} else if session.Status == api.Stopped {
		return board.Ending{Status: api.RunCancelled, Error: "its session on " + node + " was stopped"}, nil
	} else if session.ExitCode == nil || *session.ExitCode != 0 {
		return failure("its session did not end well; see berth show %s", api.AtNode(pinnedName(run), node)), nil
	}
	chunk, err := client.Do(ctx, c, api.SessionRead, api.LogsParams{Session: id, From: new(max(0, session.OutputBytes-api.MaxRunText))})
	return board.Ending{Status: api.RunSucceeded, Answer: strings.TrimSpace(string(chunk.Data))}, err
}

// launchPinned starts a run's session, and gives it its task: an agent as a prompt, any other
// program on its standard input. Both calls have operation ids, so it may be called again.
func (s *Service) launchPinned(ctx context.Context, c *client.Client, run api.Run, node string) (_ api.Run, err error) {
	l := new(launch)
	if l.Job, err = s.board.Job(run); err != nil {
		return run, err
	}
	a := l.Agent
	p := api.RunParams{
		Op: api.Op{OperationID: "board-run:" + run.ID}, Name: pinnedName(run), Command: a.Command, Cwd: a.NodeDir,
		Agent: a.Kind, Headless: a.Headless, Sandbox: a.Sandbox, Size: api.Size{Cols: 120, Rows: 36},
	}
	if len(a.Command) == 0 {
		return run, fmt.Errorf("the agent %s has no command", a.Name)
	} else if i := l.Issue; i != nil && i.Held {
		return run, fmt.Errorf("the issue has just been held")
	} else if i != nil {
		p.Env = map[string]string{"BERTH_ISSUE": i.Identifier}
	}
	if kind := cmp.Or(a.Kind, filepath.Base(a.Command[0])); kind != api.AgentClaude && kind != api.AgentCodex {
		p.Mode = api.Pipe
	}
	session, err := client.Do(ctx, c, api.SessionRun, p)
	if err != nil {
		return run, err
	} else if api.CheckName(session.ID) != nil {
		return run, fmt.Errorf("it gave its session the id %.80q", session.ID)
	}
	op, task := api.Op{OperationID: "board-task:" + run.ID}, l.task("").Text+l.kitText()
	var prompt api.Prompt
	if session.Agent != "" {
		prompt, err = client.Do(ctx, c, api.AgentPrompt, api.PromptParams{Op: op, Session: session.ID, Text: task})
	} else {
		_, err = client.Do(ctx, c, api.SessionType, api.TypeParams{Op: op, Session: session.ID, Text: task, Enter: true, EOF: true})
		if code := wire.CodeOf(err); code == api.CodeSessionEnded || code == api.CodeConflict { // it need not read
			err = nil
		}
	}
	if err != nil {
		return run, err
	}
	return s.board.SeatOnNode(run, api.AtNode(session.ID, node), cut(prompt.ID, api.MaxLocator))
}
