package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/config"
)

func (a *app) sandboxCommands() []*cobra.Command {
	sandbox := group("sandbox", "Make and manage confined places for programs to run in", slices.Concat(
		[]*cobra.Command{a.sandboxCreateCommand(), a.sandboxLsCommand(), a.sandboxShowCommand(), a.sandboxStopCommand(), a.sandboxRmCommand()},
		a.sandboxExecCommands(), a.sandboxFileCommands(), a.sandboxLayerCommands(), a.sandboxNetworkCommands(), a.sandboxGrantCommands(),
	)...)
	return slices.Concat([]*cobra.Command{sandbox}, a.templateCommands(), a.secretCommands())
}

// sandboxFlags are the options of a new sandbox.
type sandboxFlags struct {
	api.SandboxOptions
	cow    bool
	mounts []string
	memory string
	set    *pflag.FlagSet
}

func (f *sandboxFlags) addTo(cmd *cobra.Command) {
	f.set = pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	f.set.BoolVar(&f.cow, "cow", false, "give the sandbox a copy of the working folder; sandbox apply brings its changes out")
	f.set.StringArrayVar(&f.mounts, "mount", nil, "show the sandbox a `PATH[:rw]` of the host, read-only unless :rw")
	f.set.StringArrayVar(&f.Allow, "allow", nil, "let the sandbox reach `HOST[:PORT]`, which may be *.example.com")
	f.set.StringVar(&f.Net, "net", "", "the sandbox's `NETWORK`: host shares the machine's, with no rules (default proxy)")
	f.set.StringArrayVar(&f.Secrets, "secret", nil, "give the sandbox the secret `NAME`, as a variable")
	f.set.StringArrayVar(&f.MailTo, "mail-to", nil, "let the sandbox's sessions write to `SESSION`")
	f.set.StringArrayVar(&f.Tools, "tool", nil, "let the sandbox's sessions use the tools of `PLUGIN[:NAME]`")
	f.set.StringVar(&f.memory, "memory", "", "limit the sandbox's memory to `SIZE`, such as 4GiB")
	f.set.IntVar(&f.Processes, "processes", 0, "limit the sandbox to `N` processes and threads (default 8192)")
	cmd.Flags().AddFlagSet(f.set)
}

// given returns the name of one of the options that was given, or "".
func (f *sandboxFlags) given() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

func (f *sandboxFlags) options(ctx context.Context) (o api.SandboxOptions, err error) {
	if o = f.SandboxOptions; f.set.Changed("cow") {
		o.Cow = &f.cow
	}
	for _, text := range f.mounts {
		m := config.ParseMount(text).From(homeFolder(ctx))
		if m.Path == "" {
			return o, usage("--mount needs a path")
		} else if m.Path, err = absolute(ctx, m.Path); err != nil {
			return o, err
		}
		o.Mounts = append(o.Mounts, m)
	}
	if f.memory != "" {
		var size config.Size
		if size.UnmarshalText([]byte(f.memory)) != nil {
			return o, usage("bad --memory %q: give a size like 512MiB or 4GiB", f.memory)
		}
		o.MemoryBytes = size.Bytes
	}
	return o, nil
}

func (a *app) sandboxCreateCommand() *cobra.Command {
	var p api.SandboxCreateParams
	var flags sandboxFlags
	cmd := a.changing("create BOX", "Make a sandbox, and start it", func(ctx context.Context, args []string) (err error) {
		if err := api.CheckName(args[0]); err != nil {
			return err
		}
		p.Op, p.Name, p.Inherit = a.operation(), args[0], a.inherit()
		if p.SandboxOptions, err = flags.options(ctx); err == nil && p.Dir != "" {
			p.Dir, err = absolute(ctx, p.Dir)
		}
		if err != nil {
			return err
		}
		made, err := client.Do(ctx, a.client, api.SandboxCreate, p)
		if err != nil {
			return err
		}
		return a.print(made, func() string { return made.ID + "\n" })
	})
	cmd.Flags().StringVar(&p.Dir, "dir", "", "a `FOLDER` of the host to work in, at the same path (default: a private /workspace)")
	cmd.Flags().StringVar(&p.From, "from", "", "start from the files of `TEMPLATE`")
	cmd.Flags().BoolVar(&p.Empty, "empty", false, "show it none of the host's files; untar a root filesystem at /")
	flags.addTo(cmd)
	return cmd
}

