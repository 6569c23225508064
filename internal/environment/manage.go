package environment

// Adding, listing, probing and removing environments.

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/conform"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// reuseKey is the one key of a config that is the host's, whatever the driver's schema says.
const reuseKey = "reuseLease"

func (s *Service) add(ctx context.Context, p api.EnvironmentAddParams) (added api.Environment, err error) {
	company, err := s.Companies.Find(p.Company)
	if err != nil {
		return added, err
	}
	e := &record{Environment: api.Environment{
		ID: uuid.NewString(), Name: p.Name, CompanyID: company.ID, CreatedAt: store.Now(),
	}}
	if e.Plugin, e.Driver, err = s.plugins.FindDriver(p.Driver); err != nil {
		return added, err
	}
	config := plugin.Object{}
	if len(p.Config) > 0 {
		if err := json.Unmarshal(p.Config, &config); err != nil {
			return added, wire.Errorf(wire.CodeInvalidArgument, "cannot read the config: %v", err)
		}
	}
	var warnings []string
	err = s.plugins.WithDriver(ctx, e.Plugin, e.Driver, e.CompanyID, func(ctx context.Context, d *pluginhost.Driver) (err error) {
		config, warnings, err = s.validate(ctx, provider{Driver: d}, config)
		return err
	})
	if err != nil {
		return added, err
	}
	e.Config = plugin.JSON(config)
	added = e.Environment
	added.Warnings = warnings
	return added, s.DB.Write(func(tx *store.Tx) error {
		same, err := store.All(tx, store.Value[bool], "SELECT name = ? FROM environments ORDER BY 1 DESC", e.Name)
		switch {
		case err != nil:
			return err
		case len(same) > 0 && same[0]:
			return wire.Errorf(api.CodeNameTaken, "there is an environment named %s; choose another name, or remove that one", e.Name)
		case len(same) >= api.MaxEnvironments:
			return wire.Errorf(wire.CodeLimit, "there are %d environments, which is the limit; remove one", api.MaxEnvironments)
		}
		return cmp.Or(s.save(tx, e), dispatch.From(ctx).Op.Finish(tx, added))
	})
}

// validate returns a config as it is to be stored. The driver sees only the names of its secrets.
func (s *Service) validate(ctx context.Context, p provider, config plugin.Object) (_ plugin.Object, warnings []string, _ error) {
	own := maps.Clone(config)
	if _, ok := own[reuseKey].(bool); ok {
		delete(own, reuseKey)
	}
	if err := conform.Check(p.ConfigSchema, own); err != nil {
		return nil, nil, wire.Errorf(wire.CodeInvalidArgument, "the config does not fit the schema of the driver %s: %v", p.DriverKey, err)
	} else if !p.Supports(plugin.EnvironmentAcquireLease.Name, plugin.EnvironmentExecute.Name) {
		return nil, nil, wire.Errorf(api.CodeUnsupported, "the driver %s cannot both lease a sandbox and execute in it", p.DriverKey)
	} else if config[reuseKey] == true && !p.has(reuse) {
		return nil, nil, p.need(reuse)
	}
	shown, err := s.resolve(config, func(name, _ string) string { return name })
	if err != nil || !p.Supports(plugin.EnvironmentValidateConfig.Name) {
		return config, nil, err
	}
	verdict, err := ask(ctx, p, plugin.EnvironmentValidateConfig, plugin.ValidateEnvironmentParams{DriverKey: p.DriverKey, Config: shown})
	switch {
	case err != nil:
		return nil, nil, err
	case !verdict.OK:
		return nil, nil, wire.Errorf(wire.CodeInvalidArgument, "the driver %s refuses the config: %.4096s", p.DriverKey, strings.Join(verdict.Errors, "; "))
	case verdict.NormalizedConfig == nil:
		return config, verdict.Warnings, nil
	case hasReference(map[string]any(verdict.NormalizedConfig)) || len(plugin.JSON(verdict.NormalizedConfig)) > api.MaxPluginConfig:
		return nil, nil, wire.Errorf(api.CodePluginError, "the driver %s made the config too long, or refer to a secret of its own choice", p.DriverKey)
	}
	for key, part := range config {
		if key == reuseKey || hasReference(part) {
			verdict.NormalizedConfig[key] = part
		}
	}
	return verdict.NormalizedConfig, verdict.Warnings, nil
}

