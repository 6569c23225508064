package proctree

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/need"
)

// story runs script traced, and returns a sorted line for each descendant: the
// arguments that it started with and how it ended.
func story(t *testing.T, script string) (*session, []string) {
	s := shell(t, Spec{Trace: true}, script)
	s.wait()
	s.end(0, patience)
	var lines []string
	for _, e := range s.find(func(e Event) bool { return !e.Exited && e.PID != s.Leader().PID }) {
		name := strings.Join(e.Argv, " ")
		if slices.Equal(e.Argv, s.leader.Argv) {
			name = "fork"
		}
		status := s.event(e.PID, true).Status
		lines = append(lines, fmt.Sprintf("%s: %d %d", name, status.Code, status.Signal))
	}
	slices.Sort(lines)
	return s, lines
}

func TestTraceMissesNothing(t *testing.T) {
	isolated(t, func(t *testing.T) {
		_, got := story(t, `i=0; while [ $i -lt 100 ]; do env -u $i true & i=$((i+1)); done
			(exit 7); (sh -c 'exit 9' &); sh -c 'kill -USR1 $$'; wait`)
		want := []string{"fork: 7 0", "fork: 0 0", "sh -c exit 9: 9 0", "sh -c kill -USR1 $$: 0 10"}
		for i := range 100 {
			want = append(want, fmt.Sprintf("env -u %d true: 0 0", i))
		}
		slices.Sort(want)
		equal(t, "processes", got, want)
	})
}

func TestTraceGoProgram(t *testing.T) {
	isolated(t, func(t *testing.T) {
		s, got := story(t, `exec "$SELF" threads /bin/sh -c 'exit 33'`)
		var want []string
		for i := range 8 {
			want = append(want, fmt.Sprintf("/bin/sh -c exit %d: %d 0", i, i))
		}
		// The os package forks once to learn what the kernel can do.
		got = slices.DeleteFunc(got, func(line string) bool { return strings.HasSuffix(line, "exit 33: 0 0") })
		equal(t, "processes", got, want)
		equal(t, "status", s.Status(), Status{Code: 33})
		equal(t, "last arguments", s.event(s.Leader().PID, true).Argv, []string{"/bin/sh", "-c", "exit 33"})
	})
}

func TestTraceNodeProgram(t *testing.T) {
	need.Program(t, "node")
	isolated(t, func(t *testing.T) {
		_, got := story(t, `exec node -e 'require("child_process").spawn("/bin/sh", ["-c", "exit 5"])'`)
		if !slices.Contains(got, "/bin/sh -c exit 5: 5 0") {
			t.Errorf("processes = %q", got)
		}
	})
}

func TestTracedOwnerInsideTracedTree(t *testing.T) {
	isolated(t, func(t *testing.T) {
		// Marking itself is not a stop, so the inner owner is let go at its fork.
		s := shell(t, Spec{Trace: true}, `"$SELF" owner traced 'exit 6'; exit $?`)
		equal(t, "status", s.wait(), Status{Code: 6})
		s.end(0, patience)
	})
}

// forbidPtrace makes ptrace fail in this process and its children: every
// request, or only the one given.
func forbidPtrace(request ...uint32) {
	const (
		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		unless = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	)
	filter := []unix.SockFilter{{Code: load}, {Code: unless, K: unix.SYS_PTRACE, Jf: uint8(1 + 2*len(request))}}
	for _, r := range request {
		filter = append(filter, unix.SockFilter{Code: load, K: 16}, unix.SockFilter{Code: unless, K: r, Jf: 1})
	}
	filter = append(filter,
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		panic(errno)
	}
}

func TestTraceForbidden(t *testing.T) {
	isolated(t, func(t *testing.T) {
		for _, request := range [][]uint32{{unix.PTRACE_SEIZE}, nil} {
			forbidPtrace(request...)
			ran := t.TempDir() + "/ran"
			_, err := Start(Spec{Path: "/bin/sh", Argv: []string{"sh", "-c", ": >" + ran}, Trace: true}, nil)
			if !errors.Is(err, syscall.EPERM) || !strings.Contains(err.Error(), "ptrace") {
				t.Errorf("Start: %v", err)
			}
			if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
				t.Errorf("a child is left: wait says %v", err)
			}
			if _, err := os.Stat(ran); err == nil {
				t.Error("the program ran")
			}
		}
		equal(t, "untraced", shell(t, Spec{}, "exit 4").wait(), Status{Code: 4})
	})
}
