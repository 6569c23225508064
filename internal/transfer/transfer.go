// Package transfer moves content over a wire stream that belongs to one call.
// Content that was cut short never looks complete to its reader.
package transfer

import (
	"context"
	"io"

	"github.com/berth/berth/wire"
)

// Send streams r to peer while call tells it which stream to read. It returns
// when call does. A Read of r may then still be under way, and is the last.
func Send(ctx context.Context, peer *wire.Peer, r io.Reader, call func(stream *uint32) error) error {
	w, err := peer.Open(nil)
	if err != nil {
		return err
	}
	abandon := func() { w.Fail(wire.Errorf(wire.CodeStreamFailed, "the sender gave up")) }
	defer abandon()
	defer context.AfterFunc(ctx, abandon)()

	unreadable := make(chan error, 1)
	go func() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{r}, make([]byte, 128<<10))
		if err == nil {
			w.Close()
		} else if w.Context().Err() == nil {
			unreadable <- err
			abandon()
		}
	}()
	if err = call(new(w.ID())); err != nil && len(unreadable) > 0 {
		return <-unreadable
	}
	return err
}

// Receive returns a stream that peer has opened. It is closed when ctx ends.
func Receive(ctx context.Context, peer *wire.Peer, stream uint32) (io.ReadCloser, error) {
	var r *wire.Reader
	if peer != nil {
		r = peer.Inbound(stream)
	}
	if r == nil {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "there is no open stream %d to take content from", stream)
	}
	return &reader{r, context.AfterFunc(ctx, func() { r.Close() })}, nil
}

type reader struct {
	*wire.Reader
	release func() bool
}

func (r *reader) Close() error {
	r.release()
	return r.Reader.Close()
}

// Finish ends a stream: cleanly if err is nil.
func Finish(w *wire.Writer, err error) {
	if err != nil {
		w.Fail(err)
	} else {
		w.Close()
	}
}

// Splice passes one peer's stream on to another, with its end or its failure. If the
// second loses its reader, the first is closed.
func Splice(to *wire.Writer, from *wire.Reader) error {
	defer from.Close()
	defer context.AfterFunc(to.Context(), func() { from.Close() })()
	_, err := from.PassTo(to)
	Finish(to, err)
	return err
}
