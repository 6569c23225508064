package cli

// Runs, and where they work.

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// runsCommand is plural, since berth run starts a session.
func (a *app) runsCommand() *cobra.Command {
	cmd := a.nounCommand(noun{
		name: "run", short: "Follow and cancel the runs of the board's agents",
		filters: []option{
			{"status", "status", "list those with `STATUS`: queued, running, succeeded, failed or cancelled", asString},
			{"agent", "agentId", "list those of `AGENT`", asString},
			{"issue", "issueId", "list those at `ISSUE`", asString},
		},
		columns: []string{"ID:id", "STATUS:status", "AGENT:agentId", "ISSUE:issueId", "STARTED:startedAt", "NOTE:error|reasons"},
		more:    []*cobra.Command{a.cancelRunCommand(), a.waitRunCommand()},
	})
	cmd.Use = "runs"
	return cmd
}

func workspaceNoun() noun {
	return noun{
		name: "workspace", short: "List the worktrees, sandboxes and folders in which runs work",
		filters: []option{
			{"status", "status", "list those with `STATUS`: active or archived", asString},
			{"project", "projectId", "list those of `PROJECT`", asString},
			{"issue", "sourceIssueId", "list those of `ISSUE`", asString},
		},
		columns: []string{"NAME:name", "STATUS:status", "ISSUE:sourceIssueId", "BRANCH:branchName", "FOLDER:path"},
	}
}

// awaitRun returns a run once it is over.
func (c *boardCall) awaitRun(ctx context.Context, id string) (api.Run, error) {
	for out := (api.RunText{}); ; id = out.Run.ID {
		if err := c.call(ctx, api.RunOutput.Name, object{"id": id, "offset": out.Next, "wait": true}, &out); err != nil || out.Run.FinishedAt != nil {
			return out.Run, err
		}
	}
}

// printAnswer waits for a run, and fails unless that succeeds.
func (c *boardCall) printAnswer(ctx context.Context, id string) error {
	run, err := c.awaitRun(ctx, id)
	if err != nil {
		return err
	} else if run.Status != api.RunSucceeded {
		return wire.Errorf(api.CodeTurnFailed, "the run did not succeed: %s", *cmp.Or(run.Error, &run.Status))
	}
	return c.print(run, func() (text string) {
		for line := range strings.Lines(*cmp.Or(run.Answer, new(""))) {
			text += strings.TrimPrefix(indented(line), "  ")
		}
		return text
	})
}

func (a *app) waitRunCommand() *cobra.Command {
	return a.verb("wait RUN", "Wait until a run is over, and print its answer", api.RunOutput.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		return c.printAnswer(ctx, args[0])
	})
}

func (a *app) cancelRunCommand() *cobra.Command {
	return a.verb("cancel RUN", "Cancel a run, and wait until its session has stopped", api.RunCancel.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		if err := c.call(ctx, api.RunCancel.Name, object{"id": args[0]}, nil); err != nil {
			return err
		}
		run, err := c.awaitRun(ctx, args[0])
		if err != nil {
			return err
		}
		return c.print(run, nil)
	})
}

func (a *app) invokeCommand() *cobra.Command {
	var wait bool
	method, options := api.AgentInvoke.Name, []option{{"reason", "reason", "tell the agent `WHY`", asString}}
	cmd := a.verb("invoke AGENT TEXT", "Queue a run of an agent at a prompt, and print its id", method, options, func(ctx context.Context, c *boardCall, args []string) (err error) {
		c.fields["id"] = args[0]
		if c.fields["prompt"], err = boardText(args[1]); err != nil {
			return err
		}
		var run api.Run
		if err := c.call(ctx, method, c.fields, &run); err != nil {
			return err
		} else if wait {
			return c.printAnswer(ctx, run.ID)
		}
		return c.print(run, func() string { return run.ID + "\n" })
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the run is over, and print its answer")
	return cmd
}

// issueRuns lists an issue's newest runs.
func issueRuns(ctx context.Context, c *boardCall, issue object) (string, error) {
	var runs []api.Run
	if err := c.call(ctx, api.RunList.Name, object{"issueId": issue["id"], "limit": 10}, &runs); len(runs) == 0 {
		if wire.CodeOf(err) == api.CodeForbidden { // as in a sandbox
			return "", nil
		}
		return "", err
	}
	t := newTable("RUN", "STATUS", "AGENT", "AGE", "TOKENS", "COST")
	for _, run := range runs {
		u := run.Usage
		t.add(run.ID, run.Status, c.nameOf(ctx, "agent", run.AgentID), age(run.CreatedAt), fmt.Sprint(u.InputTokens+u.CachedInputTokens+u.OutputTokens), fmt.Sprintf("$%.2f", u.CostUSD))
	}
	return "\n" + t.String(), nil
}
