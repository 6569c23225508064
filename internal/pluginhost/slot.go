package pluginhost

// A plugin while the daemon runs: its record, its state, and the calls in flight.

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// A slot is an installed plugin. It lasts through restarts and upgrades.
type slot struct {
	record  atomic.Pointer[Record]
	logs    logBook
	fence   fence
	changed bell.Bell // rings after each change of record or state

	streams     streamBook
	series      seriesBook
	resolutions resolutions
	pacer       atomic.Pointer[rate.Limiter] // see pace
	unanswered  atomic.Pointer[unanswered]

	editing     sync.Mutex // held through an update
	configuring sync.Mutex // held while configs go to the worker, so that the newest arrives last

	mu    sync.Mutex
	state state
	holds map[*hold]struct{}
	quit  func() // stops the supervisor and waits for it; nil if there has been none
}

// A state is where a plugin's worker is.
type state struct {
	status   api.PluginStatus
	failure  string
	retryAt  *time.Time
	restarts int
	worker   *Worker // nil unless it is ready
}

func newSlot(r *Record) *slot {
	s := &slot{state: state{status: api.PluginDisabled}, holds: map[*hold]struct{}{}}
	if r.Runs() {
		s.state.status = api.PluginStarting
	}
	s.record.Store(r)
	return s
}

// Record returns the plugin's record as it is now.
func (s *slot) Record() *Record { return s.record.Load() }

func (s *slot) now() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *slot) event(r *Record) api.PluginEvent {
	now := s.now()
	return api.PluginEvent{ID: r.ID, Version: r.Manifest.Version, Status: now.status, Error: now.failure}
}

// A hold is a call in flight, and what it needs.
type hold struct {
	company, capability string
	cancel              context.CancelCauseFunc
}

func (c *hold) refusal(r *Record) error {
	switch {
	case !r.Has(c.capability):
		return plugin.Errorf(plugin.CodeCapabilityDenied, "the plugin %s lacks the capability %s", r.ID, c.capability)
	case c.company != "" && !r.Serves(c.company):
		return plugin.Errorf(plugin.CodeScopeDenied, "the plugin %s is not enabled for the company %.80q", r.ID, c.company)
	}
	return nil
}

// hold fails unless the plugin has a company and a capability; either may be "".
// The context that it returns ends, with the refusal as its cause, once that is no longer so.
func (s *slot) hold(ctx context.Context, company, capability string) (_ context.Context, done func(), err error) {
	c := &hold{company: company, capability: capability}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := c.refusal(s.Record()); err != nil {
		return nil, nil, err
	}
	ctx, c.cancel = context.WithCancelCause(ctx)
	s.holds[c] = struct{}{}
	return ctx, func() {
		c.cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.holds, c)
	}, nil
}

// replace installs a new record, and ends the calls that it forbids.
func (s *slot) replace(r *Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Store(r)
	for c := range s.holds {
		if err := c.refusal(r); err != nil {
			c.cancel(err)
		}
	}
	s.changed.Ring()
}

// withdrawn returns the refusal that ended a held context, if one did.
func withdrawn(ctx context.Context) error {
	if cause := context.Cause(ctx); plugin.CodeOf(cause) != 0 {
		return cause
	}
	return nil
}

func errReplaced(id string) error {
	return wire.Errorf(api.CodeConflict, "the plugin %s was removed and installed again meanwhile; try again", id)
}
