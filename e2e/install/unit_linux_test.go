package install

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

const unitFile = ".local/share/systemd/user/berth.service"

func TestSystemdAcceptsTheUnit(t *testing.T) {
	t.Parallel()
	need.Program(t, "systemd-analyze")
	u := newUser(t)
	u.unpack()
	if out := u.sh(`XDG_RUNTIME_DIR=$HOME systemd-analyze --user --man=no verify berth.service`); strings.Contains(out, "berth") {
		t.Error(out) // it only warns of a setting that it does not know
	}
	contains(t, "the unit", u.sh("cat "+unitFile), "\nType=notify\n", "\nKillMode=process\n", "\nRestart=on-failure\n")
}

// startUnit does as systemd does, which a test cannot count on: it runs ExecStart, and waits for READY=1.
func (u *user) startUnit() *exec.Cmd {
	u.t.Helper()
	socket := filepath.Join(u.home, "notify")
	manager, err := net.ListenPacket("unixgram", socket)
	check(u.t, err)
	defer os.Remove(socket)
	defer manager.Close()
	check(u.t, os.Chmod(socket, 0o666))

	main := u.command("exec " + strings.ReplaceAll(u.sh("sed -n s/^ExecStart=//p "+unitFile), "%h", u.home))
	main.Env = []string{"HOME=" + u.home, "PATH=/usr/bin:/bin", "NOTIFY_SOCKET=" + socket}
	check(u.t, main.Start())
	check(u.t, manager.SetReadDeadline(time.Now().Add(berthtest.Patience)))
	message := make([]byte, 64)
	n, _, err := manager.ReadFrom(message)
	check(u.t, err)
	contains(u.t, "the notification", string(message[:n]), "READY=1")
	return main
}

// systemctl says that the unit is enabled, and leaves a restart to the test.
const systemctl = `#!/bin/sh
[ "$2" = restart ] || exit 0
touch ~/restart
while [ -e ~/restart ]; do sleep 0.01; done`

func TestSessionsOutliveTheUnit(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.unpack()
	answers := u.startSession()
	serves := func(main *exec.Cmd) {
		t.Helper()
		if d := u.daemon(); !d.Running || *d.PID != main.Process.Pid {
			t.Fatalf("the daemon is not the unit's: %+v", d)
		}
		answers()
	}

	t.Log("The unit takes over from the daemon that a command started, and restarts.")
	main := u.startUnit()
	serves(main)
	check(t, main.Process.Signal(syscall.SIGTERM))
	check(t, main.Wait())
	main = u.startUnit()
	serves(main)

	t.Log("After an upgrade, the next command has systemd restart it.")
	binary, err := os.ReadFile(filepath.Join(u.home, ".local/bin/berth"))
	check(t, err)
	stamp := regexp.MustCompile(`\d{14}$`).FindString(*u.daemon().Version)
	check(t, os.WriteFile(filepath.Join(u.home, "newer"), bytes.ReplaceAll(binary, []byte(stamp), []byte("29990101000000")), 0o644))
	u.sh(`cp .local/bin/berth older && install newer .local/bin/berth && echo "$1" >.local/bin/systemctl && chmod +x .local/bin/systemctl`, systemctl)
	ls := u.command("berth ls")
	check(t, ls.Start())
	berthtest.Eventually(t, "a restart of the unit", func() bool { return u.command("test -e restart").Run() == nil })
	check(t, main.Process.Signal(syscall.SIGTERM))
	check(t, main.Wait())
	main = u.startUnit()
	u.sh("rm restart")
	check(t, ls.Wait())
	serves(main)
	contains(t, "the daemon's version", *u.daemon().Version, "+2999")

	t.Log("A berth from elsewhere starts its own daemon. The unit leaves that if it is newer, and never fails.")
	u.sh("install newer elsewhere && install older .local/bin/berth && ./elsewhere daemon restart")
	check(t, main.Wait())
	before := u.daemon()
	check(t, u.startUnit().Wait())
	if after := u.daemon(); !after.Running || *after.PID != *before.PID {
		t.Errorf("an older unit replaced the daemon: %+v", after)
	}
	answers()
}
