package proctree

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// maxMet bounds the processes that a Guest remembers.
const maxMet = 1 << 16

// A Guest is a tree in a sandbox, seen from outside. Its owner, the subreaper
// inside, is not trusted: a Guest lists and signals only what the kernel shows
// to be under it, and so works while the owner is frozen. Once the owner is
// gone, it can miss a process that it never met and that left its session.
//
// It is safe for concurrent use, and needs Linux.
type Guest struct {
	owner proc
	depth int // of the sandbox's pid namespace, below this one

	mu      sync.Mutex
	leader  proc
	met     map[int]proc // by inner pid
	lineage lineage      // for when the owner is gone
}

// NewGuest returns the tree under owner, a pid that the kernel gave.
func NewGuest(owner int) (*Guest, error) {
	p, err := stat(owner)
	if err != nil {
		return nil, fmt.Errorf("find process %d: %w", owner, err)
	}
	g := &Guest{owner: p, depth: len(fields(owner, "status")("NSpid")) - 1, met: map[int]proc{}}
	if g.depth < 1 {
		return nil, fmt.Errorf("process %d is not in a sandbox", owner)
	}
	g.owner.Inner = g.inner(p)
	g.lineage = lineage{leader: confined, members: map[key]bool{}, sessions: map[int]uint64{}}
	return g, nil
}

// fields reads a file of a process that has lines like "Name: 1 2".
func fields(pid int, file string) func(name string) []int {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file) // one that is gone has none
	return func(name string) (list []int) {
		_, rest, _ := strings.Cut(string(text), "\n"+name+":")
		line, _, _ := strings.Cut(rest, "\n")
		for word := range strings.FieldsSeq(line) {
			n, _ := strconv.Atoi(word)
			list = append(list, n)
		}
		return list
	}
}

// inner returns p's pid and group in the sandbox, or zeros if it is not there.
func (g *Guest) inner(p proc) Numbers {
	status := fields(p.PID, "status")
	pids, groups := status("NSpid"), status("NSpgid")
	if min(len(pids), len(groups)) <= g.depth {
		return Numbers{}
	}
	return Numbers{PID: pids[g.depth], PGID: groups[g.depth]}
}

// Meet learns of the process that a pidfd names, and reports whether it is in
// the tree. The first is the leader.
func (g *Guest) Meet(pidfd uintptr) bool {
	named := func() []int { return fields(os.Getpid(), "fdinfo/"+strconv.Itoa(int(pidfd)))("Pid") }
	pid := named()
	if len(pid) != 1 || pid[0] <= 0 {
		return false
	}
	p, err := stat(pid[0])
	if err != nil {
		return false
	}
	p.Inner, p.Inner.ParentPID = g.inner(p), g.inner(proc{Process: Process{PID: p.ParentPID}}).PID
	if p.Inner.PID == 0 || !g.has(p) || !slices.Equal(pid, named()) { // or its pid was recycled meanwhile
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader.PID == 0 {
		g.leader = p
	}
	if len(g.met) < maxMet {
		g.met[p.Inner.PID] = p
	}
	return true
}

// has reports whether p descends from the owner.
func (g *Guest) has(p proc) bool {
	for p.start >= g.owner.start {
		parent, err := stat(p.ParentPID)
		if err != nil { // it has just been reaped, so p has another
			now, exists := p.reread()
			if !exists || now.ParentPID == p.ParentPID {
				return false
			}
			parent = now
		}
		if p = parent; p.key() == g.owner.key() {
			return true
		}
	}
	return false
}

// Translate turns an event that the owner reports into the host's numbers. It
// returns false for a process that was not met.
func (g *Guest) Translate(e Event) (Event, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, ok := g.met[e.PID]
	if e.Exited {
		delete(g.met, e.PID)
	}
	host := func(inner int) int {
		switch inner {
		case p.Inner.PID:
			return p.PID
		case p.Inner.ParentPID:
			return p.ParentPID
		case p.Inner.PGID:
			return p.PGID
		case g.owner.Inner.PID:
			return g.owner.PID
		}
		return g.met[inner].PID
	}
	e.Inner = Numbers{e.PID, e.ParentPID, e.PGID}
	e.PID, e.ParentPID, e.PGID = p.PID, host(e.ParentPID), host(e.PGID)
	return e, ok
}

// Leader names the first process of the tree, and gives its pid in the sandbox.
func (g *Guest) Leader() (id ID, inner int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.leader.id(), g.leader.Inner.PID
}

// walk returns the live processes, parents first.
func (g *Guest) walk() []proc {
	tree := under(g.owner.PID, confined)
	g.mu.Lock()
	defer g.mu.Unlock()
	if owner, err := stat(g.owner.PID); err == nil && owner.key() == g.owner.key() && owner.State != "Z" {
		clear(g.lineage.members)
		for _, p := range tree {
			g.lineage.members[p.key()] = true
		}
		return slices.DeleteFunc(tree, func(p proc) bool { return p.dead })
	}
	for _, p := range g.met {
		g.lineage.members[p.key()] = true
	}
	if g.leader.PID != 0 {
		g.lineage.sessions[g.leader.PID] = g.leader.start
	}
	// A session's number can be recycled, but not by chance in the same sandbox.
	return slices.DeleteFunc(g.lineage.walk(), func(p proc) bool { return g.inner(p).PID == 0 })
}

// List returns the live processes, orphans included, parents first.
func (g *Guest) List() (list []Process) {
	inner := map[int]int{g.owner.PID: g.owner.Inner.PID}
	for _, p := range g.walk() {
		if p.Inner = g.inner(p); p.Inner.PID != 0 {
			inner[p.PID], p.Inner.ParentPID = p.Inner.PID, inner[p.ParentPID]
			list = append(list, p.describe())
		}
	}
	return list
}

// SignalLeader signals the leader alone, or with group, its process group.
// Once the leader has been reaped, the error wraps [os.ErrProcessDone].
func (g *Guest) SignalLeader(sig syscall.Signal, group bool) (err error) {
	g.mu.Lock()
	leader := g.leader
	g.mu.Unlock()
	switch {
	case !leader.stillOurs(confined):
		err = os.ErrProcessDone
	case group:
		err = syscall.Kill(-leader.PID, sig)
	default:
		err = signal(leader, confined, sig)
	}
	if errors.Is(err, syscall.ESRCH) {
		err = os.ErrProcessDone
	}
	if err != nil {
		return fmt.Errorf("send %s to process %d: %w", SignalName(sig), leader.PID, err)
	}
	return nil
}

// SignalOwner signals the owner, if it is still there.
func (g *Guest) SignalOwner(sig syscall.Signal) {
	_ = signal(g.owner, confined, sig) // it is this user's, so it can only be gone
}

// End is like [Tree.End], but returns as soon as it sees nothing alive. Only the
// owner, which reaps, can tell that no fork has slipped past.
func (g *Guest) End(sig syscall.Signal, grace time.Duration) error {
	return end(confined, sig, grace, func() ([]proc, <-chan struct{}) {
		if owner, err := stat(g.owner.PID); err == nil && owner.State == "T" {
			g.SignalOwner(syscall.SIGCONT) // a frozen tracer holds up its tracees
		}
		return g.walk(), nil
	})
}
