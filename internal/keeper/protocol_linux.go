package keeper

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
)

// A keeper has a tether to its warden as descriptor 3. The warden sends:
//
//  1. A Plan.
//  2. If that is Mapped, each rootfs.Tree.
//  3. A Charge, with the listening socket. The keeper answers with a Report.
//  4. Any number of Orders.
//
// A cell's Charge comes with a tether to the daemon in place of the socket. There the
// daemon sends a Program three times, once with each standard stream. The keeper answers
// with a Report and a pidfd, and when the program has ended, with its syscall.WaitStatus.
const tetherFD = 3

// A Plan says what sandbox to set up.
type Plan struct {
	Spec box.Spec `json:"spec"`
	// Mapped says that berth is root. The keeper then becomes MappedID, and its mounts come ready made.
	Mapped bool `json:"mapped,omitempty"`
}

// MappedID is the uid and gid inside when berth is root.
const MappedID = 1000

// A Charge is what a confined keeper needs to know. It names nothing of the host's.
type Charge struct {
	Transient bool             `json:"transient,omitempty"`
	Mapped    bool             `json:"mapped,omitempty"`
	Rlimits   api.SandboxLimit `json:"rlimits"` // the limits that no cgroup enforces
	Cell      bool             `json:"cell,omitempty"`
}

// A Program is what a cell runs, and the paths inside that Landlock leaves it.
type Program struct {
	Argv     []string `json:"argv"`
	Env      []string `json:"env"`
	Dir      string   `json:"dir"`
	Readable []string `json:"readable"`
	Writable []string `json:"writable"`
}

// A Report says that something is done, or why not.
type Report struct {
	Code    string `json:"code,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Denied says that the kernel refused a step.
	Denied bool `json:"denied,omitempty"`
}

// An Order asks a running keeper for one thing.
type Order struct {
	// Socket is an address family. The answer is a Report with a new TCP socket.
	Socket int `json:"socket,omitempty"`
	// Stop has every process sent SIGTERM, and the keeper exit after the last.
	Stop bool `json:"stop,omitempty"`
}
