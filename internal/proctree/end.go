package proctree

import (
	"errors"
	"fmt"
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
	return end(t.leader.key(), sig, grace, func() ([]proc, <-chan struct{}) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.sample(true), t.reaped
	})
}

// Kill ends a tree that has lost its owner, and can be called by any process.
// If the leader is gone, it does nothing. Otherwise it acts as End does with
// SIGHUP, on the leader, its descendants and the rest of their sessions.
func Kill(leader ID, grace time.Duration) error {
	p, err := stat(leader.PID)
	if errors.Is(err, syscall.ESRCH) {
		return nil
	} else if err != nil {
		return fmt.Errorf("find process %d: %w", leader.PID, err)
	}
	if p.id() != leader {
		return nil
	}
	l := newLineage(p)
	return end(p.key(), syscall.SIGHUP, grace, func() ([]proc, <-chan struct{}) { return l.walk(), nil })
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
