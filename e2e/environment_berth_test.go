package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/plugin"
)

// TestEnvironmentOfBerthItself drives berth's provider through every method of a driver.
func TestEnvironmentOfBerthItself(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u, tools, pack := newTenant(t, b, "local"), b.Work("tools"), b.Work("package")
	b.Env = append(b.Env, "PATH="+tools+":"+os.Getenv("PATH"))
	b.Run("paperclip", "package", pack)
	calls := filepath.Join(b.Dir, "calls")
	for path, script := range map[string]string{
		filepath.Join(pack, "berth"):  fmt.Sprintf(`tee -a '%s' | '%s' "$@"`, calls, b.Binary),
		filepath.Join(tools, "codex"): `test -t 0 && echo "code?" && read code && printf %s "$code" >"$CODEX_HOME/auth.json"`,
	} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	b.Run("plugin", "install", "--yes", "--trusted", pack)
	b.Run("environment", "add", "local", "berth", `{"reuseLease": true}`)
	if health := berthtest.JSON[api.EnvironmentHealth](b, "environment", "probe", "local"); !health.OK || len(health.Features) != 10 {
		t.Fatalf("the probe says %+v", health)
	}
	sandboxes := func() []api.Sandbox { return berthtest.JSON[[]api.Sandbox](b, "sandbox", "ls") }

	t.Log("a lease is kept for its workspace, whose copy is fresh each time")
	u.roundTrip(everyByte())
	b.Run(u.args("echo kept >~/cache")...)
	os.Remove(filepath.Join(u.work, "moved"))
	if got := b.Run(u.args("cat ~/cache; ls")...); got != "kept\nedit\nlink\n" || len(sandboxes()) != 1 {
		t.Fatalf("it printed %q, with %+v", got, sandboxes())
	}

	t.Log("a command that signals its own group keeps its status")
	u.ends(strings.TrimSpace(b.Run(u.args(`trap "" TERM; kill 0; exit 4`, "-d")...)), 4, "")

	t.Log("a port can be reached, and a killed daemon loses nothing")
	id := u.start("printf once >>crash")
	way := berthtest.JSON[api.EnvironmentEndpoint](b, "environment", "ingress", id, "8000", "/runner")
	for want, headers := range map[int]map[string]string{http.StatusUnauthorized: nil, http.StatusUpgradeRequired: way.Headers} {
		req, _ := http.NewRequestWithContext(context.Background(), http.MethodGet, "http"+strings.TrimPrefix(way.URL, "ws"), nil)
		for name, value := range headers {
			req.Header.Set(name, value)
		}
		answer, err := http.DefaultClient.Do(req)
		if err != nil || answer.StatusCode != want {
			t.Fatalf("%s answers %v, %v, not %d", way.URL, answer, err, want)
		}
		answer.Body.Close()
	}
	b.KillDaemon()
	u.ends(id, 125, "the daemon stopped")
	u.has("crash", "once")

	t.Log("a sandbox that stops is resumed for its files, and one that is gone is replaced")
	id = u.start("printf x >stopped")
	b.Run("sandbox", "stop", sandboxes()[0].ID, "--grace", "0s")
	b.Try("wait", id)
	u.has("stopped", "x")
	b.Run("sandbox", "rm", "--force", sandboxes()[0].ID)
	b.Run(u.args("test ! -e ~/cache")...)

	t.Log("a set-up becomes the template, in place of the last")
	for _, mark := range []string{"one", "two"} {
		setup := berthtest.JSON[api.EnvironmentSetup](b, "environment", "setup", "local")
		if again := berthtest.JSON[api.EnvironmentSetup](b, "environment", "setup", "local"); again.Command != setup.Command || !strings.Contains(setup.Command, "berth attach") {
			t.Fatalf("the set-up is %+v, and then %+v", setup, again)
		}
		b.Run("sandbox", "exec", setup.Command[strings.LastIndexByte(setup.Command, ' ')+1:], "--", "sh", "-c", "echo "+mark+" >>~/marks")
		b.Run("environment", "setup", "local", "--capture")
	}
	if got, templates := b.Run(u.args("cat ~/marks")...), berthtest.JSON[[]api.Template](b, "template", "ls"); got != "one\ntwo\n" || len(templates) != 1 {
		t.Fatalf("it printed %q, with %+v", got, templates)
	}
	b.Run("environment", "setup", "local")
	b.Run("environment", "setup", "local", "--cancel")
	u.refuses("has no set-up", "environment", "setup", "local", "--capture")

	t.Log("a login's credential becomes a secret, and one that is given up is stopped")
	login := b.Terminal(berthtest.Window{}, "environment", "login", "local", "codex")
	login.Expect("code?")
	login.Type("sésame\r")
	login.Exits(0)
	if got := b.Run("run", "--sandbox", "--secret", "CODEX_AUTH_JSON", "--cwd", u.work, "--", "printenv", "CODEX_AUTH_JSON"); got != "sésame\n" {
		t.Errorf("the secret is %q", got)
	}
	b.Run("prune")
	login = b.Terminal(berthtest.Window{}, "environment", "login", "local", "codex")
	login.Expect("code?")
	login.Close()
	berthtest.Eventually(t, "the login's lease to end", func() bool { return len(u.leases()) == 1 })
	b.Run("stop", "--signal", "KILL", u.start("true"))

	b.Run("environment", "rm", "local")
	if templates := berthtest.JSON[[]api.Template](b, "template", "ls"); len(templates)+len(sandboxes()) > 0 {
		t.Errorf("%+v and %+v are left", templates, sandboxes())
	}
	record, _ := os.ReadFile(calls)
	methods := slices.DeleteFunc(plugin.WorkerMethods(), func(m string) bool {
		return !strings.HasPrefix(m, "environment") && !strings.HasPrefix(m, "loginPty") && !strings.HasPrefix(m, "duplexChannel")
	})
	missed := slices.DeleteFunc(slices.Clone(methods), func(m string) bool { return strings.Contains(string(record), `"method":"`+m+`"`) })
	if len(methods) != 24 || len(missed) > 0 {
		t.Errorf("of %d methods, the host never called %v", len(methods), missed)
	}
}
