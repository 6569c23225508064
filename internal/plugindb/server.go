package plugindb

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
)

const connectTimeout = 10 * time.Second

// A Server is the PostgreSQL of one home. Nothing runs, and config.toml is not
// read, until a database is used. It is safe for concurrent use.
type Server struct {
	home    home.Home
	log     *events.Log
	source  Source
	timeout atomic.Int64 // of a statement; set with admin

	starting sync.Mutex
	admin    *pgconn.Config // nil until a server has answered
	private  *private       // nil with a configured URL

	mu        sync.Mutex
	databases map[string]*DB
}

// NewServer returns a server whose core tables come from source, and follow log.
func NewServer(h home.Home, log *events.Log, source Source) *Server {
	return &Server{home: h, log: log, source: source, databases: map[string]*DB{}}
}

// Describe says which server a home would use, or what it lacks. It starts none.
func Describe(ctx context.Context, h home.Home) (string, error) {
	c, err := config.Load(h.Config)
	if err != nil {
		return "", err
	}
	if c.Database.URL != "" {
		admin, err := reach(ctx, c.Database.URL)
		if err != nil {
			return "", err
		}
		return "the configured server at " + admin.Host, nil
	}
	found, err := findPrograms(ctx, c.Database.Programs, folder(h))
	return fmt.Sprintf("version %d in %s, started once a plugin needs it", found.version, found.dir), err
}

// Check fails, and says what to install or correct, if a database could not be had. It starts nothing.
func (s *Server) Check(ctx context.Context) (err error) {
	s.starting.Lock()
	answered := s.admin != nil
	s.starting.Unlock()
	if !answered {
		_, err = Describe(ctx, s.home)
	}
	return err
}

func folder(h home.Home) string { return filepath.Join(h.Dir, Folder) }

// reach checks that a URL leads to a server on which berth can do its work.
func reach(ctx context.Context, url string) (*pgconn.Config, error) {
	admin, err := pgconn.ParseConfig(url)
	if err != nil { // which may quote a password
		return nil, errors.New("url in [database] of config.toml is not like postgres://USER:PASSWORD@HOST/DATABASE, or names a file that cannot be read")
	}
	conn, err := dial(ctx, admin, login{})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the url in [database] of config.toml: %w", err)
	}
	defer hangUp(conn)
	able, err := rows(ctx, conn, `SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolcreatedb AND rolcreaterole)
		AND current_setting('server_version_num')::int / 10000 >= $1`, fmt.Sprint(oldestVersion))
	if err == nil && len(able) == 0 {
		err = fmt.Errorf("the url in [database] of config.toml must be that of PostgreSQL %d or later, and of a role with CREATEDB and CREATEROLE", oldestVersion)
	}
	return admin, err
}

// address returns how the administrator connects, after starting the private server if that is not running.
func (s *Server) address(ctx context.Context) (*pgconn.Config, error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.admin != nil && (s.private == nil || s.private.running()) {
		return s.admin, nil
	}
	c, err := config.Load(s.home.Config)
	if err != nil {
		return nil, err
	}
	var admin *pgconn.Config
	if c.Database.URL != "" && s.private == nil {
		admin, err = reach(ctx, c.Database.URL)
	} else {
		if s.private == nil {
			s.private = &private{dir: folder(s.home)}
		}
		admin, err = s.private.start(ctx, c.Database.Programs)
	}
	if err == nil {
		s.admin = admin
		s.timeout.Store(int64(c.Database.Timeout.Duration))
	} else if s.admin == nil { // the owner may yet choose the other kind
		s.stop()
	}
	return admin, err
}

func (s *Server) stop() {
	if s.private != nil {
		s.private.stop()
	}
	s.admin, s.private = nil, nil
}

// Close ends all sessions, and stops the private server. No call may be in flight.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.databases {
		db.disconnect()
	}
	clear(s.databases)
	s.starting.Lock()
	defer s.starting.Unlock()
	s.stop()
}

// A login is whom a session is for. Its empty fields are the administrator's.
type login struct{ role, password, database string }

func (s *Server) connect(ctx context.Context, as login) (*pgconn.PgConn, error) {
	admin, err := s.address(ctx)
	if err != nil {
		return nil, err
	}
	return dial(ctx, admin, as)
}

// administer runs do in a new session of the administrator. database may be "".
func (s *Server) administer(ctx context.Context, database string, do func(*pgconn.PgConn) error) error {
	conn, err := s.connect(ctx, login{database: database})
	if err != nil {
		return err
	}
	defer hangUp(conn)
	return do(conn)
}
