package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) eventsCommand() *cobra.Command {
	var after int64
	var follow bool
	cmd := a.command("events", "Print the event log", func(ctx context.Context, _ []string) error {
		return a.client.Events(ctx, after, follow, func(e api.Event) error {
			return a.print(e, func() string {
				return fmt.Sprintf("%-6d %s  %-16s %-8.8s  %s\n", e.Cursor, e.Time.Local().Format(time.DateTime), plain(e.Type), plain(e.SessionID), plain(summary(e)))
			})
		})
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new events")
	cmd.Flags().Int64Var(&after, "after", 0, "start after this `CURSOR`; 0 is the log's start")
	return cmd
}

// summary shows an event's data in a few words.
func summary(e api.Event) string {
	var s api.Session
	var p api.ProcessEvent
	var change api.ActivityChange
	switch {
	case e.Type == api.EventAgentActivity && json.Unmarshal(e.Data, &change) == nil:
		return activityLine(change)
	case e.Type == api.EventSessionStarted && json.Unmarshal(e.Data, &s) == nil:
		return s.Name + ": " + commandLine(s.Command)
	case strings.HasPrefix(e.Type, "session.") && json.Unmarshal(e.Data, &s) == nil && s.Name != "":
		return s.Name + ": " + status(s).text
	case strings.HasPrefix(e.Type, "process.") && json.Unmarshal(e.Data, &p) == nil && p.PID != 0:
		return fmt.Sprintf("pid %d: %s", p.PID, commandLine(p.Argv))
	}
	return string(e.Data)
}
