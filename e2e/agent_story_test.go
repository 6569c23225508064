package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// emptyRepo makes dir a git repository with one commit.
func emptyRepo(t *testing.T, b *berthtest.Berth, dir string) string {
	t.Helper()
	need.Program(t, "git")
	git := exec.Command("sh", "-c", `git init -q "$0" && git -C "$0" -c user.name=u -c user.email=u@example.com commit -q --allow-empty -m first`, dir)
	git.Env = b.Env
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestAgentAsksAnotherWhileTheDaemonDies(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	repo := emptyRepo(t, b, filepath.Join(b.Dir, "repo"))
	claude, codex := agenttest.Setup(t, b, api.AgentClaude, repo), agenttest.Setup(t, b, api.AgentCodex, repo)
	b.Run("run", "-d", "--name", "api", "--cwd", repo, "--worktree", "--", "claude")
	b.Run("run", "-d", "--name", "review", "--cwd", repo, "--", "codex")
	b.Run("wait", "api", "review", "--idle", "--timeout", "1m")

	claude.On("ask review", agenttest.Tool("session_link_send", map[string]any{"targets": []string{"review"}, "kind": "request", "text": "QUESTION"}))
	reply, release := agenttest.Hold(agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
		id := regexp.MustCompile(api.ProofPrefix + `(\S+) =`).FindStringSubmatch(r.Text)[1]
		return agenttest.Tool("session_link_reply", map[string]any{"messageId": id, "text": "VERDICT"})
	}))
	codex.On("QUESTION", reply)
	b.Run("prompt", "api", "ask review", "--wait", "--timeout", "1m")
	codex.WaitFor("QUESTION")
	b.KillDaemon()
	release()
	claude.WaitFor("VERDICT")

	b.Run("wait", "api", "review", "--idle", "--timeout", "1m")
	if asked, answered := codex.Last().Count("QUESTION"), claude.Last().Count("VERDICT"); asked != 1 || answered != 1 {
		t.Errorf("review was asked %d times, and api answered %d times", asked, answered)
	}
	var got []string
	for _, m := range berthtest.JSON[[]api.Message](b, "mail", "ls") {
		got = append(got, strings.Join([]string{m.From, m.To, string(m.Kind), m.Status, m.Receipt, m.ReplyStatus}, " "))
	}
	if all := strings.Join(got, "\n"); len(got) != 2 ||
		!strings.Contains(all, "api review request accepted received answered") || !strings.Contains(all, "review api reply accepted received none") {
		t.Errorf("the mail is:\n%s", all)
	}
}

func TestAgentKeepsMailFromItsSubagents(t *testing.T) {
	eachTUI(t, func(a *tui) {
		spawn := map[string]agenttest.Answer{
			api.AgentClaude: agenttest.Builtin("Agent", map[string]any{"description": "help", "prompt": "TASK-sub", "subagent_type": "general-purpose"}),
			api.AgentCodex:  agenttest.Builtin("multi_agent_v1.spawn_agent", map[string]any{"message": "TASK-sub"}),
		}[a.kind]
		isSub := func(r agenttest.Request) bool { return r.Count("TASK-sub") > 0 && r.Count("PROMPT-parent") == 0 }

		// The parent is held until the subagent has tried for the mail, and run a tool.
		parent, releaseParent := agenttest.Hold(agenttest.Say("ok"))
		first, releaseSub := agenttest.Hold(agenttest.Tool("session_link_inbox", nil))
		steps := make(chan agenttest.Answer, 3)
		steps <- first
		steps <- agenttest.Shell("echo SUB-$((6*7))")
		steps <- agenttest.Say("done")
		either := agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
			if isSub(r) {
				return <-steps
			}
			return parent
		})
		a.model.Script(spawn, either, either, either, either)
		a.start()
		a.Run("prompt", "a", "PROMPT-parent")
		a.model.Wait("the subagent's task", isSub)
		a.model.Wait("the parent's next step", func(r agenttest.Request) bool { return r.N > 1 && !isSub(r) })
		id := a.send("MAIL-parent")
		releaseSub()
		last := a.model.Wait("the subagent's last step", func(r agenttest.Request) bool { return isSub(r) && r.Count("SUB-42") > 0 })
		if last.Count("MAIL-parent") > 0 || last.Count("a subagent neither reads") == 0 {
			a.t.Fatalf("the subagent got:\n%s", last.Text[len(last.Text)-2000:])
		}
		if s := a.Show("a"); s.Activity != api.Working {
			a.t.Fatalf("the session is %+v", s)
		}
		releaseParent()
		a.delivered(id, "MAIL-parent")
	})
}
