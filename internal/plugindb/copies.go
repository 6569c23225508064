package plugindb

// Keeping the copies of the core tables up to date.
//
// A row is only ever upserted, since a delete cascades into the plugin's rows. One that
// has really gone is first listed in berth.gone, which hides it, and then deleted if the
// plugin's constraints allow. The rows of a company that the plugin has lost are only hidden.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

const (
	batchBytes  = 1 << 20
	maxRetries  = 16 // blocked deletes that one call tries again
	purgeBudget = 5 * time.Second
)

// An extent is what a plugin may see.
type extent struct{ tables, companies []string }

// copies is what a database's core tables reflect.
type copies struct {
	scope   *extent // nil until berth.copied has been read and satisfied
	tables  []table
	cursor  int64
	gone    bool        // berth.gone may have rows
	written atomic.Bool // the plugin has written since they were last tried
}

// catchUp brings the copies to the end of the log. The caller has the turn.
func (db *DB) catchUp(ctx context.Context, scope extent) error {
	c := &db.copies
	if c.scope == nil || !slices.Equal(c.scope.tables, scope.tables) || !slices.Equal(c.scope.companies, scope.companies) {
		if err := db.rescope(ctx, scope); err != nil {
			return err
		}
	}
	refs, cursor, err := db.changes(ctx, scope)
	if err == nil && len(refs) > 0 {
		err = db.keeper.use(ctx, func(conn *pgconn.PgConn) error { return db.copy(ctx, conn, refs, cursor) })
	}
	if err != nil {
		return err
	}
	if c.cursor = cursor; c.gone && (c.written.Swap(false) || len(refs) > 0) {
		ctx, cancel := context.WithTimeout(ctx, purgeBudget)
		defer cancel()
		_ = db.keeper.use(ctx, func(conn *pgconn.PgConn) error { return db.purge(ctx, conn) }) // what is left stays hidden
	}
	return nil
}

// rescope makes the tables and their visible companies fit scope. If they did not, the cursor becomes -1, for "copy all".
func (db *DB) rescope(ctx context.Context, scope extent) error {
	c := &db.copies
	c.scope, c.tables = nil, nil
	define := "REVOKE ALL ON ALL TABLES IN SCHEMA public FROM " + db.name + ";"
	for _, name := range scope.tables {
		t, err := coreTable(name)
		if err != nil {
			return err
		}
		c.tables = append(c.tables, t)
		define += t.define + "GRANT SELECT, REFERENCES ON public." + name + " TO " + db.name + ";"
	}
	shape := fmt.Sprintf("%x", sha256.Sum256([]byte(version.String()+define))) // another berth may have other rows
	return db.keeper.use(ctx, func(conn *pgconn.PgConn) error {
		stale, err := rows(ctx, conn, "SELECT FROM berth.copied WHERE shape <> $1", shape)
		if err == nil && len(stale) > 0 {
			err = script(ctx, conn, define+"UPDATE berth.copied SET cursor = -1, shape = '"+shape+"'")
		}
		if err != nil {
			return err
		}
		state, err := rows(ctx, conn, "UPDATE berth.copied SET cursor = CASE WHEN companies @> $1 THEN cursor ELSE -1 END, companies = $1 RETURNING cursor",
			"{"+strings.Join(scope.companies, ",")+"}")
		if err != nil || len(state) != 1 {
			return cmp.Or(err, errors.New("berth.copied must have one row"))
		}
		c.scope, c.gone = &scope, true
		c.written.Store(true)
		c.cursor, err = strconv.ParseInt(string(state[0][0]), 10, 64)
		return err
	})
}

// changes returns the rows in scope that were touched between the cursor and the one that it returns.
func (db *DB) changes(ctx context.Context, scope extent) (refs []Ref, cursor int64, err error) {
	end, err := db.server.log.End()
	if cursor = db.copies.cursor; err != nil || cursor == end || len(scope.tables) == 0 {
		return nil, end, err
	}
	seen := map[Ref]bool{}
	for cursor > 0 && cursor < end { // from 0, the log would not say that it was trimmed
		page, err := db.server.log.List(ctx, api.EventsParams{After: cursor})
		if wire.CodeOf(err) == api.CodeCursorExpired {
			break
		} else if err != nil {
			return nil, 0, err
		}
		for _, e := range page.Events {
			for _, ref := range db.server.source.Touched(e) {
				if !seen[ref] && slices.Contains(scope.tables, ref.Table) && slices.Contains(scope.companies, ref.Company) {
					seen[ref], refs = true, append(refs, ref)
				}
			}
		}
		if cursor = page.Cursor; cursor >= end {
			return refs, cursor, nil
		}
	}
	refs = nil
	for _, company := range scope.companies {
		for _, table := range scope.tables {
			refs = append(refs, Ref{Company: company, Table: table})
		}
	}
	return refs, end, nil
}

