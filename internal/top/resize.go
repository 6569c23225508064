package top

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"
)

// resizes stands in for Bubble Tea's own listener, which races with the
// terminal's return if the window changes while another program has it.
type resizes chan os.Signal

func (r resizes) takeOver() {
	signal.Reset(syscall.SIGWINCH)
	signal.Notify(r, syscall.SIGWINCH)
}

func (r resizes) follow(ctx context.Context, send func(tea.Msg)) {
	defer signal.Stop(r)
	for {
		select {
		case <-ctx.Done():
			return
		case <-r:
			if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
				send(tea.WindowSizeMsg{Width: width, Height: height})
			}
		}
	}
}
