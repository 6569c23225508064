package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// Exec runs a command in a sandbox, and streams its input and output through
// the daemon. stdin may be nil; a Read of it that is in progress at the end is
// left to finish by itself. stdout and stderr are written concurrently.
//
// Unlike other calls it is not retried: the command dies with the connection.
func (c *Client) Exec(ctx context.Context, p api.ExecParams, stdin io.Reader, stdout, stderr io.Writer) (result api.ExecResult, err error) {
	err = c.converse(ctx, stdin, stdout, stderr, func(peer *wire.Peer, stdin *uint32, tag string) ([]uint32, error) {
		p.Stdin, p.Tag = cmp.Or(stdin, p.Stdin), tag
		err := peer.Call(ctx, api.SandboxExec.Name, p, &result)
		return result.Streams, err
	})
	return result, err
}

// converse carries a command's streams during a call, which returns those of its output.
func (c *Client) converse(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, call func(peer *wire.Peer, stdin *uint32, tag string) ([]uint32, error)) error {
	peer, err := c.connection(ctx)
	if err != nil {
		return err
	}
	var input *uint32
	if stdin != nil {
		w, err := peer.Open(nil)
		if err != nil {
			return err
		}
		defer w.Fail(context.Canceled)
		input = new(w.ID())
		go func() {
			if _, err := io.Copy(w, stdin); err != nil {
				w.Fail(err)
			}
			w.Close()
		}()
	}

	// Each stream is copied once, by whichever hears of it first: the listener or the result.
	var once [2]sync.Once
	var failures [2]error
	take := func(i int, r *wire.Reader) {
		once[i].Do(func() {
			if r != nil {
				_, failures[i] = io.Copy([]io.Writer{stdout, stderr}[i], r)
			}
		})
		if r != nil {
			r.Close()
		}
	}
	tag := rand.Text()
	defer peer.OnStream(func(r *wire.Reader) {
		var meta api.ExecStream
		switch {
		case json.Unmarshal(r.Meta(), &meta) != nil || meta.Tag != tag:
		case meta.Stderr:
			go take(1, r)
		default:
			go take(0, r)
		}
	})()
	streams, err := call(peer, input, tag)
	for i := range once {
		var r *wire.Reader
		if i < len(streams) {
			r = peer.Inbound(streams[i])
		}
		take(i, r)
	}
	if err == nil {
		err = errors.Join(failures[:]...)
	}
	return err
}
