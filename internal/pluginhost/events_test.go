package pluginhost

// Delivery to workers that are late, failing or far behind, and the limits that take time or bulk to reach.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// An eventRig has a plugin that subscribes to issue.*. Its handler fails for the issue "bad", hangs for "slow" and dies for "fatal".
type eventRig struct {
	*coreRig
	home string

	mu   sync.Mutex
	seen []string
	// subscribing is held until a subscription is answered. An event may come before
	// that answer, and a worker that died of it at once would fail the call.
	subscribing sync.Mutex
}

func withEventRig(t *testing.T, test func(*eventRig)) {
	synctest.Test(t, func(t *testing.T) {
		g := new(eventRig)
		g.coreRig = newCoreRig(t, func(ctx context.Context, run *fakeRun, req *plugin.Request) (any, error) {
			var p plugin.OnEventParams
			if req.Method != plugin.OnEvent.Name || req.Decode(&p) != nil {
				return nil, nil
			}
			g.mu.Lock()
			g.seen = append(g.seen, p.Event.EntityID)
			g.mu.Unlock()
			switch p.Event.EntityID {
			case "bad":
				return nil, errors.New("no")
			case "fatal":
				g.subscribing.Lock()
				defer g.subscribing.Unlock()
				run.conn.Close()
			case "slow":
				<-ctx.Done()
			}
			return nil, nil
		})
		g.features = append(g.features, g.eventsFeature())
		g.features[len(g.features)-1].bind(dispatch.New(g.DB))
		g.bindState(nil)
		g.add("events.subscribe", "events.emit", "plugin.state.write")
		g.home = g.shown().Companies[0].ID
		g.listen()
		test(g)
	})
}

func (g *eventRig) ask(method string, params any) error {
	return g.lastRun().conn.Call(g.t.Context(), nil, method, params, nil)
}

func (g *eventRig) listen() {
	g.subscribing.Lock()
	defer g.subscribing.Unlock()
	g.ok(nil, g.ask("events.subscribe", plugin.SubscribeParams{EventPattern: "issue.*"}))
}

func (g *eventRig) happen(issues ...string) {
	for _, id := range issues {
		g.ok(nil, g.DB.Write(func(tx *store.Tx) error {
			return g.Events.Append(tx, "issue.updated", time.Now(), "", api.CompanyEvent{CompanyID: g.home, EntityType: "issue", EntityID: id})
		}))
	}
}

// after checks, once some time has passed, which events have come since the last check.
func (g *eventRig) after(d time.Duration, want string) {
	g.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.equal(strings.Join(g.seen, " "), want)
	g.seen = nil
}

func (g *eventRig) undelivered(want string) {
	g.t.Helper()
	records, err := g.listRecords(g.t.Context(), api.PluginRecordsParams{Plugin: "p", Kind: api.RecordUndelivered})
	if err != nil || len(records) != 1 || !strings.Contains(records[0].Name, want) {
		g.t.Fatal(records, err)
	}
}

func TestEventsWaitForAWorkerToSubscribeAgain(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		restart := func() { g.ok(g.restartNow(g.t.Context(), api.PluginChangeParams{Plugin: "p"})) }
		restart()
		g.happen("a", "b")
		g.after(resubscribeGrace-time.Second, "")
		g.listen()
		g.after(0, "a b")

		restart() // this one does not, and holds up nothing for longer than the grace
		g.happen("c")
		g.after(resubscribeGrace, "")
		g.listen()
		g.happen("d")
		g.after(0, "d")
	})
}

func TestAnEventThatKeepsFailingIsReportedAndPassed(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		g.happen("bad", "a")
		g.after(eventAttempts*eventPause, "bad bad bad a")
		g.undelivered("issue.updated failed 3 times: no")
	})
}

