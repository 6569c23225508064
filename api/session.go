package api

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// Methods for a session's life.
var (
	SessionRun = declare[RunParams, Session]("session.run", PermControl,
		"Starts a session. With no command it runs the user's shell.")
	SessionRestart = declare[RestartParams, Session]("session.restart", PermControl,
		"Runs a session's command again, stopping it first if need be. Id, name and folder stay, and offsets go on.")
	SessionList = declare[ListParams, []Session]("session.list", PermObserve,
		"Lists running and unknown sessions, or all, oldest first.")
	SessionShow = declare[Target, Session]("session.show", PermObserve,
		"Describes one session.")
	SessionProcesses = declare[Target, []Process]("session.processes", PermObserve,
		"Lists a session's live processes, parents first.")
	SessionWait = declare[WaitParams, Session]("session.wait", PermObserve,
		"Waits until a session has ended or is lost, and returns it as it was then.")
	SessionSignal = declare[SignalParams, Empty]("session.signal", PermControl,
		"Sends a signal to a session's program, or to its process group.")
	SessionStop = declare[StopParams, Session]("session.stop", PermControl,
		"Signals a session's whole tree, kills what outlasts the grace, and returns when all of it is gone.")
	SessionRemove = declare[RemoveParams, Session]("session.remove", PermControl,
		"Deletes a session and its output. One that is running, or has unmerged work, needs force.")
	SessionPrune = declare[Op, []Session]("session.prune", PermControl,
		"Removes every ended session that has no unmerged work, and returns them.")
)

// Status says where a session is in its life.
type Status string

// The statuses.
const (
	Running Status = "running"
	Exited  Status = "exited"  // it ended by itself
	Stopped Status = "stopped" // it was asked to
	Lost    Status = "unknown" // its holder vanished without a record
)

// Mode says how a session's program is connected.
type Mode string

// The modes.
const (
	TTY  Mode = "tty"
	Pipe Mode = "pipe"
)

// Activity says what a session's agent is doing.
type Activity string

// The activities.
const (
	Working         Activity = "working"
	Idle            Activity = "idle"
	Blocked         Activity = "blocked"
	ActivityUnknown Activity = "unknown"
)

// A Session is a program that berth hosts.
type Session struct {
	ID             string     `json:"id"`
	Name           string     `json:"name"`
	Status         Status     `json:"status"`
	Activity       Activity   `json:"activity"`
	ActivityReason string     `json:"activityReason"`
	ActivityAt     time.Time  `json:"activityAt"` // when it took up this activity or question, started, or ended
	Mode           Mode       `json:"mode"`
	Command        []string   `json:"command"`
	Cwd            string     `json:"cwd"`
	PID            *int       `json:"pid"`       // null unless running
	HolderPID      *int       `json:"holderPid"` // null unless running
	Cols           int        `json:"cols"`      // 0 when piped
	Rows           int        `json:"rows"`
	StartedAt      time.Time  `json:"startedAt"`
	StoppedAt      *time.Time `json:"stoppedAt"`
	ExitCode       *int       `json:"exitCode"` // null after death by a signal
	Signal         *string    `json:"signal"`
	OutputBytes    int64      `json:"outputBytes"` // the offset at which stdout ends
	StderrBytes    int64      `json:"stderrBytes"`
	Run            int        `json:"run"` // 1, and one more for each restart
	Lossless       bool       `json:"lossless,omitempty"`
	Trace          bool       `json:"trace,omitempty"`
	Bare           bool       `json:"bare,omitempty"`
	EnvNames       []string   `json:"envNames,omitempty"` // of the explicit variables
	Agent          string     `json:"agent,omitempty"`    // its kind, if it is a known agent
	Headless       bool       `json:"headless,omitempty"`
	ActivitySource string     `json:"activitySource,omitempty"` // hook, protocol or screen
	Question       *Question  `json:"question,omitempty"`       // what agent.answer would answer
	Worktree       string     `json:"worktree,omitempty"`       // its path
	Branch         string     `json:"branch,omitempty"`
	Base           string     `json:"base,omitempty"`    // what the branch started from
	Sandbox        string     `json:"sandbox,omitempty"` // its name
	SandboxID      string     `json:"sandboxId,omitempty"`
	InnerPID       int        `json:"innerPid,omitempty"`    // its program's pid in the sandbox, which stays after the end
	Node           string     `json:"node,omitempty"`        // the other machine that it is on
	Offline        bool       `json:"offline,omitempty"`     // that machine is away, and this is what was last known
	Environment    string     `json:"environment,omitempty"` // its name
	Labels
}

