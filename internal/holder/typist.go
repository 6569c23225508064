package holder

import (
	"context"

	"github.com/berth/berth/internal/keys"
	"github.com/berth/berth/wire"
)

// A typist passes what one viewer sends to the program.
type typist struct {
	h      *holder
	in     *wire.Reader
	viewer *viewer // nil for a piped session or a raw viewer, whose stream's clean end is the end of the input
	ticket *ticket // nil unless it can resume
}

// relay runs until the viewer's input is over.
func (t *typist) relay() error {
	defer t.in.Close()
	if t.ticket != nil {
		defer t.h.release(t.ticket, t.in)
	}
	_, err := t.in.PassTo(t)
	if err == nil && t.viewer == nil {
		t.h.endInput()
	}
	return err
}

func (t *typist) Write(p []byte) (int, error) {
	h := t.h
	err := h.withTurn(context.Background(), func() error {
		h.mu.Lock()
		current := t.begin(p)
		if current {
			t.count(len(p))
		}
		h.mu.Unlock()
		if !current {
			return errReplaced
		}
		return h.write(p)
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// TryWrite gives the program a key on the connection's own goroutine.
func (t *typist) TryWrite(p []byte) (n int) {
	h := t.h
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	default:
		return 0
	}
	if !h.mu.TryLock() {
		return 0
	}
	if t.begin(p) {
		n = h.input.TryWrite(p)
		t.count(n)
	}
	h.mu.Unlock()
	h.written.Add(int64(n))
	h.tree.Touch()
	return n
}

// begin marks p as an input, unless another stream has taken this one's place.
// The caller holds mu.
func (t *typist) begin(p []byte) (current bool) {
	if t.ticket != nil && t.ticket.in != t.in {
		return false
	}
	if t.viewer == nil {
		t.h.markInput()
	} else if keys.Typed(p) {
		t.h.markInput()
		t.h.lead(t.viewer)
	}
	return true
}

// count notes n bytes that must not be sent again. The caller holds mu.
func (t *typist) count(n int) {
	if t.ticket != nil {
		t.ticket.typed += int64(n)
	}
}
