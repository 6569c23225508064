package provider

import (
	"context"
	"os"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

type provider struct {
	client   *client.Client
	work     activity
	ingress  ingresses
	logins   routes
	channels routes
}

// Run serves a host on standard input and output, until that shuts it down or goes away.
func Run(c *client.Client) error {
	p := &provider{client: c}
	w := &plugin.Worker{MultiCompanyConfig: true}

	serve(w, plugin.EnvironmentValidateConfig, validate)
	serve(w, plugin.EnvironmentProbe, p.probe)
	serve(w, plugin.EnvironmentAcquireLease, p.acquire)
	serve(w, plugin.EnvironmentResumeLease, p.resume)
	serve(w, plugin.EnvironmentReleaseLease, p.release)
	serve(w, plugin.EnvironmentDestroyLease, p.destroy)
	serve(w, plugin.EnvironmentRealizeWorkspace, p.realize)
	serve(w, plugin.EnvironmentExecute, p.execute)
	serve(w, plugin.EnvironmentRunnerIngressEndpoint, p.openIngress)
	serve(w, plugin.EnvironmentSyncIn, p.syncIn)
	serve(w, plugin.EnvironmentSyncOut, p.syncOut)

	serve(w, plugin.EnvironmentStartInteractiveSetup, p.startSetup)
	serve(w, plugin.EnvironmentGetInteractiveSetup, p.getSetup)
	serve(w, plugin.EnvironmentCancelInteractiveSetup, p.cancelSetup)
	serve(w, plugin.EnvironmentCaptureTemplate, p.captureTemplate)
	serve(w, plugin.EnvironmentDeleteTemplate, p.deleteTemplate)

	serve(w, plugin.LoginPTYOpen, p.openLogin)
	serve(w, plugin.LoginPTYInput, p.typeInLogin)
	serve(w, plugin.LoginPTYStop, p.stopLogin)
	serve(w, plugin.LoginPTYClose, p.logins.close)
	serve(w, plugin.DuplexChannelOpen, p.openChannel)
	serve(w, plugin.DuplexChannelWrite, p.writeChannel)
	serve(w, plugin.DuplexChannelStop, p.stopChannel)
	serve(w, plugin.DuplexChannelClose, p.channels.close)

	serve(w, plugin.Shutdown, func(ctx context.Context, _ *plugin.Host, _ struct{}) (plugin.Void, error) {
		return plugin.Void{}, p.work.endAll(ctx)
	})
	return w.Run()
}

// serve registers a handler, and gives berth's errors the protocol's codes.
func serve[P, R any](w *plugin.Worker, m plugin.WorkerMethod[P, R], f func(context.Context, *plugin.Host, P) (R, error)) {
	plugin.Handle(w, m, func(ctx context.Context, host *plugin.Host, params P) (R, error) {
		result, err := f(ctx, host, params)
		if wire.CodeOf(err) == wire.CodeInvalidArgument {
			err = plugin.Errorf(plugin.CodeInvalidParams, "%w", err)
		}
		return result, err
	})
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

func notFound(err error) bool { return wire.CodeOf(err) == api.CodeNotFound }

// inherited gives a sandbox the tools on the host's PATH. With no PATH it gets those of the user's login.
func inherited() *api.Inherit {
	if os.Getenv("PATH") == "" {
		return nil
	}
	inherit := &api.Inherit{Umask: 0o022, Env: [][]byte{[]byte("LANG=C.UTF-8")}}
	for _, v := range os.Environ() { // a sandbox keeps only the harmless ones
		inherit.Env = append(inherit.Env, []byte(v))
	}
	return inherit
}
