//go:build linux

package proctree

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	ossignal "os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/need"
)

// patience bounds every wait. No passing test comes near it.
const patience = 20 * time.Second

// roles are the programs that the test binary can be, chosen by its first argument.
var roles = map[string]func(args []string){
	// A daemon that marks itself, then has a child.
	"marked": func([]string) {
		Spare(HolderName)
		child := exec.Command("sleep", "100")
		must(child.Start())
		fmt.Println(child.Process.Pid)
		_ = child.Wait()
	},
	// A daemon known by its argv[0].
	"named": func([]string) {
		must(syscall.Exec("/bin/sh", []string{DaemonName, "-c", "sleep 100 & echo $!; wait"}, os.Environ()))
	},
	// Starts children from several threads, then execs from one that is not the first.
	"threads": func(args []string) {
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				runtime.LockOSThread()
				_ = exec.Command("/bin/sh", "-c", "exit "+strconv.Itoa(i)).Run()
			})
		}
		wg.Wait()
		go func() { must(syscall.Exec(args[0], args, os.Environ())) }()
		time.Sleep(patience)
	},
	// Has a child of a thread other than the first, which then exits.
	"headless": func([]string) {
		go func() {
			child := exec.Command("sleep", "100")
			must(child.Start())
			fmt.Println(child.Process.Pid)
			_ = child.Wait()
			time.Sleep(patience)
		}()
		_, _, _ = syscall.Syscall(syscall.SYS_EXIT, 0, 0, 0)
	},
	// Owns a tree, and says who leads it.
	"owner": func(args []string) {
		Spare(HolderName)
		stdio := [3]*os.File{os.Stdin, os.Stdout, os.Stderr}
		spec := Spec{Path: "/bin/sh", Argv: []string{"sh", "-c", args[1]}, Env: os.Environ(), Stdio: stdio, Trace: args[0] == "traced"}
		tree, err := Start(spec, nil)
		must(err)
		<-tree.Exited()
		os.Exit(tree.Status().Code)
	},
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func init() { runtime.LockOSThread() } // roles run on the main thread

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		roles[os.Args[1]](os.Args[2:])
		return
	}
	if ossignal.Ignored(syscall.SIGHUP) { // as under nohup. Catching it, as a holder does, gives children the default
		ossignal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}

// isolated runs body in a process of its own, since an owner can have no other
// children. A bystander runs beside it, and must get no signal.
func isolated(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	if os.Getenv("PROCTREE_TEST") == t.Name() {
		t.Cleanup(killDescendants)
		body(t)
		return
	}
	t.Parallel()
	bystander := exec.Command(need.Program(t, "sleep"), "100")
	must(bystander.Start())
	defer func() {
		_ = bystander.Process.Signal(syscall.SIGPROF)
		if err := bystander.Wait(); StatusOf(bystander.ProcessState.Sys().(syscall.WaitStatus)).Signal != syscall.SIGPROF {
			t.Errorf("the bystander did not survive: %v", err)
		}
	}()

	self, err := os.Executable()
	must(err)
	cmd := exec.Command(self, "-test.v", "-test.timeout=1m", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = append(os.Environ(), "PROCTREE_TEST="+t.Name(), "SELF="+self, "GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("\n%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Errorf("%v\n%s", err, out)
	}
}

// killDescendants clears up after a test, spared processes included.
func killDescendants() {
	for again := true; again; {
		again = false
		for _, p := range childrenIn(scan())(proc{Process: Process{PID: os.Getpid()}}) {
			again = true
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
			if !owning.Load() {
				_, _ = syscall.Wait4(p.PID, nil, 0, nil)
			}
		}
	}
}

// inEachMode runs body with each way of following a tree.
func inEachMode(t *testing.T, body func(t *testing.T, spec Spec)) {
	t.Parallel()
	for _, mode := range []string{"sampled", "scanned", "traced"} {
		t.Run(mode, func(t *testing.T) {
			isolated(t, func(t *testing.T) {
				if mode == "scanned" {
					hasChildrenFiles = func() bool { return false }
				}
				body(t, Spec{Trace: mode == "traced"})
			})
		})
	}
}

// session is a tree under test, with its input, output and events.
type session struct {
	*Tree
	t   *testing.T
	in  *os.File
	out *bufio.Reader

	mu     sync.Mutex
	events []Event
}

// pipes returns a session without a tree, and the stdio to give to one.
func pipes(t *testing.T) (*session, [3]*os.File) {
	stdin, in, err := os.Pipe()
	must(err)
	out, stdout, err := os.Pipe()
	must(err)
	must(out.SetReadDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { stdin.Close(); in.Close(); out.Close(); stdout.Close() })
	return &session{t: t, in: in, out: bufio.NewReader(out)}, [3]*os.File{stdin, stdout, nil}
}

// shell starts a tree that runs script.
func shell(t *testing.T, spec Spec, script string) *session {
	t.Helper()
	s, stdio := pipes(t)
	spec.Path, spec.Argv, spec.Stdio = "/bin/sh", []string{"sh", "-c", script}, stdio
	s.start(spec)
	return s
}

func (s *session) start(spec Spec) {
	s.t.Helper()
	spec.Env = append(os.Environ(), spec.Env...)
	var err error
	s.Tree, err = Start(spec, func(e Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, e)
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) send(text string) {
	_, err := s.in.WriteString(text)
	must(err)
}

func (s *session) line() string {
	s.t.Helper()
	line, err := s.out.ReadString('\n')
	if err != nil {
		s.t.Fatalf("read the program's output: %v", err)
	}
	return strings.TrimSpace(line)
}

func (s *session) expect(want string) {
	s.t.Helper()
	if got := s.line(); got != want {
		s.t.Fatalf("the program printed %q, want %q", got, want)
	}
}

func (s *session) pid() int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.line())
	if err != nil {
		s.t.Fatal(err)
	}
	return pid
}

