package plugin

// Registering a worker's handlers.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// A Worker is a plugin's handlers. The zero value is ready. Register handlers
// before [Worker.Run] or during Setup; a second one for the same key panics.
//
// Calls run concurrently, except that changes of config take turns, as do writes
// to one duplex channel or login terminal. A handler's context carries the
// invocation, and ends when the handler returns or the worker stops. A panic, or
// an error with no code, reaches the host as [CodeWorkerError].
type Worker struct {
	// Setup, if set, runs inside [Initialize], which fails if it does. It may call
	// the host.
	Setup func(ctx context.Context, host *Host) error

	// MultiCompanyConfig says that the worker keeps each company's config apart.
	// Without it, a second company's different config is refused with
	// [CodeCrossTenantConfig].
	MultiCompanyConfig bool

	mu          sync.Mutex
	handlers    map[route]handler
	subscribers []subscriber
}

// A route is a method, and for those that have keys, perhaps one of them.
type route struct{ method, key string }

type handler func(context.Context, *Host, json.RawMessage) (any, error)

type subscriber struct {
	pattern string
	handle  func(context.Context, *Host, Event) error
}

// Handle registers the handler of any method, and lists it among those supported.
//
// For a method with keys, such as [ExecuteTool], it gets the keys that have no
// handler of their own. For [OnEvent] it gets every event, and subscribes to none.
// For [Initialize] it runs after Setup. For [Shutdown] it runs once, however the
// worker is stopped.
func Handle[P, R any](w *Worker, m WorkerMethod[P, R], f func(context.Context, *Host, P) (R, error)) {
	register(w, route{method: m.Name}, f)
}

func register[P, R any](w *Worker, r route, f func(context.Context, *Host, P) (R, error)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.handlers[r] != nil {
		panic(fmt.Sprintf("plugin: %s %q has two handlers", r.method, r.key))
	}
	if w.handlers == nil {
		w.handlers = map[route]handler{}
	}
	w.handlers[r] = func(ctx context.Context, host *Host, raw json.RawMessage) (any, error) {
		var params P
		if err := decodeParams(r.method, raw, &params); err != nil {
			return nil, err
		}
		return f(ctx, host, params)
	}
}

// Tool registers the handler of one of the manifest's tools.
func (w *Worker) Tool(name string, f func(context.Context, *Host, ExecuteToolParams) (ToolResult, error)) {
	register(w, route{ExecuteTool.Name, name}, f)
}

// Job registers the handler of one of the manifest's jobs.
func (w *Worker) Job(key string, f func(context.Context, *Host, JobRun) error) {
	register(w, route{RunJob.Name, key}, func(ctx context.Context, host *Host, p RunJobParams) (Void, error) {
		return Void{}, f(ctx, host, p.Job)
	})
}

// Webhook registers the handler of one of the manifest's webhooks.
func (w *Worker) Webhook(key string, f func(context.Context, *Host, WebhookParams) error) {
	register(w, route{HandleWebhook.Name, key}, func(ctx context.Context, host *Host, p WebhookParams) (Void, error) {
		return Void{}, f(ctx, host, p)
	})
}

// Route registers the handler of one of the manifest's API routes.
func (w *Worker) Route(key string, f func(context.Context, *Host, APIRequest) (APIResponse, error)) {
	register(w, route{HandleAPIRequest.Name, key}, f)
}

// Data registers a source of data for the plugin's pages.
func (w *Worker) Data(key string, f func(context.Context, *Host, GetDataParams) (any, error)) {
	register(w, route{GetData.Name, key}, f)
}

// Action registers something that the plugin's pages can do.
func (w *Worker) Action(key string, f func(context.Context, *Host, PerformActionParams) (any, error)) {
	register(w, route{PerformAction.Name, key}, f)
}

// Event subscribes, during [Initialize], to the events that pattern matches: one
// name, or a prefix followed by ".*". All matching handlers run, in the order of
// registration. A failure goes to the host's log, and the event counts as handled.
func (w *Worker) Event(pattern string, f func(context.Context, *Host, Event) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers = append(w.subscribers, subscriber{pattern, f})
}

func (w *Worker) handler(r route) handler {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.handlers[r]
}

func (w *Worker) subscriptions() []subscriber {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.subscribers)
}

// supported lists the methods that have a handler, in order of name.
func (w *Worker) supported() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	methods := []string{Health.Name, Shutdown.Name}
	for r := range w.handlers {
		if r.method != Initialize.Name {
			methods = append(methods, r.method)
		}
	}
	if len(w.subscribers) > 0 {
		methods = append(methods, OnEvent.Name)
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// keyOf returns the key that a call is for, and what kind of thing that names. The
// kind is "" if the method has no keys.
func keyOf(method string, params json.RawMessage) (kind, key string) {
	// The handler reports parameters that are malformed.
	var p struct {
		ToolName, EndpointKey, RouteKey, Key string
		Job                                  struct{ JobKey string }
	}
	var field *string
	switch method {
	case ExecuteTool.Name:
		kind, field = "tool", &p.ToolName
	case RunJob.Name:
		kind, field = "job", &p.Job.JobKey
	case HandleWebhook.Name:
		kind, field = "webhook", &p.EndpointKey
	case HandleAPIRequest.Name:
		kind, field = "route", &p.RouteKey
	case GetData.Name:
		kind, field = "data", &p.Key
	case PerformAction.Name:
		kind, field = "action", &p.Key
	default:
		return "", ""
	}
	_ = json.Unmarshal(params, &p)
	return kind, *field
}