func (db *DB) table(name string) (table, bool) {
	i := slices.IndexFunc(db.copies.tables, func(t table) bool { return t.name == name })
	if i < 0 {
		return table{}, false
	}
	return db.copies.tables[i], true
}

// copy commits the rows together with the cursor. A commit that a crash loses is only made again.
func (db *DB) copy(ctx context.Context, conn *pgconn.PgConn, refs []Ref, cursor int64) error {
	if err := script(ctx, conn, "BEGIN; SET LOCAL synchronous_commit = off"); err != nil {
		return err
	}
	for _, ref := range refs {
		t, _ := db.table(ref.Table)
		ids, err := upsert(ctx, conn, t, db.server.read(ctx, ref))
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		if ref.ID != "" && len(ids) > 0 {
			continue
		}
		among := "$3 = ''"
		if ref.ID != "" {
			among = "id = $3::" + t.key
		}
		kept, _ := json.Marshal(ids) // strings always encode
		db.copies.gone = true
		if err := run(ctx, conn, fmt.Sprintf(`INSERT INTO berth.gone SELECT '%s', id FROM (
			SELECT id::text FROM public.%[1]s WHERE %s = $1 AND %s EXCEPT SELECT jsonb_array_elements_text($2)
		) AS missing ON CONFLICT DO NOTHING`, t.name, t.company, among), ref.Company, string(kept), ref.ID); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return script(ctx, conn, fmt.Sprintf("UPDATE berth.copied SET cursor = %d; COMMIT", cursor))
}

// upsert writes rows in batches, and returns their ids.
func upsert(ctx context.Context, conn *pgconn.PgConn, t table, source iter.Seq2[any, error]) ([]string, error) {
	ids, batch := []string{}, []byte(nil)
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		// PostgreSQL has no NUL, and one user's text must not stop every later call.
		array := strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`).Replace("[" + string(batch[1:]) + "]")
		batch = batch[:0]
		return run(ctx, conn, t.upsert, array)
	}
	for row, err := range source {
		if err != nil {
			return nil, err
		}
		text, id, err := encodeRow(row)
		if err != nil {
			return nil, err
		}
		if ids, batch = append(ids, id), append(append(batch, ','), text...); len(batch) > batchBytes {
			if err := flush(); err != nil {
				return nil, err
			}
		}
	}
	return ids, flush()
}

// encodeRow decodes a row and encodes it again, which mends the half characters that raw JSON in it may have.
func encodeRow(row any) (text []byte, id string, err error) {
	if text, err = json.Marshal(row); err != nil {
		return nil, "", err
	}
	value, err := decode(text)
	if err != nil {
		return nil, "", err
	}
	fields, _ := value.(map[string]any)
	id, _ = fields["id"].(string) // PostgreSQL refuses a row without one
	text, err = json.Marshal(fields)
	return text, id, err
}

// purge deletes the rows that have newly gone, and tries again those that have been blocked for longest.
func (db *DB) purge(ctx context.Context, conn *pgconn.PgConn) error {
	if err := script(ctx, conn, "SET synchronous_commit = off; SET lock_timeout = '100ms'"); err != nil {
		return err
	}
	gone, err := rows(ctx, conn, `SELECT name, id FROM berth.gone WHERE tried IS NULL
		UNION ALL (SELECT name, id FROM berth.gone WHERE tried IS NOT NULL ORDER BY tried LIMIT $1)`, strconv.Itoa(maxRetries))
	if err != nil {
		return err
	}
	for _, row := range gone {
		name, id := string(row[0]), string(row[1])
		if err := run(ctx, conn, "UPDATE berth.gone SET tried = now() WHERE name = $1 AND id = $2", name, id); err != nil {
			return err
		}
		if t, declared := db.table(name); declared {
			err := run(ctx, conn, "WITH done AS (DELETE FROM berth.gone WHERE name = $1 AND id = $2) DELETE FROM public."+t.name+" WHERE id = $2::"+t.key, name, id)
			if err != nil && !refused(conn, err) {
				return err
			}
		}
	}
	left, err := rows(ctx, conn, "SELECT FROM berth.gone LIMIT 1")
	db.copies.gone = err != nil || len(left) > 0
	return err
}
