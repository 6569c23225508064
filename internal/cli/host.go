package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) hostCommand() *cobra.Command {
	add := a.changing("add NODE ADDRESS", "Make a machine that ssh reaches a node of this one's lists", func(ctx context.Context, args []string) error {
		n, err := client.Do(ctx, a.client, api.HostAdd, api.HostParams{Op: a.operation(), Name: args[0], URL: args[1], SSHAuthSock: a.sshAgent()})
		if err != nil {
			return err
		}
		if n.State != api.NodeOnline && !a.json {
			a.warn(fmt.Errorf("%s is added, but offline: %s", n.Name, n.Reason))
		}
		return a.print(n, nil)
	})
	add.Long = `Make a machine a node: its sessions are in berth ls --fleet, top and the console,
and NAME@NODE names one. ADDRESS is ssh://[USER@]HOST[:PORT][?berth=PATH&home=FOLDER].

The daemon runs your ssh, which must get in without asking anything.`
	return group("host", "Reach other machines over ssh", add,
		a.command("ls", "List the hosts", func(ctx context.Context, _ []string) error {
			list, err := a.nodes(ctx, api.NodeListParams{})
			if err != nil {
				return err
			}
			hosts := slices.DeleteFunc(list.Nodes, func(n api.Node) bool { return n.Via != api.ViaSSH })
			return a.print(hosts, nodeTable(hosts).String)
		}),
		a.changing("rm NODE", "Forget a host; its sessions keep running", func(ctx context.Context, args []string) error {
			return do(ctx, a, api.HostRemove, api.HostTarget{Op: a.operation(), Name: args[0]})
		}),
	)
}

// sshAgent returns the user's agent, if it is on the daemon's machine.
func (a *app) sshAgent() string {
	if a.host.given() {
		return ""
	}
	return os.Getenv("SSH_AUTH_SOCK")
}

// nodes lists the other machines as they are now.
func (a *app) nodes(ctx context.Context, p api.NodeListParams) (api.Nodes, error) {
	p.Fresh, p.SSHAuthSock = true, a.sshAgent()
	return client.Do(ctx, a.client, api.NodeList, p)
}

func nodeTable(nodes []api.Node) table {
	t := newTable("NODE", "STATE", "SEEN", "RUNNING", "VERSION", "ADDRESS", "PROBLEM")
	for _, n := range nodes {
		state := cell{n.State, green}
		if n.State != api.NodeOnline {
			state.style = red
		}
		t.add(n.Name, state, lastSeen(n), n.Running, n.Version, n.URL, n.Reason)
	}
	return withoutEmptyColumns(t)
}

func lastSeen(n api.Node) string {
	if n.LastSeen == nil {
		return "never"
	}
	return age(*n.LastSeen)
}
