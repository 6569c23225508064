package launcher

// This file is both sides of the systemd user unit. Holders stay in the cgroup
// of the daemon that started them, so only a daemon that the unit started has
// sessions that are independent of every login.

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/version"
)

// Unit is the name of the systemd user unit.
const Unit = "berth.service"

// unitLink, in a home that the unit has served, is a link to the binary that it ran.
const unitLink = "unit"

// Serve runs the daemon as the unit's main process, in place of one that a
// command started. If that one is newer it stays, and Serve succeeds at once.
func Serve(ctx context.Context, h home.Home, run func(ctx context.Context, h home.Home, ready func()) error) error {
	manager := os.Getenv("NOTIFY_SOCKET")
	os.Unsetenv("NOTIFY_SOCKET")
	self, err := os.Executable()
	if err != nil {
		return err
	}
	turn, err := takeTurn(ctx, h, startLock)
	if err != nil {
		return err
	}
	defer turn.Close()
	if status, _ := Status(ctx, h); status.Version != nil && version.Newer(*status.Version, version.String()) {
		fmt.Fprintf(os.Stderr, "berth: leaving the daemon of version %s, since %s is only %s; upgrade that\n", *status.Version, self, version.String())
		return notify(manager)
	}
	if _, err := Stop(ctx, h); err != nil {
		return err
	}
	defer logTo(h)()
	return run(ctx, h, func() {
		err := errors.Join(home.Relink(h.Run(unitLink), self), notify(manager))
		turn.Close()
		if err != nil {
			fmt.Fprintln(os.Stderr, "berth:", err)
		}
	})
}

// notify tells systemd that the unit has started.
func notify(manager string) error {
	if manager == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", manager)
	if err == nil {
		defer conn.Close()
		_, err = conn.Write([]byte("READY=1"))
	}
	return err
}

// logTo makes the daemon's log the standard error of this process, and so of its holders.
func logTo(h home.Home) (undo func()) {
	log, err := openLog(h)
	if err != nil {
		return func() {}
	}
	defer log.Close()
	journal, _ := unix.FcntlInt(2, unix.F_DUPFD_CLOEXEC, 3)
	_ = unix.Dup2(int(log.Fd()), 2) // else the journal has the warnings
	return func() { _ = unix.Dup2(journal, 2) }
}

// askSystemd has the unit start the daemon, if it is enabled, and has served
// this home with this binary. However that goes, the caller looks for a daemon next.
func askSystemd(ctx context.Context, h home.Home) {
	systemctl := func(args ...string) error {
		return exec.CommandContext(ctx, "systemctl", append(append([]string{"--user"}, args...), Unit)...).Run()
	}
	self, _ := os.Executable()
	if ran, err := os.Readlink(h.Run(unitLink)); err != nil || ran != self || systemctl("is-enabled") != nil {
		return
	}
	turn, err := takeTurn(ctx, h, "unit.lock") // not startLock, which the unit needs
	if err != nil {
		return
	}
	defer turn.Close()
	if peer, err := dialCurrent(ctx, h); err == nil {
		peer.Close()
		return
	}
	_ = systemctl("reset-failed") // so that only crashes count toward the unit's start limit
	// Not start, which does nothing while the last daemon is still exiting. It must not cancel a stop.
	_ = systemctl("restart", "--job-mode=fail")
}
