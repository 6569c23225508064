package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

// A tui is a real agent in its terminal interface, in the session "a", and the scripted model behind it.
type tui struct {
	*berthtest.Berth
	t     *testing.T
	kind  string
	model *agenttest.Model
}

// eachTUI runs a test for each kind of agent. It starts no session.
func eachTUI(t *testing.T, test func(a *tui)) {
	t.Parallel()
	for _, kind := range agenttest.Kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			a := &tui{b, t, kind, agenttest.Setup(t, b, kind)}
			defer func() {
				if t.Failed() {
					for _, args := range [][]string{{"screen", "a"}, {"show", "a"}, {"mail", "ls"}} {
						out, _, _ := b.Try(args...)
						t.Logf("berth %s:\n%s", args[0], out)
					}
				}
			}()
			test(a)
		})
	}
}

func (a *tui) start(args ...string) {
	a.t.Helper()
	a.Run(append([]string{"run", "-d", "--name", "a", "--", a.kind}, args...)...)
}

func (a *tui) idle() {
	a.t.Helper()
	a.Run("wait", "a", "--idle", "--timeout", "1m")
}

func (a *tui) exits(status int, args ...string) {
	a.t.Helper()
	if _, stderr, got := a.Try(args...); got != status {
		a.t.Fatalf("berth %.200q exited %d, not %d: %s", args, got, status, stderr)
	}
}

func (a *tui) answers(prompt, answer string) {
	a.t.Helper()
	a.model.On(prompt, agenttest.Say(answer))
	if got := a.Run("prompt", "a", prompt, "--wait", "--timeout", "1m"); got != answer+"\n" {
		a.t.Fatalf("the answer to %q is %q, not %q", prompt, got, answer)
	}
	a.once(prompt)
}

func (a *tui) send(text string) (id string) {
	a.t.Helper()
	return berthtest.JSON[api.Sent](a.Berth, "send", "a", text).Results[0].ID
}

// once checks that the model's latest request holds each text once, and in this order.
func (a *tui) once(texts ...string) {
	a.t.Helper()
	last, at := a.model.Last(), -1
	for _, text := range texts {
		if n := last.Count(text); n != 1 {
			a.t.Fatalf("the model has %.80q %d times", text, n)
		}
		next := strings.Index(last.Text, text)
		if next < at {
			a.t.Fatalf("the model has %.80q out of order", text)
		}
		at = next
	}
}

func awaitReceipt(t *testing.T, b *berthtest.Berth, ids ...string) {
	t.Helper()
	for _, id := range ids {
		berthtest.Eventually(t, "the receipt of "+id, func() bool {
			return berthtest.JSON[api.Message](b, "mail", "show", id).Receipt == "received"
		})
	}
}

// delivered waits until a message is received and its turn is over, and checks that the model has it once.
func (a *tui) delivered(id, text string) {
	a.t.Helper()
	a.model.WaitFor(text)
	awaitReceipt(a.t, a.Berth, id)
	a.idle()
	a.once(text)
}

func (a *tui) inputs() int64 { return berthtest.JSON[api.Screen](a.Berth, "screen", "a").Inputs }

func (a *tui) shows(text string) {
	a.t.Helper()
	berthtest.Eventually(a.t, text+" on the screen", func() bool { return strings.Contains(a.Run("screen", "a"), text) })
}

