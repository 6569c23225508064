package keeper

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/rootfs"
	"github.com/berth/berth/internal/seccomp"
	"github.com/berth/berth/internal/tether"
)

// awaiting is the argument that tells a runner that its connection is still to come.
const awaiting = "awaiting"

// Runner is the life of a process that a keeper started. It waits for its
// connection, which comes once its limits are set, and makes that descriptor 3 for main.
func Runner(main func() int) int {
	if len(os.Args) == 2 && os.Args[1] == awaiting {
		if err := await(); err != nil {
			return 1
		}
	}
	return main()
}

func await() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	keeper, err := tether.Copy(tetherFD)
	if err != nil {
		return err
	}
	defer keeper.Close()
	fd, err := tether.Receive(keeper, new(struct{}))
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Dup3(fd, tetherFD, 0)
}

// runners starts runners. They have limits and a filter that the keeper has
// not, so that it still works when they have run into those.
type runners struct {
	loader rootfs.Loader
	limits map[int]uint64
	forks  chan func() // run by the thread that has the filter
}

func newRunners(loader rootfs.Loader, charge Charge) (*runners, error) {
	r := &runners{loader: loader, limits: map[int]uint64{}, forks: make(chan func())}
	if n := charge.Rlimits.Processes; n > 0 {
		r.limits[unix.RLIMIT_NPROC] = uint64(n)
	}
	if n := charge.Rlimits.MemoryBytes; n > 0 {
		// RLIMIT_AS would count what Node and Go only reserve.
		r.limits[unix.RLIMIT_DATA] = uint64(n) + untouched()
	}
	ready := make(chan error)
	go func() { // for the life of the process
		runtime.LockOSThread()
		if charge.Mapped {
			ready <- seccomp.ForbidPrivilegedFiles()
		} else {
			ready <- nil
		}
		for fork := range r.forks {
			fork()
		}
	}()
	return r, <-ready
}

// untouched returns the data that berth has mapped when it starts. Little of
// that is ever memory, but RLIMIT_DATA counts it, and a runner must fit.
func untouched() uint64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmData:")
	rest, _, _ = strings.Cut(rest, "kB")
	size, _ := strconv.ParseUint(strings.TrimSpace(rest), 10, 64)
	return size << 10
}

// hand gives a copy of conn to a new runner.
func (r *runners) hand(conn *net.UnixConn) error {
	runner, err := r.start()
	if err != nil {
		return err
	}
	defer runner.Close()
	return tether.SendSocket(runner, struct{}{}, conn)
}

// start returns the tether of a new runner, which exits if that closes first.
func (r *runners) start() (*net.UnixConn, error) {
	ours, theirs, err := tether.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	path, argv := r.loader.Command(box.RunnerName, awaiting)
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2, theirs.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true}}
	var pid int
	forked := make(chan error)
	r.forks <- func() {
		var err error
		pid, err = syscall.ForkExec(path, argv, attr)
		forked <- err
	}
	err = <-forked
	for resource, limit := range r.limits {
		if err == nil {
			err = lower(pid, resource, limit)
		}
	}
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return ours, nil
}

func lower(pid, resource int, limit uint64) error {
	var now unix.Rlimit
	err := unix.Prlimit(pid, resource, nil, &now)
	if err == nil {
		err = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(now.Cur, limit), Max: min(now.Max, limit)}, nil)
	}
	if err != nil {
		return fmt.Errorf("set a limit: %w", err)
	}
	return nil
}
