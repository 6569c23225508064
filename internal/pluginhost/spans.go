package pluginhost

// Spans. They may leave the machine, so nothing free-form of a worker's stays in one.

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
)

const (
	spanPrefix = "paperclip.sandbox.startup." // of each attribute
	maxSpanAge = time.Hour
	maxSkew    = time.Minute
)

var (
	spanNames = strings.Fields("pack transfer ensureDirectory checkSymlinkEscape promote extractTarball postUploadCommand session.open session.close")
	// The attributes that stay: numbers, and words from a list. So does provider.
	spanNumbers = []string{"pack.wall_ms", "transfer.wall_ms", "transfer.guard.count"}
	spanWords   = map[string][]string{"outcome": {"ok", "skipped", "failed"}, "transfer.direction": {"inbound", "outbound"}}
)

// A span is what is kept of one that a worker recorded.
type span struct {
	plugin, name string

	TraceID      string        `json:"traceId"`
	SpanID       string        `json:"spanId"`
	ParentSpanID string        `json:"parentSpanId"`
	Start        time.Time     `json:"start"`
	End          time.Time     `json:"end"`
	Status       int           `json:"status"`
	Attributes   plugin.Object `json:"attributes"` // strings and float64s
}

func (h *Service) spansFeature() feature {
	queue := make(chan span, maxQueuedSpans)
	var exporting sync.WaitGroup
	return feature{
		bind: func(*dispatch.Table) {
			serve(h, plugin.SpanRecord, func(_ context.Context, c *Call, p plugin.SpanParams) (none plugin.Void, err error) {
				if c.Invocation == nil { // it would have no parent
					return none, nil
				}
				s := clampSpan(c, p, time.Now().UTC())
				select {
				case queue <- s:
				default:
					c.Worker.note("warn", "a span is not exported, because %d are waiting", maxQueuedSpans)
				}
				return none, h.report(c, api.RecordSpan, s.name, s)
			})
		},
		start: func() error {
			exporting.Go(func() { h.exportSpans(queue) })
			return nil
		},
		close: exporting.Wait,
	}
}

func clampSpan(c *Call, p plugin.SpanParams, now time.Time) span {
	var id [8]byte
	rand.Read(id[:])
	parent := strings.Split(c.Invocation.Traceparent, "-")
	s := span{
		plugin: c.Plugin.ID, name: "other", TraceID: parent[1], SpanID: hex.EncodeToString(id[:]), ParentSpanID: parent[2], Start: now, End: now,
		Attributes: plugin.Object{"berth.invocation": c.Invocation.Method},
	}
	if slices.Contains(spanNames, p.Name) {
		s.name = p.Name
	}
	if p.Status != nil && (p.Status.Code == 1 || p.Status.Code == 2) {
		s.Status = p.Status.Code
	}
	earliest, latest := float64(now.Add(-maxSpanAge).UnixMilli()), float64(now.Add(maxSkew).UnixMilli())
	if start, end := p.StartTimeMs, p.EndTimeMs; start != nil && end != nil && earliest <= *start && *start <= *end && *end <= latest {
		s.Start, s.End = time.UnixMicro(int64(*start*1000)).UTC(), time.UnixMicro(int64(*end*1000)).UTC()
	}
	for key, value := range p.Attributes {
		name, ours := strings.CutPrefix(key, spanPrefix)
		word, _ := value.(string)
		_, isNumber := value.(float64)
		switch {
		case !ours:
		case isNumber && slices.Contains(spanNumbers, name), slices.Contains(spanWords[name], word):
			s.Attributes[key] = value
		case name == "provider":
			if !slices.ContainsFunc(c.Plugin.Manifest.EnvironmentDrivers, func(d plugin.EnvironmentDriver) bool { return d.DriverKey == word }) {
				word = "plugin"
			}
			s.Attributes[key] = word
		}
	}
	return s
}
