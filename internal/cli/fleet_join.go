package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/natslink"
)

func (a *app) fleetCommand() *cobra.Command {
	leave := a.changing("leave", "Leave the fleet; sessions keep running", func(ctx context.Context, _ []string) error {
		left, err := client.Do(ctx, a.client, api.FleetLeave, api.LeaveParams{Op: a.operation()})
		if err != nil {
			return err
		} else if left.Reason != "" {
			fmt.Fprintf(os.Stderr, "berth: left, but the name %s was not freed: %s\n", left.Node, left.Reason)
		}
		return a.print(left, nil)
	})
	return group("fleet", "Join many machines through NATS", a.fleetInitCommand(), a.fleetSetupCommand(), a.fleetJoinCommand(),
		a.command("ls", "List the fleet's nodes", a.listFleet), leave)
}

// printPlan prints where a fleet's files are, or for people, the next steps.
func (a *app) printPlan(dir string, p natslink.Plan, steps string) error {
	creds := map[string]string{}
	for node := range p.Nodes {
		creds[node] = filepath.Join(dir, natslink.CredentialFile(node))
	}
	return a.print(map[string]any{"url": p.URL(), "servers": p.Servers, "credentials": creds}, func() string {
		return steps + fmt.Sprintf("Copy %s to each node, and run there:\n  berth fleet join %s --node NAME --creds NAME.creds\n",
			filepath.Join(dir, natslink.CredentialFile("NAME")), p.URL())
	})
}

func (a *app) fleetInitCommand() *cobra.Command {
	var servers, add, remove []string
	cmd := a.local("init DIR", "Write the NATS servers' configuration and a credential for each node", func(_ context.Context, args []string) error {
		p, err := natslink.Init(args[0], servers, add, remove)
		if err != nil {
			return err
		}
		steps := "The nodes are " + strings.Join(p.Names(), ", ") + ".\n"
		for i, server := range p.Servers {
			steps += fmt.Sprintf("Copy %s to %s.\n", filepath.Join(args[0], natslink.ServerDir(i)), server)
		}
		return a.printPlan(args[0], p, steps+"Run this in each server's folder, or restart one that runs already:\n  nats-server -c nats.conf\n"+
			"Then, here:\n  berth fleet setup "+args[0]+"\n")
	})
	cmd.Long = cmd.Short + ".\n\nRun it again on the same folder to add or remove nodes. The others keep their credentials."
	cmd.Flags().StringSliceVar(&servers, "server", nil, "a server's `HOST[:PORT]` as the nodes reach it; give one or three")
	cmd.Flags().StringSliceVar(&add, "node", nil, "add nodes, by `NAME`")
	cmd.Flags().StringSliceVar(&remove, "remove", nil, "revoke nodes, by `NAME`")
	return cmd
}

func (a *app) fleetSetupCommand() *cobra.Command {
	var wait time.Duration
	cmd := a.local("setup DIR", "Create the fleet's streams on its running servers", func(ctx context.Context, args []string) error {
		p, err := natslink.Setup(ctx, args[0], wait)
		if err != nil {
			return err
		}
		return a.printPlan(args[0], p, "The servers are ready.\n")
	})
	cmd.Flags().DurationVar(&wait, "timeout", 30*time.Second, "wait this `DURATION` for the servers")
	return cmd
}

func (a *app) fleetJoinCommand() *cobra.Command {
	var p api.JoinParams
	var creds string
	cmd := a.changing("join NATS-URL", "Share this machine's session list and mail with a fleet", func(ctx context.Context, args []string) error {
		if p.Op, p.URL = a.operation(), args[0]; p.Node == "" {
			return usage("give this machine's name with --node")
		}
		if creds != "" {
			text, err := os.ReadFile(creds)
			if err != nil {
				return usage("cannot read --creds: %v", err)
			}
			p.Credential = strings.ToValidUTF8(string(text), "") + "\n" // never empty, which would mean none
		}
		joined, err := client.Do(ctx, a.client, api.FleetJoin, p)
		if err != nil {
			return err
		} else if joined.Open {
			note("that server asks for no credential, so whoever reaches it can act as any node")
		}
		return a.print(joined, nil)
	})
	cmd.Flags().StringVar(&p.Node, "node", "", "this machine's `NAME`")
	cmd.Flags().StringVar(&creds, "creds", "", "this node's `FILE` from berth fleet init; it is kept, so the file can go")
	cmd.Flags().BoolVar(&p.AllowControl, "allow-control", false, "let every node read, type into and start sessions here, as this user")
	cmd.Flags().BoolVar(&p.Replace, "replace", false, "take the name from the machine that has it")
	return cmd
}

// listFleet lists this node, and then the others.
func (a *app) listFleet(ctx context.Context, _ []string) error {
	self, err := client.Do(ctx, a.client, api.FleetStatus, api.Empty{})
	if err != nil {
		return err
	}
	known, err := client.Do(ctx, a.client, api.NodeList, api.NodeListParams{})
	if err != nil {
		return err
	}
	nodes := slices.DeleteFunc(known.Nodes, func(n api.Node) bool { return n.Via != api.ViaNATS })
	if self.Joined {
		sessions, err := client.Do(ctx, a.client, api.SessionList, api.ListParams{})
		if err != nil {
			return err
		}
		n := api.Node{Name: self.Node, Via: api.ViaNATS, URL: self.URL, State: api.NodeOffline, Reason: self.Reason, Control: self.AllowControl}
		n.Running = len(slices.DeleteFunc(sessions, func(s api.Session) bool { return s.Status != api.Running }))
		if self.Connected {
			n.State, n.LastSeen = api.NodeOnline, new(time.Now().UTC())
		}
		nodes = slices.Insert(nodes, 0, n)
	}
	return a.print(nodes, func() string {
		if !self.Joined {
			return "This machine is in no fleet; see berth fleet join --help.\n"
		}
		t := newTable("NODE", "STATE", "RUNNING", "CONTROL", "SEEN", "NOTE")
		for i, n := range nodes {
			state, control, seen := cell{n.State, red}, "no", "-"
			if n.State == api.NodeOnline {
				state = cell{text: n.State}
			} else if n.LastSeen != nil {
				seen = age(*n.LastSeen) + " ago"
			}
			if n.Control {
				control = "yes"
			}
			if i == 0 {
				n.Reason = strings.TrimSuffix("this machine: "+n.Reason, ": ")
			}
			t.add(n.Name, state, fmt.Sprint(n.Running), control, seen, n.Reason)
		}
		return t.String()
	})
}
