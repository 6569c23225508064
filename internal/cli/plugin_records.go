package cli

// The command that shows what a plugin has reported.

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) pluginRecordsCommands() []*cobra.Command {
	var p api.PluginRecordsParams
	cmd := a.command("records ID", "Print a plugin's activity, metrics, telemetry, spans and undelivered events", func(ctx context.Context, args []string) error {
		p.Plugin, p.Limit = args[0], min(p.Limit, api.MaxPluginRecords)
		records, err := client.Do(ctx, a.client, api.PluginRecords, p)
		if err != nil {
			return err
		}
		return a.print(records, func() string {
			t := newTable("TIME", "KIND", "NAME", "DATA")
			for _, r := range records {
				t.add(r.Time.Local().Format(time.DateTime), r.Kind, r.Name, string(r.Data))
			}
			return t.String()
		})
	})
	cmd.Flags().StringVar(&p.Kind, "kind", "", "only one `KIND`: activity, metric, telemetry, span or undelivered")
	cmd.Flags().IntVar(&p.Limit, "tail", 0, "only the last `N`")
	return []*cobra.Command{companyFlag(cmd, &p.Company, "only those of `COMPANY`, an id or a name")}
}
