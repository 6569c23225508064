package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/vt"
)

// A tmuxWindow is a shell in a tmux server of its own.
type tmuxWindow struct {
	t      *testing.T
	b      *berthtest.Berth
	socket string
}

func openTmux(t *testing.T, b *berthtest.Berth, socket string) tmuxWindow {
	w := tmuxWindow{t, b, socket}
	w.do("new-session", "-d", "-x", "90", "-y", "25", "env", "PS1=prompt>", "sh")
	t.Cleanup(func() { _ = w.command("kill-server").Run() }) // the test may have closed it
	w.expect("prompt>")
	return w
}

func (w tmuxWindow) command(args ...string) *exec.Cmd {
	cmd := exec.Command(need.Program(w.t, "tmux"), append([]string{"-S", filepath.Join(w.b.Dir, w.socket), "-f", os.DevNull}, args...)...)
	cmd.Env, cmd.Dir = w.b.Env, w.b.Dir
	return cmd
}

func (w tmuxWindow) do(args ...string) string {
	w.t.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

func (w tmuxWindow) expect(text string) {
	w.t.Helper()
	var screen string
	defer func() {
		if !strings.Contains(screen, text) {
			w.t.Logf("tmux shows:\n%s", screen)
		}
	}()
	berthtest.Eventually(w.t, text, func() bool {
		screen = w.do("capture-pane", "-p")
		return strings.Contains(screen, text)
	})
}

// modes returns the modes that tmux can tell of.
func (w tmuxWindow) modes() string {
	return w.do("display", "-p", "alt #{alternate_on} cursor #{cursor_flag} keys #{keypad_cursor_flag}#{keypad_flag} "+
		"mouse #{mouse_any_flag}#{mouse_button_flag}#{mouse_sgr_flag} region #{scroll_region_upper}-#{scroll_region_lower} title #{pane_title}")
}

// state returns the screen with its styles, the cursor and the modes.
func (w tmuxWindow) state() string {
	// tmux spells an erased cell and a plain space differently, though they look the same.
	cells := vt.New(90, 26)
	cells.Feed([]byte(strings.ReplaceAll(w.do("capture-pane", "-p", "-e"), "\n", "\r\n")))
	return cells.Text(vt.TextOptions{ANSI: true}) + w.do("display", "-p", "#{cursor_x},#{cursor_y}") + w.modes()
}

func TestVimOutlivesTerminalDaemonAndUpgrade(t *testing.T) {
	t.Parallel()
	need.Program(t, "vim")
	b := berthtest.New(t)
	bin := filepath.Join(b.Dir, "bin")
	b.Binary, b.Env = filepath.Join(bin, "berth"), append(b.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	install := func(version string) {
		script := `mkdir -p "$1" && cp "$0" "$1/new" && mv "$1/new" "$1/berth"`
		if out, err := exec.Command("sh", "-c", script, berthtest.Release(t, version), bin).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	install("1.0.0")
	const vimrc = "set nocompatible encoding=utf-8 number mouse=a title laststatus=2 noswapfile viminfo= noshowcmd\n"
	if err := os.WriteFile(filepath.Join(b.Dir, ".vimrc"), []byte(vimrc), 0o600); err != nil {
		t.Fatal(err)
	}

	first := openTmux(t, b, "first")
	first.do("send-keys", "berth run -- vim notes", "Enter")
	first.expect("All")
	first.do("send-keys", "ifirst line", "Enter", "漢字 and é", "Enter", "unsaved")
	first.expect("unsaved")
	// vim is at rest once the window has caught up with a log that no longer grows.
	var before, log string
	berthtest.Eventually(t, "vim to be at rest", func() bool {
		state, output := first.state(), b.Run("logs", "vim")
		same := state == before && output == log
		before, log = state, output
		return same && strings.Contains(state, "notes + ") && strings.Contains(state, "\n11,2\n") && strings.Contains(state, "cursor 1")
	})
	pid, text := *b.Show("vim").PID, first.do("capture-pane", "-p")

	first.do("kill-server")
	if !b.KillDaemon() {
		t.Fatal("there was no daemon")
	}
	install("1.1.0")

	second := openTmux(t, b, "second")
	clean := second.modes()
	second.do("send-keys", "berth attach; echo status $?", "Enter")
	var after string
	defer func() {
		if t.Failed() {
			t.Logf("before:\n%s\nafter:\n%s", before, after)
		}
	}()
	berthtest.Eventually(t, "vim as it was", func() bool {
		after = second.state()
		return after == before
	})
	if daemon := berthtest.JSON[api.Daemon](b, "daemon", "status"); *daemon.Version != "1.1.0" || *b.Show("vim").PID != pid {
		t.Errorf("the daemon is %s, and vim's pid went from %d to %d", *daemon.Version, pid, *b.Show("vim").PID)
	}

	second.do("send-keys", " no more", "Escape", ":wq", "Enter")
	second.expect("status 0")
	if modes := second.modes(); modes != clean {
		t.Errorf("the terminal is left with\n%swant\n%s", modes, clean)
	}
	if notes, _ := os.ReadFile(filepath.Join(b.Dir, "notes")); string(notes) != "first line\n漢字 and é\nunsaved no more\n" {
		t.Errorf("the file has %q", notes)
	}
	whole, replay := b.Run("logs", "vim"), vt.New(90, 25)
	if !strings.HasPrefix(whole, log) || !strings.Contains(whole[len(log):], "written") || int64(len(whole)) != b.Show("vim").OutputBytes {
		t.Errorf("the log went from\n%q to\n%q", log, whole)
	}
	if replay.Feed([]byte(log)); replay.Text(vt.TextOptions{}) != text {
		t.Errorf("the log replays as\n%s", replay.Text(vt.TextOptions{}))
	}
}
