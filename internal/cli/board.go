package cli

// The board's nouns.

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) boardCommands() (commands []*cobra.Command) {
	for _, n := range []noun{
		a.issueNoun(),
		a.agentNoun(),
		projectNoun(),
		goalNoun(),
		a.routineNoun(),
		a.approvalNoun(),
		a.interactionNoun(),
		skillNoun(),
		labelNoun(),
		workspaceNoun(),
		companyNoun(),
	} {
		commands = append(commands, a.nounCommand(n))
	}
	commands = append(commands, a.accessCommands()...)
	return append(commands, a.runsCommand(), a.documentCommand(), a.attachmentCommand(), a.pendingCommand())
}

var descriptionOption = option{"description", "description", "what it is for; - reads `TEXT` from standard input", asText}

func companyNoun() noun {
	return noun{
		name: "company", short: "Keep one group's work and plugin data apart from another's", arg: "NAME", key: "name",
		options: []option{descriptionOption},
		edits:   []option{{"status", "status", "its `STATUS`: active, paused or archived", asString}},
		columns: []string{"ID:id", "PREFIX:issuePrefix", "STATUS:status", "NAME:name"},
	}
}

func projectNoun() noun {
	return noun{
		name: "project", short: "Register the folders in which agents work", arg: "NAME", key: "name",
		options: []option{
			{"dir", "dir", "its `FOLDER`, which must exist (a new project's default: this one)", asPath},
			descriptionOption,
			{"status", "status", "its `STATUS`: backlog, planned, in_progress, completed or cancelled", asString},
			{"goal", "goalId", "the `GOAL` that it serves", asString},
			{"lead", "leadAgentId", "the `AGENT` that leads it", asString},
			{"color", "color", "its `COLOUR`, such as #64748b", asString},
		},
		columns: []string{"ID:id", "NAME:name", "FOLDER:dir"},
		extend: func(cmd *cobra.Command) func(object) error {
			return func(fields object) (err error) {
				if cmd.Name() == "add" && fields["dir"] == nil {
					fields["dir"], err = absolute(cmd.Context(), "")
				}
				return err
			}
		},
	}
}

func goalNoun() noun {
	level := option{"level", "level", "its `LEVEL`: company, team, agent or task", asString}
	status := option{"status", "status", "its `STATUS`: planned, active, achieved or cancelled", asString}
	return noun{
		name: "goal", short: "Say what projects and issues are for", arg: "TITLE", key: "title",
		options: []option{
			descriptionOption, level, status,
			{"parent", "parentId", "the `GOAL` that it is part of", asString},
			{"owner", "ownerAgentId", "the `AGENT` that answers for it", asString},
		},
		filters: []option{level, status},
		columns: []string{"ID:id", "LEVEL:level", "STATUS:status", "TITLE:title"},
	}
}

func labelNoun() noun {
	return noun{
		name: "label", short: "Mark issues", arg: "NAME", key: "name",
		options: []option{{"color", "color", "its `COLOUR`, such as #64748b", asString}},
		columns: []string{"NAME:name", "COLOUR:color"},
	}
}

func skillNoun() noun {
	return noun{
		name: "skill", short: "Keep know-how that agents are handed at launch", arg: "SLUG", key: "slug",
		options: []option{
			{"name", "name", "its `NAME` (default: its slug)", asString},
			descriptionOption,
			{"body", "markdown", "its SKILL.md; - reads `TEXT` from standard input", asText},
		},
		columns: []string{"SLUG:slug", "NAME:name", "DESCRIPTION:description"},
	}
}

func (a *app) agentNoun() noun {
	return noun{
		name: "agent", short: "Name the ways to launch an agent, to give it issues", arg: "NAME", key: "name", rest: "command",
		options: []option{
			{"agent", "kind", "its `KIND`: claude, codex, acp or none (default: after the command's name)", asString},
			{"headless", "headless", "run it over its own protocol, without its terminal interface", asSwitch},
			{"instructions", "instructions", "its standing orders; - reads `TEXT` from standard input", asText},
			{"skill", "skillIds", "hand it `SKILL` at launch", asList},
			{"environment", "environment", "run it in the environment `NAME`, with its task on standard input", asString},
			{"node", "node", "run it on the machine `NODE`", asString},
			{"node-dir", "nodeDir", "its working `FOLDER` on that machine (default: the home folder)", asString},
			{"max-runs", "maxRuns", "let it have `N` runs at once (default 1)", asNumber},
			{"role", "role", "its `ROLE`, such as engineer, qa or researcher", asString},
			{"title", "title", "its job `TITLE`", asString},
			{"reports-to", "reportsTo", "the `AGENT` that it reports to", asString},
		},
		filters: []option{{"status", "status", "list those with `STATUS`: idle, running, paused, error or terminated", asString}},
		columns: []string{"NAME:name", "STATUS:status", "ROLE:role", "COMMAND:command"},
		extend:  agentSandboxFlags,
		more: []*cobra.Command{
			a.invokeCommand(),
			a.act("pause AGENT", "Keep an agent's runs from starting", api.AgentPause.Name),
			a.act("resume AGENT", "Let an agent's runs start again", api.AgentResume.Name),
		},
	}
}

// agentSandboxFlags are those of run, except that --secret needs no sandbox.
func agentSandboxFlags(cmd *cobra.Command) func(object) error {
	var flags sandboxFlags
	sandboxed := cmd.Flags().Bool("sandbox", false, "give each run a sandbox with these options, which replace any that it had")
	flags.addTo(cmd)
	cmd.Flag("secret").Usage = "give its runs the secret `NAME`, as a variable"
	return func(fields object) error {
		options, err := flags.options(cmd.Context())
		if secret := cmd.Flag("secret"); secret.Changed {
			fields["secrets"], _ = option{flag: "secret", form: asList}.value(cmd) // a list cannot fail
			options.Secrets, secret.Changed = nil, false
		}
		switch {
		case cmd.Name() == "add" && fields["command"] == nil:
			return usage("COMMAND is missing; give it after --, as in berth agent add coder -- claude")
		case *sandboxed:
			fields["sandbox"] = options
		case flags.given() != "":
			return usage("--%s goes with --sandbox", flags.given())
		case cmd.Flags().Changed("sandbox"):
			fields["sandbox"] = nil
		}
		return err
	}
}
