package agent

import (
	"path/filepath"
	"slices"
	"strings"
)

// A command is an agent's command line, taken apart.
type command struct {
	program  []string // with any wrapper before it, such as npx
	options  []option
	operands []string
}

// An option is a flag with its values, as they were written.
type option []string

func (o option) name() string {
	name, _, _ := strings.Cut(o[0], "=")
	return name
}

func (o option) value() string {
	if _, value, joined := strings.Cut(o[0], "="); joined || len(o) == 1 {
		return value
	}
	return o[1]
}

// listed reports whether word is in a list of words.
func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// programWords returns how many words come before the agent's own arguments.
func programWords(argv []string, kind string) int {
	if len(argv) > 2 && strings.HasSuffix(argv[0], "sh") && isFlag(argv[1]) && strings.HasSuffix(argv[1], "c") {
		return min(len(argv), 4) // sh -c SCRIPT NAME
	}
	for i, arg := range argv {
		if arg == "--model" || arg == "-m" { // a model may be named like its agent
			break
		}
		if name := filepath.Base(arg); strings.HasPrefix(name, kind) && !isFlag(arg) && !strings.ContainsAny(name, " =") {
			return i + 1
		}
	}
	n := 1 // a wrapper by another name, whose words end at a flag or a sentence
	for n < len(argv) && !isFlag(argv[n]) && !strings.Contains(argv[n], " ") {
		n++
	}
	return n
}

// split takes a command line apart. Switches have no value, lists have any
// number, and every other flag has one unless a flag follows it.
func split(argv []string, kind, switches, lists string) command {
	n := programWords(argv, kind)
	c := command{program: argv[:n:n]}
	for rest := argv[n:]; len(rest) > 0; rest = rest[n:] {
		switch arg := rest[0]; {
		case arg == "--":
			c.operands, n = append(c.operands, rest[1:]...), len(rest)
		case !isFlag(arg):
			c.operands, n = append(c.operands, arg), 1
		default:
			open := !listed(switches, arg) && !strings.Contains(arg, "=") && (arg[1] == '-' || len(arg) == 2)
			for n = 1; open && n < len(rest) && !isFlag(rest[n]); n++ {
				open = listed(lists, arg)
			}
			c.options = append(c.options, option(rest[:n]))
		}
	}
	return c
}

// has reports whether any of the named options is given.
func (c command) has(names string) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return listed(names, o.name()) })
}

// take removes the named options, and returns their values.
func (c *command) take(names string) (values []string) {
	c.options = slices.DeleteFunc(slices.Clone(c.options), func(o option) bool {
		named := listed(names, o.name())
		if named {
			values = append(values, o.value())
		}
		return named
	})
	return values
}

// runs reports whether the first operand is one of the named subcommands.
func (c command) runs(names string) bool { return len(c.operands) > 0 && listed(names, c.operands[0]) }

// join puts the command line together again, with more options after the user's.
func (c command) join(more ...string) []string {
	argv := slices.Concat(c.program, slices.Concat(c.options...), more)
	if len(c.operands) > 0 {
		argv = slices.Concat(argv, []string{"--"}, c.operands)
	}
	return argv
}
