package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
)

// start runs a script as the session s, and waits until it prints "ready".
func (b runnerBox) start(script string, flags ...string) api.Session {
	b.t.Helper()
	b.Run(slices.Concat([]string{"run", "-d", "--in", "box", "--name", "s"}, flags, []string{"--", "sh", "-c", script})...)
	b.prints("ready")
	return b.Show("s")
}

func (b runnerBox) prints(pattern string) {
	b.t.Helper()
	b.Run("wait", "s", "--from", "0", "--for", pattern, "--timeout", "1m")
}

// tree waits until the session s has n processes that run sleep, and returns all of them.
func (b runnerBox) tree(n int) (list []api.Process) {
	b.t.Helper()
	berthtest.Eventually(b.t, "the session's processes", func() bool {
		list = berthtest.JSON[[]api.Process](b.Berth, "ps", "s")
		return len(slices.DeleteFunc(slices.Clone(list), func(p api.Process) bool { return p.Argv[0] != "sleep" })) == n
	})
	return list
}

// ended waits for the end of the session s, and checks how it came, and that none of tree is left.
func (b runnerBox) ended(want string, tree []api.Process) {
	b.t.Helper()
	b.Try("wait", "s")
	s := b.Show("s")
	got := string(s.Status)
	if s.Signal != nil {
		got += " " + *s.Signal
	} else if s.ExitCode != nil {
		got += " " + strconv.Itoa(*s.ExitCode)
	}
	b.same(got, want)
	for _, p := range tree {
		if pidAlive(p.PID) {
			b.t.Errorf("%v is left", p)
		}
	}
}

func TestSandboxSessionHasATerminal(t *testing.T) {
	b := newRunnerBox(t)
	need.Program(t, "bash")
	u := b.Terminal(berthtest.Window{Cols: 90, Rows: 30}, "run", "--in", "box", "--name", "s", "-e", "PS1=ready> ", "--", "bash", "--norc")
	u.Expect("ready>")
	u.Type("echo $(tty) $(stty size) >$(tty); echo via-$((1+1)) >/dev/stdout\r")
	u.Expect("/dev/pts/0 30 90")
	u.Expect("via-2")
	u.Resize(100, 20)
	berthtest.Eventually(t, "the new size", func() bool { return b.Show("s").Cols == 100 })
	u.Type("stty size; sleep 600\r")
	u.Expect("20 100")
	tree := b.tree(1)
	u.Type("\x1a")
	u.Expect("Stopped")
	b.same(b.tree(1)[1].State, "T")

	b.KillDaemon()
	u.Type("echo still-$((1+2))\r")
	u.Expect("still-3")
	b.Run("stop", "s")
	u.Wait()
	b.ended("stopped SIGHUP", tree)
}

func TestSandboxSessionInAPipeline(t *testing.T) {
	b := newRunnerBox(t)
	data := noise(4 << 20)
	p := startPiped(t, b.Berth, "run", "--in", "box", "--", "sh", "-c", "cat /dev/stdin >/dev/stdout; exit 9")
	go func() {
		_, _ = p.in.Write(data)
		p.in.Close()
	}()
	expectSameBytes(t, "cat", p.exits(9), data)
}

func TestSandboxSessionPIDs(t *testing.T) {
	b := newRunnerBox(t)
	s := b.start(`(setsid sleep 601 &); sleep 600 & echo "ready $$ $PPID $!"; wait`, "--pipe")
	tree := b.tree(2)
	leader := tree[0]
	child := tree[slices.IndexFunc(tree, func(p api.Process) bool { return p.ParentPID == leader.PID })]
	b.same(b.Run("logs", "s"), fmt.Sprintln("ready", s.InnerPID, leader.InnerParentPID, child.InnerPID))
	b.same([3]int{leader.PID, leader.PGID, child.PGID}, [3]int{*s.PID, *s.PID, *s.PID})
	b.same([3]int{leader.InnerPID, child.InnerParentPID, child.InnerPGID}, [3]int{s.InnerPID, s.InnerPID, s.InnerPID})
	for _, p := range tree {
		argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
		b.same(string(argv), strings.Join(p.Argv, "\x00")+"\x00")
	}
	berthtest.Eventually(t, "the starts to be sampled", func() bool {
		return slices.ContainsFunc(b.processEvents(api.EventProcessStarted), func(e api.ProcessEvent) bool {
			return e.PID == child.PID && e.InnerPID == child.InnerPID && e.ParentPID == leader.PID
		})
	})

	b.Run("signal", "s", "STOP", "--group")
	berthtest.Eventually(t, "the group to stop", func() bool {
		return !slices.ContainsFunc(b.tree(2), func(p api.Process) bool { return (p.State == "T") != (p.PGID == leader.PID) })
	})
	b.Run("signal", "s", "KILL")
	b.ended("exited SIGKILL", tree)

	b.Run("restart", "s")
	tree = b.tree(2)
	b.same(b.Show("s").InnerPID, tree[0].InnerPID)
	b.Run("stop", "s")
	b.ended("stopped SIGTERM", tree)
}

