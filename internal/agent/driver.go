package agent

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/shellwords"
)

// A driver knows one kind of agent's terminal interface. It keeps no state.
type driver interface {
	// parse splits a command line, and reports whether it opens the terminal interface.
	parse(argv []string) (c command, interactive bool)
	// launch returns the command line with berth's hooks and MCP server beside the user's own.
	launch(ctx context.Context, l launch) ([]string, error)
	// kit says what it needs in a sandbox.
	kit(g guest) kit
	// forget removes from a command its prompt, and all that picks a conversation.
	forget(c *command)
	// look reads a screen, whose text has its styles. listed says that the agent has asked for berth's tools.
	look(screen api.Screen, listed bool) view
	// read tells what one line of the transcript means.
	read(line []byte) record
	// carriesMail reports whether what a hook prints for an event reaches the model, and only once.
	carriesMail(event string) bool
	// wake has an idle agent begin a turn with the notice, without typing, or reports that it cannot.
	wake(ctx context.Context, s sleeper) bool
}

var drivers = map[string]driver{api.AgentClaude: claude{}, api.AgentCodex: codex{}}

// Notice is what wakes an idle agent. The prompt hook then adds the mail itself.
const Notice = "[berth] New mail. If it is not shown here, read it with session_link_inbox."

// The hook events that mean something to berth.
const (
	onStart      = "SessionStart"
	onPrompt     = "UserPromptSubmit"
	onPermission = "PermissionRequest"
	onStop       = "Stop"
	onToolCall   = "PreToolUse" // only for berth's own tools, to keep subagents from them
)

// OnToolsListed is the event with which berth's MCP server tells that the agent has its tools.
const OnToolsListed = "ToolsListed"

const (
	ownTools    = "mcp__berth__session_link_.*" // a subagent may use the plugins' tools
	hookTimeout = 30                            // seconds; a hook gives up by itself long before
)

// A launch is a run that a driver prepares.
type launch struct {
	command
	path   string // of the program
	cwd    string
	env    map[string]string
	place  place
	dir    string // a folder that the daemon writes and the agent reads
	seenAt string // the path by which the agent does
	berth  string // the path of the berth command
	resume string // the conversation to go on with, in place of any that the command names
}

// hookCommand is a shell command for berth hook. With exec, its parent is the agent.
func (l launch) hookCommand(args ...string) string {
	line := "exec"
	for _, word := range append([]string{l.berth, "hook"}, args...) {
		line += " " + shellwords.Quote(word)
	}
	return line
}

// A sleeper is an idle agent.
type sleeper struct {
	dir          string
	conversation string // the one that it shows, if that is known
	halted       bool   // its last turn was interrupted
	// run runs the agent's program with arguments, in the session's environment.
	run func(ctx context.Context, args ...string) error
}

// A record is what a line of a transcript tells. Most lines tell nothing.
type record struct {
	time      time.Time
	user      string // submitted as a prompt
	assistant string
	shown     string // put before the model by a hook
	active    bool   // a turn is under way
	final     bool   // the model has no more to do, though a hook may yet send it on
	end       bool
	failure   string // why the turn ended, if not by finishing
	charge    charge
}

const interrupted = "it was interrupted"

// A content is a message's text, which a transcript has as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var whole string
	var parts []json.RawMessage
	if json.Unmarshal(data, &whole) != nil && json.Unmarshal(data, &parts) == nil {
		var texts []string
		for _, raw := range parts {
			var part struct{ Text string }
			if (json.Unmarshal(raw, &part) == nil || json.Unmarshal(raw, &part.Text) == nil) && part.Text != "" {
				texts = append(texts, part.Text)
			}
		}
		whole = strings.Join(texts, "\n")
	}
	*c = content(whole)
	return nil
}

// An object is a JSON object or a TOML table.
type object = map[string]any

// child returns the object under a key, which it adds if need be.
func child(o object, key string) object {
	c, ok := o[key].(object)
	if !ok {
		c = object{}
		o[key] = c
	}
	return c
}

// add appends to the list under a key.
func add(o object, key string, value any) {
	list, _ := o[key].([]any)
	o[key] = append(list, value)
}

// addHook adds a command after an event's other hooks, in the shape that Claude Code and Codex share.
func addHook(hooks object, event string, hook object) {
	hook["type"] = "command"
	group := object{"hooks": []any{hook}}
	if event == onToolCall {
		group["matcher"] = ownTools
	}
	add(hooks, event, group)
}
