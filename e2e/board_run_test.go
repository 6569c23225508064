package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// A crew is a board with the git project api.
type crew struct {
	*berthtest.Berth
	t    *testing.T
	repo string
}

func newCrew(t *testing.T) *crew {
	t.Helper()
	b := berthtest.New(t)
	c := &crew{b, t, emptyRepo(t, b, filepath.Join(b.Dir, "api"))}
	putFile(t, filepath.Join(b.Dir, ".gitconfig"), "[user]\nname = u\nemail = u@example.com\n")
	t.Cleanup(func() {
		b.Run("company", "edit", "", "--status", "paused") // or stopping its sessions would start the next runs
		if t.Failed() {
			t.Log(b.Run("runs", "ls"))
			for _, s := range berthtest.JSON[[]api.Session](b, "ls") {
				screen, _, _ := b.Try("screen", s.ID)
				t.Logf("%s (%s):\n%s", s.Name, s.Activity, screen)
			}
		}
	})
	return c
}

// puppet adds an agent that prints its task, and then runs each line that it is typed.
func (c *crew) puppet(name string, options ...string) {
	c.Run(slices.Concat([]string{"agent", "add", name}, options,
		[]string{"--", "sh", "-c", `berth inbox; echo ready; while read -r line; do eval "$line"; echo "=$?="; done`})...)
}

func (c *crew) add(title string, options ...string) string {
	c.t.Helper()
	return berthtest.JSON[api.Issue](c.Berth, append([]string{"issue", "add", title}, options...)...).Identifier
}

func (c *crew) issue(ref string) api.Issue {
	return berthtest.JSON[api.Issue](c.Berth, "issue", "show", ref)
}

// runs returns an issue's runs, oldest first.
func (c *crew) runs(issue string) []api.Run {
	runs := berthtest.JSON[[]api.Run](c.Berth, "runs", "ls", "--issue", issue)
	slices.Reverse(runs)
	return runs
}

// await waits until an issue's runs have these statuses, and returns the last that is not queued.
func (c *crew) await(issue, statuses string) (last api.Run) {
	c.t.Helper()
	berthtest.Eventually(c.t, "the runs of "+issue+" to be "+statuses, func() bool {
		var got []string
		for _, run := range c.runs(issue) {
			if got = append(got, run.Status); run.Status != api.RunQueued {
				last = run
			}
		}
		return strings.Join(got, " ") == statuses && (last.Status != api.RunRunning || last.SessionID != nil)
	})
	return last
}

// task returns what a puppet printed of its task.
func (c *crew) task(run api.Run) (text string) {
	c.t.Helper()
	berthtest.Eventually(c.t, "the puppet to start", func() bool {
		text, _, _ = c.Try("logs", *run.SessionID, "--from", fmt.Sprint(run.Output.From))
		return strings.Contains(text, "\nready")
	})
	return text
}

// do has a puppet run a command, which must have a status.
func (c *crew) do(run api.Run, status int, command string) {
	c.t.Helper()
	c.task(run)
	c.Run("type", *run.SessionID, command, "--enter")
	c.Run("wait", *run.SessionID, "--for", `=\d+=`)
	if log := strings.TrimSpace(c.Run("logs", *run.SessionID)); !strings.HasSuffix(log, fmt.Sprintf("=%d=", status)) {
		c.t.Fatalf("%s did not exit with %d:\n%s", command, status, log)
	}
}

func (c *crew) exit(run api.Run, command string) {
	c.task(run)
	c.Run("type", *run.SessionID, command, "--enter")
}

func (c *crew) has(text string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			c.t.Errorf("%q: want absent=%v in:\n%s", part, absent, text)
		}
	}
}

func (c *crew) is(issue, status string) {
	c.t.Helper()
	if got := c.issue(issue).Status; got != status {
		c.t.Errorf("%s is %s, not %s", issue, got, status)
	}
}

