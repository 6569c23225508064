package cli

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) sandboxNetworkCommands() []*cobra.Command {
	rules := func(method api.Method[api.SandboxRulesParams, api.Sandbox]) action {
		return func(ctx context.Context, args []string) error {
			return do(ctx, a, method, api.SandboxRulesParams{Op: a.operation(), Sandbox: args[0], Rules: args[1:]})
		}
	}
	allow := a.changing("allow BOX HOST[:PORT]…", "Let a sandbox reach more hosts", rules(api.SandboxAllow))
	allow.Long = `Let a sandbox reach more hosts, at once.

HOST is a name, *.NAME for all names under one, or an address. With no PORT it
is open on every port. A name that leads to a loopback or private address also
needs a rule for that address.`
	deny := a.changing("deny BOX HOST[:PORT]…", "Take rules from a sandbox, and close the connections that used them", rules(api.SandboxDeny))
	deny.Long = `Take rules from a sandbox, and close the connections that used them.

Every rule within HOST[:PORT] goes. If a wider rule would keep the host open,
nothing changes, and the error names that rule.`
	return []*cobra.Command{allow, deny, a.sandboxRefusalsCommand(), a.sandboxPortCommand()}
}

func (a *app) sandboxRefusalsCommand() *cobra.Command {
	return a.command("refusals BOX", "List the hosts that a sandbox was lately refused", func(ctx context.Context, args []string) error {
		refusals, err := client.Do(ctx, a.client, api.SandboxRefusals, api.SandboxTarget{Sandbox: args[0]})
		if err != nil {
			return err
		}
		return a.print(refusals, func() string {
			var t table // one with headings would be cut to fit, and a cut command is no use
			t.add("AGE", "HOST", "REASON", "FIX")
			for _, r := range refusals {
				fix := cell{text: commandLine([]string{"berth", "sandbox", "allow", r.Sandbox, r.Rule})}
				if r.Allowed {
					fix = cell{"allowed since", dim}
				} else if r.Rule == "" {
					fix = cell{"none", dim}
				}
				t.add(age(r.Time), net.JoinHostPort(r.Host, strconv.Itoa(r.Port)), r.Reason, fix)
			}
			return t.String()
		})
	})
}

func (a *app) sandboxPortCommand() *cobra.Command {
	var p api.SandboxPortParams
	cmd := a.changing("port BOX PORT", "Forward a loopback port of the host into a sandbox", func(ctx context.Context, args []string) (err error) {
		p.Op, p.Sandbox = a.operation(), args[0]
		if p.Port, err = strconv.Atoi(args[1]); err != nil {
			return usage("bad port %q: give the number of the one inside, and choose the host's with --host-port", args[1])
		}
		port, err := client.Do(ctx, a.client, api.SandboxPort, p)
		if err != nil {
			return err
		} else if p.Close {
			return a.print(port, nil)
		}
		a.warnOfCookies(ctx)
		return a.print(port, func() string { return fmt.Sprintln(port.Address) })
	})
	cmd.Long = `Forward a loopback port of the host to PORT in a sandbox, and print its address.

The forwarding lasts until --close, across restarts of the daemon and the sandbox.`
	cmd.Flags().IntVar(&p.HostPort, "host-port", 0, "the host's `PORT` (default: the same if it is free, else any)")
	cmd.Flags().BoolVar(&p.Close, "close", false, "stop forwarding it")
	return cmd
}
