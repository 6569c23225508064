package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	first  = store.Schema{Name: "numbers", Steps: []string{"CREATE TABLE numbers (n INTEGER)"}}
	second = store.Schema{Name: "numbers", Steps: append(slices.Clone(first.Steps), "UPDATE numbers SET n = n * 10")}
)

// newPath has the characters that mean something in a URL.
func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "a?b#c %20.db") }

func open(t *testing.T, path string, schemas ...store.Schema) *store.DB {
	t.Helper()
	db, err := store.Open(path, schemas...)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func insert(tx *store.Tx, n int) error {
	_, err := tx.Exec("INSERT INTO numbers VALUES (?)", n)
	return err
}

func expect(t *testing.T, db *store.DB, want ...int) {
	t.Helper()
	got, err := store.All(db, store.Value[int], "SELECT n FROM numbers ORDER BY n")
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("stored %v (%v), want %v", got, err, want)
	}
}

func TestAFailedWriteTakesNothingFromThoseItCommitsWith(t *testing.T) {
	db := open(t, newPath(t), first)
	defer db.Close()
	var want, announced []int
	var writers sync.WaitGroup
	for n := range 300 {
		if n%3 == 0 {
			want = append(want, n)
		}
		writers.Go(func() {
			err := db.Write(func(tx *store.Tx) error {
				tx.After(func() { announced = append(announced, n) })
				if err := insert(tx, n); err != nil || n%3 == 0 {
					return err
				} else if n%3 == 1 {
					panic("a bug")
				}
				return errors.New("refused")
			})
			if (err == nil) != (n%3 == 0) {
				t.Errorf("write %d: %v", n, err)
			}
		})
	}
	writers.Wait()
	expect(t, db, want...)
	if slices.Sort(announced); !slices.Equal(announced, want) {
		t.Errorf("announced %v, want %v", announced, want)
	}
}

func TestMigrationsRunOnceAndAllOrNone(t *testing.T) {
	path := newPath(t)
	db := open(t, path, first)
	if err := errors.Join(db.Write(func(tx *store.Tx) error { return insert(tx, 4) }), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(path, second, store.Schema{Name: "broken", Steps: []string{"NONSENSE"}}); err == nil {
		t.Fatal("a broken migration passed")
	}
	for range 2 {
		db = open(t, path, second)
		expect(t, db, 40)
		db.Close()
	}
}

func TestWhatCannotBeReadIsLeftAlone(t *testing.T) {
	newer, damaged := newPath(t), newPath(t)
	open(t, newer, second).Close()
	if err := os.WriteFile(damaged, bytes.Repeat([]byte("not a database. "), 1000), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, code := range map[string]string{newer: api.CodeStorageNewer, damaged: api.CodeStorageCorrupt} {
		before, _ := os.ReadFile(path)
		if _, err := store.Open(path, first); wire.CodeOf(err) != code {
			t.Errorf("got %v, want %s", err, code)
		}
		if after, _ := os.ReadFile(path); len(after) == 0 || !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", code)
		}
	}
}

func TestCommitsAreDurable(t *testing.T) {
	db := open(t, newPath(t), first)
	defer db.Close()
	err := db.Write(func(tx *store.Tx) error {
		mode, _, err := store.One(tx, store.Value[string], "SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous")
		if mode != "wal2" {
			t.Errorf("journal mode and synchronous are %q, want wal and 2 (FULL)", mode)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyADraftIsLeftUnsynced(t *testing.T) {
	const normal, full = 1, 2
	db := open(t, newPath(t), first)
	defer db.Close()
	var writers sync.WaitGroup
	var want []int
	for n := range 200 {
		want = append(want, n)
		writers.Go(func() {
			write, level := db.Write, 0
			if n%2 == 0 {
				write = db.Draft
			}
			err := write(func(tx *store.Tx) (err error) {
				level, _, err = store.One(tx, store.Value[int], "SELECT * FROM pragma_synchronous")
				return errors.Join(err, insert(tx, n))
			})
			if err != nil || n%2 == 1 && level != full {
				t.Errorf("write %d ran with synchronous = %d: %v", n, level, err)
			}
		})
	}
	writers.Wait()
	expect(t, db, want...)

	err := db.Draft(func(tx *store.Tx) error {
		level, _, err := store.One(tx, store.Value[int], "SELECT * FROM pragma_synchronous")
		if level != normal {
			t.Errorf("a draft by itself ran with synchronous = %d", level)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
