package compat

// The surfaces that the binary tells of.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// hidden are the commands that no help names. Running sessions and installed plugins call them.
var hidden = map[string][]string{"": {"hook", "agent-mcp", "bridge"}, "paperclip": {"relay"}, "environment": {"relay"}}

var (
	flagHelp  = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
	aliasHelp = regexp.MustCompile(`\nAliases:\n +[^,]+, (.*)`)
)

// commandLine reads the help and the completions, so it does not care how the commands are put together.
func commandLine(t *testing.T, _ string) (all []string) {
	b := newUser(t, subject(t))
	var walk func(path, inherited []string)
	walk = func(path, inherited []string) {
		name := strings.Join(append([]string{"berth"}, path...), " ")
		help, _, _ := b.Try(append(path, "--help")...)
		_, usage, _ := strings.Cut(help, "Usage:\n  "+name)
		if usage == "" {
			return
		}
		all = append(all, name)
		if aliases := aliasHelp.FindStringSubmatch(usage); aliases != nil {
			for alias := range strings.SplitSeq(aliases[1], ", ") {
				all = append(all, name+" is also "+alias)
			}
		}
		var flags []string
		_, described, _ := strings.Cut(usage, "\nFlags:")
		for _, flag := range flagHelp.FindAllStringSubmatch(described, -1) {
			if flag[3] != "" {
				flags = append(flags, flag[2]+" VALUE")
			} else {
				flags = append(flags, flag[2])
			}
			if flag[1] != "" {
				flags = append(flags, flag[2]+" is also "+flag[1])
			}
		}
		for _, flag := range without(flags, inherited) {
			all = append(all, name+" "+flag)
		}
		if len(path) == 0 {
			inherited = flags
		}
		if !strings.Contains(usage, name+" [command]") && len(path) > 0 {
			return
		}
		children := hidden[strings.Join(path, " ")]
		for _, line := range lines(b.Run(slices.Concat([]string{"__complete"}, path, []string{""})...)) {
			if child, _, ok := strings.Cut(line, "\t"); ok {
				children = append(children, child)
			}
		}
		for _, child := range children {
			walk(slices.Clip(append(path, child)), inherited)
		}
	}
	walk(nil, nil)
	return all
}

func mcpTools(t *testing.T, _ string) (all []string) {
	server := newUser(t, subject(t)).Command("mcp")
	server.Env = append(server.Env, "BERTH_RUN=any") // a run has the board's tools too
	in, err := server.StdinPipe()
	check(t, err)
	out, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	var answer struct {
		ID     int
		Result struct {
			Tools []struct {
				Name        string
				InputSchema *jsonschema.Schema
			}
		}
	}
	for answers := json.NewDecoder(out); answer.ID != 2; {
		check(t, answers.Decode(&answer))
	}
	in.Close()
	check(t, server.Wait())

	var walk func(path string, s *jsonschema.Schema)
	walk = func(path string, s *jsonschema.Schema) {
		line := path + " " + s.Type
		if len(s.Required) > 0 { // in this line, since one more breaks callers
			line += " that needs " + strings.Join(slices.Sorted(slices.Values(s.Required)), ", ")
		}
		all = append(all, line)
		for _, value := range s.Enum {
			all = append(all, fmt.Sprint(path, " may be ", value))
		}
		for name, property := range s.Properties {
			walk(path+"."+name, property)
		}
		if s.Items != nil {
			walk(path+"[]", s.Items)
		}
	}
	for _, tool := range answer.Result.Tools {
		walk(tool.Name, tool.InputSchema)
	}
	return all
}
