package e2e

// Events on their way to a plugin, through crashes, with the probe in all its builds.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

// seen waits until the probe has had n events, and returns all that it has had.
func (r relayer) seen(n int) (events []plugin.Event) {
	r.t.Helper()
	berthtest.Eventually(r.t, fmt.Sprint(n, " events"), func() bool {
		text, err := r.TryAction("seen", nil) // a worker may be dying
		return err == nil && json.Unmarshal([]byte(text), &events) == nil && len(events) >= n
	})
	return events
}

func TestPluginEventsOutlastCrashes(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		r := relayer{plugintest.Install(t, b, build, "events"), t, build}
		company := r.CompanyID()
		for n := range 12 {
			r.call("events.emit", `{"name":"tick","companyId":%q,"payload":{"n":%d,"stall":%t}}`, company, n, n == 3 || n == 7)
		}
		r.seen(4)
		if err := syscall.Kill(*r.Show().PID, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		r.seen(9)
		b.KillDaemon()
		b.Run("daemon", "start")
		var order []int
		events := r.seen(14)
		for _, e := range events {
			var payload struct{ N int }
			if err := json.Unmarshal(e.Payload, &payload); err != nil || e.CompanyID != company || e.ActorID != r.ID {
				t.Fatal(e, err)
			}
			order = append(order, payload.N)
		}
		if !slices.Equal(order, []int{0, 1, 2, 3, 3, 4, 5, 6, 7, 7, 8, 9, 10, 11}) || events[3].EventID != events[4].EventID || events[0].EventID == events[1].EventID {
			t.Fatal(order, events)
		}
	})
}

func TestPluginEventsAreThoseItMaySee(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		b.Run("run", "-d", "--name", "before", "--", "sleep", "600")
		r := relayer{plugintest.Install(t, b, build, "events", "records"), t, build}
		ours, count := r.CompanyID(), 0
		next := func(kind string, parts ...string) {
			t.Helper()
			count++
			text := string(plugin.JSON(r.seen(count)[count-1]))
			if r.has(text, append(parts, `"eventType":"`+kind+`"`, ours)...); strings.Contains(text, "private") {
				t.Fatal(text)
			}
		}
		emit := func(by relayer, name, payload string) {
			t.Helper()
			by.call("events.emit", `{"name":%q,"companyId":%q,"payload":%s}`, name, by.CompanyID(), payload)
		}

		emit(r, "work", `{"projectId":"yours"}`)
		emit(r, "work", `{"projectId":"mine"}`)
		next("plugin.probe.work", "mine")
		r.call("activity.log", `{"companyId":%q,"message":"synced","entityType":"issue","entityId":"i1"}`, ours)
		next("activity.logged", `"message":"synced"`, `"entityId":"i1"`, `"actorType":"plugin"`)
		r.fails(plugin.CodeInvalidParams, "must not start", "events.emit", `{"name":"plugin.other.x","companyId":%q}`, ours)

		// What happens while it is disabled waits for it.
		b.Run("plugin", "disable", r.ID)
		b.Run("run", "-d", "--name", "job", "--", "sh", "-c", "sleep 600 # private")
		b.Run("send", "job", "private words")
		b.Run("plugin", "enable", r.ID)
		next("session.started", `"name":"job"`, `"entityId":"`+b.Show("job").ID)
		next("mail.sent", `"to":"job"`)

		// A second plugin hears the first one's events, but only those of its own company.
		other := relayer{r.AddCompany("Acme"), t, build}
		dir := plugintest.Package(t, b, build, func(m *plugin.Manifest) { m.ID = "probe.two" }, "events", "records")
		second := relayer{plugintest.InstallDir(t, b, dir, false), t, build}
		r.fails(plugin.CodeInvalidParams, "pass for one of the plugin probe.two", "events.emit", `{"name":"two.x","companyId":%q}`, ours)
		second.fails(plugin.CodeScopeDenied, "cannot reach", "events.emit", `{"name":"tick","companyId":%q}`, other.Company)
		emit(other, "tick", `"theirs"`)
		emit(r, "tick", `"ours"`)
		if got := second.seen(1); len(got) != 1 || string(got[0].Payload) != `"ours"` {
			t.Fatal(got)
		}
		b.Run("plugin", "revoke", r.ID, "events.emit")
		r.fails(plugin.CodeCapabilityDenied, "events.emit", "events.emit", `{"name":"tick","companyId":%q}`, ours)
	})
}
