package e2e

// A plugin's life, config and companies, with the probe in all its builds.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

func probeGives(t *testing.T, p *plugintest.Probe, action string, params plugintest.Params, want string) {
	t.Helper()
	if got := p.Action(action, params); got != want {
		t.Fatalf("%s %v gave %s, want %s", action, params, got, want)
	}
}

func pluginCommandFails(t *testing.T, b *berthtest.Berth, want string, args ...string) {
	t.Helper()
	if _, stderr, status := b.Try(append([]string{"plugin"}, args...)...); status == 0 || !strings.Contains(stderr, want) {
		t.Fatalf("plugin %q exited %d with %q, want %q", args, status, stderr, want)
	}
}

func awaitWorkerGone(t *testing.T, pid int) {
	t.Helper()
	berthtest.Eventually(t, fmt.Sprint("process ", pid, " to end"), func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestPluginLife(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		p := plugintest.Install(t, b, build)
		first := berthtest.JSON[api.Plugin](b, "plugin", "show", p.ID)
		if first.PID == nil || !slices.Contains(first.SupportedMethods, "validateConfig") {
			t.Fatalf("%+v", first)
		}

		// Health is the worker's own word, and its text cannot steer a terminal.
		p.Action("degrade", nil)
		p.Action("log", plugintest.Params{"text": "\x1b[2Jhello"})
		if out := b.Run("plugin", "health", p.ID) + b.Run("plugin", "ls"); strings.Count(out, "degraded") != 2 {
			t.Fatal(out)
		}
		if out := b.Run("plugin", "logs", p.ID); !strings.Contains(out, `log    warn  \x1b[2Jhello {"n":1}`) {
			t.Fatal(out)
		}

		// Neither a hung call nor a flood is in the way of the next call.
		hung := make(chan error)
		go func() {
			_, err := p.TryAction("hang", nil)
			hung <- err
		}()
		p.AwaitLog("hanging")
		p.Action("noise", plugintest.Params{"lines": 5000})
		probeGives(t, p, "echo", plugintest.Params{"text": "hi"}, `"hi"`)
		if lines := strings.Count(p.Logs(), "\n"); lines != api.MaxPluginLogLines {
			t.Fatalf("the log has %d lines", lines)
		}

		// A crash fails the open calls, and the next one finds a new worker.
		if _, err := p.TryAction("crash", nil); plugintest.Code(err) != plugin.CodeWorkerUnavailable {
			t.Fatal(err)
		}
		if err := <-hung; plugintest.Code(err) != plugin.CodeWorkerUnavailable {
			t.Fatal(err)
		}
		probeGives(t, p, "echo", plugintest.Params{"text": "again"}, `"again"`)
		second := p.Show()
		if second.Restarts != 1 || *second.PID == *first.PID || !strings.Contains(p.Logs(), "the worker exited with status 3") {
			t.Fatalf("%+v\n%s", second, p.Logs())
		}

		b.Run("plugin", "disable", p.ID)
		p.AwaitLog("shutting down")
		awaitWorkerGone(t, *second.PID)
		pluginCommandFails(t, b, "is disabled; run berth plugin enable probe", "health", p.ID)
		b.Run("plugin", "enable", p.ID)
		b.Run("plugin", "revoke", p.ID, "companies.read")
		pluginCommandFails(t, b, "does not ask for", "grant", p.ID, "http.outbound")
		if out := strings.Join(strings.Fields(b.Run("plugin", "show", p.ID)), " "); !strings.Contains(out, "revoked companies.read") {
			t.Fatal(out)
		}

		last := p.Show()
		b.Run("plugin", "rm", p.ID)
		awaitWorkerGone(t, *last.PID)
		pluginCommandFails(t, b, "there is no plugin", "show", p.ID)
		if _, err := os.Stat(filepath.Join(b.Home, "plugins", last.UUID)); err == nil {
			t.Fatal("the plugin's folder is left")
		}
	})
}

