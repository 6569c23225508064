package plugin_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/berth/berth/plugin"
)

// The main function of a plugin with an event handler, a tool and a job.
func ExampleWorker() {
	var w plugin.Worker
	latest := plugin.StateKey{ScopeKind: "instance", Key: "latest"}

	w.Event("issue.created", func(ctx context.Context, host *plugin.Host, e plugin.Event) error {
		_, err := plugin.StateSet.Call(ctx, host, plugin.StateSetParams{StateKey: latest, Value: e.Payload})
		return err
	})
	w.Tool("latest", func(ctx context.Context, host *plugin.Host, _ plugin.ExecuteToolParams) (plugin.ToolResult, error) {
		issue, err := plugin.StateGet.Call(ctx, host, latest)
		return plugin.ToolResult{Content: string(issue)}, err
	})
	w.Job("forget", func(ctx context.Context, host *plugin.Host, _ plugin.JobRun) error {
		_, err := plugin.StateDelete.Call(ctx, host, latest)
		return err
	})
	if err := w.Run(); err != nil {
		log.Fatal(err)
	}
}

// A host and a worker in one process, which is also how to test a plugin.
func Example() {
	var w plugin.Worker
	w.Tool("greet", func(ctx context.Context, host *plugin.Host, p plugin.ExecuteToolParams) (plugin.ToolResult, error) {
		config, err := plugin.ConfigGet.Call(ctx, host, plugin.ConfigGetParams{})
		return plugin.ToolResult{Content: fmt.Sprint(config["greeting"], ", ", p.RunContext.AgentID)}, err
	})

	ctx := context.Background()
	near, far := net.Pipe()
	served := make(chan error)
	go func() { served <- w.Serve(ctx, far) }()
	conn := plugin.NewConn(near, plugin.ConnOptions{Handler: func(_ context.Context, req *plugin.Request) (any, error) {
		fmt.Println(req.Method, "for", req.InvocationID)
		return plugin.Object{"greeting": "hello"}, nil
	}})

	inv := &plugin.Invocation{ID: "call-1", Scope: plugin.InvocationScope{CompanyID: "acme"}}
	params := plugin.ExecuteToolParams{ToolName: "greet", RunContext: plugin.RunContext{AgentID: "ada"}}
	result, err := plugin.ExecuteTool.Call(ctx, conn, inv, params)
	fmt.Println(result.Content, err)
	fmt.Println(conn.Close(), <-served)
	// Output:
	// config.get for call-1
	// hello, ada <nil>
	// <nil> <nil>
}
