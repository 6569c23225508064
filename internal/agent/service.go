package agent

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Mail is where a session's messages come from. Every method is safe to repeat.
type Mail interface {
	// Take gives out the oldest messages that fit a budget of bytes, and none
	// while an earlier batch is unsettled. The same key gets the same batch.
	Take(session, key string, budget int) ([]api.Input, error)
	Waiting(session string) bool
	Changed(session string) <-chan struct{}
	// Accepted messages were handed over, Received ones are in the agent,
	// Returned ones certainly are not, and Doubted ones may be.
	Accepted(session string, ids []string) error
	Received(session string, ids []string) error
	Returned(session string, ids []string) error
	Doubted(session string, ids []string) error
	Unreceived(session string) ([]api.Message, error)
	// Idle says that a turn is over, and all its receipts are in.
	Idle(session string) error
}

// A Service drives the agents of one home.
type Service struct {
	home      home.Home
	db        *store.DB
	events    *events.Log
	sessions  *session.Service
	mail      Mail
	sandboxes Sandboxes

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	mu     sync.Mutex
	agents map[string]*agent // by session id, for each run that is not yet settled
}

// New returns the service, and gives it its part in every session's life.
func New(h home.Home, db *store.DB, log *events.Log, sessions *session.Service, mail Mail) *Service {
	s := &Service{home: h, db: db, events: log, sessions: sessions, mail: mail, agents: map[string]*agent{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	sessions.Extend(session.Extension{Plan: plan, Prepare: s.prepare, Describe: s.describe, Discard: s.discard})
	return s
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.AgentPrompt, s.prompt)
	dispatch.Bind(t, api.AgentWait, s.wait)
	dispatch.Bind(t, api.AgentAnswer, s.answer)
	dispatch.Bind(t, api.AgentHistory, s.history)
	dispatch.Bind(t, api.AgentFetch, s.fetch)
	dispatch.Bind(t, api.AgentReport, s.report)
	dispatch.Bind(t, api.AgentHook, s.hook)
	dispatch.Bind(t, api.AgentHookDone, s.hookDone)
}

// Start takes up the runs that the last daemon left unsettled.
func (s *Service) Start() error {
	states, err := loadStates(s.db, "WHERE NOT state ->> 'over'")
	for _, st := range states {
		s.follow(st)
	}
	return err
}

// Close lets go of the agents, which keep running.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

// follow looks after a run until it is over and settled.
func (s *Service) follow(st state) {
	a := &agent{Service: s, id: st.Session, place: s.placeOf(st.Sandbox), done: make(chan struct{})}
	if a.state.Store(&st); !st.Bridged {
		a.driver = drivers[st.Kind]
	}
	a.life, a.end = context.WithCancel(s.ctx)
	s.mu.Lock()
	s.agents[a.id] = a
	s.mu.Unlock()
	s.work.Go(func() {
		defer close(a.done)
		defer a.place.close()
		if st.Gate != "" {
			followed := filepath.Join(st.Gate, box.FollowedName)
			_ = os.WriteFile(followed, nil, 0o600) // else the agent does not replace a daemon that is killed
			defer os.Remove(followed)
		}
		var watching sync.WaitGroup
		if a.started(st.Run) {
			if a.driver != nil {
				watching.Go(a.watchTerminal)
			}
			_, _ = s.sessions.Wait(a.life, api.WaitParams{Session: a.id, Run: st.Run}) // it fails only once life is over
		}
		a.end()
		if watching.Wait(); s.ctx.Err() != nil {
			return
		}
		a.warn(a.conclude())
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.agents, a.id)
	})
}

// started reports whether a run that was prepared did start. Show waits for a
// launch that is under way, but not for a very slow one.
func (a *agent) started(run int) bool {
	for range 60 {
		if session, _ := a.sessions.Show(a.life, api.Target{Session: a.id}); session.Run >= run {
			return true
		} else if !nap.For(a.life, time.Second) {
			break
		}
	}
	return false
}

// conclude settles a run that is over.
func (a *agent) conclude() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.warn(a.catchUp())
	if err := a.settleMail(a.id, a.mail.Doubted, func(api.Message) bool { return true }); err != nil {
		return err
	}
	return a.update(func(_ *store.Tx, st *state) error {
		st.Over = true
		return nil
	})
}

// settleMail applies settle to the messages that were given out, are not yet
// received, and are chosen.
func (s *Service) settleMail(session string, settle func(session string, ids []string) error, chosen func(api.Message) bool) error {
	messages, err := s.mail.Unreceived(session)
	var ids []string
	for _, m := range messages {
		if chosen(m) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) == 0 {
		return err
	}
	return settle(session, ids)
}

func dispatching(m api.Message) bool { return m.Status == api.MailDispatching }

func (s *Service) agent(id string) *agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agents[id]
}

// release returns once a session's last run, which has ended, is settled.
func (s *Service) release(id string) {
	if a := s.agent(id); a != nil {
		a.end()
		<-a.done
	}
}

// caller returns the agent from whose session a call comes.
func (s *Service) caller(ctx context.Context) (*agent, error) {
	if a := s.agent(dispatch.From(ctx).Caller.ID); a != nil {
		return a, nil
	}
	return nil, wire.Errorf(api.CodeForbidden, "this method is for berth's own hooks and bridges, inside an agent's session")
}

// running returns a session that is a running agent. otherwise says what to do with any other program.
func (s *Service) running(ref, otherwise string) (*agent, api.Session, error) {
	found, err := s.sessions.Show(s.ctx, api.Target{Session: ref})
	if err != nil {
		return nil, found, err
	}
	if found.Status == api.Running && found.Agent == "" {
		return nil, found, wire.Errorf(api.CodeConflict, "%s is not a known agent; %s", found.Name, otherwise)
	}
	a := s.agent(found.ID)
	if a == nil || found.Status != api.Running {
		return nil, found, session.NotRunning(found)
	}
	return a, found, nil
}

func (s *Service) describe(session *api.Session) {
	if a := s.agent(session.ID); a != nil {
		if st := a.state.Load(); st.Run == session.Run {
			st.describe(session)
		}
	}
}

func (a *agent) warn(err error) {
	if err != nil && a.ctx.Err() == nil {
		slog.Warn("cannot keep up with an agent", "session", a.id, "error", err)
	}
}
