package vt

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// stored returns how many bytes the scrollback takes.
func stored(t *Terminal) (n int) {
	for _, b := range t.history.blocks {
		n += len(b.data)
	}
	return n
}

func TestCompactChangesNothingButSize(t *testing.T) {
	packed, plain := NewResident(60, 3), New(60, 3)
	defer func() { packed.history.free() }()
	line := 0
	lines := func(n int) string {
		var b strings.Builder
		for range n {
			line++
			fmt.Fprintf(&b, "\x1b[3%dmline %d\x1b[m\t世e\u0301 \x1b]8;;%d\alink\x1b]8;;\a %s\r\n", line%8, line, line, strings.Repeat("-", line%50))
		}
		return b.String()
	}
	var huge string // one row that is larger than a block
	for i := range 60 {
		huge += fmt.Sprintf("\x1b]8;;%02000d\ax\x1b]8;;\a", i)
	}
	for i, step := range []struct {
		input string
		cols  int
	}{
		{lines(3000), 60},
		{huge + lines(9000), 60}, // packed blocks are reused
		{lines(100), 45},
		{"\x1b[3J" + lines(3000), 45},
	} {
		for _, term := range []*Terminal{packed, plain} {
			feed(term, step.input)
			term.Resize(step.cols, 3)
		}
		packed.Compact()
		if got, whole := stored(packed), stored(plain); got > whole/2 {
			t.Errorf("step %d: %d bytes were packed into %d", i, whole, got)
		}
		for _, rows := range []int{2000, maxHistory} {
			if string(packed.Recent(rows)) != string(plain.Recent(rows)) {
				t.Fatalf("step %d: the newest %d rows differ", i, rows)
			}
		}
	}
}

func TestTextWithoutRepeatsIsPacked(t *testing.T) {
	term := New(80, 2)
	for i := range maxHistory {
		sum := sha512.Sum384(fmt.Append(nil, i))
		feed(term, base64.RawStdEncoding.EncodeToString(sum[:])+"\r\n")
	}
	text := term.Text(TextOptions{Scrollback: true})
	if term.Compact(); stored(term) > len(text)*8/10 || term.Text(TextOptions{Scrollback: true}) != text {
		t.Errorf("%d bytes were packed into %d, or changed", len(text), stored(term))
	}
}

// A process's first collection costs it a megabyte, more than the scrollback does.
func TestResidentScrollbackStaysOffTheHeap(t *testing.T) {
	term, p := NewResident(120, 40), workloads(t)["coloured"]
	defer func() { term.history.free() }()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 100 {
		term.Feed(p)
	}
	runtime.ReadMemStats(&after)
	if n := after.TotalAlloc - before.TotalAlloc; n > 64<<10 || term.history.rows < maxHistory {
		t.Errorf("%d rows allocated %d bytes", term.history.rows, n)
	}
}

func TestScrollbackIsBoundedInBytes(t *testing.T) {
	term := NewResident(10, 2)
	defer func() { term.history.free() }()
	row := fmt.Sprintf("\x1b]8;;%02000d\ax\x1b]8;;\a\r\n", 0)
	for range 2 {
		feed(term, strings.Repeat(row, 5000))
		term.Compact()
	}
	if h := term.history; h.bytes > maxHistoryBytes+blockRoom || h.bytes < maxHistoryBytes-2*blockRoom {
		t.Errorf("%d rows take %d bytes", h.rows, h.bytes)
	}
}
