package web

// This file serves the event log as server-sent events, each with its cursor as its id.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/wire"
)

// heartbeat is the longest silence, so that a proxy keeps the stream open.
const heartbeat = 25 * time.Second

func (s *server) events(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	ctx, query := r.Context(), r.URL.Query()
	list := func(name string) []string {
		return strings.FieldsFunc(strings.Join(query[name], ","), func(r rune) bool { return r == ',' })
	}
	p := api.EventsParams{EventFilter: api.EventFilter{Session: query.Get("session"), Types: list("types"), Exclude: list("exclude")}}
	var (
		page api.EventPage
		out  bytes.Buffer
		err  error
	)
	out.WriteString("retry: 1000\n")
	if after := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after")); after == "" {
		page, err = ask(ctx, s, grant, api.EventsRecent, api.RecentParams{EventFilter: p.EventFilter})
		fmt.Fprintf(&out, "id: %d\n", page.Cursor) // where to resume, should the stream break before its first event
	} else if p.After, err = strconv.ParseInt(after, 10, 64); err != nil {
		err = invalid("bad cursor %.40q: give the id of the last event that you have, or 0 for all", after)
	} else {
		page, err = ask(ctx, s, grant, api.EventsList, p)
	}
	if err != nil {
		fail(w, err)
		return
	}
	s.feeds.Add(1)
	defer s.feeds.Add(-1)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	out.WriteString("\n")

	for p.Wait = true; ; {
		for _, e := range page.Events {
			text, _ := json.Marshal(e) // it was stored as JSON
			fmt.Fprintf(&out, "id: %d\ndata: %s\n\n", e.Cursor, text)
		}
		if send(w, &out) != nil {
			return
		}
		p.After = max(p.After, page.Cursor)
		waiting, cancel := context.WithTimeout(ctx, heartbeat)
		page, err = ask(waiting, s, grant, api.EventsList, p)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, context.DeadlineExceeded):
			page.Events = nil
			out.WriteString(":\n\n")
		case err != nil:
			fmt.Fprintf(&out, "event: error\ndata: {\"error\":%s}\n\n", wire.EncodeError(err))
			_ = send(w, &out) // the stream ends either way
			return
		}
	}
}

// send empties out to the reader.
func send(w http.ResponseWriter, out *bytes.Buffer) error {
	extend(w)
	if _, err := out.WriteTo(w); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
