package proctree

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	firstDelay  = 10 * time.Millisecond  // from a touch or a change to the next sample
	activeDelay = 500 * time.Millisecond // the longest delay while touches keep coming
	lastDelay   = 2 * time.Second        // when the delay has doubled past this, sampling stops

	// Each unit of processor time spent on samples is paid for with restFactor
	// units of rest, of which up to restSaved can be put by in advance.
	restFactor = 300
	restSaved  = 2 * time.Second

	// execWait is how long the start of a fork is held back for its exec.
	execWait = time.Second
)

// sample walks the tree, brings the ledger up to date and returns the tree,
// zombies included. With prompt, no start is held back for an exec that might
// then go unseen. The caller holds t.mu.
func (t *Tree) sample(prompt bool) []proc {
	var tree []proc
	if !t.empty {
		tree = t.walk()
	}
	if !t.leaderExited() && !slices.ContainsFunc(tree, func(p proc) bool { return p.PID == t.leader.PID }) {
		tree = slices.Insert(tree, 0, unseen(t.leader.PID))
	}

	present := make(map[int]bool, len(tree))
	for _, p := range tree {
		if p.dead {
			continue
		}
		present[p.PID] = true
		m := t.ledger.members[p.PID]
		due := m != nil && time.Since(m.noted) >= execWait
		if !t.traced && p.start != 0 {
			t.ledger.note(p)
			due = due || prompt || !p.forked && p.Argv != nil
		}
		if due {
			t.ledger.announce(p.PID)
		}
	}

	// Absence from a walk proves nothing, so each one is looked at again.
	for pid, m := range t.ledger.members {
		if present[pid] || pid == t.leader.PID && !t.leaderExited() {
			continue
		}
		p, exists := m.reread()
		switch {
		case exists && p.sheltered(t.scope):
			t.ledger.release(pid)
		case t.traced && !t.empty:
			// The tracer will hear of its exit, with the status.
		case !exists || p.dead && p.ParentPID != os.Getpid():
			t.ledger.retire(pid, nil)
		}
	}
	return tree
}

// tick takes a timed sample and reports whether the tree is changing.
func (t *Tree) tick() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.ledger.changes
	t.sample(false)
	return t.ledger.changes != before
}

// sampler decides when to sample: soon after a touch or a change, then ever
// more rarely, and at last not at all.
type sampler struct {
	sample  func() (changed bool)
	touched atomic.Bool // since the last sample

	mu     sync.Mutex
	timer  *time.Timer
	delay  time.Duration // before the next sample; 0 when there will be none
	rested time.Time     // when the samples so far will have been paid for
}

func (s *sampler) touch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched.Store(true)
	// Steady output must not restart the back-off; output after a pause does.
	if s.delay == 0 || s.delay > 2*activeDelay {
		s.schedule(firstDelay)
	}
}

// schedule sets the time of the next sample. The caller holds s.mu.
func (s *sampler) schedule(delay time.Duration) {
	s.delay = delay
	wait := max(delay, time.Until(s.rested))
	if s.timer == nil {
		s.timer = time.AfterFunc(wait, s.fire)
	} else {
		s.timer.Reset(wait)
	}
}

func (s *sampler) fire() {
	touched := s.touched.Swap(false)
	var changed bool
	cost := cpuTime(func() { changed = s.sample() })

	s.mu.Lock()
	defer s.mu.Unlock()
	if earliest := time.Now().Add(-restSaved); s.rested.Before(earliest) {
		s.rested = earliest
	}
	s.rested = s.rested.Add(cost * restFactor)
	switch next := max(2*s.delay, firstDelay); {
	case changed:
		s.schedule(firstDelay)
	case touched || s.touched.Load():
		s.schedule(min(next, activeDelay))
	case next <= lastDelay:
		s.schedule(next)
	default:
		s.delay = 0
	}
}

// cpuTime measures the processor time that f takes. Unlike the time on the
// clock, that does not grow on a busy machine.
func cpuTime(f func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
	f()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	return time.Duration(after.Nano() - before.Nano())
}
