package pluginhost

// Each company's config of a plugin: checking it, saving it and handing it over.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/conform"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func (h *Service) bindConfig(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginConfigGet, h.config)
	dispatch.Bind(t, api.PluginConfigure, h.configure)
	serve(h, plugin.ConfigGet, func(_ context.Context, c *Call, _ plugin.ConfigGetParams) (plugin.Object, error) {
		return c.Plugin.Config(c.Company), c.NeedCompany()
	})
}

func (h *Service) config(_ context.Context, p api.PluginCompanyRef) (api.PluginConfig, error) {
	s, err := h.find(p.Plugin)
	if err != nil {
		return api.PluginConfig{}, err
	}
	c, err := h.Companies.Find(p.Company)
	return api.PluginConfig{Plugin: p.Plugin, CompanyID: c.ID, Config: plugin.JSON(s.Record().Config(c.ID))}, err
}

func (h *Service) configure(ctx context.Context, p api.PluginConfigureParams) (saved api.PluginConfig, err error) {
	c, err := h.Companies.Find(p.Company)
	if err != nil {
		return saved, err
	}
	var config plugin.Object
	if err := json.Unmarshal(p.Config, &config); err != nil {
		return saved, wire.Errorf(wire.CodeInvalidArgument, "cannot read the config: %v", err)
	}
	saved = api.PluginConfig{Plugin: p.Plugin, CompanyID: c.ID, Config: plugin.JSON(config)}
	_, err = h.withTurn(ctx, p.Plugin, func(s *slot) error {
		if err := conform.Check(s.Record().Manifest.InstanceConfigSchema, config); err != nil {
			return wire.Errorf(wire.CodeInvalidArgument, "the config does not fit the schema of %s: %v", p.Plugin, err)
		}
		if err := s.settled(ctx); err != nil {
			return err
		}
		// A worker is not shown the config of a company that it does not serve.
		if w := s.now().worker; w != nil && s.Record().Serves(c.ID) {
			if saved.Warnings, err = w.validateConfig(ctx, config); err != nil {
				return err
			}
		}
		if err := h.update(s, func(r *Record) error {
			if i := slices.IndexFunc(r.Configs, func(old SavedConfig) bool { return old.Company == c.ID }); i >= 0 {
				r.Configs[i].Config = config
			} else {
				r.Configs = append(r.Configs, SavedConfig{c.ID, config})
			}
			return nil
		}); err != nil || !s.Record().Serves(c.ID) {
			return err
		}
		if err := h.applyConfig(ctx, s, c.ID); err != nil {
			return wire.Errorf(api.CodePluginError, "the config is saved, but %v", err)
		}
		return nil
	})
	return saved, err
}

// validateConfig returns the worker's warnings about a config, or why it is refused.
func (w *Worker) validateConfig(ctx context.Context, config plugin.Object) ([]string, error) {
	id := w.Record().ID
	verdict, err := Invoke(ctx, w, "", plugin.ValidateConfig, plugin.ValidateConfigParams{Config: config}, callTimeout)
	switch {
	case unimplemented(err):
		return nil, nil
	case err != nil:
		return nil, explain(id, err)
	case !verdict.OK:
		reasons := append([]string{id + " refuses the config"}, verdict.Errors...)
		return nil, wire.Errorf(wire.CodeInvalidArgument, "%s", shorten(strings.Join(reasons, ": "), maxFailure))
	}
	return verdict.Warnings, nil
}

// applyConfig brings a company's saved config into effect, if need be with a restart. The caller has the turn.
func (h *Service) applyConfig(ctx context.Context, s *slot, company string) (err error) {
	s.configuring.Lock()
	w := s.now().worker
	if w != nil {
		err = w.sendConfig(company)
	}
	s.configuring.Unlock()
	if w == nil || unimplemented(err) || plugin.CodeOf(err) == plugin.CodeWorkerUnavailable {
		return h.restart(ctx, s) // which also revives a worker that failed for want of a config
	} else if err != nil {
		return errors.New(w.configError(company))
	}
	return nil
}

// replayConfigs gives a new worker its companies' configs. Their order never
// changes, so a worker that holds only one holds the same after each start.
func (w *Worker) replayConfigs() error {
	r := w.Record()
	for _, c := range r.Configs {
		if r.Serves(c.Company) && plugin.CodeOf(w.sendConfig(c.Company)) == plugin.CodeWorkerUnavailable {
			return errGone
		}
	}
	return w.ctx.Err()
}

// sendConfig makes one configChanged call, and keeps a refusal for the owner to see.
func (w *Worker) sendConfig(company string) error {
	params := plugin.ConfigChangedParams{Config: w.Record().Config(company), CompanyID: company}
	_, err := Invoke(w.ctx, w, company, plugin.ConfigChanged, params, callTimeout)
	if err == nil || unimplemented(err) {
		w.refusals.Delete(company)
		return err
	}
	why := fmt.Sprint("the worker did not take it: ", err)
	if plugin.CodeOf(err) == plugin.CodeCrossTenantConfig {
		why = "the worker holds another company's, and refuses a different one (CROSS_TENANT_CONFIG); " +
			"give both the same config, or disable the plugin for one"
	}
	w.refusals.Store(company, shorten(why, maxFailure))
	w.note("error", "the config of company %s: %s", company, why)
	return err
}

// configError says why the worker refused a company's config; "" if it did not.
func (w *Worker) configError(company string) string {
	stored, _ := w.refusals.Load(company)
	why, _ := stored.(string)
	return why
}
