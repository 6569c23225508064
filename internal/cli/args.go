package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// arity checks the number of arguments against a usage line.
func arity(use string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		names := strings.Fields(use)[1:]
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return fmt.Errorf("%s is missing; write %s %s", strings.TrimSuffix(names[len(args)], "…"), cmd.Parent().CommandPath(), use)
		}
		if len(args) <= len(names) || strings.Contains(use, "…") {
			return nil
		} else if last := strings.Trim(use[strings.LastIndex(use, " ")+1:], "[]"); last == "TEXT" || last == "TITLE" || last == "JSON" {
			return fmt.Errorf("unexpected argument %q; put quotes around %s", args[len(names)], last)
		}
		return fmt.Errorf("unexpected argument %q; write %s %s", args[len(names)], cmd.Parent().CommandPath(), use)
	}
}

// operation returns the command's operation id.
func (a *app) operation() api.Op { return api.Op{OperationID: a.op} }

// step returns the operation id of one of a command's several calls. The first
// has the command's own, so that using it again for anything else is refused.
func (a *app) step(key string) api.Op {
	if a.op == "" || key == "0" {
		return a.operation()
	}
	return api.Op{OperationID: fmt.Sprintf("%.16x/%s", sha256.Sum256([]byte(a.op)), key)}
}

func parseSize(text string) (size api.Size, err error) {
	cols, rows, _ := strings.Cut(strings.ToLower(text), "x")
	if size.Cols, err = strconv.Atoi(cols); err == nil {
		size.Rows, err = strconv.Atoi(rows)
	}
	if err != nil {
		return size, usage("bad size %q: give columns and rows, like 120x40", text)
	}
	return size, api.CheckSize(size)
}

// textArgument returns TEXT, or standard input for "-", up to limit bytes.
func textArgument(arg string, limit int) ([]byte, error) {
	if arg != "-" {
		return []byte(arg), nil
	}
	text, err := io.ReadAll(io.LimitReader(os.Stdin, int64(limit)+1))
	if len(text) > limit {
		return nil, wire.Errorf(wire.CodeLimit, "standard input has more than the limit of %d bytes", limit)
	}
	return text, err
}

// A duration is a flag like 500ms, 30s or 2h that knows whether it was given.
type duration struct{ value *time.Duration }

func (d *duration) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return fmt.Errorf("give a duration like 500ms, 30s or 2h")
	}
	d.value = &value
	return nil
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if d.value == nil {
		return ""
	}
	return d.value.String()
}

func (d *duration) millis() *int64 {
	if d.value == nil {
		return nil
	}
	return new(d.value.Milliseconds())
}

// within runs do under a --timeout flag that began to run at start. However
// little of that is left, do gets least.
func (d *duration) within(ctx context.Context, start time.Time, least time.Duration, what string, do func(context.Context) error) error {
	if d.value == nil {
		return do(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, max(*d.value-time.Since(start), least))
	defer cancel()
	err := do(ctx)
	if wire.CodeOf(err) == wire.CodeDeadline {
		return exit{statusTimeout, wire.Errorf(wire.CodeDeadline, "timed out after %v waiting for %s", *d.value, what)}
	}
	return err
}

// An offset is a flag that names a place in a log.
type offset struct{ value *int64 }

func (o *offset) Set(text string) error {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 {
		return fmt.Errorf("give a number of bytes, from 0")
	}
	o.value = &value
	return nil
}

func (o *offset) Type() string { return "offset" }

func (o *offset) String() string {
	if o.value == nil {
		return ""
	}
	return strconv.FormatInt(*o.value, 10)
}
