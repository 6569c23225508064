package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

func TestHeadlessExampleACPAgent(t *testing.T) {
	h := newHeadless(t, api.AgentACP)
	h.start(agenttest.ExampleACP(t)...)
	h.prompts("hello", 3, "Modifying critical configuration file")
	id := h.send("mail for later")
	h.KillDaemon()
	if m := h.message(id); m.Status != api.MailPending {
		t.Errorf("during a turn, mail is %s", m.Status)
	}
	h.Run("answer", "agent", "Allow this change")

	h.reaches(id, api.ReceiptReceived)
	h.exits(3, []string{"wait", "agent", "--idle"})
	h.Run("answer", "agent", "deny")
	h.idle()
	h.exits(0, []string{"history", "agent"}, "successfully updated", "mail for later", "skip the configuration update")

	h.Run("stop", "agent")
	h.Run("restart", "agent")
	h.idle()
	h.exits(0, []string{"logs", "--stderr", "agent"}, "does not offer session/load")
}

func TestHeadlessACP(t *testing.T) {
	script, err := filepath.Abs("testdata/headless/acp.sh")
	if err != nil {
		t.Fatal(err)
	}
	h := newHeadless(t, api.AgentACP)
	heard := func(times int, text string) {
		t.Helper()
		if all, _ := os.ReadFile(filepath.Join(h.Dir, "heard")); strings.Count(string(all), text) != times {
			t.Fatalf("want %q %d times in:\n%s", text, times, all)
		}
	}
	h.start("sh", script)

	// Only berth's own tool is approved unasked, and the other two wait in line.
	h.prompts("ASK", 3)
	heard(1, `{"name":"BERTH_HOME","value":"`+h.Home+`"}`)
	heard(1, `"optionId":"y"`)
	first := h.Show("agent").Question
	h.Run("answer", "agent", "deny")
	h.exits(3, []string{"wait", "agent", "--idle"})
	if second := h.Show("agent").Question; second.Text == first.Text {
		t.Errorf("%q is asked twice", first.Text)
	}
	h.Run("answer", "agent", "2")
	h.idle()
	heard(2, `"optionId":"n"`)

	// An error is no receipt, and no reason to send again.
	id := h.send("REFUSE mail")
	h.reaches(id, api.MailAccepted)
	if _, stderr, status := h.Try("ask", "agent", "REFUSE request"); status != 1 || !strings.Contains(stderr, "idle") {
		t.Errorf("asking an agent that refuses exits %d: %s", status, stderr)
	}
	h.prompts("REFUSE prompt", 1, "sign in first")
	if m := h.message(id); m.Receipt == api.ReceiptReceived {
		t.Error("refused mail has a receipt")
	}

	// The bridge outlasts a broken configuration.
	config := filepath.Join(h.Home, "config.toml")
	if err := os.WriteFile(config, []byte("not toml"), 0o600); err != nil {
		t.Fatal(err)
	}
	h.KillDaemon()
	h.exits(1, []string{"ls"}, "config.toml")
	os.Remove(config)

	h.prompts("DIE", 4)
	h.exits(7, []string{"wait", "agent"})
	h.exits(0, []string{"logs", "--stderr", "agent"}, "a banner", "ended unasked (exit status 7)")
	h.Run("restart", "agent")
	h.prompts("again", 0, "fine")
	heard(1, "session/load")
	heard(1, "REFUSE mail")
	heard(1, "DIE")
	var said []string
	for _, e := range berthtest.JSON[[]api.Entry](h.Berth, "history", "agent") {
		said = append(said, e.Text)
	}
	if got := strings.Join(said, "|"); got != "ASK|all answered|again|fine" {
		t.Errorf("the history is %.200q", got)
	}
}

func TestHeadlessProgramIsNoAgent(t *testing.T) {
	h := newHeadless(t, api.AgentACP)
	for _, kind := range []string{api.AgentACP, api.AgentClaude, api.AgentCodex} {
		for _, c := range []struct {
			script, says string
			status       int
		}{
			{"exec yes nonsense", `prints "nonsense", which is not its protocol`, 125},
			{"exit 0", "before it spoke the " + kind + " protocol", 125},
			{"kill -KILL $$", "signal: killed", 137},
		} {
			program := filepath.Join(h.Dir, "program")
			h.Run("run", "--", "sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, program, c.script)
			h.exits(c.status, []string{"run", "--headless", "--agent", kind, "--", program}, c.says)
		}
	}
	h.exits(125, []string{"run", "--agent", "acp", "--", "cat"}, "check that it speaks the acp protocol")
	h.exits(2, []string{"bridge", "acp", "--", "cat"}, "berth run --headless")
}
