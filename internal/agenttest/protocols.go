package agenttest

import (
	"crypto/rand"
	"strings"
)

// protocols turn an action into server-sent events, by the path that was posted to.
var protocols = map[string]func(action) []object{"/v1/messages": anthropic, "/v1/responses": openAI}

func anthropic(a action) []object {
	if a.command != "" {
		a.tool, a.args = "Bash", object{"command": a.command}
	}
	if a.server != "" {
		a.tool = "mcp__" + a.server + "__" + a.tool
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": a.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": arguments(a)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func openAI(a action) []object {
	if a.command != "" {
		args := object{"cmd": a.command, "login": false, "yield_time_ms": 30000}
		if a.risky {
			args["sandbox_permissions"], args["justification"] = "require_escalated", "May I?"
		}
		a.tool, a.args = "exec_command", args
	}
	item := object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "content": []object{{"type": "output_text", "text": a.text}}}
	if a.tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": a.tool, "arguments": arguments(a)}
	}
	if a.server != "" {
		item["namespace"] = "mcp__" + a.server
	} else if namespace, name, ok := strings.Cut(a.tool, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	response := object{"id": "resp_" + rand.Text(), "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

func arguments(a action) string {
	if a.args == nil {
		return "{}"
	}
	return encode(a.args)
}
