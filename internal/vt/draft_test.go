package vt

import (
	"testing"

	"github.com/clipperhouse/displaywidth"
	"pgregory.net/rapid"
)

// Reading a terminal turns its drafts into cells, which must make no difference.
func TestDraftsActLikeCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(1, 30).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows")
		input := drawInput(t)
		drafts, cells := New(cols, rows), New(cols, rows)
		drafts.Feed(input)
		for i := range input {
			cells.Feed(input[i : i+1])
			cells.expandAll()
		}
		if got, want := drafts.Snapshot(), cells.Snapshot(); string(got) != string(want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestCommonWidths(t *testing.T) {
	for r := rune(0x300); r <= 0xffff; r++ {
		if w := commonWidth(r); w != 0 && w != displaywidth.Rune(r) {
			t.Errorf("%U has width %d, want %d", r, w, displaywidth.Rune(r))
		}
	}
}

func TestPrintableRun(t *testing.T) {
	for b := range 256 {
		for at := range 19 {
			p := []byte("~ ~ ~ ~  ~ ~ ~ ~abc")
			want := at
			if p[at] = byte(b); ' ' <= b && b <= '~' {
				want = len(p)
			}
			if got := printableRun(p); got != want {
				t.Fatalf("%q: got %d, want %d", p, got, want)
			}
		}
	}
}
