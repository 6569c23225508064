package pluginhost

// Webhooks, and the record of their deliveries.

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

var webhookSchema = store.Schema{Name: "plugin-webhooks", Steps: []string{`
	CREATE TABLE plugin_deliveries (
		seq    INTEGER PRIMARY KEY,
		plugin TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		id     TEXT NOT NULL UNIQUE,
		record TEXT NOT NULL
	);
	CREATE INDEX plugin_deliveries_by_plugin ON plugin_deliveries (plugin);
`}}

const (
	webhooksCapability = "webhooks.receive"
	// What one plugin takes: deliveries a second, in a burst, and at once.
	webhookRate, webhookBurst, maxOpenWebhooks = 20, 200, 64
	// After a burst, one delivery in this time gets an event, so that strangers cannot push others out of the log.
	webhookEventEvery = 10 * time.Second
)

type webhooks struct {
	*Service
	gates sync.Map // a plugin's id to its *webhookGate
}

type webhookGate struct {
	pace, events *rate.Limiter
	open         atomic.Int32
}

func (h *Service) webhooksFeature() feature {
	k := &webhooks{Service: h}
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginWebhook, k.receive)
			dispatch.Bind(t, api.PluginDeliveries, k.deliveries)
		},
		start: func() error {
			return h.DB.Write(func(tx *store.Tx) error {
				_, err := tx.Exec(`UPDATE plugin_deliveries SET record = json_set(record, '$.status', ?, '$.error', 'the daemon stopped')
					WHERE record ->> 'status' = ?`, api.WebhookFailed, api.WebhookPending)
				return err
			})
		},
		forget: func(_ context.Context, r *Record) error {
			k.gates.Delete(r.ID)
			return nil
		},
	}
}

// receive delivers a webhook. Its sender may be a stranger, whom no error tells what is installed, or why that failed.
func (k *webhooks) receive(ctx context.Context, p api.PluginWebhookParams) (d api.PluginDelivery, err error) {
	unknown := wire.Errorf(api.CodeNotFound, "there is no such webhook")
	s, err := k.find(k.idOf(p.Plugin))
	if err != nil {
		return d, unknown
	}
	r := s.Record()
	// A sender that hangs up has still sent it.
	ctx, done, err := s.hold(context.WithoutCancel(ctx), "", webhooksCapability)
	if err != nil {
		return d, unknown
	}
	defer done()
	if !r.Runs() || !slices.ContainsFunc(r.Manifest.Webhooks, func(w plugin.Webhook) bool { return w.EndpointKey == p.Key }) {
		return d, unknown
	}
	found, _ := k.gates.LoadOrStore(r.ID, &webhookGate{
		pace: rate.NewLimiter(webhookRate, webhookBurst), events: rate.NewLimiter(rate.Every(webhookEventEvery), webhookBurst),
	})
	gate := found.(*webhookGate)
	defer gate.open.Add(-1)
	if gate.open.Add(1) > maxOpenWebhooks || !gate.pace.Allow() {
		err := wire.Errorf(wire.CodeLimit, "a plugin takes %d webhooks a second, and %d at once", webhookRate, maxOpenWebhooks)
		err.Retryable, err.RetryAfter = true, time.Second
		return d, err
	}

	d = api.PluginDelivery{ID: uuid.NewString(), Plugin: r.ID, Key: p.Key, Status: api.WebhookPending, Bytes: len(p.Body), StartedAt: store.Now()}
	if err := k.DB.Write(func(tx *store.Tx) error {
		_, added := tx.Exec("INSERT INTO plugin_deliveries (plugin, id, record) VALUES (?, ?, ?)", r.ID, d.ID, string(plugin.JSON(d)))
		_, trimmed := tx.Exec(`DELETE FROM plugin_deliveries WHERE seq IN
			(SELECT seq FROM plugin_deliveries WHERE plugin = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)`, r.ID, api.MaxPluginDeliveries)
		return cmp.Or(added, trimmed)
	}); err != nil {
		return d, err
	}
	d.Status = api.WebhookSucceeded
	if err := k.handOver(ctx, s, webhookParams(p, d.ID)); err != nil {
		d.Status, d.Error = api.WebhookFailed, err.Error()
	}
	d.FinishedAt = new(store.Now())
	told := gate.events.Allow()
	return d, k.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("UPDATE plugin_deliveries SET record = ? WHERE id = ?", string(plugin.JSON(d)), d.ID)
		if err = cmp.Or(err, k.refreshForWebhook(tx, s.Record(), d), dispatch.From(ctx).Op.Finish(tx, d)); err != nil || !told {
			return err
		}
		return k.Events.Append(tx, api.EventPluginDelivery, *d.FinishedAt, "", d)
	})
}

// handOver gives a webhook to the worker. It ends early only if the host closes, or the capability goes.
func (k *webhooks) handOver(ctx context.Context, s *slot, params plugin.WebhookParams) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(k.ctx, cancel)()
	w, err := k.awaitWorker(ctx, s)
	if err == nil {
		_, err = invokeOnce(ctx, k.Service, w, "", plugin.HandleWebhook, params)
	}
	return err
}

func webhookParams(p api.PluginWebhookParams, id string) plugin.WebhookParams {
	params := plugin.WebhookParams{EndpointKey: p.Key, Headers: plugin.Values{}, RawBody: string(p.Body), RequestID: id}
	for name, values := range p.Headers {
		name = strings.ToLower(name)
		params.Headers[name] = append(params.Headers[name], values...)
	}
	kind, _, _ := mime.ParseMediaType(strings.Join(params.Headers["content-type"], ","))
	if !utf8.Valid(p.Body) {
		params.RawBodyBase64 = p.Body
	} else if (kind == "application/json" || strings.HasSuffix(kind, "+json")) && json.Valid(p.Body) {
		params.ParsedBody = p.Body
	}
	return params
}

func (k *webhooks) deliveries(_ context.Context, p api.PluginHistoryParams) ([]api.PluginDelivery, error) {
	if _, err := k.find(p.Plugin); err != nil {
		return nil, err
	}
	return store.All(k.DB, store.JSON[api.PluginDelivery],
		"SELECT record FROM plugin_deliveries WHERE plugin = ? ORDER BY seq DESC LIMIT ?", p.Plugin, cmp.Or(p.Limit, usualHistory))
}
