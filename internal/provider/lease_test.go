//go:build linux

package provider_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/plugin"
)

func TestProvider(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("daemon", "start")
	h := start(t, b)
	h.run("config", config)
	h.run("leases", leases)
	h.run("companies", companies)
	h.run("execute", execute)
	h.run("cancel", cancel)
	h.run("sync", syncing)
	h.run("commands", commands)
	h.run("links", links)
	h.run("channels", channels)
	h.run("logins", logins)
	h.run("ingress", ingress)
	h.run("setup", setup)
}

func config(h host) {
	equal(h, "methods beside health and shutdown", len(h.methods)-2, 24)
	for key, value := range map[string]any{"allow": []string{"http://x"}, "mounts": []string{"here"}, "net": "wide", "memoryMiB": 1, "ingressCertificate": "/missing"} {
		verdict := do(h, plugin.EnvironmentValidateConfig, plugin.ValidateEnvironmentParams{Config: plugin.Object{key: value}})
		equal(h, "an error that names "+key, !verdict.OK && strings.Contains(verdict.Errors[0], key), true)
	}
	hosts := plugin.Object{"archiveOnRelease": true, "template": nil, "reuseLease": false}
	equal(h, "a host's own keys", do(h, plugin.EnvironmentValidateConfig, plugin.ValidateEnvironmentParams{Config: hosts}).OK, true)
	hosts["alow"], hosts["Net"] = []string{"example.com"}, "wide"
	warnings := do(h, plugin.EnvironmentValidateConfig, plugin.ValidateEnvironmentParams{Config: hosts}).Warnings
	equal(h, "misspelt keys", strings.Join(warnings, " "), `berth has no key "Net", and ignores it. berth has no key "alow", and ignores it.`)
	equal(h, "probe", do(h, plugin.EnvironmentProbe, h.env).OK, true)
	failed := do(h, plugin.EnvironmentProbe, h.with(plugin.Object{"secrets": []string{"KEY"}}).env)
	equal(h, "the way out", !failed.OK && strings.Contains(failed.Diagnostics[0].Message, "berth secret set"), true)
	equal(h, "sandboxes left", len(berthtest.JSON[[]api.Sandbox](h.Berth, "sandbox", "ls")), 0)
}

func leases(h host) {
	mine := h.Work("mine")
	write(filepath.Join(mine, "precious"), "", 0o644)
	h = h.with(plugin.Object{"reuseLease": true, "mounts": []string{mine + ":rw"}})
	lease := do(h, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: h.env, RequestedCwd: mine})
	realized := do(h, plugin.EnvironmentRealizeWorkspace, plugin.RealizeWorkspaceParams{Environment: h.env, Lease: lease, Workspace: plugin.WorkspaceSpec{LocalPath: mine, RemotePath: mine}})
	equal(h, "remoteCwd", lease.Metadata["remoteCwd"], any(realized.Cwd))
	equal(h, "its own folder", h.sh(lease, "pwd; ls; echo kept >file"), "/workspace")

	equal(h, "receipt", *do(h, plugin.EnvironmentReleaseLease, h.ending(lease)), plugin.LeaseReceipt{ProviderLeaseID: *lease.ProviderLeaseID, State: "stopped"})
	refused(h, plugin.EnvironmentExecute, h.script(lease, "true"), "resume it")
	next := start(h.t, h.Berth)
	equal(h, "a new worker resumes it", next.sh(do(next, plugin.EnvironmentResumeLease, h.resuming(lease)), "cat file"), "kept")
	for range 2 {
		equal(h, "receipt", do(h, plugin.EnvironmentDestroyLease, h.ending(lease)).State, "destroyed")
	}
	gone := do(h, plugin.EnvironmentResumeLease, h.resuming(lease))
	equal(h, "gone", gone.ProviderLeaseID == nil && gone.Metadata["expired"] == true, true)
	refused(h, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: h.env, RequestedExpiresAt: "2020-01-01T00:00:00Z"}, "requestedExpiresAt")

	// This template works in a folder that the config mounts.
	h.Run("sandbox", "create", "users", "--dir", mine)
	h.Run("sandbox", "snapshot", "users", "base")
	h.env.Config["template"] = "base"
	equal(h, "the user's files in the working folder", h.sh(h.acquire(), "ls"), "")

	users := plugin.Lease{ProviderLeaseID: new("users")}
	refused(h, plugin.EnvironmentExecute, h.script(users, "true"), "no lease")
	do(h, plugin.EnvironmentDestroyLease, h.ending(users))
	h.Run("sandbox", "show", "users")
	equal(h, "the user's template was deleted", do(h, plugin.EnvironmentDeleteTemplate, plugin.DeleteTemplateParams{Environment: h.env, TemplateRef: "base"}).Deleted, false)
}

