package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandThatTakesAnythingHasAnExample(t *testing.T) {
	walk(Commands(), func(cmd *cobra.Command) {
		takes := strings.Contains(cmd.Use, " ") || cmd.HasAvailableLocalFlags()
		if takes && cmd.Example == "" && !cmd.Hidden && cmd.Parent().Name() != "completion" && cmd.Name() != "help" {
			t.Errorf("examples.txt has nothing for %s", cmd.CommandPath())
		}
	})
}

func TestEveryExampleParses(t *testing.T) {
	word := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	for line := range strings.Lines(examples) {
		text, _, args := example(line)
		if text == "" {
			continue
		}
		words := word.FindAllString(args, -1)
		if end := slices.IndexFunc(words, func(w string) bool { return w == "|" || w == "<" || w == ">" }); end >= 0 {
			words = words[:end]
		}
		cmd, rest, err := new(app).rootFor(words).Find(words)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil || !cmd.Runnable() || cmd.Use == cmd.Name() && cmd.HasSubCommands() && cmd.Name() != "web" {
			t.Errorf("%s is no use of %s: %v", text, cmd.CommandPath(), err)
		}
	}
}

func TestWhatIsSlowIsACommand(t *testing.T) {
	root := new(app).root()
	for path := range slow {
		if cmd, _, _ := root.Find(strings.Fields(path)); cmd.CommandPath() != "berth "+path {
			t.Errorf("there is no command %s", path)
		}
	}
}
