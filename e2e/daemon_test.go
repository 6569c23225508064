package e2e

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proctree"
)

// wantRefusal runs a command that must fail with a code, and returns the message.
func wantRefusal(t *testing.T, b *berthtest.Berth, code string, args ...string) string {
	t.Helper()
	_, stderr, status := b.Try(append([]string{"--json"}, args...)...)
	var failure struct {
		Error struct{ Code, Message string }
	}
	if err := json.Unmarshal([]byte(stderr), &failure); err != nil || status == 0 || failure.Error.Code != code {
		t.Fatalf("berth %q exited %d with %q; want %s", args, status, stderr, code)
	}
	return failure.Error.Message
}

// inBackground starts berth, and returns it with a function that reads its stdout so far.
func inBackground(t *testing.T, b *berthtest.Berth, args ...string) (*exec.Cmd, func() string) {
	t.Helper()
	out, err := os.CreateTemp(b.Dir, "stdout")
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	cmd := b.Command(args...)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, func() string {
		text, _ := os.ReadFile(out.Name())
		return string(text)
	}
}

// processesNamed returns the installation's processes whose argv[0] is name.
func processesNamed(b *berthtest.Berth, name string) []int {
	return slices.DeleteFunc(b.Processes(), func(pid int) bool {
		argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return !bytes.HasPrefix(argv, []byte(name+"\x00"))
	})
}

func sessionFolders(b *berthtest.Berth) int {
	entries, _ := os.ReadDir(home.Home{Dir: b.Home}.Sessions())
	return len(entries)
}

func TestFiftyFirstCommandsStartOneDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	pids := make([]int, 50)
	var commands sync.WaitGroup
	for i := range pids {
		commands.Go(func() { pids[i] = *berthtest.JSON[api.Daemon](b, "call", "daemon.status").PID })
	}
	commands.Wait()
	if pids = slices.Compact(pids); len(pids) != 1 {
		t.Errorf("the commands reached the daemons %v", pids)
	}
	if running := processesNamed(b, proctree.DaemonName); len(running) > 1 {
		t.Errorf("the daemons %v are running", running)
	}
}

func TestAmbiguousIDPrefix(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for seen := map[string]bool{}; ; { // a hex digit repeats within 17 ids
		prefix := b.Run("run", "-d", "--", "true")[:1]
		if seen[prefix] {
			wantRefusal(t, b, api.CodeAmbiguous, "show", prefix)
			return
		}
		seen[prefix] = true
	}
}

func TestColourOnATerminal(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for noColor, want := range map[string]string{"": "\x1b[1mNAME", "1": "NAME"} {
		b.Run("run", "-d", "--name", "ls", "-e", "NO_COLOR="+noColor, "--", "berth", "ls")
		if out := b.Run("logs", "-f", "ls"); !strings.HasPrefix(out, want) || noColor != "" && strings.Contains(out, "\x1b") {
			t.Errorf("with NO_COLOR=%s, ls printed %q", noColor, out)
		}
	}
}

func TestVeryLongHome(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	part := strings.Repeat("long é?#%", 18)
	b.SetHome(filepath.Join(b.Dir, part, part, part))
	if _, stderr, status := b.Try("ls"); status != 1 || !strings.Contains(stderr, "the limit is 480") {
		t.Errorf("with a home over the limit, ls exited %d: %s", status, stderr)
	}

	b.SetHome(filepath.Join(b.Dir, part, part))
	b.Run("run", "-d", "--name", "cat", "--", "cat")

	// A cleaner of /tmp may take the short link that stands in for the folder.
	link := filepath.Dir(berthtest.JSON[api.Daemon](b, "daemon", "status").Socket)
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	b.KillDaemon()
	b.Run("type", "cat", "hello", "--enter")
	b.Run("wait", "cat", "--for", `hello\nhello`)
	if out := b.Run("run", "--", "echo", "piped"); out != "piped\n" {
		t.Errorf("a foreground run printed %q", out)
	}
}

func TestUnusableDatabaseIsLeftAlone(t *testing.T) {
	t.Parallel()
	newer := func(path string) error {
		db, err := sql.Open("sqlite", path)
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.Exec("PRAGMA user_version = 9999")
		return err
	}
	for name, c := range map[string]struct {
		code  string
		spoil func(path string) error
	}{
		"newer":       {api.CodeStorageNewer, newer},
		"overwritten": {api.CodeStorageCorrupt, func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 4096), 0o600) }},
		"cut short":   {api.CodeStorageCorrupt, func(path string) error { return os.Truncate(path, 6000) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			path := home.Home{Dir: b.Home}.Database()
			pid := *berthtest.JSON[api.Session](b, "run", "-d", "--name", "cat", "--", "cat").PID
			b.Run("daemon", "stop")
			good, _ := os.ReadFile(path)
			if err := c.spoil(path); err != nil {
				t.Fatal(err)
			}
			spoilt, _ := os.ReadFile(path)

			if message := wantRefusal(t, b, c.code, "ls"); !strings.Contains(message, path) {
				t.Errorf("%q does not name the database", message)
			}
			if now, _ := os.ReadFile(path); !bytes.Equal(now, spoilt) {
				t.Error("the database was changed")
			}

			if err := os.WriteFile(path, good, 0o600); err != nil {
				t.Fatal(err)
			}
			if s := b.Show("cat"); s.Status != api.Running || *s.PID != pid {
				t.Errorf("with the database restored, the session is %+v", s)
			}
		})
	}
}

