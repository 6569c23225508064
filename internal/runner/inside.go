package runner

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/program"
)

const (
	// strayGrace is what a session that has lost its holder gets between SIGHUP and SIGKILL.
	strayGrace = time.Second
	forever    = time.Duration(1 << 62)
)

// A runner is the process inside.
type runner struct {
	line line
	tree atomic.Pointer[proctree.Tree]
	met  chan struct{}
	left chan struct{} // closed when the other side has gone
}

// Main is the life of a process that the keeper started with a connection as
// its descriptor 3. It returns the exit status.
func Main() int {
	err := serve()
	left := errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
	if err != nil && !left {
		fmt.Fprintln(os.Stderr, "berth: runner:", err)
		return 1
	}
	return 0
}

func serve() error {
	if err := seal(); err != nil {
		return err
	}
	f := os.NewFile(3, "connection")
	conn, err := net.FileConn(f)
	f.Close()
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return errors.Join(errors.New("only a keeper starts runners"), err)
	}
	r := &runner{line: line{UnixConn: unixConn, limit: maxOrder}, met: make(chan struct{}, 1), left: make(chan struct{})}
	if err := r.greet(); err != nil {
		return err
	}
	var o order
	e, err := r.line.receive(&o)
	if err != nil {
		return err
	} else if o.Start == nil || len(o.Start.Argv) == 0 || len(e.files) != 3 {
		return r.line.send(report{Failure: "the runner was given no command, or has no room for its descriptors"})
	}
	go r.obey()
	if o.Start.Session {
		return r.runSession(o.Start, e)
	}
	return r.runCommand(o.Start, e)
}

func (r *runner) greet() error {
	var o order
	if _, err := r.line.receive(&o); err != nil {
		return err
	}
	proctree.Spare(box.RunnerName) // or ps calls it exe
	if !o.Devpts {
		return r.line.send(report{})
	}
	devpts, err := os.Open("/dev/pts")
	if err != nil {
		return r.line.send(report{Failure: err.Error()})
	}
	defer devpts.Close()
	return r.line.send(report{}, devpts)
}

// obey follows orders until the other side has gone.
func (r *runner) obey() {
	defer close(r.left)
	for {
		var o order
		if _, err := r.line.receive(&o); err != nil {
			return
		}
		switch tree := r.tree.Load(); {
		case o.Met:
			r.met <- struct{}{}
		case tree == nil:
		case o.Touch:
			tree.Touch()
		case o.Signal != 0:
			_ = tree.SignalGroup(o.Signal) // it may have exited
		}
	}
}

// tell sends a report. If that fails, obey finds the other side gone.
func (r *runner) tell(what report, files ...*os.File) { _ = r.line.send(what, files...) }

// start starts the program, closes its stdio and says how that went. It returns nil for a failure.
func (r *runner) start(p *Program, stdio envelope, found func(int), onEvent func(proctree.Event)) *proctree.Tree {
	spec := proctree.Spec{Dir: string(p.Cwd), Stdio: [3]*os.File(stdio.files), TTY: p.TTY, Trace: p.Trace, Confined: true, Found: found}
	path := "/usr/local/bin:/usr/bin:/bin" // for a program that is given no PATH
	for _, arg := range p.Argv {
		spec.Argv = append(spec.Argv, string(arg))
	}
	for _, v := range p.Env {
		spec.Env = append(spec.Env, string(v))
		if value, ok := strings.CutPrefix(string(v), "PATH="); ok {
			path = value
		}
	}
	// What is meant for the program, such as a sandbox's SIGTERM to all, must leave
	// someone to report its end. Catching them leaves the program its defaults.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	syscall.Umask(p.Umask)
	var tree *proctree.Tree
	err := program.Sandbox.CheckFolder(spec.Dir)
	if err == nil {
		spec.Path, err = program.Sandbox.Find(string(p.Path), spec.Dir, path)
	}
	if err == nil {
		if tree, err = proctree.Start(spec, onEvent); err != nil {
			err = program.Sandbox.Explain(spec.Argv[0], err)
		}
	}
	stdio.close()
	if err != nil {
		r.tell(report{Failure: err.Error()})
		return nil
	}
	takeSpareThreads()
	r.tree.Store(tree)
	r.tell(report{Started: true})
	return tree
}

// takeSpareThreads lets the runner outlive a program that reaches the limit of processes.
func takeSpareThreads() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		limit.Cur = limit.Max
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &limit) // it can do without
	}
}

// runSession reports a tree until all of it is gone.
func (r *runner) runSession(p *Program, stdio envelope) error {
	tree := r.start(p, stdio, r.introduce, func(e proctree.Event) {
		r.tell(report{Event: &event{e.PID, e.ParentPID, e.PGID, e.Argv, e.Exited, (*status)(e.Status)}})
	})
	if tree == nil {
		return nil
	}
	go func() { // for the life of the process
		<-tree.Exited()
		r.tell(report{Exit: new(status(tree.Status()))})
		if tree.End(0, forever) == nil {
			r.tell(report{Gone: true})
		}
	}()
	<-r.left
	return tree.End(syscall.SIGHUP, strayGrace)
}

// introduce has the holder look at a process, which keeps its pid meanwhile.
func (r *runner) introduce(pid int) {
	fd, err := openPidfd(pid)
	if err != nil {
		return // a sample saw it just before its end
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer pidfd.Close()
	r.tell(report{Found: true}, pidfd)
	select {
	case <-r.met:
	case <-r.left:
	}
}

// runCommand reports a command's exit. It then stays to discard the output of
// what the command left running, which would otherwise die of SIGPIPE.
func (r *runner) runCommand(p *Program, stdio envelope) error {
	var outputs []*os.File
	for _, w := range stdio.files[1:] {
		output, err := os.Open("/proc/self/fd/" + strconv.Itoa(int(w.Fd())))
		if err != nil {
			return r.line.send(report{Failure: err.Error()})
		}
		outputs = append(outputs, output)
	}
	tree := r.start(p, stdio, nil, nil)
	if tree == nil {
		return nil
	}
	select {
	case <-r.left:
		return tree.End(syscall.SIGKILL, 0)
	case <-tree.Exited():
	}
	r.tell(report{Exit: new(status(tree.Status()))})
	<-r.left
	var discards sync.WaitGroup
	for _, output := range outputs {
		discards.Go(func() { _, _ = io.Copy(io.Discard, output) }) // until its last writer has gone
	}
	discards.Wait()
	return nil
}
