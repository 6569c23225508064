package events_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

func TestInheritedEventsCountOnlyWhenAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	// step opens the log, adds events of 1,000 bytes, and trims it.
	step := func(schema store.Schema, added int, keep events.Bounds, oldest int64) {
		t.Helper()
		db, err := store.Open(path, schema)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		log := events.New(db)
		for range added {
			err = errors.Join(err, db.Write(func(tx *store.Tx) error { return log.Append(tx, "e", time.Now(), "", strings.Repeat("x", 998)) }))
		}
		keep.Count = 100
		err = errors.Join(err, log.Trim(t.Context(), keep))
		if page, _ := log.List(t.Context(), api.EventsParams{Limit: 1}); err != nil || len(page.Events) == 0 || page.Events[0].Cursor != oldest {
			t.Fatalf("with %+v the log starts with %.40v (%v), want %d", keep, page.Events, err, oldest)
		}
	}
	step(store.Schema{Name: "events", Steps: events.Schema.Steps[:3]}, 6, events.Bounds{}, 1)
	step(events.Schema, 2, events.Bounds{Bytes: 2000}, 1)
	step(events.Schema, 0, events.Bounds{Bytes: 5000, Inherited: true}, 4)
	step(events.Schema, 1, events.Bounds{Bytes: 2000}, 8)
	step(events.Schema, 0, events.Bounds{Bytes: 1}, 9)
}
