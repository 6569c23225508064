package main

// Calls any method of the host, and keeps what agents say in its sessions.

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/berth/berth/plugin"
)

func init() { features["board"] = board }

func board(_ context.Context, w *plugin.Worker, host *plugin.Host) error {
	var (
		mu     sync.Mutex
		events plugin.List[plugin.AgentSessionEvent]
	)
	action(w, "host", func(ctx context.Context, p struct {
		Method string
		Params json.RawMessage
	},
	) (any, error) {
		var result json.RawMessage
		err := host.Call(ctx, p.Method, p.Params, &result)
		return result, err
	})
	action(w, "sessionEvents", func(context.Context, struct{}) (any, error) {
		mu.Lock()
		defer mu.Unlock()
		return events, nil
	})
	plugin.Handle(w, plugin.OnAgentSessionEvent, func(_ context.Context, _ *plugin.Host, e plugin.AgentSessionEvent) (plugin.Void, error) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, e)
		return plugin.Void{}, nil
	})
	return nil
}
