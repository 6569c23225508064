package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/vt"
)

// sizing is a script that answers each line with the line and its terminal's size.
const sizing = `stty -echo; echo ready; while read line; do echo "$line: $(stty size)"; done`

func awaitSize(t *testing.T, b *berthtest.Berth, cols, rows int) {
	t.Helper()
	berthtest.Eventually(t, fmt.Sprintf("the size %dx%d", cols, rows), func() bool {
		s := b.Show("s")
		return s.Cols == cols && s.Rows == rows
	})
}

// expectSessionScreen waits until a terminal shows what "s" does, with the same cursor.
func expectSessionScreen(b *berthtest.Berth, u *berthtest.Terminal) {
	want := berthtest.JSON[api.Screen](b, "screen", "s")
	u.Until("the session's screen:\n"+want.Text, func(got *vt.Terminal) bool {
		col, row := got.Cursor()
		return got.Text(vt.TextOptions{}) == want.Text && col == want.CursorCol && row == want.CursorRow
	})
}

func TestLastViewerSetsSize(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, "seq 100;"+sizing)
	first := attachReady(b, berthtest.Window{Cols: 100, Rows: 30})
	awaitSize(t, b, 100, 30)
	second := attachReady(b, berthtest.Window{Cols: 60, Rows: 20})
	awaitSize(t, b, 60, 20)

	first.Type("typed\r")
	second.Expect("typed: 30 100")
	expectSessionScreen(b, first)

	first.Resize(110, 35)
	awaitSize(t, b, 110, 35)
	b.Run("resize", "s", "50x10")
	first.Type("again\r")
	first.Expect("again: 35 110")

	first.Type(detachKey)
	first.Exits(0)
	awaitSize(t, b, 60, 20)
	expectSessionScreen(b, second)
}

func TestReadOnlyViewer(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, "seq 100;"+sizing)
	u := attachReady(b, berthtest.Window{Cols: 100, Rows: 40}, "--read-only")
	u.Type("ignored\r\x03")
	b.Run("type", "s", "one", "--enter")
	u.Expect("99\n100\nready\none: 24 80\n")

	// Once its window fits, it shows exactly what the session does.
	b.Run("type", "s", "\x1b[24;70Hx\x1b[99;1Htwo\x1b[3;3H", "--enter")
	b.Run("wait", "s", "--for", "24 80\n")
	u.Resize(80, 24)
	expectSessionScreen(b, u)
	u.Type(detachKey)
	u.Exits(0)
	b.Run("type", "s", "last", "--enter")
	b.Run("wait", "s", "--for", "last: 24 80")
	if log := b.Run("logs", "s"); strings.Contains(log, "ignored") {
		t.Errorf("a read-only viewer typed: %q", log)
	}
}

func TestStalledViewer(t *testing.T) {
	t.Parallel()
	const flood = 12 << 20 // more than a viewer's backlog and every buffer on its way
	b := berthtest.New(t)
	startScript(b, `echo ready; read line; yes "$1" | head -c "$2"; printf '%sthe end' "$0"; read line`,
		busyModes, strings.Repeat("flood ", 13), fmt.Sprint(flood))
	stalled, other := attachReady(b, berthtest.Window{}), attachReady(b, berthtest.Window{})
	resume := stalled.Stall()
	other.Type("\r")
	other.Expect("the end")

	resume()
	expectSessionScreen(b, stalled)
	want := other.Screen().Modes()
	stalled.Until("the program's modes", func(got *vt.Terminal) bool { return got.Modes() == want })
	if n := len(stalled.Received()); n >= flood {
		t.Errorf("the stalled viewer was sent all %d bytes, and no repaint", n)
	}
	stalled.Type(detachKey)
	stalled.Exits(0)
}

func TestSignalEndsStalledViewer(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `echo ready; read line; seq 200000; echo done; read line`)
	u := attachReady(b, berthtest.Window{})
	u.Stall()
	b.Run("keys", "s", "Enter")
	b.Run("wait", "s", "--for", "done")
	u.Signal(syscall.SIGTERM)
	if status := u.Wait(); status != 0 {
		t.Errorf("status %d, want 0", status)
	}
}

