package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) show(ctx context.Context, session string) (api.Session, error) {
	return client.Do(ctx, a.client, api.SessionShow, api.Target{Session: session})
}

func (a *app) lsCommand() *cobra.Command {
	var p api.ListParams
	var fleet bool
	cmd := a.command("ls", "List running and lost sessions", func(ctx context.Context, _ []string) error {
		sessions, err := client.Do(ctx, a.client, api.SessionList, p)
		var others api.Nodes
		if err == nil && fleet {
			others, err = a.nodes(ctx, api.NodeListParams{Sessions: true, All: p.All})
			for i := range sessions {
				sessions[i].Node = others.Self
			}
			sessions = append(sessions, others.Sessions...)
		}
		if err != nil {
			return err
		}
		return a.print(sessions, func() string {
			t := newTable("NAME", "NODE", "ID", "STATUS", "ACTIVITY", "BRANCH", "MODE", "AGE", "COMMAND")
			for _, s := range sessions {
				t.add(s.Name, s.Node, cell{fmt.Sprintf("%.8s", s.ID), dim}, status(s), activity(s), s.Branch, s.Mode, age(s.StartedAt), commandLine(s.Command))
			}
			for _, n := range others.Nodes {
				if n.State != api.NodeOnline {
					t.add("-", n.Name, "-", cell{n.State, red}, "", "", "-", lastSeen(n), cell{n.Reason, dim})
				}
			}
			if len(t) == 1 && !fleet {
				t[0] = slices.Delete(t[0], 1, 2)
			}
			return withoutEmptyColumns(t).String()
		})
	})
	cmd.Flags().BoolVar(&fleet, "fleet", false, "list the sessions of every host and fleet node too")
	cmd.Aliases = []string{"list"}
	cmd.Flags().BoolVarP(&p.All, "all", "a", false, "list ended sessions too")
	return cmd
}

// activity shows what a running agent is doing, and why if it needs someone.
func activity(s api.Session) cell {
	switch {
	case s.Agent == "" || s.Status != api.Running || s.Offline:
		return cell{}
	case s.Activity == api.Blocked:
		return cell{fmt.Sprintf("%s (%.40s)", s.Activity, s.ActivityReason), yellow}
	case s.Activity == api.Working:
		return cell{string(s.Activity), green}
	}
	return cell{string(s.Activity), dim}
}

func activityLine(c api.ActivityChange) string {
	if c.Reason == "" {
		return string(c.Activity)
	}
	return fmt.Sprintf("%s: %s (%s)", c.Activity, c.Reason, c.Source)
}

// status shows a session's status, and how it ended.
func status(s api.Session) cell {
	switch {
	case s.Offline:
		return cell{fmt.Sprintf("offline (was %s)", s.Status), dim}
	case s.Status == api.Running:
		return cell{string(s.Status), green}
	case s.Status == api.Lost:
		return cell{string(s.Status), yellow}
	case s.Signal != nil && s.Status == api.Stopped:
		return cell{fmt.Sprintf("%s (%s)", s.Status, *s.Signal), dim}
	case s.Signal != nil:
		return cell{fmt.Sprintf("%s (%s)", s.Status, *s.Signal), red}
	case s.ExitCode != nil && *s.ExitCode != 0:
		return cell{fmt.Sprintf("%s (%d)", s.Status, *s.ExitCode), red}
	case s.ExitCode != nil:
		return cell{fmt.Sprintf("%s (0)", s.Status), dim}
	}
	return cell{string(s.Status), dim}
}

func (a *app) showCommand() *cobra.Command {
	return a.command("show SESSION", "Describe a session", func(ctx context.Context, args []string) error {
		s, err := a.show(ctx, args[0])
		if err != nil {
			return err
		}
		return a.print(s, func() string {
			t := describe(s)
			if s.SandboxID == "" || s.Node != "" {
				return t.String()
			}
			// It may have been removed, and from inside it cannot be asked about.
			if b, err := client.Do(ctx, a.client, api.SandboxShow, api.SandboxTarget{Sandbox: s.SandboxID}); err == nil {
				return t.String() + "\nIts sandbox has:\n" + grants(b).String()
			}
			return t.String()
		})
	})
}

func describe(s api.Session) (t table) {
	optional := func(label, value string) {
		if value != "" {
			t.add(label, value)
		}
	}
	t.add("name", s.Name)
	optional("node", s.Node)
	t.add("id", s.ID)
	t.add("status", status(s))
	optional("agent", s.Agent)
	if shown := activity(s); shown.text != "" {
		t.add("activity", cell{activityLine(api.ActivityChange{Activity: s.Activity, Reason: s.ActivityReason, Source: s.ActivitySource}), shown.style})
	}
	if s.Question != nil {
		t.add("question", s.Question.Text)
		for i, choice := range s.Question.Choices {
			t.add(fmt.Sprint("choice ", i+1), fmt.Sprintf("%s (%s)", choice.Label, choice.Kind))
		}
	}
	t.add("command", commandLine(s.Command))
	t.add("folder", s.Cwd)
	optional("worktree", s.Worktree)
	optional("branch", s.Branch)
	optional("base", s.Base)
	optional("sandbox", s.Sandbox)
	optional("environment", s.Environment)
	mode := []string{string(s.Mode)}
	if s.Mode == api.TTY {
		mode[0] = fmt.Sprintf("tty %dx%d", s.Cols, s.Rows)
	}
	if s.Headless {
		mode = append(mode, "headless")
	}
	if s.Lossless {
		mode = append(mode, "lossless")
	}
	if s.Trace {
		mode = append(mode, "traced")
	}
	t.add("mode", strings.Join(mode, ", "))
	if s.PID != nil && s.HolderPID != nil {
		t.add("pid", fmt.Sprintf("%d (holder %d)", *s.PID, *s.HolderPID))
	}
	t.add("started", s.StartedAt.Local().Format(time.RFC3339))
	if s.StoppedAt != nil {
		t.add("ended", s.StoppedAt.Local().Format(time.RFC3339))
	}
	if s.Run > 1 {
		t.add("restarts", s.Run-1)
	}
	t.add("output", fmt.Sprint(s.OutputBytes, " bytes"))
	if s.Mode == api.Pipe {
		t.add("stderr", fmt.Sprint(s.StderrBytes, " bytes"))
	}
	optional("variables", strings.Join(s.EnvNames, " "))
	optional("client id", s.ClientID)
	optional("session id", s.SessionID)
	optional("adapter session id", s.AdapterSessionID)
	optional("metadata", string(s.Metadata))
	return t
}
