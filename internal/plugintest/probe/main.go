// Probe is the Go build of the plugin that package plugintest installs.
package main

import (
	"context"
	"encoding/json"
	"log"
	"strings"

	"github.com/berth/berth/plugin"
)

// features has the setup of each feature, which the feature's file adds.
var features = map[string]func(context.Context, *plugin.Worker, *plugin.Host) error{}

func main() {
	var w plugin.Worker
	w.Setup = func(ctx context.Context, host *plugin.Host) error {
		for name := range strings.FieldsSeq(host.Info().Manifest.Description) {
			if setup := features[name]; setup != nil {
				if err := setup(ctx, &w, host); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if err := w.Run(); err != nil {
		log.Fatal(err)
	}
}

// action registers an action whose parameters are decoded as a P.
func action[P any](w *plugin.Worker, key string, handle func(context.Context, P) (any, error)) {
	w.Action(key, func(ctx context.Context, _ *plugin.Host, call plugin.PerformActionParams) (any, error) {
		var params P
		if err := json.Unmarshal(plugin.JSON(call.Params), &params); err != nil {
			return nil, err
		}
		return handle(ctx, params)
	})
}

// relay registers an action that calls a method of the host with the action's parameters.
func relay[P, R any](w *plugin.Worker, host *plugin.Host, m plugin.HostMethod[P, R]) {
	action(w, m.Name, func(ctx context.Context, params P) (any, error) { return m.Call(ctx, host, params) })
}
