package pluginhost

// Subscribing to events and emitting them. events_deliver.go sends them.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

const (
	maxSubscriptions = 256
	maxEventPayload  = 256 << 10 // bytes

	// A plugin adds to the event log at this pace, so that it cannot push others'
	// events out. An event counts once, and once more for each KiB.
	eventsPerSecond, eventBurst = 100, 5000
)

var eventSchema = store.Schema{Name: "plugin_events", Steps: []string{`
	CREATE TABLE plugin_cursors (
		plugin TEXT PRIMARY KEY REFERENCES plugins (id) ON DELETE CASCADE,
		cursor INTEGER NOT NULL -- nothing up to here is owed to it
	);
	CREATE TABLE plugin_subscriptions ( -- those that its next worker is expected to make again
		plugin       TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		subscription TEXT NOT NULL,
		PRIMARY KEY (plugin, subscription)
	);
`}}

func (h *Service) eventsFeature() feature {
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginSkip, h.skipEvent)
			serve(h, plugin.EventsSubscribe, h.subscribe)
			serve(h, plugin.EventsEmit, h.emit)
		},
		prepare: h.placeCursor,
		attend:  h.deliverEvents,
	}
}

type subscription struct {
	Pattern string `json:"pattern"`
	plugin.EventFilter
}

func (s subscription) key() string { return string(plugin.JSON(s)) }

func (s subscription) matches(e plugin.Event) bool {
	about := func(entityType, id string) bool {
		if id == "" || e.EntityType == entityType {
			return id == "" || id == e.EntityID
		}
		var payload plugin.Object
		_ = json.Unmarshal(e.Payload, &payload) // any other value names nothing
		return payload[entityType+"Id"] == id
	}
	return e.Matches(s.Pattern) && (s.CompanyID == "" || s.CompanyID == e.CompanyID) && about("project", s.ProjectID) && about("agent", s.AgentID)
}

// subscriptions are what one worker has asked for.
type subscriptions struct {
	grew bell.Bell

	mu   sync.Mutex
	list []subscription // it is only appended to
}

func (s *subscriptions) all() []subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list
}

func (s *subscriptions) add(one subscription) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.list, one) {
		return nil
	}
	if len(s.list) >= maxSubscriptions {
		return plugin.Errorf(plugin.CodeInternal, "the limit is %d subscriptions; use a pattern such as issue.*", maxSubscriptions)
	}
	s.list = append(s.list, one)
	s.grew.Ring()
	return nil
}

func (h *Service) subscribe(_ context.Context, c *Call, p plugin.SubscribeParams) (none plugin.Void, err error) {
	s := subscription{p.EventPattern, *cmp.Or(p.Filter, new(plugin.EventFilter))}
	if err := cmp.Or(checkName("eventPattern", s.Pattern), checkSize("filter", len(s.ProjectID)+len(s.AgentID), api.MaxPluginKey)); err != nil {
		return none, err
	}
	if strings.Contains(strings.TrimSuffix(s.Pattern, ".*"), "*") {
		return none, plugin.Errorf(plugin.CodeInvalidParams, "eventPattern is an event's name, or a prefix and .* as in issue.*, not %q", s.Pattern)
	}
	if err := c.Worker.subscriptions.add(s); err != nil {
		return none, err
	}
	return none, h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT OR IGNORE INTO plugin_subscriptions VALUES (?, ?)", c.Plugin.ID, s.key())
		return err
	})
}

func (h *Service) emit(ctx context.Context, c *Call, p plugin.EmitParams) (none plugin.Void, err error) {
	if err := cmp.Or(c.NeedCompany(), checkName("name", p.Name), checkSize("payload", len(p.Payload), maxEventPayload)); err != nil {
		return none, err
	}
	if strings.HasPrefix(p.Name, "plugin.") {
		return none, plugin.Errorf(plugin.CodeInvalidParams, "name must not start with plugin., which berth adds along with the plugin's id")
	}
	for _, s := range h.slots() { // ids have dots, so a.b's event c is also a's event b.c
		if other := s.Record().ID; len(other) > len(c.Plugin.ID) && strings.HasPrefix(c.Plugin.ID+"."+p.Name, other+".") {
			return none, plugin.Errorf(plugin.CodeInvalidParams, "an event with the name %q would pass for one of the plugin %s", p.Name, other)
		}
	}
	if err := c.Worker.pace(ctx, len(p.Payload)); err != nil {
		return none, err
	}
	emission := api.PluginEmission{Plugin: c.Plugin.ID, Name: p.Name, CompanyID: c.Company, Payload: p.Payload}
	return none, h.DB.Write(func(tx *store.Tx) error { return h.Events.Append(tx, api.EventPluginEmitted, time.Now(), "", emission) })
}

// pace waits until the plugin may add an event of some size to the log.
func (s *slot) pace(ctx context.Context, size int) error {
	s.pacer.CompareAndSwap(nil, rate.NewLimiter(eventsPerSecond, eventBurst))
	return s.pacer.Load().WaitN(ctx, 1+size>>10)
}