func companies(h host) {
	const why = "another company"
	lease, s := h.acquire(), h.stranger()
	id := lease.ProviderLeaseID
	refused(s, plugin.EnvironmentResumeLease, s.resuming(lease), why)
	refused(s, plugin.EnvironmentReleaseLease, s.ending(lease), why)
	refused(s, plugin.EnvironmentDestroyLease, s.ending(lease), why)
	refused(s, plugin.EnvironmentExecute, s.script(lease, "true"), why)
	refused(s, plugin.EnvironmentRealizeWorkspace, plugin.RealizeWorkspaceParams{Environment: s.env, Lease: lease}, why)
	refused(s, plugin.EnvironmentSyncIn, s.syncing(lease), why)
	refused(s, plugin.EnvironmentSyncOut, s.syncing(lease), why)
	refused(s, plugin.EnvironmentRunnerIngressEndpoint, plugin.IngressParams{Environment: s.env, Lease: lease, Port: 80, Path: "/"}, why)
	refused(s, plugin.EnvironmentGetInteractiveSetup, plugin.GetSetupParams{Environment: s.env, ProviderLeaseID: id}, why)
	refused(s, plugin.EnvironmentCancelInteractiveSetup, plugin.CancelSetupParams{Environment: s.env, ProviderLeaseID: id}, why)
	refused(s, plugin.EnvironmentCaptureTemplate, plugin.CaptureTemplateParams{Environment: s.env, ProviderLeaseID: id}, why)
	refused(s, plugin.DuplexChannelOpen, s.channel(lease, "foreign", "cat"), why)
	refused(s, plugin.LoginPTYOpen, s.login(lease, "foreign", "codex"), why)
	refused(s, plugin.EnvironmentExecute, s.script(plugin.Lease{ProviderLeaseID: new(lease.Metadata["sandboxId"].(string))}, "true"), "no lease")
	h.sh(lease, "true")
}

// sleeps counts the processes called sleep.
const sleeps = "cat /proc/[0-9]*/comm | grep -c ^sleep || true"

func execute(h host) {
	lease := h.acquire()
	p := h.script(lease, `cat; echo "$WORD $PWD" >&2; exit 3`)
	p.Stdin, p.Env, p.Cwd, p.BypassSession = new(strings.Repeat("a\x00é€", 300_000)), plugin.Strings{"WORD": "word"}, "/", true
	result := do(h, plugin.EnvironmentExecute, p)
	equal(h, "exit code", *result.ExitCode, 3)
	equal(h, "stdout", result.Stdout, *p.Stdin)
	equal(h, "stderr", result.Stderr, "word /\n")
	logged, _ := h.heard(func(n note) bool { return h.logs(n) && n.Stream == "stdout" })
	equal(h, "the log", joined(logged), *p.Stdin)

	// The first command has sent half a character when the second one lets it go on.
	h.sh(lease, "mkfifo gate")
	results := h.background(h.script(lease, `printf 'half\342\202'; cat gate; printf '\254\342'`))
	h.await(h.logs, has("half"))
	h.sh(lease, ": >gate")
	equal(h, "a split character", (<-results).Stdout, "half€\uFFFD")

	p = h.script(lease, "setsid sleep 600 & sleep 600")
	p.TimeoutMs = 200
	result = do(h, plugin.EnvironmentExecute, p)
	equal(h, "timed out", result.TimedOut && result.ExitCode == nil, true)
	equal(h, "processes after a timeout", h.sh(lease, sleeps), "0")
	h.sh(lease, "nohup sh -c 'echo alive >gate' >/dev/null 2>&1 &")
	equal(h, "a background process", h.sh(lease, "cat gate"), "alive")

	result = do(h, plugin.EnvironmentExecute, plugin.ExecuteParams{Environment: h.env, Lease: lease, Command: "no-such-program"})
	equal(h, "a missing program", *result.ExitCode == 127 && strings.Contains(result.Stderr, "no-such-program"), true)
}

func (h host) background(p plugin.ExecuteParams) <-chan plugin.ExecuteResult {
	results := make(chan plugin.ExecuteResult, 1)
	go func() {
		result, err := try(h, plugin.EnvironmentExecute, p)
		if err != nil {
			h.t.Error(err)
		}
		results <- result
	}()
	return results
}

