package vt

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// compare plays each job in the peer, and expects the picture of the matching terminal.
func (p peer) compare(t *testing.T, jobs []job, want []*Terminal) {
	t.Helper()
	for i, got := range p.play(t, jobs) {
		if want := p.see(want[i]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s, %dx%d: %.2000q\n%s", jobs[i].name, jobs[i].Cols, jobs[i].Rows, jobs[i].Input, contrast(got, want))
		}
	}
}

func contrast(peer, vt picture) string {
	var b strings.Builder
	for y := range min(len(peer.Lines), len(vt.Lines)) {
		if peer.Lines[y] != vt.Lines[y] {
			fmt.Fprintf(&b, "row %d, peer: %q\nrow %d, vt:   %q\n", y, peer.Lines[y], y, vt.Lines[y])
		}
	}
	peer.Lines, vt.Lines = []string{fmt.Sprint(len(peer.Lines))}, []string{fmt.Sprint(len(vt.Lines))}
	return fmt.Sprintf("%speer: %+v\nvt:   %+v", &b, peer, vt)
}

// generate returns input from a seed, without the operations that the peer is known to differ on.
func (p peer) generate(seed int) job {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	j := job{name: fmt.Sprint("seed ", seed), Cols: 8 + rng.IntN(20), Rows: 3 + rng.IntN(6)}
	term := New(j.Cols, j.Rows)
	for range 120 {
		if op := common.draw(rng.IntN); !p.quirk(term, op) {
			j.Input = append(j.Input, op...)
			feed(term, op)
		}
	}
	return j
}

// TestPeers checks that each peer shows what vt does after the view of some
// input, and also after vt's snapshot of it.
func TestPeers(t *testing.T) {
	for _, p := range peers {
		t.Run(p.name, func(t *testing.T) {
			inputs := recordedJobs(t)
			for seed := range 100 {
				inputs = append(inputs, p.generate(seed))
			}
			var jobs []job
			var want []*Terminal
			for _, j := range inputs {
				term := New(j.Cols, j.Rows)
				j.Input, _ = term.Feed(j.Input)
				jobs = append(jobs, j, job{name: "snapshot of " + j.name, Cols: j.Cols, Rows: j.Rows, Input: term.Snapshot()})
				want = append(want, term, term)
			}
			p.compare(t, jobs, want)
		})
	}
}

// TestPeersComeOutClean checks Reset and Leave against a terminal that only
// ever got what should remain.
func TestPeersComeOutClean(t *testing.T) {
	const (
		before = "one\r\ntwo\r\n"
		mess   = "\x1b[2;5r\x1b[?6h\x1b[2H\x1b[1;31;44m\x1b(0\x1b)0\x0e\x1b[4h\x1b[?7l\x1b[?1;1003;1006;1004;2004h\x1b=\x1b]8;;x\a"
		after  = "a prompt that is long enough to wrap\x1b[6H\nlast"
	)
	for _, p := range peers {
		t.Run(p.name, func(t *testing.T) {
			var jobs []job
			var want []*Terminal
			for name, session := range map[string]string{
				"nothing":          "",
				"main screen":      mess,
				"stale 1049 save":  "\x1b[H\x1b[?1049h\x1b[?1049l" + mess,
				"alternate screen": "\x1b[?1049h" + mess + "full screen",
				"cut-off string":   mess + "\x1bPq#0;2",
				"cut-off CSI":      mess + "\x1b[3",
			} {
				term, clean := New(20, 6), New(20, 6)
				feed(term, before+session)
				feed(clean, before+after)
				jobs = append(jobs,
					job{name: "Reset after " + name, Cols: 20, Rows: 6, Input: []byte(before + session + Reset + after)},
					job{name: "Leave after " + name, Cols: 20, Rows: 6, Input: []byte(before + session + string(term.Leave()) + after)})
				want = append(want, clean, clean)
			}
			p.compare(t, jobs, want)
		})
	}
}

func TestViewsMakeXtermSayNothing(t *testing.T) {
	var jobs []job
	for seed := range 200 {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		var input []byte
		for range 200 {
			// Focus reports are input, not answers, and ED 1 in the last cell crashes xterm.js.
			if op := everything.draw(rng.IntN); op != "\x1b[?1004h" && op != "\x1b[1J" {
				input = append(input, op...)
			}
		}
		view, _ := New(20, 5).Feed(input)
		jobs = append(jobs, job{Cols: 20, Rows: 5, Input: view})
	}
	pictures := playXterm(t, append(jobs, job{Cols: 20, Rows: 5, Input: []byte("\x1b[6n")}))
	if got := pictures[len(jobs)].Replies; got != "\x1b[1;1R" {
		t.Fatalf("a query was answered with %q", got)
	}
	for i, j := range jobs {
		if pictures[i].Replies != "" {
			t.Errorf("%q was answered with %q", j.Input, pictures[i].Replies)
		}
	}
}

func TestReflowMatchesXterm(t *testing.T) {
	var jobs []job
	var want []string
	for seed := range 100 {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		j := job{Cols: 4 + rng.IntN(30), Rows: 5, ResizeTo: 4 + rng.IntN(30)}
		for range 100 {
			j.Input = append(j.Input, vocabulary{"{a|some words|世界|é|\x1b[31m|\x1b[m|.\r\n}"}.draw(rng.IntN)...)
		}
		j.Input = append(j.Input, ".\r\n$"...)
		term := New(j.Cols, j.Rows)
		term.Feed(j.Input)
		term.Resize(j.ResizeTo, j.Rows)
		jobs, want = append(jobs, j), append(want, strings.TrimSpace(strings.Join(see(term).Lines, "\n")))
	}
	for i, p := range playXterm(t, jobs) {
		if got := strings.TrimSpace(strings.Join(p.Lines, "\n")); got != want[i] {
			t.Errorf("seed %d: xterm.js has\n%s\nvt has\n%s", i, got, want[i])
		}
	}
}
