package store

import (
	"context"
	"fmt"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Schema is a service's tables, as the scripts that build them. A released
// script never changes; a change is a new script at the end.
type Schema struct {
	Name  string
	Steps []string
}

// migrate applies the steps that are missing, all or none. The database's
// user_version is the number of steps applied over all schemas, so it rises
// with every release that changes the format.
func (db *DB) migrate(ctx context.Context, schemas []Schema) error {
	want := 0
	for _, s := range schemas {
		want += len(s.Steps)
	}
	have, _, err := One(db.writer, Value[int], "PRAGMA user_version")
	if err != nil {
		return err
	}
	if have > want {
		return wire.Errorf(api.CodeStorageNewer,
			"%s was written by a newer berth (format %d; this one reads up to %d) and was left as it is; upgrade berth", db.path, have, want)
	}
	if have == want {
		return db.watch(ctx)
	} else if err := check(ctx, db.reader.db, db.path, quickCheck); err != nil {
		return err
	}
	// The first has an effect only on a new database, which Shrink can then make smaller.
	if _, err := db.writer.db.Exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.Write(func(tx *Tx) error {
		if _, err := tx.Exec("CREATE TABLE IF NOT EXISTS schemas (name TEXT PRIMARY KEY, steps INTEGER NOT NULL)"); err != nil {
			return err
		}
		for _, s := range schemas {
			if err := s.apply(tx); err != nil {
				return fmt.Errorf("migrate %s: %w", s.Name, err)
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", want))
		return err
	})
}

func (s Schema) apply(tx *Tx) error {
	done, _, err := One(tx, Value[int], "SELECT steps FROM schemas WHERE name = ?", s.Name)
	if err != nil {
		return err
	}
	if done > len(s.Steps) {
		return wire.Errorf(api.CodeStorageNewer, "its tables were written by a newer berth; upgrade berth")
	}
	for _, step := range s.Steps[done:] {
		if _, err := tx.Exec(step); err != nil {
			return err
		}
	}
	_, err = tx.Exec("INSERT OR REPLACE INTO schemas VALUES (?, ?)", s.Name, len(s.Steps))
	return err
}
