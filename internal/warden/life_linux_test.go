package warden

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/box"
)

func TestSandboxStartsOnce(t *testing.T) {
	s := newTrial(t)
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() {
			if err := Start(t.Context(), s.Spec); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	pid := PID(s.Dir)
	if s.start(); pid == 0 || PID(s.Dir) != pid {
		t.Errorf("the warden was %d, and is %d", pid, PID(s.Dir))
	}
	s.prints("hostname", "trial")
}

// background starts a script that outlives its command, and returns once that has made /ready.
func (s *trial) background(script string) {
	s.t.Helper()
	s.write("box/layer/script", script)
	s.sh("rm -f /ready; setsid sh /script >/dev/null 2>&1 </dev/null & until [ -e /ready ]; do sleep 0.01; done")
}

func TestSandboxStopAsksFirst(t *testing.T) {
	s := newTrial(t)
	s.start()
	s.background(`trap 'echo asked >/note; exit' TERM; : >/ready; while :; do sleep 1; done`)
	must(t, syscall.Kill(PID(s.Dir), syscall.SIGSTOP))
	must(t, Stop(t.Context(), s.Spec, time.Hour))
	s.start()
	s.prints("cat /note", "asked")

	s.background(`trap '' TERM; : >/ready; while :; do sleep 1; done`)
	must(t, Stop(t.Context(), s.Spec, time.Millisecond))
	if _, err := os.Stat(s.Socket); err == nil || PID(s.Dir) != 0 {
		t.Error("it has not stopped")
	}
}

func TestSandboxDiesWithItsWarden(t *testing.T) {
	s := newTrial(t)
	s.start()
	keeper, err := box.DialKeeper(t.Context(), s.Socket)
	must(t, err)
	must(t, syscall.Kill(PID(s.Dir), syscall.SIGKILL))
	<-keeper.Done()
	s.start()
	s.sh("true")
}

func TestSandboxThatIsTransientStopsWhenUnused(t *testing.T) {
	s := newTrial(t)
	s.Transient = true
	s.start()
	keeper, err := box.DialKeeper(t.Context(), s.Socket)
	must(t, err)
	s.background(`: >/ready; until [ -e /done ]; do sleep 0.01; done`)
	keeper.Close()
	s.sh("true")
	s.write("box/layer/done", "")
	berthtest.Eventually(t, "the sandbox to stop", func() bool { return PID(s.Dir) == 0 })
}

// states returns the states of the processes under pid, as the host sees them.
func states(pid string) (all string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			stat, _ := os.ReadFile("/proc/" + child + "/stat")
			if _, rest, ok := strings.Cut(string(stat), ") "); ok {
				all += rest[:1] + states(child)
			}
		}
	}
	return all
}

func TestSandboxPauseGoesUnnoticed(t *testing.T) {
	s := newTrial(t)
	s.start()
	// A shell with job control stops waiting for a job that it sees stopped.
	s.background(`exec bash -c 'set -m; sleep 1000 & kill -STOP $!; echo $! >/stopped
		sh -c ": >/ready; until [ -e /done ]; do echo >>/ticks; done"; echo $? >/status; sleep 1000'`)
	for _, byClosing := range []bool{false, true} {
		keeper, err := box.DialKeeper(t.Context(), s.Socket)
		must(t, err)
		defer keeper.Close()
		must(t, keeper.Call(t.Context(), box.MethodPause, nil, nil))
		waiting, err := box.Connect(t.Context(), s.Socket, box.ForRunner)
		must(t, err)
		// The first is the keeper's.
		if got := states(strconv.Itoa(PID(s.Dir)))[1:]; strings.Count(got, "T") < 3 || strings.Trim(got, "TZ") != "" {
			t.Errorf("the processes' states are %s", got)
		}
		waiting.Close()
		if byClosing {
			keeper.Close()
		} else {
			must(t, keeper.Call(t.Context(), box.MethodResume, nil, nil))
		}
		s.sh("rm -f /ticks; until [ -e /ticks ]; do sleep 0.01; done")
	}
	s.prints(`: >/done; until [ -s /status ]; do sleep 0.01; done; cat /status; cut -d' ' -f3 /proc/$(cat /stopped)/stat`, "0\nT")
}

func TestSandboxLimitsHold(t *testing.T) {
	s := newTrial(t)
	s.Limits = api.SandboxLimit{MemoryBytes: 64 << 20, Processes: 48}
	s.start()
	s.sh("dd if=/dev/zero of=/dev/null bs=16M count=1 2>&1")
	s.sh("! dd if=/dev/zero of=/dev/null bs=1G count=1 2>&1")
	out := s.sh(`exec 2>&1; sh -c 'i=0; while [ $i -lt 100 ]; do sleep 1000 >&- 2>&- & echo $! >>/pids; i=$((i+1)); done; echo all'
		while read pid; do kill $pid; while kill -0 $pid; do :; done; done </pids`)
	if strings.Contains(out, "all") {
		t.Error("100 processes started")
	}
	s.sh("true")
}

func TestSandboxSupport(t *testing.T) {
	s := newTrial(t)
	scratch := s.folder("scratch")
	if got := Support(t.Context(), scratch, scratch+"/trial"); got.Problem != "" || got.Limits == "" {
		t.Errorf("got %+v", got)
	}
	must(t, os.Remove(scratch)) // it is empty again
}

// Plain files stand in for a cgroup tree, which a test cannot count on having.
func TestCgroupGoesWhereControllersAreDelegated(t *testing.T) {
	s := newTrial(t)
	const membership = "1:cpu:/\n0::/app.slice/berth.scope\n"
	s.write("app.slice/berth.scope/cgroup.subtree_control", "")
	s.write("app.slice/cgroup.procs", "")
	s.write("app.slice/cgroup.subtree_control", "pids\n")
	if _, err := delegatedIn(s.host, membership); err == nil {
		t.Error("it does without the memory controller")
	}
	s.write("app.slice/cgroup.subtree_control", "cpu memory pids\n")
	parent, err := delegatedIn(s.host, membership)
	must(t, err)
	group, err := parent.add(7)
	must(t, err)
	must(t, group.limit(api.SandboxLimit{MemoryBytes: 1000, Processes: 50}))
	for name, want := range map[string]string{"memory.max": "1000", "pids.max": "50", "inside/cgroup.procs": "7"} {
		if got, _ := os.ReadFile(s.host + "/app.slice/berth-7/" + name); string(got) != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}
