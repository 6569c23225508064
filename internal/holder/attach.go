package holder

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

func (h *holder) attach(peer *wire.Peer, p api.AttachParams) (a api.Attachment, err error) {
	var in *wire.Reader
	if p.Input != nil {
		if in = peer.Inbound(*p.Input); in == nil {
			return a, wire.Errorf(wire.CodeInvalidArgument, "there is no open stream %d to take input from", *p.Input)
		}
		if h.spec.AgentLink != "" {
			h.warn("follow the SSH agent", linkAgent(h.spec.AgentLink, p.SSHAuthSock))
		}
	}
	t, typed, err := h.redeem(p.Resume, in)
	if err != nil {
		return a, err
	}
	var v *viewer
	var idle *wire.Writer // it tells a viewer that only sends how its input ended
	h.mu.Lock()
	record := h.state.Record
	h.mu.Unlock()
	switch {
	case t != nil && (h.term == nil || p.Raw):
		if in == nil {
			return a, wire.Errorf(wire.CodeInvalidArgument, "this viewer resumes only input, and has none; for output give from")
		} else if idle, err = peer.Open(nil); err == nil {
			a = api.Attachment{Run: record.Run, Stdout: api.Output{Stream: idle.ID()}}
		}
	case h.term == nil:
		a, err = h.spec.Dir.ServeBoth(peer, p, record, h.spec.Lossless, h.work.Go, h.await)
	case p.Raw:
		a, err = h.spec.Dir.ServeRaw(peer, p, record, h.spec.Lossless, h.work.Go, h.await)
		h.watched()
	default:
		v, a, err = h.addViewer(peer, p, t)
	}
	if a.Typed = typed; err == nil && in != nil {
		h.work.Go(func() {
			typist := &typist{h: h, in: in, viewer: v, ticket: t}
			if err := typist.relay(); idle != nil && wire.CodeOf(err) == wire.CodeClosed {
				idle.Fail(err)
			} else if idle != nil {
				idle.Close()
			}
		})
	}
	return a, err
}

// linkAgent points a session's SSH_AUTH_SOCK, link, at an agent's socket. It
// leaves link alone where there is no such socket.
func linkAgent(link, socket string) error {
	target, err := filepath.EvalSymlinks(socket) // it may be a session's link itself
	if info, _ := os.Stat(target); err != nil || info == nil || info.Mode().Type() != os.ModeSocket {
		return nil
	}
	return home.Relink(link, target)
}

