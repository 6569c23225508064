package foreman

// Following what a run says. An offset counts from the run's start: entries of an agent's history, or else bytes.

import (
	"context"
	"math"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

func (s *Service) output(ctx context.Context, p api.RunOutputParams) (out api.RunText, err error) {
	for {
		queue := s.board.Queue.Next()
		out = api.RunText{Next: p.Offset}
		if out.Run, err = s.board.ShowRun(dispatch.From(ctx).Caller, api.RowRef{In: p.In, ID: p.ID}); err != nil {
			return out, err
		}
		round, cancel := context.WithCancel(ctx)
		more, err := s.read(round, &out)
		if out.Done && out.Next == 0 && out.Run.Answer != nil { // it only replied to its task
			out.Text, out.Next = *out.Run.Answer, out.Run.Output.To-out.Run.Output.From+1
		}
		if err != nil || !p.Wait || out.Text != "" || out.Done || p.Status != "" && p.Status != out.Run.Status {
			cancel()
			return out, err
		}
		if out.Next == p.Offset {
			select {
			case <-more():
			case <-queue:
			case <-ctx.Done():
			}
		}
		if cancel(); ctx.Err() != nil {
			return out, ctx.Err()
		}
		p.ID, p.Offset = out.Run.ID, out.Next // a later run may make a prefix ambiguous
	}
}

// read fills in the piece at out.Next. more returns a channel that is closed when there may be another.
func (s *Service) read(ctx context.Context, out *api.RunText) (more func() <-chan struct{}, _ error) {
	run, none := out.Run, func() <-chan struct{} { return nil }
	over, from, to := run.FinishedAt != nil, run.Output.From+out.Next, int64(math.MaxInt64)
	if out.Done = over; over {
		to = run.Output.To
	}
	if run.SessionID == nil || from >= to {
		return none, nil
	}
	session, started, err := s.sessions.Started(ctx, *run.SessionID, run.SessionRun)
	if err != nil || !started {
		return none, err
	}

	if session.Agent != "" {
		progress, err := s.agents.Progress(session)
		if err != nil {
			return none, err
		}
		said, err := s.agents.Said(session.ID, from, to)
		if said.Seq > 0 {
			if out.Text = said.Text; out.Next > 0 {
				out.Text = "\n\n" + said.Text
			}
			out.Next, out.Done = said.Seq-run.Output.From, false
		}
		return func() <-chan struct{} { return progress.Changed }, err
	}

	chunk, err := s.sessions.Read(ctx, api.LogsParams{Session: session.ID, From: &from})
	if gap, missing := api.Missing(err); missing {
		out.Next, out.Done = gap.To-run.Output.From, false
		return none, nil
	} else if wire.CodeOf(err) == api.CodeNotFound { // the session has been removed
		return none, nil
	}
	data := chunk.Data[:min(int64(len(chunk.Data)), to-from)]
	if out.Done = over && (len(data) == 0 || from+int64(len(data)) == to); !out.Done {
		data = clip.WholeCharacters(data)
	}
	out.Text, out.Next = strings.ToValidUTF8(string(data), "\uFFFD"), out.Next+int64(len(data))
	return func() <-chan struct{} {
		grown := make(chan struct{})
		go func() { // it ends with ctx
			if running, _ := s.sessions.AwaitOutput(ctx, session.ID, chunk.Next); running { // or the run's end is next
				close(grown)
			}
		}()
		return grown
	}, err
}
