package environment

// A caller's standard streams.

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// The protocol cannot slow one command down, and waiting holds up its whole worker.
// So output queues, and a reader that is that far behind for that long ends the command.
const maxBacklog, maxStall = 64 << 20, 5 * time.Second

var errUnread = wire.Errorf(wire.CodeLimit, "the command was ended, since %d MiB of its output were not read", maxBacklog>>20)

// A terminal is the three streams of a call.
type terminal struct {
	stdin          io.Reader
	stdout, stderr *outlet
}

// converse runs do on a call's streams, and returns when its output has been sent.
func converse(ctx context.Context, p api.EnvironmentStreams, do func(context.Context, *terminal) (api.EnvironmentExit, error)) (exit api.EnvironmentExit, err error) {
	peer := dispatch.From(ctx).Peer
	if peer == nil {
		return exit, wire.Errorf(wire.CodeInvalidArgument, "this connection has no streams")
	}
	t := &terminal{stdin: strings.NewReader("")}
	if p.Stdin != nil {
		in, err := transfer.Receive(ctx, peer, *p.Stdin)
		if err != nil {
			return exit, err
		}
		defer in.Close()
		t.stdin = in
	}
	working, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var streams []uint32
	var sending sync.WaitGroup
	defer sending.Wait()
	for i, field := range []**outlet{&t.stdout, &t.stderr} {
		w, err := peer.Open(api.ExecStream{Tag: p.Tag, Stderr: i == 1})
		if err != nil {
			return exit, err
		}
		o := &outlet{ctx: working, fail: fail}
		*field, streams = o, append(streams, w.ID())
		defer o.update(func() { o.closed = true })
		sending.Go(func() { o.send(ctx, w) })
	}
	if exit, err = do(working, t); err == nil && context.Cause(working) == error(errUnread) { //nolint:errorlint // that very cause
		err = errUnread
	}
	exit.Streams = streams
	return exit, err
}

// An outlet is a queue in front of an output stream.
type outlet struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	changed bell.Bell

	mu      sync.Mutex
	queue   [][]byte
	backlog int
	closed  bool
}

func (o *outlet) update(change func()) {
	o.mu.Lock()
	change()
	o.mu.Unlock()
	o.changed.Ring()
}

func (o *outlet) until(ctx context.Context, done func() bool) error {
	return o.changed.Until(ctx, func() (bool, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		return done(), nil
	})
}

// put takes over a chunk.
func (o *outlet) put(chunk []byte) {
	if len(chunk) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(o.ctx, maxStall)
	defer cancel()
	if o.until(ctx, func() bool { return o.backlog < maxBacklog }) != nil {
		o.fail(errUnread)
		return
	}
	o.update(func() { o.queue, o.backlog = append(o.queue, chunk), o.backlog+len(chunk) })
}

func (o *outlet) send(ctx context.Context, w *wire.Writer) {
	defer w.Close()
	defer context.AfterFunc(ctx, func() { w.Fail(ctx.Err()) })()
	for {
		var batch [][]byte
		err := o.until(ctx, func() bool {
			batch, o.queue = o.queue, nil
			return len(batch) > 0 || o.closed
		})
		if err != nil || len(batch) == 0 {
			return
		}
		for _, chunk := range batch {
			if _, err := w.Write(chunk); err != nil {
				o.fail(err)
				return
			}
			o.update(func() { o.backlog -= len(chunk) })
		}
	}
}