func (c *crew) refuses(code string, args ...string) {
	c.t.Helper()
	out, errOut, _ := c.Try(append([]string{"--json"}, args...)...)
	c.has(out+errOut, `"`+code+`"`)
}

func crewCall[R any](c *crew, method string, params map[string]any) R {
	c.t.Helper()
	text, _ := json.Marshal(params)
	return berthtest.JSON[R](c.Berth, "call", method, string(text))
}

func TestRunsShareAWorktreeAndOwnTheirIssueInTurn(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.Run("project", "add", "api", "--dir", c.repo)
	(&tui{Berth: c.Berth, t: t}).storeSecret("TOKEN", "hush")
	c.Run("skill", "add", "review", "--body", "Read it twice.")
	c.puppet("coder", "--max-runs", "2", "--secret", "TOKEN", "--skill", "review", "--instructions", "Be brief.")
	c.puppet("tester")
	one := c.add("Fix it", "--project", "api", "--assign", "coder", "--body", "It flakes.")
	two, three := c.add("Two", "--assign", "coder"), c.add("Three", "--assign", "coder")

	first := c.await(one, "running")
	c.has(c.task(first), "a request from (board)", "Fix it", "> It flakes.", "it was assigned to you", "Be brief.", "review")
	c.do(first, 0, `test "$BERTH_ISSUE $TOKEN" = "BER-1 hush" && grep twice "$BERTH_SKILLS/review/SKILL.md" && test -z "$(git status --porcelain)"`)
	c.do(first, 0, `echo fixed >file && berth issue comment $BERTH_ISSUE MINE`)
	c.is(one, api.IssueInProgress)
	second := c.await(two, "running")
	c.await(three, "queued")

	// Wake-ups join one run, which waits for the issue though the agent has room; a later issue passes it.
	c.Run("issue", "comment", one, "FIRST-NOTE")
	c.Run("issue", "comment", one, "SECOND-NOTE")
	c.KillDaemon()
	c.Run("runs", "cancel", second.ID[:8])
	c.is(two, api.IssueBlocked)
	c.exit(c.await(three, "running"), "exit")
	c.await(three, "succeeded")
	c.await(one, "running queued")
	if owner := crewCall[api.Checkout](c, "issue.checkout", map[string]any{"issueId": one, "runId": first.ID}); *owner.CheckoutRunID != first.ID {
		t.Errorf("the checkout is %+v", owner)
	}
	c.refuses("conflict", "call", "issue.checkout", fmt.Sprintf(`{"issueId":%q,"runId":%q}`, one, c.runs(one)[1].ID))

	c.exit(first, "berth reply "+*first.TaskID+" VERDICT; exit")
	again := c.await(one, "succeeded running")
	c.has(c.task(again), "FIRST-NOTE", "SECOND-NOTE", "!MINE")
	c.has(c.Run("runs", "wait", first.ID), "VERDICT")
	c.has(c.Run("runs", "wait", first.ID[:8]), "VERDICT")
	c.has(c.Run("runs", "show", first.ID[:8]), first.ID)
	if *again.SessionID != *first.SessionID {
		t.Errorf("the later run has another session")
	}

	// Another agent takes over the worktree, once the first has stopped.
	c.Run("issue", "edit", one, "--assign", "tester")
	taken := c.await(one, "succeeded cancelled running")
	if s := c.Show(*first.SessionID); s.Status != api.Stopped || *taken.ExecutionWorkspaceID != *first.ExecutionWorkspaceID {
		t.Errorf("the first session is %s, and the workspace %s", s.Status, *taken.ExecutionWorkspaceID)
	}
	c.refuses("unmerged_work", "rm", "coder-"+one)
	c.do(taken, 0, `test -z "$TOKEN" && git add file && git commit -qm fix && berth issue edit $BERTH_ISSUE --status done`)
	c.do(taken, 0, "true") // it goes on undisturbed
	c.exit(taken, "exit")
	c.await(one, "succeeded cancelled succeeded")
	if i := c.issue(one); i.Status != api.IssueDone || i.CheckoutRunID != nil {
		t.Errorf("the issue is %+v", i)
	}
	c.Run("merge", "coder-"+one)
	c.Run("prune")
	c.has(c.Run("workspace", "ls", "--issue", one), "archived", "berth/coder-BER-1")
	c.has(c.Run("issue", "show", one), taken.ID, "was taken from its agent")
	c.has(c.Run("events", "--after", "0", "--json"), "issue.checked_out", "issue.released", "agent.run.started", "agent.run.finished", "agent.run.cancelled")
	if _, err := os.Stat(filepath.Join(c.repo, "file")); err != nil {
		t.Error(err)
	}
	if mail := c.Run("inbox"); strings.Contains(mail, "Mail:") {
		t.Errorf("the owner got:\n%s", mail)
	}

	// With its workspace gone, the issue gets a new one.
	c.Run("issue", "edit", one, "--status", "todo")
	c.do(c.await(one, "succeeded cancelled succeeded running"), 0, "grep fixed file")
	c.Run("issue", "edit", one, "--status", "cancelled")
	c.await(one, "succeeded cancelled succeeded cancelled")

	// Archived workspaces do not keep their project for ever.
	c.Run("issue", "edit", one, "--project", "")
	c.refuses("conflict", "project", "rm", "api")
	c.Run("rm", "--force", *c.runs(one)[3].SessionID)
	c.Run("project", "rm", "api")
}

