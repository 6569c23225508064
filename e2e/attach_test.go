package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/vt"
)

const (
	detachKey = "\x1c"
	// busyModes is what a full-screen program might do to its terminal.
	busyModes = "\x1b]2;busy\a\x1b[?1049h\x1b[?1h\x1b=\x1b[?2004h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[>1u\x1b[>4;2m" +
		"\x1b[?25l\x1b[5 q\x1b[3;20r\x1b[7;9H\x1b[1;4:3;38;2;1;2;3m"
)

// recording is a script that prints its argument and "ready", and then keeps
// its raw input in the file "input".
const recording = `stty raw -echo; exec 3>input; printf '%sready' "$0"; exec cat >&3`

// startScript runs a shell script as the detached session "s", and waits until it prints "ready".
func startScript(b *berthtest.Berth, script string, args ...string) {
	b.Run(append([]string{"run", "-d", "--name", "s", "--", "sh", "-c", script}, args...)...)
	b.Run("wait", "s", "--for", "ready")
}

// attachReady attaches to "s", and waits until it shows "ready".
func attachReady(b *berthtest.Berth, w berthtest.Window, flags ...string) *berthtest.Terminal {
	u := b.Terminal(w, append([]string{"attach", "s"}, flags...)...)
	u.Expect("ready")
	return u
}

// recorded waits until the file "input" ends with last, and returns it.
func recorded(t *testing.T, b *berthtest.Berth, last string) string {
	t.Helper()
	var input []byte
	berthtest.Eventually(t, fmt.Sprintf("the input %q", last), func() bool {
		input, _ = os.ReadFile(filepath.Join(b.Dir, "input"))
		return strings.HasSuffix(string(input), last)
	})
	return string(input)
}

// expectInput checks that the program got want, which ends with a byte that it has only once.
func expectInput(t *testing.T, b *berthtest.Berth, want string) {
	t.Helper()
	if got := recorded(t, b, want[len(want)-1:]); got != want {
		t.Errorf("the program got\n%q, want\n%q", got, want)
	}
}

func configureBerth(t *testing.T, b *berthtest.Berth, text string) {
	t.Helper()
	if err := os.MkdirAll(b.Home, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(b.Home, "config.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// signalHolder signals the holder of "s". A stopped one goes on when the test ends.
func signalHolder(t *testing.T, b *berthtest.Berth, sig syscall.Signal) {
	t.Helper()
	holder, err := os.FindProcess(*b.Show("s").HolderPID)
	if err == nil {
		err = holder.Signal(sig)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Signal(syscall.SIGCONT) }) // it may be dead
}

func wholeText(screen *vt.Terminal) string {
	return screen.Text(vt.TextOptions{Scrollback: true, Join: true})
}

func linesCounting(from, to int) string {
	var lines strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&lines, i)
	}
	return lines.String()
}

func TestAttachRepaints(t *testing.T) {
	t.Parallel()
	history := strings.ReplaceAll(linesCounting(1, 300), "\n", "\r\n") + "\x1b[31m" + strings.Repeat("wide 漢字 ", 20) + "\x1b[m\r\n"
	for name, output := range map[string]string{
		"main screen":      history + "\x1b[?2004h\x1b[?1000h\x1b[?1h\x1b[>5u\x1b]2;shell\a\x1b[5;5H",
		"alternate screen": history + busyModes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			startScript(b, recording, output)
			u := b.Terminal(berthtest.Window{}, "attach", "s")

			// The same terminal, had it saved its title and then run the program itself.
			want := vt.New(80, 24)
			want.Feed([]byte("\x1b]2;the user's title\a\x1b[22t" + output + "ready"))
			u.Until("the program's own state", func(got *vt.Terminal) bool { return string(got.Snapshot()) == string(want.Snapshot()) })
			u.Type(detachKey)
			u.Exits(0)
			if got := wholeText(u.Screen()); !strings.HasPrefix(got, linesCounting(1, 270)) || !strings.HasSuffix(got, "漢字\n[detached; berth attach s returns]\n") {
				t.Errorf("after detaching, the terminal shows:\n%s", got)
			}
		})
	}
}

func TestDetachLeavesTerminalClean(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, recording, busyModes+"\x1b]11;#102030\a\x1b[22t\x1b]2;busier\a")
	for _, key := range []string{detachKey, "\x1b[92;5u", "\x1b[92;5:1u", "\x1b[27;5;92~"} {
		u := attachReady(b, berthtest.Window{})
		u.Type("a" + key + "b")
		u.Exits(0)
	}
	for _, sig := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP} {
		u := attachReady(b, berthtest.Window{})
		u.Signal(sig)
		u.Exits(0)
	}
	if status := attachReady(b, berthtest.Window{}).Close(); status != 0 {
		t.Errorf("closing the terminal gave status %d", status)
	}
	u := attachReady(b, berthtest.Window{Mute: true})
	u.Type(detachKey)
	u.Exits(0)

	configureBerth(t, b, "[attach]\ndetach_key = 'F12'\n")
	u = attachReady(b, berthtest.Window{})
	u.Type(detachKey + "\x1b[24~")
	u.Exits(0)
	expectInput(t, b, "aaaa"+detachKey)
}

