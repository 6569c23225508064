package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/plugin"
)

func TestFraming(t *testing.T) {
	bubble(t, "noise gets no answer and settles no call", func(t *testing.T) {
		var noise []string
		s, conn := scriptedWorker(t, plugin.ConnOptions{Noise: func(line []byte) { noise = append(noise, string(line)) }})
		var result string
		done := async(func() error { return conn.Call(t.Context(), nil, "health", nil, &result) })
		s.expect(`{"jsonrpc":"2.0","id":1,"method":"health","params":{}}`)
		lines := []string{
			`starting`, `42`, `{"broken":`, "\xfe\x00", `{"level":"error","error":"oops"}`, `{"id":1,"result":"a log line"}`,
			`{"id":7,"method":"GET"}`, `[{"jsonrpc":"2.0","id":1,"method":"log"}]`, `{"jsonrpc":"2.0","id":null,"method":"log"}`,
			`{"jsonrpc":"2.0","id":1}`, `{"jsonrpc":"2.0","method":"log","params":1}`, `{"jsonrpc":"2.0","id":2,"method":3}`,
		}
		s.send(lines...)
		s.send(`{"jsonrpc":"2.0","id":1,"result":"real"}`)
		equal(t, <-done, nil)
		equal(t, result, "real")
		equal(t, strings.Join(noise, "\n"), strings.Join(lines, "\n"))

		s.send(`{"jsonrpc":"2.0","id":"h","method":"rpc.handshake","params":{"protocol":"1.0"}}`)
		if line := s.next(); !strings.HasPrefix(line, `{"jsonrpc":"2.0","id":"h","error":{"code":-32601`) {
			t.Fatal(line)
		}
	})

	bubble(t, "invocations, void results and wire's own members", func(t *testing.T) {
		seen := make(chan string, 1)
		s, conn := scriptedWorker(t, plugin.ConnOptions{Handler: func(_ context.Context, r *plugin.Request) (any, error) {
			seen <- fmt.Sprint(r.InvocationID, " ", r.Notification)
			return plugin.Void{}, nil
		}})
		inv := &plugin.Invocation{ID: "i", Scope: plugin.InvocationScope{CompanyID: "c"}}
		equal(t, conn.Notify(t.Context(), inv, "onEvent", nil), nil)
		s.expect(`{"jsonrpc":"2.0","method":"onEvent","params":{},"paperclipInvocation":{"id":"i","scope":{"companyId":"c"}}}`)
		for sent, want := range map[string]string{`"i"`: "i false", `null`: " false", `17`: "17 false"} {
			s.send(`{"jsonrpc":"2.0","id":1,"method":"m","timeoutMs":0,"idempotencyKey":"k","paperclipInvocationId":` + sent + `}`)
			equal(t, <-seen, want)
			s.expect(`{"jsonrpc":"2.0","id":1,"result":null}`)
		}
		s.send(`{"jsonrpc":"2.0","method":"log","params":{"id":1,"paperclipInvocationId":"inner"}}`)
		equal(t, <-seen, " true")
	})

	bubble(t, "long lines", func(t *testing.T) {
		noise := make(chan int, 1)
		s, conn := scriptedWorker(t, plugin.ConnOptions{MaxLine: 4096, Noise: func(line []byte) { noise <- len(line) }})
		long := strings.Repeat("x", 10000)
		s.send(long)
		equal(t, <-noise, 1024)
		done := async(func() error { return conn.Call(t.Context(), nil, "m", nil, nil) })
		s.next()
		s.send(`{"jsonrpc":"2.0","id":1,"result":"` + long + `"}`)
		wantCode(t, <-done, plugin.CodeInternal, "4096 bytes")
		s.send(`{"jsonrpc":"2.0","id":5,"method":"m","params":["` + long + `"]}`)
		if line := s.next(); !strings.Contains(line, `"id":5,"error":{"code":-32603`) {
			t.Fatal(line)
		}
	})
}

func TestErrorsCrossUnchanged(t *testing.T) {
	for _, data := range []string{"", `"text"`, `{"code":"closed","retryable":true}`} {
		bubble(t, data, func(t *testing.T) {
			want := &plugin.Error{Code: plugin.CodeScopeDenied, Message: "no", Data: []byte(data)}
			var w plugin.Worker
			w.Data("relay", func(ctx context.Context, h *plugin.Host, _ plugin.GetDataParams) (any, error) {
				return nil, h.Call(ctx, "issues.list", nil, nil)
			})
			conn, _ := pair(t, &w, func(context.Context, *plugin.Request) (any, error) { return nil, want })
			equal(t, encoded(errOf(plugin.GetData.Call(t.Context(), conn, nil, plugin.GetDataParams{Key: "relay"}))), encoded(want))
		})
	}
}

