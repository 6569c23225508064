// Package session is the daemon's side of sessions: their rows, their events,
// and the way to their holders. It keeps nothing that it cannot rebuild from
// the database and the holders, so the daemon may be killed at any moment.
//
// A session's offsets go on across its restarts. A lost holder's processes are
// found again by their session id and environment. A lossless session trims nothing
// that is unacknowledged, also after it has ended; stopping one that waits on a
// full disk leaves a gap.
package session

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
)

// catchUpWait bounds how long a frozen holder can delay the daemon's start.
const catchUpWait = 500 * time.Millisecond

// A Service runs the sessions of one home.
type Service struct {
	home   home.Home
	db     *store.DB
	events *events.Log

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	extensions []Extension
	spare      spare
	launches   launches
	login      loginEnv
	lifecycle  turns.Locks[string] // by id, for restart and remove

	mu    sync.Mutex
	links map[string]*link // by id, for each run whose end is not yet committed
}

// New returns the service, which does nothing until Start.
func New(h home.Home, db *store.DB, log *events.Log) *Service {
	s := &Service{home: h, db: db, events: log, links: map[string]*link{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Start finds out what became of each session since the last daemon, and
// watches those that still run.
func (s *Service) Start() error {
	rows, err := selectRows(s.db, "WHERE status = 'running' OR starting")
	if err != nil {
		return err
	}
	var links []*link
	for _, r := range rows {
		run := r.Run
		if r.starting {
			run++
		}
		l := s.newLink(r.ID, run)
		links = append(links, l)
		s.work.Go(func() { s.supervise(l, nil) })
	}
	ctx, cancel := context.WithTimeout(s.ctx, catchUpWait)
	defer cancel()
	for _, l := range links {
		lock, err := s.dir(l.id).Lock()
		if err == nil { // no holder, so nothing can hold this up
			holder.Unlock(lock)
			<-l.done
		} else if _, release, _ := l.connection(ctx); release != nil {
			release()
		}
	}
	return nil
}

// Close lets go of the holders, which keep running. No call may be under way.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
	s.spare.discard()
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.SessionRun, s.Run)
	dispatch.Bind(t, api.SessionRestart, s.Restart)
	dispatch.Bind(t, api.SessionList, s.List)
	dispatch.Bind(t, api.SessionShow, s.Show)
	dispatch.Bind(t, api.SessionProcesses, s.processes)
	dispatch.Bind(t, api.SessionWait, s.Wait)
	dispatch.Bind(t, api.SessionSignal, s.signal)
	dispatch.Bind(t, api.SessionStop, s.Stop)
	dispatch.Bind(t, api.SessionRemove, s.Remove)

	dispatch.Bind(t, api.SessionType, s.Type)
	dispatch.Bind(t, api.SessionKeys, s.Keys)
	dispatch.Bind(t, api.SessionResize, s.resize)
	dispatch.Bind(t, api.SessionScreen, s.Screen)
	dispatch.Bind(t, api.SessionLocate, s.locate)
	dispatch.Bind(t, api.SessionAttach, s.attach)
	dispatch.Bind(t, api.SessionView, s.view)
	dispatch.Bind(t, api.SessionDetach, s.detach)

	dispatch.Bind(t, api.SessionLogs, s.logs)
	dispatch.Bind(t, api.SessionRead, s.Read)
	dispatch.Bind(t, api.SessionOffsets, s.offsets)
	dispatch.Bind(t, api.SessionAck, s.ack)
	dispatch.Bind(t, api.SessionExpect, s.expect)
	dispatch.Bind(t, api.SessionPreviews, s.previews)

	dispatch.Bind(t, api.SupervisorLaunch, s.supervisorLaunch)
	dispatch.Bind(t, api.SupervisorAttach, s.supervisorAttach)
	dispatch.Bind(t, api.SupervisorStatus, s.supervisorStatus)
	dispatch.Bind(t, api.SupervisorStop, s.supervisorStop)
}

func (s *Service) dir(id string) holder.Dir { return holder.Dir(s.home.Session(id)) }

func (s *Service) socket(id string) (string, error) { return s.home.Socket(id) }

// agentLink names a session's SSH_AUTH_SOCK among the home's sockets.
func agentLink(id string) string { return id + ".ssh" }
