package proctree

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// deniedWait is how long a process that may not be signalled has to follow
	// the rest of its own accord, as sudo does when its command is killed.
	deniedWait = 500 * time.Millisecond
	// killWait is how long SIGKILL has to work. A process that outlasts it is
	// stuck in the kernel, or is being replaced by one that may not be signalled.
	killWait = 30 * time.Second

	firstPoll = time.Millisecond
	lastPoll  = 100 * time.Millisecond
)

// End sends sig to the whole tree, and SIGCONT so that stopped processes act on
// it; with sig 0 it sends nothing. It waits up to grace, then kills whatever is
// left. It returns when all is gone and reaped and every event is delivered, or
// with an error that names the processes that could not be ended.
//
// What the tree starts while it cleans up is not sent sig unless it is orphaned.
// Calls may overlap: each sends its signal, and the first grace to run out wins.
func (t *Tree) End(sig syscall.Signal, grace time.Duration) error {
	defer t.events.await(0)
	return end(t.scope, sig, grace, func() ([]proc, <-chan struct{}) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.sample(true), t.reaped
	})
}

// Kill ends, from any process, what is left of a tree whose owner is gone:
// SIGHUP, and SIGKILL after grace. With no subreaper it can miss a process
// that has left the leader's session and lost its parent.
//
// Once the leader is gone its pid, which numbers that session, may be recycled.
// So its members then count only if their environment has mark, a NAME=value.
func Kill(leader ID, mark string, grace time.Duration) error {
	p, err := stat(leader.PID)
	if err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("find process %d: %w", leader.PID, err)
	}
	var l lineage
	if err == nil && p.id() == leader {
		l = newLineage(p)
	} else if l = survivors(leader, mark); len(l.members) == 0 {
		return nil
	}
	return end(l.leader, syscall.SIGHUP, grace, func() ([]proc, <-chan struct{}) { return l.walk(), nil })
}

// survivors returns the marked members of the session of a leader that is gone.
func survivors(leader ID, mark string) (l lineage) {
	ticks, thisBoot := strings.CutPrefix(leader.Start, bootID()+"/")
	start, err := strconv.ParseUint(ticks, 10, 64)
	if !thisBoot || err != nil {
		return l
	}
	l = lineage{leader: key{leader.PID, start}, members: map[key]bool{}}
	for _, p := range scan() {
		if p.session != leader.PID || p.start < start {
			continue
		}
		env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.PID)) // what cannot be read is left alone
		if slices.Contains(strings.Split(string(env), "\x00"), mark) {
			l.members[p.key()] = true
		}
	}
	return l
}

// end signals and then kills what look finds, until it finds nothing. The
// channel from look, if any, is closed when it is worth looking again.
func end(leader key, sig syscall.Signal, grace time.Duration, look func() ([]proc, <-chan struct{})) error {
	deadline := time.Now().Add(max(grace, 0))
	warned := map[key]bool{}
	killing := false
	for poll := firstPoll; ; poll = min(2*poll, lastPoll) {
		tree, changed := look()
		if len(tree) == 0 {
			return nil
		}
		if sig != 0 && !killing {
			warn(tree, leader, sig, warned)
		}
		if left := time.Until(deadline); left > 0 {
			poll = min(poll, left)
		} else {
			if !killing {
				killing, poll = true, firstPoll
			}
			if err := killAll(tree, leader, -left); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-time.After(poll):
		}
	}
}

// warn sends sig to each process not yet warned, except those whose parent was
// warned earlier and lives: it may have started them to clean up. Parents go
// first, so that a shell does not take a child's death as its cue to go on.
func warn(tree []proc, leader key, sig syscall.Signal, warned map[key]bool) {
	covered := map[int]bool{}
	for _, p := range tree {
		switch {
		case p.dead:
		case warned[p.key()] || covered[p.ParentPID]:
			covered[p.PID] = true
		default:
			warned[p.key()] = true
			_ = signal(p, leader, sig, syscall.SIGCONT) // killAll reports a refusal
		}
	}
}

// killAll sends SIGKILL to the tree. It fails when, this long after the first
// try, there is no point in another.
func killAll(tree []proc, leader key, elapsed time.Duration) error {
	if live := slices.DeleteFunc(slices.Clone(tree), func(p proc) bool { return p.dead }); len(live) > 0 {
		tree = live
	} else if elapsed <= killWait {
		return nil
	}
	var pids []string
	var refusal error
	refused := 0
	for _, p := range tree {
		pids = append(pids, strconv.Itoa(p.PID))
		if err := signal(p, leader, syscall.SIGKILL); err != nil {
			refusal = err
			refused++
		}
	}
	if elapsed > killWait && refusal == nil {
		refusal = fmt.Errorf("still there %v after SIGKILL", killWait)
	}
	if elapsed > killWait || elapsed > deniedWait && refused == len(pids) {
		return fmt.Errorf("cannot end process %s: %w", strings.Join(pids, ", "), refusal)
	}
	return nil
}

// stillOurs reports whether p's pid still names p, and p is not spared.
func (p proc) stillOurs(leader key) bool {
	now, exists := p.reread()
	return exists && !now.spared(leader)
}

// sendAll calls send with each of sigs. That the process is gone is no error.
func sendAll(sigs []syscall.Signal, send func(syscall.Signal) error) error {
	for _, sig := range sigs {
		if err := send(sig); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}
