package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/vt"
)

func TestQueriesGetOneAnswer(t *testing.T) {
	t.Parallel()
	const queries = "\x1b[c\x1b[5;7H\x1b[6n\x1b]11;?\a\x1b]4;1;?\x1b\\\x1b[?u\x1b[?1016$p\x1b[?2026$p\x1b[18t\x1b[5n"
	answers := func(background, red, kitty string, pixels, synced int) string {
		return fmt.Sprintf("\x1b[?62;22c\x1b[5;7R\x1b]11;rgb:%s\a\x1b]4;1;rgb:%s\x1b\\%s\x1b[?1016;%d$y\x1b[?2026;%d$y\x1b[8;24;80t\x1b[0n",
			background, red, kitty, pixels, synced)
	}
	light := berthtest.Window{Host: &vt.Host{Colors: map[string]string{"11": "rgb:fafa/f0f0/e6e6", "4;1": "rgb:aaaa/1111/2222"}, Modes: map[int]bool{1016: true}}}
	dark := berthtest.Window{Host: &vt.Host{Colors: map[string]string{"11": "rgb:1010/2020/3030"}, Kitty: true, Modes: map[int]bool{2026: true}}}
	fromLight := answers("fafa/f0f0/e6e6", "aaaa/1111/2222", "", 2, 0)
	// The queries come once a key is pressed.
	const script = `stty raw -echo; printf ready; head -c 1 >/dev/null; printf '%sasked' "$0"; exec cat >input`

	for name, c := range map[string]struct {
		windows []berthtest.Window // the first one types
		flags   []string           // for running in the first one
		want    string
	}{
		"no viewer":       {want: answers("0000/0000/0000", "cdcd/0000/0000", "\x1b[?0u", 2, 2)},
		"one viewer":      {windows: []berthtest.Window{light}, want: fromLight},
		"several viewers": {windows: []berthtest.Window{dark, light, light}, want: answers("1010/2020/3030", "cdcd/0000/0000", "\x1b[?0u", 0, 2)},
		"fixed size":      {windows: []berthtest.Window{light}, flags: []string{"--size", "80x24"}, want: fromLight},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			var viewers []*berthtest.Terminal
			if c.windows == nil {
				startScript(b, script, queries)
				b.Run("type", "s", "x")
			} else {
				u := b.Terminal(c.windows[0], slices.Concat([]string{"run", "--name", "s"}, c.flags, []string{"sh", "-c", script, queries})...)
				u.Expect("ready")
				viewers = append(viewers, u)
				for _, w := range c.windows[1:] {
					viewers = append(viewers, attachReady(b, w))
				}
				u.Type("x")
			}
			recorded(t, b, "\x1b[0n")
			// Whatever a terminal answered comes before what it types next.
			want := c.want
			for i, u := range viewers {
				u.Expect("asked")
				u.Type(fmt.Sprint(i))
				want += fmt.Sprint(i)
				recorded(t, b, fmt.Sprint(i))
			}
			b.Run("type", "s", ".")
			expectInput(t, b, want+".")
			if log := b.Run("logs", "s"); log != "ready"+queries+"asked" {
				t.Errorf("the log is %q", log)
			}
		})
	}
}

func TestFirstQueryGetsTerminalsColours(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	w := berthtest.Window{Host: &vt.Host{Colors: map[string]string{"11": "rgb:fafa/f0f0/e6e6"}}}
	b.Terminal(w, "run", "--", "sh", "-c", recording, "\x1b]11;?\a")
	expectInput(t, b, "\x1b]11;rgb:fafa/f0f0/e6e6\a")
}

func TestInputFollowsModes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ modes, want string }{
		"plain":       {"", "two\nlines\r\x1b[A\x03\x1b"},
		"paste":       {"\x1b[?2004h", "\x1b[200~two\nlines\x1b[201~\r\x1b[A\x03\x1b"},
		"paste off":   {"\x1b[?2004h\x1b[?2004l", "two\nlines\r\x1b[A\x03\x1b"},
		"application": {"\x1b[?1h", "two\nlines\r\x1bOA\x03\x1b"},
		"kitty":       {"\x1b[>1u", "two\nlines\r\x1b[A\x1b[99;5u\x1b[27u"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			startScript(b, recording, c.modes)
			b.Run("type", "s", "two\nlines", "--enter")
			b.Run("keys", "s", "Up", "C-c", "Escape", ".")
			expectInput(t, b, c.want+".")
		})
	}
}

func TestViewerInputIsExact(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, recording, busyModes)
	var input strings.Builder
	for c := range 256 {
		if c != int(detachKey[0]) && c != '.' {
			input.WriteByte(byte(c))
		}
	}
	input.WriteString("\x1b[<0;3;4M\x1b[I\x1bOA\x1b[200~" + detachKey + strings.Repeat("pasted ", 50_000) + "\x1b[201~.")
	u := attachReady(b, berthtest.Window{})
	u.Type(input.String() + detachKey)
	u.Exits(0)
	if got := recorded(t, b, "."); got != input.String() {
		t.Errorf("the program got %d bytes that are not the %d typed", len(got), input.Len())
	}
}

func TestConcurrentTypingNeverInterleaves(t *testing.T) {
	t.Parallel()
	const letters, size = "abcdef", 100_000 // far more than a terminal takes in one write
	b := berthtest.New(t)
	startScript(b, recording, "\x1b[?2004h")
	var callers sync.WaitGroup
	var want []string
	for _, letter := range letters {
		text := strings.Repeat(string(letter), size)
		want = append(want, "\x1b[200~"+text+"\x1b[201~")
		cmd := b.Command("type", "s", "-", "--enter")
		cmd.Stdin = strings.NewReader(text)
		callers.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("type: %v: %s", err, out)
			}
		})
	}
	callers.Wait()
	b.Run("keys", "s", ".")
	got := strings.Split(strings.TrimSuffix(recorded(t, b, "."), "\r."), "\r")
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the program got %d pieces that are not the %d pastes", len(got), len(want))
	}
}

// The daemon dies while the holder is part of the way through the text, and again once it is done.
func TestTypeOnceAcrossDaemonKills(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `mkfifo gate; stty raw -echo; printf ready; dd bs=1 count=1 >input 2>/dev/null; read line <gate; exec cat >>input`)
	text := strings.Repeat("x", 100_000) + "!"
	first := b.Command("type", "s", text, "--op", "once")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	recorded(t, b, "x")
	for range 3 {
		berthtest.Eventually(t, "a daemon to kill", b.KillDaemon)
	}
	if err := os.WriteFile(filepath.Join(b.Dir, "gate"), []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := first.Wait(); err != nil {
		t.Errorf("type: %v", err)
	}
	b.KillDaemon()
	b.Run("type", "s", text, "--op", "once")
	b.Run("type", "s", ".")
	if got := recorded(t, b, "."); got != text+"." {
		t.Errorf("the program got %d bytes, want %d", len(got), len(text)+1)
	}
}
