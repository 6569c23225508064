package plugindb

// Running one of PostgreSQL's programs.

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	stopGrace = 10 * time.Second
	lastWords = 5 // the lines of a program's output that an error repeats
	readyLine = "database system is ready to accept connections"
)

// A child is initdb or postgres.
type child struct {
	process *os.Process
	exited  chan struct{}
}

// startChild returns when cmd has said that it is ready, or has exited.
func startChild(ctx context.Context, cmd *exec.Cmd) (*child, error) {
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = theirs
	endWithParent(cmd.SysProcAttr)
	started, ready, outcome := make(chan error), make(chan struct{}, 1), make(chan error, 1)
	exited, words := make(chan struct{}), make(chan string, 1)
	go func() { // until the last of its processes has ended
		defer output.Close()
		words <- listen(output, ready)
	}()
	go func() {
		runtime.LockOSThread() // the parent that the child ends with is this thread
		err := cmd.Start()
		theirs.Close()
		if started <- err; err != nil {
			return
		}
		err = cmd.Wait()
		if close(exited); err != nil {
			err = fmt.Errorf("%s ended with %w: %s", filepath.Base(cmd.Path), err, <-words)
			slog.Warn("PostgreSQL failed", "error", err)
		}
		outcome <- err
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	c := &child{cmd.Process, exited}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	select {
	case <-ready:
		return c, nil
	case err := <-outcome:
		return c, err
	case <-ctx.Done():
		c.stop()
		return nil, ctx.Err()
	}
}

// listen reads a program's output to its end, and returns the last lines.
func listen(output io.Reader, ready chan<- struct{}) string {
	var last []string
	for lines := bufio.NewReader(output); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return strings.Join(last, " ")
		}
		last = append(last[max(0, len(last)+1-lastWords):], string(line))
		if strings.HasSuffix(string(line), readyLine) && len(ready) == 0 {
			ready <- struct{}{}
		}
	}
}

// stop asks for PostgreSQL's fast shutdown, and then for its immediate one, which kills what resists.
func (c *child) stop() {
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = c.process.Signal(sig) // it may have exited
		select {
		case <-c.exited:
			return
		case <-time.After(stopGrace):
		}
	}
}