func (h *holder) addViewer(peer *wire.Peer, p api.AttachParams, t *ticket) (*viewer, api.Attachment, error) {
	out, err := peer.Open(nil)
	if err != nil {
		return nil, api.Attachment{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewerID++
	v := &viewer{id: h.viewerID, out: out, wake: make(chan struct{}, 1), view: p.View, writes: p.Input != nil}
	resumed := t != nil && h.takeOver(t, v, p.Resume.Shown)
	h.viewers = append(h.viewers, v)
	if h.leads(v) {
		h.fit()
	}
	if !resumed {
		v.skewed = !v.fits(h.state.Size)
		v.push(v.paint(h.term, p.MaxScrollback))
	}
	if h.state.Exit != nil {
		v.leave(h.term)
	}
	h.work.Go(func() { h.stream(v) })
	h.watched()
	return v, api.Attachment{Viewer: v.id, Run: h.spec.Run, Stdout: api.Output{Stream: out.ID(), From: h.end(Stdout)}}, nil
}

func (h *holder) forget(v *viewer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	led := h.leads(v)
	if v.away, v.writes = true, false; !v.resumable || v.left {
		v.stale, v.recent = true, nil
		h.drop(v)
	}
	if led {
		h.fit()
	}
	h.sweepLater(sweepBytes)
}

// leaders returns the viewer that sets the size, and the one whose terminal the
// answers to queries describe. Either may be nil. The caller holds mu.
func (h *holder) leaders() (sizer, host *viewer) {
	for _, v := range h.viewers {
		if v.writes && v.view.Size != (api.Size{}) {
			sizer, host = v, v
		} else if v.writes && v.view.Terminal != nil {
			host = v
		}
	}
	return sizer, host
}

// leads reports whether v is one of the leaders. The caller holds mu.
func (h *holder) leads(v *viewer) bool {
	sizer, host := h.leaders()
	return v == sizer || v == host
}

// lead makes a leader of a viewer that has typed. The caller holds mu.
func (h *holder) lead(v *viewer) {
	i := slices.Index(h.viewers, v)
	if i < 0 || i == len(h.viewers)-1 && !v.skewed {
		return
	}
	h.viewers = append(slices.Delete(h.viewers, i, i+1), v)
	h.fit()
}

// fit makes the session's terminal match its leaders'. With none it stays as
// it was. The caller holds mu.
func (h *holder) fit() {
	sizer, v := h.leaders()
	if v == nil || h.final {
		return
	}
	var host *vt.Host
	if t := v.view.Terminal; t != nil {
		host = &vt.Host{Colors: t.Colors, Kitty: t.Kitty, Modes: t.Modes, CellWidth: t.CellWidth, CellHeight: t.CellHeight}
	}
	h.term.SetHost(host)
	if sizer != nil {
		h.setSize(sizer.view.Size, sizer.view.Terminal)
	}
}

// setSize resizes the terminal, and repaints each viewer that fits it again.
// The caller holds mu.
func (h *holder) setSize(size api.Size, shownOn *api.Terminal) {
	if size != h.state.Size {
		h.state.Size = size
		h.reply(h.term.Resize(size.Cols, size.Rows))
		h.sweepLater(sweepBytes) // that unpacked the scrollback
		h.save()
		h.publish()
	}
	_ = setWindow(h.stdin, size, shownOn) // fails only after a hang-up
	for _, v := range h.viewers {
		fits := v.fits(size)
		if fits && v.skewed {
			v.redraw(h.term)
		}
		v.skewed = !fits
	}
}

// show passes output through the emulator to the viewers. The caller holds mu.
func (h *holder) show(p []byte) {
	view, replies := h.term.Feed(p)
	h.reply(replies)
	if len(view) > 0 {
		for _, v := range h.viewers {
			v.show(h.term, view)
		}
	}
}

// withViewer runs do, under mu, on a viewer that is still attached.
func (h *holder) withViewer(id int, do func(*viewer)) (api.Empty, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.viewers, func(v *viewer) bool { return v.id == id })
	if i < 0 {
		return api.Empty{}, wire.Errorf(api.CodeNotFound, "viewer %d is not attached", id)
	}
	do(h.viewers[i])
	return api.Empty{}, nil
}

func (h *holder) view(_ context.Context, p api.ViewParams) (api.Empty, error) {
	return h.withViewer(p.Viewer, func(v *viewer) {
		resized := p.Size != v.view.Size
		v.view = p.View
		if h.leads(v) {
			h.fit()
		} else if resized {
			if v.skewed = !v.fits(h.state.Size); !v.skewed {
				v.redraw(h.term)
			}
		}
	})
}

func (h *holder) detach(_ context.Context, p api.DetachParams) (api.Empty, error) {
	return h.withViewer(p.Viewer, func(v *viewer) { v.cut(h.term) })
}

func (h *holder) resize(_ context.Context, p api.ResizeParams) (api.Empty, error) {
	if h.term == nil {
		return api.Empty{}, ErrPiped()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.final {
		return api.Empty{}, errEnded()
	}
	h.setSize(p.Size, nil)
	return api.Empty{}, nil
}

func (h *holder) screen(_ context.Context, p api.ScreenParams) (api.Screen, error) {
	if h.term == nil {
		return api.Screen{}, ErrPiped()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	screen := Screen(h.term, p)
	screen.Inputs, screen.LastInput, screen.Offset = h.inputs, h.lastInput, h.end(Stdout)
	h.sweepLater(len(screen.Text))
	return screen, nil
}
