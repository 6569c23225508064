package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) secretCommands() []*cobra.Command {
	set := a.changing("set NAME [VALUE]", "Store a secret, encrypted", func(ctx context.Context, args []string) (err error) {
		p := api.SecretSetParams{Op: a.operation(), Name: args[0]}
		if err := api.CheckSecretName(p.Name); err != nil {
			return err
		}
		if len(args) == 2 && args[1] != "-" {
			p.Value = args[1]
		} else if p.Value, err = readSecret(p.Name); err != nil {
			return err
		}
		if !utf8.ValidString(p.Value) { // which JSON would silently alter
			return usage("the secret is not UTF-8 text; encode it, for example with base64")
		}
		return do(ctx, a, api.SecretSet, p)
	})
	set.Long = `Store a secret, encrypted. --secret NAME gives it to a sandbox as the variable NAME.

Without VALUE, or with -, it is asked for, or read from standard input less one
final newline. That keeps it out of the shell's history and the list of processes.`
	// cobra's own words would repeat what may be the secret, or a part of it.
	set.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 2 {
			return errors.New("give one VALUE, in quotes if it has spaces")
		}
		return arity(cmd.Use)(cmd, args)
	}
	set.SetFlagErrorFunc(func(*cobra.Command, error) error {
		return errors.New("bad flag; put -- before a VALUE that starts with -")
	})

	list := a.command("ls", "List the secrets, without their values", func(ctx context.Context, _ []string) error {
		secrets, err := client.Do(ctx, a.client, api.SecretList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(secrets, func() string {
			t := newTable("NAME", "AGE")
			for _, s := range secrets {
				if s.Lost {
					t.add(s.Name, age(s.UpdatedAt), cell{"its key is gone; set it again", red})
				} else {
					t.add(s.Name, age(s.UpdatedAt))
				}
			}
			return t.String()
		})
	})
	remove := a.changing("rm NAME", "Delete a secret", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.SecretRemove, api.SecretRemoveParams{Op: a.operation(), Name: args[0]})
	})
	return []*cobra.Command{group("secret", "Keep the keys and tokens that sandboxes may be given", set, list, remove)}
}

// readSecret asks a terminal for a value, without echo, or else reads all of standard input.
func readSecret(name string) (string, error) {
	if !isTerminal(os.Stdin) {
		text, err := textArgument("-", api.MaxSecret+len("\r\n"))
		value, ended := strings.CutSuffix(string(text), "\n")
		if ended {
			value = strings.TrimSuffix(value, "\r")
		}
		return value, err
	}
	// In raw mode Ctrl-C is a key, so the terminal is always put back.
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // it fails only once the terminal is gone
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "")
	value, err := prompt.ReadPassword(name + ": ")
	if errors.Is(err, io.EOF) {
		os.Stderr.WriteString("\r\n")
		return "", errors.New("no value was given, so nothing was stored")
	} else if utf8.RuneCountInString(value) >= 4096 { // where the prompt stops taking keys
		return "", usage("that is too long for the prompt; pipe it to this command")
	}
	return value, err
}
