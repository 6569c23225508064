package proctree

import (
	"errors"
	"syscall"
)

// spawn starts the leader.
func spawn(spec Spec, attr *syscall.ProcAttr) (int, error) {
	if spec.Trace {
		return 0, errors.New("process tracing needs Linux; run without it")
	}
	return syscall.ForkExec(spec.Path, spec.Argv, attr)
}

// reap waits for the leader, the only child there is: orphans go to launchd.
func (t *Tree) reap() {
	var ws syscall.WaitStatus
	for {
		if _, err := syscall.Wait4(t.leader.PID, &ws, 0, nil); !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sample(true)
	owning.Store(false)
	t.collected(t.leader.PID, ws)
}

// walk returns the tree, parents first. The caller holds t.mu.
func (t *Tree) walk() []proc { return t.lineage.walk() }

// under returns the descendants of a process, parents first.
func under(pid int, leader key) []proc {
	children := childrenIn(scan())
	return descend(children(proc{Process: Process{PID: pid}}), leader, children)
}
