// Package store is berth's SQLite database. A write that has returned is on
// disk. Writes go through one connection and share their commits; reads run
// beside them. Each service owns its tables, and brings their migrations.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	path    string
	reader  *pool
	writer  *pool
	jobs    chan *job
	closing chan struct{}
	closed  chan struct{}

	damage    atomic.Pointer[wire.Error] // once it is set, nothing more is written
	unchecked atomic.Bool                // the search for damage has not ended
	checking  sync.WaitGroup
	giveUp    context.CancelFunc // ends the check
}

// Open opens or creates the database at path, and brings each schema up to
// date. It changes nothing in a database that is damaged, or that a newer
// berth wrote. A large one is searched for damage while it is already in use.
func Open(path string, schemas ...Schema) (*DB, error) {
	// SQLite gives its side files the mode of this one.
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f.Close()

	db, err := open(path, "unix", schemas)
	if wire.CodeOf(err) == api.CodeStorageFull {
		// The WAL's index needs a file, unless other processes are locked out.
		// That is better than no daemon, which is what can free the disk.
		return open(path, "unix-excl", schemas)
	}
	return db, err
}

func open(path, vfs string, schemas []Schema) (*DB, error) {
	db := &DB{
		path:    path,
		writer:  newPool(path, vfs, 1, "synchronous(FULL)", "foreign_keys(1)", "temp_store(MEMORY)", "secure_delete(FAST)", "journal_size_limit(16777216)"),
		reader:  newPool(path, vfs, 4, "query_only(1)", "temp_store(MEMORY)"),
		jobs:    make(chan *job),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go db.commitLoop()
	ctx, cancel := context.WithCancel(context.Background())
	db.giveUp = cancel
	if err := db.explain(db.migrate(ctx, schemas)); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Close waits for the writes under way, and closes the database.
func (db *DB) Close() error {
	close(db.closing)
	<-db.closed
	db.giveUp()
	db.checking.Wait()
	if db.damage.Load() != nil || db.unchecked.Load() {
		defer holdOpen(db.path).Close()
	}
	return errors.Join(db.reader.db.Close(), db.writer.db.Close())
}

// explain gives a storage failure its code and its way out, and takes note of damage.
func (db *DB) explain(err error) error {
	err = explain(db.path, err)
	if coded, ok := errors.AsType[*wire.Error](err); ok && errors.Is(err, errDamaged) {
		db.damage.CompareAndSwap(nil, coded)
	}
	return err
}

func explain(path string, err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch code := failure.Code(); {
	case code&0xff == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR_SHMSIZE:
		return wire.Errorf(api.CodeStorageFull, "the disk that holds %s is full; free some space, for example with berth prune", path)
	case code&0xff == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return Damaged(path, failure.Error())
	}
	return err
}

// A Querier runs queries: a [DB] on what is committed, a [Tx] on its own changes too.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Query implements [Querier].
func (db *DB) Query(query string, args ...any) (*sql.Rows, error) {
	rows, err := db.reader.Query(query, args...)
	return rows, db.explain(err)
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

// A pool is a set of connections that prepares each statement once.
type pool struct {
	db    *sql.DB
	stmts sync.Map // query text to *sql.Stmt
}

func newPool(path, vfs string, size int, pragmas ...string) *pool {
	db := connect(path, url.Values{"vfs": {vfs}, "_pragma": append(pragmas, "busy_timeout(5000)")})
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db}
}

func connect(path string, options url.Values) *sql.DB {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		panic(fmt.Sprintf("store: the sqlite driver is not linked: %v", err))
	}
	return db
}

func (p *pool) prepare(query string) (*sql.Stmt, error) {
	if stmt, ok := p.stmts.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := p.db.PrepareContext(context.Background(), query)
	if err == nil {
		p.stmts.Store(query, stmt)
	}
	return stmt, err
}

func (p *pool) Query(query string, args ...any) (*sql.Rows, error) {
	stmt, err := p.prepare(query)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...)
}

func (p *pool) exec(query string, args ...any) (sql.Result, error) {
	stmt, err := p.prepare(query)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(args...)
}
