package plugindb

// One plugin's database and roles.

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"
)

// maxSessions is how many of a plugin's statements run at once.
const maxSessions = 4

// A DB is one plugin's database. It is safe for concurrent use.
//
// It has two roles. The plugin's owns the plugin's schema. The keeper owns the
// database and the copies, and is no administrator, because deleting a copied row
// sets off whatever the plugin has hung on that.
type DB struct {
	server         *Server
	name           string // also that of the plugin's role
	plugin, keeper pool

	turn   chan struct{} // holds a token during a migration, or an update of the copies; it guards the rest
	exists bool          // whether this daemon has set up the database and the roles
	schema string
	copies copies
}

// A Scope is what a plugin has at the time of a call.
type Scope struct {
	Namespace string   // see [Namespace]
	Tables    []string // the core tables that it declares
	// Companies is asked at the last moment, so that a call that has waited cannot bring back one that was lost meanwhile.
	Companies func() []string
	Company   string // if set, the only one of them whose core rows the call sees
}

// Namespace returns the name of a plugin's schema, which its migrations spell out. slug may be "".
func Namespace(id, slug string) string {
	if slug == "" {
		slug = id
	}
	words := strings.FieldsFunc(strings.ToLower(slug), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if slug = strings.Join(words, "_"); slug == "" {
		slug = "plugin"
	}
	return fmt.Sprintf("plugin_%.36s_%.5x", slug, sha256.Sum256([]byte(id)))
}

// DB returns the database of an installation, which its first use creates.
func (s *Server) DB(installation uuid.UUID) *DB {
	name := fmt.Sprintf("berth_%x", installation[:])
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.databases[name] == nil {
		s.databases[name] = &DB{
			server: s, name: name, turn: make(chan struct{}, 1),
			plugin: pool{server: s, login: login{role: name, password: rand.Text(), database: name}, turns: make(chan struct{}, maxSessions)},
			keeper: pool{server: s, login: login{role: name + "_keeper", password: rand.Text(), database: name}, turns: make(chan struct{}, 1)},
		}
	}
	return s.databases[name]
}

// prepared runs do, if that is not nil, once the database fits scope and its copies are up to date. Other calls wait meanwhile.
func (db *DB) prepared(ctx context.Context, scope Scope, do func() error) error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, err := db.server.address(ctx); err != nil { // a start is not on a statement's time
		return err
	}
	if !db.exists {
		if err := db.server.administer(ctx, "", func(conn *pgconn.PgConn) error { return db.create(ctx, conn) }); err != nil {
			return err
		}
		db.exists = true
	}
	if db.schema != scope.Namespace {
		if err := db.server.administer(ctx, db.name, func(conn *pgconn.PgConn) error { return db.furnish(ctx, conn, scope.Namespace) }); err != nil {
			return err
		}
		db.schema = scope.Namespace
	}
	if err := db.catchUp(ctx, extent{scope.Tables, scope.Companies()}); err != nil {
		return fmt.Errorf("update the core tables: %w", err)
	}
	if do == nil {
		return nil
	}
	return do()
}

// create makes what is missing, gives the roles this daemon's passwords, and ends what an earlier daemon left running.
func (db *DB) create(ctx context.Context, conn *pgconn.PgConn) error {
	unless := func(catalog, column, name, statement string) error {
		found, err := rows(ctx, conn, "SELECT FROM "+catalog+" WHERE "+column+" = $1", name)
		if err != nil || len(found) > 0 {
			return err
		}
		return script(ctx, conn, statement)
	}
	for _, as := range []login{db.plugin.login, db.keeper.login} {
		// An administrator who is no superuser can act only for roles of which it is a member.
		if err := unless("pg_roles", "rolname", as.role, fmt.Sprintf("CREATE ROLE %s LOGIN; GRANT %[1]s TO CURRENT_USER", as.role)); err != nil {
			return err
		}
		if err := script(ctx, conn, fmt.Sprintf(`ALTER ROLE %s PASSWORD '%s';
			SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '%[1]s'`, as.role, verifier(as.password))); err != nil {
			return err
		}
	}
	return unless("pg_database", "datname", db.name,
		fmt.Sprintf("CREATE DATABASE %s OWNER %s TEMPLATE template0 ENCODING 'UTF8'", db.name, db.keeper.login.role))
}

// furnish makes the schemas, and takes away what PostgreSQL gives to everybody.
func (db *DB) furnish(ctx context.Context, conn *pgconn.PgConn, namespace string) error {
	return script(ctx, conn, fmt.Sprintf(`
		REVOKE ALL ON DATABASE %[1]s FROM PUBLIC;
		GRANT CONNECT ON DATABASE %[1]s TO %[1]s;
		REVOKE CREATE ON SCHEMA public FROM PUBLIC;
		GRANT CREATE ON SCHEMA public TO %[2]s;
		CREATE SCHEMA IF NOT EXISTS %[3]s AUTHORIZATION %[1]s;
		CREATE SCHEMA IF NOT EXISTS berth AUTHORIZATION %[2]s;
		SET LOCAL ROLE %[2]s;
		CREATE TABLE IF NOT EXISTS berth.migrations (name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now());
		CREATE TABLE IF NOT EXISTS berth.copied (shape text NOT NULL, companies uuid[] NOT NULL, cursor bigint NOT NULL);
		CREATE TABLE IF NOT EXISTS berth.gone (name text, id text, tried timestamptz, PRIMARY KEY (name, id));
		INSERT INTO berth.copied SELECT '', '{}', 0 WHERE NOT EXISTS (SELECT FROM berth.copied);
		GRANT USAGE ON SCHEMA berth TO %[1]s;
		GRANT SELECT ON ALL TABLES IN SCHEMA berth TO %[1]s;
		GRANT INSERT ON berth.migrations TO %[1]s;
		RESET ROLE;
		%[4]s`, db.name, db.keeper.login.role, namespace, revokeLanguages(conn)))
}

// revokeLanguages bans functions and DO, which only a superuser can. The wall holds without that.
func revokeLanguages(conn *pgconn.PgConn) string {
	if conn.ParameterStatus("is_superuser") != "on" {
		return ""
	}
	return "REVOKE USAGE ON LANGUAGE sql, plpgsql FROM PUBLIC"
}

// verifier returns a password as PostgreSQL stores it (RFC 5803), so that no server's log has the password itself.
func verifier(password string) string {
	const rounds = 4096
	salt := []byte(rand.Text())
	salted, _ := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size) // the lengths are valid
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored, text := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", rounds, text(salt), text(stored[:]), text(key("Server Key")))
}

// Drop deletes the database and its roles. Nothing may use db meanwhile, or afterwards.
// The private server stops if no other database is in use.
func (db *DB) Drop(ctx context.Context) error {
	db.disconnect()
	s := db.server
	err := s.administer(ctx, "", func(conn *pgconn.PgConn) error {
		if err := script(ctx, conn, "DROP DATABASE IF EXISTS "+db.name+" WITH (FORCE)"); err != nil {
			return err
		}
		return script(ctx, conn, "DROP ROLE IF EXISTS "+db.name+", "+db.keeper.login.role)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.databases, db.name); len(s.databases) == 0 {
		s.starting.Lock()
		defer s.starting.Unlock()
		s.stop()
	}
	return err
}

func (db *DB) disconnect() {
	db.plugin.drain()
	db.keeper.drain()
}