func TestARunThatDiesSaysSoAndNothingLoops(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.Run("agent", "add", "missing", "--", "no-such-program")
	c.Run("agent", "add", "keyless", "--secret", "ABSENT", "--", "true")
	c.Run("agent", "add", "failing", "--", "sh", "-c", "echo out of ideas; exit 3")
	c.Run("agent", "add", "killed", "--", "sh", "-c", "kill -9 $$")
	c.Run("agent", "add", "lost", "--", "sh", "-c", "berth ls; kill -9 $PPID")
	for agent, why := range map[string]string{
		"missing": "could not start", "keyless": "ABSENT", "failing": "status 3: out of ideas", "killed": "KILL", "lost": "was lost",
	} {
		issue := c.add("Try", "--assign", agent)
		c.await(issue, "failed")
		c.is(issue, api.IssueBlocked)
		c.has(c.Run("issue", "show", issue), "The run of "+agent+" failed", why)
		c.has(c.Run("agent", "show", agent), "error")
	}
	c.Run("agent", "edit", "failing", "--", "true")
	issue := berthtest.JSON[[]api.Issue](c.Berth, "issue", "ls", "--assign", "failing")[0].Identifier
	c.Run("issue", "comment", issue, "Again.")
	c.await(issue, "failed succeeded")
	c.has(c.Run("agent", "show", "failing"), "idle")
	if pending := berthtest.JSON[[]api.Message](c.Berth, "mail", "ls", "--status", "pending"); len(pending) > 0 {
		t.Errorf("tasks are left: %+v", pending)
	}

	c.Run("agent", "add", "ping", "--", "berth", "issue", "comment", "BER-7", "ping")
	c.Run("agent", "add", "pong", "--", "berth", "issue", "comment", "BER-6", "pong")
	c.Run("company", "edit", c.issue(issue).CompanyID, "--status", "paused")
	ping, pong := c.add("Ping", "--assign", "ping"), c.add("Pong", "--assign", "pong")
	c.Run("runs", "cancel", c.runs(pong)[0].ID)
	c.await(ping, "queued")
	c.Run("company", "edit", c.issue(issue).CompanyID, "--status", "active")
	berthtest.Eventually(t, "the exchange to be stopped", func() bool { return strings.Contains(c.Run("issue", "show", ping), "No run was queued") })
	if n := len(c.runs(ping)) + len(c.runs(pong)) - 1; n != api.MaxRunHops+1 {
		t.Errorf("they had %d runs", n)
	}
}

