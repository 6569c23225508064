package environment

// What a person does in an environment: preparing its template, and logging in.

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const setupLease = 2 * time.Hour

// setup's result has a way in to the sandbox, which a call's record would keep, so it takes no operation id.
func (s *Service) setup(ctx context.Context, step api.EnvironmentSetupParams) (now api.EnvironmentSetup, _ error) {
	err := s.edit(ctx, step.Environment, func(e *record) error {
		open, err := s.leases("environment = ? AND doc->>'state' = ?", e.Name, api.LeaseSetup)
		switch {
		case err != nil:
			return err
		case len(open) == 0 && (step.Capture || step.Cancel):
			return wire.Errorf(api.CodeNotFound, "%s has no set-up; start one with berth environment setup %[1]s", e.Name)
		case step.Cancel:
			now.Status = "cancelled"
			return s.destroy(open[0].ID)
		}
		return s.with(ctx, e, func(ctx context.Context, p provider) (err error) {
			if step.Capture {
				now, err = s.capture(ctx, e, p, open[0])
			} else if err = p.need(setup); err == nil {
				now, err = s.connect(ctx, e, p, open)
			}
			return err
		})
	})
	return now, err
}

// connect returns the way in to the open set-up, or to a new one if that is over.
func (s *Service) connect(ctx context.Context, e *record, p provider, open []*lease) (now api.EnvironmentSetup, err error) {
	var got plugin.SetupSession
	alive := func() bool { return slices.Contains([]string{"starting", "waiting_for_user", "capturing"}, got.Status) }
	for _, l := range open {
		got, err = ask(ctx, p, plugin.EnvironmentGetInteractiveSetup, plugin.GetSetupParams{
			Environment: p.env, ProviderLeaseID: l.Remote.ProviderLeaseID, SetupMetadata: l.Remote.Metadata, IncludeConnectionPayload: true,
		})
		if err == nil && !alive() {
			err = s.destroy(l.ID)
		}
		if err != nil {
			return now, err
		}
	}
	if !alive() {
		l := newLease(e)
		start := plugin.StartSetupParams{Environment: p.env, SessionID: l.ID, SourceTemplateRef: e.Template, ExpiresAt: in(setupLease)}
		if n := len(e.Templates); n > 0 {
			start.SourceTemplateKind = e.Templates[n-1].TemplateKind
		}
		if got, err = ask(s.ctx, p, plugin.EnvironmentStartInteractiveSetup, start); err != nil { // if the answer is lost, it expires
			return now, err
		}
		l.Setup, l.Remote = true, &plugin.Lease{ProviderLeaseID: got.ProviderLeaseID, Metadata: got.Metadata}
		if err := s.move(l, api.LeaseSetup); err != nil {
			return now, err
		}
	}
	way := cmp.Or(got.ConnectionPayload, new(plugin.SetupConnection))
	return api.EnvironmentSetup{Status: got.Status, Command: way.Command, Token: way.Token, ExpiresAt: cmp.Or(way.ExpiresAt, got.ExpiresAt)}, nil
}

// templateFields are where a config takes each kind of template, unless the driver says.
var templateFields = map[string]string{"snapshot": "snapshot", "image": "image", "provider_template": "template"}

// capture makes a set-up the environment's template, and clears away the last one.
func (s *Service) capture(ctx context.Context, e *record, p provider, l *lease) (now api.EnvironmentSetup, _ error) {
	if err := p.need(templates); err != nil {
		return now, err
	}
	got, err := pluginhost.Ask(s.ctx, p.Driver, plugin.EnvironmentCaptureTemplate, plugin.CaptureTemplateParams{
		Environment: p.env, ProviderLeaseID: l.Remote.ProviderLeaseID, SetupMetadata: l.Remote.Metadata,
		SourceTemplateRef: l.Template, PreviousTemplateRef: e.Template, TemplateLabel: e.Name, TimeoutMs: syncTimeout.Milliseconds(),
	}, syncTimeout+callTimeout)
	if err != nil {
		return now, err
	} else if got.TemplateRef == "" {
		return now, wire.Errorf(api.CodePluginError, "the driver %s named no template", p.DriverKey)
	}
	config := e.config()
	binding := cmp.Or(p.TemplateConfigBinding, &plugin.TemplateConfigBinding{Field: cmp.Or(templateFields[got.TemplateKind], "templateRef")})
	for _, field := range binding.UnsetFields {
		delete(config, field)
	}
	config[binding.Field] = got.TemplateRef
	e.Templates = slices.DeleteFunc(e.Templates, func(t plugin.CaptureTemplateResult) bool { return t.TemplateRef == got.TemplateRef })
	e.Config, e.Template, e.Templates = plugin.JSON(config), got.TemplateRef, append(e.Templates, got)
	if err := s.DB.Write(func(tx *store.Tx) error { return s.save(tx, e) }); err != nil {
		return now, err
	}
	now = api.EnvironmentSetup{Status: "promoted", Template: e.Template}
	if err := cmp.Or(s.destroy(l.ID), s.evict(e)); err != nil {
		now.Warnings = append(now.Warnings, err.Error())
	}
	now.Warnings = append(now.Warnings, s.deleteTemplates(ctx, e, 1)...)
	return now, nil
}

