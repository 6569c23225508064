package pluginhost

// Plugins' tools: who has which, what agents call them, and their use.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/conform"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	toolsCapability = "agent.tools.register"
	// maxToolName leaves room for an agent's prefix in the 64 characters that models take.
	maxToolName = 64 - len("mcp__berth__")
)

type toolbox struct {
	*Service
	changed bell.Bell // rings when somebody's list may have changed
}

func (h *Service) toolsFeature() feature {
	b := &toolbox{Service: h}
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginTools, b.listTools)
			dispatch.Bind(t, api.PluginCallTool, b.callTool)
			h.Events.Observe(func(kind, _ string, _ any) {
				if kind == api.EventSandboxChanged {
					b.changed.Ring()
				}
			})
		},
		changed: func(_, _ *Record) { b.changed.Ring() },
	}
}

// allowed returns the test of whether the caller may use a tool.
func (b *toolbox) allowed(ctx context.Context) (func(id, name string) bool, error) {
	confined := dispatch.From(ctx).Caller.Sandbox
	if confined == "" {
		return func(_, _ string) bool { return true }, nil
	}
	sandbox, err := b.Sandboxes.Show(ctx, api.SandboxTarget{Sandbox: confined})
	return func(id, name string) bool {
		return !strings.Contains(id, ":") && (slices.Contains(sandbox.Tools, id) || slices.Contains(sandbox.Tools, id+":"+name))
	}, err
}

func (b *toolbox) listTools(ctx context.Context, p api.PluginToolsParams) (list api.PluginToolList, err error) {
	err = b.changed.Until(ctx, func() (bool, error) {
		a, err := b.actorOf(ctx, p.Company)
		if err != nil {
			return false, err
		}
		allowed, err := b.allowed(ctx)
		if err != nil {
			return false, err
		}
		list = api.PluginToolList{CompanyID: a.companyID, Tools: []api.PluginTool{}}
		var records []*Record
		for _, s := range b.slots() {
			records = append(records, s.Record())
		}
		// Where two tools want one name, the older plugin's keeps it.
		slices.SortStableFunc(records, func(x, y *Record) int { return x.InstalledAt.Compare(y.InstalledAt) })
		taken := map[string]bool{}
		for _, r := range records {
			for _, tool := range r.Manifest.Tools {
				name := mcpName(r.ID, tool.Name, taken)
				if r.Runs() && r.Serves(a.companyID) && r.Has(toolsCapability) && allowed(r.ID, tool.Name) {
					list.Tools = append(list.Tools, api.PluginTool{
						Plugin: r.ID, Name: tool.Name, MCPName: name,
						DisplayName: tool.DisplayName, Description: tool.Description, ParametersSchema: tool.ParametersSchema,
					})
				}
			}
		}
		list.Version = fmt.Sprintf("%.8x", sha256.Sum256(plugin.JSON(list)))
		return list.Version != p.Seen, nil
	})
	return list, err
}

// mcpName takes a name for a tool that every agent accepts as it is: PLUGIN__TOOL, in letters,
// digits and _. One that is too long or taken keeps its end, and starts with a hash.
func mcpName(id, tool string, taken map[string]bool) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, id+"__"+tool)
	// Agents' hooks tell berth's own tools by their start.
	if len(name) > maxToolName || taken[name] || strings.HasPrefix(name, "session_link_") {
		hash := fmt.Sprintf("_%.4x_", sha256.Sum256([]byte(id+":"+tool))) // no plugin's id starts with _
		name = hash + name[max(0, len(hash)+len(name)-maxToolName):]
	}
	taken[name] = true
	return name
}

func (b *toolbox) callTool(ctx context.Context, p api.PluginToolParams) (none api.PluginToolResult, err error) {
	allowed, err := b.allowed(ctx)
	if err != nil {
		return none, err
	} else if !allowed(p.Plugin, p.Name) {
		return none, wire.Errorf(api.CodeForbidden, "this sandbox was not granted the tool %.160q; outside, the owner can run berth sandbox tool %s PLUGIN:NAME",
			p.Plugin+":"+p.Name, dispatch.From(ctx).Caller.Sandbox)
	}
	a, err := b.actorOf(ctx, p.Company)
	if err != nil {
		return none, err
	}
	ctx, w, company, done, err := b.reach(ctx, p.Plugin, a.companyID, toolsCapability)
	if err != nil {
		return none, err
	}
	defer done()
	arguments, err := b.checkArguments(w.Record(), company, p)
	if err != nil {
		return none, err
	}
	result, err := invokeOnce(ctx, b.Service, w, company, plugin.ExecuteTool, plugin.ExecuteToolParams{
		ToolName: p.Name, Parameters: arguments,
		// The protocol has no way to say that a person uses a tool: that is a run of its own.
		RunContext: plugin.RunContext{AgentID: a.id, RunID: cmp.Or(a.runID, uuid.NewString()), CompanyID: company, ProjectID: a.projectID},
	})
	return api.PluginToolResult(result), err
}

// checkArguments returns the arguments as they were checked, so a key that is given twice has one value.
func (b *toolbox) checkArguments(r *Record, company string, p api.PluginToolParams) (json.RawMessage, error) {
	i := slices.IndexFunc(r.Manifest.Tools, func(t plugin.Tool) bool { return t.Name == p.Name })
	if i < 0 {
		return nil, wire.Errorf(api.CodeNotFound, "the plugin %s has no tool %.80q; berth plugin tools lists them", r.ID, p.Name)
	}
	var arguments plugin.Object
	decoder := json.NewDecoder(bytes.NewReader(p.Arguments))
	if decoder.UseNumber(); len(p.Arguments) > 0 && decoder.Decode(&arguments) != nil {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "the arguments of %s must be a JSON object", p.Name)
	}
	if err := conform.Check(r.Manifest.Tools[i].ParametersSchema, arguments); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "bad arguments for %s: %v", p.Name, err)
	}
	// A worker on an old SDK repeats no invocation id, so it would reach the company that it is told to.
	if named, _ := arguments["companyId"].(string); named != company && r.Serves(named) {
		return nil, wire.Errorf(api.CodeForbidden, "bad arguments for %s: companyId: this call is for the company %s", p.Name, company)
	}
	return plugin.JSON(arguments), nil
}
