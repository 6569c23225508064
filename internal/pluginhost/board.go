package pluginhost

// The board's methods, which package paperclip answers.

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/plugin"
)

func (h *Service) boardFeature() feature {
	var followers sync.WaitGroup
	return feature{
		bind: func(t *dispatch.Table) {
			h.adapter.Table, h.adapter.Work = t, h.Board
			for _, m := range paperclip.Methods() {
				serve(h, plugin.HostMethod[json.RawMessage, any]{Name: m.Name, Capability: m.Capability},
					func(ctx context.Context, c *Call, params json.RawMessage) (any, error) {
						if err := c.NeedCompany(); err != nil && m.Name != plugin.CompaniesList.Name {
							return nil, err
						}
						b := h.adapter.Board(ctx, c.Company, c.Plugin.ID)
						b.Worker = paperclip.Worker{Companies: c.Plugin.Companies, Has: c.Plugin.Has, Follow: func(run api.Run) {
							followers.Go(func() { h.followRun(c.Worker, run) })
						}}
						return m.Serve(b, &plugin.Request{Method: m.Name, Params: params})
					})
			}
		},
		close: followers.Wait,
	}
}

// followRun sends a worker what its message's run says, for as long as it could send that message.
func (h *Service) followRun(w *Worker, run api.Run) {
	ctx, done, err := w.hold(w.Context(), run.CompanyID, plugin.AgentSessionsSendMessage.Capability)
	if err != nil {
		return
	}
	defer done()
	err = h.adapter.Board(ctx, run.CompanyID, w.Record().ID).Follow(run, func(e plugin.AgentSessionEvent) error {
		return w.conn.Notify(ctx, nil, plugin.OnAgentSessionEvent.Name, e)
	})
	if err != nil && w.alive() {
		w.note("warn", "stopped sending the events of the run %s: %v", run.ID, cmp.Or(withdrawn(ctx), err))
	}
}

// serveBoard is serve for a method that reaches one company's board. What handle returns must decode as an R.
func serveBoard[P, R any](h *Service, m plugin.HostMethod[P, R], handle func(paperclip.Board, *Call, P) (any, error)) {
	serve(h, plugin.HostMethod[P, any](m), func(ctx context.Context, c *Call, p P) (any, error) {
		if err := c.NeedCompany(); err != nil {
			return nil, err
		}
		return handle(h.adapter.Board(ctx, c.Company, c.Plugin.ID), c, p)
	})
}
