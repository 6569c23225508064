package wire_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/wire"
)

func TestHandshake(t *testing.T) {
	bubble(t, "both sides may start at once", func(t *testing.T) {
		a, b := memory(t)
		options := func(name string) *wire.Options {
			used := false
			return &wire.Options{Hello: wire.Hello{Name: name}, Accept: func(wire.Hello) error {
				if used {
					return errors.New("the nonce was used")
				}
				used = true
				return nil
			}}
		}
		left, right := start(t, a, options("left")), start(t, b, options("right"))
		other := async(func() error { _, err := right.Handshake(t.Context()); return err })
		equal(t, "left sees", must(left.Handshake(t.Context())).Name, "right")
		check(t, <-other)
		h, _ := right.Remote()
		equal(t, "right sees", h.Name, "left")
	})

	refuse := &wire.Options{Accept: func(wire.Hello) error { return errors.New("wrong nonce") }}
	for name, opts := range map[string][2]*wire.Options{"starter": {refuse, nil}, "answerer": {nil, refuse}} {
		bubble(t, "the "+name+" may refuse, and both learn why", func(t *testing.T) {
			a, b := memory(t)
			client, server := start(t, a, opts[0]), start(t, b, opts[1])
			_, err := client.Handshake(t.Context())
			wantCode(t, err, wire.CodeHandshake, "wrong nonce")
			<-server.Done()
			equal(t, "the reason reached the other side", strings.Contains(server.Err().Error(), "wrong nonce"), true)
		})
	}

	bubble(t, "giving up ends the connection", func(t *testing.T) {
		a, _ := memory(t)
		p := start(t, a, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := p.Handshake(ctx)
		wantCode(t, err, wire.CodeDeadline)
		wantCode(t, p.Err(), wire.CodeClosed)
	})
}

func TestEvents(t *testing.T) {
	bubble(t, "events and notifications keep their order, and outlast the sender", func(t *testing.T) {
		var got, want []string
		gate := make(chan struct{})
		client, server := pair(t, &wire.Options{
			OnEvent: func(e wire.Event) { <-gate; got = append(got, e.ID+e.Name+e.Cursor+string(e.Payload)) },
			Handler: func(_ context.Context, req *wire.Request) (any, error) {
				got = append(got, string(req.Params))
				return nil, nil
			},
		})
		for i := 1; i <= 100; i++ {
			check(t, client.Emit("e", i, "c"))
			check(t, client.Notify("n", i))
			want = append(want, fmt.Sprint(i, "ec", i), strconv.Itoa(i))
		}
		client.Close()
		<-server.Done()
		server.Close()
		close(gate)
		server.Wait()
		equal(t, "deliveries", fmt.Sprint(got), fmt.Sprint(want))
	})

	bubble(t, "a listener can make a call, and remove itself", func(t *testing.T) {
		client, server := pair(t, &wire.Options{Handler: echo})
		heard := 0
		var remove func()
		remove = client.OnEvent(func(wire.Event) {
			equal(t, "error", client.Call(t.Context(), "m", nil, nil), nil)
			heard++
			remove()
		})
		check(t, server.Emit("a", nil, ""))
		check(t, server.Emit("b", nil, ""))
		synctest.Wait()
		equal(t, "events heard", heard, 1)
	})

	bubble(t, "a stuck listener holds the sender back and loses nothing", func(t *testing.T) {
		gate, heard := make(chan struct{}), 0
		a, b := memory(t)
		start(t, a, &wire.Options{Handler: func(context.Context, *wire.Request) (any, error) { <-gate; heard++; return nil, nil }})
		line := `{"jsonrpc":"2.0","method":"` + strings.Repeat("x", 128<<10) + "\"}\n"
		sent := write(b, []byte(strings.Repeat(line, 135)))
		stillBlocked(t, "the sender", sent)
		close(gate)
		check(t, <-sent)
		synctest.Wait()
		equal(t, "notifications heard", heard, 135)
	})
}

// stuck is a connection whose Close does not return.
type stuck struct {
	io.ReadWriter
	until <-chan struct{}
}

func (s stuck) Close() error { <-s.until; return nil }

func TestClose(t *testing.T) {
	bubble(t, "everything in progress ends on both sides", func(t *testing.T) {
		client, server := pair(t, &wire.Options{Handler: block})
		must(client.Handle("block", block))
		w := must(client.Open(nil))
		synctest.Wait()
		pending := []<-chan error{
			async(func() error { return client.Call(t.Context(), "block", nil, nil) }),
			async(func() error { return server.Call(t.Context(), "block", nil, nil) }),
			async(func() error { _, err := io.ReadAll(server.Inbound(w.ID())); return err }),
		}
		synctest.Wait()
		check(t, client.Err())
		client.Close()
		for _, done := range pending {
			wantCode(t, <-done, wire.CodeClosed)
		}
		client.Wait()
		server.Wait()
		wantCode(t, context.Cause(w.Context()), wire.CodeClosed)
		wantCode(t, server.Call(t.Context(), "m", nil, nil), wire.CodeClosed)
		wantCode(t, server.Emit("e", nil, ""), wire.CodeClosed)
	})

	bubble(t, "Wait waits for a handler and Close does not", func(t *testing.T) {
		gate := make(chan struct{})
		client, server := pair(t, &wire.Options{Handler: func(_ context.Context, req *wire.Request) (any, error) {
			req.Peer.Close()
			<-gate
			return nil, nil
		}})
		wantCode(t, client.Call(t.Context(), "m", nil, nil), wire.CodeClosed)
		waited := async(func() error { server.Wait(); return nil })
		stillBlocked(t, "Wait", waited)
		close(gate)
		check(t, <-waited)
	})

	bubble(t, "a connection that will not close does not hold it up", func(t *testing.T) {
		a, _ := memory(t)
		p := start(t, stuck{a, t.Context().Done()}, nil)
		check(t, p.Notify("m", nil))
		began := time.Now()
		p.Close()
		equal(t, "time taken", time.Since(began), 2*time.Second)
	})

	bubble(t, "a connection that cannot be written to ends", func(t *testing.T) {
		a, b := memory(t)
		p := start(t, a, nil)
		b.PipeReader.Close()
		wantCode(t, p.Call(t.Context(), "m", nil, nil), wire.CodeClosed)
	})
}

func TestFrozenPeer(t *testing.T) {
	story := func(t *testing.T, a, b io.ReadWriteCloser) {
		p := frozen(t, a, b)
		w := must(p.Open(nil))
		written := write(w, make([]byte, 4<<20))
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			wantCode(t, p.Call(ctx, "m", strings.Repeat("x", 300<<10), nil), wire.CodeDeadline)
			cancel()
		}
		w.Fail(nil)
		wantCode(t, <-written, wire.CodeStreamFailed)
		emitted := async(func() (err error) {
			for err == nil {
				err = p.Emit("e", nil, "")
			}
			return err
		})
		p.Close()
		wantCode(t, <-emitted, wire.CodeClosed)
	}
	bubble(t, "in memory", func(t *testing.T) { a, b := memory(t); story(t, a, b) })
	t.Run("on a socket", func(t *testing.T) { a, b := sockets(t); story(t, a, b) })

	bubble(t, "one that only writes is cut off", func(t *testing.T) {
		a, b := memory(t)
		p := start(t, a, nil)
		write(b, []byte(strings.Repeat(`{"id":"`+strings.Repeat("x", 10<<10)+"\"}\n", 500)))
		<-p.Done()
		wantCode(t, p.Err(), wire.CodeClosed, "backlog limit")
	})
}

