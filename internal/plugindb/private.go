package plugindb

// The private server, a child of the daemon.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth/berth/api"
)

const (
	startLimit = 2 * time.Minute // for each of: the last server's end, initdb, and recovery
	nobody     = 65534
)

// A private server keeps its data and its socket in one folder, which nobody else
// can enter, so it asks for no passwords.
type private struct {
	dir    string
	opened *os.File // dir, for a short address
	server *child
}

func (p *private) running() bool {
	select {
	case <-p.server.exited:
		return false
	default:
		return true
	}
}

// start returns once the server accepts connections.
func (p *private) start(ctx context.Context, configured string) (*pgconn.Config, error) {
	found, err := findPrograms(ctx, configured, p.dir)
	if err != nil {
		return nil, err
	}
	if err = p.launch(ctx, found); err != nil {
		return nil, fmt.Errorf("cannot start PostgreSQL from %s: %w; correct that, or set url in [database] of config.toml", found.dir, err)
	}
	admin, err := pgconn.ParseConfig("host=/ port=5432 user=berth dbname=postgres sslmode=disable target_session_attrs=any")
	if err == nil {
		admin.Host, admin.RuntimeParams = pathTo(p.dir, p.opened.Fd()), map[string]string{}
	}
	return admin, err
}

func (p *private) launch(ctx context.Context, found programs) error {
	account, err := p.makeFolder()
	if err != nil {
		return err
	}
	lock, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	inside := pathTo(p.dir, 3)
	start := func(program string, args ...string) (*child, error) {
		cmd := exec.Command(filepath.Join(found.dir, program), args...)
		cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"HOME=" + os.Getenv("HOME"), "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}, []*os.File{lock}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account}
		return startChild(ctx, cmd)
	}
	data := filepath.Join(p.dir, "data")
	if _, err := os.Stat(data); err != nil { // it is made under another name, so that it is never half there
		if err := os.RemoveAll(data + ".new"); err != nil {
			return err
		}
		if _, err := start("initdb", "-D", inside+"/data.new", "-U", "berth", "--auth-local=trust", "--auth-host=reject",
			"--encoding=UTF8", "--locale="+locale, "--lc-messages=C"); err != nil {
			return err
		}
		if err := os.Rename(data+".new", data); err != nil {
			return err
		}
	}
	// The lock proves these stale. PostgreSQL would go by whether any process has the pid in them.
	_ = os.Remove(filepath.Join(data, "postmaster.pid"))
	_ = os.Remove(filepath.Join(p.dir, ".s.PGSQL.5432.lock"))
	server, err := start("postgres", "-D", inside+"/data", "--listen_addresses=", "--port=5432",
		`--unix_socket_directories="`+inside+`"`, "--unix_socket_permissions=0700",
		fmt.Sprint("--max_connections=", api.MaxPlugins*(maxSessions+1)+20), "--shared_buffers=32MB", "--temp_file_limit=1GB",
		"--logging_collector=off", "--log_destination=stderr", "--log_min_messages=log", "--log_min_error_statement=panic", "--log_checkpoints=off")
	if err == nil {
		p.server = server
	}
	return err
}

// makeFolder returns whom the server runs as, which is nil for this user. PostgreSQL refuses to be root.
func (p *private) makeFolder() (account *syscall.Credential, err error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return nil, err
	}
	if p.opened == nil {
		if p.opened, err = os.Open(p.dir); err != nil {
			return nil, err
		}
	}
	info, err := p.opened.Stat()
	if err != nil || os.Geteuid() != 0 {
		return nil, err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	uid, gid := nobody, nobody
	if u, err := user.Lookup("postgres"); err == nil {
		uid, _ = strconv.Atoi(u.Uid) // both are numbers on Unix
		gid, _ = strconv.Atoi(u.Gid)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, p.opened.Chown(uid, gid)
}

// lock opens and locks the folder. Every process of a server inherits that, so it waits until none of the last one is left.
func (p *private) lock(ctx context.Context) (*os.File, error) {
	f, err := os.Open(p.dir)
	if err != nil {
		return nil, err
	}
	fd := int(f.Fd())
	if syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		return f, nil
	}
	stopOrphan(p.dir)
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("an earlier server still uses "+p.dir))
	defer cancel()
	locked := make(chan error)
	go func() {
		select {
		case locked <- syscall.Flock(fd, syscall.LOCK_EX):
		case <-ctx.Done():
			f.Close()
		}
	}()
	select {
	case err := <-locked:
		if err != nil {
			f.Close()
		}
		return f, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *private) stop() {
	if p.server != nil {
		p.server.stop()
	}
	if p.opened != nil {
		p.opened.Close()
	}
}
