package holder

import "golang.org/x/sys/unix"

const (
	getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA
	// maxLine is the longest line that the kernel's line editor keeps.
	maxLine = 1023
)
