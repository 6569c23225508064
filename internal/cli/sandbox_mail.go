package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) sandboxGrantCommands() []*cobra.Command {
	var remove bool
	cmd := a.changing("mail-to BOX SESSION…", "Let a sandbox's sessions write to other sessions", func(ctx context.Context, args []string) error {
		p := api.SandboxMailParams{Op: a.operation(), Sandbox: args[0], Add: args[1:]}
		if remove {
			p.Add, p.Remove = nil, p.Add
		}
		sandbox, err := client.Do(ctx, a.client, api.SandboxGrantMail, p)
		if err != nil {
			return err
		}
		return a.print(sandbox, nil)
	})
	cmd.Long = `Let a sandbox's sessions write to other sessions, list them, and read their history.

A grant is for one session: the one that has the name now, or else the next that
the sandbox finds with it. Grant the name again to pass it to a later one.

An agent outside a sandbox acts on what it is sent, with all of your rights.`
	cmd.Flags().BoolVar(&remove, "remove", false, "take the grants back")
	return []*cobra.Command{cmd, a.sandboxToolCommand()}
}
