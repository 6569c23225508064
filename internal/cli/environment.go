package cli

// The commands for environments, and the relay that is the program of a session in one.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

func (a *app) environmentCommand() *cobra.Command {
	var company string
	var force bool
	add := a.changing("add NAME DRIVER [JSON]", "Name a plugin's driver with a config; - reads that", func(ctx context.Context, args []string) error {
		p := api.EnvironmentAddParams{Op: a.operation(), Name: args[0], Driver: args[1], Company: company}
		if len(args) == 3 {
			text, err := textArgument(args[2], api.MaxPluginConfig)
			if err != nil {
				return err
			} else if err := json.Unmarshal(text, &p.Config); err != nil {
				return usage("the config is not JSON: %v", err)
			}
		}
		added, err := client.Do(ctx, a.client, api.EnvironmentAdd, p)
		return a.printWarned(added, added.Warnings, err, nil)
	})
	remove := a.changing("rm NAME", "Delete an environment, with its idle leases and its templates", func(ctx context.Context, args []string) error {
		gone, err := client.Do(ctx, a.client, api.EnvironmentRemove, api.EnvironmentRemoveParams{Op: a.operation(), Environment: args[0], Force: force})
		return a.printWarned(gone, gone.Warnings, err, nil)
	})
	remove.Flags().BoolVar(&force, "force", false, "give up files that have not come back, and what the provider cannot delete")
	relay := a.local("relay", "Be the program of a session in an environment", a.relay)
	relay.Hidden, relay.PreRun = true, a.passesStatus
	return group("environment", "Run sessions in the sandboxes that plugins provide",
		companyFlag(add, &company, "the `COMPANY` whose it is, if not the default one"),
		a.command("ls", "List the environments and their leases", a.listEnvironments),
		a.command("probe NAME", "Ask an environment's provider whether it works", a.probeEnvironment),
		remove, a.setupCommand(), a.loginCommand(),
		a.command("ingress SESSION PORT [PATH]", "Print a WebSocket address, and its headers, for a port in a session's lease", a.ingress),
		relay)
}

func (a *app) printWarned(v any, warnings []string, err error, text func() string) error {
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		note("%s", warning)
	}
	return a.print(v, text)
}

func (a *app) listEnvironments(ctx context.Context, _ []string) error {
	all, err := client.Do(ctx, a.client, api.EnvironmentList, api.Empty{})
	return a.printWarned(all, nil, err, func() string {
		t := newTable("NAME", "DRIVER", "TEMPLATE", "LEASES", "PROBLEM")
		for _, e := range all {
			counts, problem := map[string]int{}, cell{style: red}
			for _, l := range e.Leases {
				if counts[l.State]++; l.Error != "" {
					problem.text = l.Error
				}
			}
			var leases []string
			for _, state := range slices.Sorted(maps.Keys(counts)) {
				leases = append(leases, fmt.Sprint(counts[state], " ", state))
			}
			t.add(e.Name, e.Plugin+":"+e.Driver, e.Template, strings.Join(leases, ", "), problem)
		}
		return withoutEmptyColumns(t).String()
	})
}

func (a *app) probeEnvironment(ctx context.Context, args []string) error {
	health, err := client.Do(ctx, a.client, api.EnvironmentProbe, api.EnvironmentRef{Environment: args[0]})
	err = a.printWarned(health, nil, err, func() string {
		var t table
		t.add(map[bool]cell{true: {"ok", green}, false: {"failed", red}}[health.OK], health.Summary)
		for _, d := range health.Diagnostics {
			t.add(d.Severity, d.Message)
		}
		t.add("offers", strings.Join(health.Features, ", "))
		return t.String()
	})
	if err == nil && !health.OK {
		return exit{status: statusFailed}
	}
	return err
}

