package cli

// Routines, and their runs.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) routineNoun() noun {
	status := option{"status", "status", "its `STATUS`: active, paused or archived", asString}
	assign := option{"assign", "assigneeAgentId", "the `AGENT` that gets its issues", asString}
	project := option{"project", "projectId", "its issues' `PROJECT`", asString}
	return noun{
		name: "routine", short: "Open an issue on a schedule, or at a word", arg: "TITLE", key: "title",
		options: []option{
			status, assign, project,
			{"body", "description", "its issues' description; - reads `TEXT` from standard input", asText},
			{"priority", "priority", "its issues' `PRIORITY`: critical, high, medium or low", asString},
			{"goal", "goalId", "the `GOAL` that its issues serve", asString},
			{"parent", "parentIssueId", "the `ISSUE` that its issues are part of", asString},
			{"concurrency", "concurrencyPolicy", "its `POLICY` while an issue is under way: coalesce_if_active (default), skip_if_active or always_enqueue", asString},
			{"catch-up", "catchUpPolicy", "its `POLICY` for missed times: skip_missed (default) or enqueue_missed_with_cap", asString},
			{"gate", "activityGatePolicy", "its `POLICY` when nothing has happened: always (default) or require_external_activity", asString},
			{"gate-scope", "activityGateScope", "the `SCOPE` in which something must happen: company (default) or project", asString},
			{"cron", "triggers", "a `SCHEDULE` such as '0 9 * * 1-5'; with none it runs only by hand", asList},
			{"var", "variables", "give {{NAME}} in its title or body a default, as `NAME=VALUE`", asList},
		},
		filters: []option{status},
		columns: []string{"ID:id", "STATUS:status", "ASSIGNEE:assigneeAgentId", "NEXT:nextRunAt", "TITLE:title"},
		extend:  routineFlags,
		detail: func(ctx context.Context, c *boardCall, routine object) (string, error) {
			var runs []api.RoutineRun
			if err := c.call(ctx, api.RoutineRuns.Name, object{"routineId": routine["id"], "limit": 10}, &runs); len(runs) == 0 {
				return "", err
			}
			return "\n" + c.routineRuns(ctx, runs), nil
		},
		more: []*cobra.Command{a.runRoutineCommand(assign, project), a.routineRunsCommand()},
	}
}

// eachVariable calls set for each --var.
func eachVariable(fields object, set func(name, value string)) error {
	given, _ := fields["variables"].([]string)
	for _, pair := range given {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return usage("--var takes NAME=VALUE, not %q", pair)
		}
		set(name, value)
	}
	return nil
}

func routineFlags(cmd *cobra.Command) func(object) error {
	zone := cmd.Flags().String("timezone", "", "the `ZONE` of --cron, such as Europe/Paris (default UTC)")
	return func(fields object) error {
		schedules, scheduled := fields["triggers"].([]string)
		if *zone != "" && len(schedules) == 0 {
			return usage("--timezone goes with --cron")
		} else if scheduled {
			triggers := make([]api.RoutineTrigger, len(schedules))
			for i, schedule := range schedules {
				triggers[i] = api.RoutineTrigger{CronExpression: schedule, Timezone: *zone}
			}
			fields["triggers"] = triggers
		}
		var variables []api.RoutineVariable
		err := eachVariable(fields, func(name, value string) {
			variables = append(variables, api.RoutineVariable{Name: name, DefaultValue: value, Required: new(value != "")})
		})
		if fields["variables"] != nil {
			fields["variables"] = variables
		}
		return err
	}
}

func (a *app) runRoutineCommand(options ...option) *cobra.Command {
	method := api.RoutineFire.Name
	options = slices.Concat(options, []option{{"var", "variables", "give {{NAME}} a value, as `NAME=VALUE`", asList}})
	return a.verb("run ROUTINE", "Run a routine now, and print its issue", method, options, func(ctx context.Context, c *boardCall, args []string) error {
		values := object{}
		if err := eachVariable(c.fields, func(name, value string) { values[name] = value }); err != nil {
			return err
		}
		c.fields["id"], c.fields["variables"] = args[0], values
		return answer(ctx, c, method, c.fields, func(run api.RoutineRun) (string, error) {
			issue := c.nameOf(ctx, "issue", *run.LinkedIssueID)
			if run.CoalescedIntoRunID != nil {
				return fmt.Sprintf("%s: %s is still under way\n", run.Status, issue), nil
			}
			return issue + "\n", nil
		})
	})
}

func (a *app) routineRunsCommand() *cobra.Command {
	method, options := api.RoutineRuns.Name, []option{{"limit", "limit", "list only the newest `N`", asNumber}}
	return a.verb("runs ROUTINE", "List a routine's runs", method, options, func(ctx context.Context, c *boardCall, args []string) error {
		c.fields["routineId"] = args[0]
		return answer(ctx, c, method, c.fields, func(runs []api.RoutineRun) (string, error) { return c.routineRuns(ctx, runs), nil })
	})
}

func (c *boardCall) routineRuns(ctx context.Context, runs []api.RoutineRun) string {
	t := newTable("TIME", "SOURCE", "STATUS", "ISSUE", "NOTE")
	for _, run := range runs {
		issue := "-"
		if run.LinkedIssueID != nil {
			issue = c.nameOf(ctx, "issue", *run.LinkedIssueID)
		}
		t.add(run.TriggeredAt.Local().Format("2006-01-02 15:04"), run.Source, run.Status, issue, *cmp.Or(run.FailureReason, new("-")))
	}
	return t.String()
}
