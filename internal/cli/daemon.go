package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/daemon"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/version"
)

func (a *app) daemonCommand() *cobra.Command {
	start := func(ctx context.Context, _ []string) error {
		status, err := client.Do(ctx, a.client, api.DaemonStatus, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(status, nil)
	}
	return group("daemon", "Manage the daemon, which starts by itself when needed",
		a.daemonRunCommand(),
		a.stdioCommand(),
		a.local("start", "Start the daemon, unless it is running", start),
		a.local("status", "Say whether the daemon is running", func(ctx context.Context, _ []string) error {
			status, err := launcher.Status(ctx, a.home)
			if err != nil {
				return err
			}
			return a.print(status, func() string { return describeDaemon(status) + "\n" })
		}),
		a.local("stop", "Stop the daemon; sessions keep running", func(ctx context.Context, _ []string) error {
			stopped, err := launcher.Stop(ctx, a.home)
			if err != nil {
				return err
			}
			return a.print(map[string]bool{"stopped": stopped}, nil)
		}),
		a.local("restart", "Replace the daemon; sessions keep running", func(ctx context.Context, args []string) error {
			if _, err := launcher.Stop(ctx, a.home); err != nil {
				return err
			}
			return start(ctx, args)
		}),
	)
}

func (a *app) daemonRunCommand() *cobra.Command {
	var systemd bool
	cmd := a.local("run", "Run the daemon in the foreground", func(ctx context.Context, _ []string) error {
		if err := launcher.Outside(); err != nil {
			return err
		}
		launcher.KeepDescriptors()
		if systemd {
			return launcher.Serve(ctx, a.home, daemon.Run)
		}
		return daemon.Run(ctx, a.home, func() { fmt.Fprintf(os.Stderr, "berth %s is serving %s\n", version.String(), plain(a.home.Dir)) })
	})
	cmd.Flags().BoolVar(&systemd, "systemd", false, "run as the user unit berth.service, in place of any daemon that is not newer")
	return cmd
}

func describeDaemon(d api.Daemon) string {
	if !d.Running {
		return "not running"
	}
	return fmt.Sprintf("running: pid %d, version %s, socket %s", *d.PID, *cmp.Or(d.Version, new("unknown (it does not answer)")), plain(d.Socket))
}

func (a *app) versionCommand() *cobra.Command {
	return a.local("version", "Print berth's version", func(context.Context, []string) error {
		info := map[string]string{"version": version.String(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}
		return a.print(info, func() string { return "berth " + version.String() + "\n" })
	})
}
