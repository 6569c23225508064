package store

import (
	"database/sql"
	"fmt"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// maxBatch bounds how many writes share a commit, and so how long the first waits.
const maxBatch = 256

// A Tx is one write's view of the database, valid until its function returns.
type Tx struct {
	pool  *pool
	after []func()
	undo  []func() // for what it changed in memory
	cells []cell
}

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) (sql.Result, error) {
	return tx.pool.exec(query, args...)
}

// Query implements [Querier].
func (tx *Tx) Query(query string, args ...any) (*sql.Rows, error) {
	return tx.pool.Query(query, args...)
}

// After has f called once the write is on disk, before Write returns, and in
// the order of the writes. f must not block.
func (tx *Tx) After(f func()) { tx.after = append(tx.after, f) }

func (tx *Tx) rollBack() {
	for _, f := range slices.Backward(tx.undo) {
		f()
	}
	tx.undo, tx.cells = nil, nil
}

type job struct {
	change func(*Tx) error
	draft  bool
	tx     Tx
	err    error
	done   chan struct{}
}

// Write runs change as a transaction, and returns once that is on disk. If
// change fails, nothing of it stays. Other writes wait while change runs, so
// it must not block, nor call Write.
func (db *DB) Write(change func(*Tx) error) error { return db.submit(&job{change: change}) }

// Draft is Write without the wait for the disk. The change outlives this
// process at once, and a loss of power only after the next Write that changes
// something. It is for the hidden first steps of what such a Write completes,
// and for what would be done again.
func (db *DB) Draft(change func(*Tx) error) error {
	return db.submit(&job{change: change, draft: true})
}

func (db *DB) submit(j *job) error {
	if damage := db.damage.Load(); damage != nil {
		return damage
	}
	j.tx, j.done = Tx{pool: db.writer}, make(chan struct{})
	select {
	case db.jobs <- j:
	case <-db.closing:
		return wire.Errorf(wire.CodeClosed, "the daemon is stopping")
	}
	<-j.done
	return db.explain(j.err)
}

func (db *DB) commitLoop() {
	defer close(db.closed)
	for drafting := false; ; {
		select {
		case first := <-db.jobs:
			if first.draft != drafting {
				if first.err = db.setDrafting(first.draft); first.err != nil {
					close(first.done)
					continue
				}
				drafting = first.draft
			}
			db.commit(first)
		case <-db.closing:
			return
		}
	}
}

// setDrafting says whether commits leave the WAL unsynced. SQLite acts on this
// pragma as it prepares it, so the statement is not kept.
func (db *DB) setDrafting(drafting bool) error {
	level := "FULL"
	if drafting {
		level = "NORMAL"
	}
	_, err := db.writer.db.Exec("PRAGMA synchronous = " + level)
	return err
}

// commit runs first, and unless that is a draft the jobs that are waiting by then, in one transaction.
func (db *DB) commit(first *job) {
	batch := []*job{first}
	_, err := db.writer.exec("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(batch); i++ {
		err = db.run(batch[i])
		if err == nil && !first.draft && len(batch) < maxBatch {
			select {
			case next := <-db.jobs:
				batch = append(batch, next)
			default:
			}
		}
	}
	for _, j := range batch {
		for _, c := range j.tx.cells {
			if err == nil {
				err = c.flush(db.writer)
			}
		}
	}
	if err == nil {
		_, err = db.writer.exec("COMMIT")
	}
	if err != nil {
		for _, j := range slices.Backward(batch) {
			j.tx.rollBack()
		}
		_, _ = db.writer.exec("ROLLBACK") // fails where SQLite has rolled back by itself
		if wire.CodeOf(db.explain(err)) == api.CodeStorageFull {
			_, _ = db.writer.exec("PRAGMA wal_checkpoint(PASSIVE)") // so that the next commit reuses the WAL's space
		}
	}
	for _, j := range batch {
		if err != nil {
			j.err = err
		} else if j.err == nil {
			for _, f := range j.tx.after {
				f()
			}
		}
		close(j.done)
	}
}

// run applies one job under a savepoint. An error means that the whole
// transaction is lost.
func (db *DB) run(j *job) error {
	if _, err := db.writer.exec("SAVEPOINT job"); err != nil {
		return err
	}
	if j.err = j.apply(); j.err != nil {
		j.tx.rollBack()
		if _, err := db.writer.exec("ROLLBACK TO job"); err != nil {
			return j.err
		}
	}
	_, err := db.writer.exec("RELEASE job")
	return err
}

func (j *job) apply() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a write panicked: %v", p)
		}
	}()
	return j.change(&j.tx)
}
