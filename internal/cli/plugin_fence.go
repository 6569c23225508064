package cli

// The commands that say what a plugin may reach.

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) pluginFenceCommands() []*cobra.Command {
	rules := func(use, short string, method api.Method[api.PluginRulesParams, api.Plugin]) *cobra.Command {
		return a.changing(use, short, func(ctx context.Context, args []string) error {
			return do(ctx, a, method, api.PluginRulesParams{Op: a.operation(), Plugin: args[0], Rules: args[1:]})
		})
	}
	var p api.PluginFolderParams
	var revoke bool
	folder := a.changing("folder ID KEY [PATH]", "Grant a plugin one of the folders that it asks for", func(ctx context.Context, args []string) (err error) {
		p.Op, p.Plugin, p.Key = a.operation(), args[0], args[1]
		switch {
		case revoke && len(args) == 2:
			return do(ctx, a, api.PluginSetFolder, p)
		case revoke || len(args) == 2 || args[2] == "":
			return usage("give either a PATH to grant, or --revoke")
		}
		if p.Path, err = absolute(ctx, args[2]); err != nil {
			return err
		}
		return startPlugin(ctx, a, api.PluginSetFolder, p)
	})
	folder.Flags().BoolVar(&revoke, "revoke", false, "take the folder back; its files stay")
	folder.Flags().BoolVar(&p.ReadOnly, "read-only", false, "even if the plugin asks to write")
	return []*cobra.Command{
		companyFlag(folder, &p.Company, "the `COMPANY` whose folder it is, if not the default one"),
		rules("allow ID HOST[:PORT]…", "Let a plugin connect to hosts", api.PluginAllow),
		rules("deny ID HOST[:PORT]…", "Take hosts from a plugin, and close its connections to them", api.PluginDeny),
	}
}
