package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) psCommand() *cobra.Command {
	return a.command("ps SESSION", "Show a session's process tree", func(ctx context.Context, args []string) error {
		processes, err := client.Do(ctx, a.client, api.SessionProcesses, api.Target{Session: args[0]})
		if err != nil {
			return err
		}
		return a.print(processes, func() string { return processTree(processes).String() })
	})
}

func processTree(processes []api.Process) table {
	children := map[int][]api.Process{}
	inTree := map[int]bool{}
	for _, p := range processes { // parents come first
		parent := p.ParentPID
		if inTree[p.PID] = true; !inTree[parent] {
			parent = 0
		}
		children[parent] = append(children[parent], p)
	}
	t := newTable("PID", "PPID", "PGID", "STATE", "COMMAND")
	var walk func(parent int, indent string)
	walk = func(parent int, indent string) {
		for _, p := range children[parent] {
			t.add(p.PID, p.ParentPID, p.PGID, p.State, indent+commandLine(p.Argv))
			walk(p.PID, indent+"  ")
		}
	}
	walk(0, "")
	return t
}
