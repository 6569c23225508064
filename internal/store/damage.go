package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// checkedFirst is the size up to which a database is searched for damage before it is used.
const checkedFirst = 16 << 20

// The quick check reads every page. The full one also compares each index with its table.
const quickCheck, fullCheck = "PRAGMA quick_check(1)", "PRAGMA integrity_check(1)"

var errDamaged = errors.New("is damaged")

// Damaged returns the error that refuses the database at path.
func Damaged(path, finding string) error {
	return wire.Errorf(api.CodeStorageCorrupt,
		"%s %w (%s) and was left as it is; run berth restore FILE --force with a backup, or move the whole folder away to start afresh",
		path, errDamaged, strings.Join(strings.Fields(strings.ReplaceAll(finding, ": not an error", "")), " "))
}

// Check searches the database at path for damage, and changes nothing. A daemon may be using it.
func Check(ctx context.Context, path string) error {
	db := readOnly(path)
	defer db.Close()
	return check(ctx, db, path, fullCheck)
}

func check(ctx context.Context, db *sql.DB, path, how string) error {
	var finding string
	if err := db.QueryRowContext(ctx, how).Scan(&finding); err != nil {
		return explain(path, err)
	} else if finding != "ok" {
		return Damaged(path, strings.TrimPrefix(finding, "*** in database main ***"))
	}
	return nil
}

// watch searches the database for damage: a small one at once, and a large one
// beside its use. Until that is done, commits go no further than the WAL.
func (db *DB) watch(ctx context.Context) error {
	if info, err := os.Stat(db.path); err != nil || info.Size() <= checkedFirst {
		return check(ctx, db.reader.db, db.path, quickCheck)
	}
	if _, err := db.writer.exec("PRAGMA wal_autocheckpoint = 0"); err != nil {
		return err
	}
	db.unchecked.Store(true)
	db.checking.Go(func() {
		err := db.explain(check(ctx, db.reader.db, db.path, quickCheck))
		if db.damage.Load() == nil && ctx.Err() == nil {
			_, resumed := db.writer.exec("PRAGMA wal_autocheckpoint = 1000")
			err = errors.Join(err, resumed)
			db.unchecked.Store(false)
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("the database failed its check", "error", err)
		}
	})
	return nil
}

// holdOpen returns a connection that cannot write. While it is open no other is
// the last one, whose closing would copy the WAL into the database.
func holdOpen(path string) *sql.DB {
	db := readOnly(path)
	_, _ = db.Exec("PRAGMA user_version") // this takes the lock, or else the file is beyond any writing
	return db
}

func readOnly(path string) *sql.DB {
	return connect(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)", "temp_store(MEMORY)"}})
}
