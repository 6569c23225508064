// Command worker is a plugin that keeps one note for each company. Agents read and
// replace it with a tool, and pages or scripts read it as data.
package main

import (
	"context"
	"encoding/json"
	"log"

	"github.com/berth/berth/plugin"
)

func main() {
	var w plugin.Worker
	w.Tool("note", note)
	w.Data("note", func(ctx context.Context, host *plugin.Host, p plugin.GetDataParams) (any, error) {
		return plugin.StateGet.Call(ctx, host, keyOf(p.CompanyID))
	})
	if err := w.Run(); err != nil {
		log.Fatal(err)
	}
}

func keyOf(company string) plugin.StateKey {
	return plugin.StateKey{ScopeKind: "company", ScopeID: company, Key: "note"}
}

func note(ctx context.Context, host *plugin.Host, call plugin.ExecuteToolParams) (plugin.ToolResult, error) {
	var args struct{ Text json.RawMessage }
	if err := json.Unmarshal(call.Parameters, &args); err != nil {
		return plugin.ToolResult{}, err
	}
	key := keyOf(call.RunContext.CompanyID)
	if args.Text == nil {
		text, err := plugin.StateGet.Call(ctx, host, key)
		return plugin.ToolResult{Content: string(text)}, err
	}
	_, err := plugin.StateSet.Call(ctx, host, plugin.StateSetParams{StateKey: key, Value: args.Text})
	return plugin.ToolResult{Content: "saved"}, err
}
