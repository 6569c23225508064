package vt

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// state describes everything that a snapshot must carry. A space and an erased
// cell look the same, and count as the same.
func state(t *Terminal) string {
	t.expandAll()
	var b []byte
	pen := func(s style) {
		b = fmt.Appendf(b, "‹%s %s›", s.appendParams(nil), t.links.get(int(s.link)))
	}
	add := func(r *row) {
		var last style
		for x := range t.cols {
			c := r.at(x)
			if c.style != last {
				pen(c.style)
				last = c.style
			}
			switch b = t.appendText(b, c); c.r {
			case tail:
				b = append(b, '_')
			case gap:
				b = append(b, '~')
			}
			b = append(b, '|')
		}
		b = fmt.Appendln(b, r.wrapped)
	}
	t.replay(t.history, add)
	for _, s := range []*screen{&t.main, &t.alt} {
		b = fmt.Appendln(b, "screen:", s.saved, s.kitty)
		for i := range s.rows {
			add(&s.rows[i])
		}
	}
	pen(t.pen)
	b = fmt.Appendln(b, "cursor:", t.x, t.y, t.pendingWrap, t.last, t.origin, t.charsets, t.top, t.bottom, t.tabs)
	b = fmt.Appendln(b, "modes:", t.altMode, t.modes&^modeSizeReports, t.cursorStyle, t.modifyOtherKeys)
	return fmt.Sprintf("%s%q %q %q", b, t.title, t.titles, t.colors)
}

type fataler interface{ Fatalf(string, ...any) }

// checkCut checks the package's promises for input that is cut at one place.
// If size is not nil, the terminal is resized to it there.
func checkCut(t fataler, cols, rows int, input []byte, cut int, size []int) {
	source := New(cols, rows)
	view1, replies1 := feed(source, string(input[:cut]))
	if size != nil {
		source.Resize(size[0], size[1])
	}
	snapshot := source.Snapshot()
	replica := New(source.Size())
	if view, replies := replica.Feed(snapshot); !bytes.Equal(view, snapshot) || len(replies) > 0 {
		t.Fatalf("the snapshot %q has a query", snapshot)
	}
	if got, want := state(replica), state(source); got != want {
		t.Fatalf("the snapshot %q gives\n%s\nwant\n%s", snapshot, got, want)
	}
	view2, replies2 := feed(source, string(input[cut:]))
	if _, replies := feed(replica, view2); replies != "" {
		t.Fatalf("the view %q has a query", view2)
	}
	if got, want := state(replica), state(source); got != want {
		t.Fatalf("the snapshot %q and the view %q give\n%s\nwant\n%s", snapshot, view2, got, want)
	}
	text := source.Text(TextOptions{Scrollback: true, Join: true})
	if !utf8.ValidString(text) || strings.ContainsFunc(text+source.Title(), func(r rune) bool { return r != '\n' && isControl(r) }) {
		t.Fatalf("the text %q or the title %q is not plain", text, source.Title())
	}
	if size != nil {
		return
	}
	whole := New(cols, rows)
	if view, replies := feed(whole, string(input)); view != view1+view2 || replies != replies1+replies2 {
		t.Fatalf("uncut, the view is %q and the replies %q; cut, %q and %q", view, replies, view1+view2, replies1+replies2)
	}
	if got, want := state(source), state(whole); got != want {
		t.Fatalf("cut, the state is\n%s\nuncut\n%s", got, want)
	}
	var a, b Stripper
	if got, want := a.Append(a.Append(nil, input[:cut]), input[cut:]), b.Append(nil, input); !bytes.Equal(got, want) {
		t.Fatalf("cut, the stripped text is %q; uncut, %q", got, want)
	}
}

func drawInput(t *rapid.T) []byte {
	op := rapid.Custom(func(t *rapid.T) string {
		return everything.draw(func(n int) int { return int(rapid.Uint64().Draw(t, "") * 0x9e3779b97f4a7c15 >> 33 % uint64(n)) })
	})
	chunks := rapid.SliceOfN(rapid.SliceOfN(op, 1, 40), 1, 40).Draw(t, "operations")
	return []byte(strings.Join(slices.Concat(chunks...), ""))
}

func TestSnapshotAtAnyCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(1, 12).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows")
		input := drawInput(t)
		var size []int
		if rapid.Bool().Draw(t, "resize") {
			size = rapid.SliceOfN(rapid.IntRange(1, 12), 2, 2).Draw(t, "size")
		}
		for _, cut := range rapid.SliceOfN(rapid.IntRange(0, len(input)), 4, 4).Draw(t, "cuts") {
			checkCut(t, cols, rows, input, len(input)-cut, size)
		}
	})
}

func TestSnapshotOfRecordings(t *testing.T) {
	for _, j := range recordedJobs(t) {
		checkCut(t, j.Cols, j.Rows, j.Input, len(j.Input)*3/4, nil)
	}
}

func FuzzFeed(f *testing.F) {
	for i := range everything {
		op := everything[i : i+1].draw(func(n int) int { return n / 2 })
		f.Add([]byte("some 世界 text\r\n"+op+"more"+op), uint16(20), byte(7), byte(i))
	}
	f.Fuzz(func(t *testing.T, input []byte, cut uint16, size, newSize byte) {
		at := int(cut) % (len(input) + 1)
		cols, rows := 1+int(size&15), 1+int(size>>4)
		checkCut(t, cols, rows, input, at, nil)
		checkCut(t, cols, rows, input, at, []int{1 + int(newSize&15), 1 + int(newSize>>4)})
	})
}

func TestLeave(t *testing.T) {
	for _, tc := range []struct{ name, input, want string }{
		{"blank", "", "$\n"},
		{"on a fresh line", "one\r\n", "one\n$\n"},
		{"after a prompt", "one\r\n>>> ", "one\n>>>\n$\n"},
		{"above the content", "one\r\ntwo\x1b[H", "one\ntwo\n$\n"},
		{"below a blank line", "one\r\n\r\n", "one\n\n$\n"},
		{"at the bottom", "1\r\n2\r\n3\r\n4", "1\n2\n3\n4\n$\n"},
		{"in a region", "1\r\n2\r\n3\r\n4\x1b[1;2r\x1b[?6h", "1\n2\n3\n4\n$\n"},
		{"mode 1049", "one\r\n\x1b[?1049h\x1b[4Hfull", "one\n$\n"},
		{"mode 47", "one\r\n\x1b[?47h\x1b[4Hfull", "one\n$\n"},
	} {
		term := New(10, 4)
		feed(term, tc.input)
		feed(term, string(term.Leave())+"$")
		if got := term.Text(TextOptions{Scrollback: true}); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestLeaveRestoresDefaults(t *testing.T) {
	settings := func(t *Terminal) string {
		return fmt.Sprint(t.Modes(), t.modes, t.x, t.pen, t.origin, t.charsets, t.top, t.bottom, t.tabs,
			t.cursorStyle, t.colors, t.titles, t.main.kitty, t.alt.kitty)
	}
	rapid.Check(t, func(t *rapid.T) {
		term := New(12, 5)
		term.Feed(drawInput(t))
		feed(term, string(term.Leave()))
		if got, want := settings(term), settings(New(12, 5)); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

// TestMain fixes the seed, unless -rapid.seed gives another (0 is random).
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestRecent(t *testing.T) {
	term := New(10, 2)
	feed(term, "1\r\n2\r\n3\r\n4\r\n5")
	for rows, want := range map[int]string{0: "4\n5\n", 2: "2\n3\n4\n5\n", 9: "1\n2\n3\n4\n5\n"} {
		other := New(10, 2)
		other.Feed(term.Recent(rows))
		if got := other.Text(TextOptions{Scrollback: true}); got != want {
			t.Errorf("with %d rows: got %q, want %q", rows, got, want)
		}
	}
}
