package vt

import (
	"fmt"
	"strings"
	"testing"
)

func feed(t *Terminal, input string) (view, replies string) {
	v, r := t.Feed([]byte(input))
	return string(v), string(r)
}

// show returns the scrollback and the screen with "|" between rows, and the cursor.
func show(t *Terminal) string {
	text := strings.TrimSuffix(t.Text(TextOptions{Scrollback: true}), "\n")
	col, row := t.Cursor()
	return fmt.Sprintf("%s @%d,%d", strings.ReplaceAll(text, "\n", "|"), col, row)
}

func TestScreen(t *testing.T) {
	const four = "1\r\n2\r\n3\r\n4"
	for _, tc := range []struct{ name, input, want string }{
		{"wrap", "abcdefgh", "abcdef|gh @2,1"},
		{"a full row does not wrap", "abcdef\r\nx", "abcdef|x @1,1"},
		{"EL spares the last column", "abcdef\x1b[Kx", "abcdef|x @1,1"},
		{"BS from a pending wrap", "abcdef\bx", "abcdxf @5,0"},
		{"autowrap off", "\x1b[?7labcdefgh", "abcdeh @5,0"},
		{"insert mode", "abcdef\r\x1b[4hxy", "xyabcd @2,0"},
		{"ICH", "abcdef\x1b[2G\x1b[4@", "a    b @1,0"},
		{"DCH", "abcdef\x1b[2G\x1b[2P", "adef @1,0"},
		{"REP wraps", "a\x1b[7b", "aaaaaa|aa @2,1"},
		{"REP after a control", "a\r\x1b[3b", "a @0,0"},
		{"tab stops", "\x1b[3G\x1bH\r\ta\tb", "  a  b @5,0"},
		{"line drawing", "\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐q│x @5,0"},
		{"SU feeds the scrollback", four + "\x1b[2S", "1|2|3|4 @1,3"},
		{"DL does not", four + "\x1b[1;2H\x1b[M", "2|3|4 @0,0"},
		{"a region at the top does", four + "\x1b[1;2r\x1b[2H\nx", "1|2|x|3|4 @1,1"},
		{"a lower region does not", four + "\x1b[2;3r\x1b[3H\nx", "1|3|x|4 @1,2"},
		{"IL outside the region", four + "\x1b[2;3r\x1b[L", "1|2|3|4 @0,0"},
		{"ED 3", four + "\r\n5\x1b[3J", "2|3|4|5 @1,3"},
		{"origin mode", "\x1b[2;3r\x1b[?6ha\x1b[Bb\x1b[9;4Hc", "|a| b c @4,2"},
		{"DECSC saves origin and charsets", "\x1b[2;3r\x1b[?6h\x1b(0\x1b7\x1b[?6l\x1b(B\x1b8\x1b[Hq", "|─ @1,1"},
		{"each screen saves a cursor", "ab\x1b[?1049h\x1b[3H\x1b7x\x1b[?1049lc", "abc @3,0"},
		{"the alternate screen has no scrollback", "\x1b[?1049h" + four + "\r\n5", "2|3|4|5 @1,3"},
		{"RIS", "\x1b(0\x1b[?1049hab\x1bcq", "q @1,0"},
		{"the alternate screen starts blank", "\x1b[?47ha\x1b[?47l\x1b[?47hb", " b @2,0"},
		{"after RIS too", "\x1b[?47h\x1b[?47l\x1b[?47hab\x1bc\x1b[?47hc", "c @1,0"},
		{"a control inside CSI", "ab\x1b[\r1Cx", "ax @2,0"},
		{"CAN breaks off", "\x1b[3\x18Cx", "Cx @2,0"},
		{"bad UTF-8", "a\xe4\xb8b\xffc", "a�b�c @5,0"},
		{"wide wraps early", "abcde世", "abcde|世 @2,1"},
		{"half a wide overwritten", "世界\x1b[2Gxy", " xy @3,0"},
		{"combining in the last column", "abcdee\u0301", "abcdee\u0301 @5,0"},
		{"emoji sequences", "👩\u200d👧👍🏽", "👩\u200d👧👍🏽 @4,0"},
		{"flags pair up", "🇩🇪🇫🇷\x1b[3Gx", "🇩🇪x @3,0"},
		{"emoji form widens and wraps", "abcde❤\ufe0f", "abcde|❤\ufe0f @2,1"},
	} {
		whole, bytewise := New(6, 4), New(6, 4)
		feed(whole, tc.input)
		for _, b := range []byte(tc.input) {
			bytewise.Feed([]byte{b})
		}
		if show(whole) != tc.want || show(bytewise) != tc.want {
			t.Errorf("%s: got %q, and %q a byte at a time; want %q", tc.name, show(whole), show(bytewise), tc.want)
		}
	}
}

