package keys

import (
	"strings"
	"testing"
	"unicode"
)

func parse(t testing.TB, name string) Key {
	t.Helper()
	k, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestNames(t *testing.T) {
	for want, others := range map[string][]string{
		"C-c":       {"^C", "^c", "c-C", "Ctrl+c", "CTRL-C", "Control-c", "\x03"},
		`C-\`:       {`Ctrl-\`, `^\`, "\x1c"},
		"C-M-Up":    {"M-C-up", "Alt+Ctrl+UP", "M-^Up"},
		"C-S-a":     {"Shift+Ctrl+A"},
		"M-X":       {"M-S-x", "Meta-X"},
		"A":         {"S-a", "S-A"},
		"É":         {"S-é"},
		"字":         {"S-字"},
		"!":         {"S-1", "S-!"},
		"S-Tab":     {"BTab", "Shift-Tab"},
		"Enter":     {"RETURN", "\r"},
		"Escape":    {"esc", "\x1b"},
		"Backspace": {"BSpace"},
		"Space":     {" "},
		"C-Space":   {"\x00"},
		"PageUp":    {"PgUp", "PPage"},
		"PageDown":  {"PgDn", "NPage"},
		"Insert":    {"IC"},
		"Delete":    {"DC"},
		"C--":       {"Ctrl+-"},
		"M-+":       {"Alt++"},
		"C-^":       {"^^"},
		"C-KP-":     {"^kp-"},
		"^":         nil,
		"-":         nil,
	} {
		for _, name := range append(others, want) {
			if k := parse(t, name); k.String() != want || k != parse(t, want) {
				t.Errorf("Parse(%q) = %s, want %s", name, k, want)
			}
		}
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"", "hello", "ls -l", "C-", "X-a", "F13", "C-Nope", "\xff", "\u0085", "a\n" + strings.Repeat("b", 999)} {
		_, err := Parse(name)
		if err == nil || !strings.Contains(err.Error(), "berth type") || len(err.Error()) > 200 || strings.Contains(err.Error(), "\n") {
			t.Errorf("Parse(%.20q): %v; want one short line that points to berth type", name, err)
		}
	}
}

func TestEncode(t *testing.T) {
	for _, tc := range []struct {
		modes Modes
		want  map[string]string // with \e for ESC
	}{
		{Modes{}, map[string]string{
			"a": "a", "A": "A", "é": "é", "C-c": "\x03", "M-x": `\ex`, "C-M-x": "\\e\x18", "C-S-a": "\x01",
			"C-Space": "\x00", "C-/": "\x1f", "C-?": "\x7f", "C-1": "1", "C-é": "é",
			"Enter": "\r", "S-Enter": "\r", "M-Enter": "\\e\r", "Esc": `\e`, "BTab": `\e[Z`,
			"BSpace": "\x7f", "C-BSpace": "\b", "Up": `\e[A`, "C-M-Up": `\e[1;7A`, "Home": `\e[H`,
			"DC": `\e[3~`, "S-PgUp": `\e[5;2~`, "F1": `\eOP`, "C-F3": `\e[1;5R`, "F12": `\e[24~`,
			"KP5": "5", "KPEnter": "\r",
		}},
		{Modes{AppCursor: true}, map[string]string{"Up": `\eOA`, "End": `\eOF`, "S-Up": `\e[1;2A`, "KP5": "5"}},
		{Modes{AppKeypad: true}, map[string]string{"Up": `\e[A`, "KP5": `\eOu`, "KPEnter": `\eOM`, "C-KP+": `\eO5k`}},
		{Modes{NewLine: true}, map[string]string{"Enter": "\r\n", "KPEnter": "\r\n", "C-j": "\n"}},
		{Modes{ModifyOtherKeys: 1}, map[string]string{
			"C-c": "\x03", "M-x": `\ex`, "C-1": `\e[27;5;49~`, "S-Enter": `\e[27;2;13~`, "C-Tab": `\e[27;5;9~`, "BTab": `\e[Z`,
		}},
		{Modes{ModifyOtherKeys: 2}, map[string]string{
			"C-c": `\e[27;5;99~`, "M-x": `\e[27;3;120~`, "C-S-a": `\e[27;6;65~`, "S-Space": `\e[27;2;32~`,
			"A": "A", "Enter": "\r", "Esc": `\e`, "C-Up": `\e[1;5A`,
		}},
		{Modes{KittyFlags: 1, AppCursor: true, AppKeypad: true, ModifyOtherKeys: 2}, map[string]string{
			"a": "a", "A": "A", "Enter": "\r", "Tab": "\t", "BSpace": "\x7f", "Space": " ", "Esc": `\e[27u`,
			"C-c": `\e[99;5u`, "M-X": `\e[120;4u`, "S-Enter": `\e[13;2u`, "BTab": `\e[9;2u`, "C-Space": `\e[32;5u`,
			"Up": `\e[A`, "F1": `\e[P`, "F3": `\e[13~`, "C-F3": `\e[13;5~`, "KP1": "1", "KPEnter": `\e[57414u`,
		}},
		{Modes{KittyFlags: 1 | 2}, map[string]string{
			"a": "a", "Enter": "\r", "C-c": `\e[99;5u\e[99;5:3u`, "Up": `\e[A\e[1;1:3A`, "DC": `\e[3~\e[3;1:3~`,
		}},
		{Modes{KittyFlags: 1 | 4}, map[string]string{"C-S-a": `\e[97:65;6u`, "C-a": `\e[97;5u`, "S-Enter": `\e[13;2u`}},
		{Modes{KittyFlags: 8}, map[string]string{"a": `\e[97u`, "A": `\e[97;2u`, "Enter": `\e[13u`, "KP1": `\e[57400u`}},
		{Modes{KittyFlags: 8 | 16}, map[string]string{
			"a": `\e[97;;97u`, "A": `\e[97;2;65u`, "C-a": `\e[97;5u`, "Enter": `\e[13u`, "Up": `\e[A`, "KP1": `\e[57400;;49u`,
		}},
		{Modes{KittyFlags: 31}, map[string]string{"A": `\e[97:65;2;65u\e[97:65;2:3u`, "Enter": `\e[13u\e[13;1:3u`}},
	} {
		for name, want := range tc.want {
			if got := string(parse(t, name).Encode(tc.modes)); got != escapes(want) {
				t.Errorf("%s in %+v = %q, want %q", name, tc.modes, got, escapes(want))
			}
		}
	}
	if got := (Key{}).Encode(Modes{KittyFlags: 31}); got != nil {
		t.Errorf("the zero Key = %q", got)
	}
}

func escapes(s string) string { return strings.ReplaceAll(s, `\e`, "\x1b") }

func TestMatches(t *testing.T) {
	for name, tc := range map[string]struct{ yes, no string }{
		`C-\`: {
			"\x1c " + `\e[27;5;92~ \e[92;5u \e[92;5:1u \e[92;5:2u \e[92;69u \e[92;133u \e[92;197:1u \e[92::92;5u \e[92;5;28u \e[1105::92;5u \e[55:92;6u \e[27;6;92~`,
			`\ \e[92u \e[92;5:3u \e[92;6u \e[92:124;6u \e[92;7u \e[92;13u \e[?92;5u \e[92;5~ \e[35::92;5u \e[92;5 \e[92;5ux \e[4294967388;5u ` + "\x1b\x1c",
		},
		"C-a":     {"\x01 " + `\e[97;69u \e[27;5;65~ \e[1092::97;5u`, `a \e[97:65;6u \e[97;6u \e[27;6;65~`},
		"C-_":     {"\x1f " + `\e[45;6u \e[45:95;6u \e[95;5u \e[27;6;95~`, `\e[45;5u`},
		"C-Space": {"\x00 " + `\e[32;5u`, `\e[32;6u`},
		"M-d":     {`\ed \e[100;3u \e[27;3;100~`, `d \eD`},
		"C-Enter": {`\e[13;5u \e[27;5;13~`, "\r"},
		"C-[":     {`\e[91;5u`, `\e`},
		"F3":      {`\eOR \e[13~ \e[13;129:1~`, `\e[13u \e[13;1:3~ \e[24;1R`},
		"C-F12":   {`\e[24;5~ \e[24;69~`, `\e[24~ \e[24;5u`},
		"Home":    {`\e[H \eOH \e[1~ \e[1;129H`, `\e[1;5H`},
	} {
		for want, seqs := range map[bool]string{true: tc.yes, false: tc.no} {
			for seq := range strings.SplitSeq(escapes(seqs), " ") {
				if parse(t, name).Matches([]byte(seq)) != want {
					t.Errorf("%s matches %q: %t, want %t", name, seq, !want, want)
				}
			}
		}
	}
}

// With every key reported, each key's bytes match that key and no other.
func TestKittyIsUnambiguous(t *testing.T) {
	all := map[Key]bool{}
	for mods := range shift | alt | ctrl + 1 {
		for _, r := range "\r\t\x1b\x7f aZ1!\\|é字" {
			all[newKey(r, mods)] = true
		}
		for i := range specials {
			all[Key{special + rune(i), mods}] = true
		}
	}
	for k := range all {
		seq := k.Encode(Modes{KittyFlags: 31 &^ kittyEvents})
		for other := range all {
			if other.Matches(seq) != (other == k) {
				t.Errorf("%s sends %q; %s matches it: %t", k, seq, other, other != k)
			}
		}
	}
}

func TestTyped(t *testing.T) {
	typed := []string{
		"a", "\x03", `\e`, `\e[A`, `\eOP`, `\e]`, `\eP`, `\e]abc`, `\e[`, `\e[97;5u`, `\e[97;1:2u`, `\e[200~`,
		`\e[<0;5;5M`, `\e[<0;5;5m`, `\e[<64;5;5M`, `\e[M !!`, `\e[32;5;5M`,
	}
	passive := []string{
		"", `\e[I`, `\e[O`, `\e[<35;5;5M`, `\e[<32;5;5M`, `\e[MC!!`, "\\e[MC\xe0\xf0", `\e[MCéé`, `\e[67;5;5M`,
		`\e[97;1:3u`, `\e[1;1:3A`, `\e[57442;5u`, `\e[?997;1n`, `\e[48;24;80;480;800t`, `\e[?62;22c`,
		"\\e]11;rgb:0/0/0\a", `\e]11;rgb:0/0/0\e\`, `\eP>|name\e\`,
	}
	for _, p := range passive {
		for _, q := range passive {
			if in := escapes(p + q); Typed([]byte(in)) {
				t.Errorf("Typed(%q) = true", in)
			}
		}
		for _, q := range typed {
			if in := escapes(p + q); !Typed([]byte(in)) {
				t.Errorf("Typed(%q) = false", in)
			}
		}
	}
}

func TestPaste(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "",
		"two\nlines ~ 201~ ě201~":  "two\nlines ~ 201~ ě201~",
		`\e[31mred\e[2010~`:        `\e[31mred\e[2010~`,
		`a\e[201~b`:                "ab",
		`a\e[20\e\e[201~[201~1~b`:  "ab",
		`a\e[0201~b\e[201;1~c`:     "abc",
		"a\u009b201~b":             "ab",
		`\e[201~\e[201~ and \e[20`: ` and \e[20`,
	} {
		text, want := escapes(text), PasteStart+escapes(want)+PasteEnd
		if got := string(Paste([]byte(text), true)); got != want {
			t.Errorf("Paste(%q, true) = %q, want %q", text, got, want)
		}
		if got := string(Paste([]byte(text), false)); got != text {
			t.Errorf("Paste(%q, false) = %q", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"C-M-Up", "^C", "Ctrl+-", "S-é", "M-^", "KP+", "ß", "İ", "ǅ", "K", "C-ς", "\ufffd"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		k, err := Parse(name)
		if err != nil {
			return
		}
		if again, err := Parse(k.String()); again != k || strings.ContainsFunc(k.String(), unicode.IsControl) {
			t.Errorf("%q is %q, which is %q, %v", name, k, again, err)
		}
		if !Typed(k.Encode(Modes{})) {
			t.Errorf("%s sends %q, which is not typing", k, k.Encode(Modes{}))
		}
		if seq := k.Encode(Modes{KittyFlags: kittyAllKeys}); !k.Matches(seq) {
			t.Errorf("%s does not match its own %q", k, seq)
		}
	})
}

func FuzzInput(f *testing.F) {
	f.Add([]byte(escapes(`\e[20\e[201~1~\e[MC!!\e]1\e\\e[92:1;5:3u`)))
	f.Fuzz(func(t *testing.T, p []byte) {
		Typed(p)
		Key{'\\', ctrl}.Matches(p)
		if out := string(Paste(p, true)); !strings.HasPrefix(out, PasteStart) || strings.Index(out, PasteEnd) != len(out)-len(PasteEnd) {
			t.Errorf("Paste(%q) = %q", p, out)
		}
	})
}