func TestOrder(t *testing.T) {
	bubble(t, "a call waits for earlier notifications, whose own calls do not", func(t *testing.T) {
		conns, release := make(chan *plugin.Conn, 1), make(chan struct{})
		s, conn := scriptedWorker(t, plugin.ConnOptions{Handler: func(ctx context.Context, _ *plugin.Request) (any, error) {
			equal(t, (<-conns).Call(ctx, nil, "nested", nil, nil), nil)
			<-release
			return nil, nil
		}})
		conns <- conn
		done := async(func() error { return conn.Call(t.Context(), nil, "m", nil, nil) })
		s.next()
		s.send(`{"jsonrpc":"2.0","method":"log"}`, `{"jsonrpc":"2.0","id":1,"result":null}`)
		s.next()
		s.send(`{"jsonrpc":"2.0","id":2,"result":null}`)
		synctest.Wait()
		equal(t, len(done), 0)
		release <- struct{}{}
		equal(t, <-done, nil)
	})
}

func TestBounds(t *testing.T) {
	big := plugin.Object{"text": strings.Repeat("x", 1<<20)}
	bubble(t, "a worker that does not read", func(t *testing.T) {
		s, conn := scriptedWorker(t, plugin.ConnOptions{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		equal(t, conn.Notify(ctx, nil, "m", big), nil)
		wantCode(t, conn.Notify(ctx, nil, "m", big), plugin.CodeTimeout, "m")
		equal(t, errors.Is(conn.Call(ctx, nil, "m", nil, nil), context.DeadlineExceeded), true)
		waiting := async(func() error { return conn.Notify(t.Context(), nil, "m", big) })
		synctest.Wait()
		s.Close()
		wantCode(t, <-waiting, plugin.CodeWorkerUnavailable, "connection")
	})

	bubble(t, "a worker that floods", func(t *testing.T) {
		s, conn := scriptedWorker(t, plugin.ConnOptions{MaxCalls: 1, Handler: func(ctx context.Context, _ *plugin.Request) (any, error) {
			<-ctx.Done()
			return nil, nil
		}})
		s.send(`{"jsonrpc":"2.0","id":1,"method":"m"}`, `{"jsonrpc":"2.0","id":2,"method":"m"}`)
		if line := s.next(); !strings.Contains(line, `"id":2,"error":{"code":-32603`) {
			t.Fatal(line)
		}
		flood := async(func() error {
			line := `{"jsonrpc":"2.0","method":"log","padding":` + encoded(big) + "}\n"
			return errOf(io.WriteString(s, strings.Repeat(line, 20)))
		})
		synctest.Wait()
		equal(t, len(flood), 0)
		conn.Close()
		conn.Wait()
	})
}

func TestOpenCallsHoldBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 100_000
		release, noise := make(chan struct{}), 0
		s, conn := scriptedWorker(t, plugin.ConnOptions{MaxHeld: limit, Noise: func([]byte) { noise++ }, Handler: func(_ context.Context, r *plugin.Request) (any, error) {
			if r.Method == "read" {
				return strings.Repeat("x", limit*2/3), nil
			}
			<-release
			return nil, nil
		}})
		call := func(id int, method, param string) {
			s.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":[%s]}`, id, method, param))
		}
		answers := func(want string) {
			t.Helper()
			if line := s.next(); !strings.Contains(line, want) {
				t.Fatalf("got %.200s, want %s", line, want)
			}
		}
		text, values := `"\"`+strings.Repeat(",", limit*2/3)+`"`, strings.Repeat("{},", limit/50)+"{}"
		call(1, "wait", text)
		call(2, "wait", text)
		answers(`"id":2,"error":{"code":-32603,"message":"the request does not fit`)
		call(3, "read", "")
		answers(`"id":3,"error":{"code":-32603,"message":"the result does not fit`)
		close(release)
		answers(`"id":1,"result":null`)
		call(4, "read", "")
		answers(`"id":4,"result":"xxx`)

		// These are short, but large once decoded.
		call(5, "wait", values)
		answers(`"id":5,"error"`)
		done := async(func() error { return conn.Call(t.Context(), nil, "health", nil, nil) })
		s.next()
		s.send(`{"jsonrpc":"2.0","method":"log","params":[`+values+`]}`, `{"jsonrpc":"2.0","id":1,"result":[`+values+`]}`)
		equal(t, plugin.CodeOf(<-done), plugin.CodeInternal)
		equal(t, noise, 1)
	})
}
