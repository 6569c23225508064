package api

import "time"

// Methods for the board's agents.
var (
	AgentAdd = declare[AgentParams, Agent]("agent.add", PermAdmin,
		"Adds a named way to launch a session, to which issues can be assigned.")
	AgentList = declare[AgentListParams, []Agent]("agent.list", PermObserve,
		"Lists a company's agents, oldest first.")
	AgentShow = declare[RowRef, Agent]("agent.show", PermObserve,
		"Returns an agent.")
	AgentEdit = declare[EditParams, Agent]("agent.edit", PermAdmin,
		"Changes an agent, for its later runs.")
	AgentRemove = declare[RowChange, Agent]("agent.remove", PermAdmin,
		"Terminates an agent, cancels its queued runs and frees its name. Its history stays.")
	AgentPause = declare[RowChange, Agent]("agent.pause", PermManage,
		"Keeps an agent's runs from starting. They wait in the queue.")
	AgentResume = declare[RowChange, Agent]("agent.resume", PermManage,
		"Lets an agent's runs start again.")
)

// The statuses of an agent.
const (
	AgentIdle       = "idle"
	AgentRunning    = "running"
	AgentPaused     = "paused"
	AgentFailed     = "error" // its last run failed
	AgentTerminated = "terminated"
)

// MaxAgentRuns is the most runs that one agent can have at once.
const MaxAgentRuns = 64

// An Agent is a named way to launch a session.
type Agent struct {
	Row
	Name         string          `json:"name"`
	Role         string          `json:"role"`
	Title        *string         `json:"title"`
	Icon         *string         `json:"icon"`
	Capabilities *string         `json:"capabilities"` // what it is good at, in prose
	ReportsTo    *string         `json:"reportsTo"`
	Command      []string        `json:"command"`
	Kind         string          `json:"kind"` // claude, codex, acp or none; if "", it is guessed from the command
	Headless     bool            `json:"headless"`
	Instructions string          `json:"instructions"`
	SkillIDs     []string        `json:"skillIds"`
	Sandbox      *SandboxOptions `json:"sandbox"`     // null for none
	Environment  string          `json:"environment"` // the name of the one that it runs in, if any
	Secrets      []string        `json:"secrets"`     // the names of those that it gets as variables
	MaxRuns      int             `json:"maxRuns"`     // at once
	// Node is the other machine that its runs are on, if any, and NodeDir their folder there; by default the home folder.
	Node    string `json:"node"`
	NodeDir string `json:"nodeDir"`
	// RunsAs is the local agent that stands for a plugin's: runs have its command, kind, sandbox and secrets.
	RunsAs *string `json:"runsAs"`

	Status          string     `json:"status"` // idle, running, paused, error or terminated
	PauseReason     *string    `json:"pauseReason"`
	PausedAt        *time.Time `json:"pausedAt"`
	LastHeartbeatAt *time.Time `json:"lastHeartbeatAt"` // when a run last started or ended
}

// AgentParams is an agent to add.
type AgentParams struct {
	Op
	In
	Name         string          `json:"name"`
	Command      []string        `json:"command"`
	Role         string          `json:"role,omitempty"`
	Title        string          `json:"title,omitempty"`
	Icon         string          `json:"icon,omitempty"`
	Capabilities string          `json:"capabilities,omitempty"`
	ReportsTo    string          `json:"reportsTo,omitempty"`
	Kind         string          `json:"kind,omitempty"`
	Headless     bool            `json:"headless,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	SkillIDs     []string        `json:"skillIds,omitempty"`
	Sandbox      *SandboxOptions `json:"sandbox,omitempty"`
	Environment  string          `json:"environment,omitempty"`
	Node         string          `json:"node,omitempty"`
	NodeDir      string          `json:"nodeDir,omitempty"`
	Secrets      []string        `json:"secrets,omitempty"`
	MaxRuns      *int            `json:"maxRuns,omitempty"` // 1 by default
}

// AgentListParams selects agents. Terminated ones are listed only by their status.
type AgentListParams struct {
	PageParams
	Status string `json:"status,omitempty"`
}
