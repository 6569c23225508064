package proctree

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// There is no PTRACE_O_EXITKILL: if the owner dies, the tree is hung up just
// as an untraced one is.
const traceOptions = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK |
	unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC

func ptrace(request, tid, data int) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, uintptr(data), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// spawnTraced starts the leader and seizes it before its first instruction.
func spawnTraced(spec Spec, attr *syscall.ProcAttr) (int, error) {
	const forbidden = "tracing needs ptrace, which is not allowed here; run without tracing: %w"
	attr.Sys.Ptrace = true
	pid, err := syscall.ForkExec(spec.Path, spec.Argv, attr)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return 0, fmt.Errorf(forbidden, err)
	} else if err != nil {
		return 0, err
	}

	// The child asked to be traced, and under that kind of tracing job control
	// does not work. Hand it over, through a plain stop, to PTRACE_SEIZE.
	steps := []func() error{
		func() error { return awaitStop(pid) },
		func() error { return ptrace(unix.PTRACE_DETACH, pid, int(unix.SIGSTOP)) },
		func() error { return awaitStop(pid) },
		func() error { return ptrace(unix.PTRACE_SEIZE, pid, traceOptions) },
		func() error { return unix.Kill(pid, unix.SIGCONT) },
	}
	for _, step := range steps {
		if err := step(); errors.Is(err, os.ErrProcessDone) {
			return 0, errors.New("the program was killed as it started")
		} else if err != nil {
			_ = unix.Kill(pid, unix.SIGKILL)
			for awaitStop(pid) == nil {
			}
			return 0, fmt.Errorf(forbidden, err)
		}
	}
	return pid, nil
}

// awaitStop waits for a child to stop. If it exits instead, it is reaped.
func awaitStop(pid int) error {
	for {
		var ws syscall.WaitStatus
		_, err := syscall.Wait4(pid, &ws, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && ws.Stopped():
			return nil
		default:
			return os.ErrProcessDone
		}
	}
}

// tracer turns ptrace stops into entries in the ledger. A thread whose process
// is not in the ledger has been spared, and is let go at its next stop.
//
// It belongs to the reaping thread, which holds the tree's mutex for every
// method but resume.
type tracer struct {
	tree    *Tree
	threads map[int]int     // the process of each traced thread
	held    map[int]restart // threads that are stopped, and how each goes on
}

type restart struct{ request, signal int }

func newTracer(t *Tree) *tracer {
	return &tracer{t, map[int]int{t.leader.PID: t.leader.PID}, map[int]restart{}}
}

// adopt records a thread or process that may be new. Either its own first stop
// or its parent's can bring the news, and it may be long gone by the latter.
func (tr *tracer) adopt(tid int) {
	if _, known := tr.threads[tid]; known {
		return
	}
	status, _ := readFile(procPath(tid, "status"), 512)
	field := func(name string) int {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		n, _ := strconv.Atoi(value)
		return n
	}
	if field("TracerPid") != unix.Gettid() {
		return
	}
	tr.threads[tid] = field("Tgid")
	if tr.threads[tid] != tid {
		return
	}
	if p, err := inspect(tid); err == nil && (p.ParentPID == os.Getpid() || tr.review(p.ParentPID)) {
		tr.tree.ledger.note(p)
		tr.tree.Touch() // a sample announces it if it never execs
	}
}

// review brings the record of a process up to date, and reports whether it is
// still part of the tree.
func (tr *tracer) review(pid int) bool {
	t := tr.tree
	if t.ledger.members[pid] == nil {
		return false
	}
	p, err := inspect(pid)
	if err != nil {
		return true
	}
	if !p.spared(t.scope) {
		t.ledger.note(p)
		return true
	}
	t.ledger.release(pid)
	return false
}

// stopped acts on a stop, and decides how the thread will go on.
func (tr *tracer) stopped(tid int, ws syscall.WaitStatus) {
	next := restart{request: unix.PTRACE_CONT}
	pid := tr.threads[tid]
	sig := syscall.Signal(ws >> 8 & 0xff)
	switch int(ws >> 16) {
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK, unix.PTRACE_EVENT_CLONE:
		if child, err := unix.PtraceGetEventMsg(tid); err == nil {
			tr.adopt(int(child))
		}
	case unix.PTRACE_EVENT_EXEC:
		// A thread that execs takes the process's id, and its own has no exit.
		if former, err := unix.PtraceGetEventMsg(tid); err == nil && int(former) != tid {
			tr.forget(int(former))
		}
		if tr.review(pid) {
			tr.tree.ledger.announce(pid)
		}
	case unix.PTRACE_EVENT_STOP:
		if sig != unix.SIGTRAP { // job control: stay stopped until SIGCONT
			next.request = unix.PTRACE_LISTEN
		}
	default:
		next.signal = int(sig)
		tr.review(pid)
	}
	tr.held[tid] = next
	if tr.tree.ledger.members[pid] == nil {
		tr.letGo()
	}
}

// letGo marks each spared thread to be detached, or stops it so that it can be.
func (tr *tracer) letGo() {
	for tid, pid := range tr.threads {
		if tr.tree.ledger.members[pid] != nil {
			continue
		}
		if next, stopped := tr.held[tid]; stopped {
			tr.held[tid] = restart{unix.PTRACE_DETACH, next.signal}
		} else {
			_ = ptrace(unix.PTRACE_INTERRUPT, tid, 0)
		}
	}
}

func (tr *tracer) forget(tid int) {
	delete(tr.threads, tid)
	delete(tr.held, tid)
}

// resume lets every stopped thread go on.
func (tr *tracer) resume() {
	for tid, next := range tr.held {
		// This fails only for a thread that was killed, whose exit comes next.
		if err := ptrace(next.request, tid, next.signal); err == nil && next.request == unix.PTRACE_DETACH {
			delete(tr.threads, tid)
		}
	}
	clear(tr.held)
}
