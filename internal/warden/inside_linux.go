package warden

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/rootfs"
	"github.com/berth/berth/internal/tether"
)

// maxComplaints bounds what a keeper and its runners can add to the daemon's log.
const maxComplaints = 64 << 10

// inside is a warden's hold on its keeper.
type inside struct {
	process *os.Process
	exited  chan struct{} // and so has everything in its pid namespace
	maps    *idmaps       // nil unless berth is root

	mu   sync.Mutex // one order at a time
	conn *net.UnixConn
}

// startKeeper starts a keeper in new namespaces, where it waits for its plan.
func startKeeper() (_ *inside, err error) {
	in := &inside{exited: make(chan struct{})}
	uid := syscall.SysProcIDMap{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}
	gid := syscall.SysProcIDMap{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}
	if isRoot() {
		if in.maps, err = newIDMaps(); err != nil {
			return nil, err
		}
		uid = syscall.SysProcIDMap{ContainerID: keeper.MappedID, HostID: in.maps.host, Size: 1}
		gid = uid
	}
	var theirs *os.File
	if in.conn, theirs, err = tether.Pair(); err != nil {
		return nil, err
	}
	defer theirs.Close()
	complaints, stderr, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	cmd := &exec.Cmd{
		Path: self, Args: []string{box.KeeperName}, Env: keeperEnv(), Stderr: stderr, ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{
			Setsid:      true,
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
			UidMappings: []syscall.SysProcIDMap{uid}, GidMappings: []syscall.SysProcIDMap{gid},
			AmbientCaps: []uintptr{
				unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SETUID, unix.CAP_SETGID,
				// An overlay works with the rights of whoever mounted it.
				unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID, unix.CAP_MKNOD,
			},
		},
	}
	if err := cmd.Start(); errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) {
		return nil, err
	} else if err != nil {
		return nil, refusal(fmt.Sprint("cannot make namespaces: ", errors.Unwrap(err)))
	}
	in.process = cmd.Process
	go func() {
		relay(complaints)
		_ = cmd.Wait() // it has said what went wrong, or was killed
		close(in.exited)
	}()
	if in.maps != nil {
		_, _ = in.maps.of(0, uint32(os.Getegid())) // while the keeper starts; a failure comes again
	}
	return in, nil
}

// keeperEnv returns an environment with nothing of the host's.
func keeperEnv() []string {
	env := []string{"GOMAXPROCS=2", "GOGC=50"}
	if options, ok := os.LookupEnv("GORACE"); ok {
		env = append(env, "GORACE="+options+" log_path=stderr")
	}
	return env
}

// relay logs what comes from inside, quoted, until nothing is left there.
func relay(complaints *os.File) {
	for lines := bufio.NewScanner(io.LimitReader(complaints, maxComplaints)); lines.Scan(); {
		slog.Warn("a sandbox says", "warden", os.Getpid(), "text", lines.Text())
	}
	_, _ = io.Copy(io.Discard, complaints)
}

// setUp returns once the keeper is confined, and serves l: a listener, or a cell's tether.
func (in *inside) setUp(spec box.Spec, charge keeper.Charge, l syscall.Conn) error {
	_ = in.process.Signal(unix.SIGCONT) // it may have waited long
	sent := tether.Send(in.conn, keeper.Plan{Spec: spec, Mapped: charge.Mapped}, tether.None)
	if charge.Mapped {
		trees, err := rootfs.Open(spec, in.maps.of)
		if err != nil {
			return err
		}
		for _, tree := range trees {
			sent = errors.Join(sent, tether.Send(in.conn, tree, tree.FD))
			unix.Close(tree.FD)
		}
		in.maps.close()
	}
	sent = errors.Join(sent, tether.SendSocket(in.conn, charge, l))
	// A keeper that stopped listening has most likely said why.
	var report keeper.Report
	fd, err := tether.Receive(in.conn, &report)
	unix.Close(fd)
	switch {
	case err != nil:
		return fmt.Errorf("its keeper died; see the daemon's log: %w", err)
	case report.Denied:
		return refusal(printable(report.Problem))
	case report.Problem != "":
		return errors.New(printable(report.Problem))
	}
	return sent
}

// printable makes text from inside fit for a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.5000s", text))
}

// stop asks for the processes to end. If the keeper cannot hear that, killSignal follows.
func (in *inside) stop() {
	_ = in.process.Signal(unix.SIGCONT)
	in.mu.Lock()
	defer in.mu.Unlock()
	_ = tether.Send(in.conn, keeper.Order{Stop: true}, tether.None)
}

func (in *inside) kill() { _ = in.process.Kill() } // it may be gone already