func TestOnlyTheOwnerSkipsAnEventThatKillsEachWorker(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		p := api.PluginChangeParams{Plugin: "p"}
		g.happen("a", "fatal", "b")
		for range maxRestarts {
			for runs := len(g.allRuns()); len(g.allRuns()) == runs; {
				time.Sleep(time.Second)
			}
			g.listen()
		}
		g.after(time.Hour, "a"+strings.Repeat(" fatal", 1+maxRestarts))
		if failure := g.shown().Error; !strings.Contains(failure, "(issue.updated)") || !strings.Contains(failure, "berth plugin skip p") {
			g.t.Fatal(failure)
		}
		g.ok(g.skipEvent(g.t.Context(), p))
		g.listen()
		g.after(0, "b")
		g.undelivered("the owner skipped issue.updated")
		_, err := g.skipEvent(g.t.Context(), p)
		g.equal(wire.CodeOf(err), api.CodeConflict)
	})
}

func TestAWorkerThatWasRefusedItsSubscriptionsIsReplacedByTheGrant(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		capability := api.PluginCapabilityParams{Plugin: "p", Capability: "events.subscribe"}
		g.ok(g.revoke(g.t.Context(), capability))
		g.ok(g.restartNow(g.t.Context(), api.PluginChangeParams{Plugin: "p"}))
		g.ok(g.grant(g.t.Context(), capability))
		g.equal(len(g.allRuns()), 3)
	})
}

func TestLargeCallsTakeTurns(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		var served atomic.Int32
		serve(g.Service, plugin.StateSet, func(ctx context.Context, _ *Call, _ plugin.StateSetParams) (plugin.Void, error) {
			served.Add(1)
			<-ctx.Done()
			return plugin.Void{}, nil
		})
		var calls sync.WaitGroup
		for _, size := range append(slices.Repeat([]int{smallText}, maxLargeCalls+2), 1) {
			calls.Go(func() {
				err := g.ask("state.set", plugin.StateSetParams{Value: plugin.JSON(strings.Repeat("x", size))})
				if plugin.CodeOf(err) != plugin.CodeCapabilityDenied {
					g.t.Error(err)
				}
			})
		}
		synctest.Wait()
		g.equal(int(served.Load()), maxLargeCalls+1)
		g.ok(g.revoke(g.t.Context(), api.PluginCapabilityParams{Plugin: "p", Capability: "plugin.state.write"}))
		calls.Wait()
	})
}

func TestEventsThatWereTrimmedAreReported(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		g.ok(g.disable(g.t.Context(), api.PluginSwitchParams{Plugin: "p"}))
		g.happen("a", "b", "c")
		g.ok(nil, g.Events.Trim(g.t.Context(), events.Bounds{Count: 2}))
		g.ok(g.enable(g.t.Context(), api.PluginSwitchParams{Plugin: "p"}))
		g.listen()
		g.after(0, "b c")
		g.undelivered("trimmed")
	})
}

func TestRevocationStopsEventsAlsoInFlight(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		capability := api.PluginCapabilityParams{Plugin: "p", Capability: "events.subscribe"}
		g.happen("slow", "a")
		g.after(0, "slow")
		g.ok(g.revoke(g.t.Context(), capability))
		g.happen("b")
		g.after(0, "")
		g.ok(g.grant(g.t.Context(), capability))
		g.happen("c")
		g.after(0, "c")
	})
}

func TestAFloodOfEventsIsPaced(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		began := time.Now()
		for range 30 { // each counts as 200
			g.ok(nil, g.ask("events.emit", plugin.EmitParams{Name: "n", Payload: plugin.JSON(strings.Repeat("x", 199<<10))}))
		}
		g.equal(time.Since(began).Round(time.Second), 10*time.Second)
	})
}

