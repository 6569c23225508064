package cli

// What belongs to an issue, and what is under it.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

// issueBelongings prints what an issue has besides fields, runs and comments, and learns the names in it.
func issueBelongings(ctx context.Context, c *boardCall, issue object) (out string, _ error) {
	var o api.Overview
	if err := c.call(ctx, api.IssueOverview.Name, object{"id": issue["id"]}, &o); err != nil {
		return "", err
	}
	maps.Copy(c.names, o.Names)
	var t table
	for _, related := range []struct {
		name   string
		issues []api.IssueSummary
	}{{"waits for", o.BlockedBy}, {"blocks", o.Blocks}, {"child", o.Children}} {
		for _, i := range related.issues {
			t.add(cell{related.name, dim}, i.Identifier, i.Status, i.Title)
		}
	}
	for _, d := range o.Documents {
		t.add(cell{"document", dim}, d.Key, fmt.Sprint("revision ", d.LatestRevisionNumber), *cmp.Or(d.Title, new("-")))
	}
	for _, file := range o.Attachments {
		t.add(cell{"attachment", dim}, file.ID, fmt.Sprint(file.ByteSize, " bytes"), file.OriginalFilename)
	}
	for _, a := range o.Approvals {
		t.add(cell{"approval", dim}, a.ID, a.Status, fmt.Sprint(a.Payload["title"]))
	}
	if out = t.String(); out != "" {
		out = "\n" + out
	}
	for _, x := range o.Interactions {
		out += c.describeAsked(ctx, x)
	}
	return out, nil
}

func (a *app) issueTreeCommand() *cobra.Command {
	return positional(a, "tree ISSUE", "List an issue and its descendants", api.IssueSubtree.Name, []string{"issueId"}, nil,
		func(_ context.Context, _ *boardCall, tree api.Subtree) string {
			t := newTable("ID", "STATUS", "TITLE")
			var add func(api.Issue, int)
			add = func(i api.Issue, depth int) {
				t.add(strings.Repeat("  ", depth)+i.Identifier, i.Status, i.Title)
				for _, child := range tree.Issues {
					if child.ParentID != nil && *child.ParentID == i.ID {
						add(child, depth+1)
					}
				}
			}
			add(tree.Issues[0], 0)
			return t.String()
		})
}

func (a *app) issueSummaryCommand() *cobra.Command {
	return positional(a, "summary ISSUE", "Sum up an issue's runs and costs, and say what keeps its agent from running", api.IssueOrchestration.Name,
		[]string{"issueId"}, []option{{"subtree", "includeSubtree", "include its descendants", asSwitch}},
		func(ctx context.Context, c *boardCall, o api.Orchestration) string {
			var t table
			t.add(cell{"issues", dim}, fmt.Sprint(len(o.SubtreeIssueIDs)))
			t.add(cell{"runs", dim}, fmt.Sprint(len(o.Runs)))
			t.add(cell{"tokens", dim}, fmt.Sprintf("%d in, %d cached, %d out", o.Costs.InputTokens, o.Costs.CachedInputTokens, o.Costs.OutputTokens))
			t.add(cell{"cost", dim}, fmt.Sprintf("$%.2f", o.Costs.CostUSD))
			for _, approval := range o.Approvals {
				t.add(cell{"approval", dim}, fmt.Sprintf("%s: %s", approval.Status, approval.Payload["title"]))
			}
			for _, b := range o.InvocationBlocks {
				t.add(cell{"cannot run", dim}, c.nameOf(ctx, "issue", b.IssueID)+": "+b.Reason)
			}
			return t.String()
		})
}
