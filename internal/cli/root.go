package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// A section is one heading of berth --help, and what makes the commands under it.
type section struct {
	title  string
	makers []maker
}

type maker = func() []*cobra.Command

func (a *app) sections() []section {
	return []section{
		{"Sessions:", singly(
			a.runCommand, a.attachCommand, a.lsCommand, a.topCommand, a.showCommand, a.psCommand, a.waitCommand,
			a.stopCommand, a.signalCommand, a.restartCommand, a.rmCommand, a.pruneCommand,
		)},
		{"Input and output:", singly(a.typeCommand, a.keysCommand, a.resizeCommand, a.screenCommand, a.logsCommand)},
		{"Agents:", []maker{a.agentCommands, a.worktreeCommands}},
		{"Mail:", append([]maker{a.mailCommands}, singly(a.mcpCommand)...)},
		{"Sandboxes:", []maker{a.sandboxCommands}},
		{"Board:", []maker{a.boardCommands}},
		{"Plugins:", singly(a.pluginCommand, a.environmentCommand, a.paperclipCommand)},
		{"Other machines:", singly(a.hostCommand, a.fleetCommand)},
		{"berth itself:", singly(a.webCommand, a.eventsCommand, a.daemonCommand, a.backupCommand, a.restoreCommand, a.callCommand, a.doctorCommand, a.versionCommand)},
	}
}

func singly(commands ...func() *cobra.Command) (makers []maker) {
	for _, command := range commands {
		makers = append(makers, func() []*cobra.Command { return []*cobra.Command{command()} })
	}
	return makers
}

// Commands returns the whole tree of commands, for the man page and the completions.
func Commands() *cobra.Command { return withExamples((&app{}).root()) }

// root returns the whole tree of commands.
func (a *app) root() *cobra.Command { return a.rootFor(nil) }

// rootFor returns enough of the tree to run args: it ends at the command that
// they begin with, since making all of it takes a third of a short command's time.
func (a *app) rootFor(args []string) *cobra.Command {
	root := a.bareRoot()
	for _, section := range a.sections() {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		root.SetHelpCommandGroupID(section.title)
		root.SetCompletionCommandGroupID(section.title)
		for _, commands := range section.makers {
			for _, cmd := range commands() {
				cmd.GroupID = section.title
				if root.AddCommand(cmd); len(args) > 0 && cmd.Name() == args[0] {
					root.CompletionOptions.DisableDefaultCmd = true
					return root
				}
			}
		}
	}
	root.AddCommand(a.bridgeCommand())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = commandMissing // or a wrong shell gets the help, and status 0
	}
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		show := help.Run
		help.Run = func(cmd *cobra.Command, args []string) {
			if _, _, err := root.Find(args); err != nil {
				note("%v", misuse(cmd, args, err))
			} else {
				show(cmd, args)
			}
		}
	}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.completeFlags(root)
	}
	return root
}

func (a *app) bareRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "berth",
		Short: "berth hosts coding agents in sessions that outlive terminals, crashes and upgrades",
		Example: `  berth run -- vim notes  # start a session; Ctrl-\ detaches
  berth ls                # list sessions
  berth attach vim        # go back to one`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().VarP(&a.host, "host", "H", "use the daemon of the machine at `ssh://USER@HOST`; paths are then that machine's")

	root.Flags().BoolP("version", "v", false, "version for berth")
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		withExamples(root)
		help(cmd, args)
	})
	return root
}

// asksVersion reports whether args have --version before any command. Cobra words its own only by
// a template, and text/template makes the linker keep every method of every type: an eighth of the binary.
func asksVersion(args []string) bool {
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") {
		return false
	}
	root := new(app).bareRoot()
	root.Flags().SetInterspersed(false)
	err := root.ParseFlags(args) // to which --help is an error, since cobra adds it later
	asked, _ := root.Flags().GetBool("version")
	return err == nil && asked
}