func TestAgentTakesPrompts(t *testing.T) {
	eachTUI(t, func(a *tui) {
		a.Run("run", "-d", "--name", "a", "--size", "60x16", "--prompt", "PROMPT-first", "--", a.kind)
		a.idle()
		a.once("PROMPT-first")
		if !strings.Contains(a.model.Last().Tools, "session_link_send") {
			a.t.Fatal("the first prompt came before berth's tools")
		}
		if s := a.Show("a"); s.Agent != a.kind || s.Activity != api.Idle || s.ActivityReason == "" {
			a.t.Fatalf("the session is %+v", s)
		}
		if _, stderr, status := a.Try("prompt", "a", "/data is full, clean it", "--wait", "--timeout", "30s"); status != 1 || !strings.Contains(stderr, "no command /data") {
			a.t.Fatalf("an unknown command exited %d: %s", status, stderr)
		}
		a.answers("PROMPT-second", "the second answer")
		if a.model.Last().Count("is full, clean it") > 0 {
			a.t.Fatal("the unknown command went with the next prompt")
		}

		// A wait is for its own prompt's turn, though another is under way.
		held, release := agenttest.Hold(agenttest.Say("the earlier answer"))
		a.model.On("PROMPT-earlier", held)
		a.Run("prompt", "a", "PROMPT-earlier")
		a.model.WaitFor("PROMPT-earlier")
		a.exits(124, "wait", "a", "--idle", "--timeout", "0")
		a.exits(124, "prompt", "a", "PROMPT-later", "--wait", "--timeout", "0", "--op", "later")
		a.model.On("PROMPT-later", agenttest.Say("the later answer"))
		release()
		if got := a.Run("prompt", "a", "PROMPT-later", "--wait", "--op", "later"); got != "the later answer\n" {
			a.t.Fatalf("the answer is %q", got)
		}
		a.once("PROMPT-earlier", "PROMPT-later")

		a.Run("prompt", "a", "PROMPT-long\n"+strings.Repeat("a line of the long prompt\n", 300)+"PROMPT-end", "--wait")
		a.once("PROMPT-long", "PROMPT-end")

		a.Run("prompt", "a", "/not/a/command 日本語 e\u0301\t\x1b[201~\x03 PROMPT-odd @", "--wait", "--timeout", "1m")
		a.once("PROMPT-odd")

		a.answers(strings.Repeat("a line that wraps and scrolls the box ", 20)+"PROMPT-wrapped", "the wrapped answer")

		// The daemon dies between the paste and its Enter, or thereabouts.
		before := a.inputs()
		a.Run("prompt", "a", "PROMPT-killed")
		berthtest.Eventually(a.t, "the paste", func() bool { return a.inputs() > before })
		a.KillDaemon()
		a.idle()
		a.once("PROMPT-killed")

		var fail agenttest.Answer // for as long as the agent tries again
		fail = agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
			if r.Count("PROMPT-recovered") > 0 {
				return agenttest.Say("ok")
			}
			a.model.Script(fail)
			return agenttest.Fail("boom")
		})
		a.model.On("PROMPT-failing", fail)
		if _, stderr, status := a.Try("prompt", "a", "PROMPT-failing", "--wait"); status != 1 || !strings.Contains(stderr, "boom") {
			a.t.Fatalf("a failed turn exited %d: %s", status, stderr)
		}
		a.Run("prompt", "a", "PROMPT-recovered", "--wait")

		a.Run("restart", "a")
		a.answers("PROMPT-resumed", "the resumed answer")
		a.once("PROMPT-first", "the second answer", "PROMPT-resumed")

		// An interrupt before the model's first word.
		held, _ = agenttest.Hold(agenttest.Say("never"))
		a.model.On("PROMPT-interrupted", held)
		a.Run("prompt", "a", "PROMPT-interrupted", "--op", "interrupted", "--timeout", "1m")
		a.model.WaitFor("PROMPT-interrupted")
		a.Run("keys", "a", "Escape")
		a.exits(1, "prompt", "a", "PROMPT-interrupted", "--op", "interrupted", "--wait")
		a.idle()

		a.Run("stop", "a")
		a.exits(4, "wait", "a", "--idle")
		var said []string
		for _, e := range berthtest.JSON[[]api.Entry](a.Berth, "history", "a", "--search", "SECOND") {
			said = append(said, e.Role+": "+e.Text)
		}
		if want := []string{"user: PROMPT-second", "assistant: the second answer"}; !slices.Equal(said, want) {
			a.t.Fatalf("the history has %q, not %q", said, want)
		}
		if events := a.Run("events"); !strings.Contains(events, "working: in a turn (hook)") {
			a.t.Fatalf("the events are:\n%s", events)
		}
	})
}

