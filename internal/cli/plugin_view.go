package cli

// The commands that show plugins. All that a plugin wrote goes through plain.

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) pluginViewCommands() []*cobra.Command {
	list := a.command("ls", "List the plugins", func(ctx context.Context, _ []string) error {
		plugins, err := client.Do(ctx, a.client, api.PluginList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(plugins, func() string {
			t := newTable("ID", "VERSION", "STATUS", "NAME")
			for _, p := range plugins {
				t.add(p.ID, p.Version, pluginStatus(p), p.DisplayName)
			}
			return t.String()
		})
	})
	show := a.command("show ID", "Show a plugin's status, companies and grants", func(ctx context.Context, args []string) error {
		p, err := client.Do(ctx, a.client, api.PluginShow, api.PluginRef{Plugin: args[0]})
		if err != nil {
			return err
		}
		return a.print(p, func() string { return describePlugin(p) })
	})
	health := a.command("health ID", "Ask a plugin's worker how it is", func(ctx context.Context, args []string) error {
		health, err := client.Do(ctx, a.client, api.PluginCheckHealth, api.PluginRef{Plugin: args[0]})
		if err != nil {
			return err
		}
		return a.print(health, func() string { return plain(healthText(health)) + "\n" })
	})
	return []*cobra.Command{list, show, health, a.pluginLogsCommand()}
}

func pluginStatus(p api.Plugin) cell {
	switch {
	case p.Status == api.PluginFailed:
		return cell{string(p.Status), red}
	case p.Status != api.PluginReady:
		return cell{string(p.Status), dim}
	case p.Health != nil && p.Health.Status != "ok":
		return cell{"ready (health: " + p.Health.Status + ")", yellow}
	}
	return cell{string(p.Status), green}
}

func healthText(h api.PluginHealth) string { return strings.TrimSuffix(h.Status+": "+h.Message, ": ") }

func describePlugin(p api.Plugin) string {
	var t table
	row := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				t.add(cell{label, dim}, value)
				label = ""
			}
		}
	}
	row("id", p.ID)
	row("name", p.DisplayName)
	row("version", p.Version)
	row("source", p.Source)
	t.add(cell{"status", dim}, pluginStatus(p))
	row("error", p.Error)
	if p.RetryAt != nil {
		row("next start", p.RetryAt.Local().Format(time.TimeOnly))
	}
	if p.PID != nil {
		row("pid", fmt.Sprint(*p.PID))
	}
	if p.Health != nil {
		row("health", healthText(*p.Health))
	}
	row("restarts", fmt.Sprint(p.Restarts))
	if p.Trusted {
		t.add(cell{"sandbox", dim}, cell{"none: it is trusted", yellow})
	}
	for _, c := range p.Companies {
		if c.ConfigError != "" {
			c.Name += " (its config: " + c.ConfigError + ")"
		}
		row("company", c.Name)
	}
	row("granted", p.Granted...)
	row("revoked", slices.DeleteFunc(p.Capabilities, func(c string) bool { return slices.Contains(p.Granted, c) })...)
	row("network", p.Allow...)
	for _, f := range p.Folders {
		if !f.Writable {
			f.Path += " (read-only)"
		}
		if i := slices.IndexFunc(p.Companies, func(c api.PluginCompany) bool { return c.ID == f.CompanyID }); i < 0 {
			f.Key += " of " + f.CompanyID
		} else if len(p.Companies) > 1 {
			f.Key += " of " + p.Companies[i].Name
		}
		row("folder", f.Key+": "+f.Path)
	}
	return t.String()
}

func (a *app) pluginLogsCommand() *cobra.Command {
	var follow bool
	var tail int
	cmd := a.command("logs ID", "Print a plugin's log, with what its worker wrote", func(ctx context.Context, args []string) error {
		for p := (api.PluginLogsParams{Plugin: args[0], Limit: min(tail, api.MaxPluginLogLines)}); ; {
			page, err := client.Do(ctx, a.client, api.PluginLogs, p)
			if err != nil {
				return err
			}
			for _, line := range page.Lines {
				if a.json {
					err = writeJSON(os.Stdout, line)
				} else {
					text := strings.TrimSpace(line.Message + " " + string(line.Meta))
					_, err = fmt.Printf("%s %-6s %-5s %s\n", line.Time.Local().Format(time.DateTime), line.Source, line.Level, plain(text))
				}
				if err != nil {
					return err
				}
			}
			if !follow {
				return nil
			}
			p.After, p.Limit, p.Wait = page.Cursor, 0, true
		}
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	cmd.Flags().IntVar(&tail, "tail", 0, "start with only the last `N` lines")
	return cmd
}
