package pluginhost

// What plugins add to the console, and the tokens that open their UI folders.

import (
	"context"
	"crypto/rand"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// Tokens are stored so that an open page outlasts a restart of the daemon. Each is for one package.
var pageSchema = store.Schema{Name: "plugin-pages", Steps: []string{`
	CREATE TABLE plugin_page_tokens (
		plugin  TEXT PRIMARY KEY REFERENCES plugins (id) ON DELETE CASCADE,
		package TEXT NOT NULL,
		token   TEXT NOT NULL UNIQUE
	);
`}}

func (h *Service) pagesFeature() feature {
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginPages, h.listPages)
			dispatch.Bind(t, api.PluginReadPage, h.readPage)
		},
		changed: func(before, after *Record) {
			if before == nil || !showsPages(before) || showsPages(after) {
				return
			}
			if err := h.DB.Write(func(tx *store.Tx) error {
				_, err := tx.Exec("DELETE FROM plugin_page_tokens WHERE plugin = ?", after.ID)
				return err
			}); err != nil {
				slog.Warn("cannot delete the token of a plugin's pages", "plugin", after.ID, "error", err)
			}
		},
	}
}

// mayShowIn reports whether a plugin has the capability for a type of slot, or a launcher's zone.
func mayShowIn(r *Record, place string) bool {
	capability := manifest.CapabilityOfPlace(place)
	return capability != "" && r.Has(capability)
}

// grantedUI returns the slots and launchers that a plugin may show now.
func grantedUI(r *Record) ([]api.PluginSlot, []api.PluginLauncher) {
	slots, launchers := []api.PluginSlot{}, []api.PluginLauncher{}
	if !r.Runs() {
		return slots, launchers
	}
	var ui plugin.UI
	if r.Manifest.UI != nil {
		ui = *r.Manifest.UI
	}
	for _, s := range ui.Slots {
		if mayShowIn(r, s.Type) {
			slots = append(slots, api.PluginSlot(s))
		}
	}
	for _, l := range slices.Concat(ui.Launchers, r.Manifest.Launchers) {
		if mayShowIn(r, l.PlacementZone) && !slices.ContainsFunc(launchers, func(other api.PluginLauncher) bool { return other.ID == l.ID }) {
			launchers = append(launchers, api.PluginLauncher{
				ID: l.ID, DisplayName: l.DisplayName, Description: l.Description, PlacementZone: l.PlacementZone, ExportName: l.ExportName,
				EntityTypes: l.EntityTypes, Order: l.Order, Render: (*api.PluginLauncherRender)(l.Render),
				Action: api.PluginLauncherAction{Type: l.Action.Type, Target: l.Action.Target, Params: l.Action.Params},
			})
		}
	}
	return slots, launchers
}

func showsPages(r *Record) bool {
	slots, launchers := grantedUI(r)
	return len(slots)+len(launchers) > 0
}

// listPages keeps a plugin whose worker is restarting, or its pages would lose what was typed into them.
func (h *Service) listPages(ctx context.Context, _ api.Empty) ([]api.PluginUI, error) {
	all := []api.PluginUI{}
	for _, s := range h.slots() {
		r, now := s.Record(), s.now()
		if !showsPages(r) || now.status == api.PluginFailed && now.retryAt == nil {
			continue
		}
		ui := api.PluginUI{ID: r.ID, UUID: r.UUID, DisplayName: r.Manifest.DisplayName, Granted: r.Granted, UserID: dispatch.From(ctx).Caller.ID}
		ui.Slots, ui.Launchers = grantedUI(r)
		for _, id := range r.Companies {
			c, err := h.Companies.Find(id)
			if err != nil {
				return nil, err
			}
			ui.Companies = append(ui.Companies, c)
		}
		slices.SortStableFunc(ui.Companies, func(a, b api.Company) int { return a.CreatedAt.Compare(b.CreatedAt) })
		token, err := h.pageToken(s, r)
		if err != nil {
			return nil, err
		}
		if ui.Token = token; token != "" {
			all = append(all, ui)
		}
	}
	return all, nil
}

// pageToken returns the token of a record's package, or "" if the plugin has since been upgraded, disabled or removed.
func (h *Service) pageToken(s *slot, r *Record) (string, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	if now := s.Record(); now.Package != r.Package || !showsPages(now) {
		return "", nil
	}
	read := func() ([]string, error) {
		return store.All(h.DB, store.Value[string], "SELECT token FROM plugin_page_tokens WHERE plugin = ? AND package = ?", r.ID, r.Package)
	}
	tokens, err := read()
	if err == nil && len(tokens) == 0 {
		if err := h.DB.Write(func(tx *store.Tx) error {
			_, err := tx.Exec("INSERT OR REPLACE INTO plugin_page_tokens SELECT id, ?, ? FROM plugins WHERE id = ?", r.Package, rand.Text(), r.ID)
			return err
		}); err != nil {
			return "", err
		}
		tokens, err = read()
	}
	if len(tokens) == 0 {
		return "", err
	}
	return tokens[0], nil
}

func (h *Service) readPage(_ context.Context, p api.PluginReadPageParams) (file api.PluginPageFile, err error) {
	holders, err := store.All(h.DB, store.Value[string], "SELECT plugin || '/' || package FROM plugin_page_tokens WHERE token = ?", p.Token)
	if err != nil {
		return file, err
	}
	for _, s := range h.slots() {
		if r := s.Record(); slices.Contains(holders, r.ID+"/"+r.Package) && showsPages(r) {
			if file.Data = []byte{}; p.Path != "" {
				file.Data, err = readPageFile(r, p.Path)
			}
			return file, err
		}
	}
	return file, wire.Errorf(api.CodeNotFound, "this address is wrong, or its plugin was disabled, upgraded or removed; reload the console")
}

// readPageFile follows no link out of the UI folder, and its errors name no path of the host.
func readPageFile(r *Record, path string) ([]byte, error) {
	missing := wire.Errorf(api.CodeNotFound, "the UI folder of %s has no file %.200q", r.ID, path)
	pkg, err := os.OpenRoot(r.Dir)
	if err != nil {
		return nil, missing
	}
	defer pkg.Close()
	ui, err := pkg.OpenRoot(r.Manifest.Entrypoints.UI) // which fails for ""
	if err != nil {
		return nil, missing
	}
	defer ui.Close()
	info, err := fs.Stat(ui.FS(), path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, missing
	}
	if info.Size() > api.MaxPluginPageFile {
		return nil, wire.Errorf(wire.CodeLimit, "%.200q is larger than %d bytes; split the plugin's UI into more files", path, api.MaxPluginPageFile)
	}
	data, err := ui.ReadFile(path)
	if err != nil {
		return nil, missing
	}
	return data, nil
}
