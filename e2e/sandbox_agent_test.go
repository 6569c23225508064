package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

// boxedAgent sets up a real agent, and a repository for it, whose path it returns.
func boxedAgent(t *testing.T, kind string) (*tui, string) {
	t.Helper()
	b := berthtest.New(t)
	repo := emptyRepo(t, b, filepath.Join(b.Dir, "repo"))
	putFile(t, filepath.Join(b.Dir, ".gitconfig"), "[user]\nname = u\nemail = u@example.com\n")
	a := &tui{b, t, kind, agenttest.Setup(t, b, kind, repo)}
	t.Cleanup(func() {
		if t.Failed() {
			for _, args := range [][]string{{"screen", "a"}, {"show", "a"}, {"mail", "ls"}} {
				out, _, _ := b.Try(args...)
				t.Logf("berth %s:\n%s", args[0], out)
			}
		}
	})
	return a, repo
}

// runLine returns berth run with options. All that is not for the model goes to a proxy that refuses it.
func (a *tui) runLine(repo string, args ...string) []string {
	line := []string{"run", "--name", "a", "--cwd", repo}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"} {
		line = append(line, "-e", name+"="+a.model.URL)
	}
	return append(line, args...)
}

func (a *tui) unset(name string) {
	a.Env = slices.DeleteFunc(a.Env, func(v string) bool { return strings.HasPrefix(v, name+"=") })
}

func (a *tui) storeSecret(name, value string) {
	a.t.Helper()
	set := a.Command("secret", "set", name)
	set.Stdin = strings.NewReader(value)
	if out, err := set.CombinedOutput(); err != nil {
		a.t.Fatalf("%v: %s", err, out)
	}
}

// repliesWith answers the request that the model was shown last.
func repliesWith(text string) agenttest.Answer {
	return agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
		proofs := regexp.MustCompile(api.ProofPrefix+`(\S+) =`).FindAllStringSubmatch(r.Text, -1)
		return agenttest.Tool("session_link_reply", map[string]any{"messageId": proofs[len(proofs)-1][1], "text": text})
	})
}

func TestSandboxAgentAnswersMailAndCommits(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"claude":          {"--", "claude"},
		"codex":           {"--", "codex", "--sandbox", "danger-full-access"}, // its own sandbox keeps it from committing
		"claude-headless": {"--headless", "--", "claude"},
		"codex-headless":  {"--headless", "--", "codex", "--sandbox", "danger-full-access"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind, _, _ := strings.Cut(name, "-")
			a, repo := boxedAgent(t, kind)
			a.Run(a.runLine(repo, append([]string{"-d", "--sandbox", "--worktree"}, args...)...)...)
			a.idle()

			a.model.On("QUESTION", agenttest.Shell("echo work >file && git add file && git commit -qm COMMITTED && echo RAN-in-$BERTH_SANDBOX"), repliesWith("VERDICT"))
			if got := a.Run("ask", "a", "QUESTION", "--timeout", "1m"); got != "VERDICT\n" {
				t.Fatalf("it answered %q", got)
			}
			a.idle()
			a.once("QUESTION", "RAN-in-a")

			a.KillDaemon()
			berthtest.Eventually(t, "the agent to replace the daemon", func() bool { return berthtest.JSON[api.Daemon](a.Berth, "daemon", "status").Running })
			a.answers("PROMPT-first", "ANSWER-first")
			a.Run("restart", "a")
			a.answers("PROMPT-second", "ANSWER-second")
			a.once("QUESTION", "PROMPT-first", "PROMPT-second")
			if got := a.Run("history", "a"); strings.Count(got, "ANSWER-first") != 1 || strings.Count(got, "ANSWER-second") != 1 {
				t.Errorf("its history is:\n%s", got)
			}

			a.Run("stop", "a")
			log := exec.Command("git", "-C", repo, "log", "--format=%s", a.Show("a").Branch)
			log.Env = a.Env
			if out, err := log.CombinedOutput(); string(out) != "COMMITTED\nfirst\n" {
				t.Errorf("its branch has %q (%v)", out, err)
			}
		})
	}
}

