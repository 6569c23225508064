package store_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/berth/berth/internal/store"
)

func TestASweepGoesInSmallCommitsAndItsSpaceComesBack(t *testing.T) {
	path := newPath(t)
	db := open(t, path, store.Schema{Name: "numbers", Steps: []string{`
		CREATE TABLE numbers (n INTEGER, padding BLOB);
		WITH RECURSIVE series(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM series WHERE i < 2000) INSERT INTO numbers SELECT i, zeroblob(3000) FROM series;
		CREATE TRIGGER snag BEFORE DELETE ON numbers WHEN old.n = 1500 BEGIN SELECT raise(ABORT, 'snag'); END;
	`}})
	defer db.Close()
	if sizes, err := store.Tables(t.Context(), path); err != nil || sizes["numbers"] < 2000*3000 {
		t.Errorf("the tables have %v bytes (%v)", sizes, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := db.Sweep(cancelled, "numbers", "rowid", "true"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled sweep ends with %v", err)
	}

	failed := db.Sweep(t.Context(), "numbers", "rowid", "n = ? OR n > ?", 2, 3)
	if left, _, _ := store.One(db, store.Value[int], "SELECT count(*) FROM numbers"); failed == nil || left <= 500 || left > 800 {
		t.Errorf("a sweep that fails (%v) with 500 rows to go leaves %d", failed, left)
	}
	if err := errors.Join(db.Sweep(t.Context(), "numbers", "rowid", "n > 3 AND n != 1500"), db.Shrink(t.Context())); err != nil {
		t.Fatal(err)
	}
	expect(t, db, 1, 3, 1500)
	if info, _ := os.Stat(path); info.Size() > 64<<10 {
		t.Errorf("the file has %d bytes", info.Size())
	}
}
