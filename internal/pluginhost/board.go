package pluginhost

// The board's methods, which package paperclip answers.

import (
	"context"

	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/plugin"
)

func (h *Service) boardFeature() feature {
	return feature{bind: func(t *dispatch.Table) { h.adapter.Table, h.adapter.Work = t, h.Board }}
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