func (s *Service) list(context.Context, api.Empty) ([]api.Environment, error) {
	records, err := store.All(s.DB, store.JSON[*record], "SELECT doc FROM environments ORDER BY name")
	leases, failure := s.leases("true")
	all := make([]api.Environment, len(records))
	for i, e := range records {
		for _, l := range leases {
			if l.Environment == e.Name {
				e.Leases = append(e.Leases, l.EnvironmentLease)
			}
		}
		all[i] = e.Environment
	}
	return all, cmp.Or(err, failure)
}

// probe tries a lease itself if the driver has no probe.
func (s *Service) probe(ctx context.Context, ref api.EnvironmentRef) (health api.EnvironmentHealth, _ error) {
	e, err := s.find(ref.Environment)
	if err != nil {
		return health, err
	}
	err = s.with(ctx, e, func(ctx context.Context, p provider) (err error) {
		found := plugin.ProbeResult{OK: true, Summary: "A command ran in a new lease."}
		if p.Supports(plugin.EnvironmentProbe.Name) {
			found, err = ask(ctx, p, plugin.EnvironmentProbe, p.env)
		} else {
			err = s.briefly(ctx, e, p, func(r remote) error {
				_, err := r.shell(ctx, nil, "true")
				return err
			})
		}
		health = api.EnvironmentHealth{OK: found.OK, Summary: found.Summary, Diagnostics: []api.EnvironmentFinding{}, Features: p.features()}
		for _, d := range found.Diagnostics {
			health.Diagnostics = append(health.Diagnostics, api.EnvironmentFinding{Severity: d.Severity, Message: d.Message})
		}
		return err
	})
	return health, err
}

func (s *Service) remove(ctx context.Context, p api.EnvironmentRemoveParams) (gone api.Environment, _ error) {
	err := s.edit(ctx, p.Environment, func(e *record) error {
		leases, err := s.leases("environment = ?", e.Name)
		if err != nil {
			return err
		}
		for _, l := range leases {
			if l.Error == "" && (l.State == api.LeaseStarting || l.State == api.LeaseRunning) {
				return wire.Errorf(api.CodeConflict, "the environment %s is in use; stop its sessions and logins first", e.Name)
			} else if l.State == api.LeaseRunning && !p.Force {
				return wire.Errorf(api.CodeUnmergedWork, "files have yet to come back to %s: %s; add --force to give them up", l.Workspace, l.Error)
			}
		}
		gone = e.Environment
		for _, l := range leases {
			if err := s.destroy(l.ID); err != nil {
				gone.Warnings = append(gone.Warnings, "a lease is left: "+err.Error())
			}
		}
		if gone.Warnings = append(gone.Warnings, s.deleteTemplates(ctx, e, 0)...); len(gone.Warnings) > 0 && !p.Force {
			return wire.Errorf(api.CodeConflict, "%s; add --force to remove the environment all the same", strings.Join(gone.Warnings, "; "))
		}
		return s.DB.Write(func(tx *store.Tx) error {
			_, err := tx.Exec("DELETE FROM environments WHERE name = ?", e.Name)
			tx.After(func() {
				s.work.Go(func() {
					for _, l := range leases {
						_ = layer.RemoveAll(s.folder(l.ID)) // the next daemon tries again
					}
				})
			})
			return cmp.Or(err, s.announce(tx, api.EventEnvironmentRemoved, e.Environment), dispatch.From(ctx).Op.Finish(tx, gone))
		})
	})
	return gone, err
}