// Repainting must not pile saved titles on top of the user's.
func TestRepaintKeepsUsersTitle(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `printf '\033]2;shell\a\033[22t\033]2;editor\a';`+sizing)
	u := attachReady(b, berthtest.Window{})
	b.Run("resize", "s", "50x10")
	u.Type("back\r")
	u.Expect("back: 24 80")
	u.Type(detachKey)
	u.Exits(0)
}

func TestAttachThroughDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `printf '\033[?2004h';`+sizing)
	ctx, cancel := context.WithTimeout(t.Context(), berthtest.Patience)
	defer cancel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	peer := dialPeer(ctx, t, b)
	input, err := peer.Open(nil)
	must(err)
	var at api.Attachment
	view := api.View{Size: api.Size{Cols: 70, Rows: 15}}
	must(peer.Call(ctx, api.SessionAttach.Name, api.AttachParams{Session: "s", View: view, Input: new(input.ID())}, &at))

	output, screen, buf := peer.Inbound(at.Stdout.Stream), vt.New(70, 15), make([]byte, 4096)
	exchange := func(line, want string) {
		t.Helper()
		_, err := input.Write([]byte(line))
		must(err)
		for !strings.Contains(wholeText(screen), want) {
			n, err := output.Read(buf)
			must(err)
			screen.Feed(buf[:n])
		}
	}
	exchange("one\r", "ready\none: 15 70")
	view.Rows = 12
	must(peer.Call(ctx, api.SessionView.Name, api.ViewParams{Session: "s", Viewer: at.Viewer, View: view}, nil))
	exchange("two\r", "two: 12 70")
	if !screen.Modes().BracketedPaste {
		t.Error("the repaint lacked the program's modes")
	}
	must(peer.Call(ctx, api.SessionDetach.Name, api.DetachParams{Session: "s", Viewer: at.Viewer}, nil))
	var rest strings.Builder
	_, err = output.WriteTo(&rest)
	must(err)
	if screen.Feed([]byte(rest.String())); screen.Modes() != (vt.Modes{}) {
		t.Errorf("detaching left the modes %+v", screen.Modes())
	}
}

func TestSSHAgentFollowsLogin(t *testing.T) {
	t.Parallel()
	agent, add, keygen := need.Program(t, "ssh-agent"), need.Program(t, "ssh-add"), need.Program(t, "ssh-keygen")
	b := berthtest.New(t)
	// login starts an agent that holds one key. It runs as a session, so that it ends with the test.
	login := func(name string) berthtest.Window {
		env := "SSH_AUTH_SOCK=" + filepath.Join(b.Dir, name+".sock")
		b.Run("run", "-d", "--name", name, "--", agent, "-D", "-a", filepath.Join(b.Dir, name+".sock"))
		b.Run("wait", name, "--for", "Agent pid")
		b.Run("run", "--", "sh", "-c", `"$0" -q -t ed25519 -N '' -C "key-$2" -f "$2" && env "$3" "$1" "$2"`, keygen, add, name, env)
		return berthtest.Window{Env: []string{env}}
	}
	u := b.Terminal(login("monday"), "run", "--name", "s", "--", "sh", "-c", `echo ready; while read line; do echo "$line: $("$0" -l | cut -d' ' -f3)"; done`, add)
	u.Expect("ready")
	u.Type("first\r")
	u.Expect("first: key-monday")
	u.Close()
	b.Run("stop", "monday")

	u = attachReady(b, login("tuesday"))
	u.Type("second\r")
	u.Expect("second: key-tuesday")

	// Neither a watcher nor a login without an agent takes it away.
	attachReady(b, login("guest"), "--read-only")
	attachReady(b, berthtest.Window{}).Type("third\r")
	u.Expect("third: key-tuesday")
}
