package bridge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/berth/berth/api"
)

// claude speaks Claude Code's stream-json. The receipt for an input is its
// echo, which comes when the input joins the conversation.
type claude struct {
	link
	prompt atomic.Value // the key of the latest prompt
	used   api.Usage    // the listener's
}

func newClaude(l link) driver { return &claude{link: l} }

func (c *claude) args(user []string) ([]string, error) {
	for i := 1; i < len(user); i++ {
		if (user[i-1] == "-p" || user[i-1] == "--print") && !strings.HasPrefix(user[i], "-") {
			return nil, errArgument(user[i])
		}
	}
	// With "=", the flags that take a list leave the user's arguments alone, and add to the user's lists.
	args := []string{
		"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json", "--replay-user-messages",
		"--permission-prompt-tool=stdio", "--allowedTools=mcp__berth",
		`--mcp-config={"mcpServers":{"berth":{"command":"berth","args":["mcp"],"alwaysLoad":true}}}`,
	}
	if c.resume == "" {
		return append(args, user...), nil
	}
	args = append(args, "--resume="+c.resume)
	for i := 0; i < len(user); i++ { // less the flags that chose the first conversation
		switch name, _, joined := strings.Cut(user[i], "="); name {
		case "--continue", "-c", "--fork-session":
		case "--resume", "-r", "--session-id", "--from-pr":
			if !joined && i+1 < len(user) && !strings.HasPrefix(user[i+1], "-") {
				i++
			}
		default:
			args = append(args, user[i])
		}
	}
	return args, nil
}

func (c *claude) submit(inputs []input) (int, error) {
	for i, in := range inputs {
		if !in.mail {
			c.prompt.Store(in.key)
		}
		// Without client_composed, "@path" in a message would put that file in the conversation.
		message := object{"type": "user", "uuid": in.key, "client_composed": in.mail, "message": object{"role": "user", "content": in.Text}}
		if err := c.send(message); err != nil {
			return i, err
		}
	}
	return len(inputs), nil
}

// A claudeEvent has the fields of every line that matters.
type claudeEvent struct {
	Type, Subtype, UUID, State, Result string

	SessionID   string `json:"session_id"`
	CommandUUID string `json:"command_uuid"`
	Subagent    string `json:"parent_tool_use_id"`
	RequestID   string `json:"request_id"`
	IsError     bool   `json:"is_error"`
	IsReplay    bool
	Errors      []string
	Cost        float64  `json:"total_cost_usd"` // of the conversation, also before it was resumed
	Usage       struct { // of one turn
		Input   int64 `json:"input_tokens"`
		Written int64 `json:"cache_creation_input_tokens"`
		Read    int64 `json:"cache_read_input_tokens"`
		Output  int64 `json:"output_tokens"`
	}
	Message struct {
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	Request  claudeRequest
	Response struct {
		RequestID string `json:"request_id"`
		Error     string
	}
}

type claudeRequest struct {
	Subtype     string
	Tool        string `json:"tool_name"`
	Input       json.RawMessage
	Suggestions []object `json:"permission_suggestions"`
}

func (c *claude) run() error {
	c.reply(object{"type": "control_request", "request_id": "open", "request": object{"subtype": "initialize", "hooks": object{
		"PreToolUse": []object{{"matcher": "mcp__berth__session_link_.*", "hookCallbackIds": []string{"mail"}}},
	}}})
	return c.listen(func(line []byte) error { return c.hear(decode[claudeEvent](line)) })
}

func (c *claude) hear(e claudeEvent) error {
	if e.Subagent != "" {
		return nil
	}
	switch e.Type {
	case "control_response":
		if e.Response.RequestID == "open" {
			if e.Response.Error != "" {
				return fmt.Errorf("initialize: %s", e.Response.Error)
			}
			c.ready(true)
		}
	case "control_request":
		c.serve(e.RequestID, e.Request)
	case "control_cancel_request":
		c.withdrawn(e.RequestID)
	case "system":
		if e.Subtype == "init" { // also for a turn that a background task begins
			c.began()
		}
	case "command_lifecycle":
		c.progress(e.CommandUUID, e.State)
	case "user":
		if e.IsReplay {
			c.resumable(e.SessionID)
			c.received(e.UUID)
		}
	case "assistant":
		for _, block := range e.Message.Content {
			if c.said(block.Text); block.Type == "tool_use" {
				c.out.tool(claudeTool(block.Name, block.Input))
			}
		}
	case "result":
		u := e.Usage
		c.used = c.used.Plus(api.Usage{InputTokens: u.Input + u.Written, CachedInputTokens: u.Read, OutputTokens: u.Output})
		c.used.CostUSD = e.Cost
		c.spent(c.used)
		failure := cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype)
		switch {
		case !e.IsError:
			c.ended(e.Result, "")
		case c.is(opened):
			c.ended("", failure)
		case c.resume != "":
			return fmt.Errorf("%w: %s", errNoResume, failure)
		default:
			return fmt.Errorf("cannot open a conversation: %s", failure)
		}
	}
	return nil
}

func (c *claude) progress(key, state string) {
	switch state {
	case "queued":
	case "started":
		c.began()
		if key == c.prompt.Load() { // a slash command may have no echo
			c.received(key)
		}
	default:
		c.abandoned("Claude Code says that it was "+state, key)
	}
}

// serve answers a request from the agent.
func (c *claude) serve(id string, r claudeRequest) {
	respond := func(response object) {
		c.reply(object{"type": "control_response", "response": object{"subtype": "success", "request_id": id, "response": response}})
	}
	switch r.Subtype {
	case "hook_callback": // before one of berth's tools
		response := object{}
		if decode[object](r.Input)["agent_id"] != nil {
			response["hookSpecificOutput"] = object{
				"hookEventName": "PreToolUse", "permissionDecision": "deny",
				"permissionDecisionReason": "Mail is for the session's main agent; a subagent neither reads nor sends it.",
			}
		}
		respond(response)
	case "can_use_tool":
		choices := []api.Choice{allow, deny}
		rules := slices.DeleteFunc(r.Suggestions, func(s object) bool { return s["type"] != "addRules" })
		for _, rule := range rules {
			rule["destination"] = "session" // not the user's settings file
			choices = []api.Choice{allow, always, deny}
		}
		c.ask(id, claudeTool(r.Tool, r.Input), choices, func(choice string) {
			switch choice {
			case allow.ID:
				respond(object{"behavior": "allow", "updatedInput": r.Input})
			case always.ID:
				respond(object{"behavior": "allow", "updatedInput": r.Input, "updatedPermissions": rules})
			default:
				respond(object{"behavior": "deny", "message": "The user denied this."})
			}
		})
	default:
		c.reply(object{"type": "control_response", "response": object{"subtype": "error", "request_id": id, "error": "berth does not serve " + r.Subtype}})
	}
}

func claudeTool(name string, input json.RawMessage) string {
	if command := decode[struct{ Command string }](input).Command; name == "Bash" {
		return name + " " + command
	}
	return name + " " + string(input)
}
