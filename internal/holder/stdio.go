package holder

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/vt"
)

// An opener opens a new terminal.
type opener func() (master, slave *os.File, err error)

// openStdio makes the program's terminal or pipes, and returns the program's ends.
func (h *holder) openStdio(open opener) (stdio [3]*os.File, err error) {
	if h.spec.Mode == api.TTY {
		master, slave, err := openTerminal(open, h.spec.Size, h.spec.Terminal)
		if err != nil {
			return stdio, fmt.Errorf("open a terminal: %w", err)
		}
		h.stdin, h.slave, h.outputs = master, slave, []*output{{src: master}}
		h.term = vt.NewResident(h.spec.Size.Cols, h.spec.Size.Rows)
		return [3]*os.File{slave, slave, slave}, nil
	}
	h.outputs = []*output{{}, {}}
	if stdio[0], h.stdin, err = os.Pipe(); err != nil {
		return stdio, err
	}
	for s, o := range h.outputs {
		if o.src, stdio[1+s], err = os.Pipe(); err != nil {
			return stdio, err
		}
	}
	return stdio, nil
}

// openTerminal returns a new terminal whose master takes deadlines.
func openTerminal(open opener, size api.Size, shownOn *api.Terminal) (master, slave *os.File, err error) {
	blocking, slave, err := open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, nil, err
	}
	modes, err := unix.IoctlGetTermios(int(slave.Fd()), getTermios)
	if err != nil {
		return nil, nil, err
	}
	modes.Iflag |= unix.IUTF8 // so that Backspace takes back a whole character
	if err := unix.IoctlSetTermios(int(slave.Fd()), setTermios, modes); err != nil {
		return nil, nil, err
	}
	master = os.NewFile(uintptr(fd), "terminal")
	return master, slave, setWindow(master, size, shownOn)
}

// setWindow resizes a terminal, which signals its foreground process group.
func setWindow(master *os.File, size api.Size, shownOn *api.Terminal) error {
	window := unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)}
	if shownOn != nil {
		window.Xpixel, window.Ypixel = uint16(size.Cols*shownOn.CellWidth), uint16(size.Rows*shownOn.CellHeight)
	}
	return control(master, func(fd int) error { return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &window) })
}

// readsLines reports whether the kernel edits the terminal's input line by line.
func readsLines(master *os.File) (canonical bool) {
	_ = control(master, func(fd int) error { // a closed terminal fails the write instead
		modes, err := unix.IoctlGetTermios(fd, getTermios)
		canonical = err == nil && modes.Lflag&unix.ICANON != 0
		return err
	})
	return canonical
}

func control(f *os.File, do func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = do(int(fd)) }); closed != nil {
		return closed
	}
	return err
}
