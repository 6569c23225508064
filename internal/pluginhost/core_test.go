package pluginhost

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// on returns a program that answers one method in its own way.
func on(method string, answer func(context.Context, *fakeRun) error) func(context.Context, *fakeRun, *plugin.Request) (any, error) {
	return func(ctx context.Context, run *fakeRun, req *plugin.Request) (any, error) {
		if req.Method != method {
			return nil, nil
		}
		return nil, answer(ctx, run)
	}
}

func neverAnswer(ctx context.Context, _ *fakeRun) error {
	<-ctx.Done()
	return ctx.Err()
}

func failWith(code int) func(context.Context, *fakeRun) error {
	return func(context.Context, *fakeRun) error { return plugin.Errorf(code, "no") }
}

func TestACrashLoopSpendsItsBudgetThoughEachStartSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("initialize", func(_ context.Context, run *fakeRun) error {
			time.AfterFunc(time.Second, func() { run.exit(proctree.Status{Code: 3}) })
			return nil
		}))
		g.equal(g.add().Status, api.PluginReady)
		time.Sleep(time.Minute)
		g.equal(len(g.allRuns()) <= maxRestarts, true) // the pauses grow
		time.Sleep(time.Hour)
		p := g.shown()
		g.equal(fmt.Sprint(p.Status, p.Restarts, len(g.allRuns()), p.RetryAt == nil, p.PID == nil), "error10 11 true true")
		g.equal(p.Error, "the worker exited with status 3; after 10 restarts it stays down until berth plugin restart p")

		g.ok(g.restartNow(t.Context(), api.PluginChangeParams{Plugin: "p"}))
		time.Sleep(time.Hour)
		g.equal(len(g.allRuns()), 22)
	})
}

func TestAFullDiskSpendsNoneOfTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, freed := newCoreRig(t, nil), time.Now().Add(10*time.Minute)
		g.spawn = func(ctx context.Context, r *Record) (*process, error) {
			if time.Now().Before(freed) {
				return nil, syscall.ENOSPC
			}
			return g.fakeSpawn(ctx, r)
		}
		g.equal(g.add().Status, api.PluginFailed)
		time.Sleep(time.Until(freed) + 2*fullDiskRetry)
		g.equal(g.shown().Status, api.PluginReady)
	})
}

func TestASteadyRunRestoresTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, nil)
		g.add()
		for range maxRestarts + 2 {
			time.Sleep(standardTiming.steady + time.Minute)
			g.lastRun().exit(proctree.Status{Code: 1})
		}
		time.Sleep(time.Second)
		g.equal(g.shown().Status, api.PluginReady)
		g.equal(g.shown().Restarts, maxRestarts+2)
	})
}

func TestARefusalToInitializeIsNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("initialize", failWith(plugin.CodeWorkerUnavailable))) // as other JSON-RPC libraries fail
		g.equal(g.add().Error, "the worker refused to initialize: no")
		time.Sleep(time.Hour)
		g.equal(len(g.allRuns()), 1)
	})
}

func TestASilentStartIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("initialize", neverAnswer))
		g.equal(g.add().Error, "the worker did not initialize within 30s")
		time.Sleep(time.Second)
		g.equal(len(g.allRuns()), 2)
	})
}

func TestAHungWorkerIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("health", neverAnswer))
		g.add()
		time.Sleep(time.Minute)
		g.equal(g.shown().Health.Status, "error")
		g.equal(g.shown().Restarts, 0)
		time.Sleep(time.Minute)
		g.equal(g.allRuns()[0].story(), "initialize health health health SIGTERM")
		g.equal(g.shown().Restarts, 1)
	})
}

func TestShutdownEscalates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("shutdown", neverAnswer))
		g.stubborn = true
		g.add()
		synctest.Wait()
		g.ok(g.disable(t.Context(), api.PluginSwitchParams{Plugin: "p"}))
		g.equal(g.lastRun().story(), "initialize health shutdown SIGTERM SIGKILL")
		g.equal(g.shown().Status, api.PluginDisabled)
	})
}

func TestAWorkerThatCannotChangeItsConfigIsRestarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("configChanged", failWith(plugin.CodeNotImplemented)))
		g.add()
		synctest.Wait()
		g.ok(g.configure(t.Context(), api.PluginConfigureParams{Plugin: "p", Config: json.RawMessage(`{"a":1}`)}))
		synctest.Wait()
		g.equal(g.allRuns()[0].story(), "initialize health validateConfig configChanged shutdown")
		g.equal(g.allRuns()[1].story(), "initialize configChanged health")
		g.equal(g.shown().Companies[0].ConfigError, "")
	})
}

func TestRevocationEndsCallsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, on("getData", neverAnswer))
		serve(g.Service, plugin.StateGet, func(ctx context.Context, _ *Call, _ plugin.StateKey) (json.RawMessage, error) {
			<-ctx.Done()
			return plugin.JSON("too late"), nil
		})
		capability := api.PluginCapabilityParams{Plugin: "p", Capability: plugin.StateGet.Capability}
		g.add(capability.Capability, "goals.read")
		codes := make(chan int, 2)
		get := func(params plugin.Object) {
			codes <- plugin.CodeOf(g.lastRun().conn.Call(t.Context(), nil, "state.get", params, nil))
		}
		go get(nil)
		go func() {
			ctx, w, company, done, err := g.reach(t.Context(), "p", "", capability.Capability)
			if err == nil {
				defer done()
				_, err = Invoke(ctx, w, company, plugin.GetData, plugin.GetDataParams{}, callTimeout)
			}
			codes <- plugin.CodeOf(err)
		}()
		synctest.Wait()
		g.ok(g.revoke(t.Context(), api.PluginCapabilityParams{Plugin: "p", Capability: "goals.read"}))
		synctest.Wait()
		g.equal(len(codes), 0)

		g.ok(g.revoke(t.Context(), capability))
		g.equal(<-codes, plugin.CodeCapabilityDenied)
		g.equal(<-codes, plugin.CodeCapabilityDenied)
		get(plugin.Object{"companyId": "another"}) // the capability is checked first
		g.equal(<-codes, plugin.CodeCapabilityDenied)
		_, _, _, _, err := g.reach(t.Context(), "p", "", capability.Capability)
		g.equal(wire.CodeOf(err), api.CodeForbidden)

		g.ok(g.grant(t.Context(), capability))
		for _, params := range []plugin.Object{
			{"companyId": "another"}, {"COMPANYID": "another"}, {"scopeKind": "company", "scopeId": "another"},
			{"filter": plugin.Object{"companyId": "another"}},
		} {
			get(params)
			g.equal(<-codes, plugin.CodeScopeDenied)
		}
		go get(nil)
		synctest.Wait()
		// With another company the worker stays, and so is there to be told.
		slot, _ := g.find("p")
		g.ok(nil, g.update(slot, func(r *Record) error { r.Companies = append(r.Companies, "another"); return nil }))
		g.ok(g.disable(t.Context(), api.PluginSwitchParams{Plugin: "p", Company: "default"}))
		g.equal(<-codes, plugin.CodeScopeDenied)
	})
}

func TestAnUpgradeKeepsRevocationsAndOnlyItsOwnPackage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, nil)
		first := g.add("goals.read", "goals.create", "issues.read")
		g.ok(g.revoke(t.Context(), api.PluginCapabilityParams{Plugin: "p", Capability: "goals.create"}))
		second := g.add("goals.read", "goals.create", "agents.read")
		g.equal(fmt.Sprint(second.Granted), "[goals.read agents.read]")
		g.equal(second.UUID, first.UUID)
		packages, _ := os.ReadDir(g.slots()[0].Record().Home)
		g.equal(len(packages), 1)
	})
}

func TestTheLogIsBounded(t *testing.T) {
	var book logBook
	book.copy("stderr", strings.NewReader(strings.Repeat("old\n", 5000)+strings.Repeat("é", 1<<20)+"\n\xffend"))
	page := book.page(0, api.MaxPluginLogLines)
	long, last := page.Lines[len(page.Lines)-2], page.Lines[len(page.Lines)-1]
	if len(book.lines) != api.MaxPluginLogLines || len(long.Message) > api.MaxPluginLogLine || !strings.HasSuffix(long.Message, "é…") {
		t.Fatal(len(book.lines), len(long.Message))
	}
	if rest := book.page(long.Cursor, 10).Lines; len(rest) != 1 || last.Message != "?end" || len(book.page(page.Cursor, 10).Lines) != 0 {
		t.Fatal(rest)
	}
}

func TestTheLogOutlastsTheDaemon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newCoreRig(t, nil)
		g.add()
		g.Close()
		before, err := g.logs(t.Context(), api.PluginLogsParams{Plugin: "p"})
		g.ok(nil, err)
		time.Sleep(time.Second)
		g.ctx, g.stop = context.WithCancel(t.Context())
		g.ok(nil, g.Start())
		synctest.Wait()
		for after, want := range map[int64]int{0: 2, before.Cursor: 1} {
			page, err := g.logs(t.Context(), api.PluginLogsParams{Plugin: "p", After: after})
			g.ok(nil, err)
			g.equal(len(page.Lines), want)
		}
	})
}

func TestANewRuleRevivesAFailedWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g *coreRig
		g = newCoreRig(t, func(context.Context, *fakeRun, *plugin.Request) (any, error) {
			if len(g.slots()[0].Record().Allow) == 0 {
				return nil, plugin.Errorf(plugin.CodeWorkerError, "no network")
			}
			return nil, nil
		})
		g.equal(g.add().Status, api.PluginFailed)
		p, err := g.changeRules(proxy.Allow)(t.Context(), api.PluginRulesParams{Plugin: "p", Rules: []string{"example.test"}})
		g.ok(p, err)
		g.equal(p.Status, api.PluginReady)
	})
}
