package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestOnlyAPersonAnswersAndTheNextRunIsTold(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{"plain": nil, "sandboxed": {"--sandbox"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrew(t)
			c.puppet("coder", options...)
			issue, other := c.add("Fix", "--assign", "coder", "--label", "bug"), c.add("Other")
			run := c.await(issue, "running")
			c.do(run, 0, `berth issue ask $BERTH_ISSUE Which && berth approval add Deploy && berth issue show $BERTH_ISSUE | grep bug`)
			if options != nil {
				c.do(run, 1, "berth document put "+other+" plan text")
			}
			pending := berthtest.JSON[[]api.Pending](c.Berth, "pending")
			if len(pending) != 2 || pending[1].AskedBy != "coder" || *pending[1].Identifier != issue {
				t.Fatalf("pending: %+v", pending)
			}
			c.do(run, 1, "berth issue answer $BERTH_ISSUE mine")
			c.do(run, 1, "berth approval approve "+pending[1].ID)
			c.Run("issue", "answer", issue, "THE-ANSWER")
			c.Run("approval", "reject", pending[1].ID, "--note", "THE-NOTE")
			c.exit(run, "exit")
			c.has(c.task(c.await(issue, "succeeded running")), "Answer: THE-ANSWER", "was rejected by the person owner", "THE-NOTE")
		})
	}
}

func TestAnAgentOutsideARunCannotDecide(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	issue := c.add("Fix")
	c.Run("issue", "ask", issue, "Which")
	id := berthtest.JSON[api.Approval](c.Berth, "approval", "add", "Deploy").ID
	script := filepath.Join(c.Dir, "agent")
	putFile(t, script, "#!/bin/sh\nberth approval approve "+id+"; berth issue answer "+issue+" mine; berth member add eve; echo tried; exec cat\n")
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatal(err)
	}
	c.Run("run", "-d", "--name", "agent", "--agent", "claude", "--", script)
	c.Run("wait", "agent", "--for", "tried")
	c.has(c.Run("logs", "agent"), "only a person can decide an approval", "only a person can answer", "an agent cannot change who has access")
	if pending := berthtest.JSON[[]api.Pending](c.Berth, "pending"); len(pending) != 2 {
		t.Errorf("pending: %+v", pending)
	}
	c.Run("run", "--", "berth", "approval", "approve", id) // a person's shell
	c.has(c.Run("approval", "show", id), "approved")
}

func TestMembersAreCalledByName(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	ada := newWebUser(t, c.Berth).hire("ada", "operator")
	c.puppet("coder")
	issue := c.add("Fix")
	ada.gets(200, "", "issue.comment", `{"issueId":%q,"body":"Hello"}`, issue)
	ada.gets(200, "", "issue.ask", `{"issueId":%q,"question":"Which"}`, issue)
	c.has(c.Run("pending"), " ada ")
	c.has(c.Run("issue", "show", issue), "\nada, ")
	c.Run("issue", "edit", issue, "--assign", "coder")
	c.has(c.task(c.await(issue, "running")), `Comment by the person "ada"`)
}

func TestMCPBoardTools(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	issue := c.add("Fix", "--label", "bug")
	u := newToolUser(t, c.Berth, "a", "-e", "BERTH_RUN=1", "-e", "BERTH_ISSUE="+issue)
	call := func(tool string, args toolArgs, want ...string) {
		t.Helper()
		result, err := u.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "board_" + tool, Arguments: args}})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(mcp.TextContent).Text
		if c.has(text, want...); result.IsError != strings.HasPrefix(want[0], "not_found") {
			t.Errorf("%s: %s", tool, text)
		}
	}
	call("add", toolArgs{"title": "Part", "parentId": issue}, "BER-2")
	call("update", toolArgs{"status": "blocked", "blockedByIssueIds": []string{"BER-2"}}, `"blocked"`)
	call("update", toolArgs{"issue": "BER-9", "status": "done"}, "not_found", "issueId")
	call("comment", toolArgs{"text": "COMMENT"}, "id")
	call("ask", toolArgs{"question": "QUESTION"}, "pending")
	call("request_approval", toolArgs{"issue": issue, "title": "APPROVAL"}, "pending")
	call("document", toolArgs{"key": "plan", "body": "PLAN"}, "latestRevisionId")
	call("document", toolArgs{"key": "plan"}, "PLAN")
	call("list", toolArgs{"parent": issue}, "BER-2", "!BER-1")
	call("issue", nil, "COMMENT", "QUESTION", "APPROVAL", `"labelIds":["bug"]`, `"blockedByIssueIds":["BER-2"]`, `"key":"plan"`, "!null")
}
