package limits

// What plugins store: records, objects and databases.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/plugin"
)

var key, entity = obj{"scopeKind": "instance", "stateKey": "k"}, obj{"scopeKind": "instance", "entityType": "e"}

func (p worker) records(kind string) reply { return p.do("plugin.records", p.as(obj{"kind": kind})) }

func (p worker) metric(i int) error {
	return p.try("ctx.metrics.write", obj{"name": item(i), "value": 1})
}

// objects has a plugin take each URL in some texts for an object with a snapshot, and returns those of their issue.
func (t *trial) objects(snapshot obj, want int, texts ...string) (listed reply) {
	t.alone()
	t.worker(obj{"objectReferences": []obj{{"providerKey": "k", "displayName": "K", "objectTypes": []string{"t"}}}}, func(w *plugin.Worker) {
		plugin.Handle(w, plugin.DetectExternalObjects, func(_ context.Context, _ *plugin.Host, p plugin.DetectObjectsParams) (r plugin.DetectObjectsResult, _ error) {
			for _, u := range p.URLs {
				r.Detections = append(r.Detections, plugin.ObjectDetection{URLIdentityHash: u.CanonicalIdentityHash, ProviderKey: "k", ObjectType: "t", ExternalID: u.CanonicalIdentityHash})
			}
			return r, nil
		})
		plugin.Handle(w, plugin.ResolveExternalObject, func(context.Context, *plugin.Host, plugin.ResolveObjectParams) (plugin.ResolveObjectResult, error) {
			return as[plugin.ResolveObjectResult](obj{"ok": true, "snapshot": with(obj{"statusCategory": "open", "statusTone": "info"}, snapshot)}), nil
		})
	})
	issue := t.issue()
	for _, body := range texts {
		t.do("issue.comment", obj{"issueId": issue, "body": body})
	}
	t.until("the objects", func() bool {
		listed = t.do("issue.objects", obj{"id": issue})
		last := fmt.Sprint(listed.len("")-1, ".")
		return listed.len("") >= want && (listed.at(last+"lastResolvedAt") != nil || listed.at(last+"lastErrorCode") != nil)
	})
	return listed
}

func urls(from, n int) string {
	return strings.Join(many(n, func(i int) string { return "https://a.test/" + item(from+i) }), " ")
}

var _ = quick("records", table{
	"a key, name, namespace or id": func(t *trial) {
		p := t.worker(nil, nil)
		for _, name := range []string{"stateKey", "namespace"} {
			p.field(t.n(0), unseen(text), "ctx.state.set", with(key, obj{name: it, "value": 1}))
		}
		for _, name := range []string{"entityType", "externalId"} {
			p.field(t.n(0), text, "ctx.entities.upsert", with(entity, obj{name: it}))
		}
		p.field(t.n(0), unseen(text), "ctx.metrics.write", obj{"name": it, "value": 1})
	},
	"a value or an entity": func(t *trial) {
		p := t.worker(nil, nil)
		p.field(t.n(0), object, "ctx.state.set", with(key, obj{"value": it}), func(reply) reply { return p.do("ctx.state.get", key) })
		overhead := len(plugin.JSON(p.do("ctx.entities.upsert", with(entity, obj{"data": obj{}})).value)) - len("{}")
		p.field(t.n(0), func(n int) (any, string) { return object(n - overhead) }, "ctx.entities.upsert", with(entity, obj{"data": it}))
	},
	"an activity or a telemetry event": func(t *trial) {
		p := t.worker(nil, nil)
		p.field(t.n(0), object, "ctx.telemetry.track", obj{"eventName": "e", "dimensions": it}, func(reply) reply { return p.records("telemetry") })
		t.edge(t.n(0), func(n int) error {
			return p.try("ctx.activity.log", padded(n, func(padding string) any { return obj{"companyId": p.company, "message": padding} }).(obj))
		})
	},
	"a metric's tags": hosted(object, "ctx.metrics.write", obj{"name": "m", "value": 1, "tags": it}),
	"URLs taken from one text": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return t.objects(nil, t.n(0), urls(0, n)).len("") })
		t.fits(t.n(1), func(n int) bool { return t.objects(nil, 1, urls(0, 1)+" "+(urls(1, 1) + xs(n))[:n]).len("") == 2 })
	},
	"an object's texts, and its data": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			return len(t.objects(obj{"displayTitle": xs(n)}, 1, urls(0, 1)).str("0.displayTitle"))
		})
		t.fits(t.n(1), func(n int) bool {
			data, mark := object(n)
			return t.objects(obj{"data": data}, 1, urls(0, 1)).has(mark)
		})
	},
	"an object's time to live": func(t *trial) {
		lives := func(ms int) int { // it is stale after twice that, though no later than the limit
			o := t.objects(obj{"ttlSeconds": ms / 1000}, 1, urls(0, 1))
			at := func(name string) time.Time { return must(time.Parse(time.RFC3339, o.str("0."+name))) }
			return int(at("staleAt").Sub(at("lastResolvedAt")).Milliseconds())
		}
		t.equal("the shortest", lives(-1000), 2*t.n(0))
		t.equal("the longest", lives(2*t.n(1)), t.n(1))
	},
})

// exporting returns a plugin's way to record a span, once the export of its first has begun. That is never answered.
func (t *trial) exporting() (worker, func(int) error) {
	p, begun := t.worker(nil, nil), make(chan struct{}, 10)
	t.configure(fmt.Sprintf("[otlp]\nendpoint = %q\n", p.serves(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is a close noticed
		begun <- struct{}{}
		<-r.Context().Done()
	})))
	record := func(int) error { return p.try("ctx.span.record", obj{"name": "pack"}) }
	t.ok(record(0))
	select {
	case <-begun:
	case <-t.ctx.Done():
		t.Fatal("no export began")
	}
	return p, record
}

