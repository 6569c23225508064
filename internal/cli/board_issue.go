package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) issueNoun() noun {
	common := []option{
		{"status", "status", "its `STATUS`: backlog, todo, in_progress, in_review, blocked, done or cancelled", asString},
		{"priority", "priority", "its `PRIORITY`: critical, high, medium or low", asString},
		{"project", "projectId", "its `PROJECT`", asString},
		{"assign", "assigneeAgentId", "the `AGENT` that it is given to", asString},
		{"assign-user", "assigneeUserId", "the `PERSON` that it is given to", asString},
		{"parent", "parentId", "the `ISSUE` that it is part of", asString},
		{"goal", "goalId", "the `GOAL` that it serves", asString},
	}
	return noun{
		name: "issue", short: "Give work to agents, and follow it", arg: "TITLE", key: "title", prints: "identifier",
		options: append([]option{
			{"body", "description", "what is to be done; - reads `TEXT` from standard input", asText},
			{"blocked-by", "blockedByIssueIds", "an `ISSUE` that must be done first", asList},
			{"label", "labelIds", "a `LABEL`, which is added if it is new", asList},
		}, common...),
		filters: append([]option{
			{"open", "open", "leave out those that are done or cancelled", asSwitch},
			{"label", "label", "one of its `LABEL`s", asString},
			{"search", "search", "`TEXT` in its identifier or title", asString},
		}, common...),
		columns: []string{"ID:identifier", "STATUS:status", "PRIORITY:priority", "ASSIGNEE:assigneeAgentId|assigneeUserId", "PROJECT:projectId", "TITLE:title"},
		detail:  issueThread,
		more:    []*cobra.Command{a.commentCommand(), a.wakeCommand(), a.act("refresh ISSUE", "Have plugins look at an issue's URLs again", api.IssueRefresh.Name), a.issueAskCommand(), a.issueAnswerCommand(), a.issueTreeCommand(), a.issueSummaryCommand()},
	}
}

func issueThread(ctx context.Context, c *boardCall, issue object) (string, error) {
	belongings, err := issueBelongings(ctx, c, issue)
	out, failure := issueRuns(ctx, c, issue)
	objects, unlisted := issueObjects(ctx, c, issue)
	if out, err = out+belongings+objects, cmp.Or(err, failure, unlisted); err != nil {
		return "", err
	}
	for offset := 0; ; offset += api.MaxBoardPage {
		var page []api.Comment
		err := c.call(ctx, api.IssueComments.Name, object{"issueId": issue["id"], "offset": offset}, &page)
		for _, comment := range page {
			author := *cmp.Or(comment.AuthorUserID, comment.AuthorPlugin, &comment.AuthorType)
			if author = cmp.Or(c.names[author], author); comment.AuthorAgentID != nil {
				author = c.nameOf(ctx, "agent", *comment.AuthorAgentID)
			}
			out += fmt.Sprintf("\n%s, %s ago:\n%s", plain(author), age(comment.CreatedAt), indented(comment.Body))
		}
		if len(page) < api.MaxBoardPage {
			return out, err
		}
	}
}

func (a *app) commentCommand() *cobra.Command {
	method := api.IssueComment.Name
	return a.verb("comment ISSUE TEXT", "Comment on an issue, which wakes its agent", method, nil, func(ctx context.Context, c *boardCall, args []string) error {
		body, err := boardText(args[1])
		if err != nil {
			return err
		}
		return answer[any](ctx, c, method, object{"issueId": args[0], "body": body}, nil)
	})
}

func (a *app) wakeCommand() *cobra.Command {
	method, options := api.IssueWake.Name, []option{{"reason", "reason", "tell the agent `WHY`", asString}}
	return a.verb("wake ISSUE…", "Queue a run of each issue's agent", method, options, func(ctx context.Context, c *boardCall, args []string) error {
		c.fields["issues"] = args
		return answer(ctx, c, method, c.fields, func(wakeups []api.Wakeup) (out string, _ error) {
			for i, w := range wakeups {
				if !w.Queued {
					out += fmt.Sprintf("%s was not woken: %s\n", plain(args[i]), w.Why)
				}
			}
			return out, nil
		})
	})
}