// Labels are what an orchestrator attaches to a session.
type Labels struct {
	ClientID         string          `json:"clientId,omitempty"`
	SessionID        string          `json:"sessionId,omitempty"`
	AdapterSessionID string          `json:"adapterSessionId,omitempty"`
	Metadata         json.RawMessage `json:"metadata,omitempty"`
}

// Validate reports the first bad label.
func (l Labels) Validate() error {
	if max(len(l.ClientID), len(l.SessionID), len(l.AdapterSessionID)) > MaxLocator {
		return invalid("clientId, sessionId and adapterSessionId have at most %d bytes", MaxLocator)
	}
	if len(l.Metadata) > MaxMetadata {
		return invalid("metadata has %d bytes; the limit is %d", len(l.Metadata), MaxMetadata)
	}
	if len(l.Metadata) > 0 && l.Metadata[0] != '{' {
		return invalid("metadata must be an object")
	}
	return nil
}

// A Process is one member of a session's tree.
type Process struct {
	PID       int      `json:"pid"`
	ParentPID int      `json:"parentPid"`
	PGID      int      `json:"pgid"`
	Argv      []string `json:"argv"`
	State     string   `json:"state,omitempty"` // the letter that ps shows
	// In a sandbox, the same three ids as its programs see them.
	InnerPID       int `json:"innerPid,omitempty"`
	InnerParentPID int `json:"innerParentPid,omitempty"`
	InnerPGID      int `json:"innerPgid,omitempty"`
}

// A Size is a terminal's size in cells.
type Size struct {
	Cols int `json:"cols,omitempty"`
	Rows int `json:"rows,omitempty"`
}

// CheckSize reports whether a terminal can have the size s.
func CheckSize(s Size) error {
	if min(s.Cols, s.Rows) < 1 || max(s.Cols, s.Rows) > MaxCells {
		return invalid("bad size %dx%d: columns and rows go from 1 to %d", s.Cols, s.Rows, MaxCells)
	}
	return nil
}

// checkOptionalSize is CheckSize for a size that may be left out.
func checkOptionalSize(s Size) error {
	if s == (Size{}) {
		return nil
	}
	return CheckSize(s)
}

// CheckName reports whether name can be a session's name.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "owner" {
		return invalid(`the name "owner" is reserved; choose another`)
	}
	if name == "" || len(name) > MaxName || strings.Trim(name, allowed) != "" {
		return invalid("bad name %.80q: use 1 to %d letters, digits, '.', '_' or '-'", name, MaxName)
	}
	return nil
}

// CheckEnv reports whether env can be part of an environment. It shows no value.
func CheckEnv(env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return invalid("a variable's name cannot be empty, or hold '=' or NUL")
		}
		if strings.Contains(value, "\x00") {
			return invalid("the value of %q holds a NUL", name)
		}
	}
	return nil
}

// A Target names a session by its name, its id or a unique prefix of its id.
type Target struct {
	Session string `json:"session"`
}

// Inherit is what a local caller hands down to a program. It is never stored,
// and does not count when a retry is compared with the first attempt.
type Inherit struct {
	Env   [][]byte `json:"env"` // NAME=value, which need not be UTF-8
	Umask int      `json:"umask"`
}

