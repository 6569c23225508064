package store_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/berth/berth/internal/store"
)

func TestACellKeepsOnlyWhatCommitted(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), store.Schema{Name: "cell", Steps: []string{`
		CREATE TABLE counter (value TEXT CHECK (value != '51'));
		INSERT INTO counter VALUES ('0');
	`}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	cell, err := store.OpenCell(db, "counter", 0)
	if err != nil {
		t.Fatal(err)
	}
	add := func(n int, result error) error {
		return db.Write(func(tx *store.Tx) error {
			cell.Set(tx, cell.Get(tx)+n)
			return result
		})
	}
	var writes sync.WaitGroup
	for range 50 {
		writes.Go(func() { _ = add(1, nil) })
		writes.Go(func() { _ = add(1000, errors.New("refused")) })
	}
	writes.Wait()
	if add(1, nil) == nil {
		t.Fatal("a commit passed the table's check")
	}
	if err := add(2, nil); err != nil {
		t.Fatal(err)
	}
	if stored, err := store.OpenCell(db, "counter", 0); err != nil || stored.Load() != 52 || cell.Load() != 52 {
		t.Fatalf("it is %d in memory and %d on disk, want 52 (%v)", cell.Load(), stored.Load(), err)
	}
}
