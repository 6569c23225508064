package foreman

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agent"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/mail"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/secret"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/wire"
)

// retryDelay is the pause before work that failed, as on a full disk, is tried again.
const retryDelay = 2 * time.Second

// A Service looks after the runs of one home.
type Service struct {
	home     home.Home
	board    *board.Board
	sessions *session.Service
	mail     *mail.Service
	secrets  *secret.Service
	agents   *agent.Service
	nodes    *fleet.Service

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	launches sync.Map // a *launch for each session that is starting, by its label
}

// New returns the service, and extends sessions with it. It needs a session's
// sandbox and adds to an agent's command line, so it comes between those extensions.
func New(h home.Home, work *board.Board, sessions *session.Service, post *mail.Service, secrets *secret.Service) *Service {
	s := &Service{home: h, board: work, sessions: sessions, mail: post, secrets: secrets}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	sessions.Extend(session.Extension{Prepare: s.prepare, Keep: s.keep, Discard: s.discard})
	return s
}

// SetAgents says who follows agents' turns. Call it before Start.
func (s *Service) SetAgents(agents *agent.Service) { s.agents = agents }

// Bind puts the service's method in the table.
func (s *Service) Bind(t *dispatch.Table) { dispatch.Bind(t, api.RunOutput, s.output) }

// Start takes up the runs that the last daemon left, and then those in the queue.
func (s *Service) Start() error {
	running, err := s.board.Running()
	if err != nil {
		return err
	}
	for _, run := range running {
		s.take(run)
	}
	s.persist("start runs", func() error {
		return s.board.Queue.Until(s.ctx, func() (bool, error) { return false, s.board.Claim(s.take) })
	})
	return nil
}

// Close lets go of the runs, whose sessions go on.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

func (s *Service) take(run api.Run) {
	s.persist("follow a run", func() error { return s.follow(run) })
}

// persist does some work in the background until it succeeds, or the service closes.
func (s *Service) persist(what string, do func() error) {
	s.work.Go(func() { nap.Retry(s.ctx, retryDelay, "the board cannot "+what, do) })
}

func (s *Service) keep(_ context.Context, gone api.Session) error {
	used, err := s.board.InUse(gone.ID)
	if used {
		return wire.Errorf(api.CodeUnmergedWork, "a run is working in the workspace of %s; wait for it, cancel it, or add --force", gone.Name)
	}
	return err
}

func (s *Service) discard(_ context.Context, gone api.Session, _ bool) error {
	return s.board.Vacate(gone.ID)
}
