package bridge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/version"
)

// codex speaks to Codex's app-server. The receipt for an input is the completed
// userMessage item that has its key.
type codex struct {
	link
	sent sync.Map      // by an input's key, which is also its request's id: a channel for the response
	gone chan struct{} // closed when the listener ends

	// The listener sets thread before the talk is open, and has the rest to itself.
	thread string
	joined map[string][]string // the keys of the inputs that each turn was given
	edits  map[string]string   // the paths of each file change under way
	answer string
	turn   string // the id of the latest that began
	used   api.Usage
	total  codexTokens // of the thread, when used was last added to
}

func newCodex(l link) driver {
	return &codex{link: l, gone: make(chan struct{}), joined: map[string][]string{}, edits: map[string]string{}}
}

// codexSettings are the flags that app-server lacks, with the settings that
// stand for them. %s is the flag's value.
var codexSettings = map[string][]string{
	"-m": {"model=%s"}, "--model": {"model=%s"},
	"-s": {"sandbox_mode=%s"}, "--sandbox": {"sandbox_mode=%s"},
	"-a": {"approval_policy=%s"}, "--ask-for-approval": {"approval_policy=%s"},
	"--search": {`web_search="live"`},
	"--dangerously-bypass-approvals-and-sandbox": {`approval_policy="never"`, `sandbox_mode="danger-full-access"`},
}

// args puts the user's flags after app-server, which refuses those that it does
// not know. Before it, they would be ignored.
func (c *codex) args(user []string) ([]string, error) {
	args := []string{"app-server", "-c", fmt.Sprintf(
		`mcp_servers.berth={command="berth",args=["mcp"],default_tools_approval_mode="approve",required=true,tool_timeout_sec=3600,env_vars=["%s"],`+
			`tools={session_link_inbox={output_token_limit=100000},session_link_wait={output_token_limit=100000}}}`, // or long mail loses its middle
		strings.Join(mcpEnv, `","`))}
	for i := 0; i < len(user); i++ {
		name, value, joined := strings.Cut(user[i], "=")
		if codexSettings[name] == nil {
			args = append(args, user[i])
		}
		for _, setting := range codexSettings[name] {
			if !joined && strings.Contains(setting, "%s") {
				if i++; i == len(user) {
					return nil, fmt.Errorf("codex's flag %s needs a value", name)
				}
				value = user[i]
			}
			args = append(args, "-c", strings.Replace(setting, "%s", strconv.Quote(value), 1))
		}
	}
	return args, nil
}

// submit uses turn/start, which steers the turn under way if there is one.
// Unlike turn/steer, it cannot miss a turn that is just ending.
func (c *codex) submit(inputs []input) (int, error) {
	for i, in := range inputs {
		response := make(chan error, 1)
		c.sent.Store(in.key, response)
		err := c.send(object{"id": in.key, "method": "turn/start", "params": object{
			"threadId": c.thread, "clientUserMessageId": in.key, "input": []object{{"type": "text", "text": in.Text}},
		}})
		if err != nil {
			return i, err
		}
		select {
		case err = <-response:
		case <-c.gone:
			return i + 1, nil
		}
		if err != nil && in.mail {
			return i, err
		} else if err != nil {
			c.abandoned(err.Error(), in.key)
		}
	}
	return len(inputs), nil
}

// A codexMessage has the fields of every line that matters.
type codexMessage struct {
	ID     json.RawMessage
	Method string
	Error  *struct{ Message string }
	Result struct{ Thread, Turn struct{ ID string } }
	Params struct {
		ThreadID, TurnID, ItemID, Command, Reason, Message, ServerName, GrantRoot string

		RequestID, Permissions json.RawMessage
		RequestedSchema        struct{ Required []string }
		Item                   codexItem
		TokenUsage             struct{ Total, Last codexTokens }
		Turn                   struct {
			ID, Status string
			Error      struct{ Message string }
		}
	}
}

type codexTokens struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

type codexItem struct {
	Type, ID, ClientID, Text, Command, Server, Tool string

	Arguments json.RawMessage
	Changes   []struct{ Path string }
}

func (c *codex) run() error {
	defer close(c.gone)
	c.reply(object{"id": "initialize", "method": "initialize", "params": object{"clientInfo": object{"name": "berth", "version": version.String()}}})
	return c.listen(func(line []byte) error {
		switch m := decode[codexMessage](line); {
		case m.Method == "":
			return c.responded(decode[string](m.ID), m)
		case m.ID != nil:
			c.serve(m)
		default:
			c.hear(m)
		}
		return nil
	})
}

