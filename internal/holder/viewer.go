package holder

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

// A viewer's backlog is dropped for a repaint once it passes maxBacklog, or is
// both larger than minBacklog and older than maxLag.
const (
	minBacklog, maxBacklog = 256 << 10, 8 << 20
	maxLag                 = time.Second
)

// After a piece of floodSize, a viewer's output gathers for floodPause. That
// saves waking its process for every few KiB, and never delays an echo.
const floodSize, floodPause = 2 << 10, time.Millisecond

// A viewer is one attached terminal. Its fields are guarded by the holder's mu.
type viewer struct {
	id     int
	out    *wire.Writer
	wake   chan struct{}
	writes bool // it is not read-only

	view    api.View
	backlog []byte
	since   time.Time // when the backlog began
	sending bool      // stream has what came before the backlog, or pauses after it
	stale   bool      // it needs a repaint, and gets nothing until then
	titles  int       // how many saved titles it has been sent
	skewed  bool      // it has been shown output that was laid out for another size
	left    bool      // the backlog is the last that it gets

	resumable bool
	away      bool   // its connection broke, and its backlog waits for it
	sent      int64  // bytes, over all its connections
	recent    []byte // the last of them
}

func (v *viewer) signal() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

// show passes on what term has just been fed. An echo with nothing ahead of it
// goes at once, without waking stream. It never blocks.
func (v *viewer) show(term *vt.Terminal, p []byte) {
	if behind := v.sending || len(v.backlog) > 0 || v.stale || v.left; behind || len(p) >= floodSize || v.out.TryWrite(p) == 0 {
		v.push(p)
		return
	}
	v.taken(term, p)
}

// taken notes that p, which brings the viewer up to term, is on its way.
func (v *viewer) taken(term *vt.Terminal, p []byte) {
	v.titles = term.SavedTitles()
	v.remember(p)
}

// push queues output. It never blocks.
func (v *viewer) push(p []byte) {
	switch n := len(v.backlog); {
	case v.stale || v.left:
		return
	case n > maxBacklog || n > minBacklog && time.Since(v.since) > maxLag:
		v.repaint()
		return
	case n == 0:
		v.since = time.Now()
	}
	v.backlog = append(v.backlog, p...)
	v.signal()
}

func (v *viewer) repaint() {
	if !v.left {
		v.stale, v.backlog = true, nil
		v.signal()
	}
}

// redraw shows the screen again to a viewer that has missed nothing, but was
// shown it at the wrong size.
func (v *viewer) redraw(term *vt.Terminal) {
	// It takes a repaint to get the saved titles right behind a backlog.
	if len(v.backlog) > 0 {
		v.repaint()
	} else {
		v.push(slices.Concat(v.popTitles(), []byte(vt.Reset+"\x1b[H\x1b[J"), term.Redraw()))
	}
}

// leave ends the viewer, once it has seen all there is, with a clean terminal.
func (v *viewer) leave(term *vt.Terminal) {
	if !v.left {
		v.backlog, v.left = append(v.take(term, nil), term.Leave()...), true
		v.signal()
	}
}

// cut ends the viewer at once, without what it has yet to see.
func (v *viewer) cut(term *vt.Terminal) {
	if v.stale || len(v.backlog) > minBacklog {
		v.backlog, v.stale, v.left = append(v.popTitles(), vt.Reset+"\r\n"...), false, true
		v.signal()
	}
	v.leave(term)
}

// take returns what to send next, and reuses spare for the next backlog.
func (v *viewer) take(term *vt.Terminal, spare []byte) []byte {
	next := v.backlog
	if v.stale {
		next, v.stale = v.paint(term, 0), false
	}
	v.backlog = spare[:0]
	return next
}

// fits reports whether the viewer can show output that is laid out for size.
func (v *viewer) fits(size api.Size) bool { return v.view.Size == size || v.view.Size == api.Size{} }

// paint returns the bytes that show term afresh. A viewer of another size gets
// it reflowed, or its cursor would be in the wrong line. For scrollback, see Paint.
func (v *viewer) paint(term *vt.Terminal, scrollback int) []byte {
	if cols, rows := term.Size(); !v.fits(api.Size{Cols: cols, Rows: rows}) {
		snapshot := term.Snapshot()
		term = vt.New(cols, rows)
		term.Feed(snapshot)
		term.Resize(v.view.Cols, v.view.Rows)
	}
	return append(v.popTitles(), Paint(term, v.view.Rows, scrollback)...)
}

// popTitles takes the program's saved titles off the user's own.
func (v *viewer) popTitles() []byte { return bytes.Repeat([]byte("\x1b[23;2t"), v.titles) }

// Paint returns the bytes that show term on a terminal with the given number
// of rows, or 0 if that is unknown. What was there scrolls away, so it stays
// in that terminal's history. They hold at most so many rows of scrollback, or
// all of it for 0.
func Paint(term *vt.Terminal, rows, scrollback int) []byte {
	if rows == 0 {
		_, rows = term.Size()
	}
	p := append([]byte(vt.Reset+"\r"), bytes.Repeat([]byte{'\n'}, rows-1)...)
	p = append(p, "\x1b[H\x1b[J"...)
	return append(p, term.Recent(cmp.Or(scrollback, math.MaxInt))...)
}

// stream sends a viewer its output until it leaves or goes away.
func (h *holder) stream(v *viewer) {
	defer h.forget(v)
	var sent []byte
	for gone := v.out.Context().Done(); ; {
		select {
		case <-v.wake:
		case <-gone:
			return
		}
		h.mu.Lock()
		next, last := v.take(h.term, sent), v.left
		v.sending = true
		v.taken(h.term, next)
		h.mu.Unlock()
		if _, err := v.out.Write(next); err != nil || last {
			transfer.Finish(v.out, err)
			return
		}
		if sent = next; len(sent) >= floodSize {
			time.Sleep(floodPause)
		}
		h.mu.Lock()
		if v.sending = false; len(v.backlog) == 0 && max(cap(sent), cap(v.backlog)) > minBacklog {
			sent, v.backlog = nil, nil // the flood that needed them is over
		}
		h.mu.Unlock()
	}
}
