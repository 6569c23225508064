package web

// This file serves a plugin's channel as server-sent events, at Paperclip's path.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
)

func (s *server) pluginStream(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	ctx := r.Context()
	p := api.PluginStreamParams{Plugin: r.PathValue("plugin"), Channel: r.PathValue("channel"), Company: r.URL.Query().Get("companyId")}
	var err error
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		if p.After, err = strconv.ParseInt(id, 10, 64); err != nil {
			fail(w, invalid("bad Last-Event-ID %.40q: give the id of the last event that you have", id))
			return
		}
	}
	page, err := ask(ctx, s, grant, api.PluginStream, p)
	if err != nil {
		fail(w, err)
		return
	}
	var out bytes.Buffer
	if out.WriteString("retry: 1000\n"); p.After == 0 {
		fmt.Fprintf(&out, "id: %d\n", page.Cursor)
	}
	p.Wait = true
	s.feed(w, r, &out, func() bool { return !writeStreamPage(&out, page) }, func(ctx context.Context) (err error) {
		p.After = cmp.Or(page.Cursor, p.After)
		page, err = ask(ctx, s, grant, api.PluginStream, p)
		return err
	})
}

// writeStreamPage writes events up to a close, and reports whether there was one.
func writeStreamPage(out *bytes.Buffer, page api.PluginStreamPage) (closed bool) {
	if page.Missed {
		out.WriteString("event: missed\ndata: null\n\n")
	}
	for _, e := range page.Events {
		if e.Event == nil {
			e.Event = []byte("null") // a browser drops an event that has no data
		}
		fmt.Fprintf(out, "id: %d\nevent: %s\ndata: %s\n\n", e.Cursor, e.Type, e.Event) // the host has put it on one line
		if e.Type == "close" {
			return true
		}
	}
	return false
}
