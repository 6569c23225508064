package pluginhost_test

// The long waits of package environment, which only this package's workers can make short.

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environment"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const lateAnswer = "the provider's answer"

// leased starts the environment e with a lease in a state. Its provider takes a time to refuse a sync or a capture.
func leased(t *testing.T, state string, takes time.Duration) (call func(method string, params any) string) {
	slow := []string{plugin.EnvironmentSyncIn.Name, plugin.EnvironmentSyncOut.Name, plugin.EnvironmentCaptureTemplate.Name}
	h := pluginhost.Providing(t, slow, func(ctx context.Context, req *plugin.Request) (any, error) {
		switch req.Method {
		case plugin.EnvironmentExecute.Name: // the size of the archive
			return plugin.ExecuteResult{ExitCode: new(0), Stdout: "1"}, nil
		case slow[1], slow[2]:
			nap.For(ctx, takes)
			return nil, errors.New(lateAnswer)
		}
		return nil, nil
	})
	h.Sessions = new(session.Service)
	s, table := environment.New(h), dispatch.New(h.DB)
	t.Cleanup(s.Close)
	s.Bind(table)
	err := h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec(strings.Join(environment.Schema.Steps, "")+`
			INSERT INTO environments VALUES ('e', '{"name":"e","plugin":"p","driver":"d"}');
			INSERT INTO environment_leases VALUES ('l', 'e', json_object('id', 'l', 'environment', 'e', 'state', ?, 'remote', json('{}')))`, state)
		return err
	})
	if err = errors.Join(err, s.Start()); err != nil {
		t.Fatal(err)
	}
	return func(method string, params any) string {
		result, err := table.Serve(t.Context(), dispatch.Owner, &wire.Request{Method: method, Params: plugin.JSON(params)})
		if err != nil {
			return err.Error()
		}
		return string(plugin.JSON(result))
	}
}

func TestASyncAndACaptureHaveHalfAnHour(t *testing.T) {
	const limit, toAnswer = 30 * time.Minute, 2 * time.Minute // a capture's provider is told the limit
	for more, heard := range map[time.Duration]bool{-1: true, 1: false} {
		check := func(t *testing.T, outcome string) {
			if strings.Contains(outcome, lateAnswer) != heard || strings.Contains(outcome, "no answer in time") == heard {
				t.Errorf("%v from the limit: %s", more, outcome)
			}
		}
		synctest.Test(t, func(t *testing.T) {
			call := leased(t, api.LeaseRunning, limit+more)
			time.Sleep(limit + time.Second)
			check(t, call(api.EnvironmentList.Name, api.Empty{}))
		})
		synctest.Test(t, func(t *testing.T) {
			call := leased(t, api.LeaseSetup, limit+toAnswer+more)
			check(t, call(api.EnvironmentSetUp.Name, api.EnvironmentSetupParams{Environment: "e", Capture: true}))
		})
	}
}
