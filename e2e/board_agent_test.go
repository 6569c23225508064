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

func TestAgentGetsAnIssueDoneAndTheNextStarts(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	model := c.hire(api.AgentClaude)
	c.Run("skill", "add", "flakes", "--body", "---\nname: flakes\ndescription: NATIVE-SKILL\n---\nRun it twice.")
	c.Run("agent", "add", "coder", "--skill", "flakes", "--", "claude")
	boxed := []string{"agent", "add", "releaser", "--skill", "flakes", "--sandbox"}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"} { // all else goes to a proxy that refuses it
		(&tui{Berth: c.Berth, t: t}).storeSecret(name, model.URL)
		boxed = append(boxed, "--secret", name)
	}
	c.Run(append(boxed, "--", "claude")...)

	model.On("Fix the flaky test", agenttest.Tool("board_comment", toolArgs{"text": "It is a race."}),
		agenttest.Tool("board_ask", toolArgs{"question": "Shall I retry it, or fix the race?"}), agenttest.Say("I have asked."))
	model.On("THE-RACE", agenttest.Shell(`echo fixed >fix && git add fix && git commit -qm fix`),
		agenttest.Tool("board_update", toolArgs{"status": "done"}), agenttest.Say("Fixed."))
	model.On("Ship the release", agenttest.Shell(`berth issue edit $BERTH_ISSUE --status done`), agenttest.Say("Shipped."))
	fix := c.add("Fix the flaky test", "--project", "api", "--assign", "coder")
	release := c.add("Ship the release", "--project", "api", "--assign", "releaser", "--blocked-by", fix)
	first := c.await(fix, "succeeded")
	c.has(model.Last().Text, "NATIVE-SKILL")
	c.has(c.Run("issue", "show", fix), "coder, ", "Shall I retry it")
	c.await(release, "")

	c.Run("agent", "pause", "releaser") // the two share one script
	c.Run("issue", "answer", fix, "THE-RACE")
	model.WaitFor("THE-RACE")
	c.KillDaemon()
	second := c.await(fix, "succeeded succeeded")
	if last := model.Last(); last.Count("I have asked.") != 1 || last.Count("THE-RACE") != 1 || *second.Answer != "Fixed." {
		t.Errorf("it answered %q, after:\n%s", *second.Answer, last.Text)
	}
	if first.Usage.OutputTokens != 3 || second.Usage.OutputTokens != 3 {
		t.Errorf("the runs used %+v and %+v", first.Usage, second.Usage)
	}
	c.is(fix, api.IssueDone)
	if costs := berthtest.JSON[api.Orchestration](c.Berth, "issue", "summary", fix).Costs; costs.Usage != first.Usage.Plus(second.Usage) {
		t.Errorf("the summary has %+v", costs)
	}
	c.has(c.Run("screen", "coder-"+fix), "Fixed.")
	c.has(c.Run("diff", "coder-"+fix, "--stat"), "fix")

	c.await(release, "queued")
	c.Run("agent", "resume", "releaser")
	c.await(release, "succeeded")
	c.has(model.Last().Text, "NATIVE-SKILL", "its last blocker, "+fix+", is done")
	c.is(release, api.IssueDone)
}
