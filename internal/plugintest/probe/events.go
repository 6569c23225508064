package main

// Emits events, and appends those that it gets to the state "seen". It stalls on one whose payload has stall, the first time.

import (
	"context"
	"encoding/json"

	"github.com/berth/berth/plugin"
)

func init() { features["events"] = events }

func events(ctx context.Context, w *plugin.Worker, host *plugin.Host) error {
	key := plugin.StateKey{ScopeKind: "instance", Key: "seen"}
	seen := func(ctx context.Context) (all plugin.List[plugin.Event], err error) {
		err = host.Call(ctx, plugin.StateGet.Name, key, &all)
		return all, err
	}
	action(w, "seen", func(ctx context.Context, _ struct{}) (any, error) { return seen(ctx) })
	relayWith(w, host, plugin.EventsEmit)

	// This handler gets all that the host sends, so only the host's filter applies.
	plugin.Handle(w, plugin.OnEvent, func(ctx context.Context, _ *plugin.Host, p plugin.OnEventParams) (none plugin.Void, err error) {
		before, err := seen(ctx)
		if err != nil {
			return none, err
		}
		_, err = plugin.StateSet.Call(ctx, host, plugin.StateSetParams{StateKey: key, Value: plugin.JSON(append(before, p.Event))})
		var payload struct{ Stall bool }
		if json.Unmarshal(p.Event.Payload, &payload) == nil && payload.Stall && (len(before) == 0 || before[len(before)-1].EventID != p.Event.EventID) {
			<-ctx.Done()
		}
		return none, err
	})
	for _, s := range []plugin.SubscribeParams{
		{EventPattern: "plugin.probe.tick"},
		{EventPattern: "plugin.probe.work", Filter: &plugin.EventFilter{ProjectID: "mine"}},
		{EventPattern: "session.*"},
		{EventPattern: "session.started"}, // a second match is no second delivery
		{EventPattern: "mail.sent"},
		{EventPattern: "activity.logged"},
	} {
		if _, err := plugin.EventsSubscribe.Call(ctx, host, s); err != nil {
			return err
		}
	}
	return nil
}
