package web

// This file writes /metrics in Prometheus's text format. The figures are read when it asks.

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/version"
)

func (s *server) metrics(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	ctx := r.Context()
	sessions, err1 := ask(ctx, s, grant, api.SessionList, api.ListParams{All: true})
	sandboxes, err2 := ask(ctx, s, grant, api.SandboxList, api.Empty{})
	mail, err3 := ask(ctx, s, grant, api.MailGetSettings, api.Empty{})
	unread, err4 := ask(ctx, s, grant, api.MailUnread, api.UnreadParams{})
	events, err5 := ask(ctx, s, grant, api.EventsRecent, api.RecentParams{})
	series, err6 := ask(ctx, s, grant, api.PluginMetrics, api.Empty{})
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		fail(w, err)
		return
	}

	var m exposition
	m.family("berth_build_info", "gauge", "The daemon's version.")
	fmt.Fprintf(&m, "berth_build_info{version=%q} 1\n", version.String())
	tally(&m, "berth_sessions", "Sessions by status.", "status",
		sessions, func(s api.Session) api.Status { return s.Status }, api.Running, api.Exited, api.Stopped, api.Lost)
	running := slices.DeleteFunc(sessions, func(s api.Session) bool { return s.Status != api.Running })
	tally(&m, "berth_running_sessions", "Running sessions by activity.", "activity",
		running, func(s api.Session) api.Activity { return s.Activity }, api.Working, api.Idle, api.Blocked, api.ActivityUnknown)
	tally(&m, "berth_sandboxes", "Sandboxes by status.", "status",
		sandboxes, func(s api.Sandbox) api.Status { return s.Status }, api.Running, api.Stopped)
	m.one("berth_mail_queued_bytes", "gauge", "Mail that has not been handed over.", mail.QueuedBytes)
	m.one("berth_mail_stored_bytes", "gauge", "All stored mail.", mail.StoredBytes)
	m.one("berth_mail_unread", "gauge", "Messages that the owner has not read.", unread.Count)
	m.one("berth_events_total", "counter", "Events ever logged, which is the log's last cursor.", events.Cursor)
	calls, failures := s.table.Counts()
	m.one("berth_calls_total", "counter", "Calls that have begun, through any door.", calls)
	m.one("berth_call_errors_total", "counter", "Calls that ended in an error or were cancelled.", failures)
	m.one("berth_http_connections", "gauge", "Open HTTP connections, of every kind.", s.listener.open.Load())
	m.one("berth_http_websockets", "gauge", "Open WebSockets.", s.sockets.Load())
	m.one("berth_http_event_streams", "gauge", "Open streams of server-sent events.", s.feeds.Load())
	m.one("berth_http_bad_credentials_total", "counter", "Links, cookies and tokens that were refused.", s.failures.count())
	m.plugins(series)
	m.process()

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_ = send(w, &m.Buffer) // there is nobody left to tell
}

type exposition struct{ bytes.Buffer }

func (m *exposition) family(name, kind, help string) {
	fmt.Fprintf(m, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func (m *exposition) one(name, kind, help string, value any) {
	m.family(name, kind, help)
	fmt.Fprintln(m, name, value)
}

// tally writes how many items have each value of a label, zeros too.
func tally[T any, V ~string](m *exposition, name, help, label string, items []T, of func(T) V, values ...V) {
	counts := map[V]int{}
	for _, item := range items {
		counts[of(item)]++
	}
	m.family(name, "gauge", help)
	for _, v := range values {
		fmt.Fprintf(m, "%s{%s=%q} %d\n", name, label, v, counts[v])
	}
}

// plugins writes what plugins have measured. Their words appear only in labels.
func (m *exposition) plugins(series []api.PluginSeries) {
	if len(series) == 0 {
		return
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var last bytes.Buffer
	m.family("berth_plugin_metric", "summary", "The values that plugins have written.")
	for _, s := range series {
		labels := `plugin="` + escape(s.Plugin) + `",company="` + s.CompanyID + `",name="` + escape(s.Name) + `"`
		for _, tag := range slices.Sorted(maps.Keys(s.Tags)) {
			labels += `,tag_` + tag + `="` + escape(s.Tags[tag]) + `"`
		}
		fmt.Fprintf(m, "berth_plugin_metric_sum{%s} %v\nberth_plugin_metric_count{%[1]s} %[3]d\n", labels, s.Sum, s.Count)
		fmt.Fprintf(&last, "berth_plugin_metric_last{%s} %v\n", labels, s.Last)
	}
	m.family("berth_plugin_metric_last", "gauge", "The newest of those values.")
	m.Write(last.Bytes())
}

// process writes the daemon's own figures, under the names that dashboards know.
func (m *exposition) process() {
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	m.one("go_goroutines", "gauge", "Goroutines that exist.", runtime.NumGoroutine())
	m.one("go_memstats_heap_alloc_bytes", "gauge", "Bytes of allocated heap objects.", heap.HeapAlloc)
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		m.one("process_cpu_seconds_total", "counter", "User and system time.", time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
	}
	var size, resident int
	statm, _ := os.ReadFile("/proc/self/statm") // only Linux has it
	if _, err := fmt.Sscan(string(statm), &size, &resident); err == nil {
		m.one("process_resident_memory_bytes", "gauge", "Resident memory.", resident*os.Getpagesize())
	}
}
