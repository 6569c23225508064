package api

import (
	"encoding/json"
	"time"
)

// Methods for environments: places to run in, which plugins provide.
var (
	EnvironmentAdd = declare[EnvironmentAddParams, Environment]("environment.add", PermAdmin,
		"Names a plugin's driver with a config, once the plugin has accepted that.")
	EnvironmentList = declare[Empty, []Environment]("environment.list", PermAdmin,
		"Lists the environments in order of name, with their leases.")
	EnvironmentProbe = declare[EnvironmentRef, EnvironmentHealth]("environment.probe", PermAdmin,
		"Asks an environment's provider whether it works.")
	EnvironmentRemove = declare[EnvironmentRemoveParams, Environment]("environment.remove", PermAdmin,
		"Deletes an environment, with the leases and templates that berth keeps for it.")
	EnvironmentSetUp = declare[EnvironmentSetupParams, EnvironmentSetup]("environment.setup", PermAdmin,
		"Starts or finds a sandbox for a person to prepare, or captures it as the environment's template, or cancels it.")
	EnvironmentLogin = declare[EnvironmentLoginParams, EnvironmentExit]("environment.login", PermAdmin,
		"Runs an agent's login on a terminal in a lease of its own, over streams.")
	EnvironmentIngress = declare[EnvironmentIngressParams, EnvironmentEndpoint]("environment.ingress", PermAdmin,
		"Returns an authenticated WebSocket address for a port in a running session's lease.")

	EnvironmentRun = declare[EnvironmentStreams, EnvironmentExit]("environment.run", PermControl,
		"For a session's relay: runs the session's command in its environment, once, over streams.")
	EnvironmentSignal = declare[EnvironmentSignalParams, Empty]("environment.signal", PermControl,
		"For a session's relay: passes a signal on to that command.")
	EnvironmentAwait = declare[Empty, Empty]("environment.await", PermControl,
		"For a session's relay: waits until its files are back and its lease is released, or fails with what is left undone.")
)

// Events of environments.
const (
	EventEnvironmentChanged = "environment.changed" // the data is an Environment, without its config or leases
	EventEnvironmentRemoved = "environment.removed" // likewise
	EventEnvironmentLease   = "environment.lease"   // the data is an EnvironmentLease
)

// MaxEnvironments is the most environments in a home.
const MaxEnvironments = 256

// An Environment is a plugin's driver with a config, for one company.
type Environment struct {
	ID        string             `json:"id"`
	Name      string             `json:"name"`
	CompanyID string             `json:"companyId"`
	Plugin    string             `json:"plugin"`
	Driver    string             `json:"driver"`
	Config    json.RawMessage    `json:"config,omitempty"`   // with references to secrets, never their values
	Template  string             `json:"template,omitempty"` // the one that was captured last
	CreatedAt time.Time          `json:"createdAt"`
	Leases    []EnvironmentLease `json:"leases,omitempty"`
	Warnings  []string           `json:"warnings,omitempty"` // of the call that returned it
}

// The states of a lease.
const (
	LeaseStarting  = "starting" // it has no work to bring back
	LeaseRunning   = "running"  // it may have
	LeaseReleasing = "releasing"
	LeaseIdle      = "idle"  // it is kept for the next run in its workspace
	LeaseSetup     = "setup" // a person prepares it
	LeaseEnded     = "ended" // only in an event
)

// An EnvironmentLease is berth's use of one of a provider's sandboxes.
type EnvironmentLease struct {
	ID          string `json:"id"`
	Environment string `json:"environment"` // its name
	State       string `json:"state"`
	Session     string `json:"session,omitempty"`   // its id
	Workspace   string `json:"workspace,omitempty"` // on the host
	Error       string `json:"error,omitempty"`     // why it could not be ended; berth tries again
}

// An EnvironmentRef names an environment.
type EnvironmentRef struct {
	Environment string `json:"environment"`
}

// EnvironmentAddParams is an environment to add.
type EnvironmentAddParams struct {
	Op
	Name    string          `json:"name"`
	Driver  string          `json:"driver"` // its key, or PLUGIN:KEY
	Company string          `json:"company,omitempty"`
	Config  json.RawMessage `json:"config,omitempty"`
}

// Validate reports the first bad parameter.
func (p EnvironmentAddParams) Validate() error {
	if len(p.Config) > MaxPluginConfig || len(p.Config) > 0 && p.Config[0] != '{' {
		return invalid("the config is a JSON object of at most %d bytes", MaxPluginConfig)
	}
	return CheckName(p.Name)
}

