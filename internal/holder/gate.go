package holder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/unixsock"
)

const (
	// maxGateConnections is how many are served at once. More wait their turn.
	maxGateConnections = 64
	// starterWait bounds the start of a daemon, and starterRest follows one that failed.
	starterWait, starterRest = time.Minute, time.Second
	// starterTries allows for a daemon that dies just as it is reached.
	starterTries = 3
)

// A gate is a sandboxed session's scoped socket. It tells the daemon whose each
// connection is, and then passes bytes, never descriptors.
type gate struct {
	address  box.Address
	session  string
	dir      *os.File // the listener's address leads through it
	listener *net.UnixListener
	stop     context.CancelFunc
	work     sync.WaitGroup
	starting sync.Mutex // held while a daemon is being started
}

func openGate(address box.Address, session string) (_ *gate, err error) {
	g := &gate{address: address, session: session}
	if err := os.MkdirAll(address.Gate, 0o700); err != nil {
		return nil, err
	}
	if g.dir, err = os.Open(address.Gate); err != nil {
		return nil, err
	}
	// The folder's own path may be too long for a socket's address.
	if g.listener, err = unixsock.Listen(fmt.Sprintf("/proc/self/fd/%d/%s", g.dir.Fd(), box.SocketName)); err != nil {
		g.dir.Close()
		return nil, fmt.Errorf("listen in %s: %w", address.Gate, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	g.stop = stop
	g.work.Go(func() { g.serve(ctx) })
	return g, nil
}

// close removes the socket and ends its connections. g may be nil.
func (g *gate) close() {
	if g == nil {
		return
	}
	g.stop()
	g.listener.Close()
	g.work.Wait()
	g.dir.Close()
}

// serve asks for no uid: under root the sandbox has another, and only it and the owner can reach the folder.
func (g *gate) serve(ctx context.Context) {
	places := make(chan struct{}, maxGateConnections)
	for {
		places <- struct{}{}
		conn, err := g.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some close
			<-places
			continue
		}
		g.work.Go(func() {
			defer func() { <-places }()
			defer conn.Close()
			if err := g.pass(ctx, conn); err != nil && ctx.Err() == nil {
				slog.Warn("a holder cannot reach the daemon for its sandbox", "session", g.session, "error", err)
			}
		})
	}
}

// pass joins conn to the daemon, until the daemon or the gate closes.
func (g *gate) pass(ctx context.Context, conn *net.UnixConn) error {
	daemon, err := g.dial(ctx)
	if err != nil {
		return err
	}
	hangUp := func() {
		conn.Close()
		daemon.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if _, err := daemon.Write([]byte(g.session + "\n")); err != nil {
		return err
	}
	g.work.Go(func() {
		copyBytes(daemon, conn)
		_ = daemon.CloseWrite() // it may be closed already
	})
	copyBytes(conn, daemon)
	return nil
}

// copyBytes copies by plain reads, which drop descriptors, until either side fails.
func copyBytes(dst io.Writer, src io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{dst}, struct{ io.Reader }{src}, make([]byte, 8<<10))
}

// dial connects to the daemon, and starts one if none answers.
func (g *gate) dial(ctx context.Context) (*net.UnixConn, error) {
	g.starting.Lock()
	defer g.starting.Unlock()
	for try := 0; ; try++ {
		conn, err := unixsock.Dial(ctx, g.address.Daemon)
		if err == nil || ctx.Err() != nil {
			return conn, err
		}
		if try < starterTries {
			err = g.startDaemon(ctx)
		}
		if err != nil {
			nap.For(ctx, starterRest) // so that a sandbox cannot have starters run without a pause
			return nil, err
		}
	}
}

func (g *gate) startDaemon(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, starterWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.address.Starter, "daemon", "start")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return slices.Contains(tuning, v) })
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s daemon start: %w", g.address.Starter, err)
	}
	return nil
}
