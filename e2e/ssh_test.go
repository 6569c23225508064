package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/sshtest"
)

// twoMachines returns a laptop, and a server that its ssh finds at url.
func twoMachines(t *testing.T) (laptop, big *berthtest.Berth, cable *sshtest.Server, url string) {
	laptop, big = berthtest.New(t), berthtest.New(t)
	cable = sshtest.Start(t)
	laptop.Env = append(laptop.Env, "ONLY_HERE=laptop")
	return laptop, big, cable, cable.Reach(laptop, big)
}

func sshSays(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, which lacks %q", got, want)
		}
	}
}

func sshFails(t *testing.T, b *berthtest.Berth, status int, want string, args ...string) {
	t.Helper()
	if _, stderr, got := b.Try(args...); got != status || !strings.Contains(stderr, want) {
		t.Errorf("berth %q: status %d and %q, want %d and %q", args, got, stderr, status, want)
	}
}

func TestSSHCommandsUseTheOtherMachine(t *testing.T) {
	t.Parallel()
	laptop, big, cable, url := twoMachines(t)
	work := big.Work("it's here")
	out, _, status := laptop.Try("-H", url, "run", "--cwd", "it's here", "--", "sh", "-c", `echo "$PWD,$HOME,$ONLY_HERE,"; exit 7`)
	if want := work + "," + big.Dir + ",,\n"; out != want || status != 7 {
		t.Errorf("got %q and status %d, want %q and 7", out, status, want)
	}
	if d := berthtest.JSON[api.Daemon](laptop, "-H", url, "daemon", "status"); !d.Running || *d.PID != *berthtest.JSON[api.Daemon](big, "daemon", "status").PID {
		t.Errorf("the status is not that of the other daemon: %+v", d)
	}
	odd := `a 'b' \ $(touch no); "c"`
	laptop.Run("paperclip", "package", odd, "-H", url)
	if _, err := os.Stat(filepath.Join(big.Dir, odd, "package.json")); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"fleet.json", "admin.creds"} {
		if err := os.WriteFile(filepath.Join(laptop.Dir, name), []byte("only here"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sshFails(t, laptop, 2, "lacks fleet.json", "-H", url, "fleet", "setup", ".")
	if berthtest.JSON[api.Daemon](laptop, "daemon", "status").Running {
		t.Error("-H started a daemon here")
	}

	address, _, _ := strings.Cut(url, "?")
	sshFails(t, laptop, 1, "add ?berth=PATH", "-H", address+"?berth="+big.Dir+"/none", "ls")
	for _, bad := range []string{"ssh://-oProxyCommand=false", "ssh://-l@127.0.0.1", "ssh://a;b", "ssh://me:pw@127.0.0.1", "big", address + "?x=1"} {
		sshFails(t, laptop, 2, "bad address", "-H", bad, "ls")
		sshFails(t, laptop, 2, "bad address", "host", "add", "bad", bad)
	}
	cable.Cut()
	sshFails(t, laptop, 1, "cannot reach 127.0.0.1", "-H", url, "ls")
}

func TestSSHHostIsANode(t *testing.T) {
	t.Parallel()
	laptop, big, cable, url := twoMachines(t)
	laptop.Run("run", "-d", "--name", "api", "--", "cat")
	if n := berthtest.JSON[api.Node](laptop, "host", "add", "big", url); n.State != api.NodeOnline {
		t.Fatalf("added %+v", n)
	}
	sshFails(t, laptop, 1, "already", "host", "add", "big", url)
	ref := strings.TrimSpace(laptop.Run("run", "-d", "--node", "big", "--name", "review", "--", "sh", "-c", "echo \"$PWD,$ONLY_HERE,\"; cat # \x1b]0;forged\a"))
	if s := big.Show("review"); ref != s.ID+"@big" {
		t.Errorf("run printed %q for %s", ref, s.ID)
	}
	laptop.Run("type", "review@big", "hello", "--enter")
	laptop.Run("wait", ref, "--for", "hello")
	laptop.Run("wait", ref, "--for", ",,", "--from", "0")
	sshSays(t, laptop.Run("logs", "review@big"), big.Dir+",,")
	sshSays(t, laptop.Run("screen", "review@big"), "hello")
	sshFails(t, laptop, 1, "no node", "show", "review@small")
	sshFails(t, laptop, 2, "must start with /", "run", "-d", "--node", "big", "--cwd", "src")

	listed := func() (rows []string) {
		for _, s := range berthtest.JSON[[]api.Session](laptop, "ls", "--fleet") {
			if s.Node == "big" {
				rows = append(rows, fmt.Sprint(s.Name, " ", s.Offline))
			} else {
				laptop.Run("show", s.Ref()) // this machine answers to its own name
			}
		}
		return rows
	}
	if rows := listed(); !slices.Equal(rows, []string{"review false"}) {
		t.Errorf("listed %q", rows)
	}
	if table := laptop.Run("ls", "--fleet"); strings.Contains(table, "\x1b") || !strings.Contains(table, "forged") || !strings.Contains(table, "api") {
		t.Errorf("listed %q", table)
	}
	top := laptop.Terminal(berthtest.Window{Cols: 120, Rows: 30}, "top")
	top.Expect("review@big")
	top.Expect("hello") // the newest is selected, and previewed

	cable.Freeze()
	if rows := listed(); !slices.Equal(rows, []string{"review true"}) {
		t.Errorf("with the host frozen, listed %q", rows)
	}
	cable.Cut()
	top.Expect("2 offline")
	top.Type("q")
	top.Exits(0)
	laptop.KillDaemon()
	sshSays(t, laptop.Run("ls", "--fleet"), "offline (was running)", "cannot reach")
	sshFails(t, laptop, 1, `"code":"offline"`, "stop", "--json", "review@big")
	cable.Mend()
	laptop.Run("stop", "review@big")
	if rows := listed(); len(rows) > 0 {
		t.Errorf("after the stop, listed %q", rows)
	}

	t.Run("a sandbox reaches no node", func(t *testing.T) {
		if _, why, status := laptop.Try("sandbox", "create", "probe"); status != 0 {
			need.Missing(t, "sandboxes: "+why)
		}
		out, _, _ := laptop.Try("run", "--in", "probe", "--", "sh", "-c",
			`for c in "show review@big" "logs review@big" "ls --fleet" "host ls" "run -d --node big true"; do berth --json $c 2>&1; done`)
		if strings.Count(out, `"code":"forbidden"`) != 5 {
			t.Errorf("got %s", out)
		}
	})
	laptop.Run("host", "rm", "big")
	sshFails(t, laptop, 1, "no node", "show", "review@big")
}

func TestSSHAttachResumes(t *testing.T) {
	for _, way := range []string{"-H", "node"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			laptop, big, cable, url := twoMachines(t)
			where := []string{"-H", url}
			if way == "node" {
				laptop.Run("host", "add", "big", url)
				where = []string{"--node", "big"}
			}
			run := func(args ...string) []string { return slices.Concat([]string{"run"}, where, args) }

			// What is typed and printed while the link loses everything comes once, with no repaint.
			u := laptop.Terminal(berthtest.Window{}, run("--name", "echo", "--", "sh", "-c", `stty -echo; echo ready; while read l; do echo "<$l>"; done`)...)
			u.Expect("ready")
			u.Type("one\r")
			u.Expect("<one>")
			cable.Freeze()
			u.Type("two\r")
			berthtest.Eventually(t, "the input to be lost", func() bool { return cable.Swallowed() > 0 })
			big.Run("type", "echo", "far", "--enter")
			big.Run("wait", "echo", "--for", "<far>")
			cable.Cut()
			u.Type("three\r")
			cable.Mend()
			u.Expect("<three>")
			big.KillDaemon()
			laptop.KillDaemon()
			u.Type("four\r")
			u.Expect("<four>")
			const want = "ready\r\n<one>\r\n<far>\r\n<two>\r\n<three>\r\n<four>\r\n"
			if got, log := u.Received(), big.Run("logs", "echo"); log != want || !strings.HasSuffix(got, want[len("ready\r\n"):]) || strings.Count(got, "<one>") != 1 {
				t.Errorf("the session printed %q, and the terminal got %q", log, got)
			}
			u.Type("\x04")
			u.Exits(0)

			// A pipeline that is larger than all that is kept for sending again.
			var input bytes.Buffer
			for i := 0; input.Len() < 12<<20; i++ {
				fmt.Fprintln(&input, i)
			}
			cmd := laptop.Command(run("--", "cat")...)
			var stderr, output bytes.Buffer
			cmd.Stdin, cmd.Stderr = bytes.NewReader(input.Bytes()), &stderr
			stdout, err := cmd.StdoutPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal("cannot start", err)
			}
			for range 3 {
				if _, err := io.CopyN(&output, stdout, 3<<20); err != nil {
					t.Fatal(err, cmd.Wait(), stderr.String())
				}
				cable.Cut()
				cable.Mend()
			}
			if _, err := io.Copy(&output, stdout); err != nil || cmd.Wait() != nil || !bytes.Equal(output.Bytes(), input.Bytes()) {
				t.Errorf("%d bytes came back of %d: %v %s", output.Len(), input.Len(), err, &stderr)
			}
		})
	}
}

