package pluginhost

// Installing a plugin.

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func (h *Service) bindInstall(t *dispatch.Table) { dispatch.Bind(t, api.PluginInstall, h.install) }

func (h *Service) install(ctx context.Context, p api.PluginInstallParams) (api.Plugin, error) {
	var m plugin.Manifest
	text, err := os.ReadFile(filepath.Join(p.Source, "manifest.json"))
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return api.Plugin{}, wire.Errorf(wire.CodeInvalidArgument, "cannot read the manifest: %v", err)
	}
	dir, err := h.stage()
	if err != nil {
		return api.Plugin{}, err
	}
	defer discard(dir)
	if err := os.CopyFS(dir, os.DirFS(p.Source)); err != nil {
		return api.Plugin{}, err
	}
	return h.admit(ctx, dir, m, func(_, r *Record) error {
		r.Source, r.Trusted = p.Source, r.Trusted || p.Trusted
		return nil
	})
}
