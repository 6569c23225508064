package archive_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/treetest"
)

// The test runs itself again with mounts of its own: a disk of 256 KiB and 64 files, inside another.
func TestAFullDiskAndMountPoints(t *testing.T) {
	const variable, cannotMount = "ARCHIVE_TEST_DISK", 77
	dir := os.Getenv(variable)
	if dir == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == cannotMount {
			need.Missing(t, "to mount a tmpfs in a user namespace")
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if os.Mkdir(dir+"/small", 0o700) != nil || syscall.Mount("tmpfs", dir+"/small", "tmpfs", 0, "size=256k,nr_inodes=64") != nil {
		os.Exit(cannotMount)
	}
	mustExtract(t, dir, tarOf("old=old", "small/", "small/old=old"), archive.Options{})
	before := treetest.Describe(t, dir)
	for _, c := range []struct{ files, size int }{{1, 300 << 10}, {5, 60 << 10}, {50, 20 << 10}, {100, 0}} {
		entries := []string{"old=new", "new/", "small/old=new"}
		for i := range c.files {
			entries = append(entries, fmt.Sprint("small/d/", i, "=", strings.Repeat("x", c.size)))
		}
		if _, err := extract(dir, bytes.NewReader(tarOf(entries...)), archive.Options{}); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%+v: %v", c, err)
		}
		treetest.Expect(t, dir, before)
	}
	mustExtract(t, dir, tarOf("old=new", "small/", "small/old=new"), archive.Options{})
	expectContent(t, dir, map[string]string{"old": "new", "small/old": "new"})
}
