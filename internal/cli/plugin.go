package cli

// The commands that manage installed plugins.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "Install and manage Paperclip plugins", slices.Concat(
		a.pluginInstallCommands(),
		a.pluginViewCommands(),
		a.pluginSwitchCommands(),
		a.pluginRightsCommands(),
		a.pluginRecordsCommands(),
		a.pluginCallCommands(),
		a.pluginFenceCommands(),
		a.pluginBoardCommands(),
	)...)
}

// startPlugin calls a method that leaves a plugin running, and fails if its worker did.
func startPlugin[P any](ctx context.Context, a *app, method api.Method[P, api.Plugin], params P) error {
	p, err := client.Do(ctx, a.client, method, params)
	if err != nil {
		return err
	}
	if p.Status == api.PluginFailed {
		return wire.Errorf(api.CodeStartFailed, "the plugin %s is not running: %s; see berth plugin logs %[1]s", p.ID, p.Error)
	}
	return a.print(p, nil)
}

func (a *app) pluginSwitchCommands() []*cobra.Command {
	var company string
	var force bool
	enable := a.changing("enable ID", "Start a plugin, or add a company to it", func(ctx context.Context, args []string) error {
		return startPlugin(ctx, a, api.PluginEnable, api.PluginSwitchParams{Op: a.operation(), Plugin: args[0], Company: company})
	})
	disable := a.changing("disable ID", "Stop a plugin, or take a company from it", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.PluginDisable, api.PluginSwitchParams{Op: a.operation(), Plugin: args[0], Company: company})
	})
	restart := a.changing("restart ID", "Start a plugin's worker afresh", func(ctx context.Context, args []string) error {
		return startPlugin(ctx, a, api.PluginRestart, api.PluginChangeParams{Op: a.operation(), Plugin: args[0]})
	})
	skip := a.changing("skip ID", "Give up an event that keeps killing a plugin's worker", func(ctx context.Context, args []string) error {
		return startPlugin(ctx, a, api.PluginSkip, api.PluginChangeParams{Op: a.operation(), Plugin: args[0]})
	})
	remove := a.changing("rm ID", "Delete a plugin, with its config and data", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.PluginRemove, api.PluginRemoveParams{Op: a.operation(), Plugin: args[0], Force: force})
	})
	remove.Flags().BoolVar(&force, "force", false, "even if some of its data cannot be deleted")
	return []*cobra.Command{
		companyFlag(enable, &company, "enable it for `COMPANY` too, an id or a name"),
		companyFlag(disable, &company, "disable it only for `COMPANY`, an id or a name"),
		restart, skip, remove, a.pluginConfigCommand(),
	}
}

func (a *app) pluginRightsCommands() []*cobra.Command {
	capability := func(use, short string, method api.Method[api.PluginCapabilityParams, api.Plugin]) *cobra.Command {
		return a.changing(use, short, func(ctx context.Context, args []string) error {
			return do(ctx, a, method, api.PluginCapabilityParams{Op: a.operation(), Plugin: args[0], Capability: args[1]})
		})
	}
	trust := func(use, short string, trusted bool) *cobra.Command {
		return a.changing(use, short, func(ctx context.Context, args []string) error {
			return startPlugin(ctx, a, api.PluginTrust, api.PluginTrustParams{Op: a.operation(), Plugin: args[0], Trusted: trusted})
		})
	}
	return []*cobra.Command{
		capability("grant ID CAPABILITY", "Give a plugin a capability that it asks for", api.PluginGrant),
		capability("revoke ID CAPABILITY", "Take a capability away, also from calls in flight", api.PluginRevoke),
		trust("trust ID", "Run a plugin with no sandbox, with all your files and your network", true),
		trust("untrust ID", "Put a plugin back in its sandbox", false),
	}
}

func (a *app) pluginConfigCommand() *cobra.Command {
	var company string
	cmd := a.changing("config ID [JSON]", "Print a plugin's config, or replace it; - reads it", func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			saved, err := client.Do(ctx, a.client, api.PluginConfigGet, api.PluginCompanyRef{Plugin: args[0], Company: company})
			if err != nil {
				return err
			}
			return writeJSON(os.Stdout, saved.Config)
		}
		text, err := textArgument(args[1], api.MaxPluginConfig)
		if err != nil {
			return err
		}
		var config json.RawMessage
		if err := json.Unmarshal(text, &config); err != nil {
			return usage("the config is not JSON: %v", err)
		}
		saved, err := client.Do(ctx, a.client, api.PluginConfigure,
			api.PluginConfigureParams{Op: a.operation(), Plugin: args[0], Company: company, Config: config})
		if err != nil {
			return err
		}
		for _, warning := range saved.Warnings {
			fmt.Fprintln(os.Stderr, "berth: the plugin warns:", plain(warning))
		}
		return a.print(saved.Config, nil)
	})
	return companyFlag(cmd, &company, "the `COMPANY` whose config it is, if not the default one")
}
