// Package store is berth's SQLite database. A write that has returned is on
// disk. Writes go through one connection and share their commits; reads run
// beside them. Each service owns its tables, and brings their migrations.
package store

import (
	"context"
	"database/sql"
	"errors"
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
	if wal, err := os.Stat(path + "-wal"); err == nil && wal.Size() > 0 && vfs == "unix" {
		defer holdOpen(path).Close() // a connection that meets a damaged schema closes at once
	}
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

// Query implements [Querier].
func (db *DB) Query(query string, args ...any) (*sql.Rows, error) {
	rows, err := db.reader.Query(query, args...)
	return rows, db.explain(err)
}
