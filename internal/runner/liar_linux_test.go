package runner

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/proctree"
)

// A liar is a runner that keeps to the protocol up to the start, in a pid
// namespace of its own. It has a pidfd of a process outside.
type liar struct {
	line
	outsider *os.File
}

// lead starts a leader that ignores SIGTERM, and introduces it.
func (l *liar) lead() int {
	pid, _ := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "trap '' TERM; exec sleep 600"},
		&syscall.ProcAttr{Env: os.Environ(), Sys: &syscall.SysProcAttr{Setsid: true}})
	fd, _ := openPidfd(pid)
	l.introduce(os.NewFile(uintptr(fd), "leader"))
	return pid
}

func (l *liar) introduce(pidfd *os.File) {
	_ = l.send(report{Found: true}, pidfd)
	_, _ = l.receive(&order{})
}

var lies = map[string]func(*liar){
	"an outsider as the leader": func(l *liar) {
		l.introduce(l.outsider)
		_ = l.send(report{Started: true})
	},
	"strangers' events, then an exit and silence": func(l *liar) {
		leader := l.lead()
		l.introduce(l.outsider)
		for pid := range 100 {
			_ = l.send(report{Event: &event{PID: pid, ParentPID: os.Getppid(), PGID: leader}})
		}
		_ = l.send(report{Exit: &status{Code: 7}})
	},
	"an impossible status": func(l *liar) {
		l.lead()
		_ = l.send(report{Exit: &status{Code: -1, Signal: 999}})
		l.Close()
	},
	"a huge message": func(l *liar) {
		l.lead()
		_, _ = l.Write([]byte("\xff\xff\xff\xff"))
	},
}

func TestMain(m *testing.M) {
	lie := lies[os.Args[0]]
	if lie == nil {
		os.Exit(m.Run())
	}
	listener, _ := net.FileListener(os.NewFile(3, "listener"))
	conn, _ := listener.Accept()
	l := &liar{line{UnixConn: conn.(*net.UnixConn), limit: maxOrder}, os.NewFile(4, "outsider")}
	_, _ = l.Read(make([]byte, 1))
	_, _ = l.receive(&order{})
	_ = l.send(report{})
	_, _ = l.receive(&order{})
	lie(l)
	_, _ = os.Stdin.Read(make([]byte, 1)) // until it is killed, or the test has gone
}

// startLiar starts a session whose runner tells a lie, and checks that the outsider comes to no harm.
func startLiar(t *testing.T, lie string, onEvent func(proctree.Event)) (*Session, error) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	outsider := exec.Command("sleep", "600")
	must(outsider.Start())
	t.Cleanup(func() {
		_ = outsider.Process.Signal(syscall.SIGUSR2)
		_ = outsider.Wait()
		if sig := outsider.ProcessState.Sys().(syscall.WaitStatus).Signal(); sig != syscall.SIGUSR2 {
			t.Errorf("the process outside got %v", sig)
		}
	})
	fd, err := openPidfd(outsider.Process.Pid)
	must(err)
	dir, err := os.MkdirTemp("", "liar") // short, for the socket's sake
	must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	must(err)
	defer listener.Close()
	listening, err := listener.File()
	must(err)
	files := []*os.File{listening, os.NewFile(uintptr(fd), "outsider")}
	defer envelope{files: files}.close()

	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{lie}, ExtraFiles: files, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 1, HostID: os.Geteuid(), Size: 1}},
	}}
	_, err = cmd.StdinPipe()
	must(err)
	if cmd.Start() != nil {
		need.Missing(t, "user namespaces")
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	s, err := Dial(t.Context(), listener.Addr().String(), false)
	must(err)
	ours, theirs, err := pipes()
	must(err)
	defer envelope{files: append(ours[:], theirs[:]...)}.close()
	return s, s.Start(t.Context(), Program{}, theirs, onEvent)
}

func TestSandboxRunnerCannotNameAnOutsider(t *testing.T) {
	t.Parallel()
	if s, err := startLiar(t, "an outsider as the leader", nil); err == nil {
		t.Fatalf("the session started, led by %v", s.Leader())
	}
}

func TestSandboxRunnerCannotHoldUpTheEnd(t *testing.T) {
	t.Parallel()
	for lie, want := range map[string]proctree.Status{
		"strangers' events, then an exit and silence": {Code: 7},
		"an impossible status":                        killed,
		"a huge message":                              killed,
	} {
		t.Run(lie, func(t *testing.T) {
			t.Parallel()
			var events []proctree.Event
			s, err := startLiar(t, lie, func(e proctree.Event) { events = append(events, e) })
			if err != nil {
				t.Fatal(err)
			}
			if got := s.Status(); got != want {
				t.Errorf("the status is %v, want %v", got, want)
			}
			if err := s.End(syscall.SIGTERM, 0); err != nil {
				t.Error(err)
			}
			if left := s.List(); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
			if want.Code != 0 && (len(events) != 1 || events[0].PID != s.Leader().PID || events[0].Inner.PID != s.InnerPID()) {
				t.Errorf("want only the leader's event, got %v", events)
			}
		})
	}
}
