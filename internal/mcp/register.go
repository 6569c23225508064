package mcp

// Making a tool of a handler: its schema, its arguments and its result.

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	codeToolArgs = "tool_args" // the arguments do not fit the tool's schema
	codeSubagent = "identity_subagent"
)

// A tool describes one tool. Its parameters come from the type that its handler takes.
type tool struct {
	prefix            string // by default that of mail
	name, description string
	readOnly          bool
	enums             map[string][]any
}

// add registers a tool. Its result is JSON text, and so is its failure.
func add[Args any](s *server, t tool, handle func(context.Context, Args) (any, error)) {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // Args is one of ours
	}
	simplify(schema)
	for name, values := range t.enums {
		schema.Properties[name].Enum = values
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		panic(err)
	}
	s.AddTool(&sdk.Tool{
		Name: cmp.Or(t.prefix, Prefix) + t.name, Description: t.description, InputSchema: schema,
		// Claude Code would swap a long message for its start.
		Meta:        sdk.Meta{"anthropic/maxResultSizeChars": 500000},
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var result any
		args, err := decode[Args](resolved, req.Params.Arguments)
		if err == nil && !t.readOnly && t.prefix == "" && fromSubagent(req) {
			err = wire.Errorf(codeSubagent, "mail is for the session's main agent; a subagent neither reads nor sends it")
		}
		if err == nil {
			result, err = handle(ctx, args)
		}
		if err != nil {
			result = map[string]any{"error": map[string]string{"code": wire.CodeOf(err), "message": clip(err.Error(), maxSnippet)}}
		}
		return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: encode(result)}}}, nil
	})
}

// fromSubagent reports whether Codex says that a subagent made a call. Claude
// Code says so only to hooks.
func fromSubagent(req *sdk.CallToolRequest) bool {
	turn, _ := req.Params.Meta["x-codex-turn-metadata"].(map[string]any)
	return turn["thread_source"] == "subagent"
}

// simplify gives each part of a schema one type. Go's slices and pointers may
// be null, and some models' APIs refuse such unions.
func simplify(schema *jsonschema.Schema) {
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	if schema.Items != nil {
		simplify(schema.Items)
	}
}

func decode[Args any](schema *jsonschema.Resolved, text json.RawMessage) (args Args, err error) {
	object := map[string]any{}
	if len(text) > 0 {
		err = json.Unmarshal(text, &object)
	}
	for name, value := range object {
		if value == nil { // as models write what they leave out
			delete(object, name)
		}
	}
	if err == nil && object != nil {
		if err = schema.Validate(object); err == nil && len(text) > 0 {
			err = json.Unmarshal(text, &args)
		}
	}
	if err != nil {
		return args, wire.Errorf(codeToolArgs, "bad arguments: %v", err)
	}
	return args, nil
}

func encode(v any) string { return string(plugin.JSON(v)) }