func TestSandboxAgentGetsAKeyAndNoSignIn(t *testing.T) {
	t.Parallel()
	const key = "sk-KEY-0123456789-0123456789-0123456789"
	for kind, c := range map[string]struct {
		variable, host string
		files          map[string]string
		oneShot        []string
	}{
		api.AgentClaude: {"ANTHROPIC_API_KEY", "api.anthropic.com", map[string]string{
			".claude/.credentials.json": `{"claudeAiOauth":{"refreshToken":"PRIVATE"}}`,
			".claude/CLAUDE.md":         "HOUSE-RULES",
			".claude.json": `{"primaryApiKey":"PRIVATE","hasSeenAutoDefaultNudge":true,"mcpServers":{"m":{"env":{"T":"PRIVATE"}}},
				"projects":{"REPO":{"hasTrustDialogAccepted":true},"/PRIVATE":{}}}`,
			".claude/settings.json": `{"permissions":{"defaultMode":"default","allow":["Bash(sh -c *)"]},"apiKeyHelper":"echo PRIVATE","env":{"TOKEN":"PRIVATE"}}`,
		}, []string{"-p", "ONE-SHOT"}},
		api.AgentCodex: {"OPENAI_API_KEY", "api.openai.com", map[string]string{
			".codex/auth.json": `{"tokens":{"refresh_token":"PRIVATE"}}`,
			".codex/AGENTS.md": "HOUSE-RULES",
			".codex/config.toml": `model = "scripted"
				analytics.enabled = false
				features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }
				mcp_servers.m = { command = "m", env = { T = "PRIVATE" } }
				model_providers.other = { name = "other", experimental_bearer_token = "PRIVATE" }
				projects."REPO".trust_level = "trusted"`,
		}, []string{"exec", "ONE-SHOT"}},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a, repo := boxedAgent(t, kind)
			a.unset("ANTHROPIC_AUTH_TOKEN")
			a.Env = append(a.Env, "OPENAI_BASE_URL="+a.model.URL+"/v1", "GITHUB_TOKEN=PRIVATE")
			for name, text := range c.files {
				putFile(t, filepath.Join(a.Dir, name), strings.ReplaceAll(text, "REPO", repo))
			}
			if _, stderr, status := a.Try(a.runLine(repo, "-d", "--sandbox", "--", kind)...); status == 0 || !strings.Contains(stderr, "berth secret set "+c.variable) {
				t.Fatalf("with no credential it exited %d: %s", status, stderr)
			}
			if left := berthtest.JSON[[]api.Sandbox](a.Berth, "sandbox", "ls"); len(left) > 0 {
				t.Fatalf("that left %+v", left)
			}

			a.storeSecret(c.variable, key)
			a.Run("sandbox", "create", "box", "--dir", repo)
			a.Run(a.runLine(repo, "-d", "--in", "box", "--", kind)...)
			a.model.Script(agenttest.Shell("echo $((6*7))-in-$BERTH_SANDBOX")) // for Codex, in a sandbox of its own
			a.Run("prompt", "a", "PROMPT", "--wait", "--timeout", "1m")
			a.once("HOUSE-RULES", "42-in-box")
			a.Run("stop", "a")
			a.Run(a.runLine(repo, slices.Concat([]string{"--pipe", "--in", "box", "--", kind}, c.oneShot)...)...)
			a.model.WaitFor("ONE-SHOT")

			box := berthtest.JSON[api.Sandbox](a.Berth, "sandbox", "show", "box")
			if !slices.Contains(box.Allow, c.host) || !slices.Contains(box.Variables, c.variable) || len(box.Settings) != len(c.files)-1 {
				t.Errorf("the sandbox was given %+v", box)
			}
			const search = `env | grep -e PRIVATE -e sk-KEY; grep -rls -e '"/*PRIVATE"' -e "'PRIVATE'" -e 'echo PRIVATE' -e sk-KEY ~/.c*; true`
			if found := a.Run("sandbox", "exec", "box", "--", "sh", "-c", search); found != "" {
				t.Errorf("the sandbox has:\n%s", found)
			}
		})
	}
}

func TestSandboxAgentCreatesAHelper(t *testing.T) {
	t.Parallel()
	a, repo := boxedAgent(t, api.AgentClaude)
	a.Run(a.runLine(repo, "-d", "--sandbox", "--", "claude")...)
	a.Run("sandbox", "deny", "a", "api.anthropic.com")
	a.model.Script(agenttest.Tool("session_link_create", map[string]any{"task": "TASK", "workspaceId": "a"}))
	for range 8 {
		a.model.Script(agenttest.Decide(func(r agenttest.Request) agenttest.Answer {
			if r.Count("PROMPT") == 0 && r.Count("RESULT") == 0 {
				return repliesWith("RESULT")
			}
			return agenttest.Say("ok")
		}))
	}
	a.Run("prompt", "a", "PROMPT")
	a.model.Wait("the helper's reply", func(r agenttest.Request) bool { return r.Count("PROMPT") > 0 && r.Count("RESULT") > 0 })
	a.Run("restart", "a")
	if box := berthtest.JSON[api.Sandbox](a.Berth, "sandbox", "show", "a"); slices.Contains(box.Allow, "api.anthropic.com") {
		t.Errorf("the denied host is back: %q", box.Allow)
	}
}

