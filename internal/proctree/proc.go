package proctree

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// A process with one of these as its argv[0], or marked with it by [Spare], is
// no part of any tree that it does not lead. Nor is anything under it.
const (
	DaemonName = "berth-daemon"
	HolderName = "berth-holder"
	WardenName = "berth-warden"
)

// maxArgv is how many bytes of a process's arguments are read.
const maxArgv = 64 << 10

// ID names one process for ever, across recycled pids and reboots.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"` // the boot and the start time; only compare it
}

// Parent returns the pid of a process's parent.
func Parent(pid int) (int, error) {
	p, err := stat(pid)
	if err != nil {
		return 0, fmt.Errorf("find the parent of process %d: %w", pid, err)
	}
	return p.ParentPID, nil
}

// Self names this process.
func Self() ID {
	p, _ := stat(os.Getpid()) // without /proc it names nothing
	return p.id()
}

// Alive reports whether the process has not exited.
func (id ID) Alive() bool {
	p, err := stat(id.PID)
	return err == nil && !p.dead && p.id() == id
}

// Getenv returns a variable that a process was started with. It is "" where that cannot be read.
func Getenv(pid int, name string) string {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	for variable := range strings.SplitSeq(string(env), "\x00") {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// Signal signals a process, if it is still there.
func Signal(id ID, sig syscall.Signal) {
	if p, err := stat(id.PID); err == nil && p.id() == id {
		_ = signal(p, confined, sig) // it may have exited since
	}
}

// SignalHolder signals the holder of a leader, if both are still there.
func SignalHolder(leader ID, sig syscall.Signal) {
	if p, err := stat(leader.PID); err == nil && p.id() == leader {
		if parent, err := stat(p.ParentPID); err == nil && parent.comm == HolderName {
			_ = syscall.Kill(parent.PID, sig) // it may have exited since
		}
	}
}

// proc is what the kernel said of a process.
type proc struct {
	Process
	start   uint64 // when it started, in the kernel's own unit
	session int
	comm    string
	threads int
	dead    bool // it has exited and is not yet reaped
	forked  bool // it still runs its parent's program
}

// key names a process within one boot.
type key struct {
	pid   int
	start uint64
}

// confined stands in for the leader of a tree in which nothing is spared.
var confined = key{pid: -1}

func (p proc) key() key { return key{p.PID, p.start} }

func (p proc) id() ID {
	return ID{PID: p.PID, Start: bootID() + "/" + strconv.FormatUint(p.start, 10)}
}

// unseen stands for a child that exists but cannot be read, as when /proc
// is mounted with hidepid.
func unseen(pid int) proc {
	return proc{Process: Process{PID: pid, ParentPID: os.Getpid(), State: "?"}}
}

// inspect is stat with the arguments.
func inspect(pid int) (proc, error) {
	p, err := stat(pid)
	if err == nil {
		p.Argv = argv(pid)
	}
	return p, err
}

// reread returns p as it is now, or false if it has been reaped.
func (p proc) reread() (proc, bool) {
	now, err := inspect(p.PID)
	return now, err == nil && now.start == p.start
}

// spared reports whether p must be left out of the tree that leader leads.
func (p proc) spared(leader key) bool {
	ours := func(name string) bool { return name == DaemonName || name == HolderName || name == WardenName }
	return leader != confined && p.key() != leader && (ours(p.comm) || len(p.Argv) > 0 && ours(p.Argv[0]))
}

// sheltered reports whether p is spared, or under a spared process that is
// itself younger than the leader. An older one, such as the tree's own holder,
// is above the tree and shelters nothing in it.
func (p proc) sheltered(leader key) bool {
	for leader != confined && p.key() != leader && p.start >= leader.start && p.PID != os.Getpid() {
		if p.spared(leader) {
			return true
		}
		parent, err := inspect(p.ParentPID)
		if err != nil || parent.start > p.start {
			break
		}
		p = parent
	}
	return false
}

// descend returns roots and their descendants, parents first, leaving out
// spared processes with their subtrees.
func descend(roots []proc, leader key, children func(proc) []proc) []proc {
	var tree []proc
	seen := map[int]bool{}
	add := func(procs []proc) {
		for _, p := range procs {
			if seen[p.PID] {
				continue
			}
			seen[p.PID] = true
			if p.Argv = argv(p.PID); !p.spared(leader) {
				tree = append(tree, p)
			}
		}
	}
	add(roots)
	for i := 0; i < len(tree); i++ {
		add(children(tree[i]))
	}
	return tree
}

// childrenIn finds children in a table of processes.
func childrenIn(table []proc) func(proc) []proc {
	byParent := map[int][]proc{}
	for _, p := range table {
		byParent[p.ParentPID] = append(byParent[p.ParentPID], p)
	}
	return func(p proc) []proc { return byParent[p.PID] }
}

// splitArgv splits arguments that each end in a NUL.
func splitArgv(b []byte) []string {
	if len(b) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(b[:min(len(b), maxArgv)]), "\x00"), "\x00")
}
