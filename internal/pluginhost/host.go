package pluginhost

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/secret"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/wire"
)

// Deps are the services that the host uses.
type Deps struct {
	Home      home.Home
	DB        *store.DB
	Events    *events.Log
	Companies *company.Service
	Secrets   *secret.Service
	Sandboxes *sandbox.Service
	Sessions  *session.Service
	Board     *board.Board
	// Calling, if set, is told of each call to a worker for a company, and of its end.
	Calling func(plugin, company string) (done func())
}

// A Service has the plugins of one home.
type Service struct {
	Deps
	// DriversChanged rings when a call to an environment driver that failed may now succeed.
	DriversChanged bell.Bell

	features []feature
	methods  map[string]hostMethod
	adapter  paperclip.Adapter
	timing   timing
	spawn    func(context.Context, *Record) (*process, error) // launch, but for tests

	ctx   context.Context // ends with Close
	stop  context.CancelFunc
	turns turns.Locks[string] // by plugin: whoever starts or stops its worker has the turn

	mu      sync.Mutex
	plugins map[string]*slot
}

// New returns the service. Nothing runs until Start.
func New(deps Deps) *Service {
	h := &Service{Deps: deps, methods: map[string]hostMethod{}, timing: standardTiming, plugins: map[string]*slot{}}
	h.ctx, h.stop = context.WithCancel(context.Background())
	h.spawn = h.launch
	h.features = h.allFeatures()
	return h
}

// Bind puts the service's methods in the table.
func (h *Service) Bind(t *dispatch.Table) {
	for _, f := range h.features {
		if f.bind != nil {
			f.bind(t)
		}
	}
}

// Start starts the workers of the enabled plugins, and does not wait for them.
func (h *Service) Start() error {
	rows, err := store.All(h.DB, store.Value[[]byte], "SELECT record FROM plugins")
	if err != nil {
		return err
	}
	for _, row := range rows {
		r := new(Record)
		if err := json.Unmarshal(row, r); err != nil {
			return err
		}
		h.locate(r)
		h.plugins[r.ID] = newSlot(r)
		h.plugins[r.ID].loadLog()
	}
	h.sweep()
	for _, f := range h.features {
		if f.start != nil {
			if err := f.start(); wire.CodeOf(err) == api.CodeStorageFull { // the daemon is what can free the disk
				slog.Warn("cannot record what the last daemon left unfinished for plugins", "error", err)
			} else if err != nil {
				return err
			}
		}
	}
	for _, s := range h.slots() {
		h.resume(s)
	}
	return nil
}

// Close stops all workers, side by side, and then the features.
func (h *Service) Close() {
	h.stop()
	for _, s := range h.slots() {
		s.halt()
		s.saveLog()
	}
	for _, f := range slices.Backward(h.features) {
		if f.close != nil {
			f.close()
		}
	}
}

// slots returns the plugins in order of id.
func (h *Service) slots() []*slot {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.plugins), func(a, b *slot) int { return strings.Compare(a.Record().ID, b.Record().ID) })
}

func (h *Service) find(id string) (*slot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.plugins[id]; s != nil {
		return s, nil
	}
	return nil, wire.Errorf(api.CodeNotFound, "there is no plugin %.80q; berth plugin ls lists them", id)
}

// withTurn runs do while nobody else starts or stops the plugin's worker, and then describes the plugin.
func (h *Service) withTurn(ctx context.Context, id string, do func(*slot) error) (api.Plugin, error) {
	release, err := h.turns.Lock(ctx, id)
	if err != nil {
		return api.Plugin{}, err
	}
	defer release()
	s, err := h.find(id)
	if err == nil {
		err = do(s)
	}
	if err == nil && s.mountsAreStale() {
		err = h.restart(ctx, s)
	}
	if err != nil {
		return api.Plugin{}, err
	}
	return h.describe(s)
}