func TestSSHPinnedAgent(t *testing.T) {
	t.Parallel()
	laptop, big, cable, url := twoMachines(t)
	cable.Cut()
	laptop.Run("host", "add", "big", url)
	work := big.Work("src")
	sshFails(t, laptop, 2, "must start with /", "agent", "add", "far", "--node", "big", "--node-dir", "src", "--", "true")
	laptop.Run("agent", "add", "far", "--node", "big", "--node-dir", work, "--", "sh", "-c",
		`echo once >> starts; grep -c 'count the stars'; until [ -e go ]; do sleep 0.05; done; echo "$BERTH_ISSUE in $PWD"`)
	issue := berthtest.JSON[api.Issue](laptop, "issue", "add", "count the stars", "--assign", "far")
	cable.Mend()
	laptop.Run("host", "ls")
	var run api.Run
	berthtest.Eventually(t, "the run to have a session", func() bool {
		run = berthtest.JSON[[]api.Run](laptop, "runs", "ls")[0]
		return run.SessionID != nil
	})
	laptop.KillDaemon()
	if err := os.WriteFile(filepath.Join(work, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	answer := "1\n" + issue.Identifier + " in " + work
	sshSays(t, laptop.Run("runs", "wait", run.ID), answer)
	sshSays(t, laptop.Run("issue", "show", issue.Identifier), "in_review", "The run on big answered")
	if starts, _ := os.ReadFile(filepath.Join(work, "starts")); string(starts) != "once\n" {
		t.Errorf("it started %q", starts)
	}
}

func TestSSHRealAgentOnANode(t *testing.T) {
	t.Parallel()
	laptop, big := berthtest.New(t), newCrew(t)
	model := big.hire(api.AgentClaude)
	laptop.Run("host", "add", "big", sshtest.Start(t).Reach(laptop, big.Berth))
	model.Script(agenttest.Say("PINNED-ANSWER"), agenttest.Shell("echo CHANGED > news"), agenttest.Say("PROMPTED-ANSWER"))
	laptop.Run("agent", "add", "far", "--node", "big", "--node-dir", big.repo, "--headless", "--", "claude")
	laptop.Run("issue", "add", "count the stars", "--assign", "far")
	sshSays(t, laptop.Run("runs", "wait", berthtest.JSON[[]api.Run](laptop, "runs", "ls")[0].ID), "PINNED-ANSWER")
	sshSays(t, model.Last().Text, "count the stars")
	if left := berthtest.JSON[[]api.Session](laptop, "ls", "--fleet"); len(left) > 0 {
		t.Errorf("sessions are left running: %+v", left)
	}

	laptop.Run("run", "-d", "--node", "big", "--name", "review", "--cwd", big.repo, "--worktree", "--headless", "--", "claude", "--allowedTools=Bash")
	sshSays(t, laptop.Run("prompt", "review@big", "change it", "--wait"), "PROMPTED-ANSWER")
	sshSays(t, laptop.Run("diff", "review@big"), "+CHANGED")
}

func TestSSHSilentLinkIsGivenUp(t *testing.T) {
	t.Parallel()
	laptop, big, cable, url := twoMachines(t)
	laptop.Run("host", "add", "big", url)
	big.Run("run", "-d", "--name", "echo", "--", "sh", "-c", "echo ready; cat")
	u := laptop.Terminal(berthtest.Window{}, "attach", "echo@big")
	u.Expect("ready")
	cable.Freeze()
	berthtest.Eventually(t, "the daemon to notice by itself", func() bool {
		return berthtest.JSON[api.Nodes](laptop, "call", "node.list").Nodes[0].State == api.NodeOffline
	})
	u.Type("\x1c")
	u.Exits(0)
	u.Expect("berth attach echo@big")
}

func TestSSHSandboxExec(t *testing.T) {
	t.Parallel()
	laptop, big, _, url := twoMachines(t)
	work := big.Work("src")
	if _, why, status := big.Try("sandbox", "create", "probe"); status != 0 {
		need.Missing(t, "sandboxes: "+why)
	}
	laptop.Run("-H", url, "sandbox", "create", "box", "--dir", "~/src")
	if out, _, status := laptop.Try("-H", url, "sandbox", "exec", "box", "--", "sh", "-c", "cat; pwd; exit 3"); out != work+"\n" || status != 3 {
		t.Errorf("got %q and status %d", out, status)
	}
}
