//go:build linux

// Package soak keeps a real berth under load while it kills and freezes its processes and fills
// its disk. Then it compares what berth has with a ledger that was kept outside the home.
// It runs only when it is given a -length, as by make soak.
package soak

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/berthtest"
)

var (
	length = flag.Duration("length", 0, "how long the faults go on")
	kills  = flag.Int("kills", 200, "how often the daemon is killed")
	seed   = flag.Uint64("seed", 0, "of the schedule and the output; by default a new one")
)

// diskVariable names the small disk's folder, for the test that runs in the namespaces.
const diskVariable = "BERTH_SOAK_DISK"

func TestMain(m *testing.M) {
	if act := actors[filepath.Base(os.Args[0])]; act == nil {
		berthtest.Main(m)
	} else if err := act(); err != nil {
		log.Fatal(err)
	}
}

func TestSoak(t *testing.T) {
	if *length == 0 {
		t.Skip("make soak runs this")
	} else if os.Getenv(diskVariable) == "" {
		isolate(t)
		return
	}
	t.Logf("to repeat this schedule: make soak SOAK='-length %v -kills %d -seed %d'", *length, *kills, *seed)
	mountDisk(t)
	empty := processCensus()
	r := newRig(t)

	// A daemon that keeps being killed cannot show a leak, so the last one goes through all the other faults.
	// Each daemon that is measured has had some load first, for what it only starts on first use.
	calm := *length / 6
	r.phase("warm-up", plan(0, 0, false))
	r.countLeaks()
	r.phase("storm", plan(*length-calm, *kills, true))
	r.phase("warm-up", plan(0, 0, false))
	r.countLeaks()
	daemon := r.daemon()
	r.phase("one daemon", plan(calm, 0, false))
	r.countLeaks()
	if r.daemon() != daemon {
		t.Error("the last daemon died by itself")
	}

	for _, finding := range r.judge() {
		t.Error(finding)
	}
	r.summarize()
	if !t.Failed() {
		r.plant()
	}
	r.dismantle(empty)
}

// isolate runs the test again in mount and pid namespaces. There the disk is its own, every process
// that it can see or signal is one that it caused, and none outlives it.
func isolate(t *testing.T) {
	// The shell is the namespace's init, and reaps orphans.
	cmd := exec.Command("sh", "-c", `"$@"; exit`, "init", os.Args[0], "-test.run=^TestSoak$", "-test.v",
		fmt.Sprint("-test.timeout=", 3**length+10*time.Minute),
		fmt.Sprint("-length=", *length), fmt.Sprint("-kills=", *kills), fmt.Sprint("-seed=", cmp.Or(*seed, 1+rand.Uint64N(1e6))))
	cmd.Env = append(os.Environ(), diskVariable+"="+t.TempDir(), "BERTH_TEST_BINARY="+berthtest.Binary(t))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 { // root's sandboxes need more ids than one
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	cmd.SysProcAttr = attr
	must(t, cmd.Run())
}

func mountDisk(t *testing.T) {
	size := 96<<20 + int(length.Seconds())*256<<10
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	must(t, unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
	must(t, unix.Mount("tmpfs", os.Getenv(diskVariable), "tmpfs", 0, fmt.Sprint("mode=700,size=", size)))
	// Berth gets none of the capability that this took.
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0); errno != 0 {
		t.Fatalf("cannot drop capabilities, which takes CGO_ENABLED=0: %v", errno)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
