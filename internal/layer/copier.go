package layer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// CopierName is the name under which the berth binary runs Main.
const CopierName = "berth-copier"

// Copy does a job. For an ordinary user a process of its own does it, which
// can read that user's files whatever their modes, and so never alters them.
func Copy(ctx context.Context, j Job) error {
	if os.Geteuid() == 0 {
		return j.run(ctx)
	}
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Stderr, cmd.SysProcAttr = []string{CopierName}, os.Stderr, asOwner()
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start a copy in a user namespace (%w); berth doctor says how to switch them on", err)
	}
	var result outcome
	if err = json.NewEncoder(in).Encode(j); err == nil {
		err = json.NewDecoder(out).Decode(&result)
	}
	if err = cmp.Or(cmd.Wait(), err); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the copy ended early: %w", err))
	} else if result.Message != "" {
		return result
	}
	return nil
}

// An outcome is a copier's error, if it has a Message.
type outcome struct {
	Message string
	Errno   syscall.Errno
	TooDeep bool
}

func (o outcome) Error() string { return o.Message }

func (o outcome) Unwrap() error {
	if o.TooDeep {
		return ErrTooDeep
	}
	return o.Errno
}

// Main does the job on standard input. It gives up when that ends, as it does if its parent dies.
func Main() int {
	var j Job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return 1
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var result outcome
	if err := j.run(context.Background()); err != nil {
		result.Message, result.TooDeep = err.Error(), errors.Is(err, ErrTooDeep)
		errors.As(err, &result.Errno)
	}
	if json.NewEncoder(os.Stdout).Encode(result) != nil {
		return 1
	}
	return 0
}
