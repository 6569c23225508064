package provider

import (
	"context"
	"io"

	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/plugin"
)

type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f(p) }

// openChannel joins a command's standard input and output to the host. Its standard error is discarded.
func (p *provider) openChannel(ctx context.Context, host *plugin.Host, o plugin.DuplexOpenParams) (plugin.Channel, error) {
	return p.open(ctx, host, &p.channels, o.HostRouteID, o.CompanyID, o.ProviderLeaseID, func(u use, r *route, input io.Reader, started func()) error {
		ran := false
		end, err := p.run(u.ctx, u.box, runner.Command{
			Argv: o.Command, Stdin: input, Started: func() { ran = true; started() },
			Stdout: writerFunc(func(chunk []byte) error {
				return tell(r, host, plugin.DuplexChannelData, plugin.DuplexDataParams{Channel: r.Channel, Chunk: chunk})
			}),
		})
		if !ran {
			return err
		}
		exit := plugin.DuplexExitParams{Channel: r.Channel}
		if err == nil {
			exit.ExitCode = exitCode(end)
		} else { // a stop is an exit, by a signal; the sandbox's end is not
			exit.TransportClosed = context.Cause(u.ctx) != context.Canceled //nolint:errorlint // that very cause
		}
		_ = tell(r, host, plugin.DuplexChannelExit, exit) // the host may be gone
		return nil
	})
}

func (p *provider) writeChannel(_ context.Context, _ *plugin.Host, w plugin.DuplexWriteParams) (plugin.Void, error) {
	r, err := p.channels.pair(w.Channel)
	if err == nil {
		r.write(w.Data)
	}
	return plugin.Void{}, err
}

func (p *provider) stopChannel(_ context.Context, _ *plugin.Host, c plugin.Channel) (plugin.Void, error) {
	r, err := p.channels.pair(c)
	if err == nil {
		r.stop()
	}
	return plugin.Void{}, err
}
