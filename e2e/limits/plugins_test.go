package limits

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/plugin"
)

var oneJob = obj{"jobs": []obj{{"jobKey": "j", "displayName": "J"}}}

func (t *trial) inspect(dir string) error { return t.try("plugin.inspect", obj{"source": dir}) }

var _ = quick("plugins", table{
	"a manifest, as JSON": func(t *trial) {
		t.edge(t.n(0), func(n int) error {
			return t.inspect(t.pack(padded(n, func(padding string) any { return manifest(obj{"id": "large", "padding": padding}) }), "true"))
		})
	},
	"each list in a manifest": func(t *trial) {
		t.edge(t.n(0), func(n int) error {
			return t.inspect(t.pack(manifest(obj{"jobs": many(n, func(i int) obj { return obj{"jobKey": item(i), "displayName": "J"} })}), "true"))
		})
	},
	"installs that wait for an answer": func(t *trial) {
		t.alone()
		dir := t.pack(manifest(nil), "true")
		t.count(t.n(0), 0, func(int) error { return t.inspect(dir) })
	},
	"a plugin's config": func(t *trial) {
		t.field(t.n(0), object, "plugin.configure", t.worker(nil, nil).as(obj{"config": it}))
	},
	"a worker's open calls": func(t *trial) { t.names(t.n(0), t.worker(nil, nil).holds(t.n(0), 0)) },
	"a plugin's log": func(t *trial) {
		p := t.worker(nil, nil)
		t.keeps(t.n(0), func(i int) error { return p.notify("log", obj{"level": "info", "message": item(i)}) },
			func() int { return t.do("plugin.logs", p.as(nil)).len("lines") })
		t.equal("the newest", p.lastLog().str("message"), item(t.n(0)))
	},
	"a line of that log, its meta, a worker's error or health message": func(t *trial) {
		var size atomic.Int64
		p := t.worker(nil, func(w *plugin.Worker) {
			plugin.Handle(w, plugin.Health, func(context.Context, *plugin.Host, struct{}) (plugin.HealthResult, error) {
				return plugin.HealthResult{Status: "ok", Message: xs(int(size.Load()))}, nil
			})
		})
		t.cuts(t.n(0), func(n int) int {
			meta, mark := object(n)
			t.ok(p.notify("log", obj{"level": "info", "message": xs(n), "meta": meta}))
			t.equal("its meta is kept", p.lastLog().str("meta.k") == mark, n == t.n(0))
			return len(p.lastLog().str("message"))
		})
		t.cuts(t.n(0), func(n int) int {
			return strings.Count(p.within(func(context.Context, *plugin.Host) error { return errors.New(xs(n)) }).Error(), "x")
		})
		t.cuts(t.n(0), func(n int) int {
			size.Store(int64(n))
			return len(t.do("plugin.health", p.as(nil)).str("message"))
		})
	},
	"the body of a webhook or of a request to a plugin's route": func(t *trial) {
		var got atomic.Int64
		p := t.worker(obj{
			"webhooks":  []obj{{"endpointKey": "w", "displayName": "W"}},
			"apiRoutes": []obj{{"routeKey": "r", "method": "POST", "path": "/r", "auth": "board", "capability": "api.routes.register", "companyResolution": obj{"from": "query", "key": "c"}}},
		}, func(w *plugin.Worker) {
			w.Webhook("w", func(_ context.Context, _ *plugin.Host, p plugin.WebhookParams) error {
				got.Add(int64(len(p.RawBody)))
				return nil
			})
			w.Route("r", func(_ context.Context, _ *plugin.Host, r plugin.APIRequest) (plugin.APIResponse, error) {
				got.Add(int64(len(r.Body)))
				return plugin.APIResponse{Status: 200}, nil
			})
		})
		address, admit := t.web()
		for _, path := range []string{"/webhooks/w", "/api/r?c=" + p.company} {
			t.edge(t.n(0), func(n int) error {
				body, _ := object(n)
				return exchange(t.dial(address), post("/api/plugins/"+p.id+path, admit, string(plugin.JSON(body))))
			})
			t.equal("what arrived", got.Swap(0), t.n(0))
		}
	},
	"the runs kept of a job": func(t *trial) {
		p := t.worker(oneJob, func(w *plugin.Worker) {
			w.Job("j", func(context.Context, *plugin.Host, plugin.JobRun) error { return nil })
		})
		runs := 0
		t.cuts(t.n(0), func(n int) int {
			for ; runs < n; runs++ {
				t.do("plugin.runJob", p.as(obj{"key": "j", "wait": true}))
			}
			return t.do("plugin.jobs", p.as(obj{"limit": 2 * n})).len("0.runs")
		})
	},
	"a tool's name for agents": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			id := item(n)
			name := xs(n - len(id+"__"))
			t.worker(obj{"id": id, "tools": []obj{{"name": name, "displayName": "T", "description": "d", "parametersSchema": obj{}}}}, nil)
			return t.do("plugin.tools", nil).has(id + "__" + name)
		})
	},
	"a pattern, an event's name, a channel's name": func(t *trial) {
		p := t.worker(nil, nil)
		p.field(t.n(0), unseen(text), "ctx.events.subscribe", obj{"eventPattern": it})
		p.field(t.n(0), unseen(text), "ctx.events.emit", obj{"name": it})
		t.field(t.n(0), unseen(text), "plugin.stream", p.as(obj{"channel": it}))
	},
	"a worker's subscriptions": func(t *trial) {
		p := t.worker(nil, nil)
		t.count(t.n(0), 0, func(i int) error { return p.try("ctx.events.subscribe", obj{"eventPattern": item(i)}) })
	},
	"an emitted payload": func(t *trial) {
		t.worker(nil, nil).field(t.n(0), object, "ctx.events.emit", obj{"name": "n", "payload": it},
			func(reply) reply { return t.do("events.recent", obj{"limit": 1, "types": []string{"plugin.emitted"}}) })
	},
	"a stream's event": func(t *trial) {
		p := t.worker(nil, nil)
		t.fits(t.n(0), func(n int) bool {
			after := p.channel("c", 0).num("cursor")
			event, mark := object(n)
			t.ok(p.notify("streams.emit", obj{"channel": "c", "event": event}))
			return p.channel("c", after).has(mark)
		})
		t.names(t.n(0), errors.New(p.lastLog().str("message")))
	},
	"a plugin's open channels": func(t *trial) {
		p := t.worker(nil, nil)
		open := func(i int) error { return p.notify("streams.open", obj{"channel": item(i)}) }
		t.each(t.n(0), open)
		t.ok(open(t.n(0)))
		t.fits(t.n(0), func(n int) bool { return p.channel(item(n-1), 0).at("open") == true })
		t.names(t.n(0), errors.New(p.lastLog().str("message")))
	},
	"a file of the UI folder": func(t *trial) {
		p := t.newWorker(obj{"entrypoints": obj{"worker": "worker", "ui": "ui"},
			"ui": obj{"slots": []obj{{"type": "page", "id": "p", "displayName": "P", "exportName": "P"}}}}, nil)
		for name, size := range map[string]int{"index.js": 1, item(t.n(0)): t.n(0), item(t.n(0) + 1): t.n(0) + 1} {
			t.write(p.dir+"/ui/"+name, xs(size))
		}
		t.ok(p.install())
		t.field(t.n(0), func(n int) (any, string) { _, mark := binary(n); return item(n), mark },
			"plugin.readPage", obj{"token": t.do("plugin.pages", nil).str("0.token"), "path": it})
	},
})