func (a *app) sandboxLsCommand() *cobra.Command {
	return a.command("ls", "List the sandboxes", func(ctx context.Context, _ []string) error {
		all, err := client.Do(ctx, a.client, api.SandboxList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(all, func() string {
			t := newTable("ID", "NAME", "STATUS", "AGE", "NETWORK", "FOLDER")
			for _, b := range all {
				network := describeNetwork(b)
				if len(b.Allow) > 1 && b.Net != api.NetHost {
					network = fmt.Sprintf("%d rules", len(b.Allow))
				}
				t.add(b.ID[:8], b.Name, sandboxStatus(b), age(b.CreatedAt), network, describeFolder(b))
			}
			return t.String()
		})
	})
}

func sandboxStatus(b api.Sandbox) cell {
	if b.Status == api.Running {
		return cell{string(b.Status), green}
	}
	return cell{string(b.Status), dim}
}

func describeNetwork(b api.Sandbox) string {
	if b.Net == api.NetHost {
		return "the host's"
	} else if len(b.Allow) == 0 {
		return "none"
	}
	return strings.Join(b.Allow, " ")
}

func describeFolder(b api.Sandbox) string {
	if b.Cow {
		return b.Dir + " (a copy)"
	}
	return b.Dir
}

func (a *app) sandboxShowCommand() *cobra.Command {
	return a.command("show BOX", "Describe a sandbox, and all that it was given", func(ctx context.Context, args []string) error {
		b, err := client.Do(ctx, a.client, api.SandboxShow, api.SandboxTarget{Sandbox: args[0]})
		if err != nil {
			return err
		}
		return a.print(b, func() string {
			var t table
			t.add("name", b.Name)
			t.add("id", b.ID)
			t.add("status", sandboxStatus(b))
			t.add("created", b.CreatedAt.Local().Format(time.DateTime))
			return append(t, grants(b)...).String()
		})
	})
}

// grants returns rows that list all that a sandbox was given.
func grants(b api.Sandbox) (t table) {
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				t.add(label, value)
				label = ""
			}
		}
	}
	var system, readable, writable, ports, limits []string
	for _, m := range b.Mounts {
		switch text := m.Path + " (" + m.Why + ")"; {
		case m.Why == "system":
			system = append(system, m.Path)
		case m.Writable:
			writable = append(writable, text)
		default:
			readable = append(readable, text)
		}
	}
	for _, p := range b.Ports {
		ports = append(ports, fmt.Sprintf("127.0.0.1:%d leads to %d", p.HostPort, p.Port))
	}
	if b.Limits.MemoryBytes != 0 {
		limits = append(limits, fmt.Sprintf("%d MiB", b.Limits.MemoryBytes>>20))
	}
	if b.Limits.Processes != 0 {
		limits = append(limits, strconv.Itoa(b.Limits.Processes)+" processes")
	}
	add("folder", describeFolder(b))
	add("home", b.Home+" (private)")
	add("template", b.Template)
	add("writes", writable...)
	add("reads", append([]string{strings.Join(system, " ")}, readable...)...)
	add("network", describeNetwork(b))
	add("ports", ports...)
	add("variables", strings.Join(b.Variables, " "))
	add("secrets", strings.Join(b.Secrets, " "))
	add("settings", b.Settings...)
	add("mail to", strings.Join(b.MailTo, " "))
	add("tools", strings.Join(b.Tools, " "))
	add("limits", strings.Join(limits, ", "))
	return t
}

func (a *app) sandboxStopCommand() *cobra.Command {
	var grace duration
	cmd := a.changing("stop BOX…", "End a sandbox's processes, and keep its files", func(ctx context.Context, args []string) error {
		return each(a, args, func(name string, op api.Op) (api.Sandbox, error) {
			return client.Do(ctx, a.client, api.SandboxStop, api.SandboxStopParams{Op: op, Sandbox: name, GraceMs: grace.millis()})
		}, silent)
	})
	cmd.Flags().Var(&grace, "grace", "how long they have before SIGKILL (default 5s)")
	return cmd
}

func (a *app) sandboxRmCommand() *cobra.Command {
	var force bool
	cmd := a.changing("rm BOX…", "Stop a sandbox, and delete its files", func(ctx context.Context, args []string) error {
		return each(a, args, func(name string, op api.Op) (api.Sandbox, error) {
			return client.Do(ctx, a.client, api.SandboxRemove, api.SandboxRemoveParams{Op: op, Sandbox: name, Force: force})
		}, silent)
	})
	cmd.Flags().BoolVarP(&force, "force", "f", false, "even if a session runs in it, or it has work that is nowhere else")
	return cmd
}
