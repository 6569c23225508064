package wire_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/berth/berth/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bubble runs a subtest on a fake clock, where a hang is a failure.
func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

// A duplex is one end of a connection in memory that can be half-closed.
type duplex struct {
	*io.PipeReader
	*io.PipeWriter
}

func (d duplex) CloseWrite() error { return d.PipeWriter.Close() }

func (d duplex) Close() error {
	d.PipeReader.Close()
	return d.PipeWriter.Close()
}

func memory(t testing.TB) (a, b duplex) {
	a.PipeReader, b.PipeWriter = io.Pipe()
	b.PipeReader, a.PipeWriter = io.Pipe()
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b
}

func sockets(t testing.TB) (a, b *net.UnixConn) {
	fds := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	open := func(fd int) *net.UnixConn {
		f := os.NewFile(uintptr(fd), "socket")
		defer f.Close()
		conn := must(net.FileConn(f))
		t.Cleanup(func() { conn.Close() })
		return conn.(*net.UnixConn)
	}
	return open(fds[0]), open(fds[1])
}

func start(t testing.TB, conn io.ReadWriteCloser, opts *wire.Options) *wire.Peer {
	p := wire.NewPeer(conn, opts)
	t.Cleanup(func() { p.Close(); p.Wait() })
	return p
}

// join starts two peers, the second with opts, and has them shake hands.
func join(t testing.TB, a, b io.ReadWriteCloser, opts *wire.Options) (client, server *wire.Peer) {
	client, server = start(t, a, nil), start(t, b, opts)
	must(client.Handshake(t.Context()))
	return client, server
}

func pair(t testing.TB, opts *wire.Options) (client, server *wire.Peer) {
	a, b := memory(t)
	return join(t, a, b, opts)
}

func socketPair(t testing.TB, opts *wire.Options) (client, server *wire.Peer) {
	a, b := sockets(t)
	return join(t, a, b, opts)
}

// frozen returns a peer on a whose other side, b, shook hands and then stopped.
func frozen(t testing.TB, a, b io.ReadWriteCloser) *wire.Peer {
	p := start(t, a, nil)
	must(io.WriteString(b, handshakeLine))
	must(bufio.NewReader(b).ReadString('\n'))
	return p
}

const handshakeLine = `{"jsonrpc":"2.0","id":0,"method":"rpc.handshake","params":{"protocol":"1.0"}}` + "\n"

func echo(_ context.Context, req *wire.Request) (any, error) { return req.Params, nil }

func block(ctx context.Context, _ *wire.Request) (any, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// async runs f in the background.
func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

func write(w io.Writer, b []byte) <-chan error {
	return async(func() error { _, err := w.Write(b); return err })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantCode(t testing.TB, err error, code string, phrases ...string) {
	t.Helper()
	if got := wire.CodeOf(err); got != code {
		t.Fatalf("got code %q (%v), want %q", got, err, code)
	}
	for _, s := range phrases {
		if !strings.Contains(err.Error(), s) {
			t.Errorf("error %q does not mention %q", err, s)
		}
	}
}

// stillBlocked fails if done is ready once everything in the bubble has settled.
func stillBlocked(t *testing.T, what string, done <-chan error) {
	t.Helper()
	synctest.Wait()
	if len(done) > 0 {
		t.Fatalf("%s returned early, with %v", what, <-done)
	}
}
