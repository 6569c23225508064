package pluginhost

// A host whose workers are goroutines, so that its minutes pass at once under synctest.

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

type coreRig struct {
	*Service
	t *testing.T
	// program answers the host. It gets the calls of every run; nil, nil to initialize or health is a plain yes.
	program func(ctx context.Context, run *fakeRun, req *plugin.Request) (any, error)
	// stubborn runs end only on SIGKILL.
	stubborn bool

	runsMu sync.Mutex
	runs   []*fakeRun
}

// A fakeRun stands for one worker process.
type fakeRun struct {
	conn *plugin.Conn
	exit func(proctree.Status)

	mu    sync.Mutex
	heard []string // methods and signals
}

func (r *fakeRun) hear(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, what)
}

func (r *fakeRun) story() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.heard, " ")
}

func newCoreRig(t *testing.T, program func(context.Context, *fakeRun, *plugin.Request) (any, error)) *coreRig {
	dir := t.TempDir()
	db, err := store.Open(filepath.Join(dir, "db"), append(Schemas(), events.Schema, company.Schema)...)
	if err != nil {
		t.Fatal(err)
	}
	log := events.New(db)
	h := &Service{
		Deps:    Deps{Home: home.Home{Dir: dir}, DB: db, Events: log, Companies: company.New(db, log)},
		methods: map[string]hostMethod{}, timing: standardTiming, plugins: map[string]*slot{},
	}
	g := &coreRig{Service: h, t: t, program: program}
	h.ctx, h.stop = context.WithCancel(context.Background())
	h.spawn, h.features = g.fakeSpawn, []feature{{bind: h.bindConfig}, {bind: h.bindLogs}}
	h.Bind(dispatch.New(db))
	t.Cleanup(func() {
		h.Close()
		db.Close()
	})
	return g
}

// keptOpen is a pipe whose closing the other end does not notice.
type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

func (g *coreRig) fakeSpawn(context.Context, *Record) (*process, error) {
	input, stdin := io.Pipe()
	stdout, output := io.Pipe()
	run, ended, connected := new(fakeRun), make(chan proctree.Status, 1), make(chan struct{})
	run.exit = func(status proctree.Status) {
		select {
		case ended <- status:
		default:
		}
	}
	run.conn = plugin.NewConn(struct {
		io.ReadCloser
		io.Writer
	}{input, output}, plugin.ConnOptions{Handler: func(ctx context.Context, req *plugin.Request) (result any, err error) {
		<-connected
		run.hear(req.Method)
		if g.program != nil {
			result, err = g.program(ctx, run, req)
		}
		if result == nil && (req.Method == "initialize" || req.Method == "health" || req.Method == "validateConfig") {
			result = plugin.Object{"ok": true, "status": "ok"}
		}
		return result, err
	}})
	close(connected)
	g.runsMu.Lock()
	defer g.runsMu.Unlock()
	g.runs = append(g.runs, run)
	p := &process{stdin: stdin, stdout: stdout, stderr: io.NopCloser(strings.NewReader("")), pid: len(g.runs)}
	if g.stubborn {
		p.stdin = keptOpen{stdin}
	}
	p.signal = func(sig syscall.Signal) {
		if run.hear(proctree.SignalName(sig)); sig == syscall.SIGKILL || !g.stubborn {
			run.exit(proctree.Status{Signal: sig})
		}
	}
	p.wait = func() (status proctree.Status) {
		select {
		case status = <-ended:
		case <-run.conn.Done():
		}
		output.Close()
		run.conn.Close()
		return status
	}
	return p, nil
}

func (g *coreRig) allRuns() []*fakeRun {
	g.runsMu.Lock()
	defer g.runsMu.Unlock()
	return orNone(g.runs)
}

func (g *coreRig) lastRun() *fakeRun { return g.allRuns()[len(g.allRuns())-1] }

// add installs or upgrades the plugin p.
func (g *coreRig) add(capabilities ...string) api.Plugin {
	g.t.Helper()
	dir, err := g.stage()
	g.ok(nil, err)
	p, err := g.admit(g.t.Context(), dir, plugin.Manifest{ID: "p", Capabilities: capabilities}, func(_, _ *Record) error { return nil })
	g.ok(p, err)
	return p
}

func (g *coreRig) shown() api.Plugin {
	g.t.Helper()
	p, err := g.show(g.t.Context(), api.PluginRef{Plugin: "p"})
	g.ok(p, err)
	return p
}

func (g *coreRig) ok(_ any, err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *coreRig) equal(got, want any) {
	g.t.Helper()
	if got != want {
		g.t.Fatalf("got %v, want %v", got, want)
	}
}
