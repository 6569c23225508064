package wire_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/wire"
)

// A taker takes as much of each piece that it is offered as room says.
type taker struct {
	room  func(offered int) int
	got   []byte
	tried int // bytes that came by TryWrite
}

func (w *taker) Write(p []byte) (int, error) {
	w.got = append(w.got, p...)
	return len(p), nil
}

func (w *taker) TryWrite(p []byte) int {
	n := w.room(len(p))
	w.got, w.tried = append(w.got, p[:n]...), w.tried+n
	return n
}

func TestPassTo(t *testing.T) {
	small := &wire.Options{Handler: echo, Limits: wire.Limits{Window: 100}}
	pass := func(r *wire.Reader, to wire.TryWriter, total *int64) <-chan error {
		defer synctest.Wait()
		return async(func() (err error) { *total, err = r.PassTo(to); return err })
	}

	for name, c := range map[string]struct{ room, tried int }{"all": {10, 5000}, "part": {3, 1500}, "none": {0, 0}} {
		bubble(t, "a writer that takes "+name+" at once gets every byte, in order", func(t *testing.T) {
			client, server := pair(t, small)
			w, r := stream(t, client, server)
			data, to := noise(5000), &taker{room: func(int) int { return c.room }}
			var total int64
			passed := pass(r, to, &total)
			for piece := range slices.Chunk(data, 10) {
				must(w.Write(piece))
				synctest.Wait()
			}
			check(t, errors.Join(w.Close(), <-passed))
			equal(t, "the bytes are the same", bytes.Equal(to.got, data), true)
			equal(t, "bytes counted", total, 5000)
			equal(t, "bytes taken at once", to.tried, c.tried)
		})
	}

	t.Run("nothing overtakes what was refused", func(t *testing.T) {
		client, server := socketPair(t, nil)
		w, r := stream(t, client, server)
		offers := 0
		data, to := noise(200_000), &taker{room: func(offered int) int { offers++; return min(offered, offers%12) }}
		passed := async(func() error { _, err := r.PassTo(to); return err })
		for piece := range slices.Chunk(data, 7) {
			must(w.Write(piece))
		}
		check(t, errors.Join(w.Close(), <-passed))
		equal(t, "the bytes are the same", bytes.Equal(to.got, data), true)
	})

	bubble(t, "it outlasts a TryWrite, and counts it", func(t *testing.T) {
		client, server := pair(t, small)
		w, r := stream(t, client, server)
		release := make(chan struct{})
		var total int64
		passed := pass(r, &taker{room: func(offered int) int { <-release; return offered }}, &total)
		must(w.Write([]byte("key")))
		synctest.Wait()
		r.Close()
		stillBlocked(t, "PassTo", passed)
		close(release)
		wantCode(t, <-passed, wire.CodeCanceled)
		equal(t, "bytes counted", total, 3)
	})
}

func TestTryWriteSendsAllOrNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := pair(t, &wire.Options{Limits: wire.Limits{Window: 8}})
		w, r := stream(t, client, server)
		equal(t, "within the credit", w.TryWrite([]byte("first")), 5)
		equal(t, "past the credit", w.TryWrite([]byte("second")), 0)
		written := write(w, []byte(" and more"))
		stillBlocked(t, "Write", written)
		equal(t, "beside a Write", w.TryWrite([]byte("!")), 0)
		got := make([]byte, 14)
		must(io.ReadFull(r, got))
		equal(t, "the stream", string(got), "first and more")
		check(t, errors.Join(<-written, w.Close()))
		equal(t, "after the end", w.TryWrite([]byte("!")), 0)
	})
}