func TestEachRunStartsOnceWhileTheDaemonIsKilled(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.Run("project", "add", "api", "--dir", c.repo)
	c.Run("agent", "add", "coder", "--max-runs", "3", "--", "sh", "-c",
		`echo $BERTH_RUN >>~/started; berth inbox --wait >~/$BERTH_RUN; berth issue comment $BERTH_ISSUE done`)
	var issues []string
	for range 6 {
		issues = append(issues, c.add("Work", "--project", "api", "--assign", "coder"))
		c.KillDaemon()
	}
	for _, issue := range issues {
		c.await(issue, "succeeded")
		c.Run("issue", "wake", issue)
		c.KillDaemon()
	}
	for _, issue := range issues {
		c.await(issue, "succeeded succeeded")
		started, _ := os.ReadFile(filepath.Join(c.Dir, "started"))
		for _, run := range c.runs(issue) {
			task, _ := os.ReadFile(filepath.Join(c.Dir, run.ID))
			if starts, tasks := strings.Count(string(started), run.ID), strings.Count(string(task), "Mail: a request"); starts != 1 || tasks != 1 {
				t.Errorf("a run of %s started %d times, with %d tasks", issue, starts, tasks)
			}
		}
	}
	if sessions := berthtest.JSON[[]api.Session](c.Berth, "ls", "-a"); len(sessions) != len(issues) {
		t.Errorf("there are %d sessions", len(sessions))
	}
}

// said follows a run's output to its end.
func (c *crew) said(run api.Run) (text string) {
	for out := (api.RunText{}); !out.Done; text += out.Text {
		out = crewCall[api.RunText](c, "run.output", map[string]any{"id": run.ID, "offset": out.Next, "wait": true})
	}
	return text
}

func TestPromptsAndConversations(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.Run("agent", "add", "echo", "--max-runs", "4", "--", "sh", "-c", `berth inbox | grep ^ASK; printf '\303'; berth ls >/dev/null; printf '\251'`)
	if answer := c.Run("agent", "invoke", "echo", "ASK now", "--wait"); strings.TrimSpace(answer) != "ASK now\né" {
		t.Errorf("the answer is %q", answer)
	}
	c.refuses("limit_exceeded", "agent", "invoke", "echo", strings.Repeat("x", api.MaxRunText+1))

	talk := crewCall[api.Conversation](c, "conversation.add", map[string]any{"agentId": "echo"})
	send := func(prompt string) api.Run {
		return crewCall[api.Run](c, "conversation.send", map[string]any{"id": talk.ID, "prompt": prompt})
	}
	c.Run("agent", "pause", "echo")
	c.refuses("conflict", "agent", "invoke", "echo", "ASK later")
	sent := []api.Run{send("ASK 0"), send("ASK 1"), send("ASK 2")}
	c.Run("agent", "resume", "echo")
	for n, run := range sent {
		text := c.said(run)
		if run = berthtest.JSON[api.Run](c.Berth, "runs", "show", run.ID); text != fmt.Sprintf("ASK %d\né", n) || run.SessionRun != n+1 {
			t.Errorf("message %d was run %d of its session, and said %q", n, run.SessionRun, text)
		}
	}

	// A run at a prompt can take a free issue, and closing its conversation stops it.
	c.Run("agent", "edit", "echo", "--", "sh", "-c", `test -n "$BERTH_ISSUE" || { echo thinking; cat; }`)
	issue := c.add("Free", "--assign", "echo")
	c.await(issue, "succeeded")
	stuck, queued := send("ASK 3"), send("ASK 4")
	c.has(crewCall[api.RunText](c, "run.output", map[string]any{"id": stuck.ID, "wait": true}).Text, "thinking")
	crewCall[api.Checkout](c, "issue.checkout", map[string]any{"issueId": issue, "runId": stuck.ID})
	c.await(issue, "succeeded running")
	crewCall[api.Conversation](c, "conversation.close", map[string]any{"id": talk.ID})
	c.refuses("turn_failed", "runs", "wait", stuck.ID)
	c.refuses("turn_failed", "runs", "wait", queued.ID)
	c.refuses("conflict", "call", "conversation.send", fmt.Sprintf(`{"id":%q,"prompt":"x"}`, talk.ID))
	c.Run("company", "add", "Acme")
	c.refuses("not_found", "runs", "wait", stuck.ID, "--company", "Acme")
}

