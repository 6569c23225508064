package pluginhost

// Streams from a worker to its pages. Their newest events are a ring in memory, so no reader holds a worker up.

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// Limits for one plugin.
const (
	maxChannels     = 1024 // that are open
	maxStreamEvent  = 1 << 20
	streamRingBytes = 4 << 20
)

// The types of an [api.PluginStreamEvent].
const streamOpen, streamMessage, streamClose = "open", "message", "close"

type channel struct{ company, name string }

type streamEntry struct {
	channel
	api.PluginStreamEvent
}

func (e streamEntry) size() int { return rowOverhead + len(e.name) + len(e.Event) }

// A streamBook has all of a plugin's channels.
type streamBook struct {
	grew bell.Bell

	mu      sync.Mutex
	open    map[channel]*Worker
	watched *Worker       // the last one to open any
	ring    []streamEntry // oldest first
	bytes   int
	last    int64
}

func (h *Service) streamsFeature() feature {
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginStream, h.readStream)
			serve(h, plugin.StreamsOpen, func(_ context.Context, c *Call, p plugin.Stream) (plugin.Void, error) {
				return plugin.Void{}, c.Worker.streams.write(c, p.Channel, streamOpen, nil)
			})
			serve(h, plugin.StreamsEmit, func(_ context.Context, c *Call, p plugin.StreamEmitParams) (plugin.Void, error) {
				return plugin.Void{}, c.Worker.streams.write(c, p.Channel, streamMessage, plugin.JSON(p.Event))
			})
			serve(h, plugin.StreamsClose, func(_ context.Context, c *Call, p plugin.Stream) (plugin.Void, error) {
				return plugin.Void{}, c.Worker.streams.write(c, p.Channel, streamClose, nil)
			})
		},
		changed: func(_, after *Record) {
			if s, err := h.find(after.ID); err == nil {
				s.streams.closeIf(func(ch channel, _ *Worker) bool { return !after.Serves(ch.company) })
			}
		},
	}
}

// write does what a worker asks on a channel. A message opens one that is not open.
func (b *streamBook) write(c *Call, name, kind string, event json.RawMessage) error {
	if err := cmp.Or(c.NeedCompany(), checkName("channel", name), checkSize("event", len(event), maxStreamEvent)); err != nil {
		return err
	}
	ch, w := channel{c.Company, name}, c.Worker
	b.mu.Lock()
	defer b.mu.Unlock()
	if opener := b.open[ch]; opener != nil && (opener != w || kind == streamClose) {
		b.add(ch, streamClose, nil)
	}
	if kind != streamClose && b.open[ch] == nil {
		if len(b.open) >= maxChannels {
			return plugin.Errorf(plugin.CodeInternal, "%d channels are open, which is the limit; close some", maxChannels)
		}
		b.watch(w)
		b.open[ch] = w
		b.add(ch, streamOpen, nil)
	}
	if kind == streamMessage {
		b.add(ch, kind, event)
	}
	return nil
}

// watch has a worker's channels close after its last words. The caller holds mu.
func (b *streamBook) watch(w *Worker) {
	if b.open == nil {
		b.open = map[channel]*Worker{}
	}
	if b.watched != w {
		b.watched = w
		context.AfterFunc(w.ctx, func() {
			w.conn.Wait()
			b.closeIf(func(_ channel, opener *Worker) bool { return opener == w })
		})
	}
}

func (b *streamBook) closeIf(over func(channel, *Worker) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for ch, opener := range b.open {
		if over(ch, opener) {
			b.add(ch, streamClose, nil)
		}
	}
}

// end returns the newest cursor. The caller holds mu.
func (b *streamBook) end() int64 {
	b.last = cmp.Or(b.last, time.Now().UnixMicro()) // so that it is beyond those of earlier daemons
	return b.last
}

// add appends to the ring. The caller holds mu.
func (b *streamBook) add(ch channel, kind string, event json.RawMessage) {
	if kind == streamClose {
		delete(b.open, ch)
	}
	b.last = b.end() + 1
	e := streamEntry{ch, api.PluginStreamEvent{Cursor: b.last, Type: kind, Event: event}}
	b.ring, b.bytes = append(b.ring, e), b.bytes+e.size()
	for b.bytes > streamRingBytes {
		b.bytes -= b.ring[0].size()
		b.ring[0], b.ring = streamEntry{}, b.ring[1:]
	}
	b.grew.Ring()
}

func (b *streamBook) page(ch channel, after int64) api.PluginStreamPage {
	b.mu.Lock()
	defer b.mu.Unlock()
	page := api.PluginStreamPage{Events: []api.PluginStreamEvent{}, Cursor: b.end(), Open: b.open[ch] != nil}
	behind, kept := page.Cursor-cmp.Or(after, page.Cursor), int64(len(b.ring))
	page.Missed = behind > kept || behind < 0
	for _, e := range b.ring[kept-min(max(behind, 0), kept):] {
		if e.channel == ch {
			page.Events = append(page.Events, e.PluginStreamEvent)
		}
	}
	return page
}

// readStream implements plugin.stream.
func (h *Service) readStream(ctx context.Context, p api.PluginStreamParams) (page api.PluginStreamPage, err error) {
	s, err := h.find(p.Plugin)
	if err != nil {
		return page, err
	}
	c, err := h.Companies.Find(p.Company)
	if err != nil {
		return page, err
	}
	if !s.Record().Serves(c.ID) {
		return page, wire.Errorf(api.CodeForbidden,
			"the plugin %s is not enabled for the company %q; run berth plugin enable %[1]s --company %[2]q", p.Plugin, c.Name)
	}
	page.Cursor = p.After
	err = s.streams.grew.Until(ctx, func() (bool, error) {
		page = s.streams.page(channel{c.ID, p.Channel}, page.Cursor)
		return !p.Wait || p.After == 0 || page.Missed || len(page.Events) > 0, nil
	})
	return page, err
}
