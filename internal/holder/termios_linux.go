package holder

import "golang.org/x/sys/unix"

const (
	getTermios, setTermios = unix.TCGETS, unix.TCSETS
	// maxLine is the longest line that the kernel's line editor keeps.
	maxLine = 4095
)
