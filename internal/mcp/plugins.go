package mcp

// This file keeps the plugins' tools among the server's, as they come and go.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// listWait bounds the wait for the daemon's list, so that an agent starts without it, with the tools for mail.
const listWait = 3 * time.Second

// offered is the list of plugins' tools that the server has.
type offered struct {
	sync.Mutex
	api.PluginToolList
}

// A callFunc is the Call of a client or of a connection.
type callFunc func(ctx context.Context, method string, params, result any) error

// refresh makes the server's tools those that the daemon lists now, and returns their version.
func (s *server) refresh(ctx context.Context, call callFunc) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	s.offered.Lock()
	defer s.offered.Unlock()
	var list api.PluginToolList
	if err := call(ctx, api.PluginTools.Name, api.PluginToolsParams{}, &list); err != nil || list.Version == s.offered.Version {
		return list.Version, err
	}
	for _, old := range s.offered.Tools {
		if !slices.ContainsFunc(list.Tools, func(t api.PluginTool) bool { return t.MCPName == old.MCPName }) {
			s.RemoveTools(old.MCPName)
		}
	}
	for _, t := range list.Tools {
		s.addPluginTool(t, list.CompanyID)
	}
	s.offered.PluginToolList = list
	return list.Version, nil
}

// refreshing has each listing be of the tools as they are then.
func (s *server) refreshing(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if method == "tools/list" {
			_, _ = s.refresh(ctx, s.client.Call) // followTools makes up for a failure
		}
		return next(ctx, method, req)
	}
}

// followTools refreshes the tools on each change, which tells the agent, until the connection ends.
func (s *server) followTools(ctx context.Context, peer *wire.Peer) {
	call := func(ctx context.Context, method string, params, result any) error {
		return peer.Call(ctx, method, params, result)
	}
	for {
		seen, _ := s.refresh(ctx, call) // with no version the next call returns at once, or fails too
		if call(ctx, api.PluginTools.Name, api.PluginToolsParams{Seen: seen}, nil) != nil {
			return
		}
	}
}

func (s *server) addPluginTool(t api.PluginTool, company string) {
	// Models' APIs refuse a whole request if one tool's schema is not plainly an object's. The daemon checks the true one.
	var schema map[string]any
	if json.Unmarshal(t.ParametersSchema, &schema) != nil || schema == nil {
		schema = map[string]any{}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		delete(schema, keyword)
	}
	properties, _ := schema["properties"].(map[string]any)
	if schema["type"] = "object"; properties == nil {
		schema["properties"] = map[string]any{}
	}
	if properties["companyId"] != nil { // nothing else tells an agent
		t.Description += fmt.Sprintf("\n\nThe id of your own company is %s.", company)
	}
	handle := func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result, err := client.Do(ctx, s.client, api.PluginCallTool, api.PluginToolParams{Plugin: t.Plugin, Name: t.Name, Arguments: req.Params.Arguments})
		if err != nil {
			result.Error = err.Error()
		}
		answer := &sdk.CallToolResult{IsError: result.Error != "", Content: []sdk.Content{}}
		// The data is text too: given structured content, some agents show their model nothing else.
		for _, text := range []string{result.Error, result.Content, string(result.Data)} {
			if text != "" {
				answer.Content = append(answer.Content, &sdk.TextContent{Text: text})
			}
		}
		return answer, nil
	}
	tool := sdk.Tool{Name: t.MCPName, Title: t.DisplayName, Description: t.Description, InputSchema: schema}
	defer func() {
		if recover() != nil { // the SDK panics at some schemas, which must not cost the agent its mail
			tool.InputSchema = map[string]any{"type": "object"}
			s.AddTool(&tool, handle)
		}
	}()
	s.AddTool(&tool, handle)
}
