package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestWebCalls(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+$`).MatchString(u.Origin) {
		t.Fatalf("the origin is %s", u.Origin)
	}
	const run = `{"name":"cat","command":["cat"],"operationId":"once"}`
	first, _ := u.wants(200, `"name":"cat"`, "POST /api/session.run", run, u.bearer())
	var s api.Session
	if err := json.Unmarshal([]byte(first), &s); err != nil || s.ID != u.b.Show("cat").ID {
		t.Fatalf("session.run gave %s (%v)", first, err)
	}
	u.wants(200, s.ID, "POST /api/session.run", run, u.bearer())
	u.wants(200, s.ID, "POST /api/session.list", "", u.bearer())

	for _, c := range []struct {
		status              int
		code, request, body string
	}{
		{409, "conflict_operation", "POST /api/session.run", `{"command":["true"],"operationId":"once"}`},
		{409, "name_taken", "POST /api/session.run", `{"name":"cat","command":["cat"]}`},
		{404, "not_found", "POST /api/session.show", `{"session":"dog"}`},
		{404, "method_not_found", "POST /api/session.bark", ""},
		{404, "method_not_found", "POST /api/", ""},
		{400, "parse_error", "POST /api/session.list", `{} {}`},
		{400, "invalid_argument", "POST /api/session.list", `[]`},
		{400, "invalid_argument", "POST /api/session.list", `{"al":true}`},
		{400, "handshake_rejected", "POST /api/session.logs", `{"session":"cat"}`},
		{400, "handshake_rejected", "POST /api/session.attach", `{"session":"cat","cols":33,"rows":11}`},
		{405, "invalid_request", "GET /api/session.list", ""},
		{413, "limit_exceeded", "POST /api/session.list", strings.Repeat(" ", api.MaxHTTPBody+1)},
		{400, "invalid_argument", "GET /events?after=soon", ""},
		{400, "invalid_argument", "GET /events?after=-1", ""},
	} {
		u.wants(c.status, `"data":{"code":"`+c.code+`"`, c.request, c.body, u.bearer())
	}
	u.wants(431, "", "GET /healthz", "", "X-Padding: "+strings.Repeat("x", api.MaxHTTPHeader+8<<10))
	if now := u.b.Show("cat"); now.Cols != s.Cols {
		t.Errorf("a refused attach made the terminal %d wide", now.Cols)
	}
}

func TestWebSocketCarriesStreams(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	u.b.Run("run", "-d", "--pipe", "--name", "count", "--", "seq", "400000")
	u.b.Run("wait", "count")
	peer, _ := u.dial([]string{"berth", "berth.token." + u.Token})
	var out api.Output
	if err := peer.Call(u.context(), api.SessionLogs.Name, api.LogsParams{Session: "count"}, &out); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(peer.Inbound(out.Stream)); err != nil || !bytes.Equal(got, []byte(u.b.Run("logs", "count"))) {
		t.Fatalf("the stream had %d other bytes (%v)", len(got), err)
	}
}

func TestWebEventsResumeAcrossDaemons(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "before", "--", "cat")
	u := newWebUser(t, b)
	expect := func(feed webAnswer, name string) string {
		t.Helper()
		id, e := u.nextMessage(feed)
		if id != fmt.Sprint(e.Cursor) || e.Type != api.EventSessionStarted || e.SessionID != b.Show(name).ID {
			t.Fatalf("message %s is %+v, and not the start of %s", id, e, name)
		}
		return id
	}
	const starts = "GET /events?types=session.started"
	feed := u.open(starts, "", u.bearer())
	opening, _ := u.nextMessage(feed)
	if kind := feed.Get("Content-Type"); kind != "text/event-stream" {
		t.Errorf("the type is %s", kind)
	}
	b.Run("run", "-d", "--name", "during", "--", "cat")
	last := expect(feed, "during")

	b.KillDaemon()
	b.Run("run", "-d", "--name", "after", "--", "cat")
	expect(u.open(starts+"&after=0", "", u.bearer(), "Last-Event-ID: "+last), "after")
	expect(u.open(starts, "", u.bearer(), "Last-Event-ID: "+opening), "during")
	feed = u.open(starts+"&after=0", "", u.bearer())
	for _, name := range []string{"before", "during", "after"} {
		expect(feed, name)
	}
}

func TestWebMetrics(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	u.b.Run("run", "-d", "--name", "cat", "--", "cat")
	u.b.Run("run", "--pipe", "--", "true")
	u.b.Run("send", "cat", "hello")
	u.dial(nil, u.bearer())
	u.wants(401, "", "GET /metrics", "", "Authorization: Bearer wrong")
	u.wants(404, "", "POST /api/none", "", u.bearer())

	text, _ := u.wants(200, "# TYPE berth_sessions gauge\n", "GET /metrics", "", u.bearer())
	values := map[string]float64{}
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			var err error
			if values[name], err = strconv.ParseFloat(value, 64); err != nil {
				t.Errorf("bad line %q", line)
			}
		}
	}
	for name, want := range map[string]float64{
		`berth_sessions{status="running"}`: 1, `berth_sessions{status="exited"}`: 1, `berth_running_sessions{activity="blocked"}`: 0,
		`berth_sandboxes{status="running"}`: 0, "berth_http_websockets": 1, "berth_http_bad_credentials_total": 1,
	} {
		if got, ok := values[name]; !ok || got != want {
			t.Errorf("%s is %v, not %v", name, got, want)
		}
	}
	for _, name := range strings.Fields("berth_events_total berth_calls_total berth_call_errors_total berth_mail_stored_bytes berth_http_connections go_goroutines") {
		if values[name] <= 0 {
			t.Errorf("%s is %v", name, values[name])
		}
	}
}

// The binary has the console only if make has built that in this checkout.
func TestWebStaticFiles(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	_, header := u.wants(200, `{"ok":true}`, "GET /healthz", "")
	if policy := header.Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") || !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the policy is %q", policy)
	}
	for _, path := range []string{"/.keep", "/assets", "/none.js"} {
		u.wants(http.StatusNotFound, "<h1>", "GET "+path, "")
	}
	if _, stderr, _ := u.b.Try("web", "--no-open"); strings.Contains(stderr, "run make") == u.Console {
		t.Errorf("with console %v, berth web said %q", u.Console, stderr)
	}
	if !u.Console {
		u.wants(http.StatusNotFound, "<code>make</code>", "GET /", "")
		return
	}
	u.wants(200, `id="root"`, "GET /", "")
	_, header = u.wants(200, "\x1f\x8b", "GET /kernel.js", "", "Accept-Encoding: gzip")
	u.wants(200, "KernelSession", "GET /kernel.js", "", "Accept-Encoding: identity")
	u.wants(http.StatusNotModified, "", "GET /kernel.js", "", "If-None-Match: "+header.Get("ETag"))
}
