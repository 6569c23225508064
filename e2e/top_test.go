package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/vt"
)

// startAsker starts an idle ACP agent, which a prompt with ASK in it blocks on two questions in turn.
func startAsker(t *testing.T, b *berthtest.Berth, name string) {
	t.Helper()
	script, err := filepath.Abs("testdata/headless/acp.sh")
	if err != nil {
		t.Fatal(err)
	}
	b.Run("run", "-d", "--name", name, "--agent", "acp", "--", "sh", script)
	b.Run("wait", name, "--idle")
}

func blockAsker(t *testing.T, b *berthtest.Berth, name string) {
	t.Helper()
	if _, stderr, status := b.Try("prompt", name, "ASK", "--wait"); status != 3 {
		t.Fatalf("%s is not blocked: %d, %s", name, status, stderr)
	}
}

// loseSession kills a session's holder.
func loseSession(t *testing.T, b *berthtest.Berth, name string) {
	t.Helper()
	if err := syscall.Kill(*b.Show(name).HolderPID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	berthtest.Eventually(t, name+" to be lost", func() bool { return b.Show(name).Status == api.Lost })
}

var topRow = regexp.MustCompile(`(?m)^(❯| ) [▲?●○×·] (\S+) +(\S+)`)

// expectRows waits until top lists exactly these rows, each as NAME:STATE with ❯ before the selected one.
func expectRows(u *berthtest.Terminal, want string) {
	u.Until("the rows "+want, func(screen *vt.Terminal) bool {
		var rows []string
		for _, row := range topRow.FindAllStringSubmatch(screen.Text(vt.TextOptions{}), -1) {
			rows = append(rows, strings.TrimSpace(row[1])+row[2]+":"+row[3])
		}
		return strings.Join(rows, " ") == want
	})
}

func TestTopPutsAttentionFirstAndKeepsTheSelection(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "--name", "done", "--", "true")
	b.Run("run", "-d", "--name", "gone", "--", "cat")
	startAsker(t, b, "first")
	startAsker(t, b, "second")
	b.Run("run", "-d", "--name", "plain", "--", "cat")
	u := b.Terminal(berthtest.Window{}, "top")
	expectRows(u, "❯plain:running second:idle first:idle gone:running done:exited")

	loseSession(t, b, "gone")
	blockAsker(t, b, "first")
	blockAsker(t, b, "second")
	expectRows(u, "first:blocked second:blocked gone:lost ❯plain:running done:exited")
	u.Expect("2 blocked  1 lost")
	u.Expect(b.Show("first").ActivityReason)

	b.KillDaemon()
	b.Run("rm", "done")
	b.Run("type", "plain", "after the crash")
	expectRows(u, "first:blocked second:blocked gone:lost ❯plain:running")
	u.Expect("after the crash")

	// A new question goes to the back of the line, and the selection with it.
	u.Type("g")
	u.Expect("2 No")
	u.Type("a2\r")
	expectRows(u, "second:blocked ❯first:blocked gone:lost plain:running")
	u.Type("a1\r")
	expectRows(u, "second:blocked gone:lost ❯first:idle plain:running")
	u.Type("pa prompt from top\r")
	berthtest.Eventually(t, "the prompt", func() bool { return strings.Contains(b.Run("history", "first"), "a prompt from top") })

	u.Type("/LOST\r")
	expectRows(u, "❯gone:lost")
	u.Type("r")
	u.Expect("No session matches")
	u.Type("/\x15gone\r")
	expectRows(u, "❯gone:running")
	u.Type("q")
	u.Exits(0)
}

func TestTopAttachesAndComesBack(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, recording, busyModes)
	u := b.Terminal(berthtest.Window{}, "top")
	attach := func(text string) {
		u.Type("\r")
		u.Until("the session", func(screen *vt.Terminal) bool { return screen.Title() == "busy" })
		u.Type(text)
	}
	expectRows(u, "❯s:running")
	attach("q1")
	expectInput(t, b, "q1")
	u.Resize(100, 30)
	u.Type(detachKey)
	expectRows(u, "❯s:running")
	u.Expect(strings.Repeat(" ", 70) + "1/1")

	attach("2")
	expectInput(t, b, "q12")
	b.Run("stop", "s")
	expectRows(u, "❯s:stopped")
	u.Type("q")
	u.Exits(0)
}

