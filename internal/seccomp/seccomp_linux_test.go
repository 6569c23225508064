package seccomp

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// under runs do on a thread of its own, which has a filter and then ends.
func under(t *testing.T, filter, do func() error) error {
	t.Helper()
	installed, done := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		err := filter()
		if installed <- err; err == nil {
			done <- do()
		}
	}()
	if err := <-installed; err != nil {
		t.Fatal(err)
	}
	return <-done
}

func call(number uintptr, args ...uintptr) func() error {
	args = append(args, 0, 0, 0, 0)
	return func() error {
		if _, _, errno := unix.Syscall6(number, args[0], args[1], args[2], args[3], 0, 0); errno != 0 {
			return errno
		}
		return nil
	}
}

// The arguments are bad, so that a call does nothing even with no filter.
func TestConfine(t *testing.T) {
	const bad = ^uintptr(0)
	for name, c := range map[string]struct {
		do   func() error
		want unix.Errno
	}{
		"keyctl":                {call(unix.SYS_KEYCTL, bad), unix.ENOSYS},
		"io_uring":              {call(unix.SYS_IO_URING_ENTER, bad), unix.ENOSYS},
		"bpf":                   {call(unix.SYS_BPF, bad), unix.EPERM},
		"perf":                  {call(unix.SYS_PERF_EVENT_OPEN, 0, 0, 0, bad), unix.EPERM},
		"TIOCSTI":               {call(unix.SYS_IOCTL, bad, unix.TIOCSTI), unix.EPERM},
		"TIOCSTI with high bit": {call(unix.SYS_IOCTL, bad, unix.TIOCSTI|bad&^0xffffffff), unix.EPERM},
		"vsock":                 {call(unix.SYS_SOCKET, unix.AF_VSOCK, bad), unix.EAFNOSUPPORT},
		"x32":                   {call(x32|unix.SYS_IOCTL, bad), unix.ENOSYS},
		"another ioctl":         {call(unix.SYS_IOCTL, bad, unix.TIOCGWINSZ), unix.EBADF},
		"another family":        {call(unix.SYS_SOCKET, unix.AF_INET, bad), unix.EINVAL},
		"ptrace":                {call(unix.SYS_PTRACE, unix.PTRACE_CONT, bad), unix.ESRCH},
		"unshare":               {call(unix.SYS_UNSHARE, bad), unix.EINVAL},
	} {
		if got := under(t, Confine, c.do); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	for _, control := range []func() error{call(unix.SYS_IOCTL, bad, unix.TIOCSTI), call(unix.SYS_SOCKET, unix.AF_VSOCK, bad)} {
		if err := control(); !errors.Is(err, unix.EBADF) && !errors.Is(err, unix.EINVAL) {
			t.Errorf("with no filter: %v", err)
		}
	}
}

func TestForbidPrivilegedFiles(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	open := func(path string, flags int, mode uint32) func() error {
		return func() error {
			fd, err := unix.Open(path, flags, mode)
			unix.Close(fd)
			return err
		}
	}
	for name, c := range map[string]struct {
		do   func() error
		want error
	}{
		"setuid":         {func() error { return unix.Chmod(file, 0o4700) }, unix.EPERM},
		"setgid":         {func() error { return unix.Chmod(file, 0o2700) }, unix.EPERM},
		"create":         {open(file+"2", unix.O_CREAT, 0o4700), unix.EPERM},
		"mknod":          {func() error { return unix.Mknod(file+"3", unix.S_IFREG|0o4700, 0) }, unix.EPERM},
		"plain chmod":    {func() error { return unix.Chmod(file, 0o1755) }, nil},
		"plain create":   {open(file+"4", unix.O_CREAT, 0o700), nil},
		"an unused mode": {open(dir, unix.O_DIRECTORY, 0o7777), nil},
	} {
		if got := under(t, ForbidPrivilegedFiles, c.do); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		if err := c.do(); err != nil {
			t.Errorf("%s with no filter: %v", name, err)
		}
	}
	setAttribute := func() error { return unix.Setxattr(file+"none", "user.a", nil, 0) }
	if with, without := under(t, ForbidPrivilegedFiles, setAttribute), setAttribute(); !errors.Is(with, unix.EOPNOTSUPP) || !errors.Is(without, unix.ENOENT) {
		t.Errorf("setxattr: %v, and with no filter %v", with, without)
	}
}
