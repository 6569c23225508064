package sandbox

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/secret"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/internal/warden"
)

// A Service keeps the sandboxes of one home.
type Service struct {
	home     home.Home
	db       *store.DB
	events   *events.Log
	sessions *session.Service
	secrets  *secret.Service

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	lifecycle turns.Locks[string] // by id, for starting, stopping and removing
	following turns.Locks[string] // by id, so that one run's follower ends before the next begins

	alsoWritable func() []string                      // may be nil
	colleague    func(session, other string) []string // may be nil
	findFar      func(ref string) (api.Session, bool)

	copying sync.Mutex
	ownCopy string // of the binary, once one has been made

	shared sharedLayers
	reaper *Reaper
}

// New returns the service, and extends sessions with it. It comes after the
// extensions that choose a session's folder, and before those that choose its command line.
func New(h home.Home, db *store.DB, log *events.Log, sessions *session.Service, secrets *secret.Service) *Service {
	s := &Service{home: h, db: db, events: log, sessions: sessions, secrets: secrets}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.reaper = &Reaper{s: s, closing: make(chan struct{})}
	sessions.Extend(session.Extension{Plan: s.plan, Prepare: s.prepare, Conclude: s.conclude, Keep: s.keep, Discard: s.discard})
	return s
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxCreate, s.Create)
	dispatch.Bind(t, api.SandboxList, s.list)
	dispatch.Bind(t, api.SandboxShow, s.Show)
	dispatch.Bind(t, api.SandboxStop, s.stop)
	dispatch.Bind(t, api.SandboxRemove, s.Remove)
	dispatch.Bind(t, api.SandboxSupport, s.support)
	s.bindExec(t)
	s.bindFiles(t)
	s.bindLayers(t)
	s.bindNetwork(t)
	s.bindMail(t)
}

// Start clears away what a crash left half made or half removed, and follows the sandboxes that run.
func (s *Service) Start() error {
	unfinished, err := selectRecords(s.db, "WHERE hidden")
	if err != nil {
		return err
	}
	for _, r := range unfinished {
		warn("clear away", r, s.destroy(r))
	}
	all, err := selectRecords(s.db, "WHERE NOT hidden")
	if err != nil {
		return err
	}
	for _, r := range all {
		if r.Status == api.Running || warden.PID(s.dir(r.ID)) != 0 {
			s.work.Go(func() { s.follow(r) })
		}
	}
	if len(all) > 0 { // this daemon has just linked its binary for holders to run
		_, err := s.Binary()
		warn("keep its binary from", record{}, err)
	}
	warn("sweep the layers of", record{}, s.sweepLayers())
	return nil
}

// Close lets go of the sandboxes, which keep running. No call may be under way.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

func (s *Service) support(ctx context.Context, _ api.Empty) (api.Support, error) {
	socket, err := s.home.Socket(uuid.NewString() + ".try")
	if err != nil {
		return api.Support{}, err
	}
	return warden.Support(ctx, s.home.Run(""), socket), nil
}

func (s *Service) dir(id string) box.Dir { return box.Dir(filepath.Join(s.home.Sandboxes(), id)) }

// socket returns the address of a sandbox's keeper.
func (s *Service) socket(id string) (string, error) { return s.home.Socket(id + ".box") }

func (s *Service) wardenSocket(id string) (string, error) { return s.home.Socket(id + ".out") }

func warn(what string, r record, err error) {
	if err != nil {
		slog.Warn("the daemon cannot "+what+" a sandbox", "sandbox", r.Name, "error", err)
	}
}
