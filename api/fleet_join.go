package api

import "strings"

// Methods for being a node of a fleet.
var (
	FleetJoin = declare[JoinParams, Membership]("fleet.join", PermAdmin,
		"Makes this machine a node of the fleet on a NATS server. Joining again under the same name changes the settings.")
	FleetLeave = declare[LeaveParams, Membership]("fleet.leave", PermAdmin,
		"Leaves the fleet and forgets its nodes. The name is freed if NATS can be reached.")
	FleetStatus = declare[Empty, Membership]("fleet.status", PermAdmin,
		"Tells which fleet this machine has joined, and whether it reaches it.")
)

// Events of this machine's membership. Their data is a Membership.
const (
	EventFleetJoined = "fleet.joined"
	EventFleetLeft   = "fleet.left"
)

// MaxFleetNodes is how many nodes a fleet may have.
const MaxFleetNodes = 2000

// JoinParams is a fleet to join.
type JoinParams struct {
	Op
	URL  string `json:"url"` // tls://HOST:PORT or nats://HOST:PORT; several are separated by commas
	Node string `json:"node"`
	// Credential is the text of this node's file from berth fleet init. Without
	// it the server must be open to all, and a node's name proves nothing.
	Credential string `json:"credential,omitempty"`
	// AllowControl lets every node read, type into and start sessions here.
	AllowControl bool `json:"allowControl,omitempty"`
	// Replace takes the name from the machine that has it.
	Replace bool `json:"replace,omitempty"`
}

// Validate reports the first bad parameter.
func (p JoinParams) Validate() error { return CheckFleetName(p.Node) }

// LeaveParams has only an operation.
type LeaveParams struct{ Op }

// A Membership is this machine's place in a fleet.
type Membership struct {
	Joined       bool   `json:"joined"`
	Node         string `json:"node,omitempty"`
	URL          string `json:"url,omitempty"`
	AllowControl bool   `json:"allowControl"`
	Open         bool   `json:"open,omitempty"` // it joined without a credential
	Connected    bool   `json:"connected"`
	Reason       string `json:"reason,omitempty"` // why it is not connected or misses a node, or after leaving, why its name is still taken
}

// CheckFleetName reports whether a node of a fleet can have name, which is one token of a NATS subject.
func CheckFleetName(name string) error {
	if strings.Contains(name, ".") {
		return invalid("bad node name %.80q: in a fleet it cannot have a '.'", name)
	}
	return CheckName(name)
}
