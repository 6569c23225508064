package api

import (
	"slices"
	"strings"
)

// Methods that run a command in a sandbox, outside any session.
var (
	SandboxExec = declare[ExecParams, ExecResult]("sandbox.exec", PermControl,
		"Runs a command in a sandbox, and returns once it has exited. Cancelling the call kills it with all that it started; what outlives it goes on. A retry never runs it again, and gets the status without the output.")
	SandboxLocate = declare[SandboxTarget, SandboxLocation]("sandbox.locate", PermControl,
		"Starts a sandbox, and returns what the berth command on its machine needs to run a command there without the daemon.")
)

// MaxExecInline bounds a command's input, and each of its outputs, where they are not streams.
const MaxExecInline = 1 << 20

// ExecParams describes a command.
type ExecParams struct {
	Op
	Sandbox string            `json:"sandbox"`
	Command []string          `json:"command"`
	Cwd     string            `json:"cwd,omitempty"` // inside; a relative one starts at the working folder
	Env     map[string]string `json:"env,omitempty"` // on top of the sandbox's
	// TimeoutMs, if not zero, is when the command and all that it started are killed.
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
	// Input is all of its standard input, or else Stdin is a stream that the caller has opened.
	Input []byte  `json:"input,omitempty"`
	Stdin *uint32 `json:"stdin,omitempty"`
	// Tag, if set, has the output sent as two streams, with an ExecStream as their
	// meta, in place of in the result. Closing one kills the command.
	Tag string `json:"tag,omitempty"`
}

// Validate reports the first bad parameter.
func (p ExecParams) Validate() error {
	const year = 365 * 24 * 60 * 60 * 1000
	switch {
	case len(p.Command) == 0 || p.Command[0] == "":
		return invalid("the command is empty")
	case strings.Contains(p.Cwd, "\x00") || slices.ContainsFunc(p.Command, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		return invalid("the command or its folder holds a NUL")
	case p.TimeoutMs < 0 || p.TimeoutMs > year:
		return invalid("the timeout goes from 0, for none, to a year, not %d ms", p.TimeoutMs)
	case len(p.Input) > 0 && p.Stdin != nil:
		return invalid("give input or stdin, not both")
	case len(p.Input) > MaxExecInline:
		return invalid("the input is over the limit of %d bytes; send it as a stream", MaxExecInline)
	case len(p.Tag) > MaxLocator:
		return invalid("a tag has at most %d bytes", MaxLocator)
	}
	return CheckEnv(p.Env)
}

// An ExecStream is the meta of a stream of a command's output.
type ExecStream struct {
	Tag    string `json:"tag"`
	Stderr bool   `json:"stderr,omitempty"`
}

// An ExecResult says how a command ended.
type ExecResult struct {
	ExitCode *int    `json:"exitCode"` // null after death by a signal
	Signal   *string `json:"signal"`
	TimedOut bool    `json:"timedOut,omitempty"`
	// Stdout and Stderr are the start of its output, where that was not streamed.
	Stdout    []byte `json:"stdout,omitempty"`
	Stderr    []byte `json:"stderr,omitempty"`
	Truncated bool   `json:"truncated,omitempty"` // there was more
	// Streams are the ids of the streams that took its stdout and stderr. They have ended.
	Streams []uint32 `json:"streams,omitempty"`
}

// A SandboxLocation is the way to a running sandbox.
type SandboxLocation struct {
	Socket string   `json:"socket"`
	Dir    string   `json:"dir"` // its working folder
	Env    [][]byte `json:"env"` // NAME=value, its secrets included
}