func TestASandboxedAgentWakesOnlyThoseThatItMayMail(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.Run("project", "add", "api", "--dir", c.repo)
	c.Run("project", "add", "private", "--dir", c.Work("private"))
	c.Run("skill", "add", "review", "--body", "Read it twice.")
	c.puppet("boxed", "--sandbox", "--mail-to", "friend", "--skill", "review", "--max-runs", "3")
	c.puppet("friend")
	c.puppet("stranger")
	own, theirs := c.add("Mine", "--project", "api", "--assign", "boxed"), c.add("Theirs", "--assign", "stranger")
	box := c.await(own, "running")
	c.await(theirs, "running")
	c.do(box, 0, `grep twice "$BERTH_SKILLS/review/SKILL.md" && test ! -e ~/private && echo mine >file && berth issue show $BERTH_ISSUE`)

	c.do(box, 0, "berth issue add Help --assign friend")
	c.task(c.await("BER-3", "running"))
	c.do(box, 0, "berth send friend-BER-3 hello")
	c.do(box, 1, "berth send stranger-BER-2 hello")
	c.do(box, 1, "berth agent invoke stranger hello")
	c.do(box, 1, "berth issue edit "+theirs+" --title Mine")
	c.do(box, 0, "berth issue comment "+theirs+" hello && berth issue wake "+theirs)
	c.do(box, 0, "berth issue add Direct --assign stranger && berth issue add Elsewhere --assign boxed --project private")
	c.do(box, 0, "berth issue add Later --assign stranger --blocked-by "+own+" && berth issue edit "+own+" --status done")
	c.await(theirs, "running")
	for _, held := range []string{"BER-4", "BER-5", "BER-6"} {
		if runs := c.runs(held); len(runs) > 0 || !c.issue(held).Held {
			t.Errorf("%s has the runs %+v", held, runs)
		}
	}
	c.has(c.Run("issue", "show", "BER-4"), "No run will be queued")
	c.do(c.await("BER-3", "running"), 0, "berth issue comment BER-4 hello && berth issue wake BER-5 | grep 'waits for a person'")
	c.await("BER-4", "")
	c.Run("issue", "wake", "BER-4")
	c.await("BER-4", "queued")

	// Its next run has the same sandbox, and an agent outside never gets that folder.
	c.exit(box, "exit")
	c.await(own, "succeeded")
	c.Run("issue", "edit", own, "--status", "todo")
	c.do(c.await(own, "succeeded running"), 0, "grep mine file")
	c.Run("agent", "edit", "friend", "--max-runs", "2")
	c.Run("issue", "edit", own, "--assign", "friend")
	c.do(c.await(own, "succeeded cancelled running"), 1, "test -e file")
	scratch := c.await(c.add("Scratch", "--assign", "boxed"), "running")
	c.do(scratch, 0, "touch note && test ! -e ~/api")

	// Moving its issue to a project does not put it in that project.
	c.do(scratch, 0, "berth issue edit $BERTH_ISSUE --assign '' --project private && berth issue add Moved --assign boxed --project private")
	c.await("BER-8", "")
	c.do(scratch, 0, "berth issue add Here --assign boxed")
	c.await("BER-9", "running")
}
