package client

// A viewer of a session on another machine outlasts its connections.

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// inFlight is more than the windows between a viewer and a holder, and so than the input that a broken link can lose.
const inFlight = 4 << 20

// A spool is a viewer's input, of which it keeps as much as may have to be sent again.
type spool struct {
	mu      sync.Mutex
	changed *sync.Cond
	data    []byte
	base    int64        // the offset of data
	sent    int64        // the offset up to which it has been sent
	to      *wire.Writer // the stream that it is being sent on
	ended   bool         // there is no more
	err     error        // the session takes no more
}

func (s *spool) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.changed.Broadcast()
}

func (s *spool) end() int64 { return s.base + int64(len(s.data)) }

// Write returns once p has been sent, so it waits while there is no connection.
func (s *spool) Write(p []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for piece := range slices.Chunk(p, 32<<10) {
		if s.ended {
			return n, io.ErrClosedPipe
		}
		if old := s.sent - inFlight - s.base; old > inFlight {
			s.data, s.base = slices.Clone(s.data[old:]), s.base+old
		}
		s.data = append(s.data, piece...)
		s.changed.Broadcast()
		for end := s.end(); s.sent < end; s.changed.Wait() {
			if s.err != nil {
				return n, s.err
			}
		}
		n += len(piece)
	}
	return n, nil
}

// sendOn sends the input from an offset on w, in place of the last stream.
func (s *spool) sendOn(w *wire.Writer, from int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from < s.base || from > s.end() {
		return wire.Errorf(api.CodeOutcomeUnknown, "the session asks for input from offset %d, which is not at hand", from)
	}
	if s.to != nil {
		s.to.Fail(context.Canceled)
	}
	s.to, s.sent = w, from
	s.changed.Broadcast()
	go s.send(w)
	return nil
}

// send runs until w breaks, is replaced, or has had all.
func (s *spool) send(w *wire.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.to == w && s.err == nil {
		next := s.data[s.sent-s.base:]
		if len(next) == 0 && s.ended {
			w.Close()
			return
		} else if len(next) == 0 {
			s.changed.Wait()
			continue
		}
		s.mu.Unlock()
		_, err := w.Write(next)
		s.mu.Lock()
		if err != nil || s.to != w {
			return
		}
		s.sent += int64(len(next))
		s.changed.Broadcast()
	}
}

func (s *spool) fail(err error) {
	s.change(func() {
		if s.err = err; s.to != nil {
			s.to.Fail(err)
		}
	})
}

// A resumer is the viewer that carries an attachment's input and, for a terminal, its output.
type resumer struct {
	api.Resume
	input  spool
	life   context.Context // ends when the attachment is closed
	cancel context.CancelFunc
	out    *wire.Reader
	lasts  bool // the session knows the key
}

// openRemote is open for a session on another machine. A piped one's output resumes as any log does.
func (a *Attachment) openRemote(ctx context.Context) error {
	r := &resumer{Resume: api.Resume{Key: rand.Text()}}
	r.input.changed = sync.NewCond(&r.input.mu)
	r.life, r.cancel = context.WithCancel(context.Background())
	piped := a.Session.Mode == api.Pipe
	a.resumer = r
	return a.client.persist(ctx, func(peer *wire.Peer) (err error) {
		if piped {
			a.peer = peer
			p := api.AttachParams{Session: a.Session.Ref(), From: a.opts.From, StderrFrom: a.opts.StderrFrom}
			err = peer.Call(ctx, api.SessionAttach.Name, p, &a.streams)
		}
		if err == nil && (!piped || !a.opts.ReadOnly) {
			err = a.rejoin(ctx, peer)
		}
		return err
	})
}

func (a *Attachment) rejoin(ctx context.Context, peer *wire.Peer) (err error) {
	r := a.resumer
	a.mu.Lock()
	p := api.AttachParams{Session: a.Session.Ref(), View: a.opts.View, Resume: &r.Resume}
	a.mu.Unlock()
	var input *wire.Writer
	if !a.opts.ReadOnly {
		if input, err = peer.Open(nil); err != nil {
			return err
		}
		p.Input = new(input.ID())
	}
	var got api.Attachment
	if err = peer.Call(ctx, api.SessionAttach.Name, p, &got); err == nil {
		if r.out = peer.Inbound(got.Stdout.Stream); r.out == nil {
			err = wire.Errorf(wire.CodeClosed, "the viewer's stream is gone")
		} else if out := r.out; !r.Again {
			context.AfterFunc(r.life, func() { out.Close() }) // Copy may never be called
		}
	}
	if r.lasts = got.Typed != nil || err != nil && r.lasts; got.Stderr != nil { // it has ended, or is too old to resume
		go drain(peer.Inbound(got.Stderr.Stream))
	}
	switch {
	case input == nil:
	case err == nil && got.Typed != nil:
		err = r.input.sendOn(input, *got.Typed)
	case err == nil && !r.Again:
		err = r.input.sendOn(input, 0)
	default:
		input.Fail(context.Canceled)
	}
	if err != nil {
		return err
	}
	if r.Again = true; a.Session.Mode == api.TTY {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.peer, a.streams.Viewer = peer, got.Viewer
		if a.streams.Run == 0 {
			a.streams.Run = got.Run
		}
	}
	return nil
}

func drain(r *wire.Reader) {
	if r != nil {
		_, _ = r.WriteTo(io.Discard) // nobody wants it
	}
}

// follow copies the resumer's output to w, over as many connections as that takes.
func (a *Attachment) follow(ctx context.Context, w io.Writer) (err error) {
	r := a.resumer
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.life, cancel)()
	defer r.input.fail(wire.Errorf(wire.CodeCanceled, "the session takes no more input"))
	show := func() error {
		at := showing(w)
		err := at.copy(ctx, r.out)
		r.Shown += at.Offset
		return err
	}
	if err := show(); !r.lasts || !broke(err) || ctx.Err() != nil {
		return err
	}
	return a.client.retry(ctx, forever, true, func(peer *wire.Peer) error {
		if err := a.rejoin(ctx, peer); err != nil {
			return err
		}
		return show()
	})
}
