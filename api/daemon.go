package api

// The daemon's own methods.
var (
	DaemonStatus = declare[Empty, Daemon]("daemon.status", PermObserve,
		"Describes the daemon.")
	DaemonStop = declare[Empty, Empty]("daemon.stop", PermAdmin,
		"Makes the daemon exit. Sessions keep running.")
)

// Daemon describes a home's daemon. PID and Version are null when none runs.
type Daemon struct {
	Running bool    `json:"running"`
	PID     *int    `json:"pid"`
	Socket  string  `json:"socket"`
	Version *string `json:"version"`
}