func TestAgentTakesMail(t *testing.T) {
	eachTUI(t, func(a *tui) {
		a.start()
		a.delivered(a.send("MAIL-early"), "MAIL-early") // sent before it is ready

		// Idle, it is woken once, and not by typing, so a draft stays as it is.
		a.Run("type", "a", "half a dra")
		a.shows("half a dra")
		inputs, requests := a.inputs(), a.model.Last().N
		a.KillDaemon()
		a.delivered(a.send("MAIL-idle"), "MAIL-idle")
		a.Run("prompt", "a", "PROMPT-behind")
		berthtest.Eventually(a.t, "the prompt to wait", func() bool { return strings.Contains(a.Show("a").ActivityReason, "draft") })
		if last := a.model.Last(); a.inputs() != inputs || last.N != requests+1 || last.Count("half a dra") > 0 {
			a.t.Fatalf("waking took %d inputs and %d requests", a.inputs()-inputs, last.N-requests)
		}
		a.Run("type", "a", "ft")
		a.shows("half a draft")
		a.Run("keys", "a", "Enter")
		a.idle()
		a.once("half a draft", "PROMPT-behind")

		// In the middle of a tool, it gets mail with that tool's result.
		gate := agenttest.NewGate(a.t)
		a.model.On("PROMPT-tool", gate.Shell())
		a.Run("prompt", "a", "PROMPT-tool")
		gate.Reached()
		requests = a.model.Last().N
		id := a.send("MAIL-busy")
		a.KillDaemon()
		gate.Open()
		a.delivered(id, "MAIL-busy")
		if n := a.model.Last().N; n != requests+1 {
			a.t.Fatalf("the mail took %d requests", n-requests)
		}

		// A dialog blocks it, and nothing is typed into that.
		a.model.On("PROMPT-risky", agenttest.Risky("touch allowed"))
		a.exits(3, "prompt", "a", "PROMPT-risky", "--wait", "--timeout", "1m")
		inputs = a.inputs()
		id = a.send("MAIL-blocked")
		a.Run("prompt", "a", "PROMPT-blocked")
		a.KillDaemon()
		a.exits(3, "wait", "a", "--idle")
		if s := a.Show("a"); s.Activity != api.Blocked || !strings.Contains(s.ActivityReason, "permission") || a.inputs() != inputs {
			a.t.Fatalf("after %d inputs the session is %+v", a.inputs()-inputs, s)
		}
		a.Run("keys", "a", "Enter")
		a.idle()
		a.delivered(id, "MAIL-blocked")
		a.once("MAIL-blocked", "PROMPT-blocked")
		if _, err := os.Stat(filepath.Join(a.Dir, "allowed")); err != nil {
			a.t.Fatal(err)
		}
	})
}

func TestAgentKeepsADraftBelowTheCursor(t *testing.T) {
	eachTUI(t, func(a *tui) {
		a.start()
		a.idle()
		a.Run("type", "a", "\r\rDRAFT")
		a.shows("DRAFT")
		a.Run("keys", "a", "Up", "Up")
		inputs := a.inputs()
		a.exits(124, "prompt", "a", "PROMPT-behind", "--wait", "--timeout", "3s")
		if s := a.Show("a"); a.inputs() != inputs || !strings.Contains(s.ActivityReason, "draft") {
			a.t.Fatalf("after %d inputs the session is %+v", a.inputs()-inputs, s)
		}
	})
}

func TestAgentIsWokenAfterAnInterrupt(t *testing.T) {
	eachTUI(t, func(a *tui) {
		a.start()
		for _, then := range []string{"stays", "restarts"} {
			a.model.On("PROMPT-"+then, agenttest.Risky("touch refused"))
			a.exits(3, "prompt", "a", "PROMPT-"+then, "--wait", "--timeout", "1m")
			a.Run("keys", "a", "Escape")
			a.idle()
			if then == "restarts" {
				a.Run("restart", "a")
				a.idle()
			}
			sent := time.Now()
			a.delivered(a.send("MAIL-"+then), "MAIL-"+then)
			if took := time.Since(sent); took > 25*time.Second { // a wake that does not work is given 30 s
				a.t.Fatalf("the mail took %v", took)
			}
		}
		if said := a.Run("history", "a"); strings.Contains(said, "New mail") {
			a.t.Fatalf("the history has the notice:\n%s", said)
		}
	})
}

