package pluginhost

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// callsRig runs a plugin p, whose job "slow" and whose webhook "slow" never answer.
func callsRig(t *testing.T, m plugin.Manifest) *coreRig {
	g := newCoreRig(t, func(ctx context.Context, _ *fakeRun, req *plugin.Request) (any, error) {
		if req.Method != "initialize" && strings.Contains(string(req.Params), `"slow"`) {
			<-ctx.Done()
		}
		return nil, nil
	})
	g.features = append(g.features, g.jobsFeature())
	admitCalls(g, m)
	return g
}

func admitCalls(g *coreRig, m plugin.Manifest) {
	m.ID, m.Capabilities = "p", []string{jobsCapability, webhooksCapability}
	dir, err := g.stage()
	g.ok(nil, err)
	g.ok(g.admit(g.t.Context(), dir, m, func(_, _ *Record) error { return nil }))
}

// jobStory tells when a job's runs were due, when they began, and how they ended, oldest first.
func jobStory(g *coreRig, job int) (story string) {
	synctest.Wait()
	all, err := (&jobs{Service: g.Service}).listJobs(g.t.Context(), api.PluginHistoryParams{Plugin: "p", Limit: 1000})
	g.ok(nil, err)
	for _, run := range all[job].Runs {
		story = run.ScheduledAt.Format("15:04/") + run.StartedAt.Format("15:04:05 ") + run.Status + ", " + story
	}
	return strings.TrimSuffix(story, ", ")
}

func TestASlowJobNeitherOverlapsNorDelaysAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it is midnight
		g := callsRig(t, plugin.Manifest{Jobs: []plugin.Job{{JobKey: "slow", Schedule: "*/2 * * * *"}, {JobKey: "quick", Schedule: "*/4 * * * *"}}})
		time.Sleep(8*time.Minute + time.Second)
		g.equal(jobStory(g, 0), "00:02/00:02:00 failed, 00:08/00:08:00 running")
		g.equal(jobStory(g, 1), "00:04/00:04:00 succeeded, 00:08/00:08:00 succeeded")

		g.ok(g.revoke(t.Context(), api.PluginCapabilityParams{Plugin: "p", Capability: jobsCapability}))
		g.equal(jobStory(g, 0), "00:02/00:02:00 failed, 00:08/00:08:00 failed")
		time.Sleep(10 * time.Minute)
		g.ok(g.grant(t.Context(), api.PluginCapabilityParams{Plugin: "p", Capability: jobsCapability}))
		g.equal(jobStory(g, 1), "00:04/00:04:00 succeeded, 00:08/00:08:00 succeeded, 00:12/00:18:01 succeeded")
	})
}

func TestTimesMissedWithNoWorkerAreMadeUpForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := callsRig(t, plugin.Manifest{Jobs: []plugin.Job{{JobKey: "quick", Schedule: "0 * * * *"}}})
		synctest.Wait()
		g.ok(g.disable(t.Context(), api.PluginSwitchParams{Plugin: "p"}))
		time.Sleep(210 * time.Minute)
		g.ok(g.enable(t.Context(), api.PluginSwitchParams{Plugin: "p"}))
		synctest.Wait()
		g.ok(g.restartNow(t.Context(), api.PluginChangeParams{Plugin: "p"}))
		g.equal(jobStory(g, 0), "01:00/03:30:00 succeeded")

		// An upgrade's schedule replaces the stored time, and the history has its limit.
		admitCalls(g, plugin.Manifest{Jobs: []plugin.Job{{JobKey: "quick", Schedule: "* * * * *"}}})
		time.Sleep(time.Minute)
		g.equal(jobStory(g, 0), "01:00/03:30:00 succeeded, 03:31/03:31:00 succeeded")
		time.Sleep(api.MaxPluginJobRuns * time.Minute)
		story := jobStory(g, 0)
		g.equal(strings.Count(story, "succeeded"), api.MaxPluginJobRuns)
		g.equal(story[:5], "03:32")
	})
}

func TestWebhooksAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := callsRig(t, plugin.Manifest{Webhooks: []plugin.Webhook{{EndpointKey: "quick"}, {EndpointKey: "slow"}}})
		k := &webhooks{Service: g.Service}
		send := func(key string) string {
			d, err := k.receive(t.Context(), api.PluginWebhookParams{Plugin: "p", Key: key, Body: json.RawMessage("{}")})
			if err != nil {
				return wire.CodeOf(err)
			}
			return d.Status
		}
		for range webhookBurst {
			g.equal(send("quick"), api.WebhookSucceeded)
		}
		g.equal(send("quick"), wire.CodeLimit)

		time.Sleep(time.Minute)
		ended := make(chan string, maxOpenWebhooks)
		for range maxOpenWebhooks {
			go func() { ended <- send("slow") }()
		}
		synctest.Wait()
		g.equal(send("quick"), wire.CodeLimit)
		for range maxOpenWebhooks {
			g.equal(<-ended, api.WebhookFailed)
		}
		g.equal(send("quick"), api.WebhookSucceeded)
		kept, err := k.deliveries(t.Context(), api.PluginHistoryParams{Plugin: "p", Limit: 1000})
		g.ok(nil, err)
		g.equal(len(kept), api.MaxPluginDeliveries)
	})
}

func TestToolsGetLegalNamesOfTheirOwn(t *testing.T) {
	legal, taken := regexp.MustCompile(`^\w{1,52}$`), map[string]bool{}
	long := strings.Repeat("x", 60)
	tools := [][2]string{{"a.b", "find"}, {"a-b", "find"}, {"a", "trouvé là"}, {long + "1", "find"}, {long + "2", "find"}, {"session.link.x", "send"}}
	for i, tool := range tools {
		name := mcpName(tool[0], tool[1], taken)
		if !legal.MatchString(name) || len(taken) != i+1 || strings.HasPrefix(name, "session_link_") || i == 0 && name != "a_b__find" {
			t.Errorf("%q is named %s", tool, name)
		}
	}
}

func TestStrangersWebhooksDoNotFillTheEventLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := callsRig(t, plugin.Manifest{Webhooks: []plugin.Webhook{{EndpointKey: "in"}}})
		k := &webhooks{Service: g.Service}
		for range webhookBurst + 50 { // for 25 seconds
			g.ok(k.receive(t.Context(), api.PluginWebhookParams{Plugin: "p", Key: "in"}))
			time.Sleep(100 * time.Millisecond)
		}
		page, err := g.Events.List(t.Context(), api.EventsParams{EventFilter: api.EventFilter{Types: []string{api.EventPluginDelivery}}})
		g.ok(nil, err)
		g.equal(len(page.Events), webhookBurst+2)
	})
}
