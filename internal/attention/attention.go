// Package attention runs the user's command when a session becomes blocked or
// is lost.
//
// It acts on what a session is now, and stores what it has told before it runs
// the command. So each transition is told at most once, whenever the daemon is
// killed, and one that is over before its turn comes is not told at all.
package attention

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema holds, for each session, the last transition that was told.
var Schema = store.Schema{Name: "attention", Steps: []string{`
	CREATE TABLE attention (
		session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
		since   INTEGER NOT NULL
	);
`}}

// maxRunning bounds the commands that run at one time.
const maxRunning = 4

// A Service watches the sessions of one home.
type Service struct {
	home     home.Home
	db       *store.DB
	sessions *session.Service
	slots    chan struct{}

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu      sync.Mutex
	started bool
	again   map[string]bool // for each session being looked at: whether it has changed since
	pace    pace
}

// New returns the service, which does nothing until Start.
func New(h home.Home, db *store.DB, log *events.Log, sessions *session.Service) *Service {
	s := &Service{home: h, db: db, sessions: sessions, slots: make(chan struct{}, maxRunning), again: map[string]bool{}, pace: pace{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	log.Observe(func(kind, id string, data any) {
		if change, _ := data.(api.ActivityChange); kind == api.EventSessionLost || change.Activity == api.Blocked {
			s.notice(id)
		}
	})
	return s
}

// Bind does nothing: the service has no methods.
func (*Service) Bind(*dispatch.Table) {}

// Start catches up with what happened while no daemon was watching.
func (s *Service) Start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	s.work.Go(func() {
		sessions, err := s.sessions.List(s.ctx, api.ListParams{})
		s.warn("", err)
		for _, one := range sessions {
			if need(one) != "" {
				s.notice(one.ID)
			}
		}
	})
	return nil
}

// Close ends the commands that are running.
func (s *Service) Close() {
	s.mu.Lock()
	s.started = false
	s.mu.Unlock()
	s.cancel()
	s.work.Wait()
}

// need returns why a session needs attention, or "".
func need(s api.Session) string {
	switch {
	case s.Status == api.Lost:
		return "lost"
	case s.Status == api.Running && s.Activity == api.Blocked:
		return "blocked"
	}
	return ""
}

// notice has a session looked at, by one goroutine however often it changes. It does not block.
func (s *Service) notice(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started {
		return
	}
	_, busy := s.again[id]
	if s.again[id] = true; !busy {
		s.work.Go(func() {
			for s.changed(id) {
				s.warn(id, s.tell(id))
			}
		})
	}
}

// changed reports whether a session is due another look, and forgets it if not.
func (s *Service) changed(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	again := s.again[id]
	if s.again[id] = false; !again {
		delete(s.again, id)
	}
	return again
}

// tell runs the command for a session, if it still needs attention when its turn comes.
func (s *Service) tell(id string) error {
	one, c, due, err := s.look(id)
	if !due {
		return err
	}
	s.mu.Lock()
	wait := s.pace.take(cmp.Or(one.SandboxID, id), time.Now())
	s.mu.Unlock()
	if !nap.For(s.ctx, wait) {
		return nil
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-s.ctx.Done():
		return nil
	}
	env, err := s.sessions.LoginEnv(s.ctx, c.Env)
	if err != nil {
		return err
	}
	if one, c, due, err = s.look(id); !due {
		return err
	}
	err = s.db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT OR REPLACE INTO attention VALUES (?, ?)", id, one.ActivityAt.UnixMilli())
		return err
	})
	if err != nil {
		return err
	}
	return run(s.ctx, c.Attention, env, one)
}

// look reports whether a session has a need that has not been told, and there is a command to tell it to.
func (s *Service) look(id string) (one api.Session, c config.Config, due bool, err error) {
	if c, err = config.Load(s.home.Config); err != nil || len(c.Attention.Command) == 0 {
		return one, c, false, err
	}
	if one, err = s.sessions.Show(s.ctx, api.Target{Session: id}); err != nil || need(one) == "" {
		return one, c, false, err
	}
	told, _, err := store.One(s.db, store.Value[int64], "SELECT since FROM attention WHERE session = ?", id)
	return one, c, err == nil && told != one.ActivityAt.UnixMilli(), err
}

func (s *Service) warn(id string, err error) {
	if err != nil && s.ctx.Err() == nil && wire.CodeOf(err) != api.CodeNotFound {
		slog.Warn("the attention command failed", "session", id, "error", err)
	}
}