func TestAgentTakesMuchMail(t *testing.T) {
	eachTUI(t, func(a *tui) {
		var lines []string
		for i := range 2040 {
			lines = append(lines, fmt.Sprintf("line %04d of the very long body", i))
		}
		a.start()
		id := a.send(strings.Join(lines, "\n"))
		a.model.On(lines[0], agenttest.Tool("session_link_inbox", map[string]any{"messageId": id}))
		a.model.WaitFor(lines[0])
		awaitReceipt(a.t, a.Berth, id)
		a.idle()
		for _, line := range lines {
			if last := a.model.Last(); last.Count(line) == 0 {
				a.t.Fatalf("the model never got %q: %s", line, last.Text[len(last.Text)-2000:])
			}
		}

		var ids, texts []string
		for i := range 20 {
			texts = append(texts, fmt.Sprintf("MAIL-%02d", i))
			ids = append(ids, a.send(texts[i]))
		}
		a.delivered(ids[19], texts[19])
		awaitReceipt(a.t, a.Berth, ids...)
		a.once(texts...)
	})
}

func TestAgentKeepsTheUsersOwnHooksAndServers(t *testing.T) {
	eachTUI(t, func(a *tui) {
		hook := fmt.Sprintf("touch %s/hooked", a.Dir)
		a.start(map[string][]string{
			api.AgentClaude: {
				"PROMPT-operand", "--allowedTools", "Read", "--mcp-config", `{"mcpServers":{"mine":{"command":"env","args":["berth","mcp"],"alwaysLoad":true}}}`,
				"--settings", fmt.Sprintf(`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook),
			},
			api.AgentCodex: {
				"-c", `mcp_servers.mine={command="berth",args=["mcp"],env_vars=["BERTH_HOME"],required=true}`,
				"-c", fmt.Sprintf(`hooks.UserPromptSubmit=[{hooks=[{type="command",command=%q}]}]`, hook), "PROMPT-operand",
			},
		}[a.kind]...)
		if a.kind == api.AgentCodex { // berth vouches for its own hooks only
			a.exits(3, "wait", "a", "--idle", "--timeout", "1m")
			a.shows("1 hook is new")
			a.Run("keys", "a", "Down")
			a.shows("› 2. Trust all")
			a.Run("keys", "a", "Enter")
		}
		a.model.WaitFor("PROMPT-operand")
		a.idle()
		if _, err := os.Stat(filepath.Join(a.Dir, "hooked")); err != nil {
			a.t.Fatal(err)
		}
		berthtest.Eventually(a.t, "both servers' tools", func() bool { // Claude Code waits for neither
			a.Run("prompt", "a", "again", "--wait")
			tools := a.model.Last().Tools
			return strings.Contains(tools, "mcp__mine") && strings.Contains(tools, "mcp__berth")
		})

		// A restart does not give the command line's prompt again, and an idle resumed agent wakes.
		a.Run("restart", "a")
		a.delivered(a.send("MAIL-resumed"), "MAIL-resumed")
		a.once("PROMPT-operand", "MAIL-resumed")

		// Mail goes to the conversation that is on the screen.
		a.Run("prompt", "a", "/clear", "--wait")
		a.delivered(a.send("MAIL-cleared"), "MAIL-cleared")
		if a.model.Last().Count("MAIL-resumed") > 0 {
			a.t.Fatal("the mail went to the earlier conversation")
		}
	})
}

func TestAgentIsNotTypedIntoBeforeItsFolderIsTrusted(t *testing.T) {
	eachTUI(t, func(a *tui) {
		a.Run("run", "-d", "--name", "a", "--cwd", emptyRepo(a.t, a.Berth, a.t.TempDir()), "--prompt", "PROMPT-trusted", "--", a.kind)
		id := a.send("MAIL-trusted")
		a.exits(3, "wait", "a", "--idle", "--timeout", "1m")
		if n := a.inputs(); n != 0 {
			a.t.Fatalf("the dialog had %d inputs", n)
		}
		if strings.Contains(a.Run("screen", "a"), "❯ No") {
			a.Run("keys", "a", "Down")
		}
		a.Run("keys", "a", "Enter")
		a.delivered(id, "MAIL-trusted")
		a.once("PROMPT-trusted")
	})
}
