package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// stopWait is how long a holder has to end its session, grace included.
const stopWait, sandboxGrace = time.Minute, 5 * time.Second

// live is what runs in a home. It is found by its locks, since the database may be damaged.
type live struct {
	sessions  []string
	sandboxes []box.Dir
}

func running(h home.Home) (l live) {
	sessions, _ := os.ReadDir(h.Sessions()) // there may be none
	for _, e := range sessions {
		if held(h, e.Name()) {
			l.sessions = append(l.sessions, e.Name())
		}
	}
	sandboxes, _ := os.ReadDir(h.Sandboxes())
	for _, e := range sandboxes {
		if dir := box.Dir(filepath.Join(h.Sandboxes(), e.Name())); warden.PID(dir) != 0 {
			l.sandboxes = append(l.sandboxes, dir)
		}
	}
	return l
}

func held(h home.Home, session string) bool {
	lock, err := holder.Dir(h.Session(session)).Lock()
	if err == nil {
		holder.Unlock(lock)
	}
	return errors.Is(err, holder.ErrHeld)
}

func (l live) none() bool { return len(l.sessions)+len(l.sandboxes) == 0 }

func (l live) String() string {
	return fmt.Sprintf("running sessions (%d) or sandboxes (%d)", len(l.sessions), len(l.sandboxes))
}

func (l live) stop(ctx context.Context, h home.Home) error {
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	failures := make([]error, len(l.sessions)+len(l.sandboxes))
	var work sync.WaitGroup
	for i, id := range l.sessions {
		work.Go(func() { failures[i] = stopSession(ctx, h, id) })
	}
	work.Wait()
	for i, dir := range l.sandboxes {
		work.Go(func() { failures[len(l.sessions)+i] = warden.Stop(ctx, box.Spec{Dir: dir}, sandboxGrace) })
	}
	work.Wait()
	return errors.Join(failures...)
}

func stopSession(ctx context.Context, h home.Home, id string) error {
	socket, err := h.Socket(id)
	if err != nil {
		return err
	}
	// A holder that fails here may be ending by itself, so its lock has the last word.
	if conn, err := unixsock.Dial(ctx, socket); err == nil {
		peer := wire.NewPeer(conn, nil)
		_ = peer.Call(ctx, api.SessionStop.Name, api.StopParams{Session: id, Hangup: true}, nil)
		peer.Close()
	}
	for held(h, id) {
		if !nap.For(ctx, 10*time.Millisecond) { // a lock cannot be waited for with a deadline
			return wire.Errorf(api.CodeUnavailable, "session %s did not stop, so nothing was restored; kill its holder, whose pid is in %s", id, h.Session(id))
		}
	}
	return nil
}
