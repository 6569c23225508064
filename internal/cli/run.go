package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

type runFlags struct {
	api.RunParams
	detached, pipe, noStdin bool
	size                    string
	env                     []string
	sandboxed               bool
	options                 sandboxFlags
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	var cmd *cobra.Command
	cmd = a.changing("run [COMMAND…]", "Start a session, and attach to it", func(ctx context.Context, args []string) error {
		if f.Name == "--" && cmd.ArgsLenAtDash() < 0 {
			defer note("--name had no NAME, and took the -- as one") // which is a valid name
		}
		if a.showsProgress() {
			defer noteLateFlag(cmd, args) // attaching clears the screen
		}
		if cmd.Flags().Changed("name") {
			if err := api.CheckName(f.Name); err != nil {
				return err
			}
		}
		if cmd.Flags().Changed("in") && f.In == "" {
			return usage("--in needs a sandbox's name; berth sandbox ls lists them")
		}
		if cmd.Flags().Changed("environment") && f.Environment == "" {
			return usage("--environment needs a name; berth environment ls lists them")
		}
		if cmd.Flags().Changed("node") {
			if err := api.CheckName(f.Node); err != nil {
				return err
			}
			ctx = withNodePaths(ctx)
		}
		return a.run(ctx, f, args)
	})
	cmd.Long = `Start a session, and attach to it. With no COMMAND it runs your shell.
berth's flags come first: all that follows COMMAND is the program's.

Where stdin or stdout is not a terminal the session is piped and lossless, so
it fits in a pipeline. berth exits with the program's status.`
	cmd.PreRun = a.passesStatus
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVarP(&f.detached, "detach", "d", false, "print the session's id and return")
	flags.StringVar(&f.Name, "name", "", "the session's `NAME` (default: after the command)")
	flags.BoolVar(&f.pipe, "pipe", false, "give it pipes, and no terminal")
	flags.BoolVarP(&f.noStdin, "no-stdin", "n", false, "pipe it, and leave standard input to others, such as a pager")
	flags.StringVar(&f.Cwd, "cwd", "", "its working `FOLDER` (default: this one)")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "set a variable, as `NAME=VALUE`, or NAME for its value here; kept for restarts")
	flags.StringVar(&f.size, "size", "", "its terminal's size, as `COLSxROWS`, until a viewer sets one (default 80x24)")
	flags.BoolVar(&f.Trace, "trace", false, "report every process that it starts, however short-lived")
	flags.StringVar(&f.Prompt, "prompt", "", "submit `TEXT` to the agent once it is ready")
	flags.StringVar(&f.Agent, "agent", "", "the `KIND` of agent: claude, codex, acp or none (default: after the command's name)")
	flags.BoolVar(&f.Headless, "headless", false, "run the agent over its own protocol, without its terminal interface")
	flags.BoolVar(&f.Worktree, "worktree", false, "give it a git worktree and branch of its own")
	flags.StringVar(&f.Branch, "branch", "", "the worktree's new `BRANCH` (default: berth/NAME)")
	flags.StringVar(&f.Base, "base", "", "the `REF` that the branch starts from (default: the current branch)")
	flags.BoolVar(&f.Lossless, "lossless", false, "make it wait for a reader that acknowledges its output")
	flags.BoolVar(&f.sandboxed, "sandbox", false, "run it in a sandbox of its own, around its working folder")
	flags.StringVar(&f.In, "in", "", "run it in the existing sandbox `BOX`")
	flags.StringVar(&f.Environment, "environment", "", "run it, piped, in the environment `NAME`, on a copy of its folder that is synced back")
	flags.StringVar(&f.Node, "node", "", "run it on the machine `NODE`, with the paths and the login environment of that")
	f.options.addTo(cmd)
	return cmd
}

// passesStatus marks a command whose exit status is its program's.
func (a *app) passesStatus(*cobra.Command, []string) { a.failure = statusOwn }

