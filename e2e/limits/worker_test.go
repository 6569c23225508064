package limits

// A plugin whose worker is in this process, behind a relay.

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/plugin"
)

var serial atomic.Int64

var capabilities = strings.Fields(`plugin.state.read plugin.state.write activity.log.write metrics.write telemetry.track events.subscribe
	events.emit jobs.schedule webhooks.receive api.routes.register agent.tools.register http.outbound local.folders goals.read
	database.namespace.migrate database.namespace.read database.namespace.write environment.drivers.register ui.page.register
	external.objects.detect external.objects.read`)

func manifest(more obj) obj {
	return with(obj{
		"id": fmt.Sprint("p", serial.Add(1)), "apiVersion": 1, "version": "1.0.0", "displayName": "P", "description": "d", "author": "a",
		"categories": []string{"automation"}, "capabilities": capabilities, "entrypoints": obj{"worker": "worker"},
	}, more)
}

// pack writes a package whose worker is a shell command.
func (t *trial) pack(manifest any, command string) string {
	dir := t.folder()
	t.write(dir+"/package.json", `{"name":"p","version":"1.0.0","type":"module","paperclipPlugin":{"manifest":"manifest.json","worker":"worker"}}`)
	t.write(dir+"/manifest.json", string(plugin.JSON(manifest)))
	t.write(dir+"/worker", "#!/bin/sh\nexec "+command)
	return dir
}

// A worker is a plugin that a probe plays. In its trial, a method that starts with ctx. is the worker's call to the host.
type worker struct {
	*trial
	id, dir, company string
	tasks            *sync.Map
}

// newWorker returns one that is yet to be installed. setup, if not nil, adds handlers.
func (t *trial) newWorker(more obj, setup func(*plugin.Worker)) worker {
	m, own := manifest(more), *t
	command, l := t.puppet()
	p := worker{&own, m["id"].(string), t.pack(m, command), t.do("company.list", nil).str("0.id"), new(sync.Map)}
	own.host = func(method string, params obj) (r reply, err error) {
		err = p.within(func(ctx context.Context, h *plugin.Host) error {
			return h.Call(ctx, method, with(obj{"companyId": p.company}, params), &r.value)
		})
		return r, err
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			var w plugin.Worker
			w.Action("task", func(ctx context.Context, h *plugin.Host, call plugin.PerformActionParams) (any, error) {
				task, _ := p.tasks.LoadAndDelete(call.Params["id"])
				return nil, task.(func(context.Context, *plugin.Host) error)(ctx, h)
			})
			if setup != nil {
				setup(&w)
			}
			go func() { _ = w.Serve(context.Background(), conn) }() // until the relay ends
		}
	}()
	return p
}

func (p worker) install() error {
	r, err := p.call("plugin.install", obj{"source": p.dir, "trusted": true})
	if err == nil && r.str("status") != "ready" {
		err = fmt.Errorf("the plugin is %s: %s", r.str("status"), r.str("error"))
	}
	return err
}

func (t *trial) worker(more obj, setup func(*plugin.Worker)) worker {
	t.Helper()
	p := t.newWorker(more, setup)
	t.ok(p.install())
	return p
}

// within has the worker do a task during a call of the host's.
func (p worker) within(task func(context.Context, *plugin.Host) error) error {
	id := fmt.Sprint(serial.Add(1))
	p.tasks.Store(id, task)
	return p.try("plugin.action", p.as(obj{"key": "task", "params": obj{"id": id}}))
}

// notify sends the host a notification, and returns once that has been handled.
func (p worker) notify(method string, params obj) error {
	return p.within(func(ctx context.Context, h *plugin.Host) error {
		return h.Notify(ctx, method, with(obj{"companyId": p.company}, params))
	})
}

func (p worker) as(params obj) obj { return with(obj{"plugin": p.id}, params) }

// hosted returns the probe of a field in a worker's call.
func hosted(value maker, method string, params obj) func(*trial) {
	return func(t *trial) { t.worker(nil, nil).field(t.n(0), unseen(value), method, params) }
}

// hangs makes a worker never answer a method.
func hangs[P, R any](m plugin.WorkerMethod[P, R]) func(*plugin.Worker) {
	return func(w *plugin.Worker) {
		plugin.Handle(w, m, func(ctx context.Context, _ *plugin.Host, _ P) (none R, _ error) {
			<-ctx.Done()
			return none, ctx.Err()
		})
	}
}

func (p worker) lastLog() reply {
	return reply{p.do("plugin.logs", p.as(obj{"limit": 1})).at("lines.0")}
}

// serves lets the plugin reach a new server, and returns its URL.
func (p worker) serves(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	p.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.do("plugin.allow", p.as(obj{"rules": []string{server.Listener.Addr().String()}}))
	return server.URL
}

// holds keeps calls of the worker's open, each padded with so many values. It returns the error of one more.
func (p worker) holds(calls, values int) error {
	arrived, release := make(chan error, 2*calls+2), make(chan struct{})
	url := p.serves(func(http.ResponseWriter, *http.Request) {
		arrived <- nil
		<-release
	})
	defer close(release)
	return p.within(func(ctx context.Context, h *plugin.Host) error {
		for i := range calls + 1 {
			go func() { arrived <- h.Call(ctx, "http.fetch", obj{"url": url, "padding": make([]int, values)}, nil) }()
			if err := <-arrived; err != nil {
				p.equal("the calls that are open", i, calls)
				return err
			}
		}
		return nil
	})
}

// withFolder returns a plugin that has been granted a folder, and that.
func (t *trial) withFolder() (worker, string) {
	p, dir := t.worker(obj{"localFolders": []obj{{"folderKey": "f", "displayName": "F", "access": "readWrite"}}}, nil), t.folder()
	t.do("plugin.folder", p.as(obj{"key": "f", "path": dir}))
	return p, dir
}

func (p worker) listing(most int) reply {
	return p.do("ctx.localFolders.list", obj{"folderKey": "f", "maxEntries": most})
}

func (p worker) channel(name string, after int) reply {
	return p.do("plugin.stream", p.as(obj{"channel": name, "after": after}))
}

// detached returns a worker with its host, for calls that outlast one of the host's.
func (t *trial) detached(more obj) (p worker, host *plugin.Host) {
	p = t.worker(more, nil)
	t.ok(p.within(func(_ context.Context, h *plugin.Host) error { host = h; return nil }))
	return p, host
}
