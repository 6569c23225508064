//go:build linux

package proctree

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/need"
)

func TestEndReachesDetachedAndStoppedProcesses(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `(setsid sh -c 'sleep 100 & echo $!; wait' &)
			read x; setsid sh -c 'trap "echo resumed; exit" TERM; echo $$; kill -STOP $$' & wait`)
		detached := s.pid()
		s.send("\n")
		stopped := s.pid()
		eventually(t, "the stop", func() bool {
			p, _ := stat(stopped)
			return p.State == "T" || p.State == "t" && strings.Trim(statusField(stopped, "ShdPnd"), "0") == ""
		})
		s.end(syscall.SIGTERM, patience)
		s.expect("resumed")
		equal(t, "status", s.Status(), Status{Signal: syscall.SIGTERM})
		wantReaped(t, s.Leader().PID, detached, stopped)
		s.end(syscall.SIGTERM, patience)
	})
}

// awaitSignal spins, since a shell misses a trap that comes just before it blocks in read.
const awaitSignal = "while :; do :; done"

func TestEndLetsTheTreeCleanUp(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `trap 'sleep 0.2; exit $?' TERM; echo ready; `+awaitSignal)
		s.expect("ready")
		s.end(syscall.SIGTERM, patience)
		equal(t, "status", s.Status(), Status{})
	})
}

func TestEndSignalsWhatCleaningUpLeavesBehind(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `trap 'trap - TERM; sleep 100 & echo $!; exit' TERM; echo ready; `+awaitSignal)
		s.expect("ready")
		s.end(syscall.SIGTERM, patience)
		wantReaped(t, s.pid())
	})
}

func TestEndKillsAfterTheShortestGrace(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `trap 'echo no' TERM; echo ready; `+awaitSignal)
		s.expect("ready")
		patient := make(chan error)
		go func() { patient <- s.End(syscall.SIGTERM, time.Hour) }()
		s.expect("no")

		const grace = 100 * time.Millisecond
		began := time.Now()
		s.end(0, grace)
		if took := time.Since(began); took < grace {
			t.Errorf("killed after %v", took)
		}
		equal(t, "status", s.Status(), Status{Signal: syscall.SIGKILL})
		must(<-patient)
	})
}

func TestEndCatchesForksInFlight(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		// Each of these processes lives only to start the next, in a new session.
		spec.Env = []string{"PERL=" + need.Program(t, "perl")}
		s := shell(t, spec, `"$PERL" -MPOSIX -e '$| = 1; $stop = time + 30;
			while (time < $stop) { fork and _exit 0; setsid; print "going\n" if ++$n == 50 }'`)
		s.expect("going")
		began := time.Now()
		must(s.End(syscall.SIGKILL, 0))
		if took := time.Since(began); took > patience {
			t.Errorf("End took %v", took)
		}
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
			t.Errorf("a child is left: wait says %v", err)
		}
	})
}

func TestDaemonsAndHoldersAreSpared(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `"$SELF" named & read x; ("$SELF" marked &); read x; sleep 100 & echo $!; wait`)
		var spared []int
		for range 2 {
			child := s.pid()
			parent, _ := Parent(child)
			spared = append(spared, parent, child)
			s.send("\n")
		}
		plain := s.pid()
		equal(t, "tree", pidsOf(s.List()), []int{s.Leader().PID, plain})
		s.end(syscall.SIGTERM, patience)
		s.end(syscall.SIGKILL, 0)
		wantReaped(t, plain)
		wantUntouched(t, spared...)
		equal(t, "events from under them", len(s.find(func(e Event) bool { return e.PID == spared[1] || e.PID == spared[3] })), 0)
		for _, pid := range spared {
			for _, tid := range numbersIn(procPath(pid, "task")) {
				eventually(t, "the tracer to let go", func() bool { return statusField(tid, "TracerPid") == "0" })
			}
		}
	})
}

func TestLeaderIsNeverSpared(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `exec "$SELF" marked`)
		child := s.pid()
		equal(t, "tree", pidsOf(s.List()), []int{s.Leader().PID, child})
		s.end(syscall.SIGTERM, patience)
		wantReaped(t, s.Leader().PID, child)
	})
}

