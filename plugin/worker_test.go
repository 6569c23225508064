package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/plugin"
)

func TestWorker(t *testing.T) {
	bubble(t, "setup, subscriptions and events", func(t *testing.T) {
		var heard, handled []string
		var w plugin.Worker
		w.Setup = func(ctx context.Context, h *plugin.Host) error {
			w.Event("issue.*", func(context.Context, *plugin.Host, plugin.Event) error { panic("oops") })
			w.Event("issue.*", func(_ context.Context, _ *plugin.Host, e plugin.Event) error {
				handled = append(handled, e.EventID)
				return nil
			})
			return errOf(plugin.ConfigGet.Call(ctx, h, plugin.ConfigGetParams{CompanyID: h.Info().Manifest.ID}))
		}
		conn, _ := pair(t, &w, func(_ context.Context, r *plugin.Request) (any, error) {
			heard = append(heard, r.Method+string(r.Params)+r.InvocationID)
			return nil, nil
		})
		ctx := t.Context()
		hello := plugin.InitializeParams{Manifest: plugin.Manifest{ID: "x"}}
		equal(t, encoded(must(plugin.Initialize.Call(ctx, conn, nil, hello))), `{"ok":true,"supportedMethods":["health","onEvent","shutdown"]}`)
		equal(t, strings.Join(heard, " "), `config.get{"companyId":"x"} events.subscribe{"eventPattern":"issue.*","filter":null}`)
		wantCode(t, errOf(plugin.Initialize.Call(ctx, conn, nil, hello)), plugin.CodeWorkerError, "already")

		event := func(id, name string) plugin.OnEventParams {
			return plugin.OnEventParams{Event: plugin.Event{EventID: id, EventType: name}}
		}
		must(plugin.OnEvent.Call(ctx, conn, &plugin.Invocation{ID: "first"}, event("1", "issue.created")))
		must(plugin.OnEvent.Call(ctx, conn, nil, event("2", "issues.created")))
		equal(t, conn.Notify(ctx, &plugin.Invocation{ID: "third"}, "onEvent", event("3", "issue.comment.created")), nil)
		synctest.Wait()
		equal(t, strings.Join(handled, " "), "1 3")
		if len(heard) != 4 || !strings.Contains(heard[2], "oops") || !strings.HasSuffix(heard[2], "first") || !strings.HasSuffix(heard[3], "third") {
			t.Fatal(heard)
		}
	})

	bubble(t, "keys and failures", func(t *testing.T) {
		var w plugin.Worker
		w.Job("fails", func(context.Context, *plugin.Host, plugin.JobRun) error { return errors.New("no luck") })
		w.Webhook("hook", func(_ context.Context, _ *plugin.Host, p plugin.WebhookParams) error { panic(p.Headers["a"][0]) })
		w.Action("deny", func(context.Context, *plugin.Host, plugin.PerformActionParams) (any, error) {
			return nil, fmt.Errorf("wrapped: %w", plugin.Errorf(7, "own"))
		})
		conn, _ := pair(t, &w, nil)
		for _, c := range []struct {
			method, params string
			code           int
			phrase         string
		}{
			{"runJob", `{"job":{"jobKey":"fails"}}`, plugin.CodeWorkerError, "no luck"},
			{"runJob", `{"job":{"jobKey":"other"}}`, plugin.CodeWorkerError, `job "other"`},
			{"runJob", `{"job":{"jobKey":"fails","runId":1}}`, plugin.CodeInvalidParams, "runId"},
			{"handleWebhook", `{"endpointKey":"hook","headers":{"a":"b"}}`, plugin.CodeWorkerError, "panicked: b"},
			{"performAction", `{"key":"deny"}`, 7, "wrapped: own"},
			{"handleApiRequest", `{"routeKey":"r"}`, plugin.CodeNotImplemented, "handleApiRequest"},
			{"validateConfig", `{}`, plugin.CodeNotImplemented, "validateConfig"},
			{"nonsense", `{}`, plugin.CodeMethodNotFound, "nonsense"},
		} {
			wantCode(t, conn.Call(t.Context(), nil, c.method, rawJSON(c.params), nil), c.code, c.phrase)
		}
		equal(t, must(plugin.Health.Call(t.Context(), conn, nil, struct{}{})).Status, "ok")
	})

	bubble(t, "concurrent calls keep their own invocations", func(t *testing.T) {
		var w plugin.Worker
		started, release := make(chan struct{}), make(chan struct{})
		w.Tool("who", func(ctx context.Context, h *plugin.Host, _ plugin.ExecuteToolParams) (plugin.ToolResult, error) {
			started <- struct{}{}
			<-release
			id, err := plugin.DBNamespace.Call(ctx, h, struct{}{})
			return plugin.ToolResult{Content: id}, err
		})
		conn, _ := pair(t, &w, func(_ context.Context, r *plugin.Request) (any, error) { return r.InvocationID, nil })
		results := make(chan bool)
		for i := range 20 {
			go func() {
				inv := &plugin.Invocation{ID: fmt.Sprint(i)}
				results <- must(plugin.ExecuteTool.Call(t.Context(), conn, inv, plugin.ExecuteToolParams{ToolName: "who"})).Content == inv.ID
			}()
			<-started
		}
		close(release)
		for range 20 {
			equal(t, <-results, true)
		}
	})

	bubble(t, "writes to one channel keep their order, and hold up no other", func(t *testing.T) {
		var w plugin.Worker
		written := map[string]chan string{"a": make(chan string), "b": make(chan string)}
		plugin.Handle(&w, plugin.LoginPTYInput, func(_ context.Context, _ *plugin.Host, p plugin.LoginInputParams) (plugin.Void, error) {
			written[p.WorkerSessionID] <- p.Data
			return plugin.Void{}, nil
		})
		s, far := scripted(t)
		served := async(func() error { return w.Serve(t.Context(), far) })
		const write = `{"jsonrpc":"2.0","id":%[1]d,"method":"loginPtyInput","params":{"workerSessionId":%[2]q,"data":"%[1]d"}}`
		var lines []string
		for i := range 100 {
			lines = append(lines, fmt.Sprintf(write, i, "a"))
		}
		s.send(append(lines, fmt.Sprintf(write, 100, "b"))...)
		equal(t, <-written["b"], "100")
		for i := range 100 {
			equal(t, <-written["a"], fmt.Sprint(i))
		}
		s.Close()
		equal(t, <-served, nil)
	})

	for _, multi := range []bool{false, true} {
		bubble(t, fmt.Sprint("a second company's config, multi=", multi), func(t *testing.T) {
			conn, _ := pair(t, &plugin.Worker{MultiCompanyConfig: multi}, nil)
			change := func(company, token string) int {
				p := plugin.ConfigChangedParams{CompanyID: company, Config: plugin.Object{"token": token}}
				return plugin.CodeOf(errOf(plugin.ConfigChanged.Call(t.Context(), conn, nil, p)))
			}
			equal(t, [...]int{change("a", "1"), change("a", "2"), change("b", "2")}, [3]int{})
			equal(t, change("c", "3"), map[bool]int{false: plugin.CodeCrossTenantConfig}[multi])
		})
	}

	for _, how := range []string{"shutdown", "EOF"} {
		bubble(t, how, func(t *testing.T) {
			var w plugin.Worker
			var background []context.Context
			plugin.Handle(&w, plugin.Shutdown, func(_ context.Context, h *plugin.Host, _ struct{}) (plugin.Void, error) {
				background = append(background, h.Context())
				return plugin.Void{}, nil
			})
			conn, served := pair(t, &w, nil)
			if how == "EOF" {
				conn.Close()
			} else {
				must(plugin.Shutdown.Call(t.Context(), conn, nil, struct{}{}))
			}
			equal(t, <-served, nil)
			equal(t, len(background), 1)
			equal(t, background[0].Err(), context.Canceled)
		})
	}
}

