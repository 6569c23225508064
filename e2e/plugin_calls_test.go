package e2e

// Jobs, webhooks, routes, data, actions and tools, with the probe in all its builds.

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

func decodedAs[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return v
}

func TestPluginCalls(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		p := plugintest.Install(t, berthtest.New(t), build, "calls")
		u := newWebUser(t, p.Berth)
		checkPluginWebhooks(t, p, u)
		checkPluginDataAndActions(t, p, u, build)
		checkPluginToolCommand(t, p)
		if build == plugintest.OldSDK { // which has no routes
			u.wants(501, "handleApiRequest", "DELETE /api/plugins/probe/api/broken", "", u.bearer())
		} else {
			checkPluginRoutes(t, p, u)
		}
		checkPluginJobs(t, p)
	})
}

func checkPluginWebhooks(t *testing.T, p *plugintest.Probe, u webUser) {
	const push = "POST /api/plugins/probe/webhooks/push"
	deliver := func(body string, headers ...string) plugin.WebhookParams {
		t.Helper()
		answer, _ := u.wants(200, `"status":"success"`, push, body, headers...)
		got := decodedAs[plugin.WebhookParams](t, p.Action("last", nil))
		if !strings.Contains(answer, `"deliveryId":"`+got.RequestID+`"`) {
			t.Fatalf("the sender got %s, and the plugin %+v", answer, got)
		}
		return got
	}
	body := "{ \"b\": \"<é>\u2028\",\r\n\"a\": 1.0 }\n"
	if got := deliver(body, "Content-Type: application/json; charset=utf-8", "X-Signature: s", "Authorization: Bearer theirs"); got.RawBody != body ||
		decodedAs[map[string]any](t, string(got.ParsedBody))["a"] != 1.0 ||
		!slices.Equal(slices.Concat(got.Headers["x-signature"], got.Headers["authorization"]), []string{"s", "Bearer theirs"}) {
		t.Errorf("JSON arrived as %+v", got)
	}
	cookie, _ := u.signIn()
	if got := deliver("a=1&b=%20", "Content-Type: application/x-www-form-urlencoded", u.bearer(), "Cookie: "+cookie.Name+"="+cookie.Value); got.RawBody != "a=1&b=%20" ||
		got.ParsedBody != nil || got.Headers["authorization"] != nil || got.Headers["cookie"] != nil {
		t.Errorf("a form from the owner arrived as %+v", got)
	}
	if got := deliver("\x00\xff\xfe"); string(got.RawBodyBase64) != "\x00\xff\xfe" {
		t.Errorf("bytes arrived as %+v", got)
	}
	if answer, _ := u.wants(502, `"status":"failed"`, "POST /api/plugins/"+p.Show().UUID+"/webhooks/broken", ""); strings.Contains(answer, "order") {
		t.Errorf("a stranger was told %s", answer)
	}
	u.wants(413, "1000000 bytes", push, strings.Repeat("x", api.MaxPluginBody+1))
	u.wants(403, "may not use", push, "", "Origin: https://other.example")
	u.wants(405, "takes POST", "GET /api/plugins/probe/webhooks/push", "")
	u.wants(404, "no such webhook", "POST /api/plugins/probe/webhooks/pull", "")
	u.wants(404, "no such webhook", "POST /api/plugins/other/webhooks/push", "")
	p.Berth.Run("plugin", "revoke", p.ID, "webhooks.receive")
	u.wants(404, "no such webhook", push, "")
	if out := p.Berth.Run("plugin", "deliveries", p.ID); strings.Count(out, "success") != 3 || strings.Count(out, "out of order") != 1 {
		t.Error(out)
	}
	if out := p.Berth.Run("events", "--json"); strings.Count(out, api.EventPluginDelivery) != 4 {
		t.Error(out)
	}
}

func checkPluginDataAndActions(t *testing.T, p *plugintest.Probe, u webUser, build plugintest.Build) {
	b, at := p.Berth, "POST /api/plugins/probe/"
	if out := b.Run("plugin", "data", p.ID, "echo", `{"text": [1]}`) + b.Run("plugin", "action", p.ID, "echo", `{"text": "hi"}`); strings.Join(strings.Fields(out), "") != `[1]"hi"` {
		t.Error(out)
	}
	pluginCommandFails(t, b, "give an object", "action", p.ID, "echo", "[]")
	pluginCommandFails(t, b, "out of order", "action", p.ID, "broken")
	u.wants(200, `{"data":"`+p.CompanyID()+`"}`, at+"data/company", `{"params": {"companyId": "another"}}`, u.bearer())
	u.wants(502, `"code":"WORKER_ERROR"`, at+"actions/broken", "", u.bearer())
	u.wants(400, "must be JSON", at+"actions/echo", "[", u.bearer())
	u.wants(404, "no company", at+"actions/echo", `{"companyId": "nobody"}`, u.bearer())
	for _, path := range []string{"data/echo", "actions/echo", "api/claim"} {
		u.wants(401, "not signed in", at+path, "{}")
	}
	if build != plugintest.OldSDK { // whose handlers get no actor
		answer, _ := u.wants(200, `"type":"user"`, at+"actions/actor", `{"actorContext": {"type": "system", "userId": "x"}}`, u.bearer())
		if !strings.Contains(answer, `"userId":"owner"`) {
			t.Error(answer)
		}
	}
}

