package pluginhost

// The way past an event that kills each worker. That is for the owner to take,
// since the host cannot tell such an event from a worker that dies anyway.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// unanswered is an event that was in flight when a worker ended, and is still owed.
type unanswered struct {
	cursor        int64
	kind, company string
}

// skipAdvice is for the error of a plugin that stays down.
func (s *slot) skipAdvice() string {
	e := s.unanswered.Load()
	if e == nil {
		return ""
	}
	return fmt.Sprintf("; if the event %d (%s), which it has not answered, is the cause, berth plugin skip %s gives that up", e.cursor, e.kind, s.Record().ID)
}

// skipEvent implements plugin.skip.
func (h *Service) skipEvent(ctx context.Context, p api.PluginChangeParams) (api.Plugin, error) {
	return h.withTurn(ctx, p.Plugin, func(s *slot) (err error) {
		e := s.unanswered.Load()
		if e == nil {
			return wire.Errorf(api.CodeConflict, "no worker of %s has left an event unanswered; see berth plugin logs %[1]s", p.Plugin)
		}
		s.halt()
		if now := s.unanswered.Load(); now != nil && *now == *e { // or else it was answered just now
			d := &delivery{h: h, w: &Worker{slot: s}, id: p.Plugin}
			err = d.giveUp(e.cursor, e.cursor, e.company, "the owner skipped "+e.kind)
		}
		return cmp.Or(err, h.restart(ctx, s))
	})
}
