package warden

import (
	"os"

	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

// A Command is the one program of a cell.
type Command struct {
	Argv  []string // the first is an absolute path inside
	Env   []string
	Dir   string
	Stdio [3]*os.File // the caller closes its own
}

// A Cell is a running sandbox of one program. It has no socket and no record,
// and ends with that program or with the process that started it.
type Cell struct {
	PID    int        // the program's, on the host; 0 if that ended at once
	Warden *wire.Peer // serves the proxy's methods

	// Terminate sends SIGTERM to every process inside, and Kill ends them all.
	Terminate, Kill func()
	// Wait is called once, and returns when the program has ended and nothing of the cell is left.
	Wait func() proctree.Status
}
