package cli

// What to say of a command line that does not parse.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// misuse words cobra's refusal of args, with the likeliest way out.
func misuse(cmd *cobra.Command, args []string, err error) error {
	text := strings.Join(strings.Fields(err.Error()), " ")
	var word string
	if _, other := fmt.Sscanf(text, "unknown command %q", &word); other == nil && cmd.Name() == "help" {
		cmd = cmd.Root()
	} else if other != nil && cmd.HasSubCommands() && cmd.Flags().NArg() > 0 { // a wrong command, before its flags
		word = cmd.Flags().Arg(0)
	}
	flag, isFlag := errors.AsType[*pflag.NotExistError](err)
	number, isNumber := errors.AsType[*strconv.NumError](err)
	switch {
	case word != "":
		text = fmt.Sprintf("unknown command %q for %q%s", word, cmd.CommandPath(), commandHint(cmd, word))
	case cmd.HasSubCommands() && text == commandMissing(cmd, nil).Error():
		text += "; give one of " + strings.Join(subcommands(cmd), ", ")
	case isFlag:
		text += flagHint(cmd, args, flag)
	case isNumber && number.Func == "ParseBool":
		text = strings.Replace(text, number.Error(), "give true or false", 1)
	case isNumber:
		text = strings.Replace(text, number.Error(), "give a whole number", 1)
	}
	return usage("%s; see %s --help", text, cmd.CommandPath())
}

// synonyms are the words that other tools have for one thing.
var synonyms = [][]string{
	{"ls", "list", "status", "sessions"},
	{"add", "create", "install", "set", "put", "run", "new", "start"},
	{"rm", "remove", "delete", "del", "uninstall"},
	{"stop", "cancel", "kill"},
	{"show", "get", "inspect", "info", "describe"},
	{"edit", "upgrade", "update", "close"},
	{"logs", "log", "tail"},
}

func subcommands(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

func commandHint(cmd *cobra.Command, word string) string {
	names := subcommands(cmd)
	meant := closest(word, names)
	for _, same := range synonyms {
		if i := slices.IndexFunc(same, func(name string) bool { return slices.Contains(names, name) }); i >= 0 && slices.Contains(same, word) {
			meant = same[i : i+1]
		}
	}
	if cmd.Name() == "sandbox" && word == "start" {
		return "; a sandbox starts when it is used"
	}
	for _, sub := range cmd.Commands() {
		if len(meant) == 0 && slices.Contains(subcommands(sub), word) {
			meant = []string{sub.Name() + " " + word}
		}
	}
	if len(meant) == 0 && cmd.HasParent() {
		return "; give one of " + strings.Join(names, ", ")
	}
	return perhaps(cmd.CommandPath()+" ", meant)
}

func flagHint(cmd *cobra.Command, args []string, unknown *pflag.NotExistError) string {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if strings.Contains(cmd.Use, "COMMAND") && cmd.Flags().NArg() > 1 {
		return fmt.Sprintf("; if it is for %q, put -- before that", cmd.Flags().Arg(1))
	} else if unknown.GetSpecifiedShortnames() == "" {
		return perhaps("--", closest(unknown.GetSpecifiedName(), names))
	}
	for _, arg := range args {
		if name, dashed := strings.CutPrefix(arg, "-"); dashed && slices.Contains(names, name) {
			return perhaps("--", []string{name})
		}
	}
	if strings.Contains(cmd.Use, "TEXT") || strings.Contains(cmd.Use, "TITLE") {
		return "; put -- before text that starts with a dash"
	}
	return ""
}

// closest returns the names that word is a slip of, or the start of, or that it starts with.
func closest(word string, names []string) []string {
	known := &cobra.Command{SuggestionsMinimumDistance: min(len(word)/5+1, 2)}
	for _, name := range names {
		candidate := &cobra.Command{Use: name, RunE: commandMissing}
		if len(name) > 3 && strings.HasPrefix(word, name) || slices.Equal(letters(name), letters(word)) {
			candidate.SuggestFor = []string{word}
		}
		known.AddCommand(candidate)
	}
	return slices.Compact(known.SuggestionsFor(word))
}

func letters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

func perhaps(prefix string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; try " + prefix + strings.Join(names[:min(len(names), 3)], " or "+prefix)
}

// noteLateFlag tells a person of a flag of berth's that came after COMMAND with no --, and so is the program's.
func noteLateFlag(cmd *cobra.Command, command []string) {
	for _, arg := range command {
		if name, long := strings.CutPrefix(arg, "--"); long && cmd.ArgsLenAtDash() < 0 && cmd.LocalFlags().Lookup(name) != nil {
			note("%s went to %s, and not to berth; put berth's flags first, and -- before the command", arg, command[0])
			return
		}
	}
}
