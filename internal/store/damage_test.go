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
