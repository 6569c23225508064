package vt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// heapOf returns how much memory the terminal that build returns keeps.
func heapOf(build func() *Terminal) int {
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before, term := heap(), build()
	defer runtime.KeepAlive(term)
	return heap() - before
}

func TestMemory(t *testing.T) {
	repeat := func(n int, chunk func(int) string) func() *Terminal {
		return func() *Terminal {
			term := New(80, 24)
			for i := range n {
				term.Feed([]byte(chunk(i)))
			}
			return term
		}
	}
	long, noise := strings.Repeat("1", 4000), rand.NewChaCha8([32]byte{})
	for _, tc := range []struct {
		name  string
		limit int
		build func() *Terminal
	}{
		{"full screen", 64 << 10, repeat(24, func(int) string { return long[:80] })},
		{"full scrollback", 1100 << 10, repeat(25000, func(int) string { return long[:80] + "\r\n" })},
		{"endless CSI", 64 << 10, repeat(500, func(i int) string { return "\x1b["[min(2*i, 2):] + long })},
		{"endless string", 6 << 20, repeat(2000, func(i int) string { return "\x1b]"[min(2*i, 2):] + long })},
		{"links", 512 << 10, repeat(20000, func(i int) string { return fmt.Sprintf("\r\x1b]8;;%0100d\ax", i) })},
		{"marks on one letter", 64 << 10, repeat(50000, func(i int) string { return "a"[min(i, 1):] + "\u0301\u0302" })},
		{"random bytes", 2 << 20, repeat(250, func(int) string {
			p := make([]byte, 4096)
			_, _ = noise.Read(p)
			return string(p)
		})},
	} {
		if got := heapOf(tc.build); got > tc.limit {
			t.Errorf("%s: %d bytes are kept, want at most %d", tc.name, got, tc.limit)
		}
	}
}

func TestScrollbackKeepsTheNewestRows(t *testing.T) {
	term := New(40, 2)
	var want []string
	for i := range 10500 {
		// Each row has a link and a cluster of its own, so both tables are swept many times.
		want = append(want, fmt.Sprintf("\x1b]8;;%d\x1b\\%c\u0301\x1b]8;;\x1b\\\n", i, 0x4e00+i))
		feed(term, "\r"+want[i])
	}
	term.Resize(30, 2)
	if got := term.Text(TextOptions{Scrollback: true, ANSI: true}); got != strings.Join(want[len(want)-10001:], "") {
		t.Errorf("got %d lines, starting %.60q", strings.Count(got, "\n"), got)
	}
}

func TestLongSequencesAreDropped(t *testing.T) {
	for _, long := range []string{
		"\x1b]2;" + strings.Repeat("x", maxString+100000) + st,
		"\x1b[" + strings.Repeat("0", 100000) + "m",
		"\x1b[" + strings.Repeat("1;", maxParams) + "m",
	} {
		term := New(10, 2)
		var view []byte
		for chunk := range slices.Chunk([]byte("a"+long+"b"), 4096) {
			v, _ := term.Feed(chunk)
			view = append(view, v...)
		}
		if string(view) != "ab" || show(term) != "ab @2,0" {
			t.Errorf("%.10q: the view is %.20q and the screen %q", long, view, show(term))
		}
	}
}

// workloads returns kinds of output, each in a read of about 32 KiB.
func workloads(tb testing.TB) map[string][]byte {
	fill := func(s string) []byte { return bytes.Repeat([]byte(s), 1+(32<<10)/len(s)) }
	screens := recordedJobs(tb)[6].Input
	screens, _ = New(80, 24).Feed(screens)
	return map[string][]byte{
		"plain":      fill("The quick brown fox jumps over the lazy dog, and then does it once more.\r\n"),
		"coloured":   fill("\x1b[1;32m   Compiling\x1b[0m some-package v1.2.3 \x1b[38;2;90;90;200m(src/lib/module.rs)\x1b[0m in 12 ms\r\n"),
		"fullscreen": fill(string(screens)),
		"unicode":    fill("│ naïve café ── 世界の文字 ✓ привет │\r\n"),
	}
}

func TestSteadyOutputMakesNoGarbage(t *testing.T) {
	for name, p := range workloads(t) {
		if name == "fullscreen" {
			continue // it does not scroll, and sets titles
		}
		term := New(80, 24)
		for range 60 {
			term.Feed(p)
		}
		if n := testing.AllocsPerRun(20, func() { term.Feed(p) }); n > 0 {
			t.Errorf("%s: %v allocations a read", name, n)
		}
	}
}

func BenchmarkFeed(b *testing.B) {
	for name, p := range workloads(b) {
		b.Run(name, func(b *testing.B) {
			term := New(80, 24)
			b.SetBytes(int64(len(p)))
			b.ReportAllocs()
			for b.Loop() {
				term.Feed(p)
			}
		})
	}
}

func BenchmarkFullScrollback(b *testing.B) {
	term, p := New(80, 24), workloads(b)["coloured"]
	for term.history.rows < maxHistory {
		term.Feed(p)
	}
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			term.Snapshot()
		}
	})
	b.Run("resize", func(b *testing.B) {
		for b.Loop() {
			term.Resize(170-term.cols, 24)
		}
	})
}
