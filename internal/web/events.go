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
	p.Wait = true
	s.feed(w, r, &out, func() bool {
		for _, e := range page.Events {
			text, _ := json.Marshal(e) // it was stored as JSON
			fmt.Fprintf(&out, "id: %d\ndata: %s\n\n", e.Cursor, text)
		}
		return true
	}, func(ctx context.Context) (err error) {
		p.After = max(p.After, page.Cursor)
		page, err = ask(ctx, s, grant, api.EventsList, p)
		return err
	})
}

// feed answers with server-sent events, of which out has the first fields. write adds
// a page to out, and reports whether more may follow. next waits for the next page.
func (s *server) feed(w http.ResponseWriter, r *http.Request, out *bytes.Buffer, write func() bool, next func(context.Context) error) {
	s.feeds.Add(1)
	defer s.feeds.Add(-1)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	out.WriteString("\n")

	for more := write(); send(w, out) == nil && more; {
		waiting, cancel := context.WithTimeout(r.Context(), heartbeat)
		err := next(waiting)
		cancel()
		switch {
		case r.Context().Err() != nil:
			return
		case errors.Is(err, context.DeadlineExceeded):
			out.WriteString(":\n\n")
		case err != nil:
			fmt.Fprintf(out, "event: error\ndata: {\"error\":%s}\n\n", wire.EncodeError(err))
			more = false
		default:
			more = write()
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
