package daemon

import (
	"context"
	"io"
	"net"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/session"
)

// identify says who a process is: the session whose holder is its nearest
// ancestor, or else the owner. A session runs as the owner, so it may do all
// that the owner may; its identity says whose mail and operations these are.
func identify(sessions *session.Service, pid int) dispatch.Caller {
	var id string
	for at := pid; at > 1; at, _ = proctree.Parent(at) { // a process that has exited has no ancestors
		if id = sessions.HolderOf(at); id != "" {
			break
		}
	}
	// What outlives its holder is adopted by init, or by the holder of a session that once
	// started a daemon. It must not take the mail of either.
	if own := proctree.Getenv(pid, "BERTH_SESSION"); own != "" && own != id && sessions.Orphaned(own) {
		id = own
	}
	if id == "" {
		return dispatch.Owner
	}
	return dispatch.Caller{ID: id, May: dispatch.Owner.May}
}

// greetWait is how long a holder may take to say whose connection it brings.
const greetWait = 10 * time.Second

// identifyScoped reads the line with which a holder opens a scoped connection,
// and nothing more. Whoever it names is confined, or else is refused.
func identifyScoped(sessions *session.Service, conn net.Conn) (caller dispatch.Caller, ok bool) {
	line := make([]byte, len(uuid.Nil.String())+1)
	_ = conn.SetReadDeadline(time.Now().Add(greetWait)) // a closed connection fails the read too
	_, err := io.ReadFull(conn, line)
	id, whole := strings.CutSuffix(string(line), "\n")
	if err != nil || !whole || conn.SetReadDeadline(time.Time{}) != nil {
		return caller, false
	}
	s, err := sessions.Show(context.Background(), api.Target{Session: id})
	if err != nil || s.ID != id || s.SandboxID == "" {
		return caller, false
	}
	return dispatch.Confined(s.ID, s.SandboxID), true
}