func TestResize(t *testing.T) {
	for _, tc := range []struct {
		name, input string
		cols, rows  int
		then, want  string
	}{
		{"narrower", "abcde\r\n$ ", 3, 3, "", "abc|de|$ @2,2"},
		{"wider", "abcdefgh", 10, 3, "", "abcdefgh @8,0"},
		{"scrollback too", "abcdefgh\r\n1\r\n2\r\n3", 10, 3, "", "abcdefgh|1|2|3 @1,2"},
		{"an early wrap leaves no space", "abcde世", 10, 3, "", "abcde世 @7,0"},
		{"a wide character moves down whole", "ab世", 3, 3, "", "ab|世 @2,1"},
		{"a wrap becomes pending", "abcd", 4, 3, "x", "abcd|x @1,1"},
		{"a pending wrap ends", "abcdef", 8, 3, "x", "abcdefx @7,0"},
		{"coloured ends do not wrap", "a\x1b[44m\x1b[K\r\nb", 3, 3, "", "a|b @1,1"},
		{"taller takes rows back", "1\r\n2\r\n3\r\n4", 6, 5, "", "1|2|3|4 @1,3"},
		{"but not onto a cleared screen", "1\r\n2\r\n3\r\n4\x1b[H\x1b[J$", 6, 5, "", "1|$ @1,0"},
		{"shorter drops blank rows first", "1\r\n2", 6, 2, "", "1|2 @1,1"},
		{"the alternate screen is cropped", "\x1b[?1049hab世d\r\nx", 3, 3, "", "ab|x @1,1"},
		{"the main screen behind it is not", "abcde\x1b[?1049h", 3, 3, "\x1b[?1049lf", "abc|def @2,1"},
	} {
		term := New(6, 3)
		feed(term, tc.input)
		term.Resize(tc.cols, tc.rows)
		if feed(term, tc.then); show(term) != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, show(term), tc.want)
		}
	}
}

func TestText(t *testing.T) {
	for _, tc := range []struct {
		input string
		o     TextOptions
		want  string
	}{
		{"", TextOptions{}, ""},
		{"a  \r\n\r\nb\x1b[44m  ", TextOptions{}, "a\n\nb\n"},
		{"abcde fghi 世", TextOptions{Join: true}, "abcde fghi 世\n"},
		{"abcdefg\r\n1\r\n2", TextOptions{}, "g\n1\n2\n"},
		{"abcdefg\r\n1\r\n2", TextOptions{Scrollback: true, Join: true}, "abcdefg\n1\n2\n"},
		{"abcdefg\r\n1\r\n2\x1b[?1049h\x1b[Hx", TextOptions{Scrollback: true, Join: true}, "abcdef\nx\n"},
		{"\x1b[1;91;48;5;9ma\r\n\x1b[0;4:3;58;2;1;2;3mb", TextOptions{ANSI: true},
			"\x1b[0;1;91;48;5;9ma\x1b[0m\n\x1b[0;4:3;58:2::1:2:3mb\x1b[0m\n"},
		{"\x1b]8;id=1;u\aa\x1b[mb\x1b]8;;\ac\n\n\n", TextOptions{ANSI: true, Scrollback: true}, "\x1b]8;id=1;u\x1b\\ab\x1b]8;;\x1b\\c\n"},
	} {
		term := New(6, 3)
		if feed(term, tc.input); term.Text(tc.o) != tc.want {
			t.Errorf("%q with %+v: got %q, want %q", tc.input, tc.o, term.Text(tc.o), tc.want)
		}
	}
}

func TestModesAndTitle(t *testing.T) {
	for _, tc := range []struct {
		input, title string
		want         Modes
	}{
		{"\x1b[?1;1004;2004h\x1b=\x1b[20h", "", Modes{AppCursor: true, AppKeypad: true, BracketedPaste: true, Focus: true, NewLine: true}},
		{"\x1b[>1u\x1b[>8u\x1b[<u\x1b[=2;2u\x1b[>4;2m", "", Modes{KittyFlags: 3, ModifyOtherKeys: 2}},
		{"\x1b[>1u\x1b[?1049h\x1b[>4;2m\x1b[>4m", "", Modes{AltScreen: true}},
		{"\x1b]0;one\a\x1b[22t\x1b]2;two\x1b\\\x1b[23t", "one", Modes{}},
		{"\x1b]2;a\r\nb\a", "ab", Modes{}},
	} {
		term := New(6, 3)
		if feed(term, tc.input); term.Modes() != tc.want || term.Title() != tc.title {
			t.Errorf("%q: got %+v and %q, want %+v and %q", tc.input, term.Modes(), term.Title(), tc.want, tc.title)
		}
	}
}

func TestStripper(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1;31mred\x1b[m\r\n\t世\a\u0085":             "red\n\t世",
		"\x1b]8;;url\x1b\\link\x1b]8;;\a\x1bPq#0\x1b\\":  "link",
		"a\x1b[Cb\x1b[9Gc\x1b[Gd\x1b[2Be":                "a b cd\ne",
		"\x1b[2;1Ha\x1b[2;9Hb\x1b[3;9Hc":                 "\na b\nc",
		"a\x1b]" + strings.Repeat("x", 5000) + "\x1b\\b": "ab",
	} {
		var s Stripper
		var got []byte
		for _, b := range []byte(input) {
			got = s.Append(got, []byte{b})
		}
		if string(got) != want {
			t.Errorf("%.60q: got %q, want %q", input, got, want)
		}
	}
}
