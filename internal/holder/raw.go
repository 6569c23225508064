package holder

import (
	"context"
	"time"

	"golang.org/x/sys/unix"
)

// bareWindow is how far a bare, lossless program may get ahead of its reader.
const bareWindow = 64 << 10

// window returns how much of a lossless program's output may be unacknowledged.
func (h *holder) window() int64 {
	if h.spec.Bare {
		return min(bareWindow, h.spec.LogLimit/2)
	}
	return min(losslessWindow, h.spec.LogLimit/2)
}

// endInput gives the program the end of its input, for good. A terminal cannot
// be half closed, and one C-d is spent on a single read or lost to a change of
// modes, so there C-d is pressed again whenever the last has been taken.
func (h *holder) endInput() {
	if h.term == nil {
		_ = h.withTurn(context.Background(), h.stdin.Close) // it may be closed already
		return
	}
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case <-h.tree.Exited():
			return
		case <-time.After(pause):
		}
		if !h.inputWaits() && h.withTurn(context.Background(), func() error { return h.write([]byte{'D' & 0x1f}) }) != nil {
			return
		}
	}
}

// inputWaits reports whether a read of the program's terminal would return at once.
func (h *holder) inputWaits() (waits bool) {
	_ = control(h.slave, func(fd int) error { // a closed terminal fails the write instead
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, 0)
		waits = fds[0].Revents&unix.POLLIN != 0
		return err
	})
	return waits
}
