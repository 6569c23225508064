package proctree

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// spawn starts the leader, as a child of the calling thread.
func spawn(spec Spec, attr *syscall.ProcAttr) (int, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("become a subreaper: %w", err)
	}
	attr.Sys.Pdeathsig = syscall.SIGHUP
	if spec.Trace {
		return spawnTraced(spec, attr)
	}
	return syscall.ForkExec(spec.Path, spec.Argv, attr)
}

// reap collects children, and serves tracees, until there are none. It runs on
// the thread that called spawn.
func (t *Tree) reap() {
	tr := newTracer(t)
	for {
		pid, err := peek(0)
		// Taking all that is ready before resuming any of it keeps a busy
		// tracee from starving the others.
		for pid != 0 || err != nil {
			t.mu.Lock()
			if err == nil {
				t.collect(pid, tr)
				pid, err = peek(unix.WNOHANG)
			}
			if err != nil {
				t.empty = true
				t.sample(true)
				owning.Store(false)
				t.mu.Unlock()
				return
			}
			t.mu.Unlock()
		}
		if t.traced {
			t.events.await(maxBacklog)
			tr.resume()
		}
	}
}

// collect takes the news that peek found. The caller holds t.mu.
func (t *Tree) collect(pid int, tr *tracer) {
	if t.traced {
		tr.adopt(pid) // while there is still something to read
	}
	var ws syscall.WaitStatus
	if got, _ := syscall.Wait4(pid, &ws, unix.WALL|unix.WNOHANG, nil); got != pid {
		return
	}
	if ws.Stopped() {
		tr.stopped(pid, ws)
		return
	}
	tr.forget(pid)
	t.collected(pid, ws)
}

// peek returns a child or tracee with news, and leaves that to be collected.
// It fails when there is none left to wait for.
func peek(flags int) (int, error) {
	// The part of siginfo_t that unix.Siginfo keeps to itself.
	type childInfo struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
	}
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOWAIT|unix.WALL|flags, nil)
		if !errors.Is(err, unix.EINTR) {
			return int((*childInfo)(unsafe.Pointer(&info)).pid), err
		}
	}
}

// walk returns the tree, parents first. The caller holds t.mu.
//
// It can miss a process that is forked or orphaned meanwhile, but is empty only
// if the tree is: every process in the tree is under one of our children, and
// those stay, if only as zombies, until t.mu is released.
func (t *Tree) walk() []proc { return under(os.Getpid(), t.scope) }

// under returns the descendants of a process, parents first.
func under(pid int, leader key) []proc {
	children := childrenOf
	if !hasChildrenFiles() {
		children = childrenIn(scan())
	}
	return descend(children(proc{Process: Process{PID: pid}}), leader, children)
}
