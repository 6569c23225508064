package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) sandboxGrantCommands() []*cobra.Command {
	var remove bool
	cmd := a.changing("mail-to BOX SESSION…", "Let a sandbox's sessions write to other sessions", func(ctx context.Context, args []string) error {
		p := api.SandboxMailParams{Op: a.operation(), Sandbox: args[0], Add: args[1:]}
		if remove {
			p.Add, p.Remove = nil, p.Add
		}
		return do(ctx, a, api.SandboxGrantMail, p)
	})
	cmd.Long = `Let a sandbox's sessions write to other sessions, list them, and read their history.

A grant is for one session: the one that has the name now, or else the next that
the sandbox finds with it. Grant the name again to pass it to a later one.

An agent outside a sandbox acts on what it is sent, with all of your rights.`
	cmd.Flags().BoolVar(&remove, "remove", false, "take the grants back")
	return []*cobra.Command{cmd, a.sandboxToolCommand()}
}

func (a *app) sandboxToolCommand() *cobra.Command {
	var remove bool
	cmd := a.changing("tool BOX PLUGIN[:NAME]…", "Let a sandbox's sessions use plugins' tools", func(ctx context.Context, args []string) error {
		p := api.SandboxToolsParams{Op: a.operation(), Sandbox: args[0], Add: args[1:]}
		if remove {
			p.Add, p.Remove = nil, p.Add
		}
		return do(ctx, a, api.SandboxGrantTools, p)
	})
	cmd.Long = `Let a sandbox's sessions use one of a plugin's tools, or all that it has now or later.

A tool acts with its plugin's rights, which may reach beyond the sandbox.`
	cmd.Flags().BoolVar(&remove, "remove", false, "take the grants back")
	return cmd
}