func (s *session) wait() Status {
	s.t.Helper()
	select {
	case <-s.Exited():
	case <-time.After(patience):
		s.t.Fatal("the leader did not exit")
	}
	return s.Status()
}

// find returns the events so far that match.
func (s *session) find(match func(Event) bool) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.events), func(e Event) bool { return !match(e) })
}

// event waits for the start or exit of a process.
func (s *session) event(pid int, exited bool) Event {
	s.t.Helper()
	match := func(e Event) bool { return e.PID == pid && e.Exited == exited }
	eventually(s.t, fmt.Sprintf("an event for %d with Exited=%v", pid, exited), func() bool { return len(s.find(match)) > 0 })
	return s.find(match)[0]
}

// end ends the tree, and checks that it did not take the whole of a long grace
// and that the events tell a whole story in order.
func (s *session) end(sig syscall.Signal, grace time.Duration) {
	s.t.Helper()
	began := time.Now()
	if err := s.End(sig, grace); err != nil {
		s.t.Fatal(err)
	}
	if took := time.Since(began); took >= patience {
		s.t.Errorf("End took %v", took)
	}
	if left := s.List(); len(left) > 0 {
		s.t.Errorf("left after End: %v", left)
	}
	started, running := map[int]bool{os.Getpid(): true}, map[int]bool{}
	for _, e := range s.find(func(Event) bool { return true }) {
		if running[e.PID] != e.Exited || !e.Exited && !started[e.ParentPID] {
			s.t.Errorf("event out of order: %+v", e)
		}
		started[e.PID], running[e.PID] = true, !e.Exited
	}
	for pid, still := range running {
		if still {
			s.t.Errorf("no exit was reported for %d", pid)
		}
	}
}

// eventually waits for a state that nothing announces.
func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !ok(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitProgram waits until pid runs the named program.
func awaitProgram(t *testing.T, pid int, name string) {
	t.Helper()
	eventually(t, name+" to run", func() bool { args := argv(pid); return len(args) > 0 && args[0] == name })
}

func alive(pid int) bool {
	p, err := stat(pid)
	return err == nil && !p.dead
}

func wantReaped(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if p, err := inspect(pid); err == nil {
			t.Errorf("still there: %+v", p.Process)
		}
	}
}

// wantUntouched checks that no signal has ended pid or is about to.
func wantUntouched(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if pending := statusField(pid, "ShdPnd"); !alive(pid) || strings.Trim(pending, "0") != "" {
			t.Errorf("process %d was signalled", pid)
		}
	}
}

func statusField(pid int, name string) string {
	b, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(b), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func pidsOf(list []Process) []int {
	var pids []int
	for _, p := range list {
		pids = append(pids, p.PID)
	}
	return pids
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); g != w {
		t.Errorf("%s = %s, want %s", what, g, w)
	}
}
