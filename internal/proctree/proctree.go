// Package proctree starts one program and owns every process that descends
// from it: it lists them, reports their starts and exits, reaps them and ends
// them, double forks and setsid included.
//
// It signals nothing else. A process is named by its pid and start time, so a
// recycled pid is never mistaken for it, and a berth daemon or holder that was
// started from inside the tree is left alone with all that is under it. An
// idle tree holds one sleeping thread and no timer.
//
// The calling process must have no other children while its tree lives: they
// would be taken for orphans of the tree.
//
// macOS has no subreaper and no tracing. There a process belongs to the tree
// while it shares a session with, or descends from, one seen in it before.
package proctree

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// Spec says how to start the leader, the first process of a tree.
type Spec struct {
	Path      string      // the program; it is not looked up in PATH
	Argv, Env []string    // passed as they are: nothing is inherited
	Dir       string      // empty means the current directory
	Stdio     [3]*os.File // nil means /dev/null; the caller closes them
	TTY       bool        // Stdio[0] becomes the controlling terminal

	// Trace follows the tree with ptrace, so that no process is missed and
	// every exit has a status. The price is that no debugger can attach, and
	// that setuid programs gain no privileges.
	Trace bool

	// Confined spares nothing: in a sandbox, a daemon's name proves nothing.
	Confined bool
	// Found, if not nil, is called with each process before any event of it,
	// while nothing is reaped or resumed. It must not use the tree.
	Found func(pid int)
}

// Process describes one process at one moment.
type Process struct {
	PID, ParentPID, PGID int
	Argv                 []string // at most its first 64 KiB
	State                string   // the letter that ps shows
	Inner                Numbers  // as its sandbox sees it, if it is in a [Guest]
}

// Numbers are a process's ids in one pid namespace.
type Numbers struct{ PID, ParentPID, PGID int }

// Status is how a process ended: killed by Signal, or if that is 0, with Code.
type Status struct {
	Code   int
	Signal syscall.Signal
}

// StatusOf reads what wait reports of a process that has ended.
func StatusOf(ws syscall.WaitStatus) Status {
	if ws.Signaled() {
		return Status{Signal: ws.Signal()}
	}
	return Status{Code: ws.ExitStatus()}
}

// Event reports that a process started or exited; each is reported once. A
// start has the arguments of the first program that the process was seen to
// run, and an exit those of the last. A process that turns into a daemon or
// holder has left the tree, which is reported as an exit without a status.
type Event struct {
	Process
	Exited bool
	Status *Status // nil when not known
}

// Tree is a leader and its descendants. It is safe for concurrent use.
type Tree struct {
	traced  bool
	exited  chan struct{}
	sampler sampler
	events  queue

	// On Linux children are reaped only under mu, so whoever holds it knows
	// that none of them disappears and that their pids stay theirs.
	mu      sync.Mutex
	leader  proc // never changes once Start has returned
	scope   key  // likewise: the leader, or confined
	status  Status
	ledger  ledger
	lineage lineage       // used where there is no subreaper
	reaped  chan struct{} // closed and replaced whenever a child is reaped
	empty   bool          // no descendant is left, so there will never be another
}

// owning is set while this process has a tree.
var owning atomic.Bool

// Start makes this process a subreaper and starts the leader in a new session,
// with SIGHUP as its parent-death signal. A failure to run the program wraps
// the errno, and leaves nothing running.
//
// onEvent, which may be nil, is called from another goroutine, one event at a
// time: a start before its exit, and a parent's start before its children's.
// It may call any method but End. A traced tree waits if it falls far behind.
func Start(spec Spec, onEvent func(Event)) (*Tree, error) {
	if !owning.CompareAndSwap(false, true) {
		return nil, errors.New("this process already owns a process tree")
	}
	t := &Tree{traced: spec.Trace, exited: make(chan struct{}), reaped: make(chan struct{})}
	t.events.init(onEvent)
	t.ledger = ledger{members: map[int]*member{}, emit: t.events.push, found: spec.Found}
	t.sampler.sample = t.tick

	started := make(chan error)
	go func() {
		// The tracer is a thread, and so is the parent whose death is signalled.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := t.start(spec)
		started <- err
		if err == nil {
			t.reap()
		}
	}()
	if err := <-started; err != nil {
		owning.Store(false)
		return nil, err
	}
	t.Touch()
	return t, nil
}

func (t *Tree) start(spec Spec) error {
	attr := &syscall.ProcAttr{
		Dir: spec.Dir,
		Env: spec.Env,
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: spec.TTY},
	}
	for _, f := range spec.Stdio {
		if f == nil {
			var err error
			if f, err = os.OpenFile(os.DevNull, os.O_RDWR, 0); err != nil {
				return err
			}
			defer f.Close()
		}
		attr.Files = append(attr.Files, f.Fd())
	}
	pid, err := spawn(spec, attr)
	runtime.KeepAlive(spec.Stdio)
	if err != nil {
		// The child reports a bare errno, whichever of its steps failed.
		if spec.Dir != "" {
			if _, dirErr := os.Stat(spec.Dir + "/."); dirErr != nil {
				return &os.PathError{Op: "chdir", Path: spec.Dir, Err: errors.Unwrap(dirErr)}
			}
		}
		return &os.PathError{Op: "run", Path: spec.Path, Err: err}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	p, _ := stat(pid) // a setuid leader may be hidden from us
	t.leader = proc{start: p.start, Process: Process{
		PID: pid, ParentPID: os.Getpid(), PGID: pid, Argv: spec.Argv, State: "R",
	}}
	if t.scope = t.leader.key(); spec.Confined {
		t.scope = confined
	}
	t.lineage = newLineage(t.leader)
	t.ledger.note(t.leader)
	t.ledger.announce(pid)
	return nil
}

// collected records the exit of a child or tracee. The caller holds t.mu.
func (t *Tree) collected(pid int, ws syscall.WaitStatus) {
	status := StatusOf(ws)
	t.ledger.retire(pid, &status)
	if pid == t.leader.PID && !t.leaderExited() {
		t.status = status
		close(t.exited)
	}
	close(t.reaped)
	t.reaped = make(chan struct{})
}

func (t *Tree) leaderExited() bool {
	select {
	case <-t.exited:
		return true
	default:
		return false
	}
}

// Leader names the first process of the tree.
func (t *Tree) Leader() ID { return t.leader.id() }

// Exited is closed when the leader has exited. Its descendants may live on.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Status is how the leader ended. It is zero until Exited is closed.
func (t *Tree) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status
}

// Touch says that the session is active, so the tree may be changing and is
// worth sampling. Nearly every call is one atomic load.
func (t *Tree) Touch() {
	if !t.sampler.touched.Load() {
		t.sampler.touch()
	}
}

// List returns the live processes, orphans included, parents first. It counts
// as a sample.
func (t *Tree) List() []Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	var list []Process
	for _, p := range t.sample(true) {
		if !p.dead {
			list = append(list, p.describe())
		}
	}
	return list
}

// SignalGroup signals the leader's process group.
func (t *Tree) SignalGroup(sig syscall.Signal) error { return syscall.Kill(-t.leader.PID, sig) }

// SignalLeader signals the leader alone. Once that has exited, the error wraps
// [os.ErrProcessDone].
func (t *Tree) SignalLeader(sig syscall.Signal) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := os.ErrProcessDone
	if !t.leaderExited() {
		err = syscall.Kill(t.leader.PID, sig)
	}
	if err != nil {
		return fmt.Errorf("send %s to process %d: %w", SignalName(sig), t.leader.PID, err)
	}
	return nil
}
