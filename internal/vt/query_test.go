package vt

import (
	"strings"
	"testing"
)

func TestQueries(t *testing.T) {
	plain := &Host{Colors: map[string]string{"11": "rgb:0/0/0\arm -r\r"}}
	rich := &Host{
		Colors: map[string]string{"11": "rgb:ffff/ffff/eeee", "4;1": "rgb:12/34/56"},
		Kitty:  true, Modes: map[int]bool{2026: true}, CellWidth: 8, CellHeight: 16,
	}
	// "^" stands for ESC, and "§" for ST.
	expand := strings.NewReplacer("^", "\x1b", "§", st).Replace
	for _, tc := range []struct {
		host                 *Host
		input, view, replies string
	}{
		{nil, "a^[cb^Zc", "abc", "^[?62;22c^[?62;22c"},
		{nil, "^[>c^[=c^[>q^[5n", "", "^[>1;10;0c^P!|00000000§^P>|berth§^[0n"},
		{nil, "^[?62;22c^[>1;10;0c^[?0u^[?2;1S", "^[?62;22c", ""}, // echoed answers
		{nil, "ab^[6n\n^[?6n", "ab\n", "^[1;3R^[?2;3;1R"},
		{nil, "^[3;5r^[?6h^[6n", "^[3;5r^[?6h", "^[1;1R"},
		{nil, "a^[\r6\x05n^[1\x05m\x05", "a\r^[1m", "^[1;1R"},
		{nil, "^[?7$p^[?2004$p^[4$p^[?69$p^[?2026$p", "", "^[?7;1$y^[?2004;2$y^[4;2$y^[?69;0$y^[?2026;2$y"},
		{plain, "^[?2026$p^[?u", "", "^[?2026;0$y"},
		{rich, "^[?2026$p^[>5u^[?u", "^[>5u", "^[?2026;2$y^[?5u"},
		{nil, "^[>4;2m^[?4m", "^[>4;2m", "^[>4;2m"},
		{nil, "^]10;?;?\a^[?996n", "", "^]10;rgb:ffff/ffff/ffff\a^]11;rgb:0000/0000/0000\a^[?997;1n"},
		{rich, "^]11;?§^]4;1;?§^[?996n", "", "^]11;rgb:ffff/ffff/eeee§^]4;1;rgb:1212/3434/5656§^[?997;2n"},
		{plain, "^]11;?\a", "", "^]11;rgb:0000/0000/0000\a"},
		{nil, "^]4;1;#102030;1;?;67;?\a", "^]4;1;#102030\a", "^]4;1;rgb:1010/2020/3030\a^]4;67;rgb:5f5f/8787/afaf\a"},
		{nil, "^]52;c;?\a^]52;c;aGk=\a", "^]52;c;aGk=\a", "^]52;c;\a"},
		{rich, "^[14t^[16t^[18t^[8;1;1t", "^[8;1;1t", "^[4;160;160t^[6;16;8t^[8;10;20t"},
		{nil, "^]2;ls\a^[21t", "^]2;ls\a", "^]l§"},
		{nil, "^[1;31m^P$qm§^P$qr§^P$qx§", "^[1;31m", "^P1$r0;1;31m§^P1$r1;10r§^P0$r§"},
		{nil, "^P+q436f;6b75;ls§", "", "^P1+r436f=323536§^P0+r6b75§^P0+r§"},
		{nil, "^[?1;1;0S", "", "^[?1;1S"},
		{nil, "^[?1;2048;2031;25h^[?2048l", "^[?1;25h", "^[48;10;20;0;0t"},
		{nil, "^_Gi=1,a=q;AAAA§^_Ga=T,i=1;AAAA§^_Gm=0;AA§", "^_Ga=T,i=1,q=2;AAAA§^_Gm=0;AA§", ""},
		{nil, "^[x^[1$w^[1;1;1;1;1;1*y^]50;?\a^]1337;ReportCellSize\a^]99;p=?;\a", "", ""},
		{nil, "^[99y^]7;file:///?\a^Pq#0§^[?9999h", "^[99y^]7;file:///?\a^Pq#0§^[?9999h", ""},
		// What is left around a query must not join into a new one.
		{nil, "^[^[5nc", "c", "^[0n"},
		{nil, "\xc2^[5n\x9bc\u009bc", "�\x9bcc", "^[0n"},
	} {
		input := expand(tc.input)
		for _, size := range []int{len(input), 1} {
			term := New(20, 10)
			term.SetHost(tc.host)
			var view, replies string
			for i := 0; i < len(input); i += size {
				v, r := feed(term, input[i:i+size])
				view, replies = view+v, replies+r
			}
			if view != expand(tc.view) || replies != expand(tc.replies) {
				t.Errorf("%q in reads of %d: got view %q and replies %q, want %q and %q", tc.input, size, view, replies, tc.view, tc.replies)
			}
		}
	}
}

func TestResizeReport(t *testing.T) {
	term := New(20, 10)
	if got := term.Resize(30, 10); got != nil {
		t.Errorf("got %q without asking", got)
	}
	feed(term, "\x1b[?2048h")
	if got, want := string(term.Resize(40, 5)), "\x1b[48;5;40;0;0t"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestViewIsNotACopy(t *testing.T) {
	p := []byte("a\x1b[1mb\x1b[")
	if view, _ := New(20, 10).Feed(p); len(view) != len(p)-2 || &view[0] != &p[0] {
		t.Errorf("the view %q is not the start of the input", view)
	}
}