var _ = heavy("plugins", table{
	"plugins": func(t *trial) {
		t.count(t.n(0), 0, func(int) error { return t.newWorker(nil, nil).install() })
	},
	"a package's size, before npm adds to it": func(t *trial) {
		dir, size := t.pack(manifest(nil), "true"), 0
		for _, entry := range must(os.ReadDir(dir)) {
			size += int(must(entry.Info()).Size())
		}
		t.edge(t.n(0), func(n int) error {
			t.ok(os.Truncate(t.write(dir+"/large", ""), int64(n-size)))
			return t.inspect(dir)
		})
	},
	"a package's files": func(t *trial) {
		dir := t.pack(manifest(nil), "true")
		t.shell(dir, touch(t.n(0)+1-len(must(os.ReadDir(dir)))))
		t.refused(t.n(0), func() error { return t.inspect(dir) })
		t.ok(errors.Join(os.Remove(dir+"/1"), t.inspect(dir)))
	},
	"a message to or from a worker": func(t *trial) {
		t.roomy(gib)
		p := t.worker(nil, nil)
		t.edge(t.n(0), func(n int) error { // the rest of the message takes some
			return p.try("ctx.state.get", with(key, obj{"padding": xs(n - 500*(1+t.n(0)-n))}))
		})
	},
	"the memory of those calls and their unsent results, where each JSON value counts 32 bytes more": func(t *trial) {
		t.names(t.n(0), t.worker(nil, nil).holds(3, t.n(0)/3/(len("0,")+32)-kib))
	},
	"a list that a plugin asks of the board without a limit": func(t *trial) {
		t.do("goal.add", obj{"title": "t"})
		t.seed(series+"INSERT INTO board_goals SELECT NULL, i, company, json_set(doc, '$.id', i || '') FROM series, board_goals", t.n(0)-1)
		p := t.worker(nil, nil)
		t.equal("the rows", p.do("ctx.goals.list", nil).len(""), t.n(0))
		t.do("goal.add", obj{"title": "t"})
		t.refused(t.n(0), func() error { return p.try("ctx.goals.list", nil) })
	},
	"a text file in a plugin's folder": func(t *trial) {
		p, dir := t.withFolder()
		file := obj{"folderKey": "f", "relativePath": "t"}
		p.field(t.n(0), text, "ctx.localFolders.writeTextAtomic", with(file, obj{"contents": it}),
			func(reply) reply { return p.do("ctx.localFolders.readText", file) })
		t.write(dir+"/t", xs(t.n(0)+1))
		t.refused(t.n(0), func() error { return p.try("ctx.localFolders.readText", file) })
	},
	"a listing of that folder": func(t *trial) {
		p, dir := t.withFolder()
		for i, most := range []int{0, 2 * t.n(1)} {
			t.cuts(t.n(i), func(n int) int {
				t.shell(dir, touch(n))
				t.equal("truncated", p.listing(most).at("truncated"), n > t.n(i))
				return p.listing(most).len("entries")
			})
		}
	},
	"a response to http.fetch": func(t *trial) {
		p := t.worker(nil, nil)
		url := p.serves(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, xs(quantities(r.URL.Path)[0])) // it may be cut off
		})
		p.field(t.n(0), func(n int) (any, string) { return fmt.Sprint(url, "/", n), xs(n) }, "ctx.http.fetch", obj{"url": it})
		host := t.server()
		t.do("plugin.allow", p.as(obj{"rules": []string{host}}))
		t.edge(t.n(1), func(n int) error { return p.try("ctx.http.fetch", obj{"url": fmt.Sprint("http://", host, "/", n)}) })
	},
	"the names that it reads of one directory": func(t *trial) {
		p, dir := t.withFolder()
		made := 0
		t.fits(t.n(0), func(n int) bool {
			for ; made < n; made++ { // a listing leaves these out
				t.ok(os.Symlink("/", dir+"/"+item(made)))
			}
			return p.listing(0).at("truncated") == false
		})
	},
	"a confined worker's memory and processes": func(t *trial) {
		t.roomy(3 * gib)
		can := func(script string) bool {
			m := manifest(nil)
			dir, p := t.pack(m, ""), obj{"plugin": m["id"]}
			t.write(dir+"/worker", "#!/bin/sh\n("+script+") >/dev/null 2>&1 && echo it can. >&2 || echo it cannot. >&2")
			t.do("plugin.install", obj{"source": dir})
			t.until("its word", func() bool { return t.do("plugin.logs", p).has("it can") })
			defer t.do("plugin.disable", p)
			return t.do("plugin.logs", p).has("it can.")
		}
		// Both leave room for berth's own processes inside, and an rlimit also for what berth has mapped.
		t.between(t.n(0)-64*mib, t.n(0)+256*mib, func(n int) bool { return can(fmt.Sprintf("dd if=/dev/zero count=1 bs=%d", n)) })
		t.between(t.n(1)-32, t.n(1), func(n int) bool { return can(fmt.Sprintf("for i in $(seq %d); do sleep 600 & done", n)) })
	},
})