func (a *app) setupCommand() *cobra.Command {
	var p api.EnvironmentSetupParams
	cmd := a.command("setup NAME", "Prepare a sandbox by hand, to be an environment's template", func(ctx context.Context, args []string) error {
		p.Environment = args[0]
		now, err := client.Do(ctx, a.client, api.EnvironmentSetUp, p)
		return a.printWarned(now, now.Warnings, err, func() string {
			var t table
			next := map[string]string{"starting": "berth environment setup " + args[0], "waiting_for_user": "berth environment setup " + args[0] + " --capture"}
			for _, row := range [][2]string{
				{"status", now.Status}, {"connect", now.Command}, {"token", now.Token}, {"expires", now.ExpiresAt}, {"template", now.Template}, {"then", next[now.Status]},
			} {
				if row[1] != "" {
					t.add(row[0], row[1])
				}
			}
			return t.String()
		})
	})
	cmd.Flags().BoolVar(&p.Capture, "capture", false, "make it the template of later leases, in place of the last one")
	cmd.Flags().BoolVar(&p.Cancel, "cancel", false, "throw it away")
	return cmd
}

func (a *app) loginCommand() *cobra.Command {
	var secret string
	cmd := a.command("login NAME claude|codex|grok", "Run an agent's login in an environment", func(ctx context.Context, args []string) error {
		p := api.EnvironmentLoginParams{Environment: args[0], Agent: args[1]}
		if secret == "" {
			secret = strings.ToUpper(p.Agent) + "_AUTH_JSON"
		}
		if err := cmp.Or(p.Validate(), api.CheckSecretName(secret)); err != nil {
			return err
		}
		restore := func() {}
		if state, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil {
			restore = func() { _ = term.Restore(int(os.Stdin.Fd()), state) } // it fails only once the terminal is gone
		}
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		end, err := a.client.Login(ctx, p, os.Stdin, os.Stdout)
		if restore(); err != nil {
			return err
		} else if end.ExitCode != 0 {
			return exit{status: end.ExitCode}
		} else if end.Credential == "" {
			return nil
		}
		_, err = client.Do(ctx, a.client, api.SecretSet, api.SecretSetParams{Name: secret, Value: end.Credential})
		if err == nil {
			fmt.Fprintf(os.Stderr, "berth: the login's auth.json is stored as the secret %s\n", secret)
		}
		return err
	})
	cmd.PreRun = a.passesStatus
	cmd.Flags().StringVar(&secret, "secret", "", "store the auth.json that it writes as the secret `NAME` (default: like CODEX_AUTH_JSON)")
	return cmd
}

func (a *app) ingress(ctx context.Context, args []string) error {
	port, _ := strconv.Atoi(args[1]) // the daemon says what a port is
	way, err := client.Do(ctx, a.client, api.EnvironmentIngress, api.EnvironmentIngressParams{Session: args[0], Port: port, Path: append(args, "/")[2]})
	return a.printWarned(way, nil, err, func() string {
		text := plain(way.URL) + "\n"
		for _, name := range slices.Sorted(maps.Keys(way.Headers)) {
			text += plain(name+": "+way.Headers[name]) + "\n"
		}
		return text
	})
}

// relay stands for the command: it has its streams, takes its signals, and exits with its status once its files are back.
func (a *app) relay(ctx context.Context, _ []string) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGPIPE, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for sig := range signals {
			// Without a daemon there is no command either.
			_, _ = client.Do(ctx, a.client, api.EnvironmentSignal, api.EnvironmentSignalParams{Signal: proctree.SignalName(sig.(syscall.Signal))})
		}
	}()
	end, err := a.client.Relay(ctx, os.Stdin, os.Stdout, os.Stderr)
	if wire.CodeOf(err) == wire.CodeClosed {
		err = errors.New("the daemon stopped while the command ran, which ends it")
	}
	if err != nil {
		a.warn(err)
		end.ExitCode = statusOwn
	}
	if _, err := client.Do(ctx, a.client, api.EnvironmentAwait, api.Empty{}); err != nil {
		return exit{statusOwn, err}
	}
	return exit{status: end.ExitCode}
}
