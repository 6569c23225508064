package runner

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/proctree"
)

const (
	// touchEvery is how often a runner hears that its session is active.
	touchEvery = 50 * time.Millisecond
	// lookAgain is how long End waits for the runner's word that nothing is left.
	lookAgain = 50 * time.Millisecond
	// thawAfter is how long a leader's exit may go unreported before its runner is continued.
	thawAfter = time.Second
)

// A Session is a holder's tree in a sandbox. Once started it has the methods of
// a [proctree.Tree], with the host's pids, and is safe for concurrent use.
type Session struct {
	*contact
	touched atomic.Bool
	started chan error    // gets one value
	exited  chan struct{} // closed after status is set
	silent  chan struct{} // closed after the last report, and after gone is set
	status  proctree.Status
	gone    bool // the runner said that nothing is left
}

// Dial gets a runner from the keeper at socket. If it is closed before Start, the runner exits.
func Dial(ctx context.Context, socket string, tty bool) (*Session, error) {
	c, err := dial(ctx, socket, order{Devpts: tty})
	if err != nil {
		return nil, err
	}
	return &Session{contact: c, started: make(chan error, 1), exited: make(chan struct{}), silent: make(chan struct{})}, nil
}

// Close lets go of the runner, which ends whatever it has started.
func (s *Session) Close() { s.line.Close() }

// OpenTerminal opens a terminal that has a name in the sandbox. Its master is never inside.
func (s *Session) OpenTerminal() (master, slave *os.File, err error) {
	if len(s.hello.files) != 1 {
		return nil, nil, errors.New("the sandbox has no /dev/pts")
	}
	return openTerminal(int(s.hello.files[0].Fd()))
}

// Start starts the leader. onEvent is as for [proctree.Start]. The caller closes stdio.
func (s *Session) Start(ctx context.Context, p Program, stdio [3]*os.File, onEvent func(proctree.Event)) error {
	s.hello.close()
	defer context.AfterFunc(ctx, s.abandon)()
	p.Session = true
	if err := s.start(p, stdio); err != nil {
		return err
	}
	go s.listen(onEvent)
	err := <-s.started
	if err != nil {
		s.abandon()
	}
	return err
}

// abandon kills the runner, and first its tree, while that can still be told.
func (s *Session) abandon() {
	_ = s.guest.End(syscall.SIGKILL, 0) // End tries again, and tells
	s.guest.SignalOwner(syscall.SIGKILL)
	s.Close()
}

// listen takes reports until nothing is left, or the runner has failed.
func (s *Session) listen(onEvent func(proctree.Event)) {
	var starting, exiting sync.Once
	started := func(err error) { starting.Do(func() { s.started <- err }) }
	exited := func(status proctree.Status) {
		exiting.Do(func() {
			s.status = status
			close(s.exited)
		})
	}
	defer close(s.silent)
	for led := false; !s.gone; {
		var rep report
		e, err := s.line.receive(&rep)
		switch {
		case err != nil:
			started(errLost())
			s.abandon()
			exited(killed)
			return
		case rep.Found:
			if len(e.files) == 1 && s.guest.Meet(e.files[0].Fd()) && !led {
				led = true
				s.watchLeader(e.files[0])
				started(nil)
			}
			_ = s.line.send(order{Met: true}) // if it is gone, the next receive fails
		case rep.Failure != "":
			started(rep.err())
		case !led:
			started(errors.New("cannot identify the program's process from outside its sandbox; that needs pidfds, and /proc"))
		case rep.Event != nil:
			if event, ok := s.guest.Translate(rep.Event.checked()); ok {
				onEvent(event)
			}
		case rep.Exit != nil:
			exited(rep.Exit.checked())
		case rep.Gone:
			s.gone = true
			exited(killed) // if it has not said how
		}
		e.close()
	}
}

func (e *event) checked() proctree.Event {
	out := proctree.Event{Process: proctree.Process{PID: e.PID, ParentPID: e.ParentPID, PGID: e.PGID, Argv: e.Argv}, Exited: e.Exited}
	if e.Status != nil {
		out.Status = new(e.Status.checked())
	}
	return out
}

// watchLeader sees to it that the leader's exit ends the session, even if the runner does not report it.
func (s *Session) watchLeader(pidfd *os.File) {
	fd, err := unix.FcntlInt(pidfd.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return // stop works all the same
	}
	_ = unix.SetNonblock(fd, true) // for Go's poller; it is never read
	leader := os.NewFile(uintptr(fd), "leader")
	raw, _ := leader.SyscallConn() // it fails only for a nil file
	reported := func(within time.Duration) bool {
		select {
		case <-s.exited:
			return true
		case <-time.After(within):
			return false
		}
	}
	go func() { // until the leader exits, which End sees to
		defer leader.Close()
		err := raw.Read(func(fd uintptr) bool {
			for {
				n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
				if !errors.Is(err, unix.EINTR) {
					return n > 0
				}
			}
		})
		if err != nil || reported(thawAfter) {
			return
		}
		if s.guest.SignalOwner(syscall.SIGCONT); !reported(answerWait) {
			s.abandon()
		}
	}()
}

// Leader names the first process of the tree.
func (s *Session) Leader() proctree.ID {
	id, _ := s.guest.Leader()
	return id
}

// InnerPID is the leader's pid in the sandbox.
func (s *Session) InnerPID() int {
	_, pid := s.guest.Leader()
	return pid
}

// Exited is closed when the leader has exited, or has been killed for the lack of a runner.
func (s *Session) Exited() <-chan struct{} { return s.exited }

// Status is how the leader ended. It waits for Exited.
func (s *Session) Status() proctree.Status {
	<-s.exited
	return s.status
}

// Touch says that the session is active. It never blocks, and nearly every call is one atomic load.
func (s *Session) Touch() {
	if s.touched.Load() || s.touched.Swap(true) {
		return
	}
	time.AfterFunc(time.Millisecond, func() { // after the keystroke that may be on its way
		if s.line.send(order{Touch: true}) == nil {
			time.AfterFunc(touchEvery, func() { s.touched.Store(false) })
		}
	})
}

// List returns the live processes, orphans included, parents first.
func (s *Session) List() []proctree.Process {
	s.Touch()
	return s.guest.List()
}

// SignalLeader signals the leader alone.
func (s *Session) SignalLeader(sig syscall.Signal) error { return s.guest.SignalLeader(sig, false) }

// SignalGroup signals the leader's process group.
func (s *Session) SignalGroup(sig syscall.Signal) error { return s.guest.SignalLeader(sig, true) }

// End is like [proctree.Tree.End]. A runner that holds it up is killed.
func (s *Session) End(sig syscall.Signal, grace time.Duration) error {
	deadline := time.Now().Add(grace)
	for waited := time.Duration(0); ; waited += lookAgain {
		if err := s.guest.End(sig, time.Until(deadline)); err != nil {
			s.guest.SignalOwner(syscall.SIGKILL)
			return err
		}
		select {
		case <-s.silent:
			defer s.Close()
			if s.gone {
				return nil
			}
			return s.guest.End(syscall.SIGKILL, 0)
		case <-time.After(lookAgain):
		}
		if waited >= answerWait {
			s.abandon()
		}
	}
}
