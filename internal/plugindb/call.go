package plugindb

// A plugin's statements.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/berth/berth/plugin"
)

// The limits of a call, in bytes.
const (
	maxSQL    = 1 << 20
	maxValues = 64 << 20 // of all placeholders together
	maxResult = 32 << 20 // as JSON
)

const backstop = 2 * time.Minute

var errTooLarge = plugin.Errorf(plugin.CodeInvalidParams, "the result is over %d MiB; ask for less, for example with LIMIT", maxResult>>20)

// Query runs one SELECT, which can change nothing, and returns an object for each row.
func (db *DB) Query(ctx context.Context, scope Scope, p plugin.SQLParams) (all []json.RawMessage, err error) {
	err = db.call(ctx, scope, p, "READ ONLY", []string{"SELECT", "WITH"}, func(_ context.Context, _ *pgconn.PgConn, result *pgconn.ResultReader) error {
		for size := len("["); result.NextRow(); {
			row := []byte{'{'}
			for i, field := range result.FieldDescriptions() {
				if i > 0 {
					row = append(row, ',')
				}
				row = append(appendJSON(row, []byte(field.Name), typeText), ':')
				row = appendJSON(row, result.Values()[i], field.DataTypeOID)
			}
			if size += len(row) + 2; size > maxResult {
				return errTooLarge
			}
			all = append(all, append(row, '}'))
		}
		_, err := result.Close()
		return err
	})
	return all, err
}

// Execute runs one INSERT, UPDATE or DELETE, and returns how many rows that changed.
func (db *DB) Execute(ctx context.Context, scope Scope, p plugin.SQLParams) (count int64, err error) {
	defer db.copies.written.Store(true)
	err = db.call(ctx, scope, p, "READ WRITE", []string{"INSERT", "UPDATE", "DELETE"}, func(ctx context.Context, conn *pgconn.PgConn, result *pgconn.ResultReader) error {
		tag, err := result.Close()
		if err != nil {
			return err
		}
		count = tag.RowsAffected()
		return script(ctx, conn, "COMMIT")
	})
	return count, err
}

// call starts a statement in a transaction of its own, which is rolled back unless finish commits it.
func (db *DB) call(ctx context.Context, scope Scope, p plugin.SQLParams, mode string, verbs []string,
	finish func(context.Context, *pgconn.PgConn, *pgconn.ResultReader) error,
) error {
	sql, values, err := parse(p, verbs)
	if err != nil {
		return plugin.Errorf(plugin.CodeInvalidParams, "%v", err)
	}
	// A large copy is not the statement's fault, and would never end if each call cut it short.
	preparing, cancel := context.WithTimeout(ctx, migrationLimit)
	defer cancel()
	if err := db.prepared(preparing, scope, nil); err != nil {
		return explain(err)
	}
	limit := time.Duration(db.server.timeout.Load())
	ctx, cancel = context.WithTimeout(ctx, limit)
	defer cancel()
	err = db.plugin.use(ctx, func(conn *pgconn.PgConn) error {
		if err := begin(ctx, conn, scope, mode, limit); err != nil {
			return err
		}
		types := make([]uint32, len(values))
		for i, value := range values {
			if _, ok := value.(bool); ok {
				types[i] = typeBool
			}
		}
		described, err := conn.Prepare(ctx, "", sql, types)
		if err != nil {
			return err
		}
		if len(described.ParamOIDs) != len(values) {
			return plugin.Errorf(plugin.CodeInvalidParams, "sql has a placeholder that berth cannot tell from quoted text")
		}
		texts, size := make([][]byte, len(values)), 0
		for i, value := range values {
			texts[i] = toText(value, described.ParamOIDs[i])
			if size += len(texts[i]); size > maxValues {
				return plugin.Errorf(plugin.CodeInvalidParams, "the values of the placeholders are over %d MiB", maxValues>>20)
			}
		}
		return finish(ctx, conn, conn.ExecPrepared(ctx, "", texts, nil, nil))
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return plugin.Errorf(plugin.CodeTimeout, "the statement was cancelled after %v, which is timeout in [database] of berth's config.toml", limit)
	}
	return explain(err)
}

func parse(p plugin.SQLParams, verbs []string) (sql string, values []any, err error) {
	if len(p.SQL) > maxSQL {
		return "", nil, fmt.Errorf("sql is over %d MiB; pass large values in params", maxSQL>>20)
	}
	all := split(p.SQL)
	if len(all) != 1 {
		return "", nil, fmt.Errorf("sql must be one statement, not %d", len(all))
	}
	if err := all[0].allow("this method", verbs...); err != nil {
		return "", nil, err
	}
	return bind(all[0], p.Params)
}

// begin starts a transaction. Its statement_timeout is only for when berth is no longer there to enforce the limit.
func begin(ctx context.Context, conn *pgconn.PgConn, scope Scope, mode string, limit time.Duration) error {
	return script(ctx, conn, fmt.Sprintf("BEGIN %s; SET LOCAL search_path = %s, public; SET LOCAL statement_timeout = %d; SET LOCAL berth.company = '%s'",
		mode, scope.Namespace, (limit+backstop).Milliseconds(), strings.ReplaceAll(scope.Company, "'", "''")))
}

// explain gives the plugin PostgreSQL's own words, with the SQLSTATE as data.
func explain(err error) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return errTooLarge
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		data := map[string]string{"code": e.Code, "detail": e.Detail, "constraint": e.ConstraintName}
		return &plugin.Error{Code: plugin.CodeInternal, Message: err.Error(), Data: plugin.JSON(data)}
	}
	return err
}
