package holder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// One thread passes a keystroke on without waking another, and a small
// heap is most of what fifty holders cost. The first collections take 1 MB for
// good, so GOGC puts them off until the heap is 3 MB, which holds a full scrollback.
var tuning = []string{"GOMAXPROCS=1", "GOGC=75"}

// Spawn starts a holder that has no session yet, and returns it with its
// connection. If that closes before MethodStart, the holder exits. The caller
// waits for the command.
func Spawn(ctx context.Context) (*exec.Cmd, *wire.Peer, error) {
	self := "/proc/self/exe" // this very version, even once its file is replaced
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return nil, nil, err
		}
	}
	ours, theirs, err := tether.Pair()
	if err != nil {
		return nil, nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{proctree.HolderName}, Dir: "/",
		Env:         append(os.Environ(), tuning...),
		Stderr:      os.Stderr,
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, nil, fmt.Errorf("start a holder: %w", err)
	}
	peer := wire.NewPeer(ours, nil)
	if _, err := peer.Handshake(ctx); err != nil {
		peer.Close()
		_ = cmd.Process.Kill() // it may be gone already
		return nil, nil, fmt.Errorf("start a holder: %w", errors.Join(err, cmd.Wait()))
	}
	return cmd, peer, nil
}

// Main is the life of a process that Spawn started. It returns the exit status.
func Main() int {
	proctree.Spare(proctree.HolderName)
	conn, err := tether.Copy(3)
	syscall.Close(3)
	if err != nil {
		fmt.Fprintln(os.Stderr, "berth: only the daemon starts holders:", err)
		return 1
	}
	// A terminal's signals are not for a holder. Catching them, unlike ignoring
	// them, leaves the program its defaults. SIGTERM does end it, with no record,
	// so that a machine's shutdown leaves sessions lost and not exited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)

	h := newHolder()
	h.options = wire.Options{
		Handler: h.serve,
		Dedup:   wire.NewDedup(RememberedActs),
		Hello:   wire.Hello{Name: proctree.HolderName, Version: version.String(), Features: map[string]int{Feature: Version, FeatureRaw: 1}},
	}
	deleted := make(chan os.Signal, 1)
	signal.Notify(deleted, syscall.SIGUSR1)
	go func() { // for the life of the process
		for range deleted {
			h.listenAgain()
		}
	}()
	rehearse()
	// A holder lives while it has a run, or anyone who is still reading its end.
	h.accept(conn)
	h.work.Wait()
	return 0
}

// rehearse has package json learn a start's types, which for a spare is while nobody waits.
func rehearse() {
	for _, v := range []any{Spec{}, State{}, Record{}, Note{}} {
		_, _ = json.Marshal(v) // only its cache is of use
	}
}

func (h *holder) accept(conn net.Conn) {
	h.work.Go(func() {
		peer := wire.NewPeer(conn, &h.options)
		<-peer.Done()
		peer.Wait()
	})
}

func (h *holder) acceptAll(l *net.UnixListener) {
	h.work.Go(func() { unixsock.Serve(l, func(conn *net.UnixConn, _ int) { h.accept(conn) }) })
}

// listenAgain replaces a socket that somebody has deleted.
func (h *holder) listenAgain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.started.Load() || h.state.Exit != nil {
		return
	}
	if _, err := os.Stat(h.spec.Socket); err == nil {
		return
	}
	h.listener.Close()
	l, err := unixsock.Listen(h.spec.Socket)
	if h.warn("listen again", err); err == nil {
		h.listener = l
		h.acceptAll(l)
	}
}
