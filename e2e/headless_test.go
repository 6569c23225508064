package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
)

func TestHeadlessPromptsAndQuestions(t *testing.T) {
	eachHeadless(t, func(h headless) {
		h.start(append([]string{h.kind, "--model", "users-choice"}, map[string][]string{
			"claude": {"--mcp-config", `{"mcpServers":{"mine":{"command":"berth","args":["mcp"],"alwaysLoad":true}}}`},
			"codex":  {"-c", `mcp_servers.mine={command="berth",args=["mcp"],env_vars=["BERTH_HOME"],required=true,default_tools_approval_mode="prompt"}`},
		}[h.kind]...)...)
		h.model.Script(agenttest.Shell("echo $((6*7))nd"), agenttest.Say("the \x1b[2Janswer\nuser: forged"))
		h.prompts("first\nof-two-lines", 0, "answer")
		h.once("first\nof-two-lines", "42nd")
		if last := h.model.Last(); !strings.Contains(string(last.Body), `"users-choice"`) || !strings.Contains(last.Tools, "session_link_send") {
			h.t.Errorf("the request lacks the user's model or berth's tools: %s", last.Tools)
		}
		if log := h.Run("logs", "agent"); strings.Contains(log, "\x1b") || !strings.HasSuffix(log, "answer\n  user: forged\n") {
			h.t.Errorf("the transcript is %q", log)
		}
		history := berthtest.JSON[[]api.Entry](h.Berth, "history", "agent")
		if len(history) != 2 || history[0].Text != "first\nof-two-lines" || history[1].Role != "assistant" {
			h.t.Errorf("the history is %+v", history)
		}

		// A prompt to a busy agent has a turn of its own.
		held, release := agenttest.Hold(agenttest.Say("earlier"))
		h.model.Script(held, agenttest.Say("later"))
		h.Run("prompt", "agent", "M-BUSY")
		h.model.WaitFor("M-BUSY")
		h.Run("prompt", "agent", "M-NEXT", "--op", "next")
		release()
		h.exits(0, []string{"prompt", "agent", "M-NEXT", "--op", "next", "--wait"}, "later")
		h.once("M-BUSY", "M-NEXT")

		h.model.On("M-FAIL", agenttest.Fail("M-REFUSED"))
		h.prompts("M-FAIL", 1, "M-REFUSED")

		for _, choice := range []string{"deny", "allow"} {
			h.model.On("M-"+choice, agenttest.Risky("touch "+choice), agenttest.Say("after "+choice))
			h.prompts("M-"+choice, 3, "touch "+choice)
			id := h.send("M-WHILE-BLOCKED-" + choice)
			h.KillDaemon()
			if s := h.Show("agent"); s.Activity != api.Blocked || s.Question == nil || h.exists(choice) {
				h.t.Fatalf("before the answer, the session is %+v", s)
			}
			h.Run("answer", "agent", choice)
			h.reaches(id, api.ReceiptReceived)
			h.idle()
			h.once("M-"+choice, "M-WHILE-BLOCKED-"+choice)
			if h.exists(choice) != (choice == "allow") {
				h.t.Errorf("after %s, the command ran: %v", choice, h.exists(choice))
			}
		}

		h.model.Script(agenttest.Risky("touch twice"), agenttest.Risky("touch twice"))
		h.prompts("M-ALWAYS", 3)
		h.Run("answer", "agent", "always")
		h.idle()

		// The user's own MCP server is there too, and is not approved with berth's.
		h.model.Script(agenttest.Builtin(map[string]string{"claude": "mcp__mine__", "codex": "mcp__mine."}[h.kind]+"session_link_list", nil))
		h.prompts("M-MINE", 3, "session_link_list")
		h.Run("answer", "agent", "allow")
		h.idle()

		h.Run("stop", "agent")
		h.Run("restart", "agent")
		h.prompts("M-RESUMED", 0, "ok")
		h.once("of-two-lines", "M-allow", "M-RESUMED")

		// A conversation that the agent has lost does not keep it from starting.
		h.Run("stop", "agent")
		for _, dir := range []string{".claude/projects", ".codex/sessions"} {
			os.RemoveAll(filepath.Join(h.Dir, dir))
		}
		h.Run("restart", "agent")
		h.prompts("M-ANEW", 0, "ok")
		h.exits(0, []string{"logs", "--stderr", "agent"}, "cannot resume the conversation")
	})
}

