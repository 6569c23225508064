package environment

// An environment's driver: what it offers, and the config that it is given.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	callTimeout = 2 * time.Minute // beyond any that the call itself carries
	syncTimeout = 30 * time.Minute
	runTimeout  = 24 * time.Hour // of a command that runs by execute
)

// A provider is an environment's driver, with the parameters that its calls share.
type provider struct {
	*pluginhost.Driver
	env plugin.Environment
}

// with runs use on an environment's provider, which gets the values of the secrets that the config refers to.
func (s *Service) with(ctx context.Context, e *record, use func(context.Context, provider) error) error {
	config, err := s.resolve(e.config(), func(_, value string) string { return value })
	if err != nil {
		return err
	}
	return s.plugins.WithDriver(ctx, e.Plugin, e.Driver, e.CompanyID, func(ctx context.Context, d *pluginhost.Driver) error {
		return use(ctx, provider{d, plugin.Environment{DriverKey: e.Driver, CompanyID: e.CompanyID, EnvironmentID: e.ID, Config: config}})
	})
}

// ask makes a call that has no time limit of its own, and so has the config's.
func ask[P, R any](ctx context.Context, p provider, m plugin.WorkerMethod[P, R], params P) (R, error) {
	ms, _ := p.env.Config["timeoutMs"].(float64)
	return pluginhost.Ask(ctx, p.Driver, m, params, callTimeout+time.Duration(min(max(ms, 0), float64(syncTimeout.Milliseconds())))*time.Millisecond)
}

// The features that a provider may have.
const (
	duplex    = "duplex channels"
	control   = "concurrent commands"
	syncIn    = "native sync in"
	syncOut   = "native sync out"
	reuse     = "reusable leases"
	ingress   = "ingress"
	setup     = "set-up"
	templates = "templates"
	deletion  = "deleting templates"
	login     = "login"
)

// features returns those that the manifest has on, and the worker has the methods for.
func (p provider) features() []string {
	c, yes, no := cmp.Or(p.SandboxCapabilities, new(plugin.SandboxCapabilities)), new(true), new(false)
	offered := []string{}
	add := func(name string, declared bool, methods ...string) {
		if declared && p.Supports(methods...) {
			offered = append(offered, name)
		}
	}
	add(duplex, *cmp.Or(c.DuplexCommandStream, no),
		plugin.DuplexChannelOpen.Name, plugin.DuplexChannelWrite.Name, plugin.DuplexChannelStop.Name, plugin.DuplexChannelClose.Name)
	add(control, *cmp.Or(c.IndependentControlCommands, yes))
	add(syncIn, *cmp.Or(c.NativeSyncIn, yes), plugin.EnvironmentSyncIn.Name, plugin.EnvironmentSyncOut.Name)
	add(syncOut, *cmp.Or(c.NativeSyncOut, yes), plugin.EnvironmentSyncIn.Name, plugin.EnvironmentSyncOut.Name)
	add(reuse, *cmp.Or(c.ReusableLeases, p.SupportsReusableLeases, no),
		plugin.EnvironmentResumeLease.Name, plugin.EnvironmentReleaseLease.Name, plugin.EnvironmentDestroyLease.Name)
	add(ingress, *cmp.Or(c.RunnerWebSocketIngress, no), plugin.EnvironmentRunnerIngressEndpoint.Name)
	add(setup, p.SupportsInteractiveSetup,
		plugin.EnvironmentStartInteractiveSetup.Name, plugin.EnvironmentGetInteractiveSetup.Name, plugin.EnvironmentCancelInteractiveSetup.Name)
	add(templates, p.SupportsTemplateCapture, plugin.EnvironmentCaptureTemplate.Name)
	add(deletion, p.SupportsTemplateDelete, plugin.EnvironmentDeleteTemplate.Name)
	add(login, *cmp.Or(p.SupportsLoginPTY, p.SupportsSetupTokenLogin, no),
		plugin.LoginPTYOpen.Name, plugin.LoginPTYInput.Name, plugin.LoginPTYStop.Name, plugin.LoginPTYClose.Name)
	return offered
}

func (p provider) has(feature string) bool { return slices.Contains(p.features(), feature) }

func (p provider) need(feature string) error {
	if !p.has(feature) {
		return wire.Errorf(api.CodeUnsupported, "the driver %s does not offer %s; berth environment probe lists what it does", p.DriverKey, feature)
	}
	return nil
}

// reference returns the secret that a part of a config refers to, if it does.
func reference(part any) (name string, ok bool) {
	object, _ := part.(map[string]any)
	name, _ = object["secretId"].(string)
	return name, object["type"] == "secret_ref"
}

// resolve copies a config, with what show makes of each secret in place of the reference to it.
func (s *Service) resolve(config plugin.Object, show func(name, value string) string) (_ plugin.Object, err error) {
	var visit func(any) any
	visit = func(part any) any {
		if name, ok := reference(part); ok {
			value, found, failure := s.Secrets.Get(name)
			if version := part.(map[string]any)["version"]; version != nil && version != "latest" {
				failure = wire.Errorf(wire.CodeInvalidArgument, "berth keeps only the latest version of a secret; leave version out")
			} else if failure == nil && !found {
				failure = wire.Errorf(api.CodeNotFound, "the config refers to the secret %.80q; store it with berth secret set", name)
			}
			err = cmp.Or(err, failure)
			return show(name, value)
		}
		switch part := part.(type) {
		case map[string]any:
			part = maps.Clone(part)
			for key, child := range part {
				part[key] = visit(child)
			}
			return part
		case []any:
			part = slices.Clone(part)
			for i, child := range part {
				part[i] = visit(child)
			}
			return part
		}
		return part
	}
	resolved := plugin.Object{}
	for key, part := range config {
		resolved[key] = visit(part)
	}
	return resolved, err
}

// hasReference reports whether a part of a config refers to a secret, at any depth.
func hasReference(part any) bool {
	_, is := reference(part)
	object, _ := part.(map[string]any)
	list, _ := part.([]any)
	return is || slices.ContainsFunc(slices.AppendSeq(slices.Clone(list), maps.Values(object)), hasReference)
}
