package plugindb

// Migrations.

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	maxMigrations  = 4 << 20 // bytes, in all of a plugin's files
	migrationLimit = 5 * time.Minute
)

// ErrMayNotMigrate says that there are migrations to apply, and no leave to.
var ErrMayNotMigrate = errors.New("it has migrations to apply, and lacks the capability database.namespace.migrate")

// A Migration is one file.
type Migration struct {
	name, checksum string
	statements     []statement
}

// ReadMigrations reads the *.sql files of a folder in a package, in order of name.
func ReadMigrations(pkg, dir string) (all []Migration, err error) {
	root, err := os.OpenRoot(pkg)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), path.Clean(dir))
	if err != nil {
		return nil, fmt.Errorf("database.migrationsDir must be a folder in the package: %w", err)
	}
	room := int64(maxMigrations)
	for _, e := range entries {
		if !e.Type().IsRegular() || !strings.HasSuffix(e.Name(), ".sql") {
			continue
		}
		f, err := root.Open(path.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(io.LimitReader(f, room+1))
		if f.Close(); err != nil {
			return nil, err
		}
		if room -= int64(len(text)); room < 0 {
			return nil, fmt.Errorf("the migrations are over %d MiB", maxMigrations>>20)
		}
		all = append(all, Migration{e.Name(), fmt.Sprintf("%x", sha256.Sum256(text)), split(strings.TrimPrefix(string(text), "\ufeff"))})
	}
	return all, nil
}

// Migrate creates the database if need be, and applies those of the migrations that it has not had, all or none.
// Unless allowed, it only checks that there are none.
func (db *DB) Migrate(ctx context.Context, scope Scope, all []Migration, allowed bool) error {
	ctx, cancel := context.WithTimeout(ctx, migrationLimit)
	defer cancel()
	defer db.copies.written.Store(true)
	return db.prepared(ctx, scope, func() error {
		return db.plugin.use(ctx, func(conn *pgconn.PgConn) error {
			if err := begin(ctx, conn, scope, "READ WRITE", migrationLimit); err != nil {
				return err
			}
			ledger, err := rows(ctx, conn, "SELECT name, checksum FROM berth.migrations")
			if err != nil {
				return err
			}
			applied := map[string]string{}
			for _, row := range ledger {
				applied[string(row[0])] = string(row[1])
			}
			for _, m := range all {
				switch checksum, done := applied[m.name]; {
				case done && checksum != m.checksum:
					return fmt.Errorf("the migration %q has changed since it was applied; restore it, and put the change in a new file", m.name)
				case done:
				case !allowed:
					return ErrMayNotMigrate
				default:
					if err := m.apply(ctx, conn); err != nil {
						return fmt.Errorf("the migration %q failed, so none was applied: %w", m.name, err)
					}
				}
			}
			return script(ctx, conn, "COMMIT")
		})
	})
}

// apply sends each statement alone, so that PostgreSQL refuses any that hides a second, such as COMMIT.
func (m Migration) apply(ctx context.Context, conn *pgconn.PgConn) error {
	for i, s := range m.statements {
		err := s.allow("a migration", "CREATE", "ALTER", "COMMENT", "INSERT", "UPDATE", "WITH")
		if err == nil {
			_, err = conn.ExecParams(ctx, strings.Join(s, ""), nil, nil, nil, nil).Close()
		}
		if err != nil {
			return fmt.Errorf("statement %d: %w", i+1, err)
		}
	}
	return run(ctx, conn, "INSERT INTO berth.migrations VALUES ($1, $2)", m.name, m.checksum)
}