func TestHalfClose(t *testing.T) {
	const request = `{"jsonrpc":"2.0","id":1,"method":"m"}`
	// untilEOF returns once the handler's peer has seen the end of its input.
	untilEOF := func(ctx context.Context, req *wire.Request) { _ = req.Peer.Call(ctx, "unanswered", nil, nil) }

	t.Run("a script gets all of its reply", func(t *testing.T) {
		a, b := sockets(t)
		large := strings.Repeat("x", 1<<20)
		start(t, a, &wire.Options{Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			untilEOF(ctx, req)
			return large, ctx.Err()
		}})
		must(io.WriteString(b, request))
		check(t, b.CloseWrite())
		equal(t, "got the result", strings.HasSuffix(string(must(io.ReadAll(b))), `"result":"`+large+"\"}\n"), true)
	})

	t.Run("a hang-up after it ends the handlers", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux tells a hang-up from a half-close")
		}
		a, b := sockets(t)
		p := start(t, a, &wire.Options{Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			untilEOF(ctx, req)
			_ = req.Peer.Notify("waiting", nil)
			return block(ctx, req)
		}})
		must(io.WriteString(b, request+"\n"))
		check(t, b.CloseWrite())
		for lines := bufio.NewScanner(b); lines.Scan() && !strings.Contains(lines.Text(), "waiting"); {
		}
		check(t, p.Err())
		b.Close()
		select {
		case <-p.Done():
		case <-time.After(5 * time.Second):
			t.Fatal("the hang-up was not noticed")
		}
	})

	bubble(t, "elsewhere the handlers get ten seconds", func(t *testing.T) {
		a, b := memory(t)
		p := start(t, a, &wire.Options{Handler: block})
		must(io.WriteString(b, request+"\n"))
		b.Close()
		began := time.Now()
		p.Wait()
		equal(t, "time taken", time.Since(began), 10*time.Second)
	})
}

func TestIdlePeersAreSmall(t *testing.T) {
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	const pairs = 20
	bulk := make([]byte, 512<<10)
	before := heap()
	for range pairs {
		client, server := socketPair(t, &wire.Options{Handler: echo})
		w := must(client.Open(nil))
		must(w.Write(bulk))
		check(t, client.Call(t.Context(), "m", bulk[:10<<10], nil))
		must(io.ReadFull(server.Inbound(w.ID()), bulk))
	}
	if each := (heap() - before) / (2 * pairs); each > 10<<10 {
		t.Errorf("an idle peer with a drained stream holds %d bytes", each)
	}
	runtime.KeepAlive(bulk)
}
