package main

// Jobs, webhooks, routes and tools, which tell what they were given.

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/berth/berth/plugin"
)

func init() { features["calls"] = calls }

func calls(_ context.Context, w *plugin.Worker, _ *plugin.Host) error {
	var last atomic.Value
	broken := errors.New("out of order")
	action(w, "last", func(context.Context, struct{}) (any, error) { return last.Load(), nil })
	action(w, "broken", func(context.Context, struct{}) (any, error) { return nil, broken })
	w.Action("actor", func(_ context.Context, _ *plugin.Host, p plugin.PerformActionParams) (any, error) {
		return p.ActorContext, nil
	})
	w.Data("company", func(_ context.Context, _ *plugin.Host, p plugin.GetDataParams) (any, error) {
		return p.Params["companyId"], nil
	})

	w.Job("tidy", func(_ context.Context, _ *plugin.Host, run plugin.JobRun) error {
		last.Store(plugin.JSON(run))
		return nil
	})
	w.Job("slow", func(ctx context.Context, host *plugin.Host, _ plugin.JobRun) error {
		_, err := plugin.Log.Call(ctx, host, plugin.LogParams{Level: "info", Message: "slow job"})
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	})
	w.Job("broken", func(context.Context, *plugin.Host, plugin.JobRun) error { return broken })

	w.Tool("greet", func(_ context.Context, _ *plugin.Host, p plugin.ExecuteToolParams) (plugin.ToolResult, error) {
		var args struct{ Who string }
		err := json.Unmarshal(p.Parameters, &args)
		return plugin.ToolResult{Content: "hello, " + args.Who, Data: plugin.JSON(p.RunContext)}, err
	})
	w.Tool("give-up", func(context.Context, *plugin.Host, plugin.ExecuteToolParams) (plugin.ToolResult, error) {
		return plugin.ToolResult{Error: broken.Error()}, nil
	})

	w.Webhook("broken", func(context.Context, *plugin.Host, plugin.WebhookParams) error { return broken })
	w.Webhook("push", func(_ context.Context, _ *plugin.Host, p plugin.WebhookParams) error {
		last.Store(plugin.JSON(p))
		return nil
	})
	plugin.Handle(w, plugin.HandleAPIRequest, func(_ context.Context, _ *plugin.Host, r plugin.APIRequest) (plugin.APIResponse, error) {
		if r.RouteKey == "broken" {
			return plugin.APIResponse{}, broken
		}
		return plugin.APIResponse{Status: 201, Headers: plugin.Strings{"ETag": "v1", "Set-Cookie": "a=b"}, Body: plugin.JSON(r)}, nil
	})
	return nil
}
