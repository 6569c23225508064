package berthtest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/vt"
)

// userTitle is the window's title before berth runs.
const userTitle = "the user's title"

// A Window describes a user's terminal. The zero Window is 80x24.
type Window struct {
	Cols, Rows int
	// Host is what it says about itself.
	Host *vt.Host
	// Mute makes it answer no query.
	Mute bool
	// Env is added to the command's environment.
	Env []string
}

// A Terminal is a pty that runs one berth command, and an emulator that shows
// its output and answers its queries.
type Terminal struct {
	t             testing.TB
	cmd           *exec.Cmd
	master, slave *os.File
	cooked        *term.State
	exit          func() // waits for the command
	drained       chan struct{}
	flow          sync.Mutex // held while stalled
	drawn         bell.Bell

	mu       sync.Mutex
	screen   *vt.Terminal
	received []byte
}

// Terminal runs berth with arguments in a new terminal.
func (b *Berth) Terminal(w Window, args ...string) *Terminal {
	b.t.Helper()
	u := &Terminal{t: b.t, cmd: b.Command(args...), drained: make(chan struct{}), screen: blankScreen()}
	u.screen.SetHost(w.Host)
	blocking, slave, err := pty.Open()
	u.check(err)
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	u.check(err)
	u.check(unix.SetNonblock(fd, true)) // so that closing it ends a read
	u.master, u.slave = os.NewFile(uintptr(fd), "terminal"), slave
	u.Resize(cmp.Or(w.Cols, 80), cmp.Or(w.Rows, 24))
	u.cooked, err = term.GetState(int(slave.Fd()))
	u.check(err)

	u.cmd.Env = slices.Concat(u.cmd.Env, w.Env)
	u.cmd.Stdin, u.cmd.Stdout, u.cmd.Stderr = slave, slave, slave
	u.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	u.check(u.cmd.Start())
	u.exit = sync.OnceFunc(func() { _ = u.cmd.Wait() }) // ProcessState has the outcome
	go u.draw(w.Mute)
	b.t.Cleanup(func() {
		_ = u.cmd.Process.Kill() // it has usually exited
		u.Close()
		<-u.drained
	})
	return u
}

func blankScreen() *vt.Terminal {
	screen := vt.New(80, 24)
	screen.Feed([]byte("\x1b]2;" + userTitle + "\a"))
	return screen
}

func (u *Terminal) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u *Terminal) draw(mute bool) {
	defer close(u.drained)
	for buf := make([]byte, 64<<10); ; {
		n, err := u.master.Read(buf)
		if err != nil {
			return
		}
		u.flow.Lock()
		u.mu.Lock()
		u.received = append(u.received, buf[:n]...)
		_, answers := u.screen.Feed(buf[:n])
		if len(answers) > 0 && !mute {
			_, _ = u.master.Write(answers) // the next read reports a closed terminal
		}
		u.mu.Unlock()
		u.flow.Unlock()
		u.drawn.Ring()
	}
}

// Type sends bytes as if the user had typed them.
func (u *Terminal) Type(input string) {
	u.t.Helper()
	u.check(u.master.SetWriteDeadline(time.Now().Add(Patience)))
	defer u.master.SetWriteDeadline(time.Time{}) //nolint:errcheck // it has just worked
	_, err := u.master.WriteString(input)
	u.check(err)
}

// Resize changes the window's size.
func (u *Terminal) Resize(cols, rows int) {
	u.t.Helper()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.screen.Resize(cols, rows)
	u.check(unix.IoctlSetWinsize(int(u.slave.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)}))
}

// Signal signals the command.
func (u *Terminal) Signal(sig os.Signal) {
	u.t.Helper()
	u.check(u.cmd.Process.Signal(sig))
}

// Stall stops the terminal from reading until resume is called.
func (u *Terminal) Stall() (resume func()) {
	u.flow.Lock()
	resume = sync.OnceFunc(u.flow.Unlock)
	u.t.Cleanup(resume)
	return resume
}

// Until waits until ok accepts what the terminal shows.
func (u *Terminal) Until(what string, ok func(*vt.Terminal) bool) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	err := u.drawn.Until(ctx, func() (bool, error) {
		u.mu.Lock()
		defer u.mu.Unlock()
		return ok(u.screen), nil
	})
	if err != nil {
		u.t.Fatalf("gave up waiting for %s; the terminal shows:\n%s", what, u.Screen().Text(vt.TextOptions{}))
	}
}

// Expect waits until text is on the screen.
func (u *Terminal) Expect(text string) {
	u.t.Helper()
	u.Until(text, func(screen *vt.Terminal) bool { return strings.Contains(screen.Text(vt.TextOptions{Join: true}), text) })
}

// Screen returns a copy of the terminal's state.
func (u *Terminal) Screen() *vt.Terminal {
	u.mu.Lock()
	defer u.mu.Unlock()
	screen := vt.New(u.screen.Size())
	screen.Feed(u.screen.Snapshot())
	return screen
}

// Received returns every byte that the terminal has been sent.
func (u *Terminal) Received() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return string(u.received)
}

// Close closes the window, and returns the command's exit status.
func (u *Terminal) Close() int {
	u.master.Close()
	u.slave.Close()
	return u.Wait()
}

// Wait waits for the command, and returns its exit status.
func (u *Terminal) Wait() int {
	u.exit()
	return u.cmd.ProcessState.ExitCode()
}

// Exits waits for the command to exit with status, and checks that it left the
// terminal's settings, modes and title as it found them.
func (u *Terminal) Exits(status int) {
	u.t.Helper()
	u.exit()
	now, err := term.GetState(int(u.slave.Fd()))
	u.check(err)
	if *now != *u.cooked {
		u.t.Errorf("the terminal's settings are %+v, and were %+v", now, u.cooked)
	}
	u.slave.Close()
	<-u.drained
	screen, blank := u.Screen(), blankScreen()
	if u.cmd.ProcessState.ExitCode() != status {
		u.t.Errorf("%v, want %d; the terminal shows:\n%s", u.cmd.ProcessState, status, screen.Text(vt.TextOptions{}))
	}
	blank.Resize(screen.Size())
	screen.Feed([]byte("\x1b[H\x1b[2J\x1b[3J\x1b7")) // forget the text and the saved cursor
	if got, want := screen.Snapshot(), blank.Snapshot(); !bytes.Equal(got, want) {
		u.t.Errorf("the terminal is left in the state\n%q, want\n%q", got, want)
	}
}
