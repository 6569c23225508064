package main

// The rpc suite: wire beside hashicorp/go-plugin over gRPC, each to a child process.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/wire"
)

const (
	rpcCallers = 64
	rpcPiece   = 32 << 10
	rpcPieces  = 8 << 10
)

// A child is a process that is served by one of the contenders.
type child struct {
	echo   func(text string) string
	upload func(piece []byte, count int) (received int64)
	stop   func()
}

func rpc(r *rig) {
	ours := wireChild(r)
	defer ours.stop()
	theirs := grpcChild(r)
	defer theirs.stop()
	race := func(rounds int, f func(child)) (a, b time.Duration) {
		t := alternate(rounds,
			func() time.Duration { return timed(func() { f(ours) }) },
			func() time.Duration { return timed(func() { f(theirs) }) })
		return t[0], t[1]
	}
	text := strings.Repeat("x", 128)
	call := func(c child) {
		if c.echo(text) != text {
			panic("the echo differs")
		}
	}

	a, b := race(5000, call)
	row("rpc: round trip, median", show(a), "go-plugin "+show(b), fmt.Sprintf("%.2fx its time", ratio(a, b)), "at most 0.8x", ratio(a, b) <= 0.8)

	const each = 300
	a, b = race(5, func(c child) {
		var callers sync.WaitGroup
		for range rpcCallers {
			callers.Go(func() {
				for range each {
					call(c)
				}
			})
		}
		callers.Wait()
	})
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f/s", rpcCallers*each/d.Seconds()) }
	row("rpc: 64 callers", rate(a), "go-plugin "+rate(b), fmt.Sprintf("%.2fx as fast", ratio(b, a)), "at least 1.5x", ratio(b, a) >= 1.5)

	piece := bytes.Repeat([]byte{'x'}, rpcPiece)
	a, b = race(5, func(c child) {
		if c.upload(piece, rpcPieces) != rpcPiece*rpcPieces {
			panic("the stream lost bytes")
		}
	})
	rate = func(d time.Duration) string { return fmt.Sprintf("%.0f MiB/s", (rpcPiece*rpcPieces>>20)/d.Seconds()) }
	row("rpc: a stream", rate(a), "go-plugin "+rate(b), fmt.Sprintf("%.2fx as fast", ratio(b, a)), "at least 3x", ratio(b, a) >= 3)
}

func wireChild(r *rig) child {
	fds := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	near, far := os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far")
	defer near.Close()
	defer far.Close()
	cmd := r.command(must(os.Executable()), "-serve", "wire")
	cmd.Stdin, cmd.Stderr = far, os.Stderr
	check(cmd.Start())
	ctx := context.Background()
	peer := wire.NewPeer(must(net.FileConn(near)), nil)
	must(peer.Handshake(ctx))
	return child{
		echo: func(text string) string {
			var reply echoMessage
			check(peer.Call(ctx, "echo", echoMessage{text}, &reply))
			return reply.Text
		},
		upload: func(piece []byte, count int) (received int64) {
			w := must(peer.Open(nil))
			drained := make(chan error, 1)
			go func() { drained <- peer.Call(ctx, "drain", w.ID(), &received) }()
			for range count {
				must(w.Write(piece))
			}
			check(w.Close())
			check(<-drained)
			return received
		},
		stop: func() {
			peer.Close()
			check(cmd.Wait())
		},
	}
}

type echoMessage struct {
	Text string `json:"text"`
}

// serveWire decodes and encodes each message, as the peer does.
func serveWire() {
	wire.NewPeer(must(net.FileConn(os.Stdin)), &wire.Options{Handler: func(_ context.Context, req *wire.Request) (any, error) {
		if req.Method == "echo" {
			var m echoMessage
			err := json.Unmarshal(req.Params, &m)
			return m, err
		}
		var id uint32
		check(json.Unmarshal(req.Params, &id))
		return req.Peer.Inbound(id).WriteTo(io.Discard)
	}}).Wait()
}