var _ = slow("plugins", table{
	"a JavaScript manifest's run": func(t *trial) {
		need.Program(t, "node")
		t.roomy(2 * gib)
		dir := t.pack(nil, "true")
		t.write(dir+"/package.json", strings.Replace(string(must(os.ReadFile(dir+"/package.json"))), "manifest.json", "manifest.js", 1))
		t.write(dir+"/manifest.js", "await new Promise((done) => setTimeout(done, 600_000))")
		t.lasts(t.time(0), func() { t.fails(t.inspect(dir), t.time(0).String()) })
	},
	"the answer to health": func(t *trial) {
		p := t.worker(nil, hangs(plugin.Health))
		t.lasts(t.time(0), func() { t.equal("its health", t.do("plugin.health", p.as(nil)).str("status"), "error") })
	},
	"the answer to shutdown": func(t *trial) {
		p := t.worker(nil, hangs(plugin.Shutdown))
		t.lasts(t.time(0), func() { t.do("plugin.disable", p.as(nil)) })
	},
	"a job": func(t *trial) {
		p := t.worker(oneJob, hangs(plugin.RunJob))
		t.lasts(t.time(0), func() {
			t.equal("the run", t.do("plugin.runJob", p.as(obj{"key": "j", "wait": true})).str("status"), "failed")
		})
	},
	"the answer to an event": func(t *trial) {
		var attempts atomic.Int64
		late := t.time(0) + time.Second/2
		p := t.worker(nil, func(w *plugin.Worker) {
			plugin.Handle(w, plugin.OnEvent, func(context.Context, *plugin.Host, plugin.OnEventParams) (plugin.Void, error) {
				if attempts.Add(1) == 1 {
					time.Sleep(late) // the next attempt waits behind this handler
				}
				return plugin.Void{}, nil
			})
		})
		p.do("ctx.events.subscribe", obj{"eventPattern": "issue.created"})
		t.lasts(t.time(0), func() {
			t.issue()
			t.until("a second attempt", func() bool { return attempts.Load() > 1 })
		})
	},
	"any other call to a worker": func(t *trial) {
		p := t.worker(nil, hangs(plugin.GetData))
		t.lasts(t.time(0), func() { t.fails(t.try("plugin.data", p.as(obj{"key": "k"})), "deadline") })
	},
	"an http.fetch": func(t *trial) {
		p, host := t.detached(nil)
		url := p.serves(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		t.lasts(t.time(0), func() { t.fails(host.Call(t.ctx, "http.fetch", obj{"url": url}, nil), "") })
	},
	"each run of npm": func(t *trial) {
		npm := t.write(t.folder()+"/npm", "#!/bin/sh\nexec sleep 600")
		t.lasts(t.time(0), func() {
			t.fails(t.try("plugin.inspect", obj{"source": "npm:p", "env": obj{"PATH": filepath.Dir(npm) + ":" + os.Getenv("PATH")}}), "did not finish")
		})
	},
})