func (c *codex) responded(id string, m codexMessage) error {
	var err error
	if m.Error != nil {
		err = errors.New(m.Error.Message)
	}
	if response, ok := c.sent.LoadAndDelete(id); ok {
		c.joined[m.Result.Turn.ID] = append(c.joined[m.Result.Turn.ID], id)
		response.(chan error) <- err
		return nil
	}
	switch {
	case err != nil && id == "thread/resume":
		return fmt.Errorf("%w: %w", errNoResume, err)
	case err != nil:
		return fmt.Errorf("%s: %w", cmp.Or(id, "a request"), err)
	case id == "initialize":
		method, params := "thread/start", object{}
		if c.resume != "" {
			method, params = "thread/resume", object{"threadId": c.resume, "excludeTurns": true}
		}
		// An agent that has gone is noticed at the end of its output.
		_ = c.send(object{"method": "initialized"})
		_ = c.send(object{"id": method, "method": method, "params": params})
	case c.thread == "" && m.Result.Thread.ID != "":
		c.thread = m.Result.Thread.ID
		c.ready(true)
	}
	return nil
}

func (c *codex) hear(m codexMessage) {
	p, item := m.Params, m.Params.Item
	switch m.Method + " " + item.Type { // of subagents too
	case "serverRequest/resolved ":
		c.withdrawn(string(p.RequestID))
	case "item/started fileChange":
		for _, change := range item.Changes {
			c.edits[item.ID] += " " + change.Path
		}
	case "item/completed fileChange":
		delete(c.edits, item.ID)
	}
	if p.ThreadID != c.thread {
		return
	}
	switch m.Method + " " + item.Type {
	case "turn/started ":
		c.answer, c.turn = "", p.Turn.ID
		c.began()
	case "thread/tokenUsage/updated ": // which it repeats, also of an earlier run's turn
		if u := p.TokenUsage.Last; p.TurnID == c.turn && p.TokenUsage.Total != c.total {
			c.used = c.used.Plus(api.Usage{InputTokens: u.InputTokens - u.CachedInputTokens, CachedInputTokens: u.CachedInputTokens, OutputTokens: u.OutputTokens})
			c.spent(c.used)
		}
		c.total = p.TokenUsage.Total
	case "item/completed userMessage":
		c.resumable(c.thread)
		c.received(item.ClientID)
	case "item/completed agentMessage":
		c.answer = item.Text
		c.said(item.Text)
	case "item/started commandExecution":
		c.out.tool(item.Command)
	case "item/started fileChange":
		c.out.tool("edit" + c.edits[item.ID])
	case "item/started mcpToolCall":
		c.out.tool(item.Server + " " + item.Tool + " " + string(item.Arguments))
	case "turn/completed ":
		var failure string
		if p.Turn.Status != "completed" {
			failure = cmp.Or(p.Turn.Error.Message, "the turn was "+p.Turn.Status)
		}
		c.abandoned(cmp.Or(failure, "the turn ended without it"), c.joined[p.Turn.ID]...)
		delete(c.joined, p.Turn.ID)
		c.ended(c.answer, failure)
	}
}

// serve answers a request from the agent.
func (c *codex) serve(m codexMessage) {
	p := m.Params
	text, choices := "", []api.Choice{allow, always, deny}
	results := map[string]object{allow.ID: {"decision": "accept"}, always.ID: {"decision": "acceptForSession"}, deny.ID: {"decision": "decline"}}
	switch m.Method {
	case "item/commandExecution/requestApproval":
		text = p.Command
	case "item/fileChange/requestApproval":
		text = "edit" + c.edits[p.ItemID] + " " + p.GrantRoot
	case "item/permissions/requestApproval":
		text, results = "grant "+string(p.Permissions), map[string]object{
			allow.ID:  {"permissions": p.Permissions, "scope": "turn"},
			always.ID: {"permissions": p.Permissions, "scope": "session"},
			deny.ID:   {"permissions": object{}, "scope": "turn"},
		}
	case "mcpServer/elicitation/request": // how it asks about the tools of other MCP servers
		text, choices = p.ServerName+": "+p.Message, []api.Choice{allow, deny}
		results = map[string]object{allow.ID: {"action": "accept", "content": object{}}, deny.ID: {"action": "decline"}}
		if len(p.RequestedSchema.Required) > 0 { // a form, which nobody can fill in
			choices = []api.Choice{deny}
		}
	default:
		c.reply(object{"id": m.ID, "error": object{"code": -32601, "message": "berth does not serve " + m.Method}})
		return
	}
	c.ask(string(m.ID), strings.TrimSpace(text+"\n"+p.Reason), choices, func(choice string) {
		c.reply(object{"id": m.ID, "result": results[choice]})
	})
}
