package e2e

// Sessions in environments, with a confined provider on the JavaScript SDK.

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
)

// A tenant runs scripts in one environment, on one workspace.
type tenant struct {
	*testing.T
	*berthtest.Berth
	env, work string
}

func newTenant(t *testing.T, b *berthtest.Berth, env string) tenant {
	return tenant{t, b, env, b.Work("work-" + env)}
}

func (u tenant) args(script string, flags ...string) []string {
	return append(append([]string{"run", "--environment", u.env, "--cwd", u.work}, flags...), "--", "sh", "-c", script)
}

// start runs a script detached, which then waits for a line, and returns once it does.
func (u tenant) start(script string) string {
	id := strings.TrimSpace(u.Berth.Run(u.args(script+"; echo waiting; read line", "-d")...))
	berthtest.Eventually(u.T, "the command to wait", func() bool {
		s := u.Show(id)
		if s.Status != api.Running {
			u.Fatalf("it ended: %s", u.Berth.Run("logs", "--stderr", id))
		}
		return strings.Contains(u.Berth.Run("logs", id), "waiting")
	})
	return id
}

func (u tenant) ends(id string, status int, words string) {
	u.Helper()
	_, _, got := u.Try("wait", id)
	if said := u.Berth.Run("logs", "--stderr", id); got != status || !strings.Contains(said, words) {
		u.Fatalf("it ended with %d and %q, not %d and %q", got, said, status, words)
	}
}

func (u tenant) refuses(words string, args ...string) {
	u.Helper()
	if _, said, status := u.Try(args...); status == 0 || !strings.Contains(said, words) {
		u.Errorf("%q gave %d and %q, not a refusal with %q", args, status, said, words)
	}
}

func (u tenant) put(name, content string) {
	path := filepath.Join(u.work, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		u.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		u.Fatal(err)
	}
}

// has takes pairs of a name and its content, which is "" for no file.
func (u tenant) has(pairs ...string) {
	u.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, _ := os.ReadFile(filepath.Join(u.work, pairs[i])); string(got) != pairs[i+1] {
			u.Errorf("%s has %.80q, not %.80q", pairs[i], got, pairs[i+1])
		}
	}
}

func (u tenant) leases() (all []api.EnvironmentLease) {
	for _, e := range berthtest.JSON[[]api.Environment](u.Berth, "environment", "ls") {
		all = append(all, e.Leases...)
	}
	return all
}

// roundTrip checks streams, variables, status and files. input is what the environment's output can carry.
func (u tenant) roundTrip(input string) {
	big := make([]byte, 1<<20+100) // more than one piece
	rand.Read(big)
	u.put("big", string(big))
	u.put("old", "old")
	u.put("edit", "a")
	u.put(".git/config", "private")
	outside := u.Work("outside-" + u.env)
	if err := os.Symlink(outside, filepath.Join(u.work, "link")); err != nil {
		u.Fatal(err)
	}
	cmd := u.Command(u.args(`cat; printf %s "$V$LOCAL" >&2; test ! -e .git && mv big moved && rm old link && mkdir link &&
		printf x >link/file && printf b >>edit; sleep 1000 & exit 7`, "-e", "V=it's $HOME")...)
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = strings.NewReader(input), &stdout, &stderr, append(cmd.Env, "LOCAL=leaked")
	_ = cmd.Run()
	if status := cmd.ProcessState.ExitCode(); status != 7 || stdout.String() != input || stderr.String() != "it's $HOME" {
		u.Fatalf("status %d, %d of %d bytes, stderr %q", status, stdout.Len(), len(input), &stderr)
	}
	u.has("moved", string(big), "big", "", "old", "", "edit", "ab", "link/file", "x", ".git/config", "private")
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		u.Errorf("it wrote %v through a link", entries)
	}
}

func everyByte() string {
	data := make([]byte, 300<<10)
	for i := range data {
		data[i] = byte(i)
	}
	return string(data)
}

