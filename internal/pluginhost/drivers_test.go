package pluginhost

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// Providing returns a host whose plugin p has the driver d, with some methods. It is also for the tests outside this package.
func Providing(t *testing.T, methods []string, answer func(context.Context, *plugin.Request) (any, error)) *Service {
	g := newCoreRig(t, func(ctx context.Context, _ *fakeRun, req *plugin.Request) (any, error) {
		if req.Method == "initialize" {
			return plugin.Object{"ok": true, "supportedMethods": methods}, nil
		}
		return answer(ctx, req)
	})
	g.timing.healthEvery = 24 * time.Hour // to spare the work
	g.features = append(g.features, g.driversFeature())
	dir, err := g.stage()
	g.ok(nil, err)
	m := plugin.Manifest{ID: "p", Capabilities: []string{driverCapability}, EnvironmentDrivers: []plugin.EnvironmentDriver{{DriverKey: "d", SupportsTemplateCapture: true}}}
	g.ok(g.admit(t.Context(), dir, m, func(_, _ *Record) error { return nil }))
	return g.Service
}

func TestAChannelHasThirtySecondsToOpen(t *testing.T) {
	for takes, opens := range map[time.Duration]bool{30*time.Second - 1: true, 30*time.Second + 1: false} {
		synctest.Test(t, func(t *testing.T) {
			h := Providing(t, nil, func(ctx context.Context, req *plugin.Request) (any, error) {
				if req.Method != plugin.DuplexChannelOpen.Name {
					return nil, nil
				}
				nap.For(ctx, takes)
				c := plugin.Channel{WorkerSessionID: "w"}
				err := req.Decode(&c)
				return c, err
			})
			err := h.WithDriver(t.Context(), "p", "d", "", func(ctx context.Context, d *Driver) error {
				_, err := d.OpenChannel(ctx, plugin.DuplexOpenParams{}, nil)
				return err
			})
			if opens && err != nil || !opens && wire.CodeOf(err) != wire.CodeDeadline {
				t.Errorf("after %v: %v", takes, err)
			}
		})
	}
}
