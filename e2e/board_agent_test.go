package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

// hire makes a real agent work in runs, which get no caller's variables.
func (c *crew) hire(kind string) *agenttest.Model {
	model := agenttest.Setup(c.t, c.Berth, kind, c.repo)
	variables := map[string]string{}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	config := "[env]\n"
	for name, value := range variables {
		config += fmt.Sprintf("%s = %q\n", name, value)
	}
	putFile(c.t, filepath.Join(c.Home, "config.toml"), config)
	c.Run("project", "add", "api", "--dir", c.repo)
	return model
}

func TestAgentRunsResumeAndCountTheirOwnUsage(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"claude --headless", "codex --headless", "codex"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			c, words := newCrew(t), strings.Fields(way)
			model := c.hire(words[0])
			c.Run("skill", "add", "review", "--description", "For reviews.", "--body", "Read it twice.")
			c.Run(append(append([]string{"agent", "add", "coder", "--skill", "review"}, words[1:]...), "--", words[0])...)
			model.Script(agenttest.Shell("true"), agenttest.Say("FIRST-ANSWER"), agenttest.Say("SECOND-ANSWER"))
			issue := c.add("Look", "--project", "api", "--assign", "coder")
			first := c.await(issue, "succeeded")
			c.Run("issue", "comment", issue, "ONE-MORE")
			second := c.await(issue, "succeeded succeeded")

			if last := model.Last(); last.N != 3 || last.Count("FIRST-ANSWER") != 1 || last.Count("ONE-MORE") != 1 || last.Count("review: For reviews.") == 0 {
				t.Errorf("the model's request %d is:\n%s", last.N, last.Text)
			}
			if said := c.said(first) + " " + c.said(second); said != "FIRST-ANSWER SECOND-ANSWER" || *second.Answer != "SECOND-ANSWER" {
				t.Errorf("it said %q, and answered %q", said, *second.Answer)
			}
			a, b := first.Usage, second.Usage // the model counts one token each way for a request
			if a.InputTokens != 2 || a.OutputTokens != 2 || b.InputTokens != 1 || b.OutputTokens != 1 || (a.CostUSD > b.CostUSD && b.CostUSD > 0) != (words[0] == api.AgentClaude) {
				t.Errorf("the runs used %+v and %+v", a, b)
			}
			c.has(c.Run("events", "--after", "0", "--json"), "cost_event.created")

			if len(words) > 1 { // a terminal would take another ten seconds
				model.On("DOOMED", slices.Repeat([]agenttest.Answer{agenttest.Fail("no credit")}, 5)...) // Claude Code tries again
				c.Run("issue", "comment", issue, "DOOMED")
				c.await(issue, "succeeded succeeded failed")
				c.has(c.Run("issue", "show", issue), "no credit")
			}
			if left := berthtest.JSON[[]api.Session](c.Berth, "ls"); len(left) > 0 {
				t.Errorf("sessions are left running: %+v", left)
			}
		})
	}
}
