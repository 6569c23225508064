package pluginhost

// Asking a worker how it is.

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

// maxSilences is how many health calls in a row may go unanswered before a worker counts as hung.
const maxSilences = 3

// checkUp asks for a worker's health now and then, and returns when that worker should be stopped.
func (h *Service) checkUp(w *Worker) error {
	for silences := 0; ; {
		if _, err := h.askHealth(w.ctx, w); plugin.CodeOf(err) != plugin.CodeTimeout {
			silences = 0
		} else if silences++; silences == maxSilences {
			return fmt.Errorf("the worker hangs: it left %d health calls in a row unanswered", silences)
		}
		select {
		case <-w.ctx.Done():
			return w.ctx.Err()
		case <-w.conn.Done():
			return errGone
		case <-w.exited:
			return errGone
		case <-time.After(h.timing.healthEvery):
		}
	}
}

// askHealth makes one health call, and keeps the answer. A failed call counts as bad health.
func (h *Service) askHealth(ctx context.Context, w *Worker) (api.PluginHealth, error) {
	answer, err := Invoke(ctx, w, "", plugin.Health, struct{}{}, h.timing.health)
	switch {
	case unimplemented(err): // it answers, at least
		answer.Status = "ok"
	case err != nil:
		answer = plugin.HealthResult{Status: "error", Message: err.Error()}
	case answer.Status != "ok" && answer.Status != "degraded" && answer.Status != "error":
		answer = plugin.HealthResult{Status: "error", Message: fmt.Sprintf("the worker's status is %.80q, not ok, degraded or error", answer.Status)}
	}
	health := api.PluginHealth{
		Status: answer.Status, Message: shorten(answer.Message, maxFailure), Details: brief(answer.Details), CheckedAt: time.Now().UTC(),
	}
	if ctx.Err() != nil || plugin.CodeOf(err) == plugin.CodeWorkerUnavailable {
		return health, err
	}
	w.healthMu.Lock()
	last := w.health
	w.health = &health
	w.healthMu.Unlock()
	if last == nil || last.Status != health.Status {
		if health.Status != "ok" {
			w.note("warn", "its health is %s: %s", health.Status, health.Message)
		}
		h.announce(w.slot)
	}
	return health, err
}

func (w *Worker) lastHealth() *api.PluginHealth {
	w.healthMu.Lock()
	defer w.healthMu.Unlock()
	return w.health
}

// health implements plugin.health.
func (h *Service) health(ctx context.Context, p api.PluginRef) (api.PluginHealth, error) {
	s, err := h.find(p.Plugin)
	if err != nil {
		return api.PluginHealth{}, err
	}
	w, err := h.awaitWorker(ctx, s)
	if err != nil {
		return api.PluginHealth{}, err
	}
	health, _ := h.askHealth(ctx, w) // which tells of the failure
	return health, nil
}

// unimplemented reports whether err says that a worker has no such method.
func unimplemented(err error) bool {
	code := plugin.CodeOf(err)
	return code == plugin.CodeNotImplemented || code == plugin.CodeMethodNotFound
}
