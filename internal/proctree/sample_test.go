//go:build linux

package proctree

import (
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestEventsComeUnasked(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `read x; sleep 100 & echo $!; wait
			exec 3<&0; (read x <&3) & echo $!; wait`)
		s.send("\n")
		program := s.pid()
		s.Touch()
		equal(t, "arguments", s.event(program, false).Argv, []string{"sleep", "100"})

		must(syscall.Kill(program, syscall.SIGTERM))
		fork := s.pid()
		s.Touch()
		var want *Status
		if spec.Trace {
			want = &Status{Signal: syscall.SIGTERM}
		}
		equal(t, "status", s.event(program, true).Status, want)
		equal(t, "a fork's arguments", s.event(fork, false).Argv, s.leader.Argv)
		s.end(syscall.SIGTERM, patience)
	})
}

func TestSamplingFollowsActivity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		samples, changing := make(chan struct{}, 1e5), make(chan struct{}, 1e3)
		var tree Tree
		tree.sampler.sample = func() bool {
			samples <- struct{}{}
			select {
			case <-changing:
				return true
			default:
				return false
			}
		}
		check := func(when string, d time.Duration, least, most int) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			n := len(samples)
			if n < least || n > most {
				t.Errorf("%s: %d samples, want %d to %d", when, n, least, most)
			}
			for range n {
				<-samples
			}
		}

		tree.Touch()
		check("just after a touch", firstDelay, 1, 1)
		check("backing off", 4*time.Second, 5, 10)
		check("idle", time.Hour, 0, 0)

		for range 10_000 {
			tree.Touch()
			time.Sleep(time.Millisecond)
		}
		check("ten seconds of output", 0, 20, 30)
		check("a pause", 2600*time.Millisecond, 1, 4)
		tree.Touch()
		check("a touch during the pause", firstDelay, 1, 1)

		for range cap(changing) {
			changing <- struct{}{}
		}
		check("a changing tree", time.Hour, cap(changing), cap(changing)+10)
		check("idle again", time.Hour, 0, 0)
	})
}

func TestCostlySamplesAreRare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		costs := make(chan time.Duration, 1e4)
		stop := time.Now().Add(time.Minute)
		s := sampler{sample: func() bool {
			costs <- cpuTime(func() {
				for range 10_000 {
					syscall.Getppid()
				}
			})
			return time.Now().Before(stop)
		}}
		s.touch()
		time.Sleep(time.Until(stop))
		synctest.Wait()
		var total time.Duration
		for range len(costs) {
			total += <-costs
		}
		if total == 0 || total > time.Minute/200 {
			t.Errorf("a minute of change cost %v of samples", total)
		}
		time.Sleep(time.Hour)
	})
}

func BenchmarkTouch(b *testing.B) {
	var tree Tree
	tree.sampler.sample = func() bool { return false }
	for b.Loop() {
		tree.Touch()
	}
}
