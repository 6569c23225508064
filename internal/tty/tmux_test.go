package tty

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/keys"
	"github.com/berth/berth/internal/need"
)

// In a real terminal the probe prints nothing and its answers are swallowed;
// keys then arrive as package keys encodes them, until the detach key.
func TestInTmux(t *testing.T) {
	program, dir := need.Program(t, "tmux"), t.TempDir()
	tmux := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(program, append([]string{"-S", "socket", "-f", os.DevNull}, args...)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %s: %v\n%s", args[0], err, out)
		}
		return string(out)
	}
	fifo := filepath.Join(dir, "input")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	input, err := os.OpenFile(fifo, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	_ = input.SetReadDeadline(time.Now().Add(30 * time.Second)) // not on every system

	const applicationKeys = "\x1b[?1h\x1b="
	tmux("new-session", "-d", "sh", "-c", `stty raw -echo; printf %s "$0"; exec cat >input`, applicationKeys+Probe)
	defer tmux("kill-server")

	in, buf := NewInput(key(`C-\`)), make([]byte, 4096)
	var got, want string
	read := func() (detach bool) {
		n, err := input.Read(buf)
		if err != nil {
			t.Fatalf("%v, after %q", err, got)
		}
		forward, detach := in.Filter(buf[:n])
		got += string(forward)
		return detach
	}
	for complete := false; !complete; _, complete = in.Report() {
		read()
	}
	if screen := strings.TrimSpace(tmux("capture-pane", "-p")); screen != "" {
		t.Errorf("the probe printed %q", screen)
	}

	names := strings.Fields(`a Z C-c M-x C-M-x C-Space C-_ Enter M-Enter Tab BTab BSpace Escape Space Up Left C-M-Up
		S-Right C-Home IC DC PPage C-NPage F1 F2 F3 F4 S-F4 F5 F6 F7 F8 F9 F10 F11 M-F12 KP0 KP9 KP. KP/ KP* KP- KP+ KPEnter`)
	for _, name := range names {
		want += string(key(name).Encode(keys.Modes{AppCursor: true, AppKeypad: true}))
	}
	tmux(append(append([]string{"send-keys"}, names...), `C-\`)...)
	for !read() {
	}
	if got != want {
		t.Errorf("forwarded\n%q, want\n%q", got, want)
	}
}
