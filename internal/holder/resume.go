package holder

// A viewer on another machine carries on, byte for byte, after its connection breaks.

import (
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// maxAway is how many viewers that have gone away are remembered.
const maxAway = 8

var errReplaced = errors.New("the viewer has attached again")

// A ticket is what is remembered of such a viewer. Its fields are guarded by the holder's mu.
type ticket struct {
	key    string
	typed  int64        // bytes of input taken
	in     *wire.Reader // the only stream whose input counts, while that lasts
	viewer *viewer      // nil unless it shows a terminal
}

func (t *ticket) away() bool { return t.in == nil && (t.viewer == nil || t.viewer.away) }

// redeem returns the ticket that r names, which from now on takes input only from in.
func (h *holder) redeem(r *api.Resume, in *wire.Reader) (_ *ticket, typed *int64, _ error) {
	if r == nil {
		return nil, nil, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &ticket{key: r.Key}
	if i := slices.IndexFunc(h.tickets, func(t *ticket) bool { return t.key == r.Key }); i >= 0 {
		t = h.tickets[i]
		h.tickets = slices.Delete(h.tickets, i, i+1)
	} else if r.Again {
		return nil, nil, wire.Errorf(api.CodeOutcomeUnknown, "the session no longer knows this viewer, so some of its input may be missing")
	}
	away := 0
	for i := len(h.tickets) - 1; i >= 0; i-- {
		if old := h.tickets[i]; old.away() {
			if away++; away >= maxAway {
				h.drop(old.viewer)
				h.tickets = slices.Delete(h.tickets, i, i+1)
			}
		}
	}
	if t.in != nil {
		t.in.Close()
	}
	t.in, h.tickets = in, append(h.tickets, t)
	return t, new(t.typed), nil
}

// release notes that in is over.
func (h *holder) release(t *ticket, in *wire.Reader) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.in == in {
		t.in = nil
	}
}

// takeOver puts v in the place of a ticket's viewer, and reports whether it could
// give v exactly what that one has missed. The caller holds mu.
func (h *holder) takeOver(t *ticket, v *viewer, shown int64) (exact bool) {
	old := t.viewer
	t.viewer, v.resumable, v.sent = v, true, shown
	if old == nil {
		return false
	}
	missed := old.sent - shown
	if exact = !old.stale && old.view.Size == v.view.Size && missed >= 0 && missed <= int64(len(old.recent)); exact {
		v.backlog, v.since, v.skewed = slices.Concat(old.recent[len(old.recent)-int(missed):], old.backlog), time.Now(), old.skewed
		v.signal()
	}
	v.titles = old.titles
	old.out.Fail(errReplaced)
	h.drop(old)
	return exact
}

// drop takes a viewer, which may be nil, off the list. The caller holds mu.
func (h *holder) drop(v *viewer) {
	h.viewers = slices.DeleteFunc(h.viewers, func(other *viewer) bool { return other == v })
}

// remember keeps the end of what a viewer was sent, which may never arrive.
func (v *viewer) remember(p []byte) {
	if v.resumable {
		v.sent += int64(len(p))
		if v.recent = append(v.recent, p...); len(v.recent) > 2*minBacklog {
			v.recent = slices.Clone(v.recent[len(v.recent)-minBacklog:])
		}
	}
}
