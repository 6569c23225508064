package pluginhost

// The supervisor, which keeps one worker running for each enabled plugin.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// maxRestarts is the budget: how often a failed worker starts again. Only a run
// that lasts for timing.steady restores it.
const maxRestarts = 10

// fullDiskRetry is how often a worker that fails on a full disk starts again, at no cost to its budget.
const fullDiskRetry = 2 * time.Second

type timing struct {
	initialize, shutdown, exit, terminate time.Duration // how long each step may take
	healthEvery, health                   time.Duration
	firstRetry, lastRetry, steady         time.Duration
}

var standardTiming = timing{
	initialize: 30 * time.Second, shutdown: 5 * time.Second, exit: 500 * time.Millisecond, terminate: 2 * time.Second,
	healthEvery: 30 * time.Second, health: 10 * time.Second,
	firstRetry: 100 * time.Millisecond, lastRetry: 30 * time.Second, steady: 10 * time.Minute,
}

// errRefused is a worker's own answer that it cannot run, which no retry would change.
var errRefused = errors.New("the worker refused to initialize")

// errGone says that a worker's process or connection ended.
var errGone = errors.New("the worker is gone")

// restart stops a plugin's worker, and if it should have one, starts another with a
// new budget. It returns when that is ready or has failed. The caller has the turn.
func (h *Service) restart(ctx context.Context, s *slot) error {
	if s.Record().Runs() {
		s.halt()
	} else {
		h.rest(s, api.PluginDisabled)
	}
	h.resume(s)
	return s.settled(ctx)
}

// rest stops a plugin's worker for good.
func (h *Service) rest(s *slot, status api.PluginStatus) {
	s.halt()
	h.setState(s, state{status: status})
}

// settled waits until the plugin's worker is no longer starting.
func (s *slot) settled(ctx context.Context) error {
	return s.changed.Until(ctx, func() (bool, error) { return s.now().status != api.PluginStarting, nil })
}

// resume starts the supervisor of a plugin that has none, if it should run.
func (h *Service) resume(s *slot) {
	if !s.Record().Runs() {
		return
	}
	h.setState(s, state{status: api.PluginStarting})
	ctx, cancel := context.WithCancel(h.ctx)
	var running sync.WaitGroup
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quit = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() { h.supervise(ctx, s) })
}

// halt stops the supervisor and its worker. Whoever calls it sets the next state.
func (s *slot) halt() {
	s.mu.Lock()
	quit := s.quit
	s.mu.Unlock()
	if quit != nil {
		quit()
	}
}

func (h *Service) setState(s *slot, next state) {
	s.mu.Lock()
	last := s.state
	s.state = next
	s.mu.Unlock()
	if last.status != next.status || last.failure != next.failure {
		h.announce(s)
	}
	s.changed.Ring()
}

// announce records a change of status or health as an event.
func (h *Service) announce(s *slot) {
	event := s.event(s.Record())
	if err := h.DB.Write(func(tx *store.Tx) error { return h.Events.Append(tx, api.EventPluginStatus, time.Now(), "", event) }); err != nil {
		slog.Warn("cannot record a plugin's status", "plugin", event.ID, "error", err)
	}
}

func (h *Service) supervise(ctx context.Context, s *slot) {
	for restarts, spent := 0, 0; ctx.Err() == nil; restarts, spent = restarts+1, spent+1 {
		h.setState(s, state{status: api.PluginStarting, restarts: restarts})
		began, full := time.Now(), h.Home.Full()
		err := h.run(ctx, s, restarts)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= h.timing.steady {
			spent = 0
		}
		failed := state{status: api.PluginFailed, failure: shorten(err.Error(), maxFailure), restarts: restarts}
		delay := min(h.timing.firstRetry<<spent, h.timing.lastRetry)
		delay -= rand.N(delay / 4)
		if full || h.Home.Full() || errors.Is(err, syscall.ENOSPC) { // it may be no fault of the plugin's, and passes
			spent, delay = spent-1, fullDiskRetry
			failed.retryAt = new(time.Now().Add(delay).UTC())
		} else if spent >= maxRestarts {
			failed.failure += fmt.Sprintf("; after %d restarts it stays down until berth plugin restart %s%s", spent, s.Record().ID, s.skipAdvice())
		} else if !errors.Is(err, errRefused) {
			failed.retryAt = new(time.Now().Add(delay).UTC())
		}
		s.note("error", "%s", failed.failure)
		s.saveLog()
		if h.setState(s, failed); failed.retryAt == nil {
			return
		}
		nap.For(ctx, delay)
	}
}

// run is one worker's life. Unless ctx has ended, it returns why that is over.
func (h *Service) run(ctx context.Context, s *slot, restarts int) error {
	w, hello, err := h.startWorker(ctx, s)
	if err != nil {
		return fmt.Errorf("cannot start the worker: %w", err)
	}
	var attending sync.WaitGroup
	if err = h.initialize(w, hello, restarts); err == nil {
		for _, f := range h.features {
			if f.attend != nil {
				attending.Go(func() { f.attend(w.ctx, w) })
			}
		}
		err = h.checkUp(w)
	}
	w.stop(h.timing, ctx.Err() != nil && s.now().worker == w)
	attending.Wait()
	if errors.Is(err, errGone) {
		return errors.New("the worker " + w.ending())
	}
	return err
}

// initialize introduces the host, replays the configs, and makes w the plugin's worker.
func (h *Service) initialize(w *Worker, hello plugin.InitializeParams, restarts int) error {
	answer, err := Invoke(w.ctx, w, "", plugin.Initialize, hello, h.timing.initialize)
	switch code := plugin.CodeOf(err); {
	case code == plugin.CodeWorkerUnavailable:
		return errGone
	case code == plugin.CodeTimeout:
		return fmt.Errorf("the worker did not initialize within %v", h.timing.initialize)
	case err != nil:
		return fmt.Errorf("%w: %w", errRefused, err)
	case !answer.OK:
		return errRefused
	}
	for _, method := range plugin.WorkerMethods() {
		if slices.Contains(answer.SupportedMethods, method) {
			w.supported = append(w.supported, method)
		}
	}
	w.configuring.Lock()
	defer w.configuring.Unlock()
	if err := w.replayConfigs(); err != nil {
		return err
	}
	w.note("info", "the worker of version %s is ready, with pid %d", hello.Manifest.Version, w.process.pid)
	h.setState(w.slot, state{status: api.PluginReady, restarts: restarts, worker: w})
	return nil
}