func (a *app) run(ctx context.Context, f runFlags, command []string) (err error) {
	p := f.RunParams
	p.Op, p.Command, p.Inherit = a.operation(), command, a.inherit()
	if err := a.place(ctx, f, &p); err != nil {
		return err
	}
	if p.Env, err = parseEnv(f.env); err != nil {
		return err
	}
	if i := slices.IndexFunc(append(command, p.Cwd), func(s string) bool { return !utf8.ValidString(s) }); i >= 0 {
		return usage("%q is not UTF-8, which a session's command and folder must be", append(command, p.Cwd)[i])
	}
	prompt, err := textArgument(f.Prompt, api.MaxInput)
	if p.Prompt = string(prompt); err != nil {
		return err
	}
	if f.size != "" {
		if p.Size, err = parseSize(f.size); err != nil {
			return err
		}
	}
	switch {
	case f.pipe, f.noStdin && !f.detached, f.Headless, f.Environment != "", !f.detached && (!isTerminal(os.Stdin) || !isTerminal(os.Stdout)):
		p.Mode, p.Lossless = api.Pipe, p.Lossless || !f.detached
	case !f.detached && p.Lossless:
		return usage("a terminal's viewer acknowledges nothing, so --lossless goes with --pipe or -d")
	case !f.detached:
		p.AwaitAttach, p.Terminal = true, &api.Terminal{}
		p.Terminal.CellWidth, p.Terminal.CellHeight = cellSize()
		if f.size == "" {
			p.Size = terminalSize()
		}
	}

	switch {
	case p.Environment != "":
		a.working("asking the provider for a sandbox")
	case p.Worktree:
		a.working("making the worktree")
	case f.sandboxed:
		a.working("making the sandbox")
	}
	done := func() {}
	if p.Environment != "" || p.Worktree || p.Node != "" { // any other launch is over at once, and catching a signal would slow it
		done = a.warnIfInterrupted(wire.Errorf(api.CodeOutcomeUnknown, "interrupted, but the session may still start; look with berth ls, and end it with berth stop"))
	}
	session, err := client.Do(ctx, a.client, api.SessionRun, p)
	done()
	if busy.clear(); err != nil {
		return err
	} else if f.detached {
		return a.print(session, func() string { return plain(session.Ref()) + "\n" })
	}
	return a.attach(ctx, session, attachFlags{launched: true, noStdin: f.noStdin, keepSize: f.size != ""})
}

// place fills in where a session runs: its sandbox and its folder.
func (a *app) place(ctx context.Context, f runFlags, p *api.RunParams) (err error) {
	if option := f.options.given(); f.sandboxed {
		options, err := f.options.options(ctx)
		if p.Sandbox = &options; err != nil {
			return err
		}
	} else if option != "" {
		return usage("--%s describes a new sandbox, so it goes with --sandbox", option)
	}
	if p.Node != "" {
		if p.Cwd != "" {
			p.Cwd, err = absolute(ctx, p.Cwd)
		}
		return err
	} else if p.In == "" {
		if p.Cwd, err = absolute(ctx, p.Cwd); err != nil && !a.host.given() {
			return fmt.Errorf("cannot tell the working folder (%w); change to another, or give --cwd", err)
		}
		return err
	} else if p.Cwd != "" && !filepath.IsAbs(p.Cwd) {
		b, err := client.Do(ctx, a.client, api.SandboxShow, api.SandboxTarget{Sandbox: p.In})
		p.Cwd = filepath.Join(b.Dir, p.Cwd)
		return err
	}
	return nil
}

// inherit returns what a session started from here inherits: nothing, on another machine.
func (a *app) inherit() *api.Inherit {
	if a.host.given() {
		return nil
	}
	in := &api.Inherit{Umask: syscall.Umask(0), Env: [][]byte{}}
	syscall.Umask(in.Umask)
	for _, v := range os.Environ() {
		in.Env = append(in.Env, []byte(v))
	}
	return in
}

// parseEnv reads -e flags. Its errors show no value.
func parseEnv(flags []string) (map[string]string, error) {
	env := map[string]string{}
	for i, flag := range flags {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			value, ok = os.LookupEnv(name)
		}
		if !ok || name == "" {
			return nil, usage("-e number %d is neither NAME=VALUE nor the name of a variable that is set", i+1)
		}
		if !utf8.ValidString(name + value) {
			return nil, usage("-e %q is not UTF-8; export it instead", name)
		}
		env[name] = value
	}
	return env, nil
}
