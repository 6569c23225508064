package store

import (
	"database/sql"
	"encoding/json"
	"time"
)

// A Querier runs queries: a [DB] on what is committed, a [Tx] on its own changes too.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Scan copies a row's columns to dest, as [sql.Rows.Scan] does.
type Scan func(dest ...any) error

// All runs a query, and makes a T of each row. The result is never nil.
func All[T any](q Querier, read func(Scan) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		v, err := read(rows.Scan)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	if db, ok := q.(*DB); ok {
		return all, db.explain(rows.Err())
	}
	return all, rows.Err()
}

// One is [All] for a query with at most one row.
func One[T any](q Querier, read func(Scan) (T, error), query string, args ...any) (v T, found bool, err error) {
	all, err := All(q, read, query, args...)
	if len(all) == 0 {
		return v, false, err
	}
	return all[0], true, nil
}

// Value reads a row that has one column.
func Value[T any](scan Scan) (v T, err error) {
	err = scan(&v)
	return v, err
}

// JSON reads a row whose one column is the JSON of a T.
func JSON[T any](scan Scan) (v T, err error) {
	text, err := Value[[]byte](scan)
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	return v, err
}

// Now returns the present as it comes back from a row: in UTC, to the millisecond.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
