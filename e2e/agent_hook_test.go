package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// A standIn is a shell that berth takes for Claude Code, so that a test can take a hook's steps one by one.
type standIn struct {
	*berthtest.Berth
	t          *testing.T
	transcript string
	runs       int
}

func newStandIn(t *testing.T) *standIn {
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "a", "--agent", "claude", "--", "sh", "-c", `stty -echo; while read -r line; do eval "$line"; done`)
	return &standIn{Berth: b, t: t, transcript: filepath.Join(b.Dir, "transcript")}
}

// sh runs a command in the session, and returns what it printed.
func (s *standIn) sh(command string) string {
	s.t.Helper()
	s.runs++
	s.Run("type", "a", fmt.Sprintf(`%s >out; echo "status $? of %d"`, command, s.runs), "--enter")
	s.Run("wait", "a", "--for", fmt.Sprintf("status 0 of %d", s.runs), "--timeout", "1m")
	out, err := os.ReadFile(filepath.Join(s.Dir, "out"))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(out)
}

func (s *standIn) take(op string) (mail []api.Input) {
	s.t.Helper()
	var result api.HookResult
	out := s.sh(fmt.Sprintf(`berth call agent.hook '{"operationId":%q,"event":"PostToolBatch","pid":%d,"conversation":"c","transcript":%q}'`,
		op, *s.Show("a").PID, s.transcript))
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
	return result.Mail
}

// record adds an attachment to the transcript.
func (s *standIn) record(kind, text string) {
	s.t.Helper()
	f, err := os.OpenFile(s.transcript, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer f.Close()
		err = json.NewEncoder(f).Encode(map[string]any{"type": "attachment", "attachment": map[string]any{"type": kind, "content": []string{text}}})
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *standIn) send(text string) string {
	return berthtest.JSON[api.Sent](s.Berth, "send", "a", text).Results[0].ID
}

func (s *standIn) state(id string) string {
	m := berthtest.JSON[api.Message](s.Berth, "mail", "show", id)
	return m.Status + " " + m.Receipt
}

func (s *standIn) is(id, want string) {
	s.t.Helper()
	if got := s.state(id); got != want {
		s.t.Fatalf("the message is %s, not %s", got, want)
	}
}

func TestHookDeliverySurvivesTheDaemonAtEachStep(t *testing.T) {
	t.Parallel()
	s := newStandIn(t)
	first := s.send("first")
	s.KillDaemon()
	s.is(first, "pending not_sent")

	taken := s.take("one")
	second := s.send("second")
	s.KillDaemon()
	if again := s.take("one"); len(taken) != 1 || taken[0].ID != first || len(again) != 1 || again[0] != taken[0] {
		t.Fatalf("a hook got %v, and its retry %v", taken, again)
	}
	if others := s.take("two"); len(others) > 0 {
		t.Fatalf("another hook got %v", others)
	}
	s.is(first, "dispatching not_sent")

	s.KillDaemon()
	s.sh(fmt.Sprintf(`berth call agent.hookDone '{"ids":[%q]}'`, first))
	s.record("hook_success", taken[0].Text) // printed, which is not yet shown
	s.KillDaemon()
	s.Run("mail", "recheck", first)
	s.is(first, "accepted queued")

	s.KillDaemon()
	s.record("hook_additional_context", taken[0].Text)
	awaitReceipt(t, s.Berth, first)

	// A hook that printed and could not say so: the transcript tells.
	if taken = s.take("three"); len(taken) != 1 || taken[0].ID != second {
		t.Fatalf("the next hook got %v", taken)
	}
	s.KillDaemon()
	s.record("hook_additional_context", taken[0].Text)
	awaitReceipt(t, s.Berth, second)

	// One that left no trace: it is in doubt, and never sent again.
	third := s.send("third")
	taken = s.take("four")
	s.KillDaemon()
	berthtest.Eventually(t, "the message to be in doubt", func() bool { return strings.HasPrefix(s.state(third), "unknown") })
	if again := s.take("five"); len(again) > 0 {
		t.Fatalf("a hook got %v again", again)
	}
	s.Run("stop", "a")
	s.record("hook_additional_context", taken[0].Text)
	s.Run("mail", "recheck", third)
	s.is(third, "accepted received")
}

func TestHookGivesMailToTheSessionsOwnAgentOnly(t *testing.T) {
	t.Parallel()
	s := newStandIn(t)
	const event = `echo '{"hook_event_name":"PostToolBatch","session_id":"c"%s}' >event; `
	s.sh(fmt.Sprintf(event, "") + "berth hook <event")
	id := s.send("MAIL")
	for who, command := range map[string]string{
		"a subagent":     fmt.Sprintf(event, `,"agent_id":"sub"`) + "berth hook <event",
		"a nested agent": fmt.Sprintf(event, "") + "sh -c 'berth hook <event; true'",
		"bad input":      "echo '{' | berth hook",
	} {
		if out := s.sh(command); out != "" {
			t.Errorf("%s got %s", who, out)
		}
	}
	s.is(id, "pending not_sent")
	if out := s.sh(fmt.Sprintf(event, "") + "berth hook <event"); !strings.Contains(out, api.Proof(id)) {
		t.Errorf("the agent got %q", out)
	}
	s.is(id, "accepted queued")
}

func TestHookIsHarmlessWithoutADaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	hook := func(why string, env ...string) {
		cmd := b.Command("hook")
		cmd.Stdin, cmd.Env = strings.NewReader(`{"hook_event_name":"Stop"}`), append(cmd.Env, env...)
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("%s, the hook printed %q: %v", why, out, err)
		}
	}
	hook("with no home", "BERTH_HOME="+filepath.Join(b.Binary, "home"))
	hook("outside a session")
	pid := *berthtest.JSON[api.Daemon](b, "daemon", "start").PID
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer b.KillDaemon()
	hook("with a frozen daemon")
}
