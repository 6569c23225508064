package wire_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/berth/berth/wire"
)

func BenchmarkCall(b *testing.B) {
	client, _ := socketPair(b, &wire.Options{Handler: echo})
	type size struct{ Name, Cols, Rows string }
	b.ReportAllocs()
	for b.Loop() {
		var got size
		check(b, client.Call(b.Context(), "session.resize", size{"vim", "80", "24"}, &got))
	}
}

// One byte goes there on one stream and back on another.
func BenchmarkKeystroke(b *testing.B) {
	client, server := socketPair(b, nil)
	keys, in := stream(b, client, server)
	out, screen := stream(b, server, client)
	async(func() error { _, err := in.WriteTo(out); return err })
	key := []byte{'x'}
	b.ReportAllocs()
	for b.Loop() {
		must(keys.Write(key))
		must(screen.Read(key))
	}
}

// The floor for BenchmarkKeystroke.
func BenchmarkKeystrokeOnBareSocket(b *testing.B) {
	near, far := sockets(b)
	async(func() error { _, err := io.Copy(struct{ io.Writer }{far}, struct{ io.Reader }{far}); return err })
	key := []byte{'x'}
	for b.Loop() {
		must(near.Write(key))
		must(near.Read(key))
	}
}

func BenchmarkStream(b *testing.B) {
	for _, size := range []int{4 << 10, 32 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("%dKiB", size>>10), func(b *testing.B) {
			client, server := socketPair(b, nil)
			w, r := stream(b, client, server)
			read := async(func() error { _, err := r.WriteTo(io.Discard); return err })
			piece := noise(size)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				must(w.Write(piece))
			}
			check(b, w.Close())
			check(b, <-read)
		})
	}
}
