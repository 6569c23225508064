package api

import "encoding/json"

// The native-session-supervisor methods: sessions, under the names that
// orchestrators written for that interface use.
var (
	SupervisorLaunch = declare[LaunchParams, Launched]("native-session-supervisor.launch", PermControl,
		"Starts a terminal session in the user's login environment.")
	SupervisorAttach = declare[Locator, Attachable]("native-session-supervisor.attach", PermObserve,
		"Reports whether the session that exactly one locator names can be attached to.")
	SupervisorStatus = declare[Locator, Runtimes]("native-session-supervisor.status", PermObserve,
		"Lists every session, or the one that a locator names.")
	SupervisorStop = declare[SupervisorStopParams, Success]("native-session-supervisor.stop", PermControl,
		"Stops a session as session.stop does. success is false if it was not running.")
)

// LaunchParams describes a supervised session.
type LaunchParams struct {
	Op
	ClientID         string            `json:"clientId"`
	Cwd              string            `json:"cwd"`
	Command          string            `json:"command"`
	Args             []string          `json:"args"`
	Env              map[string]string `json:"env,omitempty"`
	SessionID        string            `json:"sessionId,omitempty"`
	AdapterSessionID string            `json:"adapterSessionId,omitempty"`
	Metadata         json.RawMessage   `json:"metadata,omitempty"`
}

// Validate reports a missing parameter.
func (p LaunchParams) Validate() error {
	switch {
	case p.ClientID == "":
		return invalid("clientId is required")
	case p.Cwd == "":
		return invalid("cwd is required")
	case p.Command == "":
		return invalid("command is required")
	case p.Args == nil:
		return invalid("args is required; it may be []")
	}
	return nil
}

// Launched identifies a new supervised session.
type Launched struct {
	SupervisorSessionID string `json:"supervisorSessionId"`
	PID                 int    `json:"pid"`
}

// A Locator finds a session by at most one of its three ids.
type Locator struct {
	SupervisorSessionID *string `json:"supervisorSessionId,omitempty"`
	SessionID           *string `json:"sessionId,omitempty"`
	AdapterSessionID    *string `json:"adapterSessionId,omitempty"`
}

// Validate refuses more than one id.
func (l Locator) Validate() error {
	given := 0
	for _, id := range []*string{l.SupervisorSessionID, l.SessionID, l.AdapterSessionID} {
		if id != nil {
			given++
		}
	}
	if given > 1 {
		return invalid("give only one of supervisorSessionId, sessionId and adapterSessionId")
	}
	return nil
}

// Attachable is the answer to an attach probe.
type Attachable struct {
	Success             bool                `json:"success"`
	SupervisorSessionID string              `json:"supervisorSessionId,omitempty"`
	PID                 *int                `json:"pid,omitempty"`
	TerminalAttachment  *TerminalAttachment `json:"terminalAttachment,omitempty"`
}

// TerminalAttachment says whether a session has a terminal.
type TerminalAttachment struct {
	CanAttach bool `json:"canAttach"`
}

// Runtimes is a list of sessions.
type Runtimes struct {
	Runtimes []Runtime `json:"runtimes"`
}

// A Runtime is a session, with its times in milliseconds since 1970.
type Runtime struct {
	SupervisorSessionID string `json:"supervisorSessionId"`
	ClientID            string `json:"clientId"`
	PID                 *int   `json:"pid"`
	Status              Status `json:"status"`
	Cwd                 string `json:"cwd"`
	StartedAt           int64  `json:"startedAt"`
	SessionID           string `json:"sessionId,omitempty"`
	AdapterSessionID    string `json:"adapterSessionId,omitempty"`
	StoppedAt           int64  `json:"stoppedAt,omitempty"`
}

// SupervisorStopParams names a session to stop.
type SupervisorStopParams struct {
	Op
	SupervisorSessionID string `json:"supervisorSessionId"`
	Signal              string `json:"signal,omitempty"`
}

// Validate reports a missing parameter.
func (p SupervisorStopParams) Validate() error {
	if p.SupervisorSessionID == "" {
		return invalid("supervisorSessionId is required")
	}
	return nil
}

// Success says whether a call had anything to act on.
type Success struct {
	Success bool `json:"success"`
}
