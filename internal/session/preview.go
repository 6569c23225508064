package session

// Previews are the last lines of many sessions at once. Whether one has changed
// is told by the length of its logs, so a holder is asked only for a screen that
// will be shown, and for when to look again.

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/outlog"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

const (
	// previewPace is the least time that a call takes which waits for a change.
	previewPace = 250 * time.Millisecond
	// screenWait is how long a holder may take over its screen, before its log stands in.
	screenWait = 300 * time.Millisecond
	// previewTail is how much of a log's end a preview is made from.
	previewTail = 32 << 10
)

// previewRenders bounds the screens that are rebuilt in the daemon at one time.
var previewRenders = make(chan struct{}, 2)

// A previewed is a session as one call asks for it.
type previewed struct {
	api.PreviewTarget
	row
}

func (p previewed) offset() int64 { return p.OutputBytes + p.StderrBytes }
func (p previewed) seen() bool    { return p.Seen != nil && *p.Seen == p.offset() }

func (s *Service) previews(ctx context.Context, p api.PreviewsParams) ([]api.Preview, error) {
	paced := p.Wait && !slices.ContainsFunc(p.Sessions, func(t api.PreviewTarget) bool { return t.Seen == nil })
	for ; ; paced = true {
		due := time.After(previewPace)
		lives := s.events.Lives.Next()
		if paced {
			select {
			case <-due:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		all, err := s.findPreviewed(p.Sessions)
		if err != nil {
			return nil, err
		}
		if changed := slices.DeleteFunc(slices.Clone(all), func(one previewed) bool { return p.Wait && one.seen() }); !p.Wait || len(changed) > 0 {
			return s.previewAll(ctx, changed, cmp.Or(p.Lines, api.DefaultPreviewLines)), nil
		}
		s.awaitAny(ctx, all, lives)
	}
}

func (s *Service) findPreviewed(targets []api.PreviewTarget) (all []previewed, err error) {
	for _, target := range targets {
		if r, err := s.lookUp(target.Session); err == nil && target.Session != "" {
			all = append(all, previewed{target, r})
		} else if target.Session != "" && wire.CodeOf(err) != api.CodeNotFound {
			return nil, err
		}
	}
	return all, nil
}

// awaitAny returns once one of the sessions has more output, or lives is closed.
func (s *Service) awaitAny(ctx context.Context, all []previewed, lives <-chan struct{}) {
	var waits sync.WaitGroup
	defer waits.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, one := range all {
		more := s.follower(one.row)
		for stream, end := range []int64{one.OutputBytes, one.StderrBytes} {
			if more != nil && (one.Mode == api.Pipe || holder.Stream(stream) == holder.Stdout) {
				waits.Go(func() {
					_, _ = more(ctx, holder.Await{Stream: holder.Stream(stream), Offset: end}) // a failure is also worth a look
					cancel()
				})
			}
		}
	}
	select {
	case <-lives:
	case <-ctx.Done():
	}
}

func (s *Service) previewAll(ctx context.Context, all []previewed, lines int) []api.Preview {
	previews := make([]api.Preview, len(all))
	var work sync.WaitGroup
	for i, one := range all {
		work.Go(func() {
			preview := api.Preview{Session: one.PreviewTarget.Session, Offset: one.offset()}
			if one.Mode == api.Pipe {
				preview.Lines = s.pipedLines(one.row, lines)
			} else {
				screen := s.previewScreen(ctx, one.row)
				preview.Title, preview.Lines = screen.Title, lastLines(screen.Text, lines)
			}
			previews[i] = preview
		})
	}
	work.Wait()
	return previews
}

// previewScreen returns r's screen: its holder's, the saved one, or the nearest that its log gives.
func (s *Service) previewScreen(ctx context.Context, r row) (screen api.Screen) {
	if l := s.link(r.ID); l != nil {
		soon, cancel := context.WithTimeout(ctx, screenWait)
		defer cancel()
		if peer, release, _ := l.connection(soon); peer != nil {
			err := peer.Call(soon, api.SessionScreen.Name, api.ScreenParams{}, &screen)
			if release(); err == nil {
				return screen
			}
		}
	}
	select {
	case previewRenders <- struct{}{}:
		defer func() { <-previewRenders }()
	case <-ctx.Done():
		return screen
	}
	if r.Status == api.Exited || r.Status == api.Stopped {
		if term, err := s.dir(r.ID).LastScreen(s.lastRecord(r)); err == nil {
			return holder.Screen(term, api.ScreenParams{})
		}
	}
	term := vt.New(r.Cols, r.Rows)
	term.Feed(s.tail(r, holder.Stdout, r.OutputBytes))
	return holder.Screen(term, api.ScreenParams{})
}

// pipedLines returns the end of stdout and then of stderr, which gets half the lines if both need more.
func (s *Service) pipedLines(r row, n int) []string {
	read := func(stream holder.Stream, end int64) []string {
		text := bytes.ReplaceAll(s.tail(r, stream, end), []byte("\r"), []byte("\n"))
		return lastLines(string(new(vt.Stripper).Append(nil, text)), n)
	}
	stdout, stderr := read(holder.Stdout, r.OutputBytes), read(holder.Stderr, r.StderrBytes)
	stderr = stderr[max(0, len(stderr)-max(n/2, n-len(stdout))):]
	return append(stdout[max(0, len(stdout)+len(stderr)-n):], stderr...)
}

// tail returns what can be read of the bytes just before end.
func (s *Service) tail(r row, stream holder.Stream, end int64) []byte {
	extent, _ := s.dir(r.ID).Extent(stream) // without a log there is nothing to read either
	from := max(end-previewTail, extent.Oldest)
	for _, gap := range extent.Gaps {
		from = max(from, gap.To)
	}
	log := outlog.NewReader(string(s.dir(r.ID)), stream.String(), from)
	defer log.Close()
	data, _ := io.ReadAll(io.LimitReader(log, end-from))
	return data
}

// lastLines returns the last n lines of text that are not blank, and never nil.
func lastLines(text string, n int) []string {
	lines := []string{}
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		line = clip.Text(line, api.MaxPreviewLine)
		if line = strings.TrimRight(strings.ReplaceAll(line, "\t", " "), " \u00a0"); line != "" {
			if lines = append(lines, line); len(lines) == n {
				break
			}
		}
	}
	slices.Reverse(lines)
	return lines
}