func TestTopLaunchesTypesAndStops(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := b.Terminal(berthtest.Window{}, "top")
	u.Expect("No sessions yet")
	u.Type("nno-such-program\r")
	u.Expect(`command not found: "no-such-program"`)
	u.Type(`n--name loud sh -c 'tr a-z "A-Z"'` + "\r")
	expectRows(u, "❯loud:running")
	u.Type("n--name other cat\r")
	expectRows(u, "❯other:running loud:running")
	u.Type("jp\x1b[200~pasted\x1b[201~ words\r")
	u.Expect("PASTED WORDS")

	u.Type("s")
	u.Expect("Stop loud? y/n")
	u.Type("nksy")
	expectRows(u, "loud:running ❯other:stopped")
	u.Type("kry")
	u.Expect("restarted loud")
	if run := b.Show("loud").Run; run != 2 {
		t.Errorf("loud is in run %d", run)
	}
	u.Type("?")
	u.Expect(`C-\ returns to this list`)
	u.Type("x\x03")
	u.Exits(0)
}

func TestTopShowsTextAsTextInAnyWindow(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	const hostile = "\x1b]52;c;aGk=\a\u009b31m\u202e"
	b.Run("run", "--name", "piped", "--", "printf", "%s漢字 end\n", hostile)
	b.Run("run", "-d", "--name", "wide", "--", "sh", "-c", "printf '"+strings.Repeat("漢", 39)+"'; cat")
	u := b.Terminal(berthtest.Window{Env: []string{"NO_COLOR=yes"}}, "top")
	expectRows(u, "❯wide:running piped:exited")
	u.Expect(" " + strings.Repeat("漢", 39))
	for row := range strings.Lines(u.Screen().Text(vt.TextOptions{Join: true})) {
		if displaywidth.String(row) > 80 {
			t.Errorf("a row wraps: %s", row)
		}
	}
	u.Type("j\r")
	u.Expect("esc back")
	u.Expect("漢字 end")
	u.Type("\r")

	for _, size := range [][2]int{{1, 1}, {3, 2}, {200, 3}, {5, 60}} {
		u.Resize(size[0], size[1])
		u.Type("/\r")
	}
	u.Resize(30, 1)
	expectRows(u, "❯piped:exited")
	u.Resize(30, 5)
	expectRows(u, "wide:running ❯piped:exited")
	u.Type("q")
	u.Exits(0)
	if found := regexp.MustCompile("\x1b]52|\u009b|\u202e|\x1b\\[([0-9]+;)*[349][0-8][;m]").FindString(u.Received()); found != "" {
		t.Errorf("the terminal got %q", found)
	}
}

func TestTopNeedsATerminal(t *testing.T) {
	t.Parallel()
	if _, stderr, status := berthtest.New(t).Try("top"); status != 2 || !strings.Contains(stderr, "berth ls") {
		t.Errorf("exit %d: %s", status, stderr)
	}
}

func TestTheAttentionCommandRunsOnceForEachTransition(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	holds := func(path, want string) {
		t.Helper()
		berthtest.Eventually(t, want+" in "+path, func() bool {
			text, _ := os.ReadFile(path)
			return strings.Contains(string(text), want)
		})
	}
	told, log := filepath.Join(b.Dir, "told"), filepath.Join(b.Home, "daemon.log")
	startAsker(t, b, "agent")
	for _, name := range []string{"gone", "failing", "slow"} {
		b.Run("run", "-d", "--name", name, "--", "cat")
	}
	configureBerth(t, b, `[attention]
command = ["sh", "-c", 'cat >input; echo "$BERTH_ATTENTION $BERTH_ATTENTION_NAME $BERTH_ATTENTION_REASON$BERTH_SESSION$EXTRA" >>told']
[env]
EXTRA = "!"`)
	blockAsker(t, b, "agent")
	first := b.Show("agent")
	want := "blocked agent " + first.ActivityReason + "!\n"
	holds(told, want)
	holds(filepath.Join(b.Dir, "input"), `"question":{"id":"`+first.Question.ID+`"`)

	// The next daemon tells what happened while there was none, and nothing twice.
	holder := *b.Show("gone").HolderPID
	b.KillDaemon()
	if err := syscall.Kill(holder, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if now := b.Show("agent"); !now.ActivityAt.Equal(first.ActivityAt) || !now.ActivityAt.After(now.StartedAt) {
		t.Errorf("blocked since %v, and before the crash since %v", now.ActivityAt, first.ActivityAt)
	}
	want += "lost gone its holder vanished!\n"
	holds(told, "lost gone")
	b.Run("answer", "agent", "deny")
	b.Try("wait", "agent", "--idle")
	second := "blocked agent " + b.Show("agent").ActivityReason + "!\n"
	holds(told, second)
	if got, _ := os.ReadFile(told); string(got) != want+second {
		t.Errorf("told\n%swant\n%s", got, want+second)
	}

	configureBerth(t, b, `attention.command = ["sh", "-c", "echo no display >&2; exit 9"]`)
	loseSession(t, b, "failing")
	holds(log, "exit status 9: no display")
	configureBerth(t, b, `attention = {command = ["sh", "-c", "sleep 600 & wait"], timeout = "50ms"}`)
	loseSession(t, b, "slow")
	holds(log, "sh was killed after 50ms")
}
