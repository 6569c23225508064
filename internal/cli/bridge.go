package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/bridge"
)

func (a *app) bridgeCommand() *cobra.Command {
	o := bridge.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd := a.local("bridge KIND CMD…", "Run a headless agent for this session", func(ctx context.Context, args []string) error {
		o.Kind, o.Command, o.Client, o.Session = args[0], args[1:], a.client, os.Getenv("BERTH_SESSION")
		if o.Session == "" {
			return usage("a bridge runs only as a session's program; use berth run --headless")
		}
		a.failure = statusOwn
		status, err := bridge.Run(ctx, o)
		if status != 0 {
			return exit{status, err}
		}
		return err
	})
	cmd.Hidden = true
	cmd.Flags().StringVar(&o.Resume, "resume", "", "go on with the agent's `CONVERSATION`")
	return cmd
}
