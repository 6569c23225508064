package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

func (s *Service) locate(ctx context.Context, p api.Target) (api.Location, error) {
	r, err := s.find(p.Session)
	if err != nil {
		return api.Location{}, err
	}
	location := api.Location{Session: r.Session}
	err = s.withHolder(ctx, r, func(contact) (err error) {
		location.Socket, err = s.socket(r.ID)
		return err
	})
	if isOver(err) {
		err = nil
	}
	return location, err
}

// attach serves a caller that cannot reach the holder itself, or comes after it.
func (s *Service) attach(ctx context.Context, p api.AttachParams) (a api.Attachment, err error) {
	r, err := s.find(p.Session)
	if err != nil {
		return a, err
	}
	caller := dispatch.From(ctx).Peer
	if caller == nil { // before the holder resizes the terminal for it
		return a, wire.Errorf(wire.CodeHandshake, "attaching needs a connection with streams")
	}
	var in *wire.Reader
	if p.Input != nil {
		if in = caller.Inbound(*p.Input); in == nil {
			return a, wire.Errorf(wire.CodeInvalidArgument, "there is no open stream %d to take input from", *p.Input)
		}
	}
	err = s.withHolder(ctx, r, func(c contact) error {
		peer, err := s.redial(ctx, c)
		if err != nil {
			return err
		}
		if hello, _ := peer.Remote(); p.Raw && r.Mode == api.TTY && hello.Features[holder.FeatureRaw] == 0 {
			peer.Close()
			return wire.Errorf(api.CodeConflict, "session %s was started by a berth that has no raw viewers; restart it, or use session.logs", r.Name)
		}
		if a, err = s.relay(ctx, caller, in, peer, p); err != nil {
			peer.Close()
		}
		return err
	})
	if err != nil && in != nil {
		in.Close()
	}
	if !isOver(err) || wire.CodeOf(err) == api.CodeSessionLost && r.Mode == api.TTY && !p.Raw {
		return a, err
	}
	if r.Mode == api.TTY && p.Raw {
		return s.dir(r.ID).ServeRaw(caller, p, s.lastRecord(r), r.Lossless, s.work.Go, nil)
	}
	if r.Mode == api.Pipe {
		return s.dir(r.ID).ServeBoth(caller, p, s.lastRecord(r), r.Lossless, s.work.Go, nil)
	}
	term, err := s.dir(r.ID).LastScreen(s.lastRecord(r))
	if err != nil {
		return a, err
	}
	if p.Size != (api.Size{}) {
		term.Resize(p.Cols, p.Rows)
	}
	w, err := caller.Open(nil)
	if err != nil {
		return a, err
	}
	s.work.Go(func() {
		_, err := w.Write(append(holder.Paint(term, p.Rows, p.MaxScrollback), term.Leave()...))
		transfer.Finish(w, err)
	})
	return api.Attachment{Run: r.Run, Stdout: api.Output{Stream: w.ID(), From: r.OutputBytes}}, nil
}

// inputGrace is how long what a viewer typed before it left may take to reach the holder.
const inputGrace = time.Second

// relay attaches to a holder through peer, and joins its streams to the
// caller's. It closes peer when the output is over.
func (s *Service) relay(ctx context.Context, caller *wire.Peer, in *wire.Reader, peer *wire.Peer, p api.AttachParams) (a api.Attachment, err error) {
	var input *wire.Writer
	if in != nil {
		if input, err = peer.Open(nil); err != nil {
			return a, err
		}
		p.Input = new(input.ID())
	}
	if err := peer.Call(ctx, api.SessionAttach.Name, p, &a); err != nil {
		return a, err
	}
	var outputs sync.WaitGroup
	var left atomic.Bool
	for _, output := range []*api.Output{&a.Stdout, a.Stderr} {
		if output == nil {
			continue
		}
		from := peer.Inbound(output.Stream)
		to, err := caller.Open(nil)
		if err != nil {
			return a, err
		}
		output.Stream = to.ID()
		outputs.Go(func() {
			if transfer.Splice(to, from) != nil {
				left.Store(true)
			}
		})
	}
	typed := make(chan struct{})
	if in != nil {
		s.work.Go(func() {
			defer close(typed)
			_ = transfer.Splice(input, in) // both streams are told of a failure
		})
	}
	s.work.Go(func() {
		outputs.Wait()
		if in != nil && left.Load() {
			select {
			case <-typed:
			case <-time.After(inputGrace):
			}
		}
		peer.Close()
	})
	return a, nil
}

func (s *Service) view(ctx context.Context, p api.ViewParams) (api.Empty, error) {
	_, err := s.forward(ctx, p.Session, api.SessionView.Name, p, nil)
	return api.Empty{}, err
}

func (s *Service) detach(ctx context.Context, p api.DetachParams) (api.Empty, error) {
	_, err := s.forward(ctx, p.Session, api.SessionDetach.Name, p, nil)
	return api.Empty{}, err
}
