package client

import (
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
	peer, err := c.connection(ctx)
	if err != nil {
		return result, err
	}
	if stdin != nil {
		w, err := peer.Open(nil)
		if err != nil {
			return result, err
		}
		defer w.Fail(context.Canceled)
		p.Stdin = new(w.ID())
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
	p.Tag = rand.Text()
	defer peer.OnStream(func(r *wire.Reader) {
		var meta api.ExecStream
		switch {
		case json.Unmarshal(r.Meta(), &meta) != nil || meta.Tag != p.Tag:
		case meta.Stderr:
			go take(1, r)
		default:
			go take(0, r)
		}
	})()
	err = peer.Call(ctx, api.SandboxExec.Name, p, &result)
	for i := range once {
		var r *wire.Reader
		if i < len(result.Streams) {
			r = peer.Inbound(result.Streams[i])
		}
		take(i, r)
	}
	if err == nil {
		err = errors.Join(failures[:]...)
	}
	return result, err
}
