package limits

// wire and the Go plugin SDK, with their defaults. Those in a bubble have its clock.

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// request returns a call of n bytes, and the end of its line.
func request(method string, n int) string {
	start := `{"jsonrpc":"2.0","id":1,"method":"` + method + `"`
	return start + strings.Repeat(" ", n-len(start)-1) + "}\n"
}

// raw sends lines, and returns the error in the first answer.
func raw(conn io.ReadWriter, lines string) error {
	go func() { _, _ = io.WriteString(conn, lines) }() // a refusal may come first
	var answer reply
	text, err := bufio.NewReader(conn).ReadBytes('\n')
	if err = errors.Join(err, json.Unmarshal(text, &answer.value)); err == nil && answer.at("error") != nil {
		err = errors.New(answer.str("error.message"))
	}
	return err
}

// waiting returns n calls of a method that waits.
func waiting(method string, n int) string {
	return strings.Join(many(n, func(i int) string {
		return line(obj{"jsonrpc": "2.0", "id": item(i), "method": method, "params": obj{"wait": true}})
	}), "")
}

func (t *trial) callsAtOnce(limit int, address string) {
	t.edge(limit, func(n int) error { return raw(t.dial(address), waiting("mail.inbox", n-1)+request("mail.inbox", 100)) })
}

func bubble(probe func(*trial)) func(*trial) {
	return func(t *trial) {
		synctest.Test(t.T, func(inner *testing.T) {
			in := *t
			in.T, in.ctx = inner, inner.Context()
			probe(&in)
		})
	}
}

func (t *trial) pipe() (near, far net.Conn) {
	near, far = net.Pipe()
	t.Cleanup(func() {
		near.Close()
		far.Close()
		time.Sleep(time.Minute) // for what lingers
	})
	return near, far
}

// pair returns two peers that have shaken hands. The second has options.
func (t *trial) pair(options wire.Options) (a, b *wire.Peer) {
	near, far := t.pipe()
	b = wire.NewPeer(far, &options)
	return t.greet(near), b
}

// takes is lasts on a bubble's clock.
func (t *trial) takes(limit time.Duration, wait func()) {
	t.Helper()
	began := time.Now()
	wait()
	t.equal("the time", time.Since(began), limit)
}

// sends reports whether so many KiB can be sent before the sender has to wait.
func sends(n int, one func() error) bool {
	var sent atomic.Int64
	go func() {
		for range n {
			if one() == nil {
				sent.Add(1)
			}
		}
	}()
	synctest.Wait()
	return int(sent.Load()) == n
}

func block(ctx context.Context, r *wire.Request) (any, error) {
	if r.Method == "wait" {
		<-ctx.Done()
	}
	return nil, nil
}

// hostOf returns the raw end of a host whose handler never returns from the method wait.
func (t *trial) hostOf() net.Conn {
	near, far := t.pipe()
	conn := plugin.NewConn(far, plugin.ConnOptions{Handler: func(ctx context.Context, r *plugin.Request) (any, error) {
		return block(ctx, &wire.Request{Method: r.Method})
	}})
	t.Cleanup(func() { conn.Close() })
	return near
}

// served returns an initialized worker's host, which answers nothing, and a channel that is closed when that has ended.
func (t *trial) served(w *plugin.Worker) (*plugin.Conn, chan struct{}) {
	near, far := t.pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = w.Serve(context.Background(), far) // some are made to fail
	}()
	conn := plugin.NewConn(near, plugin.ConnOptions{Handler: func(ctx context.Context, _ *plugin.Request) (any, error) {
		<-ctx.Done()
		return nil, nil
	}})
	t.Cleanup(func() { conn.Close() })
	t.ok(conn.Call(t.ctx, nil, "initialize", obj{"apiVersion": 1}, nil))
	return conn, ended
}

type unwritable struct{ net.Conn }

func (unwritable) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

