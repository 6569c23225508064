package provider

// What login terminals and duplex channels share: a pair of ids, and a close by the host's one.

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	maxRoutes = 1024
	// maxClosed is how many closed routes are remembered.
	maxClosed = 4096
	// cleanupWait is well within the 10 s after which Paperclip kills a worker that has not confirmed a close.
	cleanupWait = 3 * time.Second
	// maxStall is how long output waits for a host that does not read it.
	maxStall = time.Hour
)

// A route is a program that the host talks to. It stays after the program's end, until the host closes it.
type route struct {
	plugin.Channel
	input  *io.PipeWriter
	stop   context.CancelFunc // kills the program
	ended  chan struct{}      // closed once it is gone, and nothing more will be sent
	closed atomic.Bool
}

// tell sends a notification, unless the route is closed: Paperclip kills a worker for that.
func tell[P any](r *route, host *plugin.Host, m plugin.HostMethod[P, plugin.Void], params P) error {
	if r.closed.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(host.Context(), maxStall)
	defer cancel()
	_, err := m.Call(ctx, host, params)
	return err
}

// A program serves a route until it ends, or u.ctx does. It calls started once it
// runs, before it sends anything, and returns an error only if it never did.
type program func(u use, r *route, input io.Reader, started func()) error

type routes struct {
	mu     sync.Mutex
	live   map[string]*route // by the host's id
	closed map[string]string // from the host's id to ours, which is empty if the close came first
	order  []string          // of closed
}

// open starts a program in a lease, and lets it send once the host has been told its id.
func (p *provider) open(ctx context.Context, host *plugin.Host, rs *routes, id, company, lease string, run program) (plugin.Channel, error) {
	if id == "" || len(id) > api.MaxLocator {
		return plugin.Channel{}, invalid("hostRouteId must have 1 to %d bytes", api.MaxLocator)
	}
	life, stop := context.WithCancel(host.Context())
	input, w := io.Pipe()
	r := &route{Channel: plugin.Channel{HostRouteID: id, WorkerSessionID: uuid.NewString()}, input: w, stop: stop, ended: make(chan struct{})}
	if err := rs.add(r); err != nil {
		stop()
		return plugin.Channel{}, err
	}
	outcome, replied := make(chan error, 2), make(chan struct{})
	plugin.AfterReply(ctx, func() { close(replied) })
	go func() {
		defer close(r.ended)
		defer input.Close()
		defer stop()
		u, err := p.use(life, company, lease, standing)
		if err == nil {
			defer u.done()
			err = run(u, r, input, func() {
				outcome <- nil
				select {
				case <-replied:
				case <-u.ctx.Done():
				}
			})
		}
		outcome <- err
	}()
	err := <-outcome
	if err != nil {
		rs.forget(r)
	}
	return r.Channel, err
}

func (rs *routes) add(r *route) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	switch ours, closed := rs.closed[r.HostRouteID]; {
	case rs.live[r.HostRouteID] != nil:
		return wire.Errorf(api.CodeConflict, "route %q is open already", r.HostRouteID)
	case closed && ours == "": // its close overtook this call
		return wire.Errorf(api.CodeConflict, "route %q has been closed", r.HostRouteID)
	case len(rs.live) >= maxRoutes:
		return wire.Errorf(wire.CodeLimit, "%d routes are open, which is the limit; close some", maxRoutes)
	case rs.live == nil:
		rs.live = map[string]*route{}
	}
	rs.live[r.HostRouteID] = r
	return nil
}

func (rs *routes) forget(r *route) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.live[r.HostRouteID] == r {
		delete(rs.live, r.HostRouteID)
	}
}

// pair returns the open route that has both ids.
func (rs *routes) pair(c plugin.Channel) (*route, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r := rs.live[c.HostRouteID]; r != nil && r.Channel == c {
		return r, nil
	}
	return nil, invalid("no open route has hostRouteId %.80q and workerSessionId %.80q", c.HostRouteID, c.WorkerSessionID)
}

// session returns the open route that has this id of ours.
func (rs *routes) session(id string) (*route, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.live {
		if r.WorkerSessionID == id {
			return r, nil
		}
	}
	return nil, invalid("no open route has workerSessionId %.80q", id)
}

// write drops what comes too late for the program, whose exit the host is told of.
func (r *route) write(data []byte) {
	if len(data) > 0 {
		_, _ = r.input.Write(data)
	}
}

// close goes by the host's id alone, and can be repeated.
func (rs *routes) close(ctx context.Context, _ *plugin.Host, c plugin.ClosingChannel) (plugin.ClosingChannel, error) {
	r, ours := rs.retire(c.HostRouteID)
	if r != nil {
		r.closed.Store(true)
		r.stop()
		select {
		case <-r.ended:
		case <-time.After(cleanupWait):
		case <-ctx.Done():
		}
	}
	return plugin.ClosingChannel{HostRouteID: c.HostRouteID, WorkerSessionID: ours}, nil
}

func (rs *routes) retire(id string) (r *route, ours string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.closed == nil {
		rs.closed = map[string]string{}
	}
	ours, known := rs.closed[id]
	if r = rs.live[id]; r != nil {
		ours = r.WorkerSessionID
		delete(rs.live, id)
	}
	if rs.closed[id] = ours; !known {
		if rs.order = append(rs.order, id); len(rs.order) > maxClosed {
			delete(rs.closed, rs.order[0])
			rs.order = rs.order[1:]
		}
	}
	return r, ours
}
