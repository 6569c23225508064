package limits

// The emulator is tried in this process, where the bytes of each read are known.

import (
	"fmt"
	"strings"

	"github.com/berth/berth/internal/vt"
)

func fed(cols, rows int, output ...string) *vt.Terminal {
	term := vt.New(cols, rows)
	for _, part := range output {
		term.Feed([]byte(part))
	}
	return term
}

func shown(term *vt.Terminal) string { return term.Text(vt.TextOptions{Scrollback: true, ANSI: true}) }

// passed reports whether a viewer is sent all of a sequence.
func passed(sequence string) bool {
	view, _ := vt.New(80, 24).Feed([]byte(sequence))
	return string(view) == sequence
}

func link(address string) string { return "\x1b]8;;" + address + "\ax\x1b]8;;\a" }

var _ = quick("emulator", table{
	"rows of scrollback": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return strings.Count(shown(fed(80, 1, strings.Repeat("x\r\n", n))), "x") })
	},
	"an OSC, DCS or APC string": func(t *trial) {
		for _, start := range []string{"\x1b]9", "\x1bPz", "\x1b_z"} {
			t.fits(t.n(0), func(n int) bool { return passed(start + strings.Repeat("9", n-5) + "\x1b\\") })
		}
	},
	"any other sequence": func(t *trial) {
		t.fits(t.n(0), func(n int) bool { return passed("\x1b[" + strings.Repeat("0", n-3) + "m") })
	},
	"a sequence's parameters": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			return strings.Contains(shown(fed(80, 1, "\x1b["+strings.Repeat("0;", n-1)+"1mx")), "1m")
		})
	},
	"a parameter's value": func(t *trial) {
		t.cuts(t.n(0), func(n int) (mode int) {
			_, answer := vt.New(80, 1).Feed(fmt.Appendf(nil, "\x1b[?%d$p", n))
			must(fmt.Sscanf(string(answer), "\x1b[?%d;", &mode))
			return mode
		})
	},
	"the count of a REP": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return strings.Count(shown(fed(100, 100, fmt.Sprintf("x\x1b[%db", n))), "x") - 1 })
	},
	"one character with its marks": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			cell := []string{"é", "e"}[n%2] + strings.Repeat("\u0301", (n-1)/2)
			return strings.Contains(shown(fed(80, 1, cell)), cell)
		})
	},
	"different such characters on the screens": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			cells := many(n, func(i int) string { return fmt.Sprintf("%c\u0301", 0x20000+i) })
			return strings.Count(fed(1000, 100, cells...).Text(vt.TextOptions{}), "\u0301")
		})
	},
	"a hyperlink, with its parameters": func(t *trial) {
		t.fits(t.n(0), func(n int) bool { return strings.Contains(shown(fed(80, 1, link(xs(n-1)))), xs(n-1)) })
	},
	"different hyperlinks on the screens": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			return strings.Count(shown(fed(100, 100, many(n, func(i int) string { return link(item(i)) })...)), ";;i")
		})
	},
	"the window's title": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return len(fed(80, 1, "\x1b]2;"+xs(n)+"\a").Title()) })
	},
	"the title stack": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return fed(80, 1, strings.Repeat("\x1b[22t", n)).SavedTitles() })
	},
	"the kitty keyboard stack": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			term := vt.New(80, 1)
			term.SetHost(&vt.Host{Kitty: true})
			term.Feed([]byte("\x1b[=2u" + strings.Repeat("\x1b[>1u", n) + strings.Repeat("\x1b[<u", n)))
			return term.Modes().KittyFlags == 2
		})
	},
	"answers to one read of output": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			_, answers := vt.New(80, 1).Feed([]byte(strings.Repeat("\x1b[5n", (n+3)/4)))
			return len(answers)
		})
	},
})

var _ = heavy("emulator", table{
	"the memory of scrollback": func(t *trial) {
		row := strings.Repeat("𝐱", 1000) + "\r\n"
		t.between(t.n(0)*9/10, t.n(0)*11/10, func(n int) bool {
			return strings.HasPrefix(shown(fed(1000, 1, "first\r\n", strings.Repeat(row, n/len(row)))), "first")
		})
	},
})