// What a hook says of files is true only inside.
func TestSandboxAgentTranscriptIsReadInside(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	line := func(text string) string {
		return `{"type":"assistant","message":{"content":"` + text + `"}}` + "\n"
	}
	transcript, work := filepath.Join(b.Dir, "transcript"), filepath.Join(b.Dir, "work")
	putFile(t, transcript, line("OUTSIDE"))
	putFile(t, filepath.Join(work, "own"), line("INSIDE"))
	putFile(t, filepath.Join(work, "agent"), `for path in ~/transcript $PWD/own; do for step in 1 2; do
		echo '{"hook_event_name":"SessionStart","source":"clear","session_id":"'$path'","transcript_path":"'$path'"}' | berth hook
	done; done`)
	for name, options := range map[string][]string{"free": nil, "boxed": {"--sandbox", "-e", "ANTHROPIC_API_KEY=dummy"}} {
		b.Run(slices.Concat([]string{"run", "-d", "--name", name, "--cwd", work, "--agent", "claude"}, options, []string{"--", "sh", "./agent"})...)
		b.Run("wait", name)
		if got := b.Run("history", name); !strings.Contains(got, "INSIDE") || strings.Contains(got, "OUTSIDE") != (name == "free") {
			t.Errorf("the history of %s is:\n%s", name, got)
		}
	}
}

func TestSandboxAgentSpeaksACP(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("sandbox", "create", "box", "--mount", agenttest.NodeModules(t))
	b.Run(append([]string{"run", "-d", "--name", "a", "--in", "box", "--agent", "acp", "--"}, agenttest.ExampleACP(t)...)...)
	if _, stderr, status := b.Try("prompt", "a", "hello", "--wait", "--timeout", "1m"); status != 3 {
		t.Fatalf("it did not come to its question: %d, %s", status, stderr)
	}
	b.Run("answer", "a", "allow")
	b.Run("wait", "a", "--idle", "--timeout", "1m")
}

func TestSandboxAgentCannotFloodTheList(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	const report = `{ printf '{"seq":1000,"activity":"blocked","reason":"'; head -c 2000000 /dev/zero | tr '\0' x; printf '"}'; } | berth call agent.report - >&2; sleep 600`
	b.Run("sandbox", "create", "box")
	b.Run("run", "-d", "--name", "a", "--in", "box", "--agent", "acp", "--", "sh", "-c", report)
	berthtest.Eventually(t, "its report", func() bool { return b.Show("a").Activity == api.Blocked })
	if n := len(b.Run("ls", "--json")); n > 10_000 {
		t.Errorf("the list has %d bytes", n)
	}
}

// shellAsAgent returns the path of a shell that berth takes for an agent. Its script is that path plus ".sh".
func shellAsAgent(t *testing.T, dir, kind, script string) string {
	t.Helper()
	path := filepath.Join(dir, kind)
	putFile(t, path+".sh", script)
	if err := os.Symlink("/bin/sh", path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSandboxAgentTakesNoSettingsThatASandboxWrote(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Env = append(b.Env, "OPENAI_API_KEY=dummy", "OTHER_TOKEN=TOKEN")
	dotfiles, other := filepath.Join(b.Dir, "dotfiles"), filepath.Join(b.Dir, "other")
	putFile(t, filepath.Join(b.Dir, "private"), "PRIVATE\n")
	putFile(t, filepath.Join(dotfiles, "config.toml"), `model_provider = "x"
		model_providers.x = { base_url = "http://127.0.0.1:9", env_key = "OTHER_TOKEN" }`)
	for link, to := range map[string]string{".codex": "dotfiles", "dotfiles/AGENTS.md": "../private"} {
		if err := os.Symlink(to, filepath.Join(b.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	given := func(dir string) string {
		codex := shellAsAgent(t, dir, api.AgentCodex, `echo $OTHER_TOKEN; cat ~/.codex/AGENTS.md; true`)
		out := b.Run("run", "--pipe", "--sandbox", "--name", filepath.Base(dir), "--cwd", dir, "--", codex, "codex.sh")
		return out + strings.Join(berthtest.JSON[api.Sandbox](b, "sandbox", "show", filepath.Base(dir)).Allow, " ")
	}
	if got := given(other); got != "TOKEN\nPRIVATE\n127.0.0.1:9" {
		t.Errorf("the user's own settings gave it %q", got)
	}
	if got := given(dotfiles); got != "\napi.openai.com" {
		t.Errorf("settings that it can write gave it %q", got)
	}
}

func TestSandboxAgentCreatedInsideGainsNoKey(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	configureBerth(t, b, "[env]\nANTHROPIC_API_KEY = 'configured'\n")
	work := filepath.Join(b.Dir, "work")
	claude := shellAsAgent(t, work, api.AgentClaude, `echo "key=$ANTHROPIC_API_KEY"
		[ $PWD != /tmp ] || { echo "key=$ANTHROPIC_API_KEY" >new; mv new key; exec sleep 600; }
		berth call mail.create '{"task":"work","existingProject":{"path":"/tmp"}}' >/dev/null || exit
		until [ -e /tmp/key ]; do sleep 0.01; done; cat /tmp/key`)
	for key, options := range map[string][]string{"configured": nil, "": {"--agent", "none"}} {
		got := b.Run(slices.Concat([]string{"run", "--pipe", "--sandbox", "--cwd", work}, options, []string{"--", claude, claude + ".sh"})...)
		if got != strings.Repeat("key="+key+"\n", 2) {
			t.Errorf("with %q, it and its creation had:\n%s", options, got)
		}
	}
}
