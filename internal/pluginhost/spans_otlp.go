package pluginhost

// Sending spans to the owner's collector, as OTLP's JSON over HTTP.

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/plugin"
)

const (
	maxQueuedSpans = 1024
	exportTimeout  = 10 * time.Second
)

// exportSpans sends all that has gathered in the queue, again and again until the service closes.
func (h *Service) exportSpans(queue <-chan span) {
	for {
		var batch []span
		select {
		case <-h.ctx.Done():
			return
		case first := <-queue:
			batch = append(batch, first)
		}
		for range len(queue) {
			batch = append(batch, <-queue)
		}
		cfg, err := config.Load(h.Home.Config)
		if err == nil && cfg.OTLP.Endpoint != "" {
			err = postSpans(h.ctx, cfg.OTLP, batch)
		}
		if err != nil && h.ctx.Err() == nil {
			slog.Warn("cannot export plugins' spans", "spans", len(batch), "error", err)
		}
	}
}

func postSpans(ctx context.Context, to config.OTLP, batch []span) error {
	url := strings.TrimSuffix(strings.TrimRight(to.Endpoint, "/"), "/v1/traces") + "/v1/traces"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(plugin.JSON(otlpTraces(batch))))
	if err != nil {
		return err
	}
	for name, value := range to.Headers {
		req.Header.Set(name, value)
	}
	req.Header.Set("Content-Type", "application/json")
	// A redirect would take the headers, which may be credentials, elsewhere.
	client := http.Client{Timeout: exportTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if res.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", res.Status)
	}
	return nil
}

// otlpTraces makes an ExportTraceServiceRequest, in which each plugin is a scope.
func otlpTraces(batch []span) plugin.Object {
	const internalKind = 1
	nanos := func(t time.Time) string { return strconv.FormatInt(t.UnixNano(), 10) }
	byPlugin := map[string][]plugin.Object{}
	for _, s := range batch {
		byPlugin[s.plugin] = append(byPlugin[s.plugin], plugin.Object{
			"traceId": s.TraceID, "spanId": s.SpanID, "parentSpanId": s.ParentSpanID, "name": s.name, "kind": internalKind,
			"startTimeUnixNano": nanos(s.Start), "endTimeUnixNano": nanos(s.End),
			"attributes": otlpAttributes(s.Attributes), "status": plugin.Object{"code": s.Status},
		})
	}
	var scopes []plugin.Object
	for id, spans := range byPlugin {
		scopes = append(scopes, plugin.Object{"scope": plugin.Object{"name": id}, "spans": spans})
	}
	resource := plugin.Object{"attributes": otlpAttributes(plugin.Object{"service.name": "berth"})}
	return plugin.Object{"resourceSpans": []plugin.Object{{"resource": resource, "scopeSpans": scopes}}}
}

func otlpAttributes(attributes plugin.Object) (list []plugin.Object) {
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		kind := "stringValue"
		if _, isNumber := attributes[key].(float64); isNumber {
			kind = "doubleValue"
		}
		list = append(list, plugin.Object{"key": key, "value": plugin.Object{kind: attributes[key]}})
	}
	return list
}
