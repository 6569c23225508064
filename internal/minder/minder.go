// Package minder runs a program that must not outlive its caller, however that
// dies. A small process in between, the minder, owns the program's whole tree.
// It ends the tree when the program exits, or when its line to the caller breaks.
package minder

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/program"
	"github.com/berth/berth/internal/tether"
)

// Name is a minder's argv[0].
const Name = "berth-minder"

const (
	lineFD      = 3 // the program's standard streams follow it
	orphanGrace = time.Second
	startLimit  = time.Minute
)

// A Command is a program to run.
type Command struct {
	Argv []string // the first is a path
	Env  []string // all of it; the last entry should be one that no other process has
	Dir  string
}

type started struct {
	Leader proctree.ID
	Error  string
}

// A Process is a minded program, with all that it has started.
type Process struct {
	leader proctree.ID
	mark   string
	minder *exec.Cmd

	mu   sync.Mutex // for sending
	line *net.UnixConn
}

// Start runs c on stdio, which the caller then closes. The caller must call Wait.
func Start(c Command, stdio [3]*os.File) (_ *Process, err error) {
	self := "/proc/self/exe" // this very version, even once its file is replaced
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	ours, theirs, err := tether.Pair()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{Name}, Dir: "/", Env: append(os.Environ(), "GOMAXPROCS=1"), Stderr: os.Stderr,
		ExtraFiles: append([]*os.File{theirs}, stdio[:]...), SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("start a minder: %w", err)
	}
	var answer started
	_ = ours.SetDeadline(time.Now().Add(startLimit))
	if err = tether.Send(ours, c, tether.None); err == nil {
		_, err = tether.Receive(ours, &answer)
	}
	_ = ours.SetDeadline(time.Time{})
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		ours.Close()
		_ = cmd.Wait() // err says more
		return nil, err
	}
	p := &Process{leader: answer.Leader, minder: cmd, line: ours}
	if len(c.Env) > 0 {
		p.mark = c.Env[len(c.Env)-1]
	}
	return p, nil
}

// PID returns the program's pid.
func (p *Process) PID() int { return p.leader.PID }

// Signal sends a signal that asks for an end, such as SIGTERM or SIGKILL, to the whole tree.
func (p *Process) Signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = tether.Send(p.line, sig, tether.None) // it fails once the minder is gone, which Wait sees
}

// Wait returns how the program ended, once nothing of its tree is left.
func (p *Process) Wait() (status proctree.Status) {
	if _, err := tether.Receive(p.line, &status); err != nil { // somebody killed the minder
		_ = proctree.Kill(p.leader, p.mark, 0) // nothing more can be done
		status = proctree.Status{Signal: syscall.SIGKILL}
	}
	p.line.Close()
	_ = p.minder.Wait() // its own status says nothing of the program
	return status
}

// Main is the life of a minder. It returns the exit status.
func Main() int {
	if err := mind(); err != nil {
		fmt.Fprintln(os.Stderr, "berth: minder:", err)
		return 1
	}
	return 0
}

func mind() error {
	line, err := tether.Copy(lineFD)
	if err != nil {
		return err
	}
	syscall.Close(lineFD)
	var c Command
	if _, err := tether.Receive(line, &c); err != nil {
		return err
	}
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	spec := proctree.Spec{Path: c.Argv[0], Argv: c.Argv, Env: c.Env, Dir: c.Dir}
	for i := range spec.Stdio {
		syscall.CloseOnExec(lineFD + 1 + i)
		spec.Stdio[i] = os.NewFile(uintptr(lineFD+1+i), "stdio")
	}
	tree, err := proctree.Start(spec, nil)
	for _, f := range spec.Stdio {
		f.Close()
	}
	if err != nil {
		return tether.Send(line, started{Error: program.Host.Explain(c.Argv[0], err).Error()}, tether.None)
	}
	_ = tether.Send(line, started{Leader: tree.Leader()}, tether.None) // a broken line shows below

	orphaned := make(chan struct{})
	go func() { // for the life of the process
		defer close(orphaned)
		for {
			var sig syscall.Signal
			if _, err := tether.Receive(line, &sig); err != nil {
				return
			}
			go tree.End(sig, time.Hour) //nolint:errcheck // the last End reports what is left
		}
	}()
	select {
	case <-tree.Exited():
	case <-orphaned:
	case <-quit:
	}
	err = tree.End(syscall.SIGTERM, orphanGrace)
	_ = tether.Send(line, tree.Status(), tether.None) // nobody may be left to hear it
	return err
}
