package vt

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/need"
)

// job is input for an emulator.
type job struct {
	name       string
	Cols, Rows int
	Input      []byte
	ResizeTo   int
}

// picture is what an emulator shows after a job.
type picture struct {
	Lines                                                  []string // scrollback and screen, with "‹fg,bg,attrs›" where the style changes
	Col, Row                                               int
	Title, Replies                                         string
	Alt, AppCursor, AppKeypad, Insert, Origin, Wrap, Mouse bool
	Paste, Focus                                           bool
}

// A peer is an independent emulator.
type peer struct {
	name string
	play func(*testing.T, []job) []picture
	// see returns the picture that the peer should give for a state.
	see func(*Terminal) picture
	// quirk reports whether the peer is known to treat an operation in another way.
	quirk func(*Terminal, string) bool
}

var peers = []peer{
	{"xterm.js", playXterm, see, xtermQuirk},
	{"tmux", playTmux, seeLikeTmux, tmuxQuirk},
}

func see(t *Terminal) picture {
	t.expandAll()
	m := t.Modes()
	p := picture{
		Col: t.x, Row: t.y, Title: t.title, Alt: m.AltScreen, AppCursor: m.AppCursor, AppKeypad: m.AppKeypad,
		Insert: t.modes&modeInsert != 0, Origin: t.origin, Wrap: t.modes&modeNoWrap == 0,
		Mouse: t.modes&mouseEvents != 0, Paste: m.BracketedPaste, Focus: m.Focus,
	}
	add := func(r *row) {
		var line []byte
		pen := ""
		for x := 0; x < t.cols; x += r.width(x) {
			if look := r.at(x).look(); look != pen {
				line, pen = fmt.Appendf(line, "‹%s›", look), look
			}
			line = t.appendText(line, r.at(x))
		}
		p.Lines = append(p.Lines, string(line))
	}
	if !m.AltScreen {
		t.replay(t.history, add)
	}
	for i := range t.scr.rows {
		add(&t.scr.rows[i])
	}
	return p
}

func (s style) look() string {
	attrs := s.attrs &^ underlines
	if s.attrs&underlines != 0 {
		attrs |= underline
	}
	if s.fg == 0 && s.bg == 0 && attrs == 0 {
		return ""
	}
	return fmt.Sprintf("%s,%s,%d", s.fg.look(), s.bg.look(), attrs)
}

func (c color) look() string {
	switch {
	case c >= direct:
		return fmt.Sprintf("#%06x", c-direct)
	case c >= indexed:
		return fmt.Sprint(c - indexed)
	case c >= basic:
		return fmt.Sprint(c - basic)
	}
	return "-1"
}

func output(t *testing.T, dir string, stdin []byte, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, need.Program(t, args[0]), args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "SHELL=/bin/sh", "TMUX=")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// stale reports whether target is missing, or older than source.
func stale(target, source string) bool {
	a, errA := os.Stat(target)
	b, errB := os.Stat(source)
	return errA != nil || errB != nil || a.ModTime().Before(b.ModTime())
}

func playXterm(t *testing.T, jobs []job) []picture {
	const dir, script = "testdata/xterm/", "node_modules/.build/render.js"
	need.Program(t, "node")
	if stale(dir+"node_modules/.package-lock.json", dir+"package-lock.json") {
		output(t, dir, nil, "npm", "ci", "--include=dev", "--no-audit", "--no-fund")
	}
	if stale(dir+script, dir+"render.ts") {
		output(t, dir, nil, "npm", "run", "build")
	}
	in, err := json.Marshal(jobs)
	if err != nil {
		t.Fatal(err)
	}
	var pictures []picture
	if err := json.Unmarshal([]byte(output(t, dir, in, "node", script)), &pictures); err != nil {
		t.Fatal(err)
	}
	if len(pictures) != len(jobs) {
		t.Fatalf("got %d pictures for %d jobs", len(pictures), len(jobs))
	}
	return pictures
}

// seeLikeTmux leaves out what tmux does not report, and its scrollback, which
// also takes rows from cleared screens and from scroll regions.
func seeLikeTmux(t *Terminal) picture {
	p := see(t)
	p.Lines, p.Title, p.Paste, p.Focus = nil, "", false, false
	for _, r := range t.scr.rows {
		p.Lines = append(p.Lines, inked(t, r))
	}
	return p
}

// inked describes a row up to its last character. tmux does not capture the
// colours of the erased cells after that.
func inked(t *Terminal, r row) string {
	for n := len(r.cells); n > 0 && (r.cells[n-1].empty() || r.cells[n-1].r == ' '); n-- {
		r.cells = r.cells[:n-1]
	}
	one := Terminal{cols: len(r.cells), scr: &screen{rows: []row{r}}, clusters: t.clusters}
	return see(&one).Lines[0]
}

func playTmux(t *testing.T, jobs []job) []picture {
	dir := t.TempDir()
	tmux := func(args ...string) string {
		t.Helper()
		return output(t, dir, nil, append([]string{"tmux", "-u", "-S", "socket", "-f", os.DevNull}, args...)...)
	}
	tmux("new-session", "-d", "cat", ";", "set", "-g", "status", "off")
	defer tmux("kill-server")

	var pictures []picture
	for i, j := range jobs {
		name := fmt.Sprint("job", i)
		// tmux has read everything once it has answered the query at the end.
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "%s\x1b[5n", j.Input), 0o600); err != nil {
			t.Fatal(err)
		}
		script := "stty raw -echo; cat " + name + "; head -c 4 >/dev/null; tmux -S socket wait-for -S " + name + "; exec cat"
		lines := strings.Split(tmux(
			"new-session", "-d", "-s", name, "-x", fmt.Sprint(j.Cols), "-y", fmt.Sprint(j.Rows), script, ";",
			"wait-for", name, ";",
			"display", "-p", "-t", name, "#{cursor_x} #{cursor_y} #{alternate_on} #{keypad_cursor_flag} #{keypad_flag} "+
				"#{insert_flag} #{origin_flag} #{wrap_flag} #{mouse_any_flag}", ";",
			"capture-pane", "-p", "-e", "-N", "-t", name, ";",
			"kill-session", "-t", name), "\n")
		var p picture
		if _, err := fmt.Sscan(lines[0], &p.Col, &p.Row, &p.Alt, &p.AppCursor, &p.AppKeypad, &p.Insert, &p.Origin, &p.Wrap, &p.Mouse); err != nil {
			t.Fatalf("%q: %v", lines[0], err)
		}
		p.Col = min(p.Col, j.Cols-1)
		// A capture is text and SGR, with line drawing between SO and SI.
		captured := New(maxSize, j.Rows)
		feed(captured, "\x1b)0"+strings.Join(lines[1:1+j.Rows], "\r\n"))
		p.Lines = seeLikeTmux(captured).Lines
		pictures = append(pictures, p)
	}
	return pictures
}