func noisyWorker() {
	stdout := os.Stdout
	fmt.Print("before")
	var w plugin.Worker
	w.Job("print", func(context.Context, *plugin.Host, plugin.JobRun) error {
		fmt.Fprint(stdout, "stray ")
		child := exec.Command("/bin/sh", "-c", "read line || printf child")
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		return child.Run()
	})
	if err := w.Run(); err != nil {
		panic(err)
	}
}

func TestRunKeepsStdioToItself(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), "noisy-worker")
	var stderr, noise strings.Builder
	cmd.Env, cmd.Stderr = []string{}, &stderr
	stream := struct {
		io.Reader
		io.WriteCloser
	}{must(cmd.StdoutPipe()), must(cmd.StdinPipe())}
	equal(t, cmd.Start(), nil)
	conn := plugin.NewConn(stream, plugin.ConnOptions{Noise: func(line []byte) { noise.Write(line) }})
	defer conn.Close()
	must(plugin.RunJob.Call(t.Context(), conn, nil, plugin.RunJobParams{Job: plugin.JobRun{JobKey: "print"}}))
	must(plugin.Shutdown.Call(t.Context(), conn, nil, struct{}{}))
	<-conn.Done()
	equal(t, cmd.Wait(), nil)
	equal(t, noise.String(), "before")
	if !strings.HasPrefix(stderr.String(), "stray child") {
		t.Fatal(stderr.String())
	}
}
