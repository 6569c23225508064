package stage

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func renameNoReplace(dir int, from, to string) error {
	return unix.RenameatxNp(dir, from, dir, to, unix.RENAME_EXCL)
}

func renameExchange(dir int, a, b string) error {
	return unix.RenameatxNp(dir, a, dir, b, unix.RENAME_SWAP)
}

func mkfifoAt(int, string) error { return errors.ErrUnsupported }

func setTime(fd int, t time.Time) error {
	at := unix.NsecToTimeval(t.UnixNano())
	return unix.Futimes(fd, []unix.Timeval{at, at})
}
