package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/tty"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

const (
	// probeWait is how long an attach waits for the terminal to describe itself.
	// A later answer is passed on when it comes.
	probeWait = 100 * time.Millisecond
	// launchProbeWait takes its place for a new program, which asks for the
	// terminal's colours once, as it starts. It allows for a slow link.
	launchProbeWait = time.Second
	// detachWait is how long each step of leaving may take, should the holder
	// be frozen or the terminal stalled.
	detachWait = time.Second

	saveTitle, restoreTitle = "\x1b[22;0t", "\x1b[23;0t"
)

// attachTerminal shows a terminal session until it ends or the user detaches.
// However it returns, the user's terminal is left as a shell expects it.
func (a *app) attachTerminal(ctx context.Context, session api.Session, f attachFlags, opts client.AttachOptions) (*client.Attachment, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGTSTP)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

	console, err := tty.Open(os.Stdin, os.Stdout, a.config.Attach.DetachKey.Key, os.Getenv("TERM_PROGRAM"))
	if err != nil {
		return nil, err
	}
	defer console.Close()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	go func() { // the detach key also ends any wait for the daemon or the holder
		select {
		case <-console.Detached():
			leave()
		case <-ctx.Done():
		}
	}()
	if isTerminal(os.Stdout) {
		tell(console, saveTitle)
		defer tell(console, restoreTitle)
	}
	wait, reported := probeWait, console.Reported()
	if f.launched {
		wait = launchProbeWait
	}
	select {
	case <-reported:
		reported = nil
	case <-time.After(wait):
	case <-ctx.Done():
	}
	view := func() api.View {
		report := console.Report()
		v := api.View{Terminal: &api.Terminal{Colors: report.Colors, Kitty: report.Kitty, Modes: report.Modes}}
		v.Terminal.CellWidth, v.Terminal.CellHeight = cellSize()
		if !f.keepSize {
			v.Size = terminalSize()
		}
		return v
	}

	opts.View = view()
	at, err := a.client.Attach(ctx, session.Ref(), &opts)
	if err != nil && ctx.Err() != nil {
		return nil, errDetached
	} else if err != nil {
		return nil, err
	}
	defer at.Close()
	input := tty.NewQueue(at)
	console.Forward(input)
	copied := make(chan error, 1)
	go func() { copied <- at.Copy(context.WithoutCancel(ctx), console, nil) }()
	go func() { // one at a time and with no deadline, so that the last size is the one that stays
		for {
			select {
			case <-resized:
			case <-reported:
				reported = nil
			case <-ctx.Done():
				return
			}
			_ = at.SetView(ctx, view()) // a session that is ending has no use for it
		}
	}()

	select {
	case err := <-copied:
		if err != nil {
			reset(console)
			return at, a.explainBreak(ctx, at, err)
		}
		return at, nil
	case <-ctx.Done():
		within(detachWait, input.Drain)
		return nil, detach(at, console, copied)
	}
}

// explainBreak says why a viewer's stream broke, unless the session's own end explains it.
func (a *app) explainBreak(ctx context.Context, at *client.Attachment, err error) error {
	if errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EPIPE) { // the terminal is gone
		return errDetached
	}
	soon, cancel := context.WithTimeout(ctx, 5*detachWait)
	defer cancel()
	if _, waited := at.Wait(soon); waited == nil {
		return nil
	}
	return wire.Errorf(api.CodeUnavailable, "lost the connection to %s (%v); attach again", at.Session.Name, err)
}

// detach has the holder clean the terminal up, or else does what it can without.
func detach(at *client.Attachment, console *tty.Console, copied <-chan error) error {
	ctx, cancel := context.WithTimeout(context.Background(), detachWait)
	defer cancel()
	_ = at.Detach(ctx) // the stream's end is the answer that counts
	select {
	case err := <-copied:
		if err == nil {
			return errDetached
		}
	case <-ctx.Done():
		at.Close()
	}
	reset(console)
	return errDetached
}

func reset(console *tty.Console) { tell(console, vt.Reset+"\r\n") }

// tell writes to a terminal that may be stalled or gone.
func tell(console *tty.Console, text string) {
	within(detachWait, func() { _, _ = console.Write([]byte(text)) })
}

// within waits for do, but no longer than limit. It is for writes that
// nothing can interrupt, such as those to a stalled terminal.
func within(limit time.Duration, do func()) {
	done := make(chan struct{})
	go func() {
		do()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func window() unix.Winsize {
	if w, err := unix.IoctlGetWinsize(int(os.Stdout.Fd()), unix.TIOCGWINSZ); err == nil && w.Col > 0 && w.Row > 0 {
		return *w
	}
	return unix.Winsize{}
}

// terminalSize returns the size of the user's terminal, or none.
func terminalSize() api.Size {
	w := window()
	return api.Size{Cols: min(int(w.Col), api.MaxCells), Rows: min(int(w.Row), api.MaxCells)}
}

func cellSize() (width, height int) {
	w := window()
	return int(w.Xpixel / max(w.Col, 1)), int(w.Ypixel / max(w.Row, 1))
}
