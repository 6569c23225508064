package holder

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/outlog"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

// Extent describes a log as it is on disk.
func (d Dir) Extent(s Stream) (outlog.Extent, error) { return outlog.Stat(string(d), s.String()) }

// Seek checks that a log can be read from an offset; nil is the oldest.
func (d Dir) Seek(s Stream, from *int64) (int64, error) {
	extent, err := d.Extent(s)
	switch {
	case err != nil || from == nil:
		return extent.Oldest, err
	case *from < 0 || *from > extent.End:
		return 0, wire.Errorf(wire.CodeInvalidArgument, "there is no offset %d: %v goes from %d to %d", *from, s, extent.Oldest, extent.End)
	case *from < extent.Oldest:
		return 0, missing(&outlog.DroppedError{Offset: *from, Oldest: extent.Oldest})
	}
	return *from, nil
}

// More waits until a log is longer than an offset, or its run is over.
type More func(context.Context, Await) (Length, error)

// Copy writes a log to w from an offset: up to its present end or, with more,
// up to the last byte of this run. It stops with an error where bytes are missing.
func (d Dir) Copy(ctx context.Context, w io.Writer, s Stream, from int64, more More) error {
	extent, err := d.Extent(s)
	if err != nil {
		return err
	}
	r := outlog.NewReader(string(d), s.String(), from)
	defer r.Close()
	buf := make([]byte, 64<<10)
	for length := (Length{End: extent.End, Growing: more != nil}); ; {
		if _, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(r, length.End-r.Offset()), buf); err != nil {
			return missing(err)
		}
		if r.Offset() < length.End {
			return wire.Errorf(api.CodeNotFound, "the session was removed while it was read, so its %v stops at offset %d of %d", s, r.Offset(), length.End)
		}
		if !length.Growing {
			return nil
		}
		if length, err = more(ctx, Await{s, r.Offset()}); err != nil {
			return err
		}
	}
}

// missing gives a hole in a log its code, and its span as details.
func missing(err error) error {
	var failure *wire.Error
	var span api.Span
	if dropped, ok := errors.AsType[*outlog.DroppedError](err); ok {
		span = api.Span{From: dropped.Offset, To: dropped.Oldest}
		failure = wire.Errorf(api.CodeOutputDropped, "offset %d was dropped when the log passed its limit; the oldest offset is %d", span.From, span.To)
	} else if gap, ok := errors.AsType[*outlog.GapError](err); ok {
		span = api.Span(gap.Span)
		failure = wire.Errorf(api.CodeOutputGap, "the output from offset %d to %d was not stored, because the disk was full", span.From, span.To)
	} else {
		return err
	}
	failure.Details, _ = json.Marshal(span)
	return failure
}

// Serve opens a stream to peer, and has spawn run a goroutine that copies a
// log to it. more may be nil.
func (d Dir) Serve(peer *wire.Peer, s Stream, from *int64, spawn func(func()), more More) (api.Output, error) {
	start, err := d.Seek(s, from)
	if err != nil {
		return api.Output{}, err
	}
	w, err := peer.Open(nil)
	if err != nil {
		return api.Output{}, err
	}
	spawn(func() { transfer.Finish(w, d.Copy(w.Context(), w, s, start, more)) })
	return api.Output{Stream: w.ID(), From: start}, nil
}

// ServeBoth is Serve for the viewer of a piped session.
func (d Dir) ServeBoth(peer *wire.Peer, p api.AttachParams, record Record, lossless bool, spawn func(func()), more More) (api.Attachment, error) {
	a := api.Attachment{Run: record.Run, Stderr: new(api.Output)}
	from := [2]*int64{p.From, p.StderrFrom}
	for s := range from {
		if from[s] == nil && lossless {
			from[s] = &record.Marks[s].Acked
		}
		if _, err := d.Seek(Stream(s), from[s]); err != nil {
			return a, err
		}
	}
	var err error
	if a.Stdout, err = d.Serve(peer, Stdout, from[Stdout], spawn, more); err == nil {
		*a.Stderr, err = d.Serve(peer, Stderr, from[Stderr], spawn, more)
	}
	return a, err
}

// ServeRaw is Serve for the raw viewer of a terminal.
func (d Dir) ServeRaw(peer *wire.Peer, p api.AttachParams, record Record, lossless bool, spawn func(func()), more More) (api.Attachment, error) {
	if p.From == nil && lossless {
		p.From = &record.Marks[Stdout].Acked
	}
	out, err := d.Serve(peer, Stdout, p.From, spawn, more)
	return api.Attachment{Run: record.Run, Stdout: out}, err
}

// replayLimit is how much of a log is replayed to recover a screen.
const replayLimit = 16 << 20

// LastScreen returns the terminal of a run that is over. Where its holder
// could not save the screen, that is rebuilt from the end of the log.
func (d Dir) LastScreen(record Record) (*vt.Terminal, error) {
	term := vt.New(record.Size.Cols, record.Size.Rows)
	if snapshot, err := os.ReadFile(d.file("screen", record.Run)); err == nil {
		term.Feed(snapshot)
		return term, nil
	}
	extent, err := d.Extent(Stdout)
	if err != nil {
		return nil, err
	}
	r := outlog.NewReader(string(d), Stdout.String(), max(extent.Oldest, extent.End-replayLimit, record.Marks[Stdout].Start))
	defer r.Close()
	for buf := make([]byte, 64<<10); ; {
		n, err := r.Read(buf)
		term.Feed(buf[:n])
		if _, gap := errors.AsType[*outlog.GapError](err); errors.Is(err, io.EOF) {
			return term, nil
		} else if err != nil && !gap {
			return nil, err
		}
	}
}

// Screen shows a terminal as p asks.
func Screen(term *vt.Terminal, p api.ScreenParams) api.Screen {
	screen := api.Screen{
		Text:  term.Text(vt.TextOptions{Scrollback: p.Scrollback, ANSI: p.ANSI, Join: p.Join}),
		Title: term.Title(), BracketedPaste: term.Modes().BracketedPaste,
	}
	screen.Cols, screen.Rows = term.Size()
	screen.CursorCol, screen.CursorRow = term.Cursor()
	return screen
}