// EnvironmentRemoveParams names an environment to delete.
type EnvironmentRemoveParams struct {
	Op
	Environment string `json:"environment"`
	// Force gives up the files that have not come back, and whatever the provider fails to delete.
	Force bool `json:"force,omitempty"`
}

// EnvironmentHealth is a provider's answer to a probe.
type EnvironmentHealth struct {
	OK          bool                 `json:"ok"`
	Summary     string               `json:"summary"`
	Diagnostics []EnvironmentFinding `json:"diagnostics"`
	Features    []string             `json:"features"` // those of its optional ones that berth uses
}

// An EnvironmentFinding is one diagnostic of a probe.
type EnvironmentFinding struct {
	Severity string `json:"severity"` // info, warning or error
	Message  string `json:"message"`
}

// EnvironmentSetupParams is a step of a set-up. With neither switch, one is started unless there is one.
type EnvironmentSetupParams struct {
	Environment string `json:"environment"`
	Capture     bool   `json:"capture,omitempty"`
	Cancel      bool   `json:"cancel,omitempty"`
}

// Validate reports the first bad parameter.
func (p EnvironmentSetupParams) Validate() error {
	if p.Capture && p.Cancel {
		return invalid("give capture or cancel, not both")
	}
	return nil
}

// An EnvironmentSetup is where a set-up stands.
type EnvironmentSetup struct {
	Status    string   `json:"status"`
	Command   string   `json:"command,omitempty"` // the provider's, to connect with; berth neither runs nor stores it
	Token     string   `json:"token,omitempty"`
	ExpiresAt string   `json:"expiresAt,omitempty"`
	Template  string   `json:"template,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// EnvironmentStreams are as in [ExecParams].
type EnvironmentStreams struct {
	Stdin *uint32 `json:"stdin,omitempty"`
	Tag   string  `json:"tag"`
}

// EnvironmentLoginParams is a login to run.
type EnvironmentLoginParams struct {
	Environment string `json:"environment"`
	Agent       string `json:"agent"` // claude, codex or grok
	EnvironmentStreams
}

// Validate reports the first bad parameter.
func (p EnvironmentLoginParams) Validate() error {
	if p.Agent != AgentClaude && p.Agent != AgentCodex && p.Agent != "grok" {
		return invalid("a login is for claude, codex or grok, not %.80q", p.Agent)
	}
	return nil
}

// An EnvironmentExit is how a command in an environment ended.
type EnvironmentExit struct {
	ExitCode   int      `json:"exitCode"` // 128 plus its number after a signal
	Streams    []uint32 `json:"streams"`
	Credential string   `json:"credential,omitempty"` // the auth.json that a login wrote
}

// EnvironmentSignalParams names a signal.
type EnvironmentSignalParams struct {
	Signal string `json:"signal"`
}

// EnvironmentIngressParams names a port in a session's lease.
type EnvironmentIngressParams struct {
	Session string `json:"session"`
	Port    int    `json:"port"`
	Path    string `json:"path"`
}

// Validate reports the first bad parameter.
func (p EnvironmentIngressParams) Validate() error {
	if p.Port < 1 || p.Port > 65535 || p.Path == "" || p.Path[0] != '/' {
		return invalid("give a port from 1 to 65535, and a path that starts with /")
	}
	return nil
}

// An EnvironmentEndpoint is a way in to that port, for as long as the lease lasts.
type EnvironmentEndpoint struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"` // secret
}

// checkEnvironment refuses what a session in an environment cannot have.
func (p RunParams) checkEnvironment() error {
	switch {
	case p.Environment == "":
		return nil
	case p.Sandbox != nil || p.In != "":
		return invalid("a session runs in an environment or in a sandbox; give one or the other")
	case p.Mode == TTY || p.Size != Size{} || p.Bare || p.Trace:
		return invalid("a session in an environment is piped, and can be neither sized, bare nor traced")
	case p.Headless || p.Prompt != "" || p.Agent != "" && p.Agent != AgentNone:
		return invalid("berth cannot drive an agent in an environment; give it a command that reads its task, such as claude -p, without --agent, --headless or --prompt")
	case len(p.Command) == 0:
		return invalid("a session in an environment needs a command")
	}
	for name := range p.Env {
		if CheckSecretName(name) != nil {
			return invalid("the name of a variable in an environment has letters, digits and _, with no digit first; %.80q does not", name)
		}
	}
	return nil
}
