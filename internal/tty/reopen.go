package tty

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/berth/berth/internal/rawio"
)

// reopen opens f's pseudo-terminal again, non-blocking, or returns nil. Setting
// that flag on f itself would set it for the user's shell too.
func reopen(f *os.File, flag int) syscall.RawConn {
	path := "/proc/self/fd/" + strconv.Itoa(int(f.Fd()))
	if device, _ := os.Readlink(path); !strings.HasPrefix(device, "/dev/pts/") || device == "/dev/pts/ptmx" {
		return nil
	}
	again, err := os.OpenFile(path, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil { // as after su
		return nil
	}
	raw, _ := again.SyscallConn() // it fails only for a nil file
	return raw
}

// A lockedWriter keeps writes from overlapping.
type lockedWriter struct {
	mu sync.Mutex
	w  *rawio.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

func (l *lockedWriter) TryWrite(p []byte) int {
	if !l.mu.TryLock() {
		return 0
	}
	defer l.mu.Unlock()
	return l.w.TryWrite(p)
}
