package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/wire"
)

func TestCall(t *testing.T) {
	bubble(t, "a handler can call its caller", func(t *testing.T) {
		client, _ := pair(t, &wire.Options{Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			var s string
			err := req.Peer.Call(ctx, "echo", req.Params, &s)
			return s + "!", err
		}})
		must(client.Handle("echo", echo))
		var got string
		check(t, client.Call(t.Context(), "é\"\n", "a\n<b>", &got))
		equal(t, "result", got, "a\n<b>!")
	})

	bubble(t, "concurrent calls get their own results", func(t *testing.T) {
		client, _ := pair(t, &wire.Options{Handler: echo})
		var wg sync.WaitGroup
		for i := range 200 {
			wg.Go(func() {
				var got int
				equal(t, "error", client.Call(t.Context(), "echo", i, &got), nil)
				equal(t, "result", got, i)
			})
		}
		wg.Wait()
	})

	bubble(t, "a raw result keeps all but its white space", func(t *testing.T) {
		client, _ := pair(t, &wire.Options{Handler: func(context.Context, *wire.Request) (any, error) {
			return json.RawMessage("{\n\"z\": 12345678901234567890,\n\"a\": \"<\"}"), nil
		}})
		var got json.RawMessage
		check(t, client.Call(t.Context(), "m", nil, &got))
		equal(t, "result", string(got), `{"z":12345678901234567890,"a":"<"}`)
	})

	bubble(t, "a deadline reaches the handler", func(t *testing.T) {
		ended := make(chan error, 1)
		client, _ := pair(t, &wire.Options{Handler: func(ctx context.Context, _ *wire.Request) (any, error) {
			deadline, _ := ctx.Deadline()
			equal(t, "time left", time.Until(deadline), time.Minute)
			<-ctx.Done()
			ended <- ctx.Err()
			return nil, ctx.Err()
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := client.Call(ctx, "m", nil, nil)
		wantCode(t, err, wire.CodeDeadline)
		equal(t, "is DeadlineExceeded", errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "handler's error", <-ended, context.DeadlineExceeded)
	})

	bubble(t, "calls over the limit are refused until a cancel frees a place", func(t *testing.T) {
		client, server := pair(t, &wire.Options{Handler: echo, Limits: wire.Limits{Calls: 1}})
		must(server.Handle("block", block))
		ctx, cancel := context.WithCancel(t.Context())
		first := async(func() error { return client.Call(ctx, "block", nil, nil) })
		stillBlocked(t, "Call", first)
		wantCode(t, client.Call(t.Context(), "echo", nil, nil), wire.CodeLimit, "1 calls")
		cancel()
		wantCode(t, <-first, wire.CodeCanceled)
		synctest.Wait()
		for range 100 {
			check(t, client.Call(t.Context(), "echo", nil, nil))
		}
	})

	bubble(t, "a handler can be removed and replaced", func(t *testing.T) {
		client, server := pair(t, nil)
		remove := must(server.Handle("m", block))
		_, err := server.Handle("m", echo)
		wantCode(t, err, wire.CodeInvalidArgument, "already")
		remove()
		wantCode(t, client.Call(t.Context(), "m", nil, nil), wire.CodeMethodNotFound)
		must(server.Handle("m", echo))
		remove()
		check(t, client.Call(t.Context(), "m", nil, nil))
	})

	bubble(t, "the protocol's own methods are out of reach", func(t *testing.T) {
		client, _ := pair(t, nil)
		_, err := client.Handle("rpc.cancel", echo)
		wantCode(t, err, wire.CodeInvalidArgument, "reserved")
		wantCode(t, client.Notify("rpc.close", nil), wire.CodeInvalidArgument, "reserved")
	})

	bubble(t, "the message limit fails a call and not the connection", func(t *testing.T) {
		a, b := memory(t)
		large := strings.Repeat("x", 5000)
		client := start(t, a, &wire.Options{Limits: wire.Limits{Message: 1000}})
		server := start(t, b, &wire.Options{Handler: echo, Limits: wire.Limits{Message: 2000}})
		must(server.Handle("large", func(context.Context, *wire.Request) (any, error) { return large[:1500], nil }))
		// Before a handshake, each side only knows its own limit.
		wantCode(t, client.Call(t.Context(), "large", nil, nil), wire.CodeLimit, "1000 bytes")
		wantCode(t, server.Call(t.Context(), "m", []string{large[:1500]}, nil), wire.CodeLimit, "1000 bytes")

		must(client.Handshake(t.Context()))
		wantCode(t, client.Call(t.Context(), "large", nil, nil), wire.CodeLimit, "1000 bytes")
		wantCode(t, client.Call(t.Context(), "echo", large, nil), wire.CodeLimit, "2000 bytes")
		wantCode(t, client.Notify("echo", large), wire.CodeLimit, "2000 bytes")
		wantCode(t, client.Emit("e", large, ""), wire.CodeLimit, "2000 bytes")
		_, err := client.Open(large)
		wantCode(t, err, wire.CodeLimit, "2000 bytes")
		check(t, client.Call(t.Context(), "echo", nil, nil))
	})

	bubble(t, "what plain JSON-RPC cannot carry is refused", func(t *testing.T) {
		a, _ := memory(t)
		p := start(t, a, nil)
		wantCode(t, p.Call(t.Context(), "m", 1, nil), wire.CodeInvalidArgument, "object or an array")
		wantCode(t, p.Call(t.Context(), "m", nil, nil, wire.WithIdempotencyKey("k")), wire.CodeHandshake)
		wantCode(t, p.Revoke("files", 1), wire.CodeHandshake)
		_, err := p.Open(nil)
		wantCode(t, err, wire.CodeHandshake)
	})
}

func TestErrorsCrossTheConnection(t *testing.T) {
	full := &wire.Error{Code: "busy", Message: "busy", Number: 7, Retryable: true, RetryAfter: time.Second, Details: []byte(`{"n":1}`)}
	fail := func(err error) func() (any, error) { return func() (any, error) { return nil, err } }
	for name, tc := range map[string]struct {
		handler func() (any, error)
		want    wire.Error
	}{
		"every field": {fail(full), *full},
		"wrapped": {
			fail(fmt.Errorf("stop vim: %w", wire.Errorf("not_found", "no such session"))),
			wire.Error{Code: "not_found", Number: -32000, Message: "stop vim: no such session"},
		},
		"no code": {fail(io.EOF), wire.Error{Code: wire.CodeInternal, Number: -32603, Message: "EOF"}},
		"context": {fail(context.Canceled), wire.Error{Code: wire.CodeCanceled, Number: -32000, Message: "context canceled"}},
		"foreign data": {
			fail(&wire.Error{Number: -32602, Message: "m", Details: []byte("[1,\n2]")}),
			wire.Error{Code: wire.CodeInvalidArgument, Number: -32602, Message: "m", Details: []byte("[1,2]")},
		},
		"foreign data with a code": {
			fail(&wire.Error{Number: 1, Message: "m", Details: []byte(`{"code":"c","stack":"s"}`)}),
			wire.Error{Code: "c", Number: 1, Message: "m", Details: []byte(`{"code":"c","stack":"s"}`)},
		},
		"broken details": {
			fail(&wire.Error{Code: "c", Message: "m", Details: []byte("{")}),
			wire.Error{Code: "c", Number: -32000, Message: "m"},
		},
		"nil pointer": {
			fail((*wire.Error)(nil)),
			wire.Error{Code: wire.CodeInternal, Number: -32603, Message: "a nil *wire.Error was used as an error"},
		},
		"panic": {
			func() (any, error) { panic("boom") },
			wire.Error{Code: wire.CodeInternal, Number: -32603, Message: "the handler of m panicked: boom"},
		},
		"unencodable result": {
			func() (any, error) { return 1i, nil },
			wire.Error{Code: wire.CodeInternal, Number: -32603, Message: "encode the result of m: json: unsupported type: complex128"},
		},
	} {
		bubble(t, name, func(t *testing.T) {
			client, _ := pair(t, &wire.Options{Handler: func(context.Context, *wire.Request) (any, error) { return tc.handler() }})
			got, _ := errors.AsType[*wire.Error](client.Call(t.Context(), "m", nil, nil))
			equal(t, "error", string(must(json.Marshal(got))), string(must(json.Marshal(tc.want))))
		})
	}
}

func TestCodeOf(t *testing.T) {
	equal(t, "nil", wire.CodeOf(nil), "")
	equal(t, "deadline", wire.CodeOf(fmt.Errorf("dial: %w", context.DeadlineExceeded)), wire.CodeDeadline)
	equal(t, "number alone", wire.CodeOf(&wire.Error{Number: -32601}), wire.CodeMethodNotFound)
	err := wire.Errorf("outer", "a: %w", wire.Errorf("inner", "b: %w", io.EOF))
	equal(t, "nested", wire.CodeOf(err), "outer")
	equal(t, "wraps its cause", errors.Is(err, io.EOF), true)
}

// On a socket, the messages of a crowd share writes.
func TestACrowdOfCallersOnASocket(t *testing.T) {
	client, _ := socketPair(t, &wire.Options{Handler: echo})
	var callers sync.WaitGroup
	for caller := range 64 {
		callers.Go(func() {
			for n := range 50 {
				var got [2]int
				if err := client.Call(t.Context(), "echo", [2]int{caller, n}, &got); err != nil || got != [2]int{caller, n} {
					t.Error(caller, n, got, err)
				}
			}
		})
	}
	callers.Wait()
}
