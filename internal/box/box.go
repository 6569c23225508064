// Package box is what the processes of a sandbox agree on, and the way to them.
//
// A sandbox has a warden outside, which is its parent and runs its proxy; a
// keeper inside, which is pid 1 and moves files; and a runner inside for each
// session or command. None needs the daemon. They outlive upgrades, so their
// protocol only ever gains fields. What comes from inside is untrusted.
package box

import (
	"path/filepath"
	"time"

	"github.com/berth/berth/api"
)

// The names under which the berth binary takes each role.
const (
	WardenName = "berth-warden"
	KeeperName = "berth-keeper"
	RunnerName = "berth-runner"
)

// What berth puts in every sandbox, read-only.
const (
	Own      = "/.berth"
	BinPath  = Own + "/bin"
	Berth    = BinPath + "/berth"
	GatePath = Own + "/gate" // shows Dir.Gate
)

// ProxyAddress is where the proxy listens, inside.
const ProxyAddress = "127.0.0.1:18118"

// SocketVariable gives a sandboxed session the path of its scoped socket.
const SocketVariable = "BERTH_SOCKET"

// SandboxVariable gives every process in a sandbox that sandbox's name.
const SandboxVariable = "BERTH_SANDBOX"

// SocketName is the scoped socket's name, in its session's folder of the gate.
const SocketName = "berth.sock"

// A Dir is a sandbox's folder in the home. Its warden holds a lock on it.
type Dir string

// Layer returns the folder that holds the sandbox's own files, as a tree from
// its root. The sandbox writes it, so its links are never to be followed.
func (d Dir) Layer() string { return d.File("layer") }

// Gate returns a folder that the host writes and the sandbox only reads. It has one folder per session.
func (d Dir) Gate() string { return d.File("gate") }

// File returns the path of something else in the folder.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// A Spec is all that a sandbox is started from.
type Spec struct {
	ID           string `json:"id"`
	Name         string `json:"name"` // its host name too
	Dir          Dir    `json:"dir"`
	Socket       string `json:"socket"`       // the keeper's, on the host
	WardenSocket string `json:"wardenSocket"` // the warden's
	Binary       string `json:"binary"`       // shown at Berth

	// Lower are unchanging trees that lie under Dir.Layer, topmost first.
	Lower []string `json:"lower,omitempty"`
	// Mounts go on the layers in this order.
	Mounts []Mount `json:"mounts,omitempty"`
	// Hide are folders that a System mount must not show.
	Hide []string `json:"hide,omitempty"`
	// Folders are made inside if they are missing.
	Folders []string `json:"folders,omitempty"`
	// Links are made inside, from path to target, where nothing is in their place.
	Links map[string]string `json:"links,omitempty"`
	// Home is the HOME of the sandbox's user.
	Home string `json:"home"`
	// Empty says that no system folder comes from the host.
	Empty bool `json:"empty,omitempty"`

	HostNet bool             `json:"hostNet,omitempty"`
	Network Network          `json:"network"`
	Limits  api.SandboxLimit `json:"limits"`
	// Transient has the sandbox stop by itself once it has no process and no connection to its keeper.
	Transient bool `json:"transient,omitempty"`
	// ExpiresAt, unless zero, is when the warden kills all inside.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Cell makes it a sandbox of one program, which cannot nest and is under Landlock. It has
	// no sockets, its root is read-only, its /tmp is in memory, and it ends with the daemon.
	Cell bool `json:"cell,omitempty"`
}

// A Mount shows a file or folder of the host inside.
type Mount struct {
	// Source had no link in it when it was granted. One that has now is refused.
	Source   string `json:"source"`
	Target   string `json:"target"`
	Writable bool   `json:"writable,omitempty"`
	// System marks what is seen with no more rights than any user has, even when berth
	// is root. Such a Source may be missing, or be a link, which is then made inside.
	System bool `json:"system,omitempty"`
	// Optional marks a Source that is left out if it is missing.
	Optional bool `json:"optional,omitempty"`
	// Layered has no Source. It brings back what the layers have at Target, which an earlier mount covers.
	Layered bool `json:"layered,omitempty"`
}

// Network is what may cross the edge of a sandbox.
type Network struct {
	Name  string        `json:"name,omitempty"` // the sandbox's, for what a refusal advises
	Allow []string      `json:"allow,omitempty"`
	Ports []api.PortMap `json:"ports,omitempty"`
	// Plugin says that Name is a plugin's.
	Plugin bool `json:"plugin,omitempty"`
}

// An Address tells a holder how to run its session in a sandbox.
type Address struct {
	Socket string `json:"socket"` // the keeper's
	// Gate is the session's folder in Dir.Gate, where the holder listens at SocketName.
	Gate string `json:"gate"`
	// Daemon is the daemon's scoped socket. A connection to it opens with the session's id and a newline.
	Daemon string `json:"daemon"`
	// Starter is the berth command that starts a daemon, with this BERTH_HOME.
	Starter string `json:"starter"`
}

// The keeper's own methods. Neither has parameters or a result.
const (
	// MethodPause stops every other process in the sandbox, until MethodResume
	// or the end of that connection. A connection for a runner waits until then.
	MethodPause  = "keeper.pause"
	MethodResume = "keeper.resume"
)
