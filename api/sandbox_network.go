package api

import "time"

// Methods for what crosses the edge of a sandbox's network.
var (
	SandboxAllow = declare[SandboxRulesParams, Sandbox]("sandbox.allow", PermAdmin,
		"Lets a sandbox reach more hosts, at once.")
	SandboxDeny = declare[SandboxRulesParams, Sandbox]("sandbox.deny", PermAdmin,
		"Removes the rules that the given ones cover, and closes the connections that relied on them. It fails if a wider rule would keep a host open.")
	SandboxRefusals = declare[SandboxTarget, []Refusal]("sandbox.refusals", PermObserve,
		"Lists what a sandbox was lately refused, oldest first, with each host and port once.")
	SandboxPort = declare[SandboxPortParams, ForwardedPort]("sandbox.port", PermAdmin,
		"Forwards a loopback port of the host to one in a sandbox, or stops doing so.")
)

// EventSandboxRefused has a Refusal as its data.
const EventSandboxRefused = "sandbox.refused"

// MaxRefusals is how many of a sandbox's refusals are listed.
const MaxRefusals = 200

// The reasons for a refusal.
const (
	RefusedNoRule  = "no_rule"         // no rule names the host and port
	RefusedAddress = "private_address" // the name is allowed, but its address is not public and no rule names it
)

// A Refusal is a connection that a sandbox was not let make.
type Refusal struct {
	SandboxID string    `json:"sandboxId"`
	Sandbox   string    `json:"sandbox"` // its name
	Time      time.Time `json:"time"`
	Host      string    `json:"host"`
	Port      int       `json:"port"`
	Reason    string    `json:"reason"`
	// Rule is what to give sandbox.allow to lift the refusal. It is empty where the name leads to no address that a rule can name.
	Rule string `json:"rule"`
	// Missed counts the refusals before this one that came too fast to be recorded.
	Missed int `json:"missed,omitempty"`
	// Allowed says, in a list, that the sandbox's rules now cover Rule.
	Allowed bool `json:"allowed,omitempty"`
}

// SandboxRulesParams gives rules, as in SandboxOptions.Allow.
type SandboxRulesParams struct {
	Op
	Sandbox string   `json:"sandbox"`
	Rules   []string `json:"rules"`
}

// Validate reports a bad number of rules.
func (p SandboxRulesParams) Validate() error {
	if len(p.Rules) < 1 || len(p.Rules) > MaxGrants {
		return invalid("give 1 to %d rules, not %d", MaxGrants, len(p.Rules))
	}
	return nil
}

// SandboxPortParams names a port inside a sandbox.
type SandboxPortParams struct {
	Op
	Sandbox string `json:"sandbox"`
	Port    int    `json:"port"`
	// HostPort is by default the same as Port if that is free, and else any.
	HostPort int `json:"hostPort,omitempty"`
	// Close ends the forwarding, and its connections.
	Close bool `json:"close,omitempty"`
}

// Validate reports the first bad parameter.
func (p SandboxPortParams) Validate() error {
	switch {
	case p.Port < 1 || p.Port > 65535:
		return invalid("a port is from 1 to 65535, not %d", p.Port)
	case p.HostPort < 0 || p.HostPort > 65535:
		return invalid("a port is from 1 to 65535, not %d", p.HostPort)
	case p.Close && p.HostPort != 0:
		return invalid("to close a port, name only the one inside")
	}
	return nil
}

// A ForwardedPort says where on the host a sandbox's port is reached.
type ForwardedPort struct {
	PortMap
	Address string `json:"address"` // like 127.0.0.1:3000
}
