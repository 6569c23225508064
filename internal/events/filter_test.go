package events_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

func TestFiltersAgreeWithReadingEverything(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), events.Schema)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	log, kinds := events.New(db), []string{"a.x", "a.y", "b.x", "b.x", "c"}
	var all []api.Event
	err = db.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < 1500 && err == nil; i++ {
			all = append(all, api.Event{Cursor: int64(i + 1), Type: kinds[i%5], SessionID: fmt.Sprint(i % 7)})
			err = log.Append(tx, all[i].Type, time.Now(), all[i].SessionID, nil)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	same := func(a, b api.Event) bool { return a.Cursor == b.Cursor }
	for _, c := range []struct {
		filter api.EventFilter
		passes func(api.Event) bool
	}{
		{api.EventFilter{}, func(api.Event) bool { return true }},
		{api.EventFilter{Session: "3"}, func(e api.Event) bool { return e.SessionID == "3" }},
		{api.EventFilter{Types: []string{"a.", "c"}}, func(e api.Event) bool { return e.Type != "b.x" }},
		{api.EventFilter{Session: "0", Types: []string{"a"}, Exclude: []string{"a.y"}}, func(e api.Event) bool { return e.SessionID+e.Type == "0a.x" }},
		{api.EventFilter{Types: []string{"none"}}, func(api.Event) bool { return false }},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(e api.Event) bool { return !c.passes(e) })
		var got []api.Event
		for p := (api.EventsParams{EventFilter: c.filter, Limit: 37}); p.After < 1500; {
			page, err := log.List(t.Context(), p)
			if err != nil || page.Cursor <= p.After || len(page.Events) > p.Limit {
				t.Fatalf("%+v: %d events up to %d, %v", p, len(page.Events), page.Cursor, err)
			}
			got, p.After = append(got, page.Events...), page.Cursor
		}
		if !slices.EqualFunc(got, want, same) {
			t.Errorf("%+v lists %d events, want %d", c.filter, len(got), len(want))
		}
		for _, limit := range []int{0, 1, 300} {
			page, err := log.Recent(t.Context(), api.RecentParams{EventFilter: c.filter, Limit: limit})
			if err != nil || page.Cursor != 1500 || !slices.EqualFunc(page.Events, want[max(0, len(want)-limit):], same) {
				t.Errorf("the last %d of %+v: %d events up to %d, %v", limit, c.filter, len(page.Events), page.Cursor, err)
			}
		}
	}

	// Large events end a page early, and the next goes on from there.
	large := strings.Repeat("x", 3<<20)
	for range 3 {
		if err := db.Write(func(tx *store.Tx) error { return log.Append(tx, "large", time.Now(), "", large) }); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := log.List(t.Context(), api.EventsParams{EventFilter: api.EventFilter{Types: []string{"large"}}}); err != nil || page.Cursor != 1502 {
		t.Errorf("a page of large events ends at %d, %v", page.Cursor, err)
	}
}

func TestAFilteredReaderSleepsThroughOtherEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, add := newLog(t)
		pages := make(chan api.EventPage, 1)
		go func() {
			page, _ := log.List(t.Context(), api.EventsParams{Wait: true, EventFilter: api.EventFilter{Exclude: []string{"noise"}}})
			pages <- page
		}()
		add("noise", nil)
		if synctest.Wait(); len(pages) > 0 {
			t.Fatalf("woke for %v", <-pages)
		}
		add("news", nil)
		if page := <-pages; len(page.Events) != 1 || page.Cursor != 2 {
			t.Fatalf("got %+v", page)
		}
	})
}
