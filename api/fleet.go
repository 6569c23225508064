package api

import (
	"strings"
	"time"
)

// Methods for other machines.
var (
	NodeList = declare[NodeListParams, Nodes]("node.list", PermAdmin,
		"Lists the other machines, and if asked their last known sessions. It never waits for one that is away.")
	HostAdd = declare[HostParams, Node]("host.add", PermAdmin,
		"Makes a machine that ssh reaches a node. One that cannot be reached now is added as offline.")
	HostRemove = declare[HostTarget, Node]("host.remove", PermAdmin,
		"Forgets a host. Its sessions keep running.")
)

// EventNodeChanged says that a node came, went, or has other sessions. Its data is a NodeChange.
const EventNodeChanged = "node.changed"

// CodeOffline says that another machine cannot be reached now.
const CodeOffline = "offline"

// The states of a node.
const (
	NodeOnline  = "online"
	NodeOffline = "offline"
	NodeRemoved = "removed" // only in an event
)

// The ways to reach a node.
const (
	ViaSSH  = "ssh"
	ViaNATS = "nats"
)

// Limits on nodes.
const (
	MaxHosts        = 256
	MaxNodeSessions = 2000 // that are listed of one node
)

// A Node is another machine's daemon.
type Node struct {
	Name     string     `json:"name"`
	Via      string     `json:"via"`           // ssh or nats
	URL      string     `json:"url,omitempty"` // of a host
	State    string     `json:"state"`         // online or offline
	Reason   string     `json:"reason,omitempty"`
	LastSeen *time.Time `json:"lastSeen"` // null if never
	Version  string     `json:"version,omitempty"`
	Control  bool       `json:"control"` // its sessions can be read, typed into and started from here
	Running  int        `json:"running"` // how many sessions
}

// A NodeChange names a node, and its state after a change.
type NodeChange struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// NodeListParams says how much to list.
type NodeListParams struct {
	Sessions bool `json:"sessions,omitempty"`
	All      bool `json:"all,omitempty"` // ended sessions too
	// Fresh asks each host first, and reports one that takes over 3 seconds as offline.
	Fresh bool `json:"fresh,omitempty"`
	// SSHAuthSock is the SSH agent to reach hosts with from now on.
	SSHAuthSock string `json:"sshAuthSock,omitempty"`
}

// Nodes is the other machines, by name.
type Nodes struct {
	Self     string    `json:"self"` // this machine's name
	Nodes    []Node    `json:"nodes"`
	Sessions []Session `json:"sessions"`
}

// HostParams is a host to add.
type HostParams struct {
	Op
	Name        string `json:"name"`
	URL         string `json:"url"` // ssh://[USER@]HOST[:PORT][?berth=PATH&home=FOLDER]
	SSHAuthSock string `json:"sshAuthSock,omitempty"`
}

// Validate reports the first bad parameter.
func (p HostParams) Validate() error { return CheckName(p.Name) }

// A HostTarget names a host.
type HostTarget struct {
	Op
	Name string `json:"name"`
}

// SplitNode takes NAME@NODE apart. Without an @, node is "".
func SplitNode(ref string) (session, node string) {
	session, node, _ = strings.Cut(ref, "@")
	return session, node
}

// AtNode returns NAME@NODE, or with no node, the name alone.
func AtNode(session, node string) string {
	if node == "" {
		return session
	}
	return session + "@" + node
}

// Ref returns what names s in a call, wherever it runs.
func (s Session) Ref() string { return AtNode(s.ID, s.Node) }
