package paperclip

import (
	"encoding/json"
	"maps"

	"github.com/berth/berth/plugin"
)

// AgentChange returns the payload of agent.updated with only the fields that a plugin sees of an agent.
func AgentChange(payload json.RawMessage) json.RawMessage {
	shown, o := Shape[plugin.Agent](nil, "agentId runId changes _previous", nil), recast[map[string]any](payload)
	for _, part := range []any{o["changes"], o["_previous"], o} {
		fields, _ := part.(map[string]any)
		maps.DeleteFunc(fields, func(name string, _ any) bool { _, ok := shown[name]; return !ok })
	}
	return plugin.JSON(o)
}
