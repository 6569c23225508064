package cli

// How the board's rows are listed and shown.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// nounOf says what kind of row the id in a field belongs to, or "".
func nounOf(field string) string {
	field = strings.ToLower(strings.TrimSuffix(field, "s"))
	for _, name := range []string{"agent", "project", "goal", "issue", "label", "skill", "routine", "member", "user", "principal"} {
		if strings.HasSuffix(field, name+"id") {
			return name
		}
	}
	return ""
}

// nameOf returns what people call the row that has an id, or else the id.
func (c *boardCall) nameOf(ctx context.Context, noun, id string) string {
	if _, known := c.names[id]; !known {
		var row struct{ Identifier, Slug, Name, Title string }
		nouns := []string{noun}
		if noun == "user" || noun == "principal" {
			nouns = []string{"member", "agent"}
		}
		for _, noun := range nouns {
			if c.call(ctx, noun+".show", object{"id": id}, &row) == nil { // else the id will do
				break
			}
		}
		c.names[id] = cmp.Or(row.Identifier, row.Slug, row.Name, row.Title, id)
	}
	return c.names[id]
}

// display returns a field's value as people read it.
func (c *boardCall) display(ctx context.Context, n noun, field string, value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []any:
		words := make([]string, len(v))
		for i, item := range v {
			words[i] = c.display(ctx, n, field, item)
		}
		if field == n.rest {
			return commandLine(words)
		}
		return strings.Join(words, ", ")
	case string:
		if at, err := time.Parse(time.RFC3339, v); err == nil && strings.HasSuffix(field, "At") {
			return at.Local().Format("2006-01-02 15:04")
		} else if field == "parentId" || field == "reportsTo" || field == "runsAs" {
			return c.nameOf(ctx, n.name, v)
		} else if noun := nounOf(field); noun != "" {
			return c.nameOf(ctx, noun, v)
		}
		return v
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}

func (a *app) listCommand(n noun, method string) *cobra.Command {
	filters := n.filters
	spec, _ := findMethod(method)
	_, paged := spec.Params.FieldByName("Limit")
	if paged {
		filters = append(filters, option{"limit", "limit", "list only the first `N`", asNumber})
	}
	return a.verb("ls", "List "+strings.Replace(n.name+"s", "ys", "ies", 1), method, filters, func(ctx context.Context, c *boardCall, _ []string) error {
		all := []json.RawMessage{}
		for {
			var page []json.RawMessage
			if err := c.call(ctx, method, c.fields, &page); err != nil {
				return err
			}
			if all = append(all, page...); !paged || c.fields["limit"] != nil || len(page) < api.MaxBoardPage {
				break
			}
			c.fields["offset"] = len(all)
		}
		return a.print(all, func() string { return c.tabulate(ctx, n, all) })
	})
}

func (c *boardCall) tabulate(ctx context.Context, n noun, rows []json.RawMessage) string {
	headings, fields := make([]string, len(n.columns)), make([]string, len(n.columns))
	for i, column := range n.columns {
		headings[i], fields[i], _ = strings.Cut(column, ":")
	}
	t := newTable(headings...)
	for _, raw := range rows {
		var row object
		_ = json.Unmarshal(raw, &row) // a row is an object
		cells := make([]any, len(fields))
		for i, choices := range fields {
			text := ""
			for field := range strings.SplitSeq(choices, "|") {
				text = cmp.Or(text, c.display(ctx, n, field, row[field]))
			}
			cells[i] = cmp.Or(text, "-")
		}
		t.add(cells...)
	}
	return t.String()
}

func (a *app) describeCommand(n noun, method string) *cobra.Command {
	return a.verb("show "+strings.ToUpper(n.name), "Show "+n.one(), method, nil, func(ctx context.Context, c *boardCall, args []string) error {
		return answer(ctx, c, method, object{"id": args[0]}, func(row object) (detail string, err error) {
			if n.detail != nil { // first, since it may learn names
				detail, err = n.detail(ctx, c, row)
			}
			var t table
			var long string
			for _, field := range fieldOrder(n, row) {
				switch text := c.display(ctx, n, field, row[field]); {
				case text == "", text == "{}", row[field] == false, field == "companyId":
				case strings.Contains(text, "\n") || len(text) > 100:
					long += "\n" + field + ":\n" + indented(text)
				default:
					t.add(cell{field, dim}, text)
				}
			}
			return t.String() + long + detail, err
		})
	})
}

// fieldOrder returns a row's fields: those that ls shows, and then the rest.
func fieldOrder(n noun, row object) (fields []string) {
	for _, column := range n.columns {
		_, choices, _ := strings.Cut(column, ":")
		fields = append(fields, strings.Split(choices, "|")...)
	}
	for _, field := range slices.Sorted(maps.Keys(row)) {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// indented returns text of any number of lines that a terminal shows, and does not obey.
func indented(text string) (out string) {
	for line := range strings.Lines(text) {
		out += fmt.Sprintf("  %s\n", plain(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return out
}

// reword puts a refusal in a person's terms: a field gets its flag, and a row that is missing gets the command that lists them.
func (c *boardCall) reword(err error, options []option) error {
	code := wire.CodeOf(err)
	if err == nil || c.json || code != api.CodeNotFound && code != wire.CodeInvalidArgument {
		return err
	}
	text := err.Error()
	for _, o := range options {
		if rest, named := strings.CutPrefix(text, o.field+": "); named && o.flag == o.field {
			text = "--" + text
		} else if named {
			text = fmt.Sprintf("--%s (%s): %s", o.flag, o.field, rest)
		}
	}
	_, missing, _ := strings.Cut(text, "there is no ")
	noun, _, _ := strings.Cut(missing, " ")
	if _, listed := findMethod(noun + ".list"); listed && !strings.Contains(missing, ";") {
		text += "; berth " + cmp.Or(map[string]string{"run": "runs"}[noun], noun) + " ls lists them"
	}
	return wire.Errorf(code, "%s", text)
}
