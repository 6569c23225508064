package daemon

import (
	"slices"

	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/agent"
	"github.com/berth/berth/internal/attention"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/branch"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/courier"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environment"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/fleet"
	"github.com/berth/berth/internal/foreman"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/mail"
	"github.com/berth/berth/internal/natslink"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/secret"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/tenancy"
	"github.com/berth/berth/internal/web"
)

// Schemas returns the tables of every service. Their steps add up to the format's version.
func Schemas() []store.Schema {
	return slices.Concat([]store.Schema{
		events.Schema,
		dispatch.Schema,
		session.Schema,
		branch.Schema,
		mail.Schema,
		agent.Schema,
		secret.Schema,
		sandbox.Schema,
		sandbox.LayerSchema,
		sandbox.NetworkSchema,
		attention.Schema,
		access.Schema,
		web.Schema,
		company.Schema,
		fleet.Schema,
		courier.Schema,
		natslink.Schema,
	}, board.Schemas(), pluginhost.Schemas(), []store.Schema{environment.Schema})
}

// A service is made and joined to the others first, and then started.
type service interface {
	Bind(*dispatch.Table)
	Start() error
	Close()
}

// startServices starts the services, each after those that it uses. stop,
// which is never nil, closes them in the opposite order.
func startServices(h home.Home, db *store.DB, log *events.Log, table *dispatch.Table, door *web.Service, sessions *session.Service) (stop func(), err error) {
	branches := branch.New(h, db, log, sessions) // the first extension
	nodes := fleet.New(db, log)
	couriers := courier.New(db, nodes)
	secrets := secret.New(h, db, log)
	secrets.Bind(table)
	sandboxes := sandbox.New(h, db, log, sessions, secrets)
	companies := company.New(db, log)
	companies.Bind(table)
	work := board.New(db, log, companies, sessions)
	work.Bind(table)
	work.Origin = door.Origin
	door.SetMembers(work)
	tenancy.Share(table, sessions, work)
	post := mail.New(db, log, sessions, work.Folders())
	runs := foreman.New(h, work, sessions, post, secrets)
	agents := agent.New(h, db, log, sessions, post) // the last extension but environments
	post.SetAgents(agents)
	runs.SetAgents(agents)
	runs.SetNodes(nodes)
	sandboxes.SetColleagues(work.Colleague)
	branches.SetSandboxes(sandboxes)
	post.SetSandboxes(sandboxes)
	post.SetCourier(couriers)
	sandboxes.SetNodes(nodes.Find)
	agents.SetSandboxes(sandboxes)
	plugins := pluginhost.New(pluginhost.Deps{
		Home: h, DB: db, Events: log, Companies: companies, Secrets: secrets, Sandboxes: sandboxes, Sessions: sessions, Board: work, Calling: work.Calling,
	})
	work.SetPlugins(plugins.Installation)

	services := []service{sandboxes, sessions, nodes, branches, post, agents, couriers, attention.New(h, db, log, sessions), sandboxes.Reaper(), plugins, environment.New(plugins), runs, work.Clock(), natslink.New(db, log, nodes, couriers, sessions.List)}
	stop = func() {
		for _, s := range slices.Backward(services) {
			s.Close()
		}
	}
	for _, s := range services {
		s.Bind(table)
	}
	for _, s := range services {
		if err := s.Start(); err != nil {
			return stop, err
		}
	}
	return stop, nil
}
