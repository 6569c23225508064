package plugindb

// Sessions, and the pool of one role's.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// idleLimit is how long a pool keeps sessions that nobody uses.
const idleLimit = time.Minute

func dial(ctx context.Context, admin *pgconn.Config, as login) (*pgconn.PgConn, error) {
	c := admin.Copy()
	if as.role != "" {
		c.User, c.Password = as.role, as.password
	}
	c.Database = cmp.Or(as.database, c.Database)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.MaxProtocolMessageBodyLen = maxResult
	maps.Copy(c.RuntimeParams, map[string]string{
		"search_path": "pg_catalog, pg_temp", "application_name": "berth", "client_encoding": "UTF8",
		"TimeZone": "UTC", "DateStyle": "ISO", "bytea_output": "hex", "standard_conforming_strings": "on",
	})
	return pgconn.ConnectConfig(ctx, c)
}

func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket closes either way
}

// script runs berth's own statements, which are one transaction unless they say otherwise.
func script(ctx context.Context, conn *pgconn.PgConn, sql string) error {
	return conn.Exec(ctx, sql).Close()
}

// rows runs one of berth's own statements.
func rows(ctx context.Context, conn *pgconn.PgConn, sql string, args ...string) ([][][]byte, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	return result.Rows, result.Err
}

// run is rows for a statement that gives none.
func run(ctx context.Context, conn *pgconn.PgConn, sql string, args ...string) error {
	_, err := rows(ctx, conn, sql, args...)
	return err
}

// A pool has the sessions of one role.
type pool struct {
	server *Server
	login  login
	turns  chan struct{} // holds a token for each session in use

	mu     sync.Mutex
	idle   []*pgconn.PgConn
	expiry *time.Timer
}

// use lends a session to do. Whatever do leaves behind, a transaction, a setting
// or a statement that still runs, is gone when use returns.
func (p *pool) use(ctx context.Context, do func(*pgconn.PgConn) error) error {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	conn, err := p.take(ctx)
	if err != nil {
		return err
	}
	err = do(conn)
	if conn.IsClosed() || conn.IsBusy() || conn.TxStatus() != 'I' && script(ctx, conn, "ROLLBACK") != nil || script(ctx, conn, "DISCARD ALL") != nil {
		p.terminate(conn)
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, conn); p.expiry == nil {
		p.expiry = time.AfterFunc(idleLimit, p.drain)
	}
	p.expiry.Reset(idleLimit)
	return err
}

func (p *pool) take(ctx context.Context) (*pgconn.PgConn, error) {
	for {
		var conn *pgconn.PgConn
		p.mu.Lock()
		if last := len(p.idle) - 1; last >= 0 {
			conn, p.idle = p.idle[last], p.idle[:last]
		}
		p.mu.Unlock()
		if conn == nil {
			return p.server.connect(ctx, p.login)
		}
		if conn.Ping(ctx) == nil {
			return conn, nil
		}
		hangUp(conn)
	}
}

// terminate ends a session from outside. A statement can undo its own timeout, and
// a request to cancel can come too early or be caught; nothing resists this.
func (p *pool) terminate(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	err := p.server.administer(ctx, "", func(admin *pgconn.PgConn) error {
		return run(ctx, admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND usename = $2", fmt.Sprint(conn.PID()), p.login.role)
	})
	if hangUp(conn); err != nil {
		slog.Warn("cannot end a plugin's database session", "error", err)
	}
}

// drain closes the idle sessions.
func (p *pool) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.idle {
		hangUp(conn)
	}
	if p.idle = nil; p.expiry != nil {
		p.expiry.Stop()
	}
}

// refused reports whether an error is PostgreSQL's answer to a statement, after which the session goes on.
func refused(conn *pgconn.PgConn, err error) bool {
	_, ok := errors.AsType[*pgconn.PgError](err)
	return ok && !conn.IsClosed()
}
