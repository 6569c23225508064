package e2e

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/wire"
)

// A runnerBox is an installation with a sandbox named box.
type runnerBox struct {
	*berthtest.Berth
	t *testing.T
}

func newRunnerBox(t *testing.T) runnerBox {
	t.Helper()
	t.Parallel()
	b := runnerBox{berthtest.New(t), t}
	b.Run("sandbox", "create", "box")
	return b
}

func execScript(script string, flags ...string) []string {
	return append(append([]string{"sandbox", "exec", "box"}, flags...), "--", "sh", "-c", script)
}

func (b runnerBox) sh(script string, flags ...string) string {
	b.t.Helper()
	return b.Run(execScript(script, flags...)...)
}

func (b runnerBox) same(got, want any) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("got %#v, want %#v", got, want)
	}
}

// sleepers counts the sandbox's processes that run sleep.
func (b runnerBox) sleepers() int {
	b.t.Helper()
	return strings.Count(b.sh(`cat /proc/[0-9]*/stat 2>/dev/null; true`), "(sleep) S")
}

func (b runnerBox) awaitSleepers(n int) {
	b.t.Helper()
	berthtest.Eventually(b.t, "the number of sleeping processes to change", func() bool { return b.sleepers() == n })
}

func TestSandboxExecPassesEverythingThrough(t *testing.T) {
	b := newRunnerBox(t)
	stdout, stderr, status := b.Try(execScript(`echo "$A $PWD" >/dev/stdout; pwd >/dev/stderr; exit 7`, "-e", "A=b", "--cwd", "/tmp")...)
	b.same(stdout+stderr, "b /tmp\n/tmp\n")
	b.same(status, 7)
	_, _, status = b.Try(execScript(`kill -USR1 $$`)...)
	b.same(status, 128+int(syscall.SIGUSR1))
	b.same(b.sh(`mkdir sub; pwd`)+b.sh(`pwd`, "--cwd", "sub"), "/workspace\n/workspace/sub\n")
	b.same(b.Run("sandbox", "exec", "box", "--", "printf", "%s", "\xff"), "\xff")

	// It can look into itself, and not into its runner.
	b.same(b.sh(`for pid in $$ $PPID; do cat /proc/$pid/environ >/dev/null 2>&1; echo $?; done`), "0\n1\n")

	data := noise(3 << 20)
	cmd := b.Command("sandbox", "exec", "box", "--", "cat", "/dev/stdin")
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	b.same(err, nil)
	expectSameBytes(t, "cat", out, data)

	// One file for both keeps its order, and stays outside.
	log, err := os.Create(filepath.Join(b.Dir, "log"))
	b.same(err, nil)
	defer log.Close()
	cmd = b.Command(execScript(`for i in 1 3 5; do echo $i; echo $((i+1)) >&2; done; test -p /dev/stdin -a -p /dev/stdout; echo $?; ls /proc/$$/fd`)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, log, []*os.File{log, log}
	b.same(cmd.Run(), nil)
	out, _ = os.ReadFile(log.Name())
	b.same(string(out), "1\n2\n3\n4\n5\n6\n0\n0\n1\n2\n")
}

func TestSandboxExecSaysWhyNot(t *testing.T) {
	b := newRunnerBox(t)
	b.sh(`printf '#!/no/such\n' >orphan; echo true >bare; chmod +x orphan bare; : >plain`)
	for want, args := range map[string][]string{
		`command not found: "no-such"; install it in the sandbox`: {"--", "no-such"},
		`the folder "/no/such" does not exist in the sandbox`:     {"--cwd", "/no/such", "--", "true"},
		"its interpreter is missing in the sandbox":               {"--", "./orphan"},
		"a script needs a #! line":                                {"--", "./bare"},
		"it is not an executable file":                            {"--", "./plain"},
	} {
		for _, command := range [][]string{{"sandbox", "exec", "box"}, {"run", "--in", "box"}} {
			if _, stderr, status := b.Try(append(command, args...)...); status != 125 || !strings.Contains(stderr, want) {
				t.Errorf("%q %q exited %d with %q; want 125 and %q", command, args, status, stderr, want)
			}
		}
	}
	wantRefusal(t, b.Berth, api.CodeNotFound, "sandbox", "exec", "other", "--", "true")
}

func TestSandboxExecLeavesBackgroundProcesses(t *testing.T) {
	b := newRunnerBox(t)
	b.same(b.sh(`mkfifo go done; (read _ <go; head -c 1000000 /dev/zero && echo more >&2; echo $? >done) & echo started`), "started\n")
	b.same(b.sh(`echo >go; cat done`), "0\n")
	b.sh(`yes & echo $! >pid`)
	b.sh(`kill $(cat pid)`)

	var execs sync.WaitGroup // each needs the other to be running
	execs.Go(func() { b.Try(execScript(`echo met >go`)...) })
	b.same(b.sh(`cat go`), "met\n")
	execs.Wait()
}

const sleepyTree = `(setsid sleep 600 &); trap '' TERM; sleep 600 & echo ready; wait`

func TestSandboxExecKillsItsTree(t *testing.T) {
	b := newRunnerBox(t)
	b.sh(`sleep 600 &`) // another command's, which must stay
	b.awaitSleepers(1)

	for _, script := range []string{sleepyTree, `kill -STOP $PPID; ` + sleepyTree} {
		_, stderr, status := b.Try(execScript(script, "--timeout", "500ms")...)
		b.same(status, 124)
		b.same(strings.Contains(stderr, "timed out after 500ms"), true)
		b.same(b.sleepers(), 1)
	}

	p := startPiped(t, b.Berth, execScript(sleepyTree)...)
	b.awaitSleepers(3)
	b.same(p.cmd.Process.Kill(), nil)
	p.exits(-1)
	b.awaitSleepers(1)

	p = startPiped(t, b.Berth, execScript(`sleep 600 & yes`)...)
	p.read(10)
	p.out.Close()
	p.exits(-1) // of SIGPIPE, like any filter
	b.awaitSleepers(1)

	_, stderr, status := b.Try(execScript(`kill -KILL $PPID; exec sleep 600`)...)
	b.same(status, 125)
	b.same(strings.Contains(stderr, "runner in it was killed") && strings.Contains(stderr, "--processes"), true)
}

func TestSandboxExecForwardsSignalsWithoutTheDaemon(t *testing.T) {
	b := newRunnerBox(t)
	p := startPiped(t, b.Berth, execScript(`trap 'echo caught; exit 3' TERM; echo ready; `+awaitSignal)...)
	p.read(len("ready\n"))
	b.KillDaemon()
	b.same(p.cmd.Process.Signal(syscall.SIGTERM), nil)
	b.same(string(p.read(len("caught\n"))), "caught\n")
	p.exits(3)

	b.Run("sandbox", "stop", "box")
	b.same(b.sh(`echo again`), "again\n")
}

func TestSandboxExecMethod(t *testing.T) {
	b := newRunnerBox(t)
	c := client.New(&client.Options{Connect: func(ctx context.Context) (*wire.Peer, error) {
		h, err := home.Find(func(name string) string { return map[string]string{"BERTH_HOME": b.Home}[name] })
		if err != nil {
			return nil, err
		}
		return launcher.Connect(ctx, h)
	}})
	defer c.Close()
	params := func(script string) api.ExecParams {
		return api.ExecParams{Sandbox: "box", Command: []string{"sh", "-c", script}}
	}

	p := params(`tee -a log; head -c 2000000 /dev/zero >&2; exit 4`)
	p.Input, p.OperationID = []byte("in"), "once"
	for _, want := range []string{"in", ""} { // a retry has the status alone
		result, err := client.Do(t.Context(), c, api.SandboxExec, p)
		if err != nil || *result.ExitCode != 4 || string(result.Stdout) != want || !result.Truncated || len(result.Stderr) > api.MaxExecInline {
			t.Fatalf("got %q, truncated %v, %v", result.Stdout, result.Truncated, err)
		}
	}
	b.same(b.sh(`cat log`), "in")

	p = params(`sleep 600`)
	p.TimeoutMs = 50
	result, err := client.Do(t.Context(), c, api.SandboxExec, p)
	b.same(err == nil && result.TimedOut && result.ExitCode == nil && *result.Signal == "SIGKILL", true)

	data := noise(3 << 20)
	var stdout, stderr bytes.Buffer
	result, err = c.Exec(t.Context(), params(`cat; echo end >&2`), bytes.NewReader(data), &stdout, &stderr)
	b.same(err == nil && *result.ExitCode == 0, true)
	expectSameBytes(t, "cat", stdout.Bytes(), data)
	b.same(stderr.String(), "end\n")

	var call sync.WaitGroup
	call.Go(func() { _, err = c.Exec(t.Context(), params(sleepyTree), nil, io.Discard, io.Discard) })
	b.awaitSleepers(2)
	c.Close()
	call.Wait()
	b.same(err != nil, true)
	b.awaitSleepers(0)
}
