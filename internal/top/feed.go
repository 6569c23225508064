package top

// The feed keeps a copy of the sessions up to date, and the preview that of one session's output.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

const (
	// retryWait is the pause after the daemon could not be reached.
	retryWait = time.Second
	// gather lets a burst of events make one change to the screen.
	gather = 50 * time.Millisecond
	// previewLines is enough for a tall window.
	previewLines = 200
)

type (
	snapshot []api.Session
	outage   struct{ err error }
)

type feed struct {
	client   *client.Client
	cursor   int64
	sessions map[string]api.Session
	remote   []api.Session
}

func (f *feed) snapshot() snapshot {
	return slices.AppendSeq(slices.Clone(f.remote), maps.Values(f.sessions))
}

// loadNodes reads the other machines' sessions, whose ids and names it makes say
// where they are. A machine that is offline has a row of its own.
func (f *feed) loadNodes(ctx context.Context) error {
	list, err := client.Do(ctx, f.client, api.NodeList, api.NodeListParams{Sessions: true, All: true})
	f.remote = list.Sessions
	for i, s := range f.remote {
		f.remote[i].ID, f.remote[i].Name = s.Ref(), api.AtNode(s.Name, s.Node)
	}
	for _, n := range list.Nodes {
		if n.State != api.NodeOnline {
			seen := *cmp.Or(n.LastSeen, new(time.Now()))
			f.remote = append(f.remote, api.Session{ID: "@" + n.Name, Name: "@" + n.Name, Node: n.Name, Offline: true, ActivityAt: seen, Command: []string{n.Reason}})
		}
	}
	return err
}

// load takes the cursor first, so that no change falls between it and the list.
func (f *feed) load(ctx context.Context) error {
	end, err := client.Do(ctx, f.client, api.EventsRecent, api.RecentParams{})
	if err != nil {
		return err
	}
	sessions, err := client.Do(ctx, f.client, api.SessionList, api.ListParams{All: true})
	f.cursor, f.sessions = end.Cursor, map[string]api.Session{}
	for _, s := range sessions {
		f.sessions[s.ID] = s
	}
	return cmp.Or(err, f.loadNodes(ctx))
}

// update waits for events, and reads again each session that they name.
func (f *feed) update(ctx context.Context) error {
	page, err := client.Do(ctx, f.client, api.EventsList, api.EventsParams{After: f.cursor, Wait: true, EventFilter: api.EventFilter{
		Types: []string{"session.", api.EventAgentActivity, api.EventNodeChanged}, Exclude: []string{api.EventSessionResized},
	}})
	if err != nil {
		return err
	}
	f.cursor = page.Cursor
	changed := map[string]bool{}
	for _, e := range page.Events {
		changed[e.SessionID] = true
	}
	if changed[""] { // a node's event names no session
		delete(changed, "")
		if err := f.loadNodes(ctx); err != nil {
			return err
		}
	}
	for id := range changed {
		if s, err := client.Do(ctx, f.client, api.SessionShow, api.Target{Session: id}); err == nil {
			f.sessions[id] = s
		} else if wire.CodeOf(err) == api.CodeNotFound {
			delete(f.sessions, id)
		} else {
			return err
		}
	}
	return nil
}

// follow sends a snapshot after each change, and an outage after each failure, until ctx ends.
func (f *feed) follow(ctx context.Context, send func(tea.Msg)) {
	for step, wait := f.update, time.Duration(0); nap.For(ctx, wait); {
		if err := step(ctx); err == nil {
			send(f.snapshot())
			step, wait = f.update, gather
		} else if wire.CodeOf(err) == api.CodeCursorExpired {
			step = f.load
		} else {
			send(outage{err})
			step, wait = f.load, retryWait
		}
	}
}

// A preview is the output of the selected session.
type preview struct {
	api.Preview
	loaded bool
	of     subject
	ctx    context.Context // ends when the subject changes
	cancel context.CancelFunc
}

// A subject is a session in one state of one run. A screen can change between those with no new output.
type subject struct {
	id     string
	run    int
	status api.Status
}

// previewed is the answer to one call, which is empty if that failed.
type previewed struct {
	ctx      context.Context
	previews []api.Preview
}

// follow turns to s, unless that is the subject already.
func (p *preview) follow(ctx context.Context, c *client.Client, s api.Session) tea.Cmd {
	if s.Offline {
		s = api.Session{}
	}
	of := subject{s.ID, s.Run, s.Status}
	if of == p.of {
		return nil
	}
	if p.cancel != nil {
		p.cancel()
	}
	if *p = (preview{of: of}); s.ID == "" {
		return nil
	}
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p.next(c)
}

func (p *preview) take(c *client.Client, msg previewed) tea.Cmd {
	if msg.ctx.Err() != nil {
		return nil
	}
	if len(msg.previews) > 0 {
		p.Preview, p.loaded = msg.previews[0], true
	}
	return p.next(c)
}

func (p *preview) next(c *client.Client) tea.Cmd {
	ctx, target := p.ctx, api.PreviewTarget{Session: p.of.id}
	if p.loaded {
		target.Seen = new(p.Offset)
	}
	return func() tea.Msg {
		previews, err := client.Do(ctx, c, api.SessionPreviews, api.PreviewsParams{Sessions: []api.PreviewTarget{target}, Lines: previewLines, Wait: true})
		if err != nil { // the feed reports a daemon that is away
			nap.For(ctx, retryWait)
		}
		return previewed{ctx, previews}
	}
}
