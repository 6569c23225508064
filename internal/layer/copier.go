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
	"os/signal"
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
	_, err := order{Copy: &j}.delegate(ctx, io.Discard)
	return err
}

// An order is one thing for a copier to do.
type order struct {
	Copy *Job
	Pack *Packing
}

var errNoCopier = errors.New("cannot start a copy in a user namespace")

// delegate has a copier carry the order out, and passes what that packs to w.
func (o order) delegate(ctx context.Context, w io.Writer) (result outcome, err error) {
	answer, answering, err := os.Pipe()
	if err != nil {
		return result, err
	}
	defer answer.Close()
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.SysProcAttr = []string{CopierName}, asOwner()
	out := &output{to: w}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = out, os.Stderr, []*os.File{answering}
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if answering.Close(); err != nil {
		return result, fmt.Errorf("%w (%w); berth doctor says how to switch them on", errNoCopier, err)
	}
	if err = json.NewEncoder(in).Encode(o); err == nil {
		err = json.NewDecoder(answer).Decode(&result)
	}
	if err = cmp.Or(cmd.Wait(), err); err != nil {
		return result, cmp.Or(ctx.Err(), out.failure, fmt.Errorf("the copy ended early: %w", err))
	} else if result.Message != "" {
		return result, result
	}
	return result, nil
}

// An output keeps the error of a write, which the copier meets only as a broken pipe.
type output struct {
	to      io.Writer
	failure error
}

func (o *output) Write(p []byte) (n int, err error) {
	n, o.failure = o.to.Write(p)
	return n, o.failure
}

// An outcome is a copier's error, if it has a Message.
type outcome struct {
	Message string
	Errno   syscall.Errno
	TooDeep bool
	Shrunk  []string
}

func (o outcome) Error() string { return o.Message }

func (o outcome) Unwrap() error {
	if o.TooDeep {
		return ErrTooDeep
	}
	return o.Errno
}

// Main carries out the order on standard input. It gives up when that ends, as it does if its parent dies.
func Main() int {
	signal.Ignore(os.Interrupt, syscall.SIGHUP) // a terminal sends them to the parent too, which decides
	var o order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return 1
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var result outcome
	var err error
	if o.Copy != nil {
		err = o.Copy.run(context.Background())
	} else {
		result.Shrunk, err = o.Pack.run(context.Background(), os.Stdout)
	}
	if err != nil {
		result.Message, result.TooDeep = err.Error(), errors.Is(err, ErrTooDeep)
		errors.As(err, &result.Errno)
	}
	if json.NewEncoder(os.NewFile(3, "answer")).Encode(result) != nil {
		return 1
	}
	return 0
}