func (b runnerBox) processEvents(kind string) (list []api.ProcessEvent) {
	for line := range strings.Lines(b.Run("events", "--json")) {
		var e struct {
			Type string
			Data json.RawMessage
		}
		var data api.ProcessEvent
		if json.Unmarshal([]byte(line), &e) == nil && e.Type == kind && json.Unmarshal(e.Data, &data) == nil {
			list = append(list, data)
		}
	}
	return list
}

func TestSandboxSessionTraced(t *testing.T) {
	b := newRunnerBox(t)
	const children = 50
	out := b.Run("run", "--in", "box", "--name", "s", "--trace", "--", "sh", "-c",
		fmt.Sprintf(`i=0; while [ $i -lt %d ]; do sh -c 'echo $$; exit 3' & i=$((i+1)); done; wait`, children))
	s, starts, exits := b.Show("s"), b.processEvents(api.EventProcessStarted), b.processEvents(api.EventProcessExited)
	if len(starts) != children+1 || len(exits) != children+1 {
		t.Fatalf("%d starts and %d exits, want %d of each", len(starts), len(exits), children+1)
	}
	b.same(starts[0].InnerPID, s.InnerPID)
	hostPIDs := map[int]bool{starts[0].PID: true, 0: true}
	for _, start := range starts[1:] {
		exit := exits[slices.IndexFunc(exits, func(e api.ProcessEvent) bool { return e.PID == start.PID })]
		if hostPIDs[start.PID] || start.ParentPID != starts[0].PID || start.PGID != starts[0].PID || start.InnerParentPID != s.InnerPID ||
			!slices.Contains(strings.Fields(out), strconv.Itoa(start.InnerPID)) || exit.InnerPID != start.InnerPID || *exit.ExitCode != 3 {
			t.Errorf("start %+v, exit %+v", start, exit)
		}
		hostPIDs[start.PID] = true
	}
}

func TestSandboxSessionAlwaysEnds(t *testing.T) {
	t.Parallel()
	// A daemon's name does not get a process spared.
	const script = `cp "$(command -v sh)" berth-daemon; (setsid ./berth-daemon -c 'trap "" HUP TERM; sleep 600; :' &)
		trap '' HUP; (trap '' TERM; exec sleep 600) & echo ready; read _; exit 5`
	for name, story := range map[string]func(b runnerBox, s api.Session, runner int) (want string){
		"its runner is killed": func(b runnerBox, _ api.Session, runner int) string {
			b.same(syscall.Kill(runner, syscall.SIGKILL), nil)
			return "exited SIGKILL"
		},
		"it is stopped with a frozen runner": func(b runnerBox, _ api.Session, runner int) string {
			b.same(syscall.Kill(runner, syscall.SIGSTOP), nil)
			b.Run("stop", "s", "--signal", "KILL", "--grace", "0")
			return "stopped SIGKILL"
		},
		"it is killed with a frozen runner": func(b runnerBox, _ api.Session, runner int) string {
			b.same(syscall.Kill(runner, syscall.SIGSTOP), nil)
			b.Run("signal", "s", "KILL")
			return "exited SIGKILL"
		},
		"it exits": func(b runnerBox, _ api.Session, _ int) string {
			b.Run("type", "s", "x", "--enter")
			return "exited 5"
		},
		"its sandbox is killed": func(b runnerBox, _ api.Session, _ int) string {
			b.same(syscall.Kill(*berthtest.JSON[api.Sandbox](b.Berth, "sandbox", "show", "box").PID, syscall.SIGKILL), nil)
			return "exited SIGKILL"
		},
		"its holder is killed": func(b runnerBox, s api.Session, runner int) string {
			b.same(syscall.Kill(*s.HolderPID, syscall.SIGKILL), nil)
			berthtest.Eventually(b.t, "the runner to exit", func() bool { return !pidAlive(runner) })
			return "unknown"
		},
	} {
		for _, flag := range []string{"--pipe", "--trace"} {
			t.Run(name+" "+flag, func(t *testing.T) {
				b := newRunnerBox(t)
				configureBerth(t, b.Berth, "[session]\nstop_grace = '100ms'\n")
				s := b.start(script, flag)
				tree := b.tree(2)
				b.ended(story(b, s, tree[0].ParentPID), tree)
			})
		}
	}
}

func TestSandboxSessionReachesADaemon(t *testing.T) {
	b := newRunnerBox(t)
	s := b.start(`echo ready; while read word; do berth send owner "$word" >/dev/null; echo "sent $word $?"; done`, "--pipe")
	b.Run("type", "s", "one", "--enter")
	b.prints("sent one 0")

	// With no daemon the holder starts one. A viewer needs none to type.
	viewer := startPiped(t, b.Berth, "attach", "s")
	viewer.read(len("ready\nsent one 0\n"))
	b.KillDaemon()
	fmt.Fprintln(viewer.in, "two")
	b.same(string(viewer.read(len("sent two 0\n"))), "sent two 0\n")

	// Its own socket is made again too, although it is not the program's parent.
	b.same(os.Remove(home.Home{Dir: b.Home}.Run(s.ID)), nil)
	b.KillDaemon()
	b.Run("type", "s", "--eof")
	viewer.exits(0)
}
