package daemon

import (
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/session"
)

// identify says who a process is: the session whose holder is its nearest
// ancestor, or else the owner. A session runs as the owner, so it may do all
// that the owner may; its identity says whose mail and operations these are.
func identify(sessions *session.Service, pid int) dispatch.Caller {
	for pid > 1 {
		if id := sessions.HolderOf(pid); id != "" {
			return dispatch.Caller{ID: id, May: dispatch.Owner.May}
		}
		pid, _ = proctree.Parent(pid) // a process that has exited has no ancestors
	}
	return dispatch.Owner
}