func checkPluginToolCommand(t *testing.T, p *plugintest.Probe) {
	b := p.Berth
	result := berthtest.JSON[api.PluginToolResult](b, "plugin", "tool", p.ID, "greet", `{"who": "Ada"}`)
	if run := decodedAs[plugin.RunContext](t, string(result.Data)); result.Content != "hello, Ada" || run.AgentID != "owner" || run.CompanyID != p.CompanyID() {
		t.Errorf("%s %s", result.Content, result.Data)
	}
	pluginCommandFails(t, b, "bad arguments for greet: who: ", "tool", p.ID, "greet", `{"who": 1}`)
	pluginCommandFails(t, b, "out of order", "tool", p.ID, "give-up")
	pluginCommandFails(t, b, `has no tool "wave"`, "tool", p.ID, "wave")
}

func checkPluginRoutes(t *testing.T, p *plugintest.Probe, u webUser) {
	const at, asJSON = " /api/plugins/probe/api/", "Content-Type: application/json"
	other := p.AddCompany("Acme").Company
	body, headers := u.wants(201, "", "GET"+at+"notes/a%2Fb?companyId="+other+"&tag=1&tag=2", "", u.bearer(), "X-Request-Id: r", "X-Other: o")
	if got := decodedAs[plugin.APIRequest](t, body); got.RouteKey != "read" || got.Params["name"] != "a/b" || len(got.Query["tag"]) != 2 ||
		got.CompanyID != other || got.Actor.ActorType != "user" || got.Headers["x-request-id"] != "r" || got.Headers["x-other"]+got.Headers["authorization"] != "" {
		t.Error(body)
	}
	if headers.Get("ETag") != "v1" || headers.Get("Set-Cookie") != "" {
		t.Error(headers)
	}
	named := `{"companyId":"` + p.CompanyID() + `"}`
	u.wants(201, `"body":`+named, "PATCH"+at+"notes/a", named, u.bearer(), asJSON)
	u.wants(400, "needs one companyId", "PATCH"+at+"notes/a", "{}", u.bearer(), asJSON)
	u.wants(400, "not JSON", "PATCH"+at+"notes/a", "{", u.bearer(), asJSON)
	u.wants(415, "application/json", "PATCH"+at+"notes/a", named, u.bearer(), "Content-Type: text/plain")
	u.wants(404, "no route", "POST"+at+"notes/a", "", u.bearer())
	u.wants(403, "for agents", "POST"+at+"claim", "", u.bearer())
	u.wants(502, "out of order", "DELETE"+at+"broken", "", u.bearer())
	p.Berth.Run("plugin", "disable", p.ID, "--company", other)
	u.wants(403, "not enabled", "GET"+at+"notes/a?companyId="+other, "", u.bearer())

	agent := newPuppet(t, p.Berth, "agent")
	if out := agent.does(`berth call plugin.request '{"plugin": "probe", "method": "POST", "path": "/claim"}' --json`); !strings.Contains(out, `"agentId":"`+p.Berth.Show("agent").ID) {
		t.Error(out)
	}
	agent.cannot(`berth call plugin.request '{"plugin": "probe", "method": "DELETE", "path": "/broken"}'`, "for people")
	if out := agent.does("berth plugin action probe actor"); !strings.Contains(out, `"type":"agent"`) {
		t.Error(out)
	}
	p.Berth.Run("plugin", "revoke", p.ID, "api.routes.register")
	u.wants(403, "lacks the capability", "DELETE"+at+"broken", "", u.bearer())
}

func checkPluginJobs(t *testing.T, p *plugintest.Probe) {
	b := p.Berth
	slow := berthtest.JSON[api.PluginJobRun](b, "plugin", "job", p.ID, "slow", "-d")
	p.AwaitLog("slow job")
	pluginCommandFails(t, b, "still running", "job", p.ID, "slow")
	run := berthtest.JSON[api.PluginJobRun](b, "plugin", "job", p.ID, "tidy", "--op", "once")
	if got := decodedAs[plugin.JobRun](t, p.Action("last", nil)); run.Status != api.JobSucceeded || got.RunID != run.ID || got.Trigger != "manual" {
		t.Errorf("%+v reached the plugin as %+v", run, got)
	}
	b.Run("plugin", "job", p.ID, "tidy", "--op", "once")
	pluginCommandFails(t, b, "out of order", "job", p.ID, "broken")
	pluginCommandFails(t, b, `has no job "rest"`, "job", p.ID, "rest")

	// The history outlasts the daemon, and a call that was open then is not made again.
	hung := make(chan string)
	go func() {
		_, stderr, _ := b.Try("plugin", "action", p.ID, "hang")
		hung <- stderr
	}()
	p.AwaitLog("hanging")
	b.KillDaemon()
	if stderr := <-hung; !strings.Contains(stderr, "its answer was lost") {
		t.Error(stderr)
	}
	jobs := berthtest.JSON[[]api.PluginJob](b, "plugin", "jobs", p.ID)
	if len(jobs[0].Runs) != 1 || jobs[0].NextRunAt.Format("01-02") != "02-29" || jobs[1].NextRunAt != nil ||
		jobs[1].Runs[0].ID != slow.ID || jobs[1].Runs[0].Status != api.JobInterrupted || jobs[2].Runs[0].Status != api.JobFailed {
		t.Errorf("%+v", jobs)
	}
	b.Run("plugin", "job", p.ID, "slow", "-d")
	b.Run("plugin", "restart", p.ID)
	berthtest.Eventually(t, "the run to be interrupted", func() bool { return strings.Contains(b.Run("plugin", "jobs", p.ID), "the worker stopped") })
}
