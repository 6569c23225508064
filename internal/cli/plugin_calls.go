package cli

// The commands that call a plugin's worker, and show what it has been asked.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (a *app) pluginCallCommands() []*cobra.Command {
	var company string
	var detach bool
	data := a.command("data ID KEY [JSON]", "Print what one of a plugin's data handlers gives", withObject(
		func(ctx context.Context, id, key string, params map[string]any) (any, error) {
			return client.Do(ctx, a.client, api.PluginData, api.PluginDataParams{Plugin: id, Company: company, Key: key, Params: params})
		}))
	act := a.changing("action ID KEY [JSON]", "Perform one of a plugin's actions", withObject(
		func(ctx context.Context, id, key string, params map[string]any) (any, error) {
			return client.Do(ctx, a.client, api.PluginAction, api.PluginCallParams{Op: a.operation(), Plugin: id, Company: company, Key: key, Params: params})
		}))
	tool := a.changing("tool ID NAME [JSON]", "Use one of a plugin's tools", withObject(
		func(ctx context.Context, id, name string, arguments json.RawMessage) (any, error) {
			result, err := client.Do(ctx, a.client, api.PluginCallTool,
				api.PluginToolParams{Op: a.operation(), Plugin: id, Company: company, Name: name, Arguments: arguments})
			if err == nil && result.Error != "" {
				_ = writeJSON(os.Stdout, result) // it may have more than the error
				err = wire.Errorf(api.CodePluginError, "the tool %s failed: %s", name, result.Error)
			}
			return result, err
		}))
	job := a.changing("job ID KEY", "Run one of a plugin's jobs now, and wait for its end", func(ctx context.Context, args []string) error {
		run, err := client.Do(ctx, a.client, api.PluginRunJob,
			api.PluginRunJobParams{Op: a.operation(), Plugin: args[0], Company: company, Key: args[1], Wait: !detach})
		if err == nil {
			err = writeJSON(os.Stdout, run)
		}
		if err == nil && run.Status != api.JobSucceeded && run.Status != api.JobRunning {
			err = wire.Errorf(api.CodePluginError, "the job %s did not succeed: %s", run.Key, run.Error)
		}
		return err
	})
	job.Flags().BoolVarP(&detach, "detach", "d", false, "only start it")
	tools := a.command("tools [ID]", "List the plugins' tools that you can use", func(ctx context.Context, args []string) error {
		list, err := client.Do(ctx, a.client, api.PluginTools, api.PluginToolsParams{Company: company})
		if err != nil {
			return err
		}
		list.Tools = slices.DeleteFunc(list.Tools, func(t api.PluginTool) bool { return len(args) > 0 && t.Plugin != args[0] })
		return a.print(list.Tools, func() string {
			t := newTable("PLUGIN", "NAME", "FOR AGENTS", "TITLE")
			for _, tool := range list.Tools {
				t.add(tool.Plugin, tool.Name, tool.MCPName, tool.DisplayName)
			}
			return t.String()
		})
	})
	commands := []*cobra.Command{tools, tool, data, act, job}
	for _, cmd := range commands {
		companyFlag(cmd, &company, "act for `COMPANY`, an id or a name, and not the default one")
	}
	return append(commands,
		pluginHistoryCommand(a, "jobs ID", "List a plugin's jobs and their runs", api.PluginJobs, describeJobs),
		pluginHistoryCommand(a, "deliveries ID", "List the newest deliveries to a plugin's webhooks", api.PluginDeliveries, describeDeliveries))
}

// withObject makes a command that takes ID KEY [JSON], where - reads the JSON, and prints JSON.
func withObject[T any](call func(ctx context.Context, id, key string, object T) (any, error)) action {
	return func(ctx context.Context, args []string) error {
		text, err := textArgument(append(args, "{}")[2], api.MaxPluginBody)
		if err != nil {
			return err
		}
		var object T
		if err := json.Unmarshal(text, &object); err != nil || !strings.HasPrefix(strings.TrimSpace(string(text)), "{") {
			return usage(`bad JSON %.80q: give an object, like '{"text": "hello"}'`, text)
		}
		result, err := call(ctx, args[0], args[1], object)
		if err != nil {
			return err
		}
		return writeJSON(os.Stdout, result)
	}
}

func pluginHistoryCommand[R any](a *app, use, short string, method api.Method[api.PluginHistoryParams, R], describe func(R) string) *cobra.Command {
	var limit int
	cmd := a.command(use, short, func(ctx context.Context, args []string) error {
		history, err := client.Do(ctx, a.client, method, api.PluginHistoryParams{Plugin: args[0], Limit: limit})
		if err != nil {
			return err
		}
		return a.print(history, func() string { return describe(history) })
	})
	cmd.Flags().IntVar(&limit, "limit", 0, "go back `N` entries (default 20)")
	return cmd
}

func describeJobs(jobs []api.PluginJob) string {
	declared, runs := newTable("JOB", "SCHEDULE (UTC)", "NEXT", "NAME"), newTable("JOB", "STARTED", "TRIGGER", "STATUS", "TOOK", "ERROR")
	ran := false
	for _, job := range jobs {
		next := "-"
		if job.NextRunAt != nil {
			next = job.NextRunAt.Local().Format(time.DateTime)
		}
		declared.add(job.Key, job.Schedule, next, job.DisplayName)
		for _, run := range job.Runs {
			runs.add(run.Key, run.StartedAt.Local().Format(time.DateTime), run.Trigger, run.Status, took(run.StartedAt, run.FinishedAt), run.Error)
			ran = true
		}
	}
	if !ran {
		return declared.String()
	}
	return declared.String() + "\n" + runs.String()
}

func describeDeliveries(deliveries []api.PluginDelivery) string {
	t := newTable("WEBHOOK", "RECEIVED", "BYTES", "STATUS", "TOOK", "ERROR")
	for _, d := range deliveries {
		t.add(d.Key, d.StartedAt.Local().Format(time.DateTime), fmt.Sprint(d.Bytes), d.Status, took(d.StartedAt, d.FinishedAt), d.Error)
	}
	return t.String()
}

func took(start time.Time, end *time.Time) string {
	if end == nil {
		return "-"
	}
	return end.Sub(start).String()
}