func TestPluginConfigAndScope(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		p := plugintest.Install(t, b, build)
		const ours, theirs, denied = `{"greeting":"hello"}`, `{"greeting":"hola"}`, "-32005"
		probeGives(t, p, "config", nil, "{}")
		pluginCommandFails(t, b, "greeting: it has type", "config", p.ID, `{"greeting": 1}`)
		pluginCommandFails(t, b, "token: it must refer to a secret", "config", p.ID, `{"token": "plain"}`)
		pluginCommandFails(t, b, "be polite", "config", p.ID, `{"greeting": "rude"}`)
		pluginCommandFails(t, b, "not JSON", "config", p.ID, `{`)
		if _, stderr, status := b.Try("plugin", "config", p.ID, `{"greeting": ""}`); status != 0 || !strings.Contains(stderr, "say something") {
			t.Fatal(status, stderr)
		}
		b.Run("plugin", "config", p.ID, ours)
		probeGives(t, p, "configs", nil, `[{"greeting":""},`+ours+"]")
		b.Run("plugin", "restart", p.ID)
		probeGives(t, p, "configs", nil, "["+ours+"]")

		// With one company, a call with a stale id or none gets that one.
		stale := func(params plugintest.Params, want string) {
			t.Helper()
			p.Action("keep", nil)
			probeGives(t, p, "config.stale", params, want)
		}
		stale(nil, ours)
		probeGives(t, p, "config.unscoped", nil, ours)
		other := *p
		other.Company = berthtest.JSON[api.Company](b, "company", "add", "Acme").ID
		ofOther, ofOurs := plugintest.Params{"of": other.Company}, plugintest.Params{"of": p.CompanyID()}
		if _, err := other.TryAction("echo", nil); err == nil || !strings.Contains(err.Error(), "not enabled for the company") {
			t.Fatal(err)
		}
		if build == plugintest.OldSDK { // which sends no id, and cannot name a company here
			b.Run("plugin", "enable", p.ID, "--company", "Acme")
			probeGives(t, p, "config", nil, denied)
			return
		}
		probeGives(t, p, "config.unscoped", ofOther, denied)
		stale(ofOther, denied)

		// A worker that holds one config refuses a second. That is said, and it is not asked again.
		b.Run("plugin", "enable", p.ID, "--company", "Acme")
		pluginCommandFails(t, b, "CROSS_TENANT_CONFIG", "config", p.ID, "--company", "Acme", theirs)
		if now := p.Show(); now.Status != api.PluginReady || now.Companies[1].ConfigError == "" || strings.Count(p.Logs(), "CROSS_TENANT") != 1 {
			t.Fatalf("%+v\n%s", now, p.Logs())
		}

		// With several, a live id reaches its own, a stale one none, and a call with no id the one it names.
		probeGives(t, p, "config", nil, ours)
		probeGives(t, &other, "config", nil, theirs)
		probeGives(t, p, "config", ofOther, denied)
		stale(nil, denied)
		stale(ofOurs, denied)
		probeGives(t, p, "config.unscoped", nil, denied)
		probeGives(t, p, "config.unscoped", ofOther, theirs)
		probeGives(t, p, "config.unscoped", plugintest.Params{"of": "nobody"}, denied)

		b.Run("plugin", "disable", p.ID, "--company", "default")
		probeGives(t, &other, "configs", nil, "["+theirs+"]")
		probeGives(t, &other, "config.unscoped", ofOurs, denied)
		if got := b.Run("plugin", "config", p.ID); got != ours+"\n" {
			t.Fatal(got)
		}
	})
}

func TestPluginTrustedWorkersAndTheirChildrenEnd(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := plugintest.InstallDir(t, b, plugintest.Package(t, b, plugintest.Go, nil), true)
	probeGives(t, p, "env", nil,
		`["NODE_ENV","NODE_PATH","PAPERCLIP_DEPLOYMENT_EXPOSURE","PAPERCLIP_DEPLOYMENT_MODE","PAPERCLIP_PLUGIN_ID","PATH","TZ"]`)
	p.Configure(`{"greeting":"kept"}`)
	for _, end := range []func(){
		func() { b.Run("plugin", "restart", p.ID) },
		func() { _, _ = p.TryAction("crash", nil) },
		func() { b.KillDaemon() },
		func() { b.Run("daemon", "stop") },
		func() { b.Run("plugin", "untrust", p.ID); b.Run("plugin", "trust", p.ID) },
	} {
		child, _ := strconv.Atoi(p.Action("spawn", nil))
		worker := *p.Show().PID
		end()
		awaitWorkerGone(t, worker)
		awaitWorkerGone(t, child)
		b.Run("plugin", "health", p.ID) // which starts a daemon, and waits for its worker
		probeGives(t, p, "configs", nil, `[{"greeting":"kept"}]`)
	}
}

func TestCompanies(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("company", "add", "Acme")
	added := berthtest.JSON[api.Company](b, "company", "add", "acme labs")
	all := berthtest.JSON[[]api.Company](b, "company", "ls")
	if len(all) != 3 || !all[0].Default || all[1].Default || all[0].IssuePrefix+all[1].IssuePrefix+all[2].IssuePrefix != "BERACMACMA" {
		t.Fatalf("%+v", all)
	}
	for _, name := range []string{"Acme", "default", "", "a\nb"} {
		if _, _, status := b.Try("company", "add", name); status == 0 {
			t.Errorf("a company could be named %q", name)
		}
	}
	page := berthtest.JSON[api.EventPage](b, "call", "events.list", `{"types":["company."]}`)
	var event api.CompanyEvent
	if len(page.Events) != 2 || json.Unmarshal(page.Events[1].Data, &event) != nil || event.CompanyID != added.ID || event.Payload["name"] != added.Name {
		t.Fatalf("%+v", page)
	}
}
