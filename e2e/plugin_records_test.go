package e2e

// What a worker stores, resolves, reports and streams, with the probe in all its builds.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

// A relayer has the probe call the host, with parameters that are given as JSON.
type relayer struct {
	*plugintest.Probe
	t     *testing.T
	build plugintest.Build
}

func (r relayer) call(method, params string, args ...any) string {
	r.t.Helper()
	return r.Action(method, plugintest.Params{"with": json.RawMessage(fmt.Sprintf(params, args...))})
}

func (r relayer) gives(want, method, params string, args ...any) {
	r.t.Helper()
	if got := r.call(method, params, args...); got != want {
		r.t.Fatalf("%s %s gave %s, want %s", method, params, got, want)
	}
}

func (r relayer) fails(code int, text, method, params string, args ...any) {
	r.t.Helper()
	_, err := r.TryAction(method, plugintest.Params{"with": json.RawMessage(fmt.Sprintf(params, args...))})
	if plugintest.Code(err) != code || !strings.Contains(err.Error(), text) {
		r.t.Fatalf("%s %.200s gave %v (%d), want %q (%d)", method, params, err, plugintest.Code(err), text, code)
	}
}

func (r relayer) titles(query string) (titles string) {
	r.t.Helper()
	var entities []plugin.Entity
	if err := json.Unmarshal([]byte(r.call("entities.list", "%s", query)), &entities); err != nil {
		r.t.Fatal(err)
	}
	for _, e := range entities {
		titles += *e.Title
	}
	return titles
}

func (r relayer) has(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Fatalf("%s is missing from %s", part, text)
		}
	}
}

const (
	issueKey    = `"scopeKind":"issue","scopeId":"i1","stateKey":"k"`
	instanceKey = `"scopeKind":"instance","stateKey":"k"`
	tokenRef    = `{"type":"secret_ref","secretId":"TOKEN"}`
	ticket      = `{"entityType":"ticket","scopeKind":"project","scopeId":"p1","externalId":%q,"title":%q,"data":{"n":1}}`
)

func TestPluginRecords(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		r := relayer{plugintest.Install(t, b, build, "records"), t, build}
		u := newWebUser(t, b)
		r.checkState()
		r.checkEntities()
		r.checkSecrets()
		r.checkReports(u)
		if build != plugintest.OldSDK {
			r.checkSpans()
		}
		r.checkStreams(u)
		r.checkCompanies(u)

		b.Run("plugin", "revoke", r.ID, "plugin.state.write")
		r.fails(plugin.CodeCapabilityDenied, "plugin.state.write", "state.delete", "{%s}", instanceKey)
		b.KillDaemon()
		b.Run("daemon", "start")
		r.gives(`"all"`, "state.get", "{%s}", instanceKey)

		b.Run("plugin", "rm", r.ID)
		r.Probe = plugintest.Install(t, b, build, "records")
		r.gives("null", "state.get", "{%s}", instanceKey)
		r.gives("[]", "entities.list", "{}")
		if left := berthtest.JSON[[]api.PluginRecord](b, "plugin", "records", r.ID); len(left) > 0 {
			t.Fatal(left)
		}
	})
}

func (r relayer) checkState() {
	r.gives("null", "state.get", "{%s}", issueKey)
	r.call("state.set", `{%s,"value":1}`, issueKey)
	r.call("state.set", `{%s,"value":{"a":["<é>"]}}`, issueKey)
	r.call("state.set", `{%s,"namespace":"other","value":false}`, issueKey)
	r.call("state.set", `{%s,"value":"all"}`, instanceKey)
	r.gives("false", "state.get", `{%s,"namespace":"other"}`, issueKey)
	r.call("state.delete", `{%s,"namespace":"other"}`, issueKey)
	r.gives("null", "state.get", `{%s,"namespace":"other"}`, issueKey)
	r.gives(`{"a":["<é>"]}`, "state.get", `{%s,"namespace":"default"}`, issueKey)
	r.fails(plugin.CodeInvalidParams, "scopeKind is one of", "state.get", `{"scopeKind":"galaxy","stateKey":"k"}`)
	r.fails(plugin.CodeInvalidParams, "stateKey is required", "state.set", `{"scopeKind":"instance","value":1}`)
}

