package wire_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/berth/berth/wire"
)

func noise(n int) []byte {
	b := make([]byte, n)
	must(rand.NewChaCha8([32]byte{}).Read(b))
	return b
}

// stream opens a stream and returns both of its ends.
func stream(t testing.TB, from, to *wire.Peer) (*wire.Writer, *wire.Reader) {
	w := must(from.Open(nil))
	_ = from.Call(t.Context(), "after the open", nil, nil)
	return w, to.Inbound(w.ID())
}

func TestStreamCarriesEveryByte(t *testing.T) {
	// The bytes go there on one stream and back on another.
	story := func(t *testing.T, client, server *wire.Peer, size, piece int) {
		data := noise(size)
		there, in := stream(t, client, server)
		out, back := stream(t, server, client)
		relayed := async(func() error { _, err := in.WriteTo(out); return errors.Join(err, out.Close()) })
		sent := async(func() error {
			_, err := io.CopyBuffer(there, struct{ io.Reader }{bytes.NewReader(data)}, make([]byte, piece))
			return errors.Join(err, there.Close())
		})
		equal(t, "the bytes are the same", bytes.Equal(must(io.ReadAll(back)), data), true)
		check(t, errors.Join(<-sent, <-relayed))
	}
	bubble(t, "many windows", func(t *testing.T) { a, b := pair(t, nil); story(t, a, b, 8<<20, 64<<10) })
	bubble(t, "one write larger than the window", func(t *testing.T) { a, b := pair(t, nil); story(t, a, b, 3<<20, 3<<20) })
	bubble(t, "a window of one byte", func(t *testing.T) {
		a, b := pair(t, &wire.Options{Limits: wire.Limits{Window: 1}})
		story(t, a, b, 300, 7)
	})
	bubble(t, "a connection that delivers a byte at a time", func(t *testing.T) {
		a, b := memory(t)
		client, server := join(t, a, struct {
			io.Reader
			io.WriteCloser
		}{iotest.OneByteReader(b), b}, nil)
		story(t, client, server, 2000, 100)
	})
	t.Run("on a socket", func(t *testing.T) { a, b := socketPair(t, nil); story(t, a, b, 8<<20, 100_003) })
}

