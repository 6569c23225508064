package pluginhost

// The sums of plugins' metrics, which /metrics shows.

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

const (
	maxSeries = 1000    // for a plugin
	maxTags   = 2 << 10 // bytes, as JSON
)

// A seriesBook has a plugin's metrics since the daemon started.
type seriesBook struct {
	mu     sync.Mutex
	series map[string]api.PluginSeries
	full   bool // a series has been left out
}

func (h *Service) writeMetric(_ context.Context, c *Call, p plugin.MetricParams) (none plugin.Void, err error) {
	if err := cmp.Or(checkName("name", p.Name), checkSize("tags", len(plugin.JSON(p.Tags)), maxTags)); err != nil {
		return none, err
	}
	if err := h.report(c, api.RecordMetric, p.Name, plugin.Object{"value": p.Value, "tags": p.Tags}); err != nil {
		return none, err
	}
	if c.Worker.series.add(api.PluginSeries{Plugin: c.Plugin.ID, CompanyID: c.Company, Name: p.Name, Tags: asLabels(p.Tags)}, p.Value) {
		c.Worker.note("warn", "the plugin has %d series of metrics; new ones are left out of /metrics", maxSeries)
	}
	return none, nil
}

// asLabels returns tags as Prometheus tells them apart, so that no series appears twice.
func asLabels(tags map[string]string) map[string]string {
	labels := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tags[key] != "" {
			labels[strings.Map(func(r rune) rune {
				if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
					return r
				}
				return '_'
			}, key)] = tags[key]
		}
	}
	return labels
}

// add counts a value of a series. It reports whether that is the first for which there is no room.
func (b *seriesBook) add(s api.PluginSeries, value float64) (filled bool) {
	key := string(plugin.JSON(s))
	b.mu.Lock()
	defer b.mu.Unlock()
	if old, ok := b.series[key]; ok {
		s = old
	} else if len(b.series) >= maxSeries {
		filled, b.full = !b.full, true
		return filled
	} else if b.series == nil {
		b.series = map[string]api.PluginSeries{}
	}
	s.Count, s.Last, s.Sum = s.Count+1, value, max(min(s.Sum+value, math.MaxFloat64), -math.MaxFloat64) // JSON has no infinity
	b.series[key] = s
	return false
}

// listSeries implements plugin.metrics.
func (h *Service) listSeries(context.Context, api.Empty) ([]api.PluginSeries, error) {
	all := []api.PluginSeries{}
	for _, s := range h.slots() {
		b := &s.series
		b.mu.Lock()
		for _, key := range slices.Sorted(maps.Keys(b.series)) {
			all = append(all, b.series[key])
		}
		b.mu.Unlock()
	}
	return all, nil
}
