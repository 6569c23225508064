package client

import (
	"context"
	"io"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// LogOptions adjust how output is read. A nil *LogOptions means the defaults.
type LogOptions struct {
	// Ack acknowledges each piece once the writer has taken it, which makes
	// this the reader that a lossless session waits for.
	Ack bool
	// OnMissing is told of bytes that were dropped or never stored, with the
	// error that describes them. If it returns nil, reading goes on after them.
	// Without it, they are an error.
	OnMissing func(api.Span, error) error
	// OnData is told of each piece, and the offset at which it starts, before
	// the writer gets it.
	OnData func(from int64, p []byte)
}

// Logs copies a session's output to w: up to its present end or, with
// p.Follow, until the session is over. No byte is skipped or repeated when the
// daemon restarts.
func (c *Client) Logs(ctx context.Context, w io.Writer, p api.LogsParams, opts *LogOptions) error {
	if opts == nil {
		opts = &LogOptions{}
	}
	session, err := Do(ctx, c, api.SessionShow, api.Target{Session: p.Session})
	if err != nil {
		return err
	}
	p.Session = session.Ref() // a name may pass to another session meanwhile
	return c.logs(ctx, w, p, opts, false)
}

func (c *Client) logs(ctx context.Context, w io.Writer, p api.LogsParams, opts *LogOptions, broken bool) error {
	for {
		err := c.retry(ctx, forever, broken, func(peer *wire.Peer) error {
			var output api.Output
			if err := peer.Call(ctx, api.SessionLogs.Name, p, &output); err != nil {
				return err
			}
			at := &position{w: w, peer: peer, opts: opts, AckParams: api.AckParams{Session: p.Session, Stderr: p.Stderr, Offset: output.From}}
			p.From = &at.Offset
			return at.copy(ctx, peer.Inbound(output.Stream))
		})
		span, missing := api.Missing(err)
		if !missing || opts.OnMissing == nil {
			return err
		}
		if err := opts.OnMissing(span, err); err != nil {
			return err
		}
		p.From = &span.To
	}
}

// A position is a writer that knows its offset in a log, and acknowledges it.
type position struct {
	api.AckParams
	w    io.Writer
	try  wire.TryWriter // w, if it shows a terminal and can do so at once
	peer *wire.Peer
	opts *LogOptions
}

// showing returns the position of a viewer that writes to w.
func showing(w io.Writer) *position {
	try, _ := w.(wire.TryWriter)
	return &position{w: w, try: try, opts: &LogOptions{}}
}

func (at *position) Write(p []byte) (int, error) {
	if at.opts.OnData != nil {
		at.opts.OnData(at.Offset, p)
	}
	n, err := at.w.Write(p)
	at.Offset += int64(n)
	if at.opts.Ack && n > 0 {
		_ = at.peer.Notify(api.SessionAck.Name, at.AckParams) // a broken connection also ends the stream
	}
	return n, err
}

// TryWrite is for [wire.Reader.PassTo].
func (at *position) TryWrite(p []byte) (n int) {
	if at.try != nil {
		n = at.try.TryWrite(p)
		at.Offset += int64(n)
	}
	return n
}

func (at *position) copy(ctx context.Context, r *wire.Reader) error {
	if r == nil {
		return wire.Errorf(wire.CodeStreamFailed, "the daemon named a stream that it has not opened")
	}
	defer r.Close()
	defer context.AfterFunc(ctx, func() { r.Close() })()
	// The last connection may have taken an acknowledgement with it.
	if err := at.confirm(ctx); err != nil {
		return err
	}
	if _, err := r.PassTo(at); err != nil {
		return err
	}
	return at.confirm(ctx)
}

func (at *position) confirm(ctx context.Context) error {
	if !at.opts.Ack {
		return nil
	}
	err := at.peer.Call(ctx, api.SessionAck.Name, at.AckParams, nil)
	if wire.CodeOf(err) == api.CodeNotFound { // removed, so nobody is waiting
		return nil
	}
	return err
}
