package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"sync"
)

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
