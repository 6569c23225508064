package store_test

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func TestDamageInALargeDatabaseIsFoundWhileItIsInUse(t *testing.T) {
	path := newPath(t)
	db := open(t, path, first)
	err := db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("CREATE TABLE cold AS SELECT zeroblob(17 << 20)")
		return err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	damaged, _ := os.ReadFile(path)
	clear(damaged[len(damaged)-3*4096:])
	if err := os.WriteFile(path, damaged, 0o600); err != nil {
		t.Fatal(err)
	}

	db = open(t, path, first)
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); {
		err = db.Write(func(tx *store.Tx) error { return insert(tx, 1) })
	}
	if db.Close(); wire.CodeOf(err) != api.CodeStorageCorrupt {
		t.Errorf("writes go on with %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, damaged) {
		t.Error("the file changed")
	}
}

func TestADamagedSchemaIsNotOverwrittenFromTheWAL(t *testing.T) {
	live, path := newPath(t), newPath(t)
	open(t, live, first).Close()
	db := open(t, live, first)
	defer db.Close()
	if err := db.Write(func(tx *store.Tx) error { return insert(tx, 1) }); err != nil {
		t.Fatal(err)
	}
	left := map[string][]byte{} // as by a crash
	for _, suffix := range []string{"", "-wal"} {
		data, _ := os.ReadFile(live + suffix)
		left[suffix] = bytes.ReplaceAll(data, []byte("CREATE TABLE numbers"), []byte("CREATE T@BLE numbers"))
		if err := os.WriteFile(path+suffix, left[suffix], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := store.Open(path, first); wire.CodeOf(err) != api.CodeStorageCorrupt {
		t.Fatalf("opened with %v", err)
	}
	for suffix, want := range left {
		if got, _ := os.ReadFile(path + suffix); !bytes.Equal(got, want) {
			t.Errorf("the file%s changed", suffix)
		}
	}
}
