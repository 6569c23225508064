package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/wire"
)

// A plainConn is a script's connection to the daemon: lines of JSON, and no handshake.
type plainConn struct {
	*net.UnixConn
	t     *testing.T
	lines *bufio.Reader
}

func dialPlain(t *testing.T, b *berthtest.Berth) plainConn {
	t.Helper()
	conn, err := net.Dial("unix", berthtest.JSON[api.Daemon](b, "daemon", "start").Socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(berthtest.Patience))
	return plainConn{conn.(*net.UnixConn), t, bufio.NewReader(conn)}
}

// dialPeer returns a connection to the running daemon, which closes when ctx ends.
func dialPeer(ctx context.Context, t *testing.T, b *berthtest.Berth) *wire.Peer {
	t.Helper()
	conn, err := net.Dial("unix", berthtest.JSON[api.Daemon](b, "daemon", "status").Socket)
	if err != nil {
		t.Fatal(err)
	}
	peer := wire.NewPeer(conn, nil)
	context.AfterFunc(ctx, func() { peer.Close() })
	if _, err := peer.Handshake(ctx); err != nil {
		t.Fatal(err)
	}
	return peer
}

func (c plainConn) send(text string) {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatal(err)
	}
}

// expect reads an answer, and checks pairs of a path and its value.
func (c plainConn) expect(pairs ...string) (answer any) {
	c.t.Helper()
	line, err := c.lines.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &answer) != nil {
		c.t.Fatalf("read %q: %v", line, err)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := jsonAt(answer, pairs[i]); got != pairs[i+1] {
			c.t.Errorf("%s is %s, want %s, in %s", pairs[i], got, pairs[i+1], line)
		}
	}
	return answer
}

func (c plainConn) call(id, method, params string) {
	c.t.Helper()
	c.send(`{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + "}\n")
}

func TestPlainRPC(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	c := dialPlain(t, b)
	const run = `{"operationId":"first","name":"cat","mode":"pipe","command":["cat"]}`
	c.call("1", "session.run", run)
	id := jsonAt(c.expect("jsonrpc", "2.0", "id", "1", "result.status", "running"), "result.id")
	c.call(`"again"`, "session.run", run)
	c.expect("id", "again", "result.id", id)
	c.call("2", "session.run", `{"operationId":"first","command":["true"]}`)
	c.expect("error.data.code", "conflict_operation", "result", jsonAbsent)

	// A call that waits does not hold up the next.
	waiter := dialPlain(t, b)
	waiter.call("3", "session.wait", `{"session":"cat"}`)
	waiter.call("4", "session.show", `{"session":"nobody"}`)
	waiter.expect("id", "4", "error.data.code", "not_found")

	c.call("5", "session.type", `{"session":"cat","text":"hi","eof":true}`)
	c.expect("result", "{}")
	waiter.expect("id", "3", "result.exitCode", "0")
	c.call("6", "session.read", `{"session":"cat","follow":true}`)
	c.expect("result.data", "aGk=", "result.next", "2")
	c.call("7", "session.logs", `{"session":"cat"}`)
	c.expect("error.data.code", "handshake_rejected")

	// A script that closes its side after the request, as nc does, gets its answer.
	c.call("8", "session.run", `{"command":["true"]}`)
	if err := c.CloseWrite(); err != nil {
		t.Fatal(err)
	}
	c.expect("id", "8", "result.name", "true")
}

func TestBadFramesDoNoHarm(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "cat", "--", "cat")
	c := dialPlain(t, b)
	daemon := berthtest.JSON[api.Daemon](b, "daemon", "status")
	const head = `{"jsonrpc":"2.0","id":1,"method":`
	for _, bad := range [][2]string{
		{`{"jsonrpc":`, "parse_error"},
		{"\xfe\x00\x00\x00\x01\xff\xff\xff\xff", "parse_error"},
		{`42`, "invalid_request"},
		{`[]`, "invalid_request"},
		{head + `7}`, "invalid_request"},
		{head + `"frobnicate"}`, "method_not_found"},
		{head + `"session.show","params":["cat"]}`, "invalid_argument"},
		{head + `"session.run","params":{"command":"cat"}}`, "invalid_argument"},
		{head + `"session.run","params":{"cols":-1,"rows":5}}`, "invalid_argument"},
		{head + `"session.run","params":{"cwd":"relative"}}`, "invalid_argument"},
		{head + `"session.run","params":{"env":{"A=B":"c"}}}`, "invalid_argument"},
		{head + `"session.type","params":{"session":"cat","text":"` + strings.Repeat("x", 17<<20) + `"}}`, "limit_exceeded"},
	} {
		c.send(bad[0] + "\n")
		c.expect("error.data.code", bad[1])
	}
	c.call("2", "session.list", `{"all":true}`)
	c.expect("result.len", "1", "result.0.status", "running", "result.0.outputBytes", "0")

	// After a handshake, a frame that no stream asked for is skipped, whatever its size.
	c.call("3", "rpc.handshake", `{"protocol":"1.0"}`)
	c.expect("error", jsonAbsent)
	c.send("\xfe\x00\x00\x00\x01\x02\x00\x00\x00" + strings.Repeat("x", 32<<20))
	c.call("4", "session.show", `{"session":"cat"}`)
	c.expect("id", "4", "result.status", "running")

	// Callers that stop in the middle of a frame or a line hold up nobody.
	c.send("\xfe\x00\x00\x00\x01\xff\xff\xff\xff")
	dialPlain(t, b).send(head)
	if now := berthtest.JSON[api.Daemon](b, "call", "daemon.status"); *now.PID != *daemon.PID {
		t.Error("the daemon was replaced")
	}
}
