//go:build linux

package soak

// The faults, and their schedule. The seed settles what is done to whom and when, but not what that process is doing then.

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
)

// checkpointEvery is how often the schedule waits for the load's quota.
const checkpointEvery = 10 * time.Second

// A fault is done once for each span of every. It returns once it has been undone.
type fault struct {
	name  string
	every time.Duration
	most  int // for a daemon that is not killed: 0 is any number, and -1 is none
	do    func(r *rig, random *rand.Rand)
}

var faults = func() []fault {
	worker := func(argv []string) bool { return filepath.Base(argv[0]) == "worker" }
	all := []fault{
		{"kills of a holder", 12 * time.Second, -1, (*rig).killHolder},
		{"freezes of a holder", 5 * time.Second, 0, (*rig).freezeHolder},
		{"kills of the worker", 8 * time.Second, 3, killOne(worker)}, // each doubles the wait for the next worker
		{"freezes of the worker", 12 * time.Second, 0, freezeOne(worker)},
		{"fills of the disk", 25 * time.Second, 0, (*rig).fillDisk},
	}
	for _, command := range []string{"send", "inbox", "attach", "logs", "events"} {
		client := func(argv []string) bool {
			return len(argv) > 1 && filepath.Base(argv[0]) == "berth" && argv[1] == command
		}
		all = append(all,
			fault{"kills of berth " + command, 6 * time.Second, 0, killOne(client)},
			fault{"freezes of berth " + command, 15 * time.Second, 0, freezeOne(client)})
	}
	return all
}()

// A step is a fault, a kill of the daemon, or with neither a checkpoint.
type step struct {
	at     time.Duration
	fault  *fault
	seed   uint64
	daemon bool
}

