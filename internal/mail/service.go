package mail

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
)

// retryDelay is the pause before background work that failed, as on a full disk, is tried again.
const retryDelay = 2 * time.Second

// Sessions is what mail needs of the session service.
type Sessions interface {
	Show(context.Context, api.Target) (api.Session, error)
	Settled(ctx context.Context, id string) (api.Session, error)
	List(context.Context, api.ListParams) ([]api.Session, error)
	Like(ctx context.Context, ref string) (api.RunParams, error)
}

// Agents is what mail needs of the agent service.
type Agents = interface {
	// Recheck searches a session for evidence of its unreceived mail, and calls Received with what it finds.
	Recheck(ctx context.Context, session string) error
	// Anew returns a known agent's command without its prompt and its choice of conversation.
	Anew(kind string, argv []string) []string
}

// Projects are the registered folders, of every company.
type Projects interface {
	// List returns them in order of name.
	List() ([]api.Project, error)
	// Find returns the one that has an id, or else the only one with that name.
	Find(ref string) (api.Project, error)
	// Register returns the project of an existing folder, which it adds if need be.
	Register(name, dir string) (api.Project, error)
}

// A Service has the mail of one home. It is safe for concurrent use once it has started.
type Service struct {
	db        *store.DB
	events    *events.Log
	sessions  Sessions
	projects  Projects
	agents    Agents
	sandboxes Sandboxes
	courier   *courier.Service
	table     *dispatch.Table
	ledger    *store.Cell[ledger]

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	work   sync.WaitGroup

	roster   atomic.Pointer[roster]
	alarm    atomic.Int64  // when the clock next wakes
	earlier  chan struct{} // tells it of something before that
	waits    waits
	readers  readers
	creating turns.Locks[string] // by sandbox
}

// New returns the service, which does nothing until Start.
func New(db *store.DB, log *events.Log, sessions Sessions, projects Projects) *Service {
	s := &Service{db: db, events: log, sessions: sessions, projects: projects, earlier: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// SetAgents says who can search for evidence. Call it before Start.
func (s *Service) SetAgents(agents Agents) { s.agents = agents }

// Start takes up the deadlines, and what became of sessions since the last daemon.
func (s *Service) Start() (err error) {
	if s.ledger, err = store.OpenCell(s.db, "mail_ledger", ledger{Settings: defaults}); err != nil {
		return err
	}
	s.work.Go(s.keepTime)
	s.work.Go(s.followSessions)
	s.work.Go(func() { s.reclaim(restartGrace, func(reader string) bool { return !s.readers.connected(reader) }) })
	return nil
}

// Close stops the background work. No call may be under way.
func (s *Service) Close() {
	s.cancel()
	s.work.Wait()
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	s.table = t
	dispatch.Bind(t, api.MailSend, s.send)
	dispatch.Bind(t, api.MailReply, s.reply)
	dispatch.Bind(t, api.MailInbox, s.inbox)
	dispatch.Bind(t, api.MailAck, s.ack)
	dispatch.Bind(t, api.MailAwait, s.await)
	dispatch.Bind(t, api.MailShow, s.show)
	dispatch.Bind(t, api.MailList, s.list)
	dispatch.Bind(t, api.MailChains, s.chains)
	dispatch.Bind(t, api.MailUnread, s.unread)
	dispatch.Bind(t, api.MailControl, s.control)
	dispatch.Bind(t, api.MailGetSettings, s.settings)
	dispatch.Bind(t, api.MailConfigure, s.configure)
	dispatch.Bind(t, api.MailDirectory, s.directory)
	dispatch.Bind(t, api.MailCreate, s.create)

	dispatch.Refresh(t, api.MailSend, s.refreshSent)
	dispatch.Refresh(t, api.MailReply, s.refreshSent)
	dispatch.Refresh(t, api.MailCreate, func(c *api.Created) error { return s.refreshResult(c.FirstMessage) })
}

func callerOf(ctx context.Context) string { return dispatch.From(ctx).Caller.ID }

// persist runs background work until it succeeds, or the service closes.
func (s *Service) persist(what string, do func() error) {
	nap.Retry(s.ctx, retryDelay, "mail cannot "+what, do)
}
