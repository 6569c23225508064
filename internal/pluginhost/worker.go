package pluginhost

// One run of a plugin's program, from its start to the end of its last process.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/plugin"
)

const (
	maxWorkerCalls = 256 // that a worker has open at once
	// Only so many calls with more than smallText are served at once, so that a flood of them does not fill everybody's commits.
	maxLargeCalls = 4
)

// A Worker is one run of a plugin's program. Through its slot it has the plugin's
// current record and its log.
type Worker struct {
	*slot
	ctx         context.Context // ends when the worker begins to stop
	cancel      context.CancelFunc
	conn        *plugin.Conn
	process     *process
	broken      atomic.Bool // a pipe has failed; it is set before any call fails for that
	supported   []string    // set before the worker is ready
	invocations sync.Map    // id to *Invocation
	channels    sync.Map    // the host's id to *Channel
	refusals    sync.Map    // company to why its config was refused, a string

	subscriptions subscriptions
	largeCalls    chan struct{} // holds a token for each
	calling       func(plugin, company string) (done func())

	exited chan struct{} // closed when no process is left and stderr is read
	status proctree.Status

	healthMu sync.Mutex
	health   *api.PluginHealth
}

// Context ends when the worker stops, for whatever reason. It exists before initialize is sent.
func (w *Worker) Context() context.Context { return w.ctx }

// Supports reports whether the worker listed a method. The JavaScript SDK never lists
// onEvent, runJob, handleWebhook, getData, performAction or executeTool.
func (w *Worker) Supports(method string) bool { return slices.Contains(w.supported, method) }

func (w *Worker) alive() bool { return w.ctx.Err() == nil && !w.broken.Load() && w.conn.Err() == nil }

// stdio joins a worker's pipes into one stream.
type stdio struct{ w *Worker }

func (s stdio) Read(p []byte) (int, error)  { return s.check(s.w.process.stdout.Read(p)) }
func (s stdio) Write(p []byte) (int, error) { return s.check(s.w.process.stdin.Write(p)) }
func (s stdio) Close() error {
	return errors.Join(s.w.process.stdin.Close(), s.w.process.stdout.Close())
}

func (s stdio) check(n int, err error) (int, error) {
	if err != nil {
		s.w.broken.Store(true)
	}
	return n, err
}

// startWorker prepares and launches a worker. The caller initializes it, and stops it.
func (h *Service) startWorker(ctx context.Context, s *slot) (*Worker, plugin.InitializeParams, error) {
	r := s.Record()
	instance, err := h.Companies.Find("") // whose id is as lasting as the home
	hello := plugin.InitializeParams{Manifest: r.Manifest, APIVersion: 1, InstanceInfo: plugin.InstanceInfo{
		InstanceID: instance.ID, HostVersion: version.String(), DeploymentMode: deploymentMode, DeploymentExposure: deploymentExposure,
	}}
	for _, f := range h.features {
		if err == nil && f.prepare != nil {
			err = f.prepare(ctx, r, &hello)
		}
	}
	if err != nil {
		return nil, hello, err
	}
	p, err := h.spawn(ctx, r)
	if err != nil {
		return nil, hello, err
	}
	w := &Worker{slot: s, process: p, calling: h.Calling, largeCalls: make(chan struct{}, maxLargeCalls), exited: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancel(ctx)
	connected := make(chan struct{})
	w.conn = plugin.NewConn(stdio{w}, plugin.ConnOptions{
		MaxCalls: maxWorkerCalls,
		Noise:    func(line []byte) { s.logs.add("stdout", "info", string(line), nil) },
		Handler: func(ctx context.Context, req *plugin.Request) (any, error) {
			<-connected
			return h.handle(ctx, w, req)
		},
	})
	close(connected)
	go w.watch()
	return w, hello, nil
}

// watch logs stderr until the worker's processes are gone.
func (w *Worker) watch() {
	var reading sync.WaitGroup
	reading.Go(func() { w.logs.copy("stderr", w.process.stderr) })
	w.status = w.process.wait()
	// A process outside the tree may have been handed the pipe.
	giveUp := time.AfterFunc(time.Second, func() { w.process.stderr.Close() })
	reading.Wait()
	giveUp.Stop()
	w.process.stderr.Close()
	close(w.exited)
}

func (w *Worker) exitsWithin(d time.Duration) bool {
	select {
	case <-w.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// stop ends the worker and all that it started: with shutdown if ask is set, then
// by closing its input, then with SIGTERM, and last with SIGKILL.
func (w *Worker) stop(t timing, ask bool) {
	w.cancel()
	if ask {
		// Whatever it answers, it goes.
		_, _ = Invoke(context.Background(), w, "", plugin.Shutdown, struct{}{}, t.shutdown)
	}
	w.process.stdin.Close()
	if !w.exitsWithin(t.exit) {
		w.process.signal(syscall.SIGTERM)
		if !w.exitsWithin(t.terminate) {
			w.note("warn", "the worker ignored SIGTERM, and is killed")
			w.process.signal(syscall.SIGKILL)
			<-w.exited
		}
	}
	select { // its last words may still be in the pipe
	case <-w.conn.Done():
	case <-time.After(t.exit):
	}
	w.conn.Close()
	w.conn.Wait()
}

// ending says how a stopped worker's process ended.
func (w *Worker) ending() string {
	if w.status.Signal != 0 {
		return "was killed by " + proctree.SignalName(w.status.Signal)
	}
	return fmt.Sprintf("exited with status %d", w.status.Code)
}