// RunParams describes a session to start.
type RunParams struct {
	Op
	Name    string            `json:"name,omitempty"`
	Command []string          `json:"command,omitempty"`
	Cwd     string            `json:"cwd,omitempty"` // absolute; by default the home folder
	Env     map[string]string `json:"env,omitempty"` // stored, and never shown
	Mode    Mode              `json:"mode,omitempty"`
	Size
	// Lossless makes the program wait for a reader that acknowledges its output.
	Lossless bool `json:"lossless,omitempty"`
	// Trace reports every process, however short-lived.
	Trace bool `json:"trace,omitempty"`
	// Bare adds nothing of berth's: Env is the whole environment, and the terminal's
	// queries are left to whoever reads the output. Such a session is never an agent.
	Bare bool `json:"bare,omitempty"`
	// Agent is the kind of agent; by default it is guessed from the command's name.
	Agent string `json:"agent,omitempty"`
	// Headless runs the agent over its own protocol, without its terminal interface.
	Headless bool `json:"headless,omitempty"`
	// Prompt is submitted to the agent once it is ready.
	Prompt string `json:"prompt,omitempty"`
	// Worktree gives the session a git worktree of its own, on a new Branch that starts at Base.
	Worktree bool   `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Base     string `json:"base,omitempty"`
	// Sandbox gives the session a sandbox of its own, around its folder.
	Sandbox *SandboxOptions `json:"sandbox,omitempty"`
	// In names a sandbox to run in. Cwd is then a path inside it, by default its working folder.
	In string `json:"in,omitempty"`
	// Node is another machine to run on. Paths and the login environment are then that one's.
	Node string `json:"node,omitempty"`
	// Environment names one to run in, with a copy of Cwd whose changes come back. The session is piped.
	Environment string `json:"environment,omitempty"`
	// AwaitAttach holds a terminal's output back, briefly, for its first viewer.
	AwaitAttach bool `json:"awaitAttach,omitempty"`
	// Terminal is what is known of that viewer's terminal beforehand.
	Terminal *Terminal `json:"terminal,omitempty"`
	// Inherit replaces the user's login environment.
	Inherit *Inherit `json:"inherit,omitempty"`
	Labels
}

// Validate reports the first bad parameter.
func (p RunParams) Validate() error {
	if p.Name != "" {
		if err := CheckName(p.Name); err != nil {
			return err
		}
	}
	switch {
	case p.Mode != "" && p.Mode != TTY && p.Mode != Pipe:
		return invalid(`mode is "tty" or "pipe", not %.80q`, p.Mode)
	case p.Node != "": // a call that is relayed has lost it by now
		return invalid("this call cannot be relayed to node %.80q", p.Node)
	case p.Cwd != "" && p.Cwd[0] != '/':
		return invalid("cwd must be an absolute path, not %q", p.Cwd)
	case len(p.Command) > 0 && p.Command[0] == "":
		return invalid("the command is empty")
	case strings.Contains(p.Cwd+strings.Join(p.Command, ""), "\x00"):
		return invalid("the command or its folder holds a NUL")
	case p.In != "" && p.Sandbox != nil:
		return invalid("--in uses a sandbox as it is, and --sandbox and its options make a new one; give one or the other")
	case p.Bare && p.Agent != "" && p.Agent != AgentNone:
		return invalid("an agent needs berth's variables, which bare leaves out; give one or the other")
	case p.In != "" && p.Worktree:
		return invalid("an existing sandbox cannot be given a new worktree; use --sandbox in place of --in")
	case p.Sandbox != nil:
		if err := p.Sandbox.Validate(); err != nil {
			return err
		}
	}
	if err := checkOptionalSize(p.Size); err != nil {
		return err
	}
	if err := cmp.Or(CheckEnv(p.Env), p.checkEnvironment()); err != nil {
		return err
	}
	return p.Labels.Validate()
}

// RestartParams names a session to run again.
type RestartParams struct {
	Op
	Session string   `json:"session"`
	Inherit *Inherit `json:"inherit,omitempty"`
	// IfLost leaves the session alone unless its status is unknown.
	IfLost bool `json:"ifLost,omitempty"`
}

// ListParams selects sessions.
type ListParams struct {
	All bool `json:"all,omitempty"`
}

// WaitParams names the run to wait for: by default, the present one.
type WaitParams struct {
	Session string `json:"session"`
	Run     int    `json:"run,omitempty"`
}

// SignalParams names a signal, like TERM, SIGTERM or 15, and where it goes.
type SignalParams struct {
	Op
	Session string `json:"session"`
	Signal  string `json:"signal"`
	Group   bool   `json:"group,omitempty"`
}

// StopParams says how to stop a session. By default an interactive shell is
// hung up on, and anything else gets SIGTERM.
type StopParams struct {
	Op
	Session string `json:"session"`
	Signal  string `json:"signal,omitempty"`
	Hangup  bool   `json:"hangup,omitempty"`
	GraceMs *int64 `json:"graceMs,omitempty"`
}

// Validate reports the first bad parameter.
func (p StopParams) Validate() error {
	const week = 7 * 24 * 60 * 60 * 1000
	if p.Hangup && p.Signal != "" {
		return invalid("give a signal or hangup, not both")
	}
	if p.GraceMs != nil && (*p.GraceMs < 0 || *p.GraceMs > week) {
		return invalid("the grace goes from 0 to a week, not %d ms", *p.GraceMs)
	}
	return nil
}

// RemoveParams names a session to delete.
type RemoveParams struct {
	Op
	Session string `json:"session"`
	Force   bool   `json:"force,omitempty"`
}
