//go:build linux

package proctree

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/berth/berth/internal/need"
)

func TestLeader(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		spec.Dir, spec.Env = "/proc", []string{"WORD=hello"}
		s := shell(t, spec, `echo "$WORD $(pwd -P)"; read code; exit $code`)
		s.expect("hello /proc")
		pid := s.Leader().PID
		p, _ := stat(pid)
		equal(t, "session", p.session, pid)
		parent, _ := Parent(pid)
		equal(t, "parent", parent, os.Getpid())
		if _, err := Start(spec, nil); err == nil || !strings.Contains(err.Error(), "already owns") {
			t.Errorf("a second tree: %v", err)
		}

		s.send("42\n")
		equal(t, "status", s.wait(), Status{Code: 42})
		s.end(0, patience)
		equal(t, "exit event", s.event(pid, true).Status, &Status{Code: 42})
		if err := s.SignalLeader(syscall.SIGTERM); !errors.Is(err, os.ErrProcessDone) {
			t.Errorf("signal after exit: %v", err)
		}
		if _, err := Parent(pid); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("parent after exit: %v", err)
		}
	})
}

func TestSignalLeaderAlone(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `sleep 100 & echo $!; wait`)
		child := s.pid()
		must(s.SignalLeader(syscall.SIGUSR1))
		equal(t, "status", s.wait(), Status{Signal: syscall.SIGUSR1})
		equal(t, "tree", pidsOf(s.List()), []int{child})
		s.end(syscall.SIGTERM, patience)
		equal(t, "the orphan's exit", s.event(child, true).Status, &Status{Signal: syscall.SIGTERM})
	})
}

func TestStartErrors(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		dir := t.TempDir()
		text, junk, missing := filepath.Join(dir, "text"), filepath.Join(dir, "junk"), filepath.Join(dir, "missing")
		must(os.WriteFile(text, []byte("words"), 0o600))
		must(os.WriteFile(junk, []byte("words"), 0o700))
		for _, c := range []struct {
			path, dir, names string
			want             syscall.Errno
		}{
			{missing, dir, missing, syscall.ENOENT},
			{text, "", text, syscall.EACCES},
			{junk, "", junk, syscall.ENOEXEC},
			{"/bin/sh", missing, missing, syscall.ENOENT},
			{"/bin/sh", text, text, syscall.ENOTDIR},
		} {
			spec.Path, spec.Argv, spec.Dir = c.path, []string{"x"}, c.dir
			if _, err := Start(spec, nil); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.names) {
				t.Errorf("run %s in %q: %v, want %v", c.path, c.dir, err, c.want)
			}
		}
		equal(t, "children", len(childrenIn(scan())(proc{Process: Process{PID: os.Getpid()}})), 0)
	})
}

func TestListHasOrphansAndParentsFirst(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		odd := filepath.Join(t.TempDir(), "a) Z 1 (b")
		must(os.Symlink("/bin/sh", odd))
		spec.Env = []string{"ODD=" + odd}
		s := shell(t, spec, `(setsid sleep 100 & echo $!); "$ODD" -c 'echo $$; sleep 101 & echo $!; wait' '' 'b c'; :`)
		orphan, middle, leaf := s.pid(), s.pid(), s.pid()
		awaitProgram(t, orphan, "sleep")
		awaitProgram(t, leaf, "sleep")

		leader := s.Leader().PID
		want := map[int]Process{
			leader: {leader, os.Getpid(), leader, argv(leader), "", Numbers{}},
			orphan: {orphan, os.Getpid(), orphan, []string{"sleep", "100"}, "", Numbers{}},
			middle: {middle, leader, leader, []string{odd, "-c", "echo $$; sleep 101 & echo $!; wait", "", "b c"}, "", Numbers{}},
			leaf:   {leaf, middle, leader, []string{"sleep", "101"}, "", Numbers{}},
		}
		list := s.List()
		equal(t, "processes", len(list), len(want))
		for i, p := range list {
			p.State = ""
			equal(t, "process", p, want[p.PID])
			if slices.Index(pidsOf(list), p.ParentPID) > i {
				t.Errorf("%d is listed before its parent", p.PID)
			}
		}

		must(syscall.Kill(orphan, syscall.SIGKILL))
		equal(t, "the orphan's exit", s.event(orphan, true).Status, &Status{Signal: syscall.SIGKILL})
		wantReaped(t, orphan)
		s.end(syscall.SIGTERM, patience)
	})
}

func TestProcessWhoseMainThreadExited(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `GOMAXPROCS=2 "$SELF" headless & wait`)
		child := s.pid()
		headless, _ := Parent(child)
		eventually(t, "the main thread to exit", func() bool { p, _ := stat(headless); return p.State == "Z" })
		equal(t, "tree", pidsOf(s.List()), []int{s.Leader().PID, headless, child})
		s.end(syscall.SIGTERM, patience)
		wantReaped(t, headless, child)
	})
}

func TestJobControl(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		master, tty, err := pty.Open()
		must(err)
		defer master.Close()
		s := &session{t: t, in: master, out: bufio.NewReader(master)}
		spec.Path, spec.TTY, spec.Stdio = need.Program(t, "bash"), true, [3]*os.File{tty, tty, tty}
		// The terminal does not echo, since what fg prints could come in the middle of that.
		spec.Argv = []string{"bash", "--norc", "-mc", `stty -echo; sh -c 'echo $$; exec cat'; echo "stopped $?"; read; fg; exit $?`}
		s.start(spec)
		tty.Close()
		skipTo := func(want string) {
			for !strings.HasSuffix(s.line(), want) {
			}
		}

		cat := s.pid()
		awaitProgram(t, cat, "cat")
		s.send("\x1a")
		skipTo("stopped 148")
		if p, _ := stat(cat); !strings.EqualFold(p.State, "T") {
			t.Fatalf("state after Ctrl-Z = %s", p.State)
		}
		s.send("\nagain\n")
		skipTo("again")
		s.send("\x04")
		equal(t, "status", s.wait(), Status{})
		s.end(0, patience)
	})
}

func TestStoppedUntilContinued(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		s := shell(t, spec, `echo ready; kill -STOP $$; exit 5`)
		s.expect("ready")
		select {
		case <-s.Exited():
			t.Fatal("the program ran on through SIGSTOP")
		case <-time.After(100 * time.Millisecond):
		}
		eventually(t, "the program to go on", func() bool { return s.SignalLeader(syscall.SIGCONT) != nil })
		equal(t, "status", s.wait(), Status{Code: 5})
	})
}

func TestSlowHandlerMayUseTheTree(t *testing.T) {
	inEachMode(t, func(t *testing.T, spec Spec) {
		spec.Path, spec.Argv = "/bin/sh", []string{"sh", "-c", "exit 3"}
		trees, delivered := make(chan *Tree, 2), 0
		tree, err := Start(spec, func(Event) {
			tree := <-trees
			<-tree.Exited() // so reaping does not wait for the handler
			tree.List()
			time.Sleep(20 * time.Millisecond)
			delivered++
		})
		must(err)
		trees <- tree
		trees <- tree
		must(tree.End(0, patience))
		equal(t, "events delivered when End returned", delivered, 2)
	})
}
