package cli

// What plugins have on the board: their declarations, and the objects that they see in issues.

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func (a *app) pluginBoardCommands() []*cobra.Command {
	var unbind bool
	agent := a.verb("agent ID KEY [AGENT]", "Say which local agent stands for a plugin's", api.ManagedBind.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		local := append(args, "")[2]
		if unbind != (local == "") {
			return usage("give either an AGENT, or --unbind")
		}
		return answer[any](ctx, c, api.ManagedBind.Name, object{"pluginKey": args[0], "agentKey": args[1], "agentId": local}, nil)
	})
	agent.Flags().BoolVar(&unbind, "unbind", false, "let none stand for it, which pauses it")
	list := a.verb("managed ID", "List a plugin's agents, projects, routines and skills", api.ManagedList.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		return answer(ctx, c, api.ManagedList.Name, object{"pluginKey": args[0]}, func(all []api.Managed) (string, error) {
			t := newTable("KIND", "KEY", "NAME", "NOTE")
			for _, m := range all {
				name, note := c.describeManaged(ctx, m)
				t.add(m.ResourceKind, m.ResourceKey, cmp.Or(name, "-"), cmp.Or(note, "-"))
			}
			return t.String(), nil
		})
	})
	return []*cobra.Command{agent, list}
}

func (c *boardCall) describeManaged(ctx context.Context, m api.Managed) (name, note string) {
	switch {
	case m.ResourceKind == "agent":
		agent := cmp.Or(m.Agent, new(api.Agent))
		if agent.RunsAs != nil {
			return agent.Name, "runs as " + c.nameOf(ctx, "agent", *agent.RunsAs)
		} else if len(agent.Command) > 0 {
			return agent.Name, "runs " + commandLine(agent.Command)
		}
		return agent.Name, "unbound: berth plugin agent " + m.PluginKey + " " + m.ResourceKey + " AGENT"
	case m.Project != nil:
		return m.Project.Name, ""
	case m.Routine != nil:
		return m.Routine.Title, m.Routine.Status
	case m.Skill != nil:
		return m.Skill.Slug, ""
	}
	return "", "not added yet"
}

// issueObjects lists what an issue's URLs point to.
func issueObjects(ctx context.Context, c *boardCall, issue object) (string, error) {
	var all []api.ExternalObject
	if err := c.call(ctx, api.IssueObjects.Name, object{"id": issue["id"]}, &all); len(all) == 0 {
		if wire.CodeOf(err) == api.CodeForbidden { // as in a sandbox
			return "", nil
		}
		return "", err
	}
	t := newTable("LINK", "STATUS", "URL", "TITLE")
	for _, o := range all {
		status := *cmp.Or(o.StatusLabel, &o.StatusCategory)
		if o.Liveness != "fresh" && o.Liveness != status {
			status += " (" + o.Liveness + ")"
		}
		t.add(*cmp.Or(o.DisplayKey, &o.ExternalID), status, o.URL, *cmp.Or(o.DisplayTitle, new("-")))
	}
	return "\n" + t.String(), nil
}
