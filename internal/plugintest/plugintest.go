// Package plugintest builds the probe, a plugin that does what a test asks, and
// drives it through the real berth. The probe has three builds: TypeScript on the
// current and on the oldest Paperclip SDK, both from npm, and Go on package plugin.
//
// It is made of features. The feature NAME is testdata/NAME.json, which is merged
// into the manifest; testdata/NAME.ts; and an entry that probe/NAME.go registers.
// Every probe has the feature core.
//
//	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
//		p := plugintest.Install(t, berthtest.New(t), build, "state")
//		got := p.Action("echo", plugintest.Params{"text": "hi"})
//	})
package plugintest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// ID is the probe's manifest id, unless a test edits that.
const ID = "probe"

// Params are the parameters of an action.
type Params = map[string]any

// Each runs test for each build, in parallel.
func Each(t *testing.T, test func(*testing.T, Build)) {
	for _, build := range []Build{NewSDK, OldSDK, Go} {
		t.Run(string(build), func(t *testing.T) {
			t.Parallel()
			test(t, build)
		})
	}
}

// A Probe is an installed probe, as one company sees it.
type Probe struct {
	t       testing.TB
	Berth   *berthtest.Berth
	Client  *client.Client // the owner's; it starts no daemon
	ID      string
	Company string // an id; "" is the default one
}

// Install installs a probe that has some features beside core, and fails unless it gets ready.
func Install(t testing.TB, b *berthtest.Berth, build Build, features ...string) *Probe {
	t.Helper()
	return InstallDir(t, b, Package(t, b, build, nil, features...), false)
}

// InstallDir is Install for a folder that [Package] made.
func InstallDir(t testing.TB, b *berthtest.Berth, dir string, trusted bool) *Probe {
	t.Helper()
	b.Run("daemon", "start")
	p := &Probe{t: t, Berth: b, Client: client.New(&client.Options{Connect: func(ctx context.Context) (*wire.Peer, error) {
		return dial(ctx, home.Home{Dir: b.Home})
	}})}
	t.Cleanup(func() { p.Client.Close() })
	installed := Do(p, api.PluginInstall, api.PluginInstallParams{Source: dir, Trusted: trusted})
	if p.ID = installed.ID; installed.Status != api.PluginReady {
		t.Fatalf("the probe is %s: %s\n%s", installed.Status, installed.Error, p.Logs())
	}
	return p
}

func dial(ctx context.Context, h home.Home) (*wire.Peer, error) {
	socket, err := h.DaemonSocket()
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	peer := wire.NewPeer(conn, nil)
	if _, err := peer.Handshake(ctx); err != nil {
		peer.Close()
		return nil, err
	}
	return peer, nil
}

// Try calls one of berth's methods as the owner.
func Try[P, R any](p *Probe, method api.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*berthtest.Patience)
	defer cancel()
	return client.Do(ctx, p.Client, method, params)
}

// Do is Try for a call that must succeed.
func Do[P, R any](p *Probe, method api.Method[P, R], params P) R {
	p.t.Helper()
	result, err := Try(p, method, params)
	if err != nil {
		p.t.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

// Show returns the plugin.
func (p *Probe) Show() api.Plugin {
	p.t.Helper()
	return Do(p, api.PluginShow, api.PluginRef{Plugin: p.ID})
}

// CompanyID returns the id of the probe's company.
func (p *Probe) CompanyID() string {
	p.t.Helper()
	return Do(p, api.PluginConfigGet, api.PluginCompanyRef{Plugin: p.ID, Company: p.Company}).CompanyID
}

// AddCompany adds a company, enables the probe for it too, and returns the probe as that one sees it.
func (p *Probe) AddCompany(name string) *Probe {
	p.t.Helper()
	other := *p
	other.Company = Do(p, api.CompanyAdd, api.CompanyAddParams{Name: name}).ID
	Do(p, api.PluginEnable, api.PluginSwitchParams{Plugin: p.ID, Company: other.Company})
	return &other
}

// Configure saves a config, given as JSON.
func (p *Probe) Configure(config string) {
	p.t.Helper()
	Do(p, api.PluginConfigure, api.PluginConfigureParams{Plugin: p.ID, Company: p.Company, Config: json.RawMessage(config)})
}

// TryAction performs an action, and returns its result as JSON with sorted keys and no spaces.
func (p *Probe) TryAction(key string, params Params) (string, error) {
	raw, err := Try(p, api.PluginAction, api.PluginCallParams{Plugin: p.ID, Company: p.Company, Key: key, Params: params})
	var result any
	if err == nil && len(raw) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		err = decoder.Decode(&result)
	}
	return string(plugin.JSON(result)), err
}

// Action is TryAction for one that must succeed.
func (p *Probe) Action(key string, params Params) string {
	p.t.Helper()
	result, err := p.TryAction(key, params)
	if err != nil {
		p.t.Fatalf("the action %s: %v\n%s", key, err, p.Logs())
	}
	return result
}

// Code returns the protocol's code in the error of a call to a worker, or else 0.
// A handler that lets the host's refusal through fails with that refusal's code.
func Code(err error) int {
	var failure api.PluginFailure
	if e, ok := errors.AsType[*wire.Error](err); ok {
		_ = json.Unmarshal(e.Details, &failure) // other errors have other details
	}
	return failure.Code
}

// Logs returns the plugin's log, a line for each entry.
func (p *Probe) Logs() string {
	page, _ := Try(p, api.PluginLogs, api.PluginLogsParams{Plugin: p.ID}) // it is called on the way to a failure
	var text strings.Builder
	for _, line := range page.Lines {
		text.WriteString(strings.TrimSpace(line.Source+" "+line.Level+" "+line.Message+" "+string(line.Meta)) + "\n")
	}
	return text.String()
}

// AwaitLog waits until the plugin's log has some text.
func (p *Probe) AwaitLog(text string) {
	p.t.Helper()
	berthtest.Eventually(p.t, "the plugin to log "+text, func() bool { return strings.Contains(p.Logs(), text) })
}
