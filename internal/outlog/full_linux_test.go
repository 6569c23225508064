package outlog

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/need"
)

// onSmallDisk runs test in a new process, with mounts of its own, on a file
// system of 256 KiB and 32 files.
func onSmallDisk(t *testing.T, test func(dir string)) {
	const variable, cannotMount = "OUTLOG_TEST_DISK", 77
	if dir := os.Getenv(variable); dir != "" {
		if syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256k,nr_inodes=32") != nil {
			os.Exit(cannotMount)
		}
		test(dir)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == cannotMount {
		need.Missing(t, "to mount a tmpfs in a user namespace")
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func wantBytes(t *testing.T, r *Reader, n int64) error {
	t.Helper()
	want := content(r.Offset(), int(n))
	got, err := io.ReadAll(r)
	if !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes, %v; want the %d that were written", len(got), err, n)
	}
	return err
}

func TestFullDisk(t *testing.T) {
	onSmallDisk(t, func(dir string) {
		ballast := filepath.Join(dir, "ballast")
		must(t, os.WriteFile(ballast, make([]byte, 128<<10), 0o600))
		w := open(t, dir, 64<<20)
		n, err := w.Write(content(0, 200<<10))
		stored := int64(n)
		if n == 0 || !errors.Is(err, syscall.ENOSPC) || w.End() != stored {
			t.Fatalf("Write = %d, %v, and the end is %d; want a short count and ENOSPC", n, err, w.End())
		}

		for range 1000 {
			if n, err := w.Write([]byte("lost")); n != 0 || !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("Write = %d, %v; want ENOSPC", n, err)
			}
			w.Skip(4)
		}
		gap := Span{stored, stored + 4000}
		wantExtent(t, dir, Extent{0, gap.To, []Span{gap}})
		if n := len(files(t, dir)); n != 3 {
			t.Errorf("%d files, want the ballast, a segment and a mark", n)
		}
		must(t, w.Close())

		w = open(t, dir, 64<<20)
		if _, err := w.Write([]byte("again")); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("Write: %v; want ENOSPC", err)
		}
		must(t, os.Remove(ballast))
		write(t, w, 5000)
		must(t, w.Close())

		r := NewReader(dir, "out", 0)
		defer r.Close()
		if got, _ := errors.AsType[*GapError](wantBytes(t, r, stored)); got == nil || got.Span != gap {
			t.Errorf("gap = %v, want %v", got, gap)
		}
		must(t, wantBytes(t, r, 5000))
	})
}

func TestNoRoomForAFile(t *testing.T) {
	onSmallDisk(t, func(dir string) {
		w := open(t, dir, 64<<20)
		write(t, w, 10)
		for i := 0; ; i++ {
			if os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600) != nil {
				break
			}
		}
		w.Skip(5)
		// The open segment has room, but bytes there would have the wrong offset.
		if n, err := w.Write([]byte("x")); n != 0 || !errors.Is(err, syscall.ENOSPC) || w.End() != 15 {
			t.Fatalf("Write = %d, %v, and the end is %d; want ENOSPC and 15", n, err, w.End())
		}
		wantExtent(t, dir, Extent{End: 10})
		must(t, os.Remove(filepath.Join(dir, "0")))
		must(t, w.Close())
		wantExtent(t, dir, Extent{0, 15, []Span{{10, 15}}})
	})
}
