package wire_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"github.com/berth/berth/wire"
)

func Example() {
	near, far := net.Pipe()
	server := wire.NewPeer(far, &wire.Options{
		Handler: func(_ context.Context, req *wire.Request) (any, error) {
			var p struct{ Name string }
			if err := json.Unmarshal(req.Params, &p); err != nil {
				return nil, wire.Errorf(wire.CodeInvalidArgument, "%s needs a name", req.Method)
			}
			return "hello, " + p.Name, nil
		},
	})
	defer server.Close()
	client := wire.NewPeer(near, nil)
	defer client.Close()

	ctx := context.Background()
	var greeting string
	if err := client.Call(ctx, "greet", map[string]string{"name": "Ada"}, &greeting); err != nil {
		log.Fatal(err)
	}
	fmt.Println(greeting)

	err := client.Call(ctx, "greet", nil, nil)
	fmt.Println(wire.CodeOf(err), "-", err)
	// Output:
	// hello, Ada
	// invalid_argument - greet needs a name
}

// A handler opens a stream and answers with its id.
func ExamplePeer_Open() {
	near, far := net.Pipe()
	server := wire.NewPeer(far, &wire.Options{
		Handler: func(_ context.Context, req *wire.Request) (any, error) {
			w, err := req.Peer.Open(nil)
			if err != nil {
				return nil, err
			}
			go func() {
				defer w.Close()
				fmt.Fprintln(w, "every byte, in order")
			}()
			return w.ID(), nil
		},
	})
	defer server.Close()
	client := wire.NewPeer(near, nil)
	defer client.Close()

	ctx := context.Background()
	if _, err := client.Handshake(ctx); err != nil {
		log.Fatal(err)
	}
	var id uint32
	if err := client.Call(ctx, "logs", nil, &id); err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, client.Inbound(id)); err != nil {
		log.Fatal(err)
	}
	// Output: every byte, in order
}

// Peers that share a Dedup recognise a retry on a new connection.
func ExampleDedup() {
	launched := 0
	opts := &wire.Options{
		Dedup: wire.NewDedup(100),
		Handler: func(context.Context, *wire.Request) (any, error) {
			launched++
			return launched, nil
		},
	}
	ctx := context.Background()
	for range 2 {
		near, far := net.Pipe()
		server, client := wire.NewPeer(far, opts), wire.NewPeer(near, nil)
		if _, err := client.Handshake(ctx); err != nil {
			log.Fatal(err)
		}
		var n int
		if err := client.Call(ctx, "launch", nil, &n, wire.WithIdempotencyKey("op-1")); err != nil {
			log.Fatal(err)
		}
		fmt.Println("launch", n)
		client.Close()
		server.Wait()
	}
	// Output:
	// launch 1
	// launch 1
}