func TestStorageHasAQuota(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		key := func(name string) plugin.StateKey { return plugin.StateKey{ScopeKind: "instance", Key: name} }
		set := func(name string, size int) int {
			return plugin.CodeOf(g.ask("state.set", plugin.StateSetParams{StateKey: key(name), Value: plugin.JSON(strings.Repeat("x", size))}))
		}
		g.equal(set("a", maxStoredValue), plugin.CodeInvalidParams)
		g.ok(nil, g.DB.Write(func(tx *store.Tx) error { return chargeStorage(tx, "p", storageQuota-1500) }))
		g.equal(set("a", 1000), 0)
		g.equal(set("a", 1000), 0)
		g.equal(set("b", 1000), plugin.CodeInternal)
		g.ok(nil, g.ask("state.delete", key("a")))
		g.equal(set("b", 1000), 0)
	})
}

func TestOnlyTheNewestRecordsAreKept(t *testing.T) {
	withEventRig(t, func(g *eventRig) {
		g.ok(nil, g.DB.Write(func(tx *store.Tx) error {
			err := keepRecord(tx, "p", api.RecordActivity, "", "rare", nil)
			for n := range api.MaxPluginRecords + 5 {
				err = errors.Join(err, keepRecord(tx, "p", api.RecordMetric, "", fmt.Sprint(n), nil))
			}
			return err
		}))
		names, err := store.All(g.DB, store.Value[string], "SELECT name FROM plugin_records ORDER BY seq LIMIT 2")
		g.equal(fmt.Sprint(names, err), "[rare 5] <nil>")
	})
}

func TestSecretsAreRationedByTheMinuteAndCompany(t *testing.T) {
	var r resolutions
	now, allowed := time.Now(), 0
	for i := range 59 {
		if r.allow("a", now.Add(time.Duration(i)*time.Second)) {
			allowed++
		}
	}
	if later := now.Add(time.Minute); allowed != 30 || !r.allow("a", later) || r.allow("a", later) || !r.allow("b", later) {
		t.Fatal(allowed, r.recent)
	}
}

func TestASlowReaderOfAStreamLearnsWhatItMissed(t *testing.T) {
	var b streamBook
	ch := channel{"c", "n"}
	start := b.page(ch, 0).Cursor
	for range 6 {
		b.add(ch, streamMessage, make([]byte, maxStreamEvent))
	}
	if slow, quick := b.page(ch, start), b.page(ch, start+3); !slow.Missed || len(slow.Events) != 3 || quick.Missed || len(quick.Events) != 3 {
		t.Fatal(slow.Missed, len(slow.Events), quick.Missed, len(quick.Events))
	}
}

func TestAnAgentsActivityReachesPluginsWithoutItsQuestion(t *testing.T) {
	change := api.ActivityChange{Activity: api.Blocked, Reason: "private", Question: new(api.Question)}
	e, ok := shapeEvent(api.Event{Type: api.EventAgentActivity, SessionID: "s", Data: plugin.JSON(change)}, "home")
	if got := fmt.Sprintln(ok, e.EventType, e.CompanyID, e.EntityID, string(e.Payload)); got != `true session.activity home s {"activity":"blocked"}`+"\n" {
		t.Fatal(got)
	}
}

func TestASpanKeepsOnlyLikelyTimes(t *testing.T) {
	c := &Call{Plugin: new(Record), Invocation: &Invocation{Invocation: plugin.Invocation{Traceparent: "00-trace-parent-01"}}}
	now := time.Unix(1e9, 0)
	for _, tc := range []struct{ start, end, width time.Duration }{
		{-3 * time.Second, -time.Second, 2 * time.Second}, {-time.Second, -3 * time.Second, 0}, {-2 * time.Hour, 0, 0}, {0, time.Hour, 0},
	} {
		millis := func(d time.Duration) *float64 { return new(float64(now.Add(d).UnixMilli())) }
		s := clampSpan(c, plugin.SpanParams{StartTimeMs: millis(tc.start), EndTimeMs: millis(tc.end)}, now)
		if s.End.Sub(s.Start) != tc.width || s.TraceID != "trace" || s.ParentSpanID != "parent" {
			t.Errorf("%v gave %+v", tc, s)
		}
	}
}
