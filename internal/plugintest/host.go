package plugintest

// Having the probe call the host, which needs the feature board.

import (
	"encoding/json"
	"maps"

	"github.com/berth/berth/plugin"
)

// TryHost has the probe call a method of the host, in TypeScript by the SDK's function
// for it. params are the protocol's, and companyId is by default the probe's.
func (p *Probe) TryHost(method string, params Params) (string, error) {
	all := Params{"companyId": p.CompanyID()}
	maps.Copy(all, params)
	return p.TryAction("host", Params{"method": method, "params": all})
}

// Host is TryHost for a call that must succeed. It decodes the result as the method's Go type.
func Host[P, R any](p *Probe, m plugin.HostMethod[P, R], params Params) (result R) {
	p.t.Helper()
	text, err := p.TryHost(m.Name, params)
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", m.Name, err, p.Logs())
	}
	return result
}