func TestFollowersOutliveDaemons(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--pipe", "--name", "count", "--", "sh", "-c", `while read n; do seq "$n"000 "$n"999; done; exit 6`)
	logs, logged := inBackground(t, b, "logs", "-f", "count")
	events, seen := inBackground(t, b, "events", "-f", "--json")
	end, _ := inBackground(t, b, "wait", "count")
	text, _ := inBackground(t, b, "wait", "count", "--for", `^1999\n(?s:.*)^6999$`, "--from", "0")

	var want strings.Builder
	for round := 1; round <= 6; round++ {
		b.Run("type", "count", strconv.Itoa(round), "--enter")
		for i := range 1000 {
			fmt.Fprintln(&want, round*1000+i)
		}
		b.Run("run", "-d", "--", "true")
		if round%3 == 0 {
			berthtest.Eventually(t, "logs -f to catch up", func() bool { return len(logged()) >= want.Len() })
			b.Run("daemon", "restart")
		} else if !b.KillDaemon() {
			t.Fatal("there was no daemon to kill")
		}
	}
	b.Run("type", "count", "--eof")

	if err := logs.Wait(); err != nil || logged() != want.String() {
		t.Errorf("logs -f: %v; it printed %d bytes that are not the program's %d", err, len(logged()), want.Len())
	}
	if err := text.Wait(); err != nil {
		t.Errorf("wait --for: %v", err)
	}
	if err := end.Wait(); end.ProcessState.ExitCode() != 6 {
		t.Errorf("wait: %v; want status 6", err)
	}
	all := b.Run("events", "--json")
	berthtest.Eventually(t, "events -f to catch up", func() bool { return len(seen()) >= len(all) })
	_ = events.Process.Kill()
	_ = events.Wait()
	if !strings.HasPrefix(seen(), all) || strings.Count(all, `"session.started"`) != 7 {
		t.Errorf("events -f printed\n%s\nand the log has\n%s", seen(), all)
	}
}

// killDuring kills the daemon each time that a launch has made its folder, or
// a moment later, until the returned function is called.
func killDuring(b *berthtest.Berth) (stop func() (kills int)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan int)
	go func() {
		kills := 0
		for seen := sessionFolders(b); ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
			if now := sessionFolders(b); now > seen {
				time.Sleep(rand.N(4 * time.Millisecond))
				if b.KillDaemon() {
					kills++
				}
				seen = now
			}
		}
		done <- kills
	}()
	return func() int {
		cancel()
		return <-done
	}
}

func TestLaunchesRacingDaemonKills(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	const workers, each = 2, 8
	stop := killDuring(b)
	var launches sync.WaitGroup
	for w := range workers {
		launches.Go(func() {
			for i := range each {
				name := fmt.Sprintf("s%d-%d", w, i)
				b.Run("run", "-d", "--pipe", "--name", name, "--", "sh", "-c", "echo $0 >> started; exec cat", name)
				b.Run("type", name, "once", "--enter")
			}
		})
	}
	launches.Wait()
	if stop() == 0 {
		t.Error("no daemon was killed")
	}

	sessions := berthtest.JSON[[]api.Session](b, "ls", "-a")
	var names []string
	for _, s := range sessions {
		names = append(names, s.Name)
		b.Run("type", s.ID, "--eof")
		if out := b.Run("logs", "-f", s.ID); s.Status != api.Running || out != "once\n" {
			t.Errorf("%s was %s, and got %q", s.Name, s.Status, out)
		}
	}
	text, _ := os.ReadFile(filepath.Join(b.Dir, "started"))
	started := strings.Fields(string(text))
	slices.Sort(started)
	slices.Sort(names)
	if len(names) != workers*each || !slices.Equal(started, names) {
		t.Errorf("the sessions are %v, and the programs that ran %v", names, started)
	}
	if folders, events := sessionFolders(b), strings.Count(b.Run("events"), "session.started"); folders != len(names) || events != len(names) {
		t.Errorf("%d sessions have %d folders and %d start events", len(names), folders, events)
	}
}

func TestNewerClientReplacesOlderDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	older, newer := b.Binary, berthtest.Release(t, "1.10.0")
	b.Env = append(b.Env, "PATH=/usr/bin:/bin")
	pid := *berthtest.JSON[api.Session](b, "run", "-d", "--pipe", "--name", "sh", "--", "sh").PID
	b.Run("type", "sh", "berth version", "--enter")
	follower, followed := inBackground(t, b, "logs", "-f", "sh")
	berthtest.Eventually(t, "the first line", func() bool { return followed() != "" })

	b.Binary = newer
	if d := berthtest.JSON[api.Daemon](b, "daemon", "status"); *d.Version != "1.0.0" {
		t.Errorf("daemon status replaced the daemon with %s", *d.Version)
	}
	if s := b.Show("sh"); s.Status != api.Running || *s.PID != pid {
		t.Errorf("after the upgrade the session is %+v", s)
	}
	upgraded := berthtest.JSON[api.Daemon](b, "daemon", "status")

	b.Binary = older
	b.Run("type", "sh", "berth version", "--enter", "--eof")
	if d := berthtest.JSON[api.Daemon](b, "daemon", "status"); *d.Version != "1.10.0" || *d.PID != *upgraded.PID {
		t.Errorf("the daemon is %s, pid %d; want 1.10.0, pid %d", *d.Version, *d.PID, *upgraded.PID)
	}
	if err := follower.Wait(); err != nil || followed() != "berth 1.0.0\nberth 1.10.0\n" {
		t.Errorf("logs -f: %v; it printed %q", err, followed())
	}
}