func TestSignalChecksAgainFirst(t *testing.T) {
	isolated(t, func(t *testing.T) {
		s := shell(t, Spec{}, `sh -c 'echo $$; read x; exec "$SELF" named'; :`)
		p, err := inspect(s.pid())
		must(err)
		earlier := p
		earlier.start--
		must(signal(earlier, key{}, syscall.SIGKILL)) // its pid has been recycled
		s.send("\n")
		s.pid()
		must(signal(p, key{}, syscall.SIGKILL)) // it has become a daemon
		wantUntouched(t, p.PID)
		must(signal(p, p.key(), syscall.SIGKILL))
		s.wait()
	})
}

// asNobody runs f on a thread that is not root's.
func asNobody(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends here
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, 65534, 65534, 65534); errno != 0 {
			panic(errno)
		}
		f()
	}()
	<-done
}

func TestEndNamesWhatItMayNotSignal(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can start a process as another user")
	}
	isolated(t, func(t *testing.T) {
		s := shell(t, Spec{}, `echo ready; read x`)
		s.expect("ready")
		var err error
		asNobody(func() { err = s.End(syscall.SIGTERM, 0) })
		if !errors.Is(err, syscall.EPERM) || !strings.Contains(err.Error(), strconv.Itoa(s.Leader().PID)) {
			t.Errorf("End: %v", err)
		}
		s.end(syscall.SIGTERM, patience)
	})
}

// abandon runs script under an owner, which it kills after the script has
// printed the given number of pids. It returns those.
func abandon(t *testing.T, mode, script string, count int) (*session, []int) {
	must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)) // so that the test can clear up
	s, stdio := pipes(t)
	owner := exec.Command(os.Getenv("SELF"), "owner", mode, script)
	owner.Stdin, owner.Stdout = stdio[0], stdio[1]
	must(owner.Start())
	var pids []int
	for range count {
		pids = append(pids, s.pid())
	}
	must(owner.Process.Kill())
	_ = owner.Wait()
	return s, pids
}

func TestLeaderIsHungUpWhenItsOwnerDies(t *testing.T) {
	isolated(t, func(t *testing.T) {
		for _, mode := range []string{"sampled", "traced"} {
			s, _ := abandon(t, mode, `trap 'echo hup; exit' HUP; echo $$; while :; do sleep 0.01; done`, 1)
			s.expect("hup")
		}
	})
}

func TestKill(t *testing.T) {
	isolated(t, func(t *testing.T) {
		// The leader, an orphan in its session, and another session with an orphan of its own.
		s, pids := abandon(t, "sampled", `trap '' HUP; echo $$; (sleep 100 & echo $!)
			setsid sh -c '(sleep 100 & echo $!); echo $$; exec sleep 100' &
			read x; "$SELF" named & wait`, 4)
		s.send("\n")
		sheltered := s.pid()
		daemon, _ := Parent(sheltered)
		leader, err := stat(pids[0])
		must(err)

		earlier, otherBoot := leader, leader.id()
		earlier.start--
		otherBoot.Start = "x" + otherBoot.Start
		for _, stale := range []ID{earlier.id(), otherBoot, {PID: leader.PID}, {}} {
			must(Kill(stale, "MARK=none", 0))
		}
		wantUntouched(t, pids...)

		must(Kill(leader.id(), "MARK=none", 20*time.Millisecond))
		if i := slices.IndexFunc(pids, alive); i >= 0 {
			t.Errorf("process %d of %v survived", pids[i], pids)
		}
		wantUntouched(t, daemon, sheltered)
		must(Kill(leader.id(), "MARK=none", patience))
	})
}

func TestKillHangsUpFirst(t *testing.T) {
	isolated(t, func(t *testing.T) {
		s := shell(t, Spec{}, `echo ready; read x`)
		s.expect("ready")
		must(Kill(s.Leader(), "MARK=none", patience))
		equal(t, "status", s.wait(), Status{Signal: syscall.SIGHUP})
	})
}