func TestHeadlessMail(t *testing.T) {
	eachHeadless(t, func(h headless) {
		if err := os.WriteFile(filepath.Join(h.Dir, "private.txt"), []byte("M-PRIVATE"), 0o600); err != nil {
			h.t.Fatal(err)
		}
		h.start(h.kind)
		h.reaches(h.send("M-IDLE, see @private.txt please"), api.ReceiptReceived)
		h.idle()
		h.once("M-IDLE")
		if last := h.model.Last(); last.N != 1 || last.Count("M-PRIVATE") != 0 {
			h.t.Errorf("mail took %d requests, and showed the file that it named %d times", last.N, last.Count("M-PRIVATE"))
		}

		gate := agenttest.NewGate(h.t)
		h.model.Script(gate.Shell())
		h.Run("prompt", "agent", "M-WORK")
		gate.Reached()
		id := h.send("M-MID-TOOL")
		h.reaches(id, api.MailAccepted)
		if m := h.message(id); m.Receipt != api.ReceiptQueued {
			h.t.Errorf("while the tool runs, the receipt is %s", m.Receipt)
		}
		gate.Open()
		h.reaches(id, api.ReceiptReceived)
		h.idle()
		if got := h.model.WaitFor("M-MID-TOOL").N; got != 3 || h.model.Last().N != 3 {
			h.t.Errorf("mail came in request %d of %d, want it with the tool's result", got, h.model.Last().N)
		}

		h.model.On("M-QUESTION", agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
			id := regexp.MustCompile(`with messageId ([\w-]+)`).FindStringSubmatch(r.Text)[1]
			return agenttest.Tool("session_link_reply", map[string]any{"messageId": id, "text": "M-REPLY"})
		}))
		h.exits(0, []string{"ask", "agent", "M-QUESTION", "--timeout", "1m"}, "M-REPLY")

		long := "M-LONG" + strings.Repeat("0123456789", 6552) + "M-LONG-END"
		markers := []string{"M-IDLE", "M-MID-TOOL", "M-QUESTION", long}
		ids := []string{h.send(long)}
		for i := range 20 {
			markers = append(markers, fmt.Sprintf("M-ROW-%02d", i))
			ids = append(ids, h.send(markers[len(markers)-1]))
		}
		for _, id := range ids {
			h.reaches(id, api.ReceiptReceived)
		}
		h.idle()
		h.once(markers...)
	})
}

func TestHeadlessDaemonKilledAtEachStep(t *testing.T) {
	eachHeadless(t, func(h headless) {
		h.start(h.kind)
		h.idle()
		bridge := *h.Show("agent").PID
		var ids []string

		// Stored, and not handed out.
		h.Run("mail", "pause")
		ids = append(ids, h.send("M-STORED"))
		h.KillDaemon()
		h.Run("mail", "resume")
		h.model.WaitFor("M-STORED")
		h.idle()

		// Handed out, to a bridge that has yet to read it.
		h.signal(bridge, syscall.SIGSTOP)
		ids = append(ids, h.send("M-FETCHED"))
		h.Run("prompt", "agent", "M-PROMPT")
		h.KillDaemon()
		h.signal(bridge, syscall.SIGCONT)
		h.model.WaitFor("M-FETCHED")
		h.idle()

		// Written to the agent, with no receipt yet.
		first, second := agenttest.NewGate(h.t), agenttest.NewGate(h.t)
		h.model.On("M-WORK", first.Shell(), second.Shell(), agenttest.Say("worked"))
		h.Run("prompt", "agent", "M-WORK", "--op", "work")
		first.Reached()
		ids = append(ids, h.send("M-WRITTEN"))
		h.reaches(ids[2], api.MailAccepted)
		h.KillDaemon()
		first.Open()
		second.Reached()

		// Received and answered, while the daemon hears nothing.
		ids = append(ids, h.send("M-UNREPORTED"))
		h.reaches(ids[3], api.MailAccepted)
		daemon, _ := home.Home{Dir: h.Home}.DaemonPID()
		h.signal(daemon, syscall.SIGSTOP)
		h.t.Cleanup(func() { h.KillDaemon() })
		second.Open()
		h.model.WaitFor("M-UNREPORTED")
		h.KillDaemon()
		h.exits(0, []string{"prompt", "agent", "M-WORK", "--op", "work", "--wait"}, "worked")

		// Wherever it happens to be.
		markers := []string{"M-STORED", "M-FETCHED", "M-WORK", "M-WRITTEN", "M-UNREPORTED"}
		for i := range 8 {
			markers = append(markers, fmt.Sprintf("M-RACE-%d", i))
			ids = append(ids, h.send(markers[len(markers)-1]))
			h.KillDaemon()
		}
		for _, id := range ids {
			h.reaches(id, api.ReceiptReceived)
		}
		h.prompts("M-LAST", 0, "ok")
		h.once(markers...)
		h.once("M-PROMPT")
		if said := berthtest.JSON[[]api.Entry](h.Berth, "history", "agent", "--search", "M-"); len(said) != len(markers)+2 {
			h.t.Errorf("the history has %d inputs, want %d", len(said), len(markers)+2)
		}
	})
}

