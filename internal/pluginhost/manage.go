package pluginhost

// The owner's methods for looking at, switching and removing plugins.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func (h *Service) bindManage(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginList, h.list)
	dispatch.Bind(t, api.PluginShow, h.show)
	dispatch.Bind(t, api.PluginCheckHealth, h.health)
	dispatch.Bind(t, api.PluginEnable, h.enable)
	dispatch.Bind(t, api.PluginDisable, h.disable)
	dispatch.Bind(t, api.PluginRestart, h.restartNow)
	dispatch.Bind(t, api.PluginTrust, h.trust)
	dispatch.Bind(t, api.PluginGrant, h.grant)
	dispatch.Bind(t, api.PluginRevoke, h.revoke)
	dispatch.Bind(t, api.PluginRemove, h.remove)
}

func (h *Service) describe(s *slot) (api.Plugin, error) {
	r, now := s.Record(), s.now()
	p := api.Plugin{
		ID: r.ID, UUID: r.UUID, Version: r.Manifest.Version, DisplayName: r.Manifest.DisplayName,
		Status: now.status, Error: now.failure, RetryAt: now.retryAt, Restarts: now.restarts, Trusted: r.Trusted, Source: r.Source,
		Capabilities: orNone(r.Manifest.Capabilities), Granted: orNone(r.Granted), Allow: orNone(r.Allow), Folders: orNone(r.Folders),
		Companies: []api.PluginCompany{}, SupportedMethods: []string{},
		Manifest: plugin.JSON(r.Manifest), InstalledAt: r.InstalledAt, UpdatedAt: r.UpdatedAt,
	}
	w := now.worker
	if w != nil {
		p.PID, p.Health, p.SupportedMethods = &w.process.pid, w.lastHealth(), orNone(w.supported)
	}
	companies, err := h.Companies.List()
	for _, c := range companies {
		if r.Serves(c.ID) {
			entry := api.PluginCompany{ID: c.ID, Name: c.Name, Configured: r.Config(c.ID) != nil}
			if w != nil {
				entry.ConfigError = w.configError(c.ID)
			}
			p.Companies = append(p.Companies, entry)
		}
	}
	return p, err
}

// orNone returns a copy of a list that JSON never shows as null.
func orNone[T any](list []T) []T { return append([]T{}, list...) }

func (h *Service) list(context.Context, api.Empty) ([]api.Plugin, error) {
	all := []api.Plugin{}
	for _, s := range h.slots() {
		p, err := h.describe(s)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func (h *Service) show(_ context.Context, p api.PluginRef) (api.Plugin, error) {
	s, err := h.find(p.Plugin)
	if err != nil {
		return api.Plugin{}, err
	}
	return h.describe(s)
}

func (h *Service) enable(ctx context.Context, p api.PluginSwitchParams) (api.Plugin, error) {
	c, err := h.Companies.Find(p.Company)
	if err != nil {
		return api.Plugin{}, err
	}
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		joins := !s.Record().Serves(c.ID) && (p.Company != "" || len(s.Record().Companies) == 0)
		if err := h.update(s, func(r *Record) error {
			if r.Enabled = true; joins {
				r.Companies = append(r.Companies, c.ID)
			}
			return nil
		}); err != nil {
			return err
		}
		if joins && s.Record().Config(c.ID) != nil {
			_ = h.applyConfig(ctx, s, c.ID) // a refusal shows as the company's configError
			return ctx.Err()
		}
		return h.revive(ctx, s)
	})
}

// revive starts a worker that should run and does not. The caller has the turn.
func (h *Service) revive(ctx context.Context, s *slot) error {
	if status := s.now().status; status == api.PluginFailed || status == api.PluginDisabled {
		return h.restart(ctx, s)
	}
	return s.settled(ctx)
}

func (h *Service) disable(ctx context.Context, p api.PluginSwitchParams) (api.Plugin, error) {
	c, err := h.Companies.Find(p.Company)
	if err != nil {
		return api.Plugin{}, err
	}
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		holdsConfig := s.Record().Serves(c.ID) && s.Record().Config(c.ID) != nil
		err := h.update(s, func(r *Record) error {
			if p.Company == "" {
				r.Enabled = false
			} else {
				r.Companies = slices.DeleteFunc(r.Companies, func(id string) bool { return id == c.ID })
			}
			return nil
		})
		if err != nil || s.Record().Runs() && !holdsConfig {
			return err
		}
		return h.restart(ctx, s) // the protocol has no other way to take a config back
	})
}

