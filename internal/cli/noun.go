package cli

// The one mechanism behind the board's add, ls, show, edit and rm commands.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

// An object is a row of the board, or a call's parameters.
type object = map[string]any

// A noun describes the commands for one kind of row. It has each of add, ls, show, edit and rm whose method exists.
type noun struct {
	name, short string
	arg, key    string   // add's argument, and the field that it sets
	rest        string   // the field that the words after -- set, if any
	prints      string   // the field that add prints; by default the id
	options     []option // of add and edit
	edits       []option // of edit alone
	filters     []option // of ls
	columns     []string // of ls, as HEADING:field, or HEADING:field|field for the first that is set
	// extend adds flags to add and edit, and returns what sets their fields.
	extend func(*cobra.Command) func(object) error
	// detail returns what show prints after the fields.
	detail func(context.Context, *boardCall, object) (string, error)
	more   []*cobra.Command
}

// An option is a flag that sets a field.
type option struct {
	flag, field, usage string
	form               form
}

// A form is how a flag's text becomes a field's value.
type form int

const (
	asString form = iota
	asText        // - reads standard input
	asList        // the flag may be repeated
	asNumber
	asSwitch
	asPath
)

func (o option) addTo(cmd *cobra.Command) {
	switch o.form {
	case asList:
		cmd.Flags().StringArray(o.flag, nil, o.usage)
	case asSwitch:
		cmd.Flags().Bool(o.flag, false, o.usage)
	default:
		cmd.Flags().String(o.flag, "", o.usage)
	}
}

func (o option) value(cmd *cobra.Command) (any, error) {
	given := cmd.Flag(o.flag).Value
	switch o.form {
	case asText:
		return boardText(given.String())
	case asList:
		list := given.(interface{ GetSlice() []string }).GetSlice()
		return slices.DeleteFunc(list, func(s string) bool { return s == "" }), nil
	case asSwitch:
		return cmd.Flags().GetBool(o.flag)
	case asPath:
		return absolute(cmd.Context(), given.String())
	case asNumber:
		n, err := strconv.Atoi(given.String())
		if err != nil {
			return nil, usage("--%s takes a whole number, not %q", o.flag, given)
		}
		return n, nil
	}
	return given.String(), nil
}

// boardText returns TEXT, or standard input for "-".
func boardText(arg string) (string, error) {
	text, err := textArgument(arg, api.MaxBoardText)
	if err == nil && !utf8.Valid(text) { // which JSON would silently alter
		err = usage("the text is not UTF-8")
	}
	return string(text), err
}

// A boardCall is one run of a board command.
type boardCall struct {
	*app
	company string
	fields  object            // what its options set
	names   map[string]string // of the rows that were looked up, by id
}

// call calls a method for the command's company.
func (c *boardCall) call(ctx context.Context, method string, params object, result any) error {
	if c.company != "" {
		params["company"] = c.company
	}
	if spec, _ := findMethod(method); c.op != "" && spec.Changes() {
		params["operationId"] = c.op
	}
	return c.client.Call(ctx, method, params, result)
}

// answer calls a method, and prints its result: whole with --json, and otherwise what text, which may be nil, makes of it.
func answer[R any](ctx context.Context, c *boardCall, method string, params object, text func(R) (string, error)) error {
	var raw json.RawMessage
	if err := c.call(ctx, method, params, &raw); err != nil {
		return err
	} else if c.json || text == nil {
		return c.print(raw, nil)
	}
	var result R
	if err := json.Unmarshal(raw, &result); err != nil {
		return err
	}
	out, err := text(result)
	return cmp.Or(err, c.print(nil, func() string { return out }))
}

func findMethod(name string) (api.Spec, bool) {
	m, exists := methodsByName()[name]
	return m, exists
}

var methodsByName = sync.OnceValue(func() map[string]api.Spec {
	all := map[string]api.Spec{}
	for _, m := range api.Methods() {
		all[m.Name] = m
	}
	return all
})