func cancel(h host) {
	shared := h.Work("cancel")
	gate := filepath.Join(shared, "gate")
	check(syscall.Mkfifo(gate, 0o666))
	h = h.with(plugin.Object{"mounts": []string{shared + ":rw"}})
	lease := h.acquire()
	results := h.background(h.script(lease, "echo first; sleep 600"))
	h.await(h.logs, has("first"))
	end := h.ending(lease)
	end.CancelActiveWork = true
	equal(h, "receipt", do(h, plugin.EnvironmentReleaseLease, end).State, "destroyed")
	equal(h, "signal", (<-results).Signal, "SIGKILL")

	lease = h.acquire()
	results = h.background(h.script(lease, "echo second; cat "+gate))
	h.await(h.logs, has("second"))
	released := make(chan error)
	go func() {
		_, err := try(h, plugin.EnvironmentReleaseLease, h.ending(lease))
		released <- err
	}()
	berthtest.Eventually(h.t, "the release to begin", func() bool {
		_, err := try(h, plugin.EnvironmentExecute, h.script(lease, "true"))
		return err != nil
	})
	write(gate, "finished", 0)
	equal(h, "a command that a release waited for", (<-results).Stdout, "second\nfinished")
	check(<-released)
}

func TestExpiryNeedsNeitherWorkerNorDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("daemon", "start")
	h := start(t, b)
	var lease plugin.Lease
	var box api.Sandbox
	for life := time.Second; box.PID == nil || box.Expired(); life *= 2 { // a slow machine gets longer
		b.Run("daemon", "start")
		asked := time.Now().Add(life)
		var err error
		if lease, err = try(h, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: h.env, RequestedExpiresAt: asked.Format(time.RFC3339Nano)}); err != nil && time.Now().After(asked) {
			continue
		}
		equal(h, "an expiry later than asked", must(time.Parse(time.RFC3339, lease.ExpiresAt)).After(asked), false)
		box = berthtest.JSON[api.Sandbox](b, "sandbox", "show", *lease.ProviderLeaseID)
		b.KillDaemon()
	}
	check(h.cmd.Process.Kill())
	berthtest.Eventually(t, "the sandbox's end", func() bool { return !slices.Contains(b.Processes(), *box.PID) })
	equal(h, "its time is up", box.Expired(), true)

	_, stderr, _ := b.Try("sandbox", "exec", box.Name, "--", "true")
	equal(h, "it does not start again: "+stderr, strings.Contains(stderr, "expired"), true)
	h = start(t, b)
	refused(h, plugin.EnvironmentExecute, h.script(lease, "true"), "expired")
	equal(h, "resumed", do(h, plugin.EnvironmentResumeLease, h.resuming(lease)).ProviderLeaseID, nil)
	_, _, status := b.Try("sandbox", "show", box.Name)
	equal(h, "status of sandbox show", status, 1)
}

func TestPackageRunsWithAnEmptyEnvironment(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	dir := b.Work("package")
	b.Run("paperclip", "package", dir)
	b.Run("paperclip", "package", dir)
	if _, stderr, _ := b.Try("paperclip", "package", b.Dir); !strings.Contains(stderr, "other files") {
		t.Errorf("a folder with other files: %s", stderr)
	}
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("the package needs Node.js")
	}
	cmd := exec.CommandContext(t.Context(), node, filepath.Join(dir, "worker.js"))
	cmd.Env = []string{}
	h := connect(t, b, cmd)
	lease := h.acquire() // which starts the daemon
	equal(h, "output", h.sh(lease, "echo hello"), "hello")
	go try(h, plugin.EnvironmentExecute, h.script(lease, "echo running; sleep 600")) //nolint:errcheck // the worker ends first
	h.await(h.logs, has("running"))
	check(h.stdin.Close())
	check(cmd.Wait())
	equal(h, "commands that outlive the worker", b.Run("sandbox", "exec", *lease.ProviderLeaseID, "--", "sh", "-c", sleeps), "0\n")

	b.Run("daemon", "stop") // it has no PATH to find Node.js on
	equal(h, "status in berth", berthtest.JSON[api.Plugin](b, "plugin", "install", dir, "--trusted", "--yes").Status, "ready")
	equal(h, "the binary's mode", must(os.Stat(filepath.Join(dir, "berth"))).Mode().Perm(), 0o755)
}
