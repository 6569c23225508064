package plugin_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/berth/berth/plugin"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "noisy-worker" {
		noisyWorker()
		return
	}
	goleak.VerifyTestMain(m)
}

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

type hostHandler = func(context.Context, *plugin.Request) (any, error)

// pair joins a worker to a host in memory. The channel gives what Serve returned.
func pair(t *testing.T, w *plugin.Worker, handler hostHandler) (*plugin.Conn, <-chan error) {
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- w.Serve(t.Context(), far) }()
	conn := plugin.NewConn(near, plugin.ConnOptions{Handler: handler})
	t.Cleanup(func() { conn.Close() })
	return conn, served
}

// A script plays the other end of a connection, line by line.
type script struct {
	t *testing.T
	net.Conn
	lines *bufio.Reader
}

func scripted(t *testing.T) (*script, net.Conn) {
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close() })
	return &script{t, near, bufio.NewReader(near)}, far
}

func scriptedWorker(t *testing.T, opts plugin.ConnOptions) (*script, *plugin.Conn) {
	s, far := scripted(t)
	conn := plugin.NewConn(far, opts)
	t.Cleanup(func() { conn.Close() })
	return s, conn
}

func (s *script) send(lines ...string) { must(io.WriteString(s, strings.Join(lines, "\n")+"\n")) }

func (s *script) next() string { return strings.TrimSpace(must(s.lines.ReadString('\n'))) }

func (s *script) expect(line string) {
	s.t.Helper()
	equal(s.t, s.next(), line)
}

func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func encoded(v any) string { return string(must(json.Marshal(v))) }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func wantCode(t *testing.T, err error, code int, phrase string) {
	t.Helper()
	if plugin.CodeOf(err) != code || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v (%d), want code %d and %q", err, plugin.CodeOf(err), code, phrase)
	}
}