func (h *Service) restartNow(ctx context.Context, p api.PluginChangeParams) (api.Plugin, error) {
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		if !s.Record().Runs() {
			return wire.Errorf(api.CodeConflict, "the plugin %s is disabled; run berth plugin enable %[1]s", p.Plugin)
		}
		return h.restart(ctx, s)
	})
}

func (h *Service) trust(ctx context.Context, p api.PluginTrustParams) (api.Plugin, error) {
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		if s.Record().Trusted == p.Trusted {
			return nil
		}
		if err := h.update(s, func(r *Record) error {
			r.Trusted = p.Trusted
			return nil
		}); err != nil {
			return err
		}
		return h.restart(ctx, s)
	})
}

func (h *Service) grant(ctx context.Context, p api.PluginCapabilityParams) (api.Plugin, error) {
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		regained := p.Capability == plugin.EventsSubscribe.Capability && s.Record().revoked(p.Capability)
		w := s.now().worker
		if regained && w != nil && len(w.subscriptions.all()) == 0 { // it was refused them, and does not ask again
			s.halt()
			return cmp.Or(h.setGranted(s, p.Capability, true), h.restart(ctx, s))
		}
		if err := h.setGranted(s, p.Capability, true); err != nil {
			return err
		}
		return h.revive(ctx, s) // it may have failed for want of this
	})
}

// revoke takes no turn, so that a slow start or stop cannot delay it.
func (h *Service) revoke(ctx context.Context, p api.PluginCapabilityParams) (api.Plugin, error) {
	return h.editNow(ctx, p.Plugin, func(s *slot) error { return h.setGranted(s, p.Capability, false) })
}

func (h *Service) setGranted(s *slot, capability string, granted bool) error {
	return h.update(s, func(r *Record) error {
		if !slices.Contains(r.Manifest.Capabilities, capability) {
			return wire.Errorf(wire.CodeInvalidArgument,
				"the plugin %s does not ask for %.80q; berth plugin show %[1]s lists what it asks for", r.ID, capability)
		}
		r.Granted = slices.DeleteFunc(slices.Clone(r.Manifest.Capabilities), func(c string) bool {
			if c == capability {
				return !granted
			}
			return !r.Has(c)
		})
		return nil
	})
}

func (h *Service) remove(ctx context.Context, p api.PluginRemoveParams) (api.Plugin, error) {
	return h.withTurn(ctx, p.Plugin, func(s *slot) error {
		// Disabled first, it never runs again on half of its data.
		if err := h.update(s, func(r *Record) error {
			r.Enabled = false
			return nil
		}); err != nil {
			return err
		}
		h.rest(s, api.PluginDisabled)
		r := s.Record()
		for _, f := range slices.Backward(h.features) {
			if f.forget == nil {
				continue
			}
			if err := f.forget(ctx, r); err != nil && !p.Force {
				return wire.Errorf(api.CodeConflict, "%s is disabled, but not all of its data can be deleted: %v; --force leaves that behind", r.ID, err)
			}
		}
		if err := h.erase(s); err != nil {
			return err
		}
		s.note("info", "the plugin is removed") // which wakes those who follow its log
		discard(r.Home)
		return nil
	})
}

// erase deletes a stopped plugin's record, and with it the rows that refer to that.
func (h *Service) erase(s *slot) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	r := s.Record()
	return h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("DELETE FROM plugins WHERE id = ?", r.ID)
		tx.After(func() {
			h.mu.Lock()
			delete(h.plugins, r.ID)
			h.mu.Unlock()
			s.mu.Lock()
			s.state.status = api.PluginUninstalled
			s.mu.Unlock()
		})
		removed := api.PluginEvent{ID: r.ID, Version: r.Manifest.Version, Status: api.PluginUninstalled}
		return cmp.Or(err, h.Events.Append(tx, api.EventPluginRemoved, time.Now(), "", removed))
	})
}