func TestAttachEndsClean(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end    func(*testing.T, *berthtest.Berth, *berthtest.Terminal)
		status int
		says   string
	}{
		"exit":   {end: func(_ *testing.T, _ *berthtest.Berth, u *berthtest.Terminal) { u.Type("\r") }, status: 7},
		"Ctrl-C": {end: func(_ *testing.T, _ *berthtest.Berth, u *berthtest.Terminal) { u.Type("\x03") }, status: 130},
		"stop":   {end: func(_ *testing.T, b *berthtest.Berth, _ *berthtest.Terminal) { b.Run("stop", "s") }, status: 143},
		"removed before the viewer asks how it ended": {status: 143, end: func(_ *testing.T, b *berthtest.Berth, u *berthtest.Terminal) {
			u.Signal(syscall.SIGSTOP)
			b.Run("rm", "--force", "s")
			u.Signal(syscall.SIGCONT)
		}},
		"killed holder": {status: 125, says: "berth restart s", end: func(t *testing.T, b *berthtest.Berth, _ *berthtest.Terminal) {
			signalHolder(t, b, syscall.SIGKILL)
		}},
		"frozen holder": {says: "detached", end: func(t *testing.T, b *berthtest.Berth, u *berthtest.Terminal) {
			signalHolder(t, b, syscall.SIGSTOP)
			u.Type(detachKey)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			u := b.Terminal(berthtest.Window{}, "run", "--name", "s", "--", "sh", "-c", `printf '%sready' "$0"; read line; exit 7`, busyModes)
			u.Expect("ready")
			c.end(t, b, u)
			u.Exits(c.status)
			if got := wholeText(u.Screen()); !strings.Contains(got, c.says) {
				t.Errorf("the terminal shows %q, want %q in it", got, c.says)
			}
		})
	}
}

func TestDetachBeforeFrozenHolderAnswers(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, recording, "")
	signalHolder(t, b, syscall.SIGSTOP)
	u := b.Terminal(berthtest.Window{}, "attach", "s")
	berthtest.Eventually(t, "the probe", func() bool { return u.Received() != "" })
	u.Type(detachKey)
	u.Exits(0)
}

func TestDetachBehindUnreadInput(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `stty raw -echo; echo ready; exec sleep 1000`)
	u := attachReady(b, berthtest.Window{})
	u.Type(strings.Repeat("a long paste ", 300_000) + detachKey)
	u.Exits(0)
}

func TestResizeOutlastsAFrozenHolder(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `stty raw -echo; echo ready; exec cat >/dev/null`)
	u := attachReady(b, berthtest.Window{})
	signalHolder(t, b, syscall.SIGSTOP)
	u.Type(strings.Repeat("a long paste ", 300_000)) // which fills the connection
	u.Resize(90, 30)
	time.Sleep(2 * time.Second) // for longer than a detach would wait
	signalHolder(t, b, syscall.SIGCONT)
	berthtest.Eventually(t, "the new size", func() bool {
		s := b.Show("s")
		return s.Cols == 90 && s.Rows == 30
	})
}

func TestRunShortCommand(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for _, c := range []struct {
		script, shows string
		status        int
	}{
		{"echo hi", "hi\n", 0},
		{"printf 'no newline'; exit 3", "no newline\n", 3},
		{"seq 12000", linesCounting(2500, 12000), 0},
		{"stty size; kill -KILL $$", "30 100\n", 137},
	} {
		u := b.Terminal(berthtest.Window{Cols: 100, Rows: 30}, "run", "--", "sh", "-c", c.script)
		u.Exits(c.status)
		expectPromptAfter(t, u, c.shows)
	}
	u := b.Terminal(berthtest.Window{}, "run", "--", "no-such-program")
	u.Exits(125)
	u.Expect("command not found")
}

// expectPromptAfter checks that a shell's prompt would come right after text.
func expectPromptAfter(t *testing.T, u *berthtest.Terminal, text string) {
	t.Helper()
	screen := u.Screen()
	screen.Feed([]byte("$"))
	if got := wholeText(screen); !strings.HasSuffix(got, text+"$\n") {
		t.Errorf("with a prompt, the terminal ends with %q", got[max(0, len(got)-300):])
	}
}

func TestAttachToEndedSession(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `seq 100; echo ready; exit 5`)
	b.Try("wait", "s")
	for _, w := range []berthtest.Window{{}, {Cols: 100, Rows: 40}, {Cols: 40, Rows: 10}} {
		u := b.Terminal(w, "attach", "s")
		u.Exits(5)
		expectPromptAfter(t, u, linesCounting(1, 100)+"ready\n")
	}
}

// awaitSignal spins, since a shell misses a trap that comes just before it blocks in read.
const awaitSignal = "while :; do :; done"

func TestAttachWithoutDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `echo ready; read line; echo "got $line"; trap 'stty size; read line; exit 9' WINCH; echo trapped; `+awaitSignal)
	u := attachReady(b, berthtest.Window{})
	b.KillDaemon()
	u.Type("this\r")
	u.Expect("got this\ntrapped")
	u.Resize(90, 30)
	u.Expect("30 90")
	if berthtest.JSON[api.Daemon](b, "daemon", "status").Running {
		t.Error("the viewer needed a daemon")
	}
	u.Type("\r")
	u.Exits(9)
}
