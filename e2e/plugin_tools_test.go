package e2e

// Plugins' tools in agents' MCP lists.

import (
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

// A pluginToolUser learns of plugins' tools as an agent does: at its start, and when it is told of a change.
type pluginToolUser struct {
	*toolUser
	changes chan struct{}
}

func newPluginToolUser(t *testing.T, b *berthtest.Berth, name string, options ...string) pluginToolUser {
	u := pluginToolUser{newToolUser(t, b, name, options...), make(chan struct{}, 100)}
	u.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged {
			u.changes <- struct{}{}
		}
	})
	return u
}

func (u pluginToolUser) listed() string {
	u.t.Helper()
	list, err := u.ListTools(u.t.Context(), mcp.ListToolsRequest{})
	if err != nil {
		u.t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		if !strings.HasPrefix(tool.Name, "session_link_") {
			names = append(names, tool.Name)
		}
	}
	return strings.Join(names, " ")
}

func (u pluginToolUser) isToldOf(names string) {
	u.t.Helper()
	for patience := time.After(berthtest.Patience); ; {
		select {
		case <-u.changes:
			if u.listed() == names {
				return
			}
		case <-patience:
			u.t.Fatalf("no notice led to the tools %q; there are %q", names, u.listed())
		}
	}
}

func (u pluginToolUser) uses(name string, args toolArgs, fails bool, want string) {
	u.t.Helper()
	result, err := u.CallTool(u.t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: args}})
	if err != nil {
		u.t.Fatal(err)
	}
	var text string
	for _, part := range result.Content {
		text += part.(mcp.TextContent).Text + "\n"
	}
	if result.IsError != fails || !strings.Contains(text, want) {
		u.t.Fatalf("%s gave %q, with isError %v; want %q", name, text, result.IsError, want)
	}
}

func TestPluginToolsComeAndGoInMCP(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	const both = "probe__give_up probe__greet"
	early := newPluginToolUser(t, b, "early")
	p := plugintest.InstallDir(t, b, plugintest.Package(t, b, plugintest.NewSDK, func(m *plugin.Manifest) {
		// The MCP library panics at this schema.
		m.Tools[1].ParametersSchema = []byte(`{"properties": {"a": {"type": "array", "x-mcp-header": "A"}}}`)
	}, "calls"), false)
	early.isToldOf(both)
	early.uses("probe__greet", toolArgs{"who": "Ada"}, false, "hello, Ada\n{\"agentId\":\""+b.Show("early").ID)
	early.uses("probe__greet", toolArgs{"who": 7}, true, "who: ")
	early.uses("probe__give_up", nil, true, "out of order")
	if late := newPluginToolUser(t, b, "late"); late.listed() != both {
		t.Fatalf("a new agent has %q", late.listed())
	}

	b.Run("plugin", "revoke", p.ID, "agent.tools.register")
	early.isToldOf("")
	pluginCommandFails(t, b, "lacks the capability", "tool", p.ID, "give-up")
	b.KillDaemon()
	b.Run("plugin", "grant", p.ID, "agent.tools.register")
	early.isToldOf(both)
	b.Run("plugin", "rm", p.ID)
	early.isToldOf("")
}

func TestASandboxHasOnlyTheToolsThatItWasGranted(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := plugintest.Install(t, b, plugintest.Go, "calls")
	other := p.AddCompany("Acme").Company
	shell := newPuppet(t, b, "box", "--sandbox", "--tool", "probe:greet")
	u := newPluginToolUser(t, b, "agent", "--in", "box", "--cwd", shell.dir)
	if got := u.listed(); got != "probe__greet" {
		t.Fatalf("it has %q", got)
	}
	u.uses("probe__greet", toolArgs{"who": "Ada", "companyId": p.CompanyID()}, false, "hello, Ada")
	u.uses("probe__greet", toolArgs{"who": "Ada", "companyId": other}, true, "companyId: this call is for")
	shell.cannot("berth plugin tool probe give-up", "was not granted")
	shell.cannot("berth plugin tool unheard-of x", "was not granted")
	shell.cannot(`berth plugin tool probe greet '{"who": "Ada"}' --company Acme`, "acts only for")
	shell.cannot("berth sandbox tool box probe", "cannot call")

	b.Run("sandbox", "tool", "box", "probe")
	u.isToldOf("probe__give_up probe__greet")
	u.uses("probe__give_up", nil, true, "out of order")
	for _, bad := range [][]string{{"probe:give-up", "--remove"}, {"Probe:"}} {
		if _, _, status := b.Try(append([]string{"sandbox", "tool", "box"}, bad...)...); status == 0 {
			t.Errorf("sandbox tool box %q succeeded", bad)
		}
	}
	if left := berthtest.JSON[api.Sandbox](b, "sandbox", "tool", "box", "probe", "probe:greet", "--remove").Tools; len(left) != 0 {
		t.Errorf("it keeps %q", left)
	}
	u.isToldOf("")
	shell.cannot(`berth plugin tool probe greet '{"who": "Ada"}'`, "was not granted")
}

func TestRealAgentsUseAPluginsTool(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	// Neither agent takes this id's characters or its length as they are.
	p := plugintest.InstallDir(t, b, plugintest.Package(t, b, plugintest.Go, func(m *plugin.Manifest) {
		m.ID = "com.example.a-plugin-whose-id-is-rather-too-long-for-them"
	}, "calls"), false)
	name := plugintest.Do(p, api.PluginTools, api.PluginToolsParams{}).Tools[0].MCPName
	for _, kind := range agenttest.Kinds {
		model := agenttest.Setup(t, b, kind)
		model.On("GREET", agenttest.Tool(name, toolArgs{"who": kind}))
		b.Run("run", "-d", "--name", kind, "--prompt", "GREET", "--", kind)
		if r := model.WaitFor("hello, " + kind); r.Count(b.Show(kind).ID+`","runId`) == 0 {
			t.Errorf("%s did not get the tool's data:\n%s", kind, r.Text[len(r.Text)-1000:])
		}
	}
}