// withDatabase returns a plugin that has a database, and a way to query that for as long as it takes.
func (t *trial) withDatabase() (worker, func(sql string, params ...any) (reply, error)) {
	p, host := t.detached(database)
	return p, func(sql string, params ...any) (r reply, err error) {
		err = host.Call(t.ctx, "db.query", obj{"sql": sql, "params": params}, &r.value)
		return r, err
	}
}

var database = obj{"database": obj{"migrationsDir": "."}}

func (t *trial) migrate(sql string) error {
	p := t.newWorker(database, nil)
	t.write(p.dir+"/1.sql", sql)
	return p.install()
}

var _ = heavy("records", table{
	"a plugin's series in /metrics": func(t *trial) {
		t.alone()
		t.keeps(t.n(0), t.worker(nil, nil).metric, func() int { return t.do("plugin.metrics", nil).len("") })
	},
	"one entities.list": func(t *trial) {
		p := t.worker(nil, nil)
		add := func(kind string, n, size int) {
			t.each(n, func(int) error {
				return p.try("ctx.entities.upsert", with(entity, obj{"entityType": kind, "title": xs(size)}))
			})
		}
		add("small", t.n(1)+1, 1)
		for limit, want := range map[int]int{0: t.n(0), t.n(1): t.n(1), t.n(1) + 1: t.n(1)} {
			t.equal(fmt.Sprint("with the limit ", limit), p.do("ctx.entities.list", obj{"limit": limit}).len(""), want)
		}
		add("large", 9, t.n(2)/8-kib)
		list := func(n int) error { return p.try("ctx.entities.list", obj{"entityType": "large", "limit": n}) }
		t.refused(t.n(2), func() error { return list(9) })
		t.ok(list(8))
	},
	"one plugin records": func(t *trial) {
		p := t.worker(nil, nil)
		t.field(t.n(0), number, "plugin.records", p.as(obj{"limit": it}))
		dimensions, _ := object(t.n(1) / 100)
		t.each(110, func(int) error { return p.try("ctx.telemetry.track", obj{"eventName": "e", "dimensions": dimensions}) })
		t.between(99, 102, func(n int) bool { return p.records("telemetry").len("") >= n })
	},
	"objects listed for an issue": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			return t.objects(nil, t.n(0), append(many(5, func(i int) string { return urls(50*i, 50) }), urls(250, n-250))...).len("")
		})
	},
	"an SQL statement": func(t *trial) {
		_, query := t.withDatabase()
		t.edge(t.n(0), func(n int) error { return errOf(query("SELECT 1" + strings.Repeat(" ", n-8))) })
	},
	"a statement's values": func(t *trial) {
		_, query := t.withDatabase()
		t.edge(t.n(0), func(n int) error { return errOf(query("SELECT 1 WHERE '' IN $1", many(n, item))) })
		t.edge(t.n(1), func(n int) error {
			r, err := query("SELECT length($1::text) AS n", xs(n))
			if err == nil {
				t.equal("its length", r.num("0.n"), n)
			}
			return err
		})
	},
	"a statement's result": func(t *trial) {
		_, query := t.withDatabase()
		t.edge(t.n(0), func(n int) error {
			return errOf(query(fmt.Sprintf("SELECT repeat('x', %d) AS k", n-len(`[{"k":""}]`))))
		})
	},
	"a plugin's statements at once": func(t *trial) {
		_, query := t.withDatabase()
		var mu sync.Mutex
		sessions := map[int]bool{}
		t.each(2*t.n(0), func(int) error {
			r, err := query("SELECT pg_backend_pid() AS pid, pg_sleep(1)::text")
			mu.Lock()
			defer mu.Unlock()
			sessions[r.num("0.pid")] = true
			return err
		})
		t.equal("sessions", len(sessions), t.n(0))
	},
	"a plugin's migrations": func(t *trial) {
		t.ends(t.n(0), func(n int) (string, error) { return "", t.migrate(strings.Repeat(" ", n)) })
	},
	"spans that wait for export": func(t *trial) {
		p, record := t.exporting()
		t.each(t.n(0), record)
		t.equal("one is left out", p.lastLog().has("not exported"), false)
		t.ok(record(0))
		t.names(t.n(0), errors.New(p.lastLog().str("message")))
	},
	"a database session's temporary files, on the private server": func(t *trial) {
		t.configure("[database]\ntimeout = '5m'\n")
		_, query := t.withDatabase()
		t.between(t.n(0)*9/10, t.n(0)*11/10, func(n int) bool {
			_, err := query(fmt.Sprintf("WITH big AS MATERIALIZED (SELECT repeat('x', %d) || i FROM generate_series(1, %d) i) SELECT count(*) FROM big", mib, n/mib))
			if err != nil {
				t.fails(err, "temp_file_limit")
			}
			return err == nil
		})
	},
})

var _ = slow("records", table{
	"a statement's run": func(t *trial) {
		timeout := func(ms int) error {
			t.configure(fmt.Sprintf("[database]\ntimeout = '%dms'\n", ms))
			return t.try("session.run", brief)
		}
		t.edge(t.n(1), timeout)
		t.configure("")
		_, query := t.withDatabase()
		t.lasts(t.time(0), func() { t.fails(errOf(query("SELECT pg_sleep(600)")), "time") })
	},
	"one export of spans": func(t *trial) {
		t.lasts(t.time(0), func() {
			t.exporting()
			t.until("its end", func() bool { return strings.Contains(t.log(), "cannot export") })
		})
	},
	"the migrations' run": func(t *trial) {
		t.lasts(t.time(0), func() { t.fails(t.migrate("CREATE TABLE slow AS SELECT pg_sleep(600)::text"), "deadline") })
	},
})
