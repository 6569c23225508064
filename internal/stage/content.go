package stage

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// Content is a new file, open for writing. It spares each file the system calls of an [os.File].
type Content int

func (c Content) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n, err := unix.Write(int(c), p[done:])
		if err == nil {
			done += n
		} else if !errors.Is(err, unix.EINTR) {
			return done, err
		}
	}
	return len(p), nil
}

// Skip adds n zero bytes, as a hole.
func (c Content) Skip(n int64) error {
	end, err := unix.Seek(int(c), n, io.SeekCurrent)
	if err != nil {
		return err
	}
	return unix.Ftruncate(int(c), end)
}
