package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/top"
)

func (a *app) topCommand() *cobra.Command {
	cmd := a.command("top", "Watch every session, those that need attention first", func(ctx context.Context, _ []string) error {
		if a.json {
			return usage("top has no JSON; use berth ls --json, and berth events --follow --json for changes")
		} else if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
			return usage("top needs a full-screen terminal for its input and output; berth ls prints the list once, and ssh -t gives a terminal")
		}
		self, err := os.Executable()
		if err != nil {
			return fmt.Errorf("cannot find berth's own binary, which top needs to attach: %w", err)
		}
		a.dialed.Store(true) // top draws the whole screen
		return top.Run(ctx, top.Options{Client: a.client, Berth: self, Flags: a.host.flags(), DetachKey: a.config.Attach.DetachKey.String(), Inherit: a.inherit()})
	})
	cmd.Long = `Watch every session, live, with a preview of the selected one. Blocked sessions
come first, the longest wait at the top.

Enter attaches, and detaching returns to the list. n starts a session, p prompts,
s stops, / searches, ? lists every key and q quits.`
	return cmd
}
