//go:build unix

package plugin

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// takeStdio moves standard input and output to descriptors that no child inherits.
// It leaves an empty input on 0, and standard error on 1.
func takeStdio() (in, out *os.File, err error) {
	inFD, inErr := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	outFD, outErr := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	empty, w, pipeErr := os.Pipe() // a confined worker may have no /dev/null
	if err := errors.Join(inErr, outErr, pipeErr); err != nil {
		return nil, nil, err
	}
	defer empty.Close()
	err = errors.Join(w.Close(), unix.Dup2(int(empty.Fd()), 0), unix.Dup2(2, 1))
	return os.NewFile(uintptr(inFD), "stdin"), os.NewFile(uintptr(outFD), "stdout"), err
}
