package tty

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/keys"
)

// TestMain fixes the seed, unless -rapid.seed gives another (0 is random).
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

const attributes = "\x1b[?62;22c"

func key(name string) keys.Key {
	k, err := keys.Parse(name)
	if err != nil {
		panic(err)
	}
	return k
}

// probed returns an Input whose terminal has answered the last question.
func probed(detach string) *Input {
	in := NewInput(key(detach))
	in.Filter([]byte(attributes))
	return in
}

// feed filters reads, reusing one buffer as a caller would, and then flushes.
func feed(in *Input, reads ...string) (forward string, detach bool) {
	buf := make([]byte, 4096)
	for _, read := range reads {
		p, detach := in.Filter(buf[:copy(buf, read)])
		if forward += string(p); detach {
			return forward, true
		}
		clear(buf)
	}
	return forward + string(in.Flush()), false
}

func TestAnswersAmongTyping(t *testing.T) {
	in := NewInput(key(`C-\`))
	got, _ := feed(in, "a\x1b]10;rgb:ffff/eeee/dddd\x1b\\b\x1b]11;rgba:00/11/22/ff\a\x1b[A",
		"\x1b]12;#123\a\x1b]4;1;rgb:c/0/0\a\x1b]4;15;rgb:f/f/f\x1b\\\x1b[?0uc\x1b[?2026;2$y\x1b[?2027;0$y")
	if _, complete := in.Report(); got != "ab\x1b[Ac" || complete {
		t.Errorf("forwarded %q, complete %t", got, complete)
	}
	if got, _ := feed(in, attributes+"d\x1b]4;2;rgb:0/c/0\a"); got != "d" {
		t.Errorf("forwarded %q", got)
	}
	want := Report{
		Colors: map[string]string{
			"10": "rgb:ffff/eeee/dddd", "11": "rgb:00/11/22", "4;1": "rgb:c/0/0", "4;2": "rgb:0/c/0", "4;15": "rgb:f/f/f",
		},
		Kitty: true,
		Modes: map[int]bool{2026: true, 2027: false},
	}
	if got, complete := in.Report(); !reflect.DeepEqual(got, want) || !complete {
		t.Errorf("Report = %+v, %t; want %+v", got, complete, want)
	}

	unasked := attributes + "\x1b[?1u\x1b[?2026;1$y\x1b[?1004;1$y\x1b]10;rgb:0/0/0\a\x1b]4;16;rgb:0/0/0\a\x1b]52;c;aGk=\a"
	if got, _ := feed(in, unasked); got != unasked {
		t.Errorf("of answers that were not awaited, forwarded %q", got)
	}
}

func TestTypingIsNotSwallowed(t *testing.T) {
	for _, tc := range []struct{ input, held string }{
		{"\x1b", "\x1b"},
		{"a\x1b]", "\x1b]"},
		{"\x1b[", "\x1b["},
		{"\x1b]1", "\x1b]1"},
		{"\x1b]ls", ""},
		{"\x1b]10;ls", ""},
		{"\x1b]10;rgb:0/0\r", ""},
		{"\x1b]10;" + strings.Repeat("0", 200), ""},
		{"\x1b[" + strings.Repeat("1", 200), ""},
		{"\x1b[1\r", ""},
		{"\x1b[<35;1", ""},
		{"\x1b[200~\x1b[9", ""},
	} {
		in := NewInput(key(`C-\`))
		forward, _ := in.Filter([]byte(tc.input))
		holding, held := in.Holding(), string(in.Flush())
		if string(forward)+held != tc.input || held != tc.held || holding != (held != "") || in.Holding() {
			t.Errorf("%q: forwarded %q, holding %t, flushed %q; want %q held", tc.input, forward, holding, held, tc.held)
		}
	}
}

func TestDetach(t *testing.T) {
	for name, seqs := range map[string][]string{
		`C-\`:   {"\x1c", "\x1b[27;5;92~", "\x1b[92;5u", "\x1b[92:124:92;197:1;28u"},
		"C-]":   {"\x1d", "\x1b[93;5u"},
		"M-d":   {"\x1bd", "\x1b[100;3u"},
		"M-é":   {"\x1bé"},
		"C-M-q": {"\x1b\x11", "\x1b[113;7u"},
		"F1":    {"\x1bOP", "\x1b[P", "\x1b[11~"},
		"S-F12": {"\x1b[24;2~"},
	} {
		if err := CheckDetach(key(name)); err != nil {
			t.Error(err)
		}
		for _, seq := range seqs {
			for _, before := range []string{"", "ab", "\x1b", "\x1b[1", "\x1bO", "\x1b]10;", "\x1b[200~" + seq + "\x1b[201~"} {
				if got, detach := feed(probed(name), before+seq+"after"); got != before || !detach {
					t.Errorf("%s as %q after %q: forwarded %q, detach %t", name, seq, before, got, detach)
				}
			}
		}
	}
	const release = "\x1b[92;5:3u"
	if got, detach := feed(probed(`C-\`), release); got != release || detach {
		t.Errorf("a release: forwarded %q, detach %t", got, detach)
	}
	if _, detach := feed(NewInput(keys.Key{}), "\x00\x1c\x1b[0u"); detach {
		t.Error("the zero Key detached")
	}
}

func TestCheckDetachRefuses(t *testing.T) {
	for _, name := range []string{"q", "Enter", "Tab", "BSpace", "Esc", "C-m", "C-[", "C-1", "C-Enter", "M-[", "M-]", "M-O"} {
		if CheckDetach(key(name)) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestEscapeKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for pause, wantDetach := range map[time.Duration]bool{time.Millisecond: true, 2 * Wait: false} {
			in := probed("M-d")
			if got, _ := in.Filter([]byte("\x1b")); string(got) != "\x1b" || in.Holding() {
				t.Fatalf("forwarded %q, holding %t", got, in.Holding())
			}
			time.Sleep(pause)
			if got, detach := feed(in, "d"); detach != wantDetach || (got == "d") == detach {
				t.Errorf("d, %v after ESC: forwarded %q, detach %t", pause, got, detach)
			}
		}
	})
}

func TestFlushDoesNotHideAPaste(t *testing.T) {
	const paste = "\x1b[200~\x1c\x1b[201~"
	for _, in := range []*Input{NewInput(key(`C-\`)), probed(`C-\`)} {
		for i := range len(paste) {
			if got, detach := feed(in, paste[i:i+1]); got != paste[i:i+1] || detach {
				t.Fatalf("byte %d: forwarded %q, detach %t", i, got, detach)
			}
		}
		if _, detach := feed(in, "\x1c"); !detach {
			t.Error("no detach after the paste")
		}
	}
}

func TestUsualInputIsNotCopied(t *testing.T) {
	in := probed(`C-\`)
	for _, input := range []string{"a", "héllo\r", "\x1b[A", "\x1b[97;5u", "\x1b[<35;10;10M", "\x1b[200~text\x1b[201~"} {
		p := []byte(input)
		allocs := testing.AllocsPerRun(10, func() {
			if got, _ := in.Filter(p); len(got) != len(p) || &got[0] != &p[0] {
				t.Errorf("%q was copied", p)
			}
		})
		if allocs != 0 {
			t.Errorf("%q: %v allocations", p, allocs)
		}
	}
}

// cut splits s at drawn places.
func cut(t *rapid.T, s string) (reads []string) {
	for s != "" {
		n := rapid.IntRange(1, min(len(s), 12)).Draw(t, "read")
		reads, s = append(reads, s[:n]), s[n:]
	}
	return reads
}

func TestCutsChangeNothing(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"\x1b", "[", "]", "O", "P", "d", "é", "\xc3", "\\", "\a", "1", ";", "?", "u", "~", "\x1b[", "\x1b]10;", "rgb:0/1/2",
		"\x1b[A", "\x1b[200~", "\x1b[201~", "\x1b[92;5:3u", "\x1b[?1u", "\x1b[?2026;2$y", "\x1b]11;rgb:a/b/c\x1b\\",
		"\x1b]4;1;rgb:a/b/c\a", attributes, "\x1c", "\x1b[92;5u", "\x1b[27;5;92~", strings.Repeat("1", 120),
	}), 1, 25)
	rapid.Check(t, func(t *rapid.T) {
		detach := key(rapid.SampledFrom([]string{`C-\`, "M-d", "M-é", "F1"}).Draw(t, "key"))
		input := strings.Join(pieces.Draw(t, "input"), "")
		var reads []string
		for _, read := range cut(t, input) {
			// Once the report is complete, an ESC at the end of a read is not held.
			if last := len(reads) - 1; last >= 0 && strings.HasSuffix(reads[last], "\x1b") && strings.Contains(strings.Join(reads, ""), attributes) {
				reads[last] += read
			} else {
				reads = append(reads, read)
			}
		}
		outcome := func(reads ...string) string {
			in := NewInput(detach)
			forward, detached := feed(in, reads...)
			report, complete := in.Report()
			return fmt.Sprintf("%q %t %v %t", forward, detached, report, complete)
		}
		if got, want := outcome(reads...), outcome(input); got != want {
			t.Fatalf("%q gives\n%s, but in one read\n%s", reads, got, want)
		}
	})
}

func TestOnlyAnswersAreTaken(t *testing.T) {
	typing := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "é", "\r", "\x1b", "\x1b]", "\x1b[B", "\x1bOP", "\x1b[I", "\x1b[92;5:3u", "\x1b[200~\x1c\x1b[92;5u\x1b[201~",
	}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		var input, want string
		for _, reply := range []string{"\x1b]10;rgb:a/b/c\x1b\\", "\x1b]4;12;rgb:a/b/c\a", "\x1b[?0u", "\x1b[?2027;1$y", attributes, ""} {
			typed := strings.Join(typing.Draw(t, "typed"), "")
			input, want = input+typed+reply, want+typed
		}
		input += rapid.SampledFrom([]string{"\x1c", "\x1b[92;5u", "\x1b[27;5;92~"}).Draw(t, "detach")
		got, detach := feed(NewInput(key(`C-\`)), cut(t, input)...)
		if !detach || got != want && got != want+"\x1b" {
			t.Fatalf("forwarded %q, detach %t; want %q", got, detach, want)
		}
	})
}

func TestProbeFor(t *testing.T) {
	if got := ProbeFor("Apple_Terminal"); strings.Contains(got, "$p") || !strings.HasSuffix(got, "\x1b[c") {
		t.Errorf("ProbeFor(Apple_Terminal) = %q", got)
	}
	if got := ProbeFor(""); got != Probe {
		t.Errorf("ProbeFor() = %q", got)
	}
}
