package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

// Exit statuses.
const (
	statusFailed  = 1
	statusUsage   = 2
	statusEnded   = 4 // the session ended before what was waited for
	statusTimeout = 124
	statusOwn     = 125 // berth failed, in a command that passes on a program's status
	statusSignal  = 128 // plus the signal's number
)

// An exit is an error with its own exit status. Without a cause it prints nothing.
type exit struct {
	status int
	cause  error
}

func (e exit) Error() string { return cmp.Or(e.cause, fmt.Errorf("exit status %d", e.status)).Error() }
func (e exit) Unwrap() error { return e.cause }

func usage(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

// passOn returns the error that makes berth exit as a session's program did.
func passOn(s api.Session) error {
	switch {
	case s.ExitCode != nil && *s.ExitCode == 0:
		return nil
	case s.ExitCode != nil:
		return exit{status: *s.ExitCode}
	case s.Signal != nil:
		sig, err := proctree.ParseSignal(*s.Signal)
		return exit{statusSignal + int(sig), err}
	}
	return wire.Errorf(api.CodeSessionLost, "session %s was lost with its holder, so its status is not known; berth restart %[1]s runs it again", s.Name)
}

// report prints err as one line, and returns the exit status for it.
func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	status := a.failure
	if e, ok := errors.AsType[exit](err); ok {
		if status = e.status; e.cause == nil {
			return status
		}
	} else if wire.CodeOf(err) == wire.CodeInvalidArgument {
		status = statusUsage
	}
	a.warn(err)
	return status
}

// warn prints err as one line on stderr.
func (a *app) warn(err error) {
	if !a.json {
		note("%v", err)
		return
	}
	body := map[string]any{"code": wire.CodeOf(err), "message": err.Error()}
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Details != nil {
		body["details"] = failure.Details
	}
	_ = writeJSON(os.Stderr, map[string]any{"error": body}) // there is nowhere left to say so
}
