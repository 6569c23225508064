package pluginhost

// Environment drivers, as package environment reaches them.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const driverCapability = "environment.drivers.register"

// confinedStaging is where a sandbox shows the staging folder.
const confinedStaging = "/staging"

func (h *Service) driversFeature() feature {
	return feature{
		bind:    h.bindChannels,
		prepare: clearStaging,
		attend:  func(context.Context, *Worker) { h.DriversChanged.Ring() },
		changed: func(_, _ *Record) { h.DriversChanged.Ring() },
	}
}

func (r *Record) staging() string { return filepath.Join(r.Home, "staging") }

func clearStaging(_ context.Context, r *Record, _ *plugin.InitializeParams) error {
	if discard(r.staging()); len(r.Manifest.EnvironmentDrivers) == 0 {
		return nil
	}
	return os.MkdirAll(r.staging(), 0o700)
}

// stagingMount returns the mount through which a confined provider syncs, if the plugin is one.
func (r *Record) stagingMount() []box.Mount {
	source, err := filepath.EvalSymlinks(r.staging())
	if err != nil {
		return nil
	}
	return []box.Mount{{Source: source, Target: confinedStaging, Writable: true}}
}

// FindDriver returns the plugin and the key of a driver that is named as KEY or PLUGIN:KEY.
func (h *Service) FindDriver(name string) (id, key string, err error) {
	var all, found []string
	for _, s := range h.slots() {
		r := s.Record()
		for _, d := range r.Manifest.EnvironmentDrivers {
			full := r.ID + ":" + d.DriverKey
			if all = append(all, full); name == full || name == d.DriverKey {
				id, key, found = r.ID, d.DriverKey, append(found, full)
			}
		}
	}
	switch {
	case len(all) == 0:
		err = wire.Errorf(api.CodeNotFound, "no plugin provides environments; install one with berth plugin install")
	case len(found) == 0:
		err = wire.Errorf(api.CodeNotFound, "there is no driver %.80q; choose from %s", name, strings.Join(all, ", "))
	case len(found) > 1:
		err = wire.Errorf(api.CodeAmbiguous, "several plugins have the driver %s; choose from %s", name, strings.Join(found, ", "))
	}
	return id, key, err
}

// A Driver is one of a running worker's environment drivers, for one company.
type Driver struct {
	plugin.EnvironmentDriver
	// Staging is a folder for the files of a sync, which the worker knows as StagingSeen, and can change at any time.
	Staging, StagingSeen string

	worker  *Worker
	company string
}

// WithDriver runs use with a context that ends if the plugin loses the company, or the right to provide environments.
func (h *Service) WithDriver(ctx context.Context, id, key, company string, use func(context.Context, *Driver) error) error {
	ctx, w, company, done, err := h.reach(ctx, id, company, driverCapability)
	if err != nil {
		return err
	}
	defer done()
	r := w.Record()
	i := slices.IndexFunc(r.Manifest.EnvironmentDrivers, func(d plugin.EnvironmentDriver) bool { return d.DriverKey == key })
	if i < 0 {
		return wire.Errorf(api.CodeNotFound, "this version of %s has no driver %s", id, key)
	}
	d := &Driver{r.Manifest.EnvironmentDrivers[i], r.staging(), confinedStaging, w, company}
	if d.Staging, err = filepath.EvalSymlinks(d.Staging); err != nil {
		return err
	} else if r.Trusted {
		d.StagingSeen = d.Staging
	}
	return explain(id, use(ctx, d))
}

// Workspace returns the real path of a folder, if a provider may be given its files and change them.
func (h *Service) Workspace(path string) (string, error) { return h.grantable(path, true) }

// Supports reports whether the worker has all of some methods.
func (d *Driver) Supports(methods ...string) bool {
	return !slices.ContainsFunc(methods, func(m string) bool { return !d.worker.Supports(m) })
}

// Ask is [Invoke] for a driver's company. Its errors are berth's.
func Ask[P, R any](ctx context.Context, d *Driver, m plugin.WorkerMethod[P, R], params P, timeout time.Duration) (R, error) {
	result, err := Invoke(ctx, d.worker, d.company, m, params, timeout)
	return result, explain(d.worker.Record().ID, err)
}

type logKey struct{}

// WithLog has the execute.log of a call that is made with the returned context given to log, in order, until the call returns.
func WithLog(ctx context.Context, log func(stderr bool, chunk string)) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

// executeLog goes by the host's record of the invocation, and by nothing that the worker says.
func executeLog(_ context.Context, w *Worker, req *plugin.Request) (any, error) {
	inv := w.invocation(req.InvocationID)
	if inv == nil || inv.Method != plugin.EnvironmentExecute.Name {
		return nil, plugin.Errorf(plugin.CodeScopeDenied, "it belongs to no open environmentExecute")
	} else if inv.log == nil {
		return nil, nil
	}
	var p plugin.ExecuteLogParams
	if err := req.Decode(&p); err != nil {
		return nil, err
	} else if p.Stream != "stdout" && p.Stream != "stderr" {
		return nil, plugin.Errorf(plugin.CodeInvalidParams, "stream is stdout or stderr, not %.80q", p.Stream)
	}
	inv.log(p.Stream == "stderr", p.Chunk)
	return nil, nil
}
