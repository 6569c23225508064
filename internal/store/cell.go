package store

import (
	"encoding/json"
	"sync/atomic"
)

// A Cell is a small value that most writes read or change, such as a counter.
// It commits and rolls back with them, but lives in memory, and so costs one
// statement for each commit however many writes share that.
type Cell[T any] struct {
	update    string
	committed atomic.Pointer[T]
	// Only the writer uses these.
	working, flushed *T
}

type cell interface{ flush(*pool) error }

// OpenCell returns the value that is kept as JSON in a table of one row and
// one column, value. What the JSON leaves out is as in initial.
func OpenCell[T any](db *DB, table string, initial T) (*Cell[T], error) {
	text, _, err := One(db, Value[[]byte], "SELECT value FROM "+table)
	if err == nil {
		err = json.Unmarshal(text, &initial)
	}
	c := &Cell[T]{update: "UPDATE " + table + " SET value = ?", working: &initial, flushed: &initial}
	c.committed.Store(&initial)
	return c, err
}

// Load returns what is committed.
func (c *Cell[T]) Load() T { return *c.committed.Load() }

// Get returns the value as a write sees it.
func (c *Cell[T]) Get(*Tx) T { return *c.working }

// Set changes the value as part of tx.
func (c *Cell[T]) Set(tx *Tx, value T) {
	before := c.working
	c.working = &value
	tx.cells = append(tx.cells, c)
	tx.undo = append(tx.undo, func() { c.working = before })
	tx.After(func() { c.committed.Store(&value) })
}

func (c *Cell[T]) flush(p *pool) error {
	if c.flushed == c.working {
		return nil
	}
	c.flushed = c.working
	text, err := json.Marshal(c.working)
	if err == nil {
		_, err = p.exec(c.update, string(text))
	}
	return err
}
