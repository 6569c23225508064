// Package cli is the berth command: it parses arguments, calls the client and
// prints. Scripts depend on its names, flags, JSON fields and exit statuses.
package cli

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/daemon"
	_ "github.com/berth/berth/internal/early" // holders, keepers and runners never get to Main
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/minder"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// Main runs this process as what its name says it is, and returns its exit status.
func Main() int {
	switch os.Args[0] {
	case box.WardenName:
		return warden.Main()
	case layer.CopierName:
		return layer.Main()
	case minder.Name:
		return minder.Main()
	case proctree.DaemonName:
		if err := launcher.Started(daemon.Run); err != nil {
			fmt.Fprintln(os.Stderr, "berth:", err)
			return statusFailed
		}
		return 0
	}
	if asksVersion(os.Args[1:]) {
		fmt.Println("berth", version.String())
		return 0
	}
	a := &app{failure: statusFailed}
	cmd, err := a.rootFor(os.Args[1:]).ExecuteContextC(context.Background())
	if err != nil && !a.began { // cobra refused the command line
		a.json = a.json || wantsJSON(os.Args[1:])
		err = misuse(cmd, os.Args[1:], err)
	}
	return a.report(err)
}

// wantsJSON finds --json in arguments that could not be parsed.
func wantsJSON(args []string) bool {
	for _, arg := range args {
		if arg == "--" || arg == "--json" {
			return arg == "--json"
		}
	}
	return false
}

// An app is one run of a command.
type app struct {
	json    bool
	op      string
	began   bool // the command line was parsed
	failure int  // the exit status for berth's own failures

	home   home.Home
	config config.Config
	client *client.Client
	host   remote
	dialed atomic.Bool // a later connection may be made under a full screen
}

// An action is what a command does.
type action func(ctx context.Context, args []string) error

// local returns a command that works whatever is wrong with the daemon or the
// configuration. use names its arguments, and so sets their number: [X] may be
// left out, and X… may be repeated.
func (a *app) local(use, short string, do action) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: arity(use)}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.began = true
		if cmd.Flags().Changed("op") {
			if err := api.CheckOperationID(a.op); err != nil {
				return err
			}
		}
		if err := a.open(); err != nil {
			return err
		}
		defer a.client.Close()
		if a.host.given() {
			if runsThere(cmd) {
				return a.runThere(cmd)
			}
			cmd.SetContext(a.withHostPaths(cmd.Context()))
		}
		a.workingOn(cmd, args)
		defer busy.clear()
		return do(cmd.Context(), args)
	}
	cmd.ValidArgsFunction = a.completer(use)
	return cmd
}

// command is local for a command that uses the daemon.
func (a *app) command(use, short string, do action) *cobra.Command {
	return a.local(use, short, func(ctx context.Context, args []string) (err error) {
		if a.config, err = config.Load(a.home.Config); err != nil {
			return err
		}
		return do(ctx, args)
	})
}

// changing is command for one that takes an operation id.
func (a *app) changing(use, short string, do action) *cobra.Command {
	cmd := a.command(use, short, do)
	cmd.Flags().StringVar(&a.op, "op", "", "an operation `ID`: repeating the command with it changes nothing more")
	return cmd
}

func (a *app) open() (err error) {
	a.home, err = home.Find(os.Getenv)
	a.client = a.newClient()
	return err
}

func (a *app) newClient() *client.Client {
	return client.New(&client.Options{Connect: a.connect, Remote: a.host.given()})
}

func (a *app) connect(ctx context.Context) (*wire.Peer, error) {
	if a.host.given() {
		return a.host.connect(ctx)
	} else if !a.dialed.Swap(true) {
		defer a.working("waiting for the daemon, which may be starting or migrating its database")()
	}
	return launcher.Connect(ctx, a.home)
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: commandMissing}
	cmd.AddCommand(commands...)
	return cmd
}

func commandMissing(*cobra.Command, []string) error { return fmt.Errorf("a command is missing") }

// companyFlag adds --company to a command.
func companyFlag(cmd *cobra.Command, company *string, usage string) *cobra.Command {
	cmd.Flags().StringVar(company, "company", "", usage)
	return cmd
}
