package pluginhost

// Calls to a worker.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// callTimeout is the usual time that a worker has to answer.
const callTimeout = 30 * time.Second

// maxFailure bounds, in bytes, the words of a worker that an error repeats.
const maxFailure = 4096

// An Invocation is the host's record of an open call to a worker.
type Invocation struct {
	plugin.Invocation
	Method string
	log    func(stderr bool, chunk string) // see WithLog
}

// Invoke calls a worker. Unless company is "", the worker's calls on behalf of
// this one reach that company and no other. Every error is a [*plugin.Error].
func Invoke[P, R any](ctx context.Context, w *Worker, company string, m plugin.WorkerMethod[P, R], params P, timeout time.Duration) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var inv *plugin.Invocation
	if company != "" {
		var trace [24]byte
		rand.Read(trace[:])
		open := &Invocation{Method: m.Name, Invocation: plugin.Invocation{
			ID: rand.Text(), Scope: plugin.InvocationScope{CompanyID: company}, Traceparent: fmt.Sprintf("00-%x-%x-01", trace[:16], trace[16:]),
		}}
		open.log, _ = ctx.Value(logKey{}).(func(bool, string))
		inv = &open.Invocation
		w.invocations.Store(inv.ID, open)
		defer w.invocations.Delete(inv.ID)
		if w.calling != nil {
			defer w.calling(w.Record().ID, company)()
		}
	}
	result, err := m.Call(ctx, w.conn, inv, params)
	if refusal := withdrawn(ctx); refusal != nil {
		var none R
		return none, refusal
	}
	// Many JSON-RPC libraries give any failure this code, which here means that the worker is gone.
	if failure, ok := errors.AsType[*plugin.Error](err); ok && failure.Code == plugin.CodeWorkerUnavailable && w.alive() {
		return result, &plugin.Error{Code: plugin.CodeWorkerError, Message: failure.Message, Data: failure.Data}
	}
	return result, err
}

// invocation returns the open invocation that has an id, or nil.
func (w *Worker) invocation(id string) *Invocation {
	open, _ := w.invocations.Load(id)
	inv, _ := open.(*Invocation)
	return inv
}

// reach readies a call of the owner or an agent to a plugin. company is an id, a
// name, or "" for the default one. The returned context ends if the plugin loses
// that company or the capability. A worker that is about to be ready is waited for.
// Errors are berth's. Unless there is one, call done.
func (h *Service) reach(ctx context.Context, id, company, capability string) (_ context.Context, w *Worker, companyID string, done func(), err error) {
	s, err := h.find(id)
	if err != nil {
		return nil, nil, "", nil, err
	}
	c, err := h.Companies.Find(company)
	if err != nil {
		return nil, nil, "", nil, err
	}
	if !s.Record().Serves(c.ID) {
		return nil, nil, "", nil, wire.Errorf(api.CodeForbidden,
			"the plugin %s is not enabled for the company %q; run berth plugin enable %[1]s --company %[2]q", id, c.Name)
	}
	if ctx, done, err = s.hold(ctx, c.ID, capability); err != nil {
		return nil, nil, "", nil, wire.Errorf(api.CodeForbidden, "%v; see berth plugin show %s", err, id)
	}
	if w, err = h.awaitWorker(ctx, s); err != nil {
		done()
		return nil, nil, "", nil, err
	}
	return ctx, w, c.ID, done, nil
}

// awaitWorker returns a plugin's worker, after a short wait if one is on its way.
func (h *Service) awaitWorker(ctx context.Context, s *slot) (*Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, h.timing.initialize)
	defer cancel()
	deadline, _ := ctx.Deadline()
	var now state
	_ = s.changed.Until(ctx, func() (bool, error) { // the state says what there is to say
		if now = s.now(); now.worker != nil {
			return now.worker.alive(), nil
		}
		return now.status != api.PluginStarting && (now.retryAt == nil || now.retryAt.After(deadline)), nil
	})
	switch id := s.Record().ID; {
	case now.worker != nil:
		return now.worker, nil
	case now.status == api.PluginDisabled:
		return nil, wire.Errorf(api.CodeUnavailable, "the plugin %s is disabled; run berth plugin enable %[1]s", id)
	case now.status == api.PluginFailed:
		return nil, wire.Errorf(api.CodeUnavailable, "the plugin %s is not running: %s; see berth plugin logs %[1]s", id, now.failure)
	default:
		return nil, wire.Errorf(api.CodeUnavailable, "the plugin %s is not ready; see berth plugin show %[1]s", id)
	}
}

// explain turns the error of a call to a plugin into berth's, and leaves any other as it is.
func explain(id string, err error) error {
	failure, ok := errors.AsType[*plugin.Error](err)
	if !ok {
		return err
	}
	code := api.CodePluginError
	switch failure.Code {
	case plugin.CodeCapabilityDenied, plugin.CodeScopeDenied:
		code = api.CodeForbidden
	case plugin.CodeWorkerUnavailable:
		return &wire.Error{
			Code: api.CodeUnavailable, Details: plugin.JSON(api.PluginFailure{Code: failure.Code}),
			Message: fmt.Sprintf("the worker of %s stopped before it answered; see berth plugin logs %[1]s", id),
		}
	case plugin.CodeTimeout:
		code = wire.CodeDeadline
	}
	details := api.PluginFailure{Code: failure.Code}
	if len(failure.Data) <= maxFailure {
		details.Data = failure.Data
	}
	return &wire.Error{Code: code, Message: id + ": " + shorten(failure.Message, maxFailure), Details: plugin.JSON(details)}
}
