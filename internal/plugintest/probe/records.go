package main

// Storage, secrets, reports and streams: an action for each method, which takes that method's parameters.

import (
	"context"

	"github.com/berth/berth/plugin"
)

func init() {
	features["records"] = func(_ context.Context, w *plugin.Worker, host *plugin.Host) error {
		relayWith(w, host, plugin.StateGet)
		relayWith(w, host, plugin.StateSet)
		relayWith(w, host, plugin.StateDelete)
		relayWith(w, host, plugin.EntitiesUpsert)
		relayWith(w, host, plugin.EntitiesList)
		relayWith(w, host, plugin.SecretsResolve)
		relayWith(w, host, plugin.ActivityLog)
		relayWith(w, host, plugin.MetricsWrite)
		relayWith(w, host, plugin.TelemetryTrack)
		relayWith(w, host, plugin.SpanRecord)
		relayWith(w, host, plugin.StreamsOpen)
		relayWith(w, host, plugin.StreamsEmit)
		relayWith(w, host, plugin.StreamsClose)
		return nil
	}
}

// relayWith is relay for parameters that come under "with", where the host does not replace companyId.
func relayWith[P, R any](w *plugin.Worker, host *plugin.Host, m plugin.HostMethod[P, R]) {
	action(w, m.Name, func(ctx context.Context, p struct{ With P }) (any, error) { return m.Call(ctx, host, p.With) })
}