// verb returns a board command that calls a method, with --company and some options.
func (a *app) verb(use, short, method string, options []option, do func(context.Context, *boardCall, []string) error) *cobra.Command {
	c := &boardCall{app: a, fields: object{}, names: map[string]string{}}
	build := a.command
	if spec, _ := findMethod(method); spec.Changes() {
		build = a.changing
	}
	var cmd *cobra.Command
	cmd = build(use, short, func(ctx context.Context, args []string) (err error) {
		for _, o := range options {
			if cmd.Flags().Changed(o.flag) && err == nil {
				c.fields[o.field], err = o.value(cmd)
			}
		}
		if err != nil {
			return err
		}
		return c.reword(do(ctx, c, args), options)
	})
	for _, o := range options {
		o.addTo(cmd)
	}
	return companyFlag(cmd, &c.company, "act in `COMPANY`, an id or a name")
}

// act returns a command that calls a method with its one argument as the id, and prints nothing but JSON.
func (a *app) act(use, short, method string, options ...option) *cobra.Command {
	return a.verb(use, short, method, options, func(ctx context.Context, c *boardCall, args []string) error {
		c.fields["id"] = args[0]
		return answer[any](ctx, c, method, c.fields, nil)
	})
}

func (a *app) nounCommand(n noun) *cobra.Command {
	var commands []*cobra.Command
	for _, v := range []struct {
		method string
		build  func(noun, string) *cobra.Command
	}{{".add", a.addCommand}, {".list", a.listCommand}, {".show", a.describeCommand}, {".edit", a.editCommand}, {".remove", a.removeCommand}} {
		if _, exists := findMethod(n.name + v.method); exists {
			commands = append(commands, v.build(n, n.name+v.method))
		}
	}
	return group(n.name, n.short, append(commands, n.more...)...)
}

// one is the noun with its article.
func (n noun) one() string {
	if strings.ContainsAny(n.name[:1], "aeiou") {
		return "an " + n.name
	}
	return "a " + n.name
}

// setting returns add or edit. do gets the first argument, once c.fields has all the rest.
func (a *app) setting(n noun, use, short, method string, options []option, do func(context.Context, *boardCall, string) error) *cobra.Command {
	if n.rest != "" {
		use += " [COMMAND…]"
	}
	extended := func(object) error { return nil }
	cmd := a.verb(use, short, method, options, func(ctx context.Context, c *boardCall, args []string) error {
		if len(args) > 1 {
			c.fields[n.rest] = args[1:]
		}
		if err := extended(c.fields); err != nil {
			return err
		}
		return do(ctx, c, append(args, "")[0])
	})
	if n.extend != nil {
		extended = n.extend(cmd)
	}
	return cmd
}

func (a *app) addCommand(n noun, method string) *cobra.Command {
	return a.setting(n, strings.TrimSpace("add "+n.arg), "Add "+n.one(), method, n.options, func(ctx context.Context, c *boardCall, arg string) error {
		if n.key != "" {
			c.fields[n.key] = arg
		}
		return answer(ctx, c, method, c.fields, func(row object) (string, error) {
			return fmt.Sprintln(row[cmp.Or(n.prints, "id")]), nil
		})
	})
}

func (a *app) editCommand(n noun, method string) *cobra.Command {
	options := slices.Concat(n.options, n.edits)
	if n.key != "" {
		options = append([]option{{n.key, n.key, "its new `" + n.arg + "`", asString}}, options...)
	}
	cmd := a.setting(n, "edit "+strings.ToUpper(n.name), "Change "+n.one(), method, options, func(ctx context.Context, c *boardCall, id string) error {
		if len(c.fields) == 0 {
			return usage("nothing to change; see berth %s edit --help", n.name)
		}
		return answer[any](ctx, c, method, object{"id": id, "patch": c.fields}, nil)
	})
	cmd.Long = cmd.Short + ". An empty value clears a field, and a repeated flag replaces its whole list."
	return cmd
}

func (a *app) removeCommand(n noun, method string) *cobra.Command {
	return a.act("rm "+strings.ToUpper(n.name), "Remove "+n.one(), method)
}
