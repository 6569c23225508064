// Package daemon wires the services together and listens for their callers.
// There is one daemon for each home. It may be killed at any moment.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/backup"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/internal/web"
)

// stopDelay lets the answer to daemon.stop leave before the connection closes.
const stopDelay = 20 * time.Millisecond

// Run is the daemon. It calls ready once it listens, and returns when it is
// told to stop. Sessions go on without it.
func Run(ctx context.Context, h home.Home, ready func()) error {
	proctree.Spare(proctree.DaemonName)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	relisten := make(chan os.Signal, 1)
	signal.Notify(relisten, syscall.SIGUSR1, syscall.SIGHUP)
	defer signal.Stop(relisten)

	if err := h.Create(); err != nil {
		return err
	}
	lock, err := h.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	socket, err := h.DaemonSocket()
	if err != nil {
		return err
	}
	scoped, err := h.ScopedSocket()
	if err != nil {
		return err
	}
	db, err := openStore(h)
	if err != nil {
		return err
	}
	defer db.Close()
	publishBinary(h)
	warn("set space aside", h.FillReserve())

	log := events.New(db)
	table := dispatch.New(db)
	dispatch.Bind(table, api.EventsList, log.List)
	dispatch.Bind(table, api.EventsRecent, log.Recent)
	dispatch.Bind(table, api.DaemonStatus, func(context.Context, api.Empty) (api.Daemon, error) {
		return api.Daemon{Running: true, PID: new(os.Getpid()), Socket: socket, Version: new(version.String())}, nil
	})
	dispatch.Bind(table, api.DaemonStop, func(context.Context, api.Empty) (api.Empty, error) {
		time.AfterFunc(stopDelay, stop)
		return api.Empty{}, nil
	})

	sessions := session.New(h, db, log)
	tidy := tidier{h, db, log, table, sessions}
	dispatch.Bind(table, api.SessionPrune, tidy.prune)

	// Nothing is bound after the services have started, since some of them bring calls at once.
	door, err := web.New(db, table)
	if err != nil {
		return err
	}
	stopServices, err := startServices(h, db, log, table, door, sessions)
	defer stopServices()
	if err != nil {
		return err
	}
	defer door.Close()
	door.Resume()

	server := newServer(table, sessions)
	defer server.close()
	listen := func() error { // the owner's last, since that one says that the daemon is ready
		return errors.Join(server.listen(scoped, server.serveScoped), server.listen(socket, server.serveOwner))
	}
	if err := listen(); err != nil {
		return err
	}
	ready()

	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { tidy.run(ctx) })
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-relisten: // a client found the socket gone
			warn("listen again", listen())
		}
	}
}

// openStore opens the database, on a full disk with space from the reserve.
func openStore(h home.Home) (*store.DB, error) {
	if err := backup.Needed(h); err != nil {
		return nil, err
	}
	var db *store.DB
	err := h.WithReserve(func() (err error) {
		db, err = store.Open(h.Database(), Schemas()...)
		return err
	})
	return db, err
}

// publishBinary makes this binary the berth that sessions find on their PATH.
func publishBinary(h home.Home) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	link := filepath.Join(h.Bin(), "berth")
	// A real file there is the user's own, and may be this very binary.
	if info, _ := os.Lstat(link); err == nil && (info == nil || !info.Mode().IsRegular()) {
		err = home.Relink(link, self)
	}
	warn("link the binary for sessions", err)
}

func warn(what string, err error) {
	if err != nil {
		slog.Warn("the daemon cannot "+what, "error", err)
	}
}