// deleteTemplates deletes all but the newest few of those that berth captured, and says which it could not. The caller edits e.
func (s *Service) deleteTemplates(ctx context.Context, e *record, spare int) (problems []string) {
	for _, t := range slices.Clone(e.Templates[:len(e.Templates)-spare]) {
		err := s.with(ctx, e, func(ctx context.Context, p provider) error {
			if p.has(deletion) {
				_, err := ask(ctx, p, plugin.EnvironmentDeleteTemplate,
					plugin.DeleteTemplateParams{Environment: p.env, TemplateRef: t.TemplateRef, TemplateKind: t.TemplateKind, Metadata: t.Metadata})
				if err != nil {
					return err
				}
			}
			e.Templates = slices.DeleteFunc(e.Templates, func(other plugin.CaptureTemplateResult) bool { return other.TemplateRef == t.TemplateRef })
			return s.DB.Write(func(tx *store.Tx) error { return s.save(tx, e) })
		})
		if err != nil {
			problems = append(problems, fmt.Sprintf("the template %.200q is left: %v", t.TemplateRef, err))
		}
	}
	return problems
}

func (s *Service) login(ctx context.Context, params api.EnvironmentLoginParams) (api.EnvironmentExit, error) {
	return converse(ctx, params.EnvironmentStreams, func(ctx context.Context, t *terminal) (exit api.EnvironmentExit, _ error) {
		e, err := s.find(params.Environment)
		if err != nil {
			return exit, err
		}
		err = s.with(ctx, e, func(ctx context.Context, p provider) error {
			if err := p.need(login); err != nil {
				return err
			}
			return s.briefly(ctx, e, p, func(r remote) (err error) {
				exit, err = r.login(ctx, params.Agent, t)
				return err
			})
		})
		return exit, err
	})
}

func (r remote) login(ctx context.Context, agent string, t *terminal) (exit api.EnvironmentExit, _ error) {
	if r.Remote.ProviderLeaseID == nil || r.Remote.ExpiresAt == "" {
		return exit, wire.Errorf(api.CodeUnsupported, "the driver %s gave a lease with no id or no expiry, which may not hold a login", r.DriverKey)
	}
	home := "/tmp/paperclip-adapter-login/" + uuid.NewString()
	c, err := r.OpenLogin(ctx, plugin.LoginOpenParams{
		DriverKey: r.DriverKey, CompanyID: r.env.CompanyID, EnvironmentID: r.env.EnvironmentID,
		ProviderLeaseID: *r.Remote.ProviderLeaseID, LoginCommandKey: agent, SessionHome: home,
	}, t.stdout.put)
	if err != nil {
		return exit, err
	}
	defer c.Close()
	go func() { // it ends with the call's streams
		var typed []rune // whole characters, since they travel as text
		for in := bufio.NewReader(t.stdin); ; {
			key, _, err := in.ReadRune()
			if err != nil {
				return
			}
			if typed = append(typed, key); in.Buffered() == 0 || len(typed) == inputChunk {
				_ = c.Send(ctx, []byte(string(typed))) // its end is waited for
				typed = nil
			}
		}
	}()
	code, err := c.Wait(ctx)
	if exit.ExitCode = statusOf(code, ""); err == nil && exit.ExitCode == 0 {
		exit.Credential, err = r.shell(ctx, nil, `[ ! -f "$2" ] || cat "$2"`, home+"/auth.json")
	}
	return exit, err
}