func TestStream(t *testing.T) {
	const window = 1000
	small := &wire.Options{Handler: echo, Limits: wire.Limits{Window: window, Streams: 2}}

	bubble(t, "a reader that stops holds one window and stalls nothing else", func(t *testing.T) {
		client, server := pair(t, small)
		w, r := stream(t, client, server)
		var n int
		written := async(func() (err error) { n, err = w.Write(make([]byte, 10*window)); return err })
		stillBlocked(t, "Write", written)

		w2, r2 := stream(t, client, server)
		write(w2, make([]byte, 10*window))
		must(io.ReadFull(r2, make([]byte, 10*window)))
		check(t, client.Call(t.Context(), "m", nil, nil))

		// Credit comes back for what was read, and for nothing else.
		must(io.ReadFull(r, make([]byte, 300)))
		stillBlocked(t, "Write", written)
		w.Fail(errors.New("too slow"))
		wantCode(t, <-written, wire.CodeStreamFailed)
		equal(t, "bytes written", n, window+300)
		held, err := io.ReadAll(r)
		equal(t, "bytes held", len(held), window)
		wantCode(t, err, wire.CodeStreamFailed, "too slow")
	})

	bubble(t, "the reader can cancel", func(t *testing.T) {
		client, server := pair(t, small)
		w, r := stream(t, client, server)
		written := write(w, make([]byte, 2*window))
		stillBlocked(t, "Write", written)
		r.Close()
		wantCode(t, <-written, wire.CodeCanceled)
		wantCode(t, context.Cause(w.Context()), wire.CodeCanceled)
		wantCode(t, w.Close(), wire.CodeCanceled)
		equal(t, "Inbound", server.Inbound(w.ID()), nil)
	})

	bubble(t, "Close unblocks Read", func(t *testing.T) {
		client, server := pair(t, nil)
		_, r := stream(t, client, server)
		read := async(func() error { _, err := r.Read(make([]byte, 1)); return err })
		stillBlocked(t, "Read", read)
		r.Close()
		wantCode(t, <-read, wire.CodeCanceled)
	})

	bubble(t, "an ended stream is found until it is consumed", func(t *testing.T) {
		client, server := pair(t, small)
		w := must(client.Open(map[string]int{"n": 1}))
		b := []byte("abc")
		must(w.Write(b))
		clear(b)
		check(t, errors.Join(w.Close(), w.Close()))
		w.Fail(errors.New("too late"))
		wantCode(t, <-write(w, b), wire.CodeStreamFailed, "ended")
		check(t, client.Call(t.Context(), "m", nil, nil))
		client.Close()
		<-server.Done()

		r := server.Inbound(w.ID())
		equal(t, "meta", string(r.Meta()), `{"n":1}`)
		check(t, iotest.TestReader(r, []byte("abc")))
		equal(t, "Inbound", server.Inbound(w.ID()), nil)
	})

	bubble(t, "a lost connection is not a clean end", func(t *testing.T) {
		a, b := memory(t)
		client, server := join(t, a, b, nil)
		w, r := stream(t, client, server)
		must(w.Write([]byte("abc")))
		synctest.Wait()
		a.Close()
		got, err := io.ReadAll(r)
		equal(t, "bytes", string(got), "abc")
		wantCode(t, err, wire.CodeClosed)
		equal(t, "is EOF", errors.Is(err, io.EOF), false)
	})

	bubble(t, "streams over the limit are refused", func(t *testing.T) {
		client, server := pair(t, small)
		w, r := stream(t, client, server)
		stream(t, client, server)
		_, err := client.Open(nil)
		wantCode(t, err, wire.CodeLimit, "2 open streams")

		// An ended stream keeps its place until the reader is done with it.
		check(t, w.Close())
		refused, _ := stream(t, client, server)
		wantCode(t, context.Cause(refused.Context()), wire.CodeLimit, "2 open streams")
		r.Close()
		accepted, _ := stream(t, client, server)
		check(t, accepted.Context().Err())
	})

	bubble(t, "a listener gets the streams that nobody has asked for", func(t *testing.T) {
		client, server := pair(t, nil)
		stream(t, client, server)
		early := must(client.Open(nil))
		synctest.Wait()
		ids := make(chan uint32, 4)
		remove := server.OnStream(func(r *wire.Reader) { ids <- r.ID() })
		late := must(client.Open(nil))
		equal(t, "first", <-ids, early.ID())
		equal(t, "second", <-ids, late.ID())
		remove()
		stream(t, client, server)
		synctest.Wait()
		equal(t, "streams after remove", len(ids), 0)
	})

	bubble(t, "concurrent writes do not interleave", func(t *testing.T) {
		client, server := pair(t, small)
		w, r := stream(t, client, server)
		got := make([]byte, 5*window)
		for c := range byte(4) {
			write(w, bytes.Repeat([]byte{c}, len(got)))
		}
		for range 4 {
			must(io.ReadFull(r, got))
			equal(t, "length of a run", bytes.Count(got, got[:1]), len(got))
		}
	})
}

// The reader's credit meets a closed socket while the last bytes are unread.
func TestLastBytesSurviveClose(t *testing.T) {
	data := noise(900 << 10)
	for range 20 {
		client, server := socketPair(t, nil)
		w, r := stream(t, client, server)
		sent := async(func() error { return errors.Join(<-write(w, data), w.Close(), client.Close()) })
		got, err := io.ReadAll(r)
		check(t, errors.Join(err, <-sent))
		equal(t, "the bytes are the same", bytes.Equal(got, data), true)
	}
}

func TestFramesDoNotAllocate(t *testing.T) {
	client, server := socketPair(t, nil)
	w, r := stream(t, client, server)
	b := make([]byte, 1024)
	// The average is rounded down, which forgives what the race detector makes
	// a pool drop.
	equal(t, "allocations a frame", testing.AllocsPerRun(2000, func() {
		must(w.Write(b))
		must(io.ReadFull(r, b))
	}), 0)
}