var _ = quick("protocol", table{
	"message: one line of text": func(t *trial) {
		t.edge(t.n(0), func(n int) error { return raw(t.dial("unix:"+t.socket()), request("daemon.status", n)) })
	},
	"calls: inbound calls in progress, and members of a batch": func(t *trial) {
		t.callsAtOnce(t.n(0), "unix:"+t.socket())
		t.edge(t.n(0), func(n int) error {
			return raw(t.dial("unix:"+t.socket()), line(many(n, func(i int) obj { return obj{"jsonrpc": "2.0", "id": i, "method": "daemon.status"} })))
		})
	},
	"window: unread bytes of one stream": bubble(func(t *trial) {
		a, _ := t.pair(wire.Options{})
		t.fits(t.n(0), func(n int) bool {
			w := must(a.Open(nil))
			return sends(1, func() error { return errOf(w.Write(make([]byte, n))) })
		})
	}),
	"streams: inbound streams that are not yet consumed or cancelled": bubble(func(t *trial) {
		a, _ := t.pair(wire.Options{})
		for range t.n(0) {
			must(a.Open(nil))
		}
		t.names(t.n(0), errOf(a.Open(nil)))
	}),
	"bytes that the connection has not taken": bubble(func(t *trial) {
		t.between(t.n(0)-8*kib, 2*t.n(0)+2*kib, func(n int) bool { // as many more may be in a write
			near, _ := t.pipe()
			p := wire.NewPeer(near, nil)
			return sends(n/kib, func() error { return p.Notify("m", []string{xs(kib)}) })
		})
	}),
	"unsent refusals, cancels and credit": bubble(func(t *trial) {
		t.between(t.n(0)*9/10, 2*t.n(0)+mib, func(n int) bool { // likewise
			near, far := t.pipe()
			p := wire.NewPeer(near, nil)
			sends(n/(10*kib), func() error { return errOf(io.WriteString(far, line(obj{"id": xs(10 * kib)}))) })
			time.Sleep(time.Minute)
			return p.Err() == nil
		})
	}),
	"events and notifications that wait for listeners": bubble(func(t *trial) {
		t.between(t.n(0)-mib, t.n(0)+mib, func(n int) bool {
			a, _ := t.pair(wire.Options{OnEvent: func(wire.Event) { <-t.ctx.Done() }})
			return sends(n/(64*kib), func() error { return a.Emit("e", xs(64*kib), "") })
		})
	}),
	"keyed calls and their handlers in progress": bubble(func(t *trial) {
		a, _ := t.pair(wire.Options{Handler: block, Limits: wire.Limits{Calls: 2 * t.n(0)}})
		for i := range t.n(0)/2 - 1 {
			go func() { _ = a.Call(t.ctx, "wait", nil, nil, wire.WithIdempotencyKey(item(i))) }() // until the end
		}
		synctest.Wait()
		t.ok(a.Call(t.ctx, "m", nil, nil, wire.WithIdempotencyKey("fits")))
		go func() { _ = a.Call(t.ctx, "wait", nil, nil, wire.WithIdempotencyKey("last")) }()
		synctest.Wait()
		t.names(t.n(0), a.Call(t.ctx, "m", nil, nil, wire.WithIdempotencyKey("over")))
	}),
	"writing what is queued, after a close": bubble(func(t *trial) {
		near, _ := t.pipe()
		p := wire.NewPeer(near, nil)
		t.ok(p.Notify("m", nil))
		t.takes(t.time(0), func() { p.Close() })
	}),
	"reading on, after a failed write": bubble(func(t *trial) {
		near, _ := t.pipe()
		p := wire.NewPeer(unwritable{near}, nil)
		t.ok(p.Notify("m", nil))
		t.takes(t.time(0), func() { <-p.Done() })
	}),

	"calls being served": bubble(func(t *trial) {
		t.ends(t.n(0), func(n int) (string, error) { return "", raw(t.hostOf(), waiting("wait", n-1)+request("m", 100)) })
	}),
	"notifications waiting for their handler": bubble(func(t *trial) {
		t.between(t.n(0)-mib, t.n(0)+mib, func(n int) bool {
			host, text := t.hostOf(), line(obj{"jsonrpc": "2.0", "method": "wait", "params": []string{xs(64 * kib)}})
			return sends(n/(64*kib), func() error { return errOf(io.WriteString(host, text)) })
		})
	}),
	"a call to the host, if ctx has no deadline": bubble(func(t *trial) {
		var w plugin.Worker
		w.Data("k", func(ctx context.Context, h *plugin.Host, _ plugin.GetDataParams) (any, error) {
			return nil, h.Call(ctx, "m", nil, nil)
		})
		conn, _ := t.served(&w)
		t.takes(t.time(0), func() {
			t.equal("the code", plugin.CodeOf(conn.Call(t.ctx, nil, "getData", obj{"key": "k"}, nil)), plugin.CodeTimeout)
		})
	}),
	"handlers, after EOF": bubble(func(t *trial) {
		var w plugin.Worker
		hangs(plugin.GetData)(&w)
		conn, ended := t.served(&w)
		go func() { _ = conn.Call(t.ctx, nil, "getData", obj{"key": "k"}, nil) }() // it fails at the close
		synctest.Wait()
		conn.Close()
		t.takes(t.time(0), func() { <-ended })
	}),
	"the Shutdown handler, after EOF or SIGTERM": bubble(func(t *trial) {
		var w plugin.Worker
		hangs(plugin.Shutdown)(&w)
		conn, ended := t.served(&w)
		conn.Close()
		t.takes(t.time(0), func() { <-ended })
	}),
	"retries of a call whose link dropped": bubble(func(t *trial) {
		const pause = 5000 // the longest between two tries
		t.between(t.n(0), t.n(0)+pause+1, func(ms int) bool {
			back, failure := time.Now().Add(time.Duration(ms)*time.Millisecond), wire.CodeClosed
			c := client.New(&client.Options{Connect: func(context.Context) (*wire.Peer, error) {
				if err := wire.Errorf(failure, "no link"); time.Now().Before(back) {
					failure = api.CodeOffline
					return nil, err
				}
				peer, _ := t.pair(wire.Options{Handler: block})
				return peer, nil
			}})
			defer c.Close()
			return c.Call(t.ctx, "m", nil, nil) == nil
		})
	}),
})

var _ = heavy("protocol", table{
	"stored results of keyed calls": bubble(func(t *trial) {
		remembers := func(calls, size int) bool {
			runs := 0
			a, _ := t.pair(wire.Options{Handler: func(context.Context, *wire.Request) (any, error) { runs++; return xs(size), nil }})
			for i := range calls + 1 {
				t.ok(a.Call(t.ctx, "m", nil, nil, wire.WithIdempotencyKey(item(i%calls))))
			}
			return runs == calls
		}
		t.fits(t.n(0), func(n int) bool { return remembers(n, 1) })
		t.fits(t.n(1)/mib, func(n int) bool { return remembers(n, mib-len(`""`)) })
	}),
	"a message of a plugin.Conn": bubble(func(t *trial) {
		t.ends(t.n(0), func(n int) (string, error) { return "", raw(t.hostOf(), request("m", n)) })
	}),
	"the memory of the calls that a host serves": bubble(func(t *trial) {
		call := func(i int) string {
			return line(obj{"jsonrpc": "2.0", "id": i + 2, "method": "wait", "params": []string{xs(t.n(0)/4 - kib)}})
		}
		host := t.hostOf()
		t.ok(raw(host, strings.Join(many(4, call), "")+request("m", 100)))
		t.names(t.n(0), raw(host, call(4)))
	}),
})