func (r relayer) checkEntities() {
	id := regexp.MustCompile(`"id":"[^"]+"`).FindString(r.call("entities.upsert", ticket, "T-1", "old"))
	r.call("entities.upsert", ticket, "T-2", "b")
	r.has(r.call("entities.upsert", ticket, "T-1", "a"), id, `"data":{"n":1}`, `"status":null`)
	r.call("entities.upsert", `{"entityType":"note","scopeKind":"instance","title":"c","data":{}}`)
	r.call("entities.upsert", `{"entityType":"note","scopeKind":"instance","title":"d","data":{}}`)
	for query, want := range map[string]string{
		`{}`: "abcd", `{"entityType":"note"}`: "cd", `{"externalId":"T-2"}`: "b", `{"limit":2,"offset":1}`: "bc",
		`{"scopeKind":"project"}`: "ab", `{"scopeKind":"project","scopeId":"p2"}`: "",
	} {
		if got := r.titles(query); got != want {
			r.t.Fatalf("%s gave %q, want %q", query, got, want)
		}
	}
}

func (r relayer) checkSecrets() {
	r.Berth.Run("secret", "set", "OTHER", "not yours")
	r.Configure(`{"token":` + tokenRef + "}")
	r.fails(plugin.CodeInternal, "berth secret set", "secrets.resolve", `{"secretRef":%s}`, tokenRef)
	r.Berth.Run("secret", "set", "TOKEN", "sesame")
	r.fails(plugin.CodeInvalidParams, "secret_ref", "secrets.resolve", `{"secretRef":"TOKEN"}`)
	r.fails(plugin.CodeScopeDenied, "does not refer", "secrets.resolve", `{"secretRef":{"type":"secret_ref","secretId":"OTHER"}}`)
	r.gives(`"sesame"`, "secrets.resolve", `{"secretRef":%s,"configPath":"token"}`, tokenRef)
	if r.build != plugintest.OldSDK {
		r.fails(plugin.CodeScopeDenied, "at greeting", "secrets.resolve", `{"secretRef":%s,"configPath":"greeting"}`, tokenRef)
	}
}

func (r relayer) checkReports(u webUser) {
	company := r.CompanyID()
	r.call("activity.log", `{"companyId":%q,"message":"synced \u001b[2J","metadata":{"n":2}}`, company)
	for _, value := range []float64{2, 0.5} {
		r.call("metrics.write", `{"name":"lag\"\n","value":%v,"tags":{"a.b":"c\\","none":""}}`, value)
	}
	labels := fmt.Sprintf(`{plugin="probe",company=%q,name="lag\"\n",tag_a_b="c\\"}`, company)
	text, _ := u.wants(http.StatusOK, "", "GET /metrics", "", u.bearer())
	r.has(text, "berth_plugin_metric_sum"+labels+" 2.5\n", "berth_plugin_metric_count"+labels+" 2\n", "berth_plugin_metric_last"+labels+" 0.5\n")
	r.has(r.Berth.Run("plugin", "records", r.ID), `synced \x1b[2J`, `"metadata":{"n":2}`, `"value":0.5`)
	if r.build != plugintest.OldSDK {
		r.call("telemetry.track", `{"eventName":"used","dimensions":{"how":"well"}}`)
		last := berthtest.JSON[[]api.PluginRecord](r.Berth, "plugin", "records", r.ID, "--tail", "1")
		r.has(string(plugin.JSON(last)), `[{"kind":"telemetry"`, `"name":"used","data":{"how":"well"}}]`)
	}
	pluginCommandFails(r.t, r.Berth, "a kind is", "records", r.ID, "--kind", "gossip")
}

func (r relayer) checkSpans() {
	exported := make(chan string, 2)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		exported <- fmt.Sprint(req.URL.Path, " ", req.Header.Get("X-Key"), " ", string(body))
	}))
	defer collector.Close()
	config := fmt.Appendf(nil, "[otlp]\nendpoint = %q\nheaders = {x-key = \"k1\"}\n", collector.URL)
	if err := os.WriteFile(filepath.Join(r.Berth.Home, "config.toml"), config, 0o600); err != nil {
		r.t.Fatal(err)
	}
	const attribute = "paperclip.sandbox.startup."
	for name, want := range map[string]string{"pack": "pack", "private": "other"} {
		r.call("span.record", `{"name":%q,"status":{"code":2,"message":"private"},"attributes":{"path":"private",
			"%[2]soutcome":"private","%[2]sprovider":"private","%[2]spack.wall_ms":12,"%[2]stransfer.direction":"inbound"}}`, name, attribute)
		kept := plugintest.Do(r.Probe, api.PluginRecords, api.PluginRecordsParams{Plugin: r.ID, Kind: api.RecordSpan, Limit: 1})[0]
		berthtest.Eventually(r.t, "the export", func() bool { return len(exported) > 0 })
		sent := <-exported
		r.has(sent, `/v1/traces k1 {"resourceSpans":`, `"name":"`+want+`"`, `"status":{"code":2}`, `"scope":{"name":"probe"}`,
			`wall_ms","value":{"doubleValue":12}`, `{"stringValue":"inbound"}`, `{"stringValue":"plugin"}`, `{"stringValue":"performAction"}`)
		ids := regexp.MustCompile(`"traceId":"\w{32}"|"parentSpanId":"\w{16}"`).FindAllString(string(kept.Data), -1)
		if r.has(sent, ids...); len(ids) != 2 || kept.Name != want || strings.Contains(sent+string(kept.Data), "private") {
			r.t.Fatal(kept.Name, string(kept.Data), sent)
		}
	}
}

