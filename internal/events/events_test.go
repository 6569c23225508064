package events_test

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// newLog returns a log, and a function that adds an event in a write which ends with outcome.
func newLog(t *testing.T) (*events.Log, func(kind string, outcome error)) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), events.Schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	log := events.New(db)
	return log, func(kind string, outcome error) {
		err := db.Write(func(tx *store.Tx) error { return errors.Join(log.Append(tx, kind, time.Now(), "", nil), outcome) })
		if !errors.Is(err, outcome) {
			t.Fatal(err)
		}
	}
}

func TestAReaderWakesOnlyForWhatCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, add := newLog(t)
		pages := make(chan api.EventPage, 1)
		go func() {
			page, _ := log.List(t.Context(), api.EventsParams{Wait: true})
			pages <- page
		}()
		add("undone", errors.New("refused"))
		if synctest.Wait(); len(pages) > 0 {
			t.Fatalf("woke for %v", <-pages)
		}
		add("done", nil)
		if page := <-pages; len(page.Events) != 1 || page.Events[0].Type != "done" || page.Cursor != 1 {
			t.Fatalf("got %+v", page)
		}
	})
}

func TestATrimmedCursorFailsRatherThanSkips(t *testing.T) {
	log, add := newLog(t)
	for range 5 {
		add("event", nil)
	}
	if err := log.Trim(t.Context(), events.Bounds{Count: 2}); err != nil {
		t.Fatal(err)
	}
	if _, err := log.List(t.Context(), api.EventsParams{After: 2}); wire.CodeOf(err) != api.CodeCursorExpired {
		t.Errorf("after 2: %v", err)
	}
	for _, after := range []int64{0, 3} {
		if page, err := log.List(t.Context(), api.EventsParams{After: after}); err != nil || len(page.Events) != 2 || page.Cursor != 5 {
			t.Errorf("after %d: %+v, %v", after, page, err)
		}
	}
}
