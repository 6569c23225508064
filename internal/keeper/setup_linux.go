package keeper

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/rootfs"
	"github.com/berth/berth/internal/seccomp"
	"github.com/berth/berth/internal/tether"
	"github.com/berth/berth/wire"
)

// confined is the argument that tells a keeper's second life from its first. The loader follows it.
const confined = "confined"

// Main is the life of a process that a warden started. It returns the exit status.
func Main() int {
	warden, err := tether.Copy(tetherFD)
	if err != nil || os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "berth: only a warden starts a keeper")
		return 1
	}
	if len(os.Args) == 3 && os.Args[1] == confined {
		err = keep(warden, rootfs.Loader(os.Args[2]))
	} else {
		err = setUp(warden)
	}
	if err == nil {
		return 0
	}
	_ = tether.Send(warden, ReportOf(err), tether.None) // with no warden, nobody is left to tell
	return 1
}

// ReportOf describes an outcome.
func ReportOf(err error) Report {
	if err == nil {
		return Report{}
	}
	denied := wire.CodeOf(err) == api.CodeUnsupported || errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS)
	return Report{Code: wire.CodeOf(err), Problem: err.Error(), Denied: denied}
}

// setUp returns only if it fails. Namespaces, capabilities and filters belong
// to a thread, so it does everything on the one that then execs.
func setUp(warden *net.UnixConn) error {
	runtime.LockOSThread()
	network := make(chan netns, 1)
	go func() { // the slowest step needs no plan
		runtime.LockOSThread()
		fd, err := newNetwork()
		network <- netns{fd, err}
	}()
	var plan Plan
	if _, err := tether.Receive(warden, &plan); err != nil {
		return err
	}
	spec := plan.Spec
	if plan.Mapped {
		if err := errors.Join(syscall.Setgid(MappedID), syscall.Setuid(MappedID)); err != nil {
			return fmt.Errorf("give up root: %w", err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil { // a change of uid clears it
		return err
	}
	if err := separate(spec, network); err != nil {
		return wire.Errorf(api.CodeUnsupported, "%w", err)
	}
	trees, err := takeTrees(warden, plan)
	if err != nil {
		return err
	}
	loader, err := rootfs.Enter(spec, trees, plan.Mapped)
	if err != nil {
		return err
	}
	if !spec.HostNet {
		if err := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0); err != nil {
			return err
		}
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := seccomp.Confine(); err != nil {
		return err
	}
	// Also those that some ancestor of the daemon left open.
	if err := unix.CloseRange(tetherFD+1, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return os.NewSyscallError("close_range", err)
	}
	path, argv := loader.Command(box.KeeperName, confined, string(loader))
	return fmt.Errorf("run %s in the sandbox: %w", spec.Binary, syscall.Exec(path, argv, os.Environ()))
}

// separate makes the namespaces that could not be made ahead: the mounts must
// be the host's of now, and the warden has only just chosen the cgroup.
func separate(spec box.Spec, network <-chan netns) error {
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make namespaces: %w", err)
	}
	if err := unix.Sethostname([]byte(spec.Name[:min(len(spec.Name), 64)])); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	ns := <-network
	if spec.HostNet {
		return nil
	}
	if ns.err == nil {
		ns.err = unix.Setns(ns.fd, unix.CLONE_NEWNET)
	}
	if ns.err != nil {
		return fmt.Errorf("make a network namespace: %w", ns.err)
	}
	return nil
}

type netns struct {
	fd  int
	err error
}

// newNetwork returns a network namespace with its loopback interface up. It leaves the calling thread in there.
func newNetwork() (int, error) {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return -1, err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return -1, err
	}
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo); err != nil {
		return -1, err
	}
	return unix.IoctlRetInt(fd, unix.SIOCGSKNS)
}

func takeTrees(warden *net.UnixConn, plan Plan) (trees []rootfs.Tree, err error) {
	if !plan.Mapped {
		return rootfs.Open(plan.Spec, nil)
	}
	trees = make([]rootfs.Tree, rootfs.Count(plan.Spec))
	for i := range trees {
		if trees[i].FD, err = tether.Receive(warden, &trees[i]); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// dropCapabilities empties every set. The ambient one goes with the permitted.
func dropCapabilities() error {
	for c := uintptr(0); ; c++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last that this kernel knows
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
