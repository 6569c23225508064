package cli

// Installing and upgrading plugins, with the owner's consent.

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (a *app) pluginInstallCommands() []*cobra.Command {
	var yes, trusted bool
	install := a.changing("install PATH|TARBALL|npm:SPEC", "Show what a plugin asks for, then install and start it", func(ctx context.Context, args []string) error {
		source, offer, err := a.inspectPlugin(ctx, args[0])
		if err != nil {
			return err
		}
		return a.installOffer(ctx, source, offer, trusted, yes)
	})
	install.Flags().BoolVar(&trusted, "trusted", false, "run it with no sandbox, with all your files and your network")

	upgrade := a.changing("upgrade ID [SOURCE]", "Replace a plugin from its source or another; ask only if it wants more", func(ctx context.Context, args []string) error {
		id, from, err := a.upgradeSource(ctx, args)
		if err != nil {
			return err
		}
		source, offer, err := a.inspectPlugin(ctx, from)
		if err != nil {
			return err
		} else if offer.Replaces == nil || id != "" && offer.ID != id {
			return wire.Errorf(api.CodeConflict, "%s is the plugin %s, not %s; berth plugin install installs it", source, offer.ID, cmp.Or(id, "an installed one"))
		}
		return a.installOffer(ctx, source, offer, offer.Replaces.Trusted, yes || len(offer.Added)+len(offer.Borrowed) == 0)
	})
	for _, cmd := range []*cobra.Command{install, upgrade} {
		cmd.Flags().BoolVarP(&yes, "yes", "y", false, "grant what it asks for, with no question")
	}
	return []*cobra.Command{install, upgrade, a.pluginNewCommand()}
}

// upgradeSource reads ID, ID SOURCE, or a SOURCE that is no plugin's id.
func (a *app) upgradeSource(ctx context.Context, args []string) (id, source string, err error) {
	installed, err := client.Do(ctx, a.client, api.PluginShow, api.PluginRef{Plugin: args[0]})
	if len(args) == 2 {
		return args[0], args[1], err
	} else if wire.CodeOf(err) == api.CodeNotFound {
		if _, missing := os.Stat(args[0]); missing == nil || a.host.given() && strings.Contains(args[0], "/") || strings.HasPrefix(args[0], api.PluginNPM) {
			return "", args[0], nil
		}
	}
	return args[0], installed.Source, err
}

func (a *app) inspectPlugin(ctx context.Context, arg string) (source string, offer api.PluginOffer, err error) {
	p := api.PluginInspectParams{Source: arg, Env: map[string]string{}}
	if arg == "" {
		return "", offer, usage("the source is empty; give a folder, a tarball or npm:SPEC")
	} else if !strings.HasPrefix(arg, api.PluginNPM) {
		if p.Source, err = absolute(ctx, arg); err != nil {
			return "", offer, err
		}
	}
	for _, v := range os.Environ() {
		if name, value, _ := strings.Cut(v, "="); !a.host.given() && api.CheckEnv(map[string]string{name: value}) == nil {
			p.Env[name] = value
		}
	}
	offer, err = client.Do(ctx, a.client, api.PluginInspect, p)
	return p.Source, offer, err
}

func (a *app) installOffer(ctx context.Context, source string, offer api.PluginOffer, trusted, approved bool) error {
	asks := !approved && isTerminal(os.Stdin) && isTerminal(os.Stderr)
	if busy.clear(); !a.json || asks {
		fmt.Fprint(os.Stderr, describeOffer(offer, trusted))
	}
	if asks {
		if !confirm(ctx, "Install it?") {
			return wire.Errorf(wire.CodeCanceled, "nothing was installed")
		}
	} else if !approved {
		what := offer.ID
		if more := slices.Concat(offer.Added, offer.Borrowed); len(more) > 0 {
			what += " (" + strings.Join(more, ", ") + ")"
		}
		return usage("nothing was installed: there is no terminal to ask on; --yes approves %s", what)
	}
	a.working("installing and starting the plugin")
	p, err := client.Do(ctx, a.client, api.PluginInstall, api.PluginInstallParams{Op: a.operation(), Source: source, Offer: offer.Offer, Trusted: trusted})
	if err != nil {
		return err
	} else if p.Status == api.PluginFailed {
		return wire.Errorf(api.CodeStartFailed, "the plugin %s is installed, but not running: %s; see berth plugin logs %[1]s", p.ID, p.Error)
	}
	return a.print(p, func() string { return fmt.Sprintf("%s %s is %s\n", p.ID, p.Version, p.Status) })
}

func describeOffer(o api.PluginOffer, trusted bool) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(plain(fmt.Sprintf(format, args...)) + "\n") }
	line("%s %s (%s) asks for:", o.ID, o.Version, o.DisplayName)
	for _, c := range o.Capabilities {
		switch {
		case o.Replaces != nil && slices.Contains(o.Added, c):
			c += " (new)"
		case o.Replaces != nil && !slices.Contains(o.Replaces.Granted, c):
			c += " (stays revoked)"
		}
		line("  %s", c)
	}
	for _, dir := range o.Borrowed {
		line("It gets a copy of npm packages from outside its folder, in %s", dir)
	}
	if o.Replaces != nil {
		line("It gets the config, data and grants of version %s, from %s", o.Replaces.Version, o.Replaces.Source)
	}
	if trusted {
		line("It will run with no sandbox, with all your files and your network.")
	}
	return text.String()
}

// confirm asks a question on the terminal. Anything but yes is no.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() { // it ends with the process, if no line comes
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		return false
	}
}
