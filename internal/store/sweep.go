package store

// Deleting many rows, and giving their space back, while other writes go on.

import (
	"context"
	"encoding/json"
	"slices"
)

// How many rows one write deletes, and how many pages it gives back.
const sweepRows, shrinkStep = 256, "PRAGMA incremental_vacuum(256)"

// Sweep deletes the rows of a table that meet a condition, a few to a write, in the order
// of the column key. The search for them holds up no write. The condition's parameters are unnumbered.
func (db *DB) Sweep(ctx context.Context, table, key, where string, args ...any) error {
	rows, args := " FROM "+table+" WHERE ("+where+") AND "+key, slices.Clip(args)
	for after := any(-1); ctx.Err() == nil; { // before every rowid, and as text before every id
		keys, err := All(db, Value[any], "SELECT "+key+rows+" > ? ORDER BY "+key+" LIMIT ?+0", append(args, after, sweepRows)...)
		if len(keys) == 0 {
			return err
		}
		list, _ := json.Marshal(keys) // numbers or text
		if err := db.Write(func(tx *Tx) error {
			_, err := tx.Exec("DELETE"+rows+" IN (SELECT value FROM json_each(?))", append(args, string(list))...)
			return err
		}); err != nil {
			return err
		}
		after = keys[len(keys)-1]
	}
	return ctx.Err()
}

// Size returns the bytes of the database's pages, and how many of them are free.
func Size(q Querier) (all, free int64, err error) {
	_, _, err = One(q, func(scan Scan) (bool, error) { return true, scan(&all, &free) },
		"SELECT page_count * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
	return all, free, err
}

// Shrink gives the free pages back to the disk, if they are a quarter of the file.
// A database that was made without auto_vacuum can only use them again.
func (db *DB) Shrink(ctx context.Context) error {
	all, free, err := Size(db)
	if err != nil || free < all/4 || db.unchecked.Load() {
		return err
	}
	for before := free + 1; free < before && err == nil && ctx.Err() == nil; {
		before = free
		err = db.Write(func(tx *Tx) error {
			if _, err := All(tx, func(Scan) (bool, error) { return true, nil }, shrinkStep); err != nil { // each row is a page
				return err
			}
			_, free, err = Size(tx)
			return err
		})
	}
	if err == nil {
		_, err = db.reader.exec("PRAGMA wal_checkpoint(PASSIVE)") // which cuts the file
	}
	return db.explain(err)
}

// Tables returns the bytes of each table with its indexes, in the database at path. A daemon may be using it.
func Tables(ctx context.Context, path string) (map[string]int64, error) {
	db := readOnly(path)
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT tbl_name, pgsize FROM dbstat('main', 1) JOIN sqlite_schema USING (name)")
	if err != nil {
		return nil, explain(path, err)
	}
	defer rows.Close()
	sizes := map[string]int64{}
	for rows.Next() {
		var table string
		var size int64
		if err := rows.Scan(&table, &size); err != nil {
			return nil, err
		}
		sizes[table] += size
	}
	return sizes, explain(path, rows.Err())
}