// follow opens a channel's stream, and returns a function that waits for its end and gives its events.
func (r relayer) follow(u webUser, channel string, headers ...string) func() string {
	feed := u.open("GET /api/plugins/probe/bridge/stream/"+channel, "", append(headers, u.bearer())...)
	return func() string {
		text, err := io.ReadAll(feed.body)
		if err != nil || feed.Get("Content-Type") != "text/event-stream" {
			r.t.Fatal(feed.status, string(text), err)
		}
		return strings.Join(strings.Fields(regexp.MustCompile(`(id|retry): \d+|event:|data:( null)?`).ReplaceAllString(string(text), "")), " ")
	}
}

func (r relayer) checkStreams(u webUser) {
	stream := fmt.Sprintf(`"channel":"chat:1","companyId":%q`, r.CompanyID())
	start := plugintest.Do(r.Probe, api.PluginStream, api.PluginStreamParams{Plugin: r.ID, Channel: "chat:1"}).Cursor
	first := r.follow(u, "chat:1")
	r.call("streams.open", "{%s}", stream)
	r.call("streams.emit", `{"channel":"elsewhere","event":0}`)
	r.call("streams.emit", `{%s,"event":{"text":"a\n\nb"}}`, stream)
	r.call("streams.close", "{%s}", stream)
	resumed := r.follow(u, "chat:1", fmt.Sprint("Last-Event-ID: ", start))
	if got, again := first(), resumed(); got != `open message {"text":"a\n\nb"} close` || again != got {
		r.t.Fatal(got, again)
	}

	second := r.follow(u, "chat:1")
	r.call("streams.emit", `{%s,"event":7}`, stream)
	if err := syscall.Kill(*r.Show().PID, syscall.SIGKILL); err != nil {
		r.t.Fatal(err)
	}
	if got := second(); got != "open message 7 close" {
		r.t.Fatal(got)
	}
	u.wants(http.StatusUnauthorized, "", "GET /api/plugins/probe/bridge/stream/chat:1", "")
}

func (r relayer) checkCompanies(u webUser) {
	const denied = plugin.CodeScopeDenied
	ours, stranger := r.CompanyID(), plugintest.Do(r.Probe, api.CompanyAdd, api.CompanyAddParams{Name: "Stranger"}).ID
	r.fails(denied, stranger, "state.get", `{"scopeKind":"company","scopeId":%q,"stateKey":"k"}`, stranger)
	r.fails(denied, stranger, "activity.log", `{"companyId":%q,"message":"hi"}`, stranger)
	u.wants(http.StatusForbidden, "not enabled", "GET /api/plugins/probe/bridge/stream/x?companyId="+stranger, "", u.bearer())

	other := relayer{r.AddCompany("Acme"), r.t, r.build}
	other.gives(`"all"`, "state.get", "{%s}", instanceKey)
	if got := other.titles("{}"); got != "cd" {
		r.t.Fatal(got)
	}
	if r.build == plugintest.OldSDK { // its calls do not say whose they are
		other.fails(denied, "several companies", "state.get", "{%s}", issueKey)
		other.fails(denied, "several companies", "secrets.resolve", `{"secretRef":%s}`, tokenRef)
		return
	}
	other.gives("null", "state.get", "{%s}", issueKey)
	other.call("state.delete", "{%s}", issueKey)
	other.call("entities.upsert", ticket, "T-1", "theirs")
	other.fails(denied, ours, "entities.list", `{"scopeKind":"company","scopeId":%q}`, ours)
	other.fails(denied, "does not refer", "secrets.resolve", `{"secretRef":%s}`, tokenRef)
	r.gives(`{"a":["<é>"]}`, "state.get", "{%s}", issueKey)
	if got := r.titles("{}"); got != "abcd" {
		r.t.Fatal(got)
	}

	theirs := r.follow(u, "x?companyId=Acme")
	r.call("streams.emit", `{"channel":"x","event":"ours"}`)
	other.call("streams.emit", `{"channel":"x","event":"theirs"}`)
	other.call("streams.open", `{"channel":"x","companyId":%q}`, ours)
	r.Berth.Run("plugin", "disable", r.ID, "--company", "Acme")
	if got := theirs(); !strings.HasPrefix(got, `open message "theirs" `) || strings.Contains(got, "ours") {
		r.t.Fatal(got)
	}
	r.has(r.Logs(), "dropped streams.open")
}
