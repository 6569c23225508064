package session

import (
	"context"
	"errors"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/wire"
)

// The daemon reads logs from their files, so a frozen holder hides nothing.
// It asks the holder only when to look again.

// follower returns a function that waits for more of r's output, or nil if
// none will come.
func (s *Service) follower(r row) holder.More {
	l := s.link(r.ID)
	if l == nil {
		return nil
	}
	return func(ctx context.Context, p holder.Await) (length holder.Length, err error) {
		for {
			peer, release, err := l.connection(ctx)
			if err != nil {
				return length, err
			} else if peer == nil {
				return s.finalLength(l, p.Stream)
			}
			err = peer.Call(ctx, holder.MethodAwait, p, &length)
			release()
			if err == nil && !length.Growing { // whoever sees the last byte also sees the end
				return length, l.wait(ctx)
			} else if wire.CodeOf(err) != wire.CodeClosed {
				return length, err
			}
		}
	}
}

// finalLength returns where a run that is over left a log.
func (s *Service) finalLength(l *link, stream holder.Stream) (holder.Length, error) {
	if record, _ := l.result(); record.Exit != nil {
		return holder.Length{End: record.Marks[stream].End}, nil
	}
	extent, err := s.dir(l.id).Extent(stream)
	return holder.Length{End: extent.End}, err
}

func (s *Service) findLog(p api.LogsParams) (row, error) {
	r, err := s.find(p.Session)
	if err == nil && p.Stderr && r.Mode == api.TTY {
		err = wire.Errorf(api.CodeConflict, "session %s has a terminal, which joins stderr to stdout; run it with --pipe to keep them apart", r.Name)
	}
	return r, err
}

func (s *Service) logs(ctx context.Context, p api.LogsParams) (api.Output, error) {
	r, err := s.findLog(p)
	if err != nil {
		return api.Output{}, err
	}
	follow := s.follower(r)
	if !p.Follow {
		follow = nil
	}
	return s.dir(r.ID).Serve(dispatch.From(ctx).Peer, holder.StreamOf(p.Stderr), p.From, s.work.Go, follow)
}

var errEnough = errors.New("enough has been read")

// A chunk is a writer that takes up to api.MaxRead bytes.
type chunk struct{ api.Chunk }

func (c *chunk) Write(p []byte) (int, error) {
	n := min(len(p), api.MaxRead-len(c.Data))
	c.Data, c.Next = append(c.Data, p[:n]...), c.Next+int64(n)
	if n < len(p) {
		return n, errEnough
	}
	return n, nil
}

// Read implements session.read.
func (s *Service) Read(ctx context.Context, p api.LogsParams) (api.Chunk, error) {
	r, err := s.findLog(p)
	if err != nil {
		return api.Chunk{}, err
	}
	dir, stream := s.dir(r.ID), holder.StreamOf(p.Stderr)
	from, err := dir.Seek(stream, p.From)
	if err != nil {
		return api.Chunk{}, err
	}
	if more := s.follower(r); p.Follow && more != nil {
		if _, err := more(ctx, holder.Await{Stream: stream, Offset: from}); err != nil {
			return api.Chunk{}, err
		}
	}
	c := chunk{api.Chunk{Data: []byte{}, From: from, Next: from}}
	// What stopped a read that got something is left for the next to report.
	if err := dir.Copy(ctx, &c, stream, from, nil); len(c.Data) == 0 && err != nil {
		return api.Chunk{}, err
	}
	return c.Chunk, nil
}

// marks returns where input and acknowledgements stand in r's logs.
func (s *Service) marks(ctx context.Context, r row) (marks [2]holder.Marks, err error) {
	err = s.withHolder(ctx, r, func(c contact) error {
		marks = c.state.Marks
		return nil
	})
	if isOver(err) {
		return s.lastRecord(r).Marks, nil
	}
	return marks, err
}

func (s *Service) offsets(ctx context.Context, p api.Target) (offsets api.Offsets, err error) {
	r, err := s.find(p.Session)
	if err != nil {
		return offsets, err
	}
	marks, err := s.marks(ctx, r)
	if err != nil {
		return offsets, err
	}
	for stream, out := range []*api.Extent{&offsets.Stdout, &offsets.Stderr} {
		extent, err := s.dir(r.ID).Extent(holder.Stream(stream))
		if err != nil {
			return offsets, err
		}
		*out = api.Extent{Oldest: extent.Oldest, End: extent.End, Input: marks[stream].Input, Acked: marks[stream].Acked}
		for _, gap := range extent.Gaps {
			out.Gaps = append(out.Gaps, api.Span(gap))
		}
	}
	return offsets, nil
}

func (s *Service) ack(ctx context.Context, p api.AckParams) (api.Empty, error) {
	if _, err := s.forward(ctx, p.Session, api.SessionAck.Name, p, nil); !isOver(err) {
		return api.Empty{}, err
	}
	r, release, err := s.own(ctx, p.Session)
	if err != nil {
		return api.Empty{}, err
	}
	defer release()
	if r.Status == api.Running { // restarted meanwhile
		_, err := s.forward(ctx, r.ID, api.SessionAck.Name, p, nil)
		return api.Empty{}, err
	}
	record := s.lastRecord(r)
	if err := record.Ack(p, [...]int64{r.OutputBytes, r.StderrBytes}[holder.StreamOf(p.Stderr)]); err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, s.dir(r.ID).Save(record)
}
