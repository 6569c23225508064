package cli

import (
	"cmp"
	"context"
	"encoding/json"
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

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: commandMissing}
	cmd.AddCommand(commands...)
	return cmd
}

func commandMissing(*cobra.Command, []string) error { return fmt.Errorf("a command is missing") }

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

// maxParams is as much as a message can carry.
const maxParams = 16 << 20

func (a *app) callCommand() *cobra.Command {
	var list bool
	cmd := a.changing("call [METHOD] [JSON]", "Call an API method, and print its result", func(ctx context.Context, args []string) error {
		if list {
			return a.listMethods()
		} else if len(args) == 0 {
			return usage("METHOD is missing; berth call --list names them all")
		}
		text, err := textArgument(append(args, "{}")[1], maxParams)
		if err != nil {
			return err
		}
		params := map[string]json.RawMessage{}
		if err := json.Unmarshal(text, &params); err != nil || params == nil {
			return usage("the parameters must be one JSON object, like '{\"session\":\"api\"}'")
		}
		if a.op != "" {
			params["operationId"], _ = json.Marshal(a.op)
		}
		var result json.RawMessage
		if err := a.client.Call(ctx, args[0], params, &result); err != nil {
			return err
		}
		return writeJSON(os.Stdout, result)
	})
	cmd.Example = `  berth call session.show '{"session":"api"}'`
	cmd.Flags().BoolVar(&list, "list", false, "list the methods")
	return cmd
}

func (a *app) listMethods() error {
	var list []map[string]string
	t := newTable("METHOD", "DOES")
	for _, m := range api.Methods() {
		list = append(list, map[string]string{"name": m.Name, "doc": m.Doc})
		t.add(m.Name, m.Doc)
	}
	return a.print(list, t.String)
}

func (a *app) versionCommand() *cobra.Command {
	return a.local("version", "Print berth's version", func(context.Context, []string) error {
		info := map[string]string{"version": version.String(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}
		return a.print(info, func() string { return "berth " + version.String() + "\n" })
	})
}
