// Package launcher reaches a home's daemon from the command line. It starts
// one where there is none, however many commands ask at once, and replaces
// one that is older than this binary, never one that is newer. In a sandbox
// it does neither, and has only the session's scoped connection.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

const (
	// answerWait is how long a running daemon may take to answer a handshake.
	answerWait = 5 * time.Second
	// startWait bounds getting a daemon to listen, migrations included.
	startWait = time.Minute
	// stopWait is how long a daemon has to exit before it is killed.
	stopWait = 5 * time.Second
	// Locks cannot be waited for with a deadline, so they are tried this often.
	pollEvery = 2 * time.Millisecond
)

var errNoDaemon = errors.New("no daemon is listening")

// Connect returns a connection, after its handshake, to a daemon that is no
// older than this binary.
func Connect(ctx context.Context, h home.Home) (*wire.Peer, error) {
	if Inside() {
		return connectScoped(ctx)
	}
	if peer, err := dialCurrent(ctx, h); !errors.Is(err, errNoDaemon) && !errors.Is(err, errOlder) {
		return peer, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startWait, wire.Errorf(api.CodeUnavailable,
		"the daemon did not start; see %s, or try berth daemon restart", h.Log()))
	defer cancel()
	askSystemd(ctx, h)
	lock, err := takeTurn(ctx, h, startLock)
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	for try := 1; ; try++ {
		peer, err := dialCurrent(ctx, h)
		switch {
		case errors.Is(err, errOlder):
			_, err = Stop(ctx, h)
		case errors.Is(err, errNoDaemon):
			err = summon(ctx, h, try)
		default:
			return peer, err
		}
		if err != nil {
			return nil, err
		}
	}
}

// summon takes one step toward a daemon that listens.
func summon(ctx context.Context, h home.Home, try int) error {
	pid, err := h.DaemonPID()
	if err != nil {
		return err
	} else if pid == 0 {
		return start(ctx, h)
	}
	// It is starting or stopping, or else its socket was deleted.
	if try%50 == 0 {
		_ = syscall.Kill(pid, syscall.SIGUSR1) // it may have exited since
	}
	return pause(ctx)
}

var errOlder = errors.New("the daemon is older than this binary")

func dialCurrent(ctx context.Context, h home.Home) (*wire.Peer, error) {
	peer, hello, err := dial(ctx, h)
	if err == nil && version.Newer(version.String(), hello.Version) {
		peer.Close()
		return nil, errOlder
	}
	return peer, err
}

func dial(ctx context.Context, h home.Home) (*wire.Peer, wire.Hello, error) {
	socket, err := h.DaemonSocket()
	if err != nil {
		return nil, wire.Hello{}, err
	}
	soon, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	conn, err := unixsock.Dial(soon, socket)
	if ctx.Err() != nil {
		return nil, wire.Hello{}, context.Cause(ctx)
	} else if err != nil {
		return nil, wire.Hello{}, errNoDaemon
	}
	pid, _, _ := unixsock.Peer(conn) // only for the message
	peer := wire.NewPeer(conn, &wire.Options{Hello: wire.Hello{Name: "berth", Version: version.String()}})
	hello, err := peer.Handshake(soon)
	if err == nil {
		return peer, hello, nil
	}
	peer.Close()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case soon.Err() != nil:
		err = wire.Errorf(api.CodeUnavailable, "the daemon (pid %d) does not answer; berth daemon restart replaces it, and sessions keep running", pid)
	case wire.CodeOf(err) == wire.CodeClosed:
		err = errNoDaemon
	}
	return nil, hello, err
}

// startLock is held by whoever is starting a daemon.
const startLock = "start.lock"

// takeTurn keeps other commands from taking the named lock until the file is closed.
func takeTurn(ctx context.Context, h home.Home, name string) (*os.File, error) {
	if err := h.Create(); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(h.Run(name), os.O_RDWR|os.O_CREATE, 0o600)
	for err == nil {
		if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return f, nil
		} else if errors.Is(err, syscall.EWOULDBLOCK) {
			err = pause(ctx)
		}
	}
	f.Close()
	return nil, fmt.Errorf("wait to start the daemon: %w", err)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(pollEvery):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Status describes the daemon, and never starts one. One that does not answer
// has no version.
func Status(ctx context.Context, h home.Home) (status api.Daemon, err error) {
	if err := Outside(); err != nil {
		return status, err
	}
	if status.Socket, err = h.DaemonSocket(); err != nil {
		return status, err
	}
	peer, hello, err := dial(ctx, h)
	if err == nil {
		peer.Close()
		status.Version = &hello.Version
	}
	pid, err := h.DaemonPID()
	if pid == 0 {
		return api.Daemon{Socket: status.Socket}, err
	}
	status.Running, status.PID = true, &pid
	return status, nil
}

// Stop ends the daemon, if there is one, and returns once it has let go of the home.
func Stop(ctx context.Context, h home.Home) (stopped bool, err error) {
	if err := Outside(); err != nil {
		return false, err
	}
	pid, err := h.DaemonPID()
	if pid == 0 {
		return false, err
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return false, fmt.Errorf("stop the daemon (pid %d): %w", pid, err)
	}
	_ = syscall.Kill(pid, syscall.SIGCONT) // in case it is frozen
	for since := time.Now(); ; {
		if now, err := h.DaemonPID(); now != pid {
			return true, err
		}
		if time.Since(since) > stopWait {
			_ = syscall.Kill(pid, syscall.SIGKILL) // which loses nothing
		}
		if err := pause(ctx); err != nil {
			return false, err
		}
	}
}

// Without runs do while the home has no daemon, and none can start. One that was running is started again.
func Without(ctx context.Context, h home.Home, do func() error) (err error) {
	turn, err := takeTurn(ctx, h, startLock)
	if err != nil {
		return err
	}
	stopped, err := Stop(ctx, h)
	var lock *os.File
	if err == nil {
		lock, err = h.Lock()
	}
	if err == nil {
		err = do()
		lock.Close()
	}
	if turn.Close(); !stopped {
		return err
	}
	peer, failed := Connect(ctx, h)
	if failed == nil {
		peer.Close()
	}
	return errors.Join(err, failed)
}