// plan returns a schedule. Holders are killed only in a storm, since a daemon has more to hold for those that it started.
func plan(length time.Duration, kills int, storm bool) (steps []step) {
	random := rand.New(rand.NewPCG(*seed, uint64(length)))
	for i := range kills {
		// Each 20 s end in a lull, since a daemon waits 3 s before it takes back the mail of a reader that died.
		at := between(random, 0, length*3/4)
		at += at / (15 * time.Second) * 5 * time.Second
		if i%4 == 3 { // while it starts
			at = steps[i-1].at + between(random, 0, 150*time.Millisecond)
		}
		steps = append(steps, step{at: at, daemon: true})
	}
	for _, f := range faults {
		n := int((length + f.every - 1) / f.every)
		if !storm && f.most != 0 {
			n = min(n, f.most)
		}
		for range n {
			steps = append(steps, step{at: between(random, 0, length), fault: &f, seed: random.Uint64()})
		}
	}
	for at := length; at == length || at > checkpointEvery/2; at -= checkpointEvery {
		steps = append(steps, step{at: at})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return steps
}

// follow takes a schedule's steps. Its clock stops while it waits, so a slow machine takes longer and does no less.
func (r *rig) follow(schedule []step) {
	var undone sync.WaitGroup
	defer undone.Wait()
	var clock time.Duration
	since := r.progress()
	for _, s := range schedule {
		time.Sleep(s.at - clock)
		switch clock = s.at; {
		case r.t.Failed():
			return
		case s.daemon:
			r.await(5*time.Millisecond, func() string { return unless(r.KillDaemon(), "a daemon to kill") })
			r.add("kills of the daemon", 1)
		case s.fault != nil:
			undone.Go(func() {
				s.fault.do(r, rand.New(rand.NewPCG(s.seed, 0)))
				r.add(s.fault.name, 1)
			})
		default:
			r.await(250*time.Millisecond, func() string { return strings.Join(r.behind(since), ", ") })
			since = r.progress()
		}
	}
}

// strike signals one of the processes that match, as soon as there is one.
func (r *rig) strike(random *rand.Rand, match func(argv []string) bool, sig syscall.Signal) (victim *os.Process) {
	pick := random.Int()
	r.await(20*time.Millisecond, func() string {
		found := slices.DeleteFunc(processes(), func(p process) bool { return !match(p.argv) })
		if len(found) == 0 {
			return "a process to signal"
		}
		victim, _ = os.FindProcess(found[pick%len(found)].pid) // it never fails on Unix
		return unless(victim.Signal(sig) == nil, "a process to signal")
	})
	return victim
}

func killOne(match func([]string) bool) func(*rig, *rand.Rand) {
	return func(r *rig, random *rand.Rand) { r.strike(random, match, syscall.SIGKILL) }
}

func freezeOne(match func([]string) bool) func(*rig, *rand.Rand) {
	return func(r *rig, random *rand.Rand) { thaw(random, r.strike(random, match, syscall.SIGSTOP)) }
}

// thaw continues a process, often after longer than berth's timeouts of 3 and 5 seconds.
func thaw(random *rand.Rand, p *os.Process) {
	time.Sleep(between(random, 0, 6*time.Second))
	_ = p.Signal(syscall.SIGCONT) // it may have been killed meanwhile
}

func (r *rig) freezeHolder(random *rand.Rand) {
	s := r.sessions[random.IntN(sessionCount)]
	s.killing.Lock()
	p, _ := os.FindProcess(s.holder) // it never fails on Unix
	err := p.Signal(syscall.SIGSTOP)
	s.killing.Unlock()
	if err != nil {
		r.t.Fatalf("the holder of %s died by itself", s.name)
	}
	thaw(random, p)
}

// killHolder loses a session, and restarts it where its log ends.
func (r *rig) killHolder(random *rand.Rand) {
	s := r.sessions[firstVictim+random.IntN(lastVictim-firstVictim+1)]
	s.killing.Lock()
	defer s.killing.Unlock()
	must(r.t, syscall.Kill(s.holder, syscall.SIGKILL))
	if lost := do(r, api.SessionWait, api.WaitParams{Session: s.id, Run: s.run}); lost.Status != api.Lost {
		r.t.Errorf("%s is %s after its holder was killed", s.name, lost.Status)
	}
	time.Sleep(between(random, 0, time.Second))
	r.await(retryPause, func() string {
		now := do(r, api.SessionShow, api.Target{Session: s.id})
		if now.Status == api.Running {
			r.locked(func() { s.run, s.holder, s.losses, s.restartedAt = now.Run, *now.HolderPID, s.losses+1, time.Now() })
			return ""
		}
		must(r.t, os.WriteFile(filepath.Join(s.dir, fromFile), fmt.Append(nil, r.logEnd(s)), 0o644))
		return cmp.Or(r.attempt(nil, "restart", s.id, "--op", fmt.Sprint(s.name, "-after-", now.Run)), s.name+" to run again")
	})
}

// fillDisk keeps the disk full until berth has refused a call for that, and a little longer.
func (r *rig) fillDisk(random *rand.Rand) {
	r.filling.Lock()
	defer r.filling.Unlock()
	var ends []int64
	for _, s := range r.sessions {
		ends = append(ends, r.logEnd(s))
	}
	r.locked(func() { r.diskTurn++ })
	ballast, err := os.Create(filepath.Join(os.Getenv(diskVariable), "ballast"))
	must(r.t, err)
	defer func() {
		// Removing it would free nothing while a child that has yet to exec has it open.
		must(r.t, errors.Join(ballast.Truncate(0), ballast.Close()))
		for i, s := range r.sessions {
			span := api.Span{From: ends[i], To: r.printed(s)}
			r.locked(func() { s.full = append(s.full, span) })
		}
		r.locked(func() { r.diskTurn++ })
	}()

	refused, longer, block := r.count(refusedAsFull), random.IntN(20), make([]byte, 1<<20)
	r.await(100*time.Millisecond, func() string {
		for err = nil; err == nil; { // again each time, for what berth has freed
			_, err = ballast.Write(block)
		}
		if !errors.Is(err, syscall.ENOSPC) {
			r.t.Fatal(err)
		} else if r.count(refusedAsFull) > refused {
			longer--
		}
		return unless(longer < 0, "a call to be refused on the full disk")
	})
}