func TestEnvironmentOnTheJavaScriptSDK(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := plugintest.Install(t, b, plugintest.NewSDK, "provider")
	cloud := b.Work("cloud")
	b.Run("plugin", "folder", p.ID, "cloud", cloud)
	fault := func(kind string) { _, _ = p.TryAction("fault", plugintest.Params{"kind": kind}) } // it may die first
	config := func(more string) string { return fmt.Sprintf(`{"root": %q%s}`, cloud, more) }
	rich, plain, quiet := newTenant(t, b, "rich"), newTenant(t, b, "plain"), newTenant(t, b, "quiet")
	released := func() {
		t.Helper()
		if left, _ := filepath.Glob(cloud + "/lease-*"); len(left)+len(rich.leases()) > 0 {
			t.Fatalf("not released: %v, %+v", left, rich.leases())
		}
	}

	const token = `, "token": {"type": "secret_ref", "secretId": "KEY"}`
	rich.refuses("berth secret set", "environment", "add", "rich", "rich", config(token))
	b.Run("secret", "set", "KEY", "hunter2")
	b.Run("environment", "add", "rich", "rich", config(token))
	b.Run("environment", "add", "plain", "probe:plain", config(""))
	b.Run("environment", "add", "quiet", "plain", config(`, "quiet": true`))
	rich.refuses("there is an environment named", "environment", "add", "rich", "rich", config(""))
	rich.refuses("probe:rich, probe:serial, probe:plain", "environment", "add", "x", "other")
	rich.refuses("root", "environment", "add", "x", "rich")
	rich.refuses("bad is bad", "environment", "add", "x", "rich", config(`, "bad": true`))
	rich.refuses("does not offer set-up", "environment", "setup", "rich")
	rich.refuses("does not offer login", "environment", "login", "rich", "codex")
	rich.refuses("there is no environment", "run", "--environment", "x", "true")
	rich.refuses("cannot have this workspace", "run", "--environment", "rich", "--cwd", b.Dir, "true")
	rich.refuses("one or the other", rich.args("true", "--sandbox")...)
	if listed := b.Run("environment", "ls", "--json"); strings.Contains(listed, "hunter2") || !strings.Contains(listed, `"region":"north"`) {
		t.Errorf("the list is %s", listed)
	}
	if said := b.Run("environment", "probe", "plain"); !strings.Contains(said, "A command ran") {
		t.Errorf("the probe says %s", said)
	}

	rich.roundTrip(everyByte())
	plain.roundTrip(strings.Repeat("é\x00€\n", 30000))
	quiet.roundTrip("only in the result")
	b.Run("environment", "add", "serial", "serial", config(""))
	newTenant(t, b, "serial").roundTrip("")
	released()
	calls, _ := os.ReadFile(filepath.Join(cloud, "calls"))
	for line, want := range map[string]bool{
		"rich validate KEY": true, "rich validate hunter2": false, "rich acquire hunter2": true, "rich syncIn": true, "rich syncOut": true, "plain sync": false,
	} {
		if strings.Contains(string(calls), line) != want {
			t.Errorf("%q should be %v of:\n%s", line, want, calls)
		}
	}

	for _, u := range []tenant{rich, plain} {
		t.Log(u.env, "takes only its own output, and passes signals on")
		id := u.start(`trap 'printf caught >signal; exit 3' TERM`)
		fault("stray")
		u.refuses("in use", "environment", "rm", u.env, "--force")
		b.Run("signal", id, "TERM")
		u.ends(id, 3, "")
		u.has("signal", "caught")
		if got := b.Run("logs", id); got != "waiting\n" || b.Show(id).Environment != u.env {
			t.Errorf("the log is %q of %+v", got, b.Show(id))
		}

		id = u.start(`sh -c 'echo waiting; read line'`) // whose parent waits for it
		b.Run("signal", id, "INT")
		u.ends(id, 130, "")

		t.Log(u.env, "lets a command open its ended input, and remove its folder")
		if got := b.Run(u.args("cat; cat /dev/stdin; echo read")...); got != "read\n" {
			t.Errorf("it printed %q", got)
		}
		u.ends(strings.TrimSpace(b.Run(u.args(`rm -r "$PWD"`, "-d")...)), 125, "working folder is gone")
		u.has("signal", "caught")
		released()

		t.Log(u.env, "brings the work back after each kind of death")
		for _, death := range []struct {
			name, words string
			cause       func()
		}{
			{"daemon", "the daemon stopped", func() { b.KillDaemon() }},
			{"worker", "the worker of probe stopped", func() { fault("die") }},
		} {
			id := u.start("printf once >>" + death.name)
			death.cause()
			u.ends(id, 125, death.words)
			u.has(death.name, "once")
			released()
		}
		b.Run("stop", "--signal", "KILL", u.start("printf once >>relay"))
		u.has("relay", "once")
		released()
	}

	t.Log("frames may come before the channel's answer, and a closed transport is no exit")
	fault("late")
	if got := b.Run(rich.args("echo early")...); got != "early\n" {
		t.Errorf("it printed %q", got)
	}
	fault("")
	id := rich.start("printf x >cut")
	fault("cut")
	rich.ends(id, 125, "connection to the sandbox closed")
	rich.has("cut", "x")

	t.Log("the user's own changes stay, and so does the command's side of a clash")
	rich.put("both", "base")
	rich.put("doomed", "base")
	id = rich.start("printf theirs >both; printf theirs >theirs; rm doomed; mkdir -p sub/.git; printf x >sub/.git/HEAD")
	for _, name := range []string{"both", "doomed", "edit", "mine"} {
		rich.put(name, "mine")
	}
	b.Run("type", id, "\n")
	rich.ends(id, 125, `"both" "doomed" also changed here`)
	rich.has("both", "mine", "doomed", "mine", "edit", "mine", "mine", "mine", "theirs", "theirs", "sub/.git/HEAD", "")
	tenant{t, b, "", filepath.Join(b.Home, "sessions", id, "unsynced-1")}.has("both", "theirs", "sub/.git/HEAD", "x")
	rich.refuses("unsynced-1", "rm", id)
	b.Run("rm", "--force", id)

	t.Log("a lease stays until its files are back, and a link is no archive")
	fault("link")
	id = strings.TrimSpace(b.Run(rich.args("printf x >late", "-d")...))
	rich.ends(id, 125, "the files have not come back")
	rich.refuses("still in its environment", "rm", id)
	rich.refuses("files have yet to come back", "environment", "rm", "rich")
	b.Run("plugin", "restart", p.ID)
	berthtest.Eventually(t, "the lease to end", func() bool { return len(rich.leases()) == 0 })
	rich.has("late", "x")
	released()

	t.Log("a board's agent reads its task, and works on its project")
	site := newTenant(t, b, "site")
	b.Run("project", "add", "site", "--dir", site.work)
	plain.refuses("cannot drive an agent", "agent", "add", "x", "--environment", "plain", "--headless", "--", "claude")
	b.Run("agent", "add", "far", "--environment", "plain", "--secret", "KEY", "--instructions", "Be brief.", "--", "sh", "-c", `cat >task; echo "$BERTH_ISSUE $KEY"`)
	issue := berthtest.JSON[api.Issue](b, "issue", "add", "Paint the shed", "--project", "site", "--assign", "far")
	run := berthtest.JSON[api.Run](b, "runs", "wait", berthtest.JSON[[]api.Run](b, "runs", "ls")[0].ID)
	task, _ := os.ReadFile(filepath.Join(site.work, "task"))
	if text := string(task); run.Status != api.RunSucceeded || *run.Answer != issue.Identifier+" hunter2" || !strings.Contains(text, "Paint the shed") || !strings.Contains(text, "Be brief.") {
		t.Errorf("the run is %+v, with the task %q", run, task)
	}
	released()
}