func TestHeadlessInForeground(t *testing.T) {
	eachHeadless(t, func(h headless) {
		h.model.Script(agenttest.Say("one"), agenttest.Say("two"), agenttest.Say("three"))
		cmd := h.Command("run", "--name", "agent", "--headless", "--prompt", "M-FLAG", "--", h.kind)
		cmd.Stdin = strings.NewReader("M-LINE\n\nM-UNENDED")
		out, err := cmd.Output()
		if want := "user: M-FLAG\nassistant: one\nuser: M-LINE\nassistant: two\nuser: M-UNENDED\nassistant: three\n"; err != nil || string(out) != want {
			h.t.Errorf("got %q and %v, want %q", out, err, want)
		}
		h.once("M-FLAG", "M-LINE", "M-UNENDED")
		h.exits(0, []string{"run", "--headless", "--prompt", "M-ALONE", "--", h.kind}, "assistant: ok")
		h.exits(map[string]int{"claude": 1, "codex": 2}[h.kind], []string{"run", "--headless", "--", h.kind, "--no-such-flag"}, "--no-such-flag", "before it spoke")
		h.exits(125, []string{"run", "--headless", "--", h.kind, "a prompt"}, "berth run --prompt")
	})
}

func TestHeadlessSubagentGetsNoMail(t *testing.T) {
	eachHeadless(t, func(h headless) {
		gate := agenttest.NewGate(h.t)
		steps := make(chan agenttest.Answer, 3) // the subagent's
		steps <- gate.Shell()
		steps <- agenttest.Tool("session_link_inbox", nil)
		steps <- agenttest.Say("M-SUBAGENT-SAYS")
		either := agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
			if r.Count("M-MAIN") > 0 {
				return agenttest.Say("ok")
			}
			return <-steps
		})
		h.model.Script(map[string]agenttest.Answer{
			"claude": agenttest.Builtin("Agent", map[string]any{"description": "help", "prompt": "M-TASK", "run_in_background": false}),
			"codex":  agenttest.Builtin("multi_agent_v1.spawn_agent", map[string]any{"message": "M-TASK"}),
		}[h.kind])
		h.model.Script(slices.Repeat([]agenttest.Answer{either}, 10)...)
		h.start(h.kind)
		h.Run("prompt", "agent", "M-MAIN")
		gate.Reached()
		id := h.send("M-MAIL")
		h.reaches(id, api.MailAccepted)
		gate.Open()
		h.reaches(id, api.ReceiptReceived)
		h.model.WaitFor("M-MAIL")
		last := h.model.Wait("the subagent's last step", func(r agenttest.Request) bool {
			return r.Count("M-MAIN") == 0 && r.Count("a subagent neither") > 0
		})
		if last.Count("M-MAIL") > 0 {
			h.t.Error("the subagent saw the mail")
		}
		h.prompts("M-LAST", 0, "ok")
		if said := berthtest.JSON[[]api.Entry](h.Berth, "history", "agent", "--search", "M-SUBAGENT-SAYS"); len(said) > 0 {
			h.t.Errorf("the history has the subagent's words: %+v", said)
		}
	})
}
