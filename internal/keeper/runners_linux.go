package keeper

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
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

	mu      sync.Mutex
	spare   *runner // started ahead
	restock bool    // another is to follow it
}

// A runner is one that has no connection yet. It exits if its tether closes first.
type runner struct {
	pid    int
	tether *net.UnixConn
}

func newRunners(loader rootfs.Loader, charge Charge) (*runners, error) {
	r := &runners{loader: loader, limits: charge.rlimits(), forks: make(chan func()), restock: !charge.Transient}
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

func (c Charge) rlimits() map[int]uint64 {
	limits := map[int]uint64{}
	if n := c.Rlimits.Processes; n > 0 {
		limits[unix.RLIMIT_NPROC] = uint64(n)
	}
	if n := c.Rlimits.MemoryBytes; n > 0 {
		// RLIMIT_AS would count what Node and Go only reserve.
		limits[unix.RLIMIT_DATA] = uint64(n) + untouched()
	}
	return limits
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
	r.mu.Lock()
	defer r.mu.Unlock()
	spare := r.spare
	r.spare = nil
	if r.restock {
		defer r.stock()
	}
	if spare != nil {
		// The sandbox may have stopped or killed it.
		if state, _ := stat(spare.pid, spare.pid); strings.Contains("Tt", state) {
			_ = unix.Kill(spare.pid, unix.SIGKILL)
			spare.tether.Close()
		} else if spare.take(conn) == nil {
			return nil
		}
	}
	fresh, err := r.start()
	if err != nil {
		return err
	}
	return fresh.take(conn)
}

func (r *runner) take(conn *net.UnixConn) error {
	defer r.tether.Close()
	return tether.SendSocket(r.tether, struct{}{}, conn)
}

// stock starts a spare. The caller holds mu, or is alone.
func (r *runners) stock() { r.spare, _ = r.start() } // the next hand reports a failure

// dismiss has the spare exit, and no other follow it.
func (r *runners) dismiss() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spare != nil {
		r.spare.tether.Close()
	}
	r.spare, r.restock = nil, false
}

func (r *runners) start() (*runner, error) {
	ours, theirs, err := tether.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	path, argv := r.loader.Command(box.RunnerName, awaiting)
	attr := &syscall.ProcAttr{Env: append([]string{"GOMAXPROCS=1"}, os.Environ()...), Files: []uintptr{0, 1, 2, theirs.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true}}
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
	return &runner{pid, ours}, nil
}

// spareThreads is how far the hard limit of processes lies above the soft one. A runner
// takes that room once its program has started, since Go dies when it is refused a thread.
const spareThreads = 16

func lower(pid, resource int, limit uint64) error {
	hard := limit
	if resource == unix.RLIMIT_NPROC {
		hard += spareThreads
	}
	var now unix.Rlimit
	err := unix.Prlimit(pid, resource, nil, &now)
	if err == nil {
		err = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(now.Cur, limit), Max: min(now.Max, hard)}, nil)
	}
	if err != nil {
		return fmt.Errorf("set a limit: %w", err)
	}
	return nil
}
