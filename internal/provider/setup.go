package provider

// Sandboxes that a person prepares, and the templates that are made of them.

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/shellwords"
	"github.com/berth/berth/plugin"
)

const (
	// connectionType is not ssh, for which Paperclip would try to connect by itself.
	connectionType = "command"
	templateKind   = "snapshot"
	// captured starts the name of a template of ours: paperclip-COMPANY-ENVIRONMENT-RANDOM.
	captured = "paperclip"
)

func (p *provider) startSetup(ctx context.Context, _ *plugin.Host, start plugin.StartSetupParams) (setup plugin.SetupSession, err error) {
	s, err := parse(start.Config)
	if err != nil {
		return setup, err
	}
	expiry, err := parseExpiry("expiresAt", start.ExpiresAt)
	if err != nil {
		return setup, err
	}
	s.Template = cmp.Or(start.SourceTemplateRef, s.Template)
	box, err := p.create(ctx, "setup", start.Environment, s, expiry)
	if err != nil {
		return setup, err
	}
	if setup, err = p.await(ctx, box, true); err != nil {
		_ = p.remove(ctx, box) // the first error says more
	}
	return setup, err
}

func (p *provider) getSetup(ctx context.Context, _ *plugin.Host, get plugin.GetSetupParams) (plugin.SetupSession, error) {
	box, err := p.find(ctx, get.CompanyID, text(get.ProviderLeaseID))
	switch {
	case notFound(err):
		return plugin.SetupSession{Status: "missing"}, nil
	case err != nil:
		return plugin.SetupSession{}, err
	case box.Expired():
		return plugin.SetupSession{ProviderLeaseID: &box.Name, Status: "timed_out", ExpiresAt: timestamp(box.ExpiresAt)}, nil
	}
	return p.await(ctx, box, get.IncludeConnectionPayload)
}

// await describes a set-up that waits for its user. With connect, it sees to it that there is a shell to attach to.
func (p *provider) await(ctx context.Context, box api.Sandbox, connect bool) (plugin.SetupSession, error) {
	lease := leaseOf(box)
	setup := plugin.SetupSession{
		ProviderLeaseID: lease.ProviderLeaseID, Status: "waiting_for_user", ExpiresAt: lease.ExpiresAt, Metadata: lease.Metadata,
		ConnectionSummary: &plugin.SetupConnectionSummary{Type: connectionType, HostRedacted: true, PortRedacted: true, CommandRedacted: true, ExpiresAt: lease.ExpiresAt},
	}
	if !connect {
		return setup, nil
	}
	command := "berth attach " + box.Name
	if home := os.Getenv("BERTH_HOME"); home != "" {
		command = "BERTH_HOME=" + shellwords.Quote(home) + " " + command
	}
	setup.ConnectionPayload = &plugin.SetupConnection{Type: connectionType, Command: command, ExpiresAt: lease.ExpiresAt}

	shell, err := client.Do(ctx, p.client, api.SessionShow, api.Target{Session: box.Name})
	if notFound(err) {
		if err = p.makeWorkspace(ctx, box); err == nil {
			_, err = p.terminal(ctx, box, api.RunParams{Name: box.Name, Command: []string{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}})
		}
	} else if err == nil && shell.Status != api.Running {
		_, err = client.Do(ctx, p.client, api.SessionRestart, api.RestartParams{Session: shell.ID})
	}
	return setup, err
}

func (p *provider) cancelSetup(ctx context.Context, _ *plugin.Host, c plugin.CancelSetupParams) (plugin.CancelSetupResult, error) {
	result := plugin.CancelSetupResult{Status: "cancelled"}
	box, err := p.find(ctx, c.CompanyID, text(c.ProviderLeaseID))
	switch {
	case notFound(err):
		return plugin.CancelSetupResult{Status: "missing"}, nil
	case err != nil:
		return result, err
	case box.Expired() || c.Reason == "timed_out":
		result.Status = "timed_out"
	}
	return result, p.end(ctx, box, 0, p.remove)
}

func (p *provider) captureTemplate(ctx context.Context, _ *plugin.Host, c plugin.CaptureTemplateParams) (result plugin.CaptureTemplateResult, err error) {
	u, err := p.use(ctx, c.CompanyID, text(c.ProviderLeaseID), call)
	if err != nil {
		return result, err
	}
	defer u.done()
	name := strings.Join([]string{captured, mark(c.CompanyID), mark(c.EnvironmentID), unique()}, "-")
	_, err = client.Do(u.ctx, p.client, api.SandboxSnapshot, api.SandboxCopyParams{Sandbox: u.box.ID, Name: name})
	return plugin.CaptureTemplateResult{TemplateRef: name, TemplateKind: templateKind}, err
}

// origin returns the marks of where a template was captured, which are empty for one of the user's own.
func origin(template string) (company, environment string) {
	if parts := strings.Split(template, "-"); len(parts) == 4 && parts[0] == captured && len(parts[1]) == len(mark("")) {
		return parts[1], parts[2]
	}
	return "", ""
}

func errForeignTemplate(name string) error {
	return plugin.Errorf(plugin.CodeScopeDenied, "template %.80q was not captured for this company", name)
}

// checkTemplate keeps a captured template, which may hold a login, to its company and
// its environment. In Paperclip several companies can share one environment.
func (p *provider) checkTemplate(ctx context.Context, env plugin.Environment, name string) error {
	if name == "" {
		return nil
	}
	if company, environment := origin(name); company != "" && company != mark(env.CompanyID) && (environment != mark(env.EnvironmentID) || env.EnvironmentID == "") {
		return errForeignTemplate(name)
	}
	templates, err := client.Do(ctx, p.client, api.TemplateList, api.Empty{})
	if err == nil && !slices.ContainsFunc(templates, func(t api.Template) bool { return t.Name == name }) { // an id would not say whose it is
		err = invalid("there is no template named %.80q; berth template ls lists them", name)
	}
	return err
}

func (p *provider) deleteTemplate(ctx context.Context, _ *plugin.Host, d plugin.DeleteTemplateParams) (plugin.DeleteTemplateResult, error) {
	if company, _ := origin(d.TemplateRef); company == "" { // the user's own are not ours to delete
		return plugin.DeleteTemplateResult{}, nil
	} else if company != mark(d.CompanyID) {
		return plugin.DeleteTemplateResult{}, errForeignTemplate(d.TemplateRef)
	}
	_, err := client.Do(ctx, p.client, api.TemplateRemove, api.TemplateRemoveParams{Template: d.TemplateRef})
	if notFound(err) {
		return plugin.DeleteTemplateResult{}, nil
	}
	return plugin.DeleteTemplateResult{Deleted: true}, err
}
