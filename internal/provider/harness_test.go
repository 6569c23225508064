//go:build linux

package provider_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/plugin"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(echoVariable); address != "" {
		serveEcho(address)
	}
	berthtest.Main(m)
}

// A note is a notification of any kind.
type note struct {
	Method, Invocation string
	plugin.Channel
	Stream, Chunk   string
	ExitCode        *int
	TransportClosed bool
}

// A host drives a worker through its standard streams, as one company.
type host struct {
	*worker
	t   *testing.T
	env plugin.Environment
}

type worker struct {
	*berthtest.Berth
	cmd     *exec.Cmd
	stdin   io.Closer
	conn    *plugin.Conn
	methods []string

	mu      sync.Mutex
	notes   []note
	changed chan struct{}
}

// start runs a worker that has no variable but the one that keeps it from the user's own home.
func start(t *testing.T, b *berthtest.Berth, env ...string) host {
	cmd := b.Command("paperclip", "worker")
	cmd.Env = append(env, "BERTH_HOME="+b.Home)
	return connect(t, b, cmd)
}

func connect(t *testing.T, b *berthtest.Berth, cmd *exec.Cmd) host {
	w := &worker{Berth: b, cmd: cmd, changed: make(chan struct{})}
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	cmd.Stderr, w.stdin = os.Stderr, in
	check(cmd.Start())
	w.conn = plugin.NewConn(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, plugin.ConnOptions{Handler: func(_ context.Context, r *plugin.Request) (any, error) {
		n := note{Method: r.Method, Invocation: r.InvocationID}
		check(json.Unmarshal(r.Params, &n))
		w.mu.Lock()
		defer w.mu.Unlock()
		w.notes = append(w.notes, n)
		close(w.changed)
		w.changed = make(chan struct{})
		return nil, nil
	}})
	t.Cleanup(func() {
		w.conn.Close()
		_ = cmd.Wait()
	})
	h := host{w, t, plugin.Environment{DriverKey: "berth", CompanyID: "acme", EnvironmentID: "local"}}
	w.methods = do(h, plugin.Initialize, plugin.InitializeParams{APIVersion: 1}).SupportedMethods
	return h
}

func (h host) run(name string, story func(h host)) {
	h.t.Run(name, func(t *testing.T) {
		h.t = t
		story(h)
	})
}

func (h host) with(config plugin.Object) host {
	h.env.Config = config
	return h
}

func (h host) stranger() host {
	h.env.CompanyID, h.env.EnvironmentID = "rival", "other"
	return h
}

func try[P, R any](h host, m plugin.WorkerMethod[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(context.Background(), berthtest.Patience)
	defer cancel()
	return m.Call(ctx, h.conn, &plugin.Invocation{ID: h.t.Name()}, params)
}

func do[P, R any](h host, m plugin.WorkerMethod[P, R], params P) R {
	h.t.Helper()
	result, err := try(h, m, params)
	if err != nil {
		h.t.Fatalf("%s: %v", m.Name, err)
	}
	return result
}

func refused[P, R any](h host, m plugin.WorkerMethod[P, R], params P, why string) {
	h.t.Helper()
	if _, err := try(h, m, params); err == nil || !strings.Contains(err.Error(), why) {
		h.t.Errorf("%s %+v: got %v, want an error with %q", m.Name, params, err, why)
	}
}

func equal[T comparable](h host, what string, got, want T) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("%s: got %.300s, want %.300s", what, plugin.JSON(got), plugin.JSON(want))
	}
}

// heard returns the notifications so far that are wanted.
func (h host) heard(wanted func(note) bool) ([]note, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.notes), func(n note) bool { return !wanted(n) }), h.changed
}

// await returns the wanted notifications, once they are enough.
func (h host) await(wanted func(note) bool, enough func([]note) bool) []note {
	h.t.Helper()
	for {
		notes, changed := h.heard(wanted)
		if enough(notes) {
			return notes
		}
		select {
		case <-changed:
		case <-h.conn.Done():
			h.t.Fatalf("the worker ended after %+v", notes)
		}
	}
}

func joined(notes []note) (text string) {
	for _, n := range notes {
		text += n.Chunk
	}
	return text
}

func has(text string) func([]note) bool {
	return func(notes []note) bool { return strings.Contains(joined(notes), text) }
}

func (h host) logs(n note) bool { return n.Method == "execute.log" && n.Invocation == h.t.Name() }

func (h host) acquire() plugin.Lease {
	h.t.Helper()
	return do(h, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: h.env, RunID: "run"})
}

func (h host) script(lease plugin.Lease, script string) plugin.ExecuteParams {
	return plugin.ExecuteParams{Environment: h.env, Lease: lease, Command: "sh", Args: []string{"-c", script}}
}

// sh runs a script that must succeed.
func (h host) sh(lease plugin.Lease, script string) string {
	h.t.Helper()
	result := do(h, plugin.EnvironmentExecute, h.script(lease, script))
	if result.ExitCode == nil || *result.ExitCode != 0 {
		h.t.Fatalf("%s: %s", script, plugin.JSON(result))
	}
	return strings.TrimSpace(result.Stdout)
}

func (h host) ending(lease plugin.Lease) plugin.EndLeaseParams {
	return plugin.EndLeaseParams{Environment: h.env, ProviderLeaseID: lease.ProviderLeaseID}
}

func (h host) resuming(lease plugin.Lease) plugin.ResumeLeaseParams {
	return plugin.ResumeLeaseParams{Environment: h.env, ProviderLeaseID: *lease.ProviderLeaseID}
}

// write makes a file, and the folders above it.
func write(name, content string, mode os.FileMode) {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	check(os.WriteFile(name, []byte(content), mode))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
