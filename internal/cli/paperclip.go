package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/provider"
)

func (a *app) paperclipCommand() *cobra.Command {
	pack := a.local("package DIR", "Write berth as a Paperclip plugin that provides sandboxes", func(_ context.Context, args []string) error {
		if args[0] == "" {
			return usage("the folder's name is empty")
		}
		dir, err := filepath.Abs(args[0])
		if err == nil {
			err = provider.Package(dir)
		}
		if err != nil {
			return err
		}
		return a.print(map[string]string{"id": provider.ID, "dir": dir}, func() string {
			return fmt.Sprintf("Wrote %s to %s. Install that folder in Paperclip as a local plugin.\n", provider.ID, dir)
		})
	})
	pack.Long = `Write berth as a Paperclip plugin, whose sandbox provider has the driver key
berth. DIR is new, empty or an earlier package, and gets a copy of this binary.
If BERTH_HOME is set, the plugin uses that home too.`
	worker := a.local("worker", "Be that plugin's worker, on stdio", func(context.Context, []string) error {
		return provider.Run(a.client)
	})
	relay := a.local("relay PORT", "Join stdio to a port, for the worker's ingress", func(_ context.Context, args []string) error {
		return provider.Relay(args[0])
	})
	relay.Hidden = true
	return group("paperclip", "Provide sandboxes to a Paperclip server", pack, worker, relay)
}
