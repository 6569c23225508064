package session

import (
	"bytes"
	"context"
	"errors"
	"regexp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

// matchWindow is how much earlier text a match may reach back over.
const matchWindow = 64 << 10

func (s *Service) expect(ctx context.Context, p api.ExpectParams) (api.Match, error) {
	if _, err := regexp.Compile(p.Pattern); err != nil {
		return api.Match{}, wire.Errorf(wire.CodeInvalidArgument, "%v", err)
	}
	pattern := regexp.MustCompile("(?m)" + p.Pattern)
	r, err := s.find(p.Session)
	if err != nil {
		return api.Match{}, err
	}
	from := [2]*int64{p.From, p.StderrFrom}
	if p.From == nil && p.StderrFrom == nil {
		offsets, err := s.offsets(ctx, api.Target{Session: r.ID})
		if err != nil {
			return api.Match{}, err
		}
		from = [2]*int64{&offsets.Stdout.Input, &offsets.Stderr.Input}
		p.SkipDropped = true
	}
	for stream, offset := range from {
		_, err := s.dir(r.ID).Seek(holder.Stream(stream), offset)
		if err != nil && (!p.SkipDropped || wire.CodeOf(err) != api.CodeOutputDropped) {
			return api.Match{}, err
		}
	}

	type result struct {
		match api.Match
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, searches := make(chan result, len(from)), 0
	for stream, offset := range from {
		if offset != nil {
			searches++
			s.work.Go(func() {
				match, err := s.search(ctx, r, holder.Stream(stream), *offset, pattern)
				results <- result{match, err}
			})
		}
	}
	for range searches {
		if got := <-results; !errors.Is(got.err, errNoMatch) {
			return got.match, got.err
		}
	}
	return api.Match{}, wire.Errorf(wire.CodeOf(s.gone(r)), "session %s ended before it printed %q", r.Name, p.Pattern)
}

var errNoMatch = errors.New("the output ended without a match")

// search reads one log until pattern matches. It goes on past bytes that are
// lost while it reads, since the text may still come.
func (s *Service) search(ctx context.Context, r row, stream holder.Stream, from int64, pattern *regexp.Regexp) (api.Match, error) {
	dir := s.dir(r.ID)
	for {
		m := matcher{ctx: ctx, pattern: pattern, match: api.Match{Stderr: stream == holder.Stderr, Offset: from}}
		err := dir.Copy(ctx, &m, stream, from, s.follower(r))
		if errors.Is(err, errEnough) {
			return m.match, nil
		} else if err == nil {
			return api.Match{}, errNoMatch
		}
		span, ok := api.Missing(err)
		if !ok {
			return api.Match{}, err
		}
		from = span.To
	}
}

// A matcher is a writer that fails with errEnough at the first match.
type matcher struct {
	ctx      context.Context
	pattern  *regexp.Regexp
	stripper vt.Stripper
	text     []byte
	match    api.Match
}

func (m *matcher) Write(p []byte) (int, error) {
	if extra := len(m.text) - matchWindow; extra > 0 {
		// Cutting after a newline keeps ^ from matching in the middle of a line.
		extra = max(bytes.LastIndexByte(m.text[:extra], '\n')+1, extra-matchWindow)
		m.text = m.text[:copy(m.text, m.text[extra:])]
	}
	m.text = m.stripper.Append(m.text, p)
	m.match.Offset += int64(len(p))
	if at := m.pattern.FindIndex(m.text); at != nil {
		m.match.Text = string(m.text[at[0]:at[1]])
		return len(p), errEnough
	}
	return len(p), m.ctx.Err()
}
