// Package berthtest runs the real berth binary for tests. Each test gets a
// home and an environment of its own, and fails if it leaves a process behind.
package berthtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
)

// Patience is how long a test waits for what should happen at once. It only
// keeps a failure from hanging.
const Patience = time.Minute

var (
	scratch  string // removed when the tests end
	binaries sync.Map
)

// Main is a TestMain.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "berth-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// Binary returns berth, built once, with the race detector if the test has it.
// BERTH_TEST_BINARY names one that is built already, for a user who cannot build.
func Binary(t testing.TB) string {
	if path := os.Getenv("BERTH_TEST_BINARY"); path != "" {
		return path
	}
	return Release(t, "1.0.0")
}

// Release is Binary with another version number.
func Release(t testing.TB, version string) string {
	t.Helper()
	build, _ := binaries.LoadOrStore(version, sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, version, "berth")
		args := []string{"build", "-o", path, "-ldflags", "-w -X github.com/berth/berth/internal/version.release=" + version}
		if race {
			args = append(args, "-race")
		}
		if out, err := exec.Command("go", append(args, "github.com/berth/berth/cmd/berth")...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build berth: %w\n%s", err, out)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Work returns a new folder in the user's home, which unlike that a sandbox can be given.
func (b *Berth) Work(name string) string {
	b.t.Helper()
	dir := filepath.Join(b.Dir, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		b.t.Fatal(err)
	}
	return dir
}

// A Berth is one user's installation.
type Berth struct {
	t testing.TB
	// Binary is the command that Command runs.
	Binary string
	// Dir is the user's HOME, and the working folder of commands.
	Dir string
	// Home is BERTH_HOME. Change it with SetHome.
	Home string
	// Env is the whole environment of commands. Later entries win.
	Env []string
}

// New returns an installation with nothing running. When the test ends, so do
// its sessions, its sandboxes and its daemon.
func New(t testing.TB) *Berth {
	t.Helper()
	binary := Binary(t)
	dir, err := os.MkdirTemp(scratch, "") // short, unlike t.TempDir, for the sockets' sake
	if err != nil {
		t.Fatal(err)
	}
	b := &Berth{t: t, Binary: binary, Dir: dir, Env: []string{
		"HOME=" + dir, "SHELL=/bin/sh", "LANG=C.UTF-8", "TERM=xterm-256color",
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race"),
	}}
	b.SetHome(filepath.Join(dir, "state"))
	t.Cleanup(b.cleanUp)
	return b
}

// SetHome moves BERTH_HOME, before the first command.
func (b *Berth) SetHome(dir string) {
	b.Home, b.Env = dir, append(b.Env, "BERTH_HOME="+dir)
}

// Command returns berth with arguments. It is killed when the test ends, or runs out of Patience.
func (b *Berth) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	b.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, b.Binary, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = b.Env, b.Dir, time.Second
	return cmd
}

// Try runs berth, and returns what it printed and its exit status.
func (b *Berth) Try(args ...string) (stdout, stderr string, status int) {
	b.t.Helper()
	var out, errOut bytes.Buffer
	cmd := b.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		b.t.Fatalf("berth %q: %v", args, err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// Run is Try for a command that must succeed.
func (b *Berth) Run(args ...string) string {
	b.t.Helper()
	stdout, stderr, status := b.Try(args...)
	if status != 0 {
		b.t.Fatalf("berth %q exited %d: %s", args, status, stderr)
	}
	return stdout
}

// JSON runs a command with --json, and decodes what it prints.
func JSON[T any](b *Berth, args ...string) (v T) {
	b.t.Helper()
	out := b.Run(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &v); err != nil {
		b.t.Fatalf("berth %q printed %q: %v", args, out, err)
	}
	return v
}

// Show returns a session.
func (b *Berth) Show(session string) api.Session {
	b.t.Helper()
	return JSON[api.Session](b, "show", session)
}

// KillDaemon kills the daemon with SIGKILL, waits until it is gone, and
// reports whether there was one.
func (b *Berth) KillDaemon() bool {
	h := home.Home{Dir: b.Home}
	pid, _ := h.DaemonPID()
	if pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		return false
	}
	Eventually(b.t, "the daemon to die", func() bool {
		now, _ := h.DaemonPID()
		return now != pid
	})
	return true
}

// Eventually waits for a state that no event announces. It rests longer after a costly
// look, such as one that starts a process, which would otherwise slow what it waits for.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	start := time.Now()
	for look := start; !ok(); look = time.Now() {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(min(5*time.Millisecond+3*time.Since(look), 250*time.Millisecond))
	}
}

// Processes returns the live processes that have this installation's HOME.
// It finds none where there is no /proc.
func (b *Berth) Processes() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); bytes.Contains(append([]byte{0}, env...), []byte("\x00HOME="+b.Dir+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (b *Berth) cleanUp() {
	_ = os.Remove(filepath.Join(b.Home, "config.toml")) // a test may have broken it
	if entries, _ := os.ReadDir(home.Home{Dir: b.Home}.Sessions()); len(entries) > 0 {
		args := []string{"stop", "--grace", "0"}
		for _, entry := range entries {
			args = append(args, entry.Name())
		}
		b.Try(args...)
	}
	if entries, _ := os.ReadDir(home.Home{Dir: b.Home}.Sandboxes()); len(entries) > 0 {
		args := []string{"sandbox", "rm", "--force"}
		for _, entry := range entries {
			args = append(args, entry.Name())
		}
		b.Try(args...)
	}
	b.Try("daemon", "stop")

	left := b.Processes()
	for start := time.Now(); len(left) > 0 && time.Since(start) < Patience/4; left = b.Processes() {
		time.Sleep(5 * time.Millisecond)
	}
	for _, pid := range left {
		argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		b.t.Errorf("process %d is left behind: %s", pid, strings.ReplaceAll(string(argv), "\x00", " "))
		_ = syscall.Kill(pid, syscall.SIGKILL) // the test started it
	}

	races, _ := filepath.Glob(filepath.Join(b.Dir, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		b.t.Errorf("%s", report)
	}
	log, _ := os.ReadFile(home.Home{Dir: b.Home}.Log())
	if bytes.Contains(log, []byte("panic")) || bytes.Contains(log, []byte("fatal error")) {
		b.t.Error("a daemon or holder crashed")
	}
	if bytes.Contains(log, []byte("DATA RACE")) { // a sandbox has no other way to report one
		b.t.Error("a keeper or runner has a data race")
	}
	if b.t.Failed() && len(log) > 0 {
		b.t.Logf("daemon.log:\n%s", log)
	}
	if err := os.RemoveAll(b.Dir); err != nil && !errors.Is(err, os.ErrPermission) {
		b.t.Error(err)
	}
}
