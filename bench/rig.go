package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"
)

// Every terminal has this size.
const cols, rows = 120, 40

// tmux keeps as much history as berth, and draws nothing but the pane.
const tmuxConfig = `
set -g history-limit 10000
set -g status off
set -s escape-time 0
set -s exit-empty off
`

// A rig is a scratch folder with a berth daemon and a tmux server of its own.
type rig struct {
	dir, binary string
	env         []string
}

func withRig(binary string, suite func(*rig)) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	r := &rig{dir: must(os.MkdirTemp("", "berth-bench")), binary: binary}
	defer os.RemoveAll(r.dir)
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "BERTH_HOME=" + filepath.Join(r.dir, "state"),
		"SHELL=/bin/sh", "TERM=xterm-256color", "LANG=C.UTF-8",
	}
	check(os.WriteFile(filepath.Join(r.dir, "tmux.conf"), []byte(tmuxConfig), 0o600))
	run(r.tmux("start-server"))
	defer run(r.tmux("kill-server"))
	run(r.berth("daemon", "start"))
	defer run(r.berth("daemon", "stop"))
	defer r.clear()
	suite(r)
	return nil
}

func (r *rig) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Dir = r.env, r.dir
	return cmd
}

func (r *rig) berth(args ...string) *exec.Cmd { return r.command(r.binary, args...) }

func (r *rig) tmux(args ...string) *exec.Cmd {
	return r.command("tmux", slices.Concat([]string{"-S", "tmux.sock", "-f", "tmux.conf"}, args)...)
}

// berthDetached and tmuxDetached start a session with no viewer.
func (r *rig) berthDetached(command ...string) *exec.Cmd {
	return r.berth(slices.Concat([]string{"run", "-d", "--size", fmt.Sprint(cols, "x", rows), "--"}, command)...)
}

func (r *rig) tmuxDetached(command ...string) *exec.Cmd {
	return r.tmux(slices.Concat([]string{"new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows)}, command)...)
}

// run runs a command that must succeed, and returns its output.
func run(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Errorf("%v: %w: %s", cmd.Args, err, out))
	}
	return strings.TrimSpace(string(out))
}

type session struct {
	ID        string
	HolderPID int
}

func (r *rig) sessions() (list []session) {
	check(json.Unmarshal([]byte(run(r.berth("ls", "--json"))), &list))
	return list
}

// clear ends and removes all of berth's sessions.
func (r *rig) clear() {
	for _, s := range r.sessions() {
		run(r.berth("stop", s.ID))
	}
	run(r.berth("prune"))
}

// text writes a file of at least size bytes: lines of about 80 columns of words.
func (r *rig) text(name string, size int) {
	random := rand.New(rand.NewPCG(1, 2))
	var b bytes.Buffer
	for b.Len() < size {
		for end := b.Len() + 74; b.Len() < end; b.WriteByte(' ') {
			for range 2 + random.IntN(8) {
				b.WriteByte(byte('a' + random.IntN(26)))
			}
		}
		b.WriteString(".\n")
	}
	check(os.WriteFile(filepath.Join(r.dir, name), b.Bytes(), 0o600))
}

// A terminal is a command on a pty, read with plain blocking calls. It answers
// the one query that every terminal does, and draws nothing.
type terminal struct {
	cmd    *exec.Cmd
	master *os.File
	fd     int
	buf    []byte
}

func open(cmd *exec.Cmd) *terminal {
	master := must(pty.StartWithSize(cmd, &pty.Winsize{Cols: cols, Rows: rows}))
	t := &terminal{cmd: cmd, master: master, fd: int(master.Fd()), buf: make([]byte, 64<<10)}
	check(syscall.SetNonblock(t.fd, false))
	return t
}

func (t *terminal) write(text string) { must(syscall.Write(t.fd, []byte(text))) }

// read returns the next output, or nil at its end.
func (t *terminal) read() []byte {
	n, err := syscall.Read(t.fd, t.buf)
	for errors.Is(err, syscall.EINTR) {
		n, err = syscall.Read(t.fd, t.buf)
	}
	if n <= 0 {
		return nil
	}
	if bytes.Contains(t.buf[:n], []byte("\x1b[c")) {
		t.write("\x1b[?62;22c")
	}
	return t.buf[:n]
}

// await reads until the output has the byte c.
func (t *terminal) await(c byte) {
	for p := t.read(); bytes.IndexByte(p, c) < 0; p = t.read() {
		if p == nil {
			panic(fmt.Errorf("%v ended before it printed %q", t.cmd.Args, c))
		}
	}
}

// drain reads until the command ends, and returns how much it printed.
func (t *terminal) drain() (total int) {
	for p := t.read(); p != nil; p = t.read() {
		total += len(p)
	}
	check(t.cmd.Wait())
	t.master.Close()
	return total
}

// close hangs up.
func (t *terminal) close() {
	t.master.Close()
	_ = t.cmd.Wait() // a hang-up is how it ends
}
